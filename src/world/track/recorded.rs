//! Taking the jitter out of points that were recorded or rounded.

use super::cusps::{self, SHORTEST_LEG};
use super::line::{Line, Vertex};
use crate::world::polygon::{Point, distance, extent};

/// A vehicle that stays within this many metres, going to and fro, is standing.
const STANDING: f64 = 0.1;
/// So is one that stays within this many typical steps of its jitter, which is 7 standard
/// deviations.
const JITTER_STEPS: f64 = 4.0;
/// Fewer turns back than this are no measure of jitter.
const FEWEST_TURNS: usize = 10;

fn turns_back([a, b, c]: &&[Point; 3]) -> bool {
    (b[0] - a[0]) * (c[0] - b[0]) + (b[1] - a[1]) * (c[1] - b[1]) < 0.0
}

/// The median length of the steps that turn back, or 0 if there are few.
fn jitter(points: &[Point]) -> f64 {
    let mut points = points.to_vec();
    points.dedup();
    let turns = points.array_windows().filter(turns_back);
    let mut steps: Vec<_> = turns.map(|[_, from, to]| distance(*from, *to)).collect();
    steps.sort_by(f64::total_cmp);
    if steps.len() < FEWEST_TURNS { 0.0 } else { steps[steps.len() / 2] }
}

/// The indices of the points that are left when each standstill is cut down to its first point.
pub fn moving(points: &[Point]) -> Vec<usize> {
    let radius = STANDING.max(JITTER_STEPS * jitter(points)).min(extent(points) / 50.0);
    let (mut kept, mut first) = (Vec::with_capacity(points.len()), 0);
    while first < points.len() {
        let is_near = |point: &&Point| distance(**point, points[first]) <= radius;
        let end = first + 1 + points[first + 1..].iter().take_while(is_near).count();
        // Loggers repeat a pose until there is a new one.
        let mut stretch = points[first..end].to_vec();
        stretch.dedup();
        if stretch.array_windows().filter(turns_back).count() < 3 {
            kept.extend(first..end);
        } else {
            let is_further = distance(points[first], points[end - 1]) > radius / 2.0;
            kept.push(first);
            kept.extend((end == points.len() && is_further).then_some(end - 1));
        }
        first = end;
    }
    kept
}

/// Smooths each leg of a line on its own, so that its ends and its reversals stay where they are.
pub fn smooth(line: &Line, length: f64) -> Line {
    let vertices = line.vertices();
    let points: Vec<_> = vertices.iter().map(|vertex| vertex.point).collect();
    let cusps = cusps::find(&points, line.is_closed, length.max(SHORTEST_LEG));
    let mut ends: Vec<_> = cusps.iter().filter(|cusp| cusp.is_reversal).map(|c| c.index).collect();
    if line.is_closed && ends.is_empty() {
        return Line::new(smooth_leg(vertices, true, length), true);
    }
    ends.insert(0, 0);
    ends.push(points.len() - 1);
    ends.dedup();
    let legs = ends.array_windows().map(|&[from, to]| &vertices[from..=to]);
    Line::new(legs.flat_map(|leg| smooth_leg(leg, false, length)).collect(), line.is_closed)
}

/// Thins two or more vertices, and moves each to a Gaussian mean of its neighbours.
fn smooth_leg(all: &[Vertex], is_closed: bool, length: f64) -> Vec<Vertex> {
    let (mut vertices, end) = (all.to_vec(), all[all.len() - 1]);
    vertices.dedup_by(|next, kept| distance(next.point, kept.point) < length / 4.0);
    while vertices.len() > 1
        && distance(vertices[vertices.len() - 1].point, end.point) < length / 4.0
    {
        vertices.pop();
    }
    vertices.extend((!is_closed).then_some(end));
    let points: Vec<_> = vertices.iter().map(|vertex| vertex.point).collect();
    let last = points.len() as isize - 1;
    // An open line goes on as its own image turned about each end, which holds that end in place.
    let at = |values: &[Point], index: isize| -> Point {
        if is_closed || (0..=last).contains(&index) {
            return values[index.rem_euclid(last + 1) as usize];
        }
        let end = index.clamp(0, last);
        [0, 1].map(|i| 2.0 * values[end as usize][i] - values[(2 * end - index) as usize][i])
    };
    let blur = |values: &[Point]| -> Vec<Point> {
        let mean = |centre: isize| {
            let (own, mut sum, mut total) = (at(values, centre), [0.0; 2], 1.0);
            for way in [1, -1] {
                let mut arc = 0.0;
                for steps in 1..=if is_closed { last / 2 } else { last } {
                    let index = centre + way * steps;
                    arc += distance(at(&points, index - way), at(&points, index));
                    if arc > 3.0 * length {
                        break;
                    }
                    let weight = (-0.5 * (arc / length).powi(2)).exp();
                    let other = at(values, index);
                    sum = [0, 1].map(|i| sum[i] + weight * (other[i] - own[i]));
                    total += weight;
                }
            }
            [0, 1].map(|i| own[i] + sum[i] / total)
        };
        (0..=last).map(mean).collect()
    };
    // One mean would pull bends inward. Adding back what a second one takes undoes that.
    let once = blur(&points);
    let moved = vertices.iter().zip(once.iter().zip(blur(&once)));
    let vertex = |(old, (once, twice)): (&Vertex, (&Point, Point))| Vertex {
        point: [0, 1].map(|i| 2.0 * once[i] - twice[i]),
        ..*old
    };
    moved.map(vertex).collect()
}
