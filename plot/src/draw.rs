//! Panels to pixels, through plotters.

use std::ops::Range;

use anyhow::{Result, anyhow};
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::{Mark, Panel};

const FONT: &str = "sans-serif";
/// Larger values are left out: plotters never finishes an axis whose width overflows.
const LARGEST: f64 = 1e300;
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(90, 90, 90),
];

pub fn figure<B: DrawingBackend<ErrorType: 'static>>(
    area: &DrawingArea<B, Shift>,
    title: &str,
    grid: (usize, usize),
    panels: &[Panel],
) -> Result<()> {
    plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
        .map_err(|_| anyhow!("the built-in font is damaged"))?;
    area.fill(&WHITE)?;
    let mut below = area.margin(8, 0, 0, 0).titled(title, (FONT, 21))?;
    // A legend that serves every panel is drawn once, in a row, if it is long or would hide a map.
    let first = panels.first().map_or(vec![], labels);
    let serves_all = panels.iter().flat_map(labels).all(|label| first.contains(&label));
    let has_map = panels.iter().any(|panel| panel.focus.is_some());
    let shared = ((first.len() > 3 || has_map) && serves_all).then_some(&first[..]);
    if let Some(labels) = shared {
        let (mut x, font) = (70, TextStyle::from((FONT, 16)));
        for (index, label) in labels.iter().enumerate() {
            below.draw(&Rectangle::new([(x, 9), (x + 14, 15)], colour(index).filled()))?;
            below.draw_text(label, &font, (x + 20, 4))?;
            x += 50 + below.estimate_text_size(label, &font)?.0 as i32;
        }
        below = below.margin(22, 0, 0, 0);
    }
    let areas = below.split_evenly(grid);
    panels.iter().zip(&areas).try_for_each(|(panel, area)| draw(panel, shared, area))?;
    Ok(area.present()?)
}

fn labels(panel: &Panel) -> Vec<&str> {
    let mut labels: Vec<&str> = vec![];
    for series in panel.series.iter().filter(|series| !series.label.is_empty()) {
        labels.extend((!labels.contains(&&*series.label)).then_some(&*series.label));
    }
    labels
}

fn colour(index: usize) -> RGBColor {
    COLOURS[index % COLOURS.len()]
}

/// A range that holds `values`, with shares of its width added below and above.
fn padded(values: impl Iterator<Item = f64>, above: f64) -> Range<f64> {
    let extend = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let (low, high) =
        values.filter(|value| value.abs() <= LARGEST).fold((f64::MAX, f64::MIN), extend);
    let (low, high) = if low <= high { (low, high) } else { (0.0, 0.0) };
    let width = if high > low { high - low } else { 1.0 };
    low - 0.04 * width..high + above * width
}

fn tick(value: f64, logarithmic: bool) -> String {
    if !logarithmic && value.abs() >= 1e7 {
        return format!("{value:.1e}");
    }
    if !logarithmic {
        return format!("{}", (value * 1e6).round() / 1e6 + 0.0);
    }
    let two_digits = format!("{:.1e}", 10f64.powf(value));
    match two_digits.parse::<f64>() {
        Ok(plain) if value.abs() < 4.5 => plain.to_string(),
        _ => two_digits.replace(".0", ""),
    }
}

/// Shades every pixel that holds any of an obstacle, so that thin walls stay whole.
fn shade<B: DrawingBackend<ErrorType: 'static>>(
    area: &DrawingArea<B, Shift>,
    [across, up]: [&Range<f64>; 2],
    distance: impl Fn([f64; 2]) -> f64,
) -> Result<()> {
    let (width, height) = area.dim_in_pixel();
    let pixel =
        [(across.end - across.start) / f64::from(width), (up.end - up.start) / f64::from(height)];
    for row in 0..height as i32 {
        let y = up.end - (f64::from(row) + 0.5) * pixel[1];
        let gap = |column: i32| {
            distance([across.start + (f64::from(column) + 0.5) * pixel[0], y]) / pixel[0]
        };
        let mut column = 0;
        while column < width as i32 {
            let end = (column..width as i32).find(|&at| gap(at) > 0.5).unwrap_or(width as i32);
            if end > column {
                area.draw(&Rectangle::new(
                    [(column, row), (end, row + 1)],
                    RGBColor(170, 170, 170).filled(),
                ))?;
            }
            column = end + (gap(end).min(width.into()) as i32 - 1).max(1);
        }
    }
    Ok(())
}

