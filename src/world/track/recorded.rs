//! Making sense of points that were recorded or typed: where a lap ends, and what is jitter.

use std::f64::consts::FRAC_PI_2;

use super::line::{Line, Vertex, direction, wrap};
use crate::world::polygon::{Point, arcs, distance};

/// If the points go round a loop, how many of them make one lap. A recording may stop a little
/// short of its start, or run on past it.
pub fn lap(points: &[Point]) -> Option<usize> {
    let arcs = arcs(points.iter().copied());
    let (first, last, length) = (points[0], points.len() - 1, arcs[points.len() - 1]);
    let place = |arc: f64| arcs.partition_point(|&before| before < arc).min(last);
    if points.len() < 4 || length == 0.0 {
        return None;
    }
    if distance(points[last], first) < 1e-6 * length {
        return Some(points.len());
    }
    let gap_at = |index: usize| distance(points[index], first);
    let end = (place(0.75 * length)..=last).min_by(|&a, &b| gap_at(a).total_cmp(&gap_at(b)))?;

    // Directions are taken over a stretch, since a single step may be jitter.
    let (second, before) =
        (points[place(0.01 * length)], points[place(arcs[end] - 0.01 * length).max(1) - 1]);
    let (leaving, arriving) = (direction(first, second), direction(before, points[end]));
    let (gap, closing) = (gap_at(end), direction(points[end], first));
    let runs_on = |from: f64, to: f64| wrap(to - from).abs() <= FRAC_PI_2 + 1e-6;
    if gap <= 0.02 * length && runs_on(arriving, leaving) {
        return Some(if runs_on(closing, leaving) { end + 1 } else { end });
    }
    let step = distance(first, second).max(distance(before, points[end]));
    let is_one_more_step = (0.25 * step..=(2.5 * step).min(0.34 * length)).contains(&gap);
    (end == last && is_one_more_step && runs_on(arriving, closing) && runs_on(closing, leaving))
        .then_some(points.len())
}

/// Thins the vertices, and moves each to a Gaussian mean of its neighbours.
pub fn smooth(line: &Line, length: f64) -> Line {
    let mut vertices = line.vertices().to_vec();
    vertices.dedup_by(|next, kept| distance(next.point, kept.point) < length / 4.0);
    while line.is_closed
        && vertices.len() > 1
        && distance(vertices[vertices.len() - 1].point, vertices[0].point) < length / 4.0
    {
        vertices.pop();
    }
    let points: Vec<_> = vertices.iter().map(|vertex| vertex.point).collect();
    let count = points.len();
    let blur = |values: &[Point]| -> Vec<Point> {
        let mean = |centre: usize| {
            let (mut sum, mut total) = ([0.0; 2], 1.0);
            for way in [1, count - 1] {
                let (mut at, mut arc) = (centre, 0.0);
                let room = if way == 1 { count - 1 - centre } else { centre };
                for _ in 0..if line.is_closed { (count - 1) / 2 } else { room } {
                    let next = (at + way) % count;
                    (arc, at) = (arc + distance(points[at], points[next]), next);
                    if arc > 3.0 * length {
                        break;
                    }
                    let weight = (-0.5 * (arc / length).powi(2)).exp();
                    sum = [0, 1].map(|i| sum[i] + weight * (values[at][i] - values[centre][i]));
                    total += weight;
                }
            }
            [0, 1].map(|i| values[centre][i] + sum[i] / total)
        };
        (0..count).map(mean).collect()
    };
    // One mean would pull bends inward. Adding back what a second one takes undoes that.
    let once = blur(&points);
    let moved = vertices.iter().zip(once.iter().zip(blur(&once)));
    let vertex = |(old, (once, twice)): (&Vertex, (&Point, Point))| Vertex {
        point: [0, 1].map(|i| 2.0 * once[i] - twice[i]),
        ..*old
    };
    Line::new(moved.map(vertex).collect(), line.is_closed)
}
