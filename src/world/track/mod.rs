//! Reference paths and race tracks.
//!
//! A model carries its progress along the line as a state, and reads the line there from evenly
//! spaced tables. So a step costs the same on any track, and a crossing is no special case.

mod cells;
mod columns;
mod csv_file;
mod cusps;
mod doubts;
mod format;
mod headings;
mod laps;
mod line;
mod recorded;
mod speeds;
mod station;
mod tables;

pub use format::TrackFormat;
pub use speeds::SpeedLimits;
pub use station::Station;

use std::path::Path;

use self::line::{Line, UNLIMITED, Vertex};
use super::polygon::{self, distance, require_point};
use crate::error::{
    Error, Result, require, require_count, require_finite, require_memory, require_not_negative,
    require_positive, require_size,
};
use crate::{Grid, limits};

/// A line to follow, open or closed, which may have widths and a speed profile. *Progress* is the
/// distance along it from its first point. The line may reverse, as a parking manoeuvre does.
#[derive(Clone, Debug)]
pub struct Track {
    name: String,
    line: Line,
    /// What the tables' x and y count from: the middle of the track.
    origin: [f64; 2],
    tables: Vec<Grid<1>>,
    /// The limits that the table of speeds has been lowered to.
    limits: Vec<SpeedLimits>,
}

/// Where a point is with respect to a [`Track`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Location {
    /// The progress of the nearest point of the line, from 0 to the length.
    pub progress: f64,
    /// The distance from that point, positive to the left. Before an open path's start, only the
    /// part across the path counts.
    pub lateral: f64,
    /// The distances from that point to the right and to the left edge, or 10⁶ if there are none.
    pub widths: [f64; 2],
}

impl Location {
    /// Whether the point is between the edges.
    pub fn is_on_track(&self) -> bool {
        (-self.widths[0]..=self.widths[1]).contains(&self.lateral)
    }
}

impl Track {
    /// A path through some points, of which there must be at least one.
    pub fn open(name: &str, points: &[[f64; 2]]) -> Result<Self> {
        Self::new(name, points, None, None, false)
    }

    /// A loop through some points. The last may repeat the first.
    pub fn closed(name: &str, points: &[[f64; 2]]) -> Result<Self> {
        Self::new(name, points, None, None, true)
    }

    /// From points and, for each of them, any widths to the right and to the left, and any speed.
    /// Speeds may be negative in reverse.
    pub fn new(
        name: &str,
        points: &[[f64; 2]],
        widths: Option<&[[f64; 2]]>,
        speeds: Option<&[f64]>,
        is_closed: bool,
    ) -> Result<Self> {
        require_count("the number of a path's points", limits::TRACK_POINTS, points.len())?;
        require_memory("the track", points.len(), 4 * size_of::<Vertex>())?;
        require_size("the list of widths", points.len(), widths.map_or(points.len(), <[_]>::len))?;
        require_size("the list of speeds", points.len(), speeds.map_or(points.len(), <[_]>::len))?;
        let vertex = |(index, &point): (usize, &[f64; 2])| {
            let widths = widths.map_or([UNLIMITED; 2], |widths| widths[index]);
            let speed = speeds.map_or(UNLIMITED, |speeds| speeds[index]);
            require_point(format_args!("point {index}"), point)?;
            require_not_negative(format_args!("the right width of point {index}"), widths[0])?;
            require_not_negative(format_args!("the left width of point {index}"), widths[1])?;
            require(
                speed.is_finite(),
                format_args!("the speed of point {index}"),
                "finite",
                speed,
            )?;
            Ok(Vertex {
                point,
                widths: widths.map(|w| w.min(UNLIMITED)),
                speed: speed.clamp(-UNLIMITED, UNLIMITED),
            })
        };
        let line =
            Line::new(points.iter().enumerate().map(vertex).collect::<Result<_>>()?, is_closed);
        require(line.length() <= 1e7, "the path's length", "at most 10000 km", line.length())?;
        let [low, high] = polygon::bounds(points);
        let origin = polygon::between(low, high, 0.5);
        let mut track = Self { name: name.into(), line, origin, tables: vec![], limits: vec![] };
        track.tabulate()?;
        Ok(track)
    }

    /// Reads a CSV file: a centre line, a race line, waypoints or a log. It is closed if its end
    /// runs on into its start, and of several laps it keeps the first. Where the file could be read
    /// in two ways, the error says which, and [`load_with`](Self::load_with) settles it.
    pub fn load(name: &str, path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(name, path, &TrackFormat::default())
    }