fn draw<B: DrawingBackend<ErrorType: 'static>>(
    panel: &Panel,
    shared_labels: Option<&[&str]>,
    area: &DrawingArea<B, Shift>,
) -> Result<()> {
    let scale =
        |axis: usize, value: f64| if panel.logarithmic[axis] { value.log10() } else { value };
    let place = |x: f64, y: f64| (scale(0, x), scale(1, y));
    let points = || panel.series.iter().flat_map(|series| &series.points);
    let labels = if shared_labels.is_some() { vec![] } else { labels(panel) };
    // A legend gets room of its own: at the top, or if it is long at the right.
    let is_long = labels.len() > 4;
    let legend = 0.04 + if is_long { 0.0 } else { 0.085 * labels.len() as f64 };
    let heights = points().flat_map(|[_, y, bar]| [scale(1, y - bar), scale(1, y + bar)]);
    let mut across = padded(points().map(|p| scale(0, p[0])), if is_long { 0.2 } else { 0.04 });
    let mut up = padded(heights, legend / (1.0 - legend));
    if let Some((centre, half)) = panel.focus {
        [across, up] = centre.map(|middle| middle - half..middle + half);
    }
    if panel.to_scale {
        // What the caption, the margins and the labels below leave of the area.
        let (width, height) = area.dim_in_pixel();
        let pixels = [f64::from(width) - 82.0, f64::from(height) - 86.0];
        let size = ((across.end - across.start) / pixels[0]).max((up.end - up.start) / pixels[1]);
        for (range, pixels) in [&mut across, &mut up].into_iter().zip(pixels) {
            let middle = range.start.midpoint(range.end);
            *range = middle - size * pixels / 2.0..middle + size * pixels / 2.0;
        }
    }
    let ticks = |axis: usize, range: &Range<f64>| {
        if panel.logarithmic[axis] { ((range.end - range.start) as usize + 2).max(4) } else { 8 }
    };

    let mut chart = ChartBuilder::on(area)
        .caption(&panel.title, (FONT, 16))
        .margin(12)
        .x_label_area_size(38)
        .y_label_area_size(58)
        .build_cartesian_2d(across.clone(), up.clone())?;
    (chart.configure_mesh().max_light_lines(0).bold_line_style(BLACK.mix(0.08)))
        .x_labels(ticks(0, &across))
        .y_labels(ticks(1, &up))
        .x_label_formatter(&|&x| tick(x, panel.logarithmic[0]))
        .y_label_formatter(&|&y| tick(y, panel.logarithmic[1]))
        .x_desc(&panel.axis_names[0])
        .y_desc(&panel.axis_names[1])
        .label_style((FONT, 14))
        .draw()?;

    if let Some(distance) = &panel.backdrop {
        shade(&chart.plotting_area().strip_coord_spec(), [&across, &up], distance)?;
    }
    // Plotters would move what lies outside onto the frame.
    let is_shown = |&(x, y): &(f64, f64)| across.contains(&x) && up.contains(&y);
    let known = shared_labels.unwrap_or(&labels);
    for series in &panel.series {
        let colour = colour(known.iter().position(|label| *label == series.label).unwrap_or(0));
        let placed = series.points.iter().map(|&[x, y, _]| place(x, y));
        let style = match series.mark {
            Mark::Faint => colour.mix(0.3).stroke_width(1),
            Mark::Thread => colour.stroke_width(1),
            Mark::Wall(thickness) => BLACK.stroke_width(thickness),
            _ => colour.stroke_width(2),
        };
        if series.mark != Mark::Dots {
            // One segment at a time, as plotters' joins overshoot the data at sharp corners.
            let ends = placed.clone().zip(placed.clone().skip(1));
            let ends = ends.filter(|(from, to)| is_shown(from) && is_shown(to));
            chart.draw_series(ends.map(|(from, to)| PathElement::new([from, to], style)))?;
        }
        if matches!(series.mark, Mark::Dots | Mark::Curve) {
            chart.draw_series(placed.map(|point| Circle::new(point, 3, colour.filled())))?;
            let bar = |&[x, y, bar]: &[f64; 3]| {
                PathElement::new([place(x, y - bar), place(x, y + bar)], colour)
            };
            chart
                .draw_series(series.points.iter().filter(|point| point[2].is_finite()).map(bar))?;
        }
    }
    for (index, label) in labels.iter().enumerate() {
        let swatch =
            move |(x, y)| Rectangle::new([(x, y - 3), (x + 14, y + 3)], colour(index).filled());
        chart.draw_series(LineSeries::new([], BLACK))?.label(*label).legend(swatch);
    }
    if !labels.is_empty() {
        let mut legend = chart.configure_series_labels();
        let corner =
            if is_long { SeriesLabelPosition::UpperRight } else { SeriesLabelPosition::UpperLeft };
        legend.position(corner).margin(2).legend_area_size(20);
        legend.label_font((FONT, 14)).draw()?;
    }
    Ok(())
}
