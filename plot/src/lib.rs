//! The line charts that pathsum's command and examples draw, as PNG or SVG.

mod draw;

use std::path::Path;

use anyhow::{Context, Result, bail};
use plotters::prelude::{BitMapBackend, IntoDrawingArea, SVGBackend};

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mark {
    Line,
    Thread,
    Dots,
    /// A line with dots.
    Curve,
    /// Thin and see-through, for many paths at once.
    Faint,
    /// Black, and this many pixels thick.
    Wall(u32),
}

#[derive(Clone, Debug)]
struct Series {
    label: String,
    mark: Mark,
    /// Each is x, y and the half-height of an error bar.
    points: Vec<[f64; 3]>,
}

/// One pair of axes. Series with the same label share a colour and a line of the legend; an empty
/// label stays out of the legend.
#[derive(Default)]
#[must_use]
pub struct Panel {
    title: String,
    axis_names: [String; 2],
    logarithmic: [bool; 2],
    to_scale: bool,
    backdrop: Option<Box<dyn Fn([f64; 2]) -> f64>>,
    /// The centre and the half-width of what to show, in place of all points.
    focus: Option<([f64; 2], f64)>,
    series: Vec<Series>,
}

/// Pairs of x and y.
pub trait Points: IntoIterator<Item = (f64, f64)> {}

impl<T: IntoIterator<Item = (f64, f64)>> Points for T {}

impl Panel {
    /// An empty panel, with a title and the names of its axes.
    pub fn new(title: &str, x: &str, y: &str) -> Self {
        Self { title: title.into(), axis_names: [x.into(), y.into()], ..Self::default() }
    }

    /// Makes the x axis, the y axis or both logarithmic.
    pub fn logarithmic(self, x: bool, y: bool) -> Self {
        Self { logarithmic: [x, y], ..self }
    }

    /// Gives both axes the same scale, as on a map.
    pub fn to_scale(self) -> Self {
        Self { to_scale: true, ..self }
    }

    /// Shows only a square about a point, or more if the panel is not square.
    pub fn focus(self, centre: [f64; 2], half_width: f64) -> Self {
        Self { focus: Some((centre, half_width)), ..self.to_scale() }
    }

    /// Shades the obstacles of a map, given the distance from any point to the nearest.
    pub fn backdrop(self, distance: impl Fn([f64; 2]) -> f64 + 'static) -> Self {
        Self { backdrop: Some(Box::new(distance)), ..self }
    }

    /// Adds a line.
    pub fn line(self, label: &str, points: impl Points) -> Self {
        self.add(label, Mark::Line, points)
    }

    /// Adds a line with a dot at each point.
    pub fn curve(self, label: &str, points: impl Points) -> Self {
        self.add(label, Mark::Curve, points)
    }

    /// Adds a line one pixel wide.
    pub fn thread(self, label: &str, points: impl Points) -> Self {
        self.add(label, Mark::Thread, points)
    }

    /// Adds one of many thin lines.
    pub fn path(self, label: &str, points: impl Points) -> Self {
        self.add(label, Mark::Faint, points)
    }

    /// Adds a thick black line.
    pub fn wall(self, points: impl Points) -> Self {
        self.add("", Mark::Wall(5), points)
    }

    /// Adds a thin black line.
    pub fn outline(self, points: impl Points) -> Self {
        self.add("", Mark::Wall(2), points)
    }

    /// Adds a black hairline.
    pub fn edge(self, points: impl Points) -> Self {
        self.add("", Mark::Wall(1), points)
    }

    /// Adds dots from (x, y, standard error), with bars of two standard errors each way.
    pub fn estimates(
        mut self,
        label: &str,
        points: impl IntoIterator<Item = (f64, f64, f64)>,
    ) -> Self {
        let points = points.into_iter().map(|(x, y, error)| [x, y, 2.0 * error]).collect();
        self.series.push(Series { label: label.into(), mark: Mark::Dots, points });
        self
    }

    fn add(mut self, label: &str, mark: Mark, points: impl Points) -> Self {
        let points = points.into_iter().map(|(x, y)| [x, y, 0.0]).collect();
        self.series.push(Series { label: label.into(), mark, points });
        self
    }
}

/// Tells from its ending whether a file is to be SVG, or else PNG.
pub fn is_svg(file: &Path) -> Result<bool> {
    match file.extension().map(|ending| ending.to_ascii_lowercase()) {
        Some(ending) if ending == "svg" || ending == "png" => Ok(ending == "svg"),
        _ => bail!("the plot {} must end in .png or .svg", file.display()),
    }
}

/// Draws panels in rows of `columns`, under a title.
pub fn save(file: impl AsRef<Path>, title: &str, columns: usize, panels: &[Panel]) -> Result<()> {
    save_sized(file.as_ref(), title, columns, [480, 320], panels)
}

/// As [`save`], with this width and height in pixels for each panel.
pub fn save_sized(
    file: &Path,
    title: &str,
    columns: usize,
    [width, height]: [u32; 2],
    panels: &[Panel],
) -> Result<()> {
    let grid = (panels.len().div_ceil(columns), columns);
    let size = (width * columns as u32, 40 + height * grid.0 as u32);
    match is_svg(file)? {
        true => draw::figure(&SVGBackend::new(file, size).into_drawing_area(), title, grid, panels),
        false => {
            draw::figure(&BitMapBackend::new(file, size).into_drawing_area(), title, grid, panels)
        }
    }
    .with_context(|| format!("cannot write the plot {}", file.display()))
}