    /// Reads a CSV file whose columns, unit of speed or closing the caller knows.
    pub fn load_with(name: &str, path: impl AsRef<Path>, format: &TrackFormat) -> Result<Self> {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row]).collect()
        }
        let load = || {
            let text = super::text::read(path.as_ref(), limits::TRACK_BYTES)?;
            let file = csv_file::parse(&text, format)?;
            let rows = recorded::moving(&file.points);
            let lap = laps::find(&pick(&file.points, &rows), format.is_closed)?;
            let is_closed = lap.is_some();
            let rows = &rows[lap.unwrap_or(0..rows.len())];
            let widths = file.widths.map(|widths| pick(&widths, rows));
            let speeds = file.speeds.map(|speeds| pick(&speeds, rows));
            let points = pick(&file.points, rows);
            Self::new(name, &points, widths.as_deref(), speeds.as_deref(), is_closed)
                .map_err(|e| e.to_string())
        };
        load().map_err(|problem| Error::File { path: path.as_ref().into(), problem })
    }

    /// The same line without the jitter of recorded or rounded points, which would show as sharp
    /// bends. Wiggles shorter than about three times `length` go, and points further apart than
    /// that stay where they are, as do the line's ends and reversals.
    pub fn smoothed(mut self, length: f64) -> Result<Self> {
        require_positive("the length to smooth over", length)?;
        self.line = recorded::smooth(&self.line, length);
        self.tabulate()?;
        let limits = std::mem::take(&mut self.limits);
        limits.into_iter().try_fold(self, Self::limit_speeds)
    }

    /// The length of the line, once round if it is closed.
    pub fn length(&self) -> f64 {
        self.line.length()
    }

    /// Each point with its widths and the speed that it was given, which are 10⁶ if there are none.
    pub fn vertices(&self) -> impl Iterator<Item = ([f64; 2], [f64; 2], f64)> {
        self.line.vertices().iter().map(|vertex| (vertex.point, vertex.widths, vertex.speed))
    }

    /// Whether the line is a loop.
    pub fn is_closed(&self) -> bool {
        self.line.is_closed
    }

    /// The progress at each place where the line turns back, so that a vehicle changes between
    /// forward and reverse.
    pub fn reversals(&self) -> impl Iterator<Item = f64> {
        self.line.reversals()
    }

    /// Whether the track has edges.
    pub fn has_widths(&self) -> bool {
        self.line.vertices().iter().any(|vertex| vertex.widths != [UNLIMITED; 2])
    }

    /// The line's points, without repeats but for a loop's first at its end.
    pub fn points(&self) -> impl Iterator<Item = [f64; 2]> {
        self.line.vertices().iter().map(|vertex| vertex.point)
    }

    /// The right and the left edge, beside each of the line's points.
    pub fn edges(&self) -> [Vec<[f64; 2]>; 2] {
        [(0, -1.0), (1, 1.0)].map(|(side, sign)| {
            let poses =
                self.line.arcs().iter().map(|&at| self.pose(at, sign * self.widths(at)[side]));
            poses.map(|[x, y, _]| [x, y]).collect()
        })
    }

    /// The pose of a vehicle that is `lateral` to the left of the line, and heading along it.
    pub fn pose(&self, progress: f64, lateral: f64) -> [f64; 3] {
        let progress = self.line.normalise(progress);
        let [x, y] = self.line.vertex(progress).point;
        let heading = self.line.heading(progress);
        let [x, y] = super::frame::place([x, y, heading], [0.0, lateral]);
        [x, y, line::wrap(heading)]
    }

    /// The distances to the right and to the left edge, or 10⁶ if there are none.
    pub fn widths(&self, progress: f64) -> [f64; 2] {
        self.line.vertex(self.line.normalise(progress)).widths
    }

    /// Finds a point on the track. Give the progress that it was `last` found at, and the search
    /// stays on that stretch, in constant time. Without it, the whole line is searched, and of
    /// two legs that lie on each other either may be found.
    pub fn locate(&self, point: [f64; 2], last: Option<f64>) -> Result<Location> {
        let is_measurable = distance(point, self.origin).is_finite();
        require(
            is_measurable,
            "the point to locate",
            "a finite distance away",
            format_args!("{point:?}"),
        )?;
        require_finite("the last progress", last.as_slice())?;
        let progress = match last {
            Some(last) => self.line.follow(point, self.line.normalise(last)),
            None => self.line.nearest(point, 0.0..=self.length()).1,
        };
        let [x, y, heading] = self.pose(progress, 0.0);
        let side = (point[1] - y) * heading.cos() - (point[0] - x) * heading.sin();
        let is_before_start = !self.is_closed() && progress == 0.0;
        let lateral = if is_before_start { side } else { distance(point, [x, y]).copysign(side) };
        let progress = self.onto_cusp(progress, self.cusp_gap());
        Ok(Location { progress, lateral, widths: self.widths(progress) })
    }

    /// The progress made between two places, the shorter way round a loop.
    pub fn advance(&self, from: f64, to: f64) -> f64 {
        self.line.advance(from, to)
    }
}
