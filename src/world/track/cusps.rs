//! The places where a line turns back on itself.
//!
//! On both sides of such a *cusp*, the line passes through the same places or nearly so. Only the
//! progress so far can tell which of the two legs a vehicle is on, so progress never falls back
//! across a cusp. It passes one when the vehicle reaches it, or turns back just short of it.

use std::f64::consts::PI;

use super::line::{direction, wrap};
use crate::world::polygon::{Point, distance, extent};

/// Legs shorter than this many metres are taken for jitter.
pub const SHORTEST_LEG: f64 = 0.2;
/// A vehicle that turns back within this many metres of a cusp, plus its step, has passed it.
pub const TOLERANCE: f64 = 0.1;
/// A turn sharper than 120° is a cusp, and at one sharper than 150° the vehicle changes gear.
const SHARP: f64 = 0.67 * PI;
pub const REVERSAL: f64 = PI / 1.2;

#[derive(Clone, Copy, Debug)]
pub struct Cusp {
    /// The point that it is at.
    pub index: usize,
    pub is_reversal: bool,
}

/// The cusps between legs of at least `shortest` metres, in order. A loop's points end with its
/// first.
pub fn find(points: &[Point], is_closed: bool, shortest: f64) -> Vec<Cusp> {
    let last = points.len() - 1;
    // A loop's first point is looked at as its last, and the second comes after that.
    let after = |index: usize| if index == last { 1 } else { index + 1 };
    let is_kink = |&index: &usize| {
        let [a, b, c] = [index - 1, index, after(index)].map(|index| points[index]);
        let along = (b[0] - a[0]) * (c[0] - b[0]) + (b[1] - a[1]) * (c[1] - b[1]);
        along < 0.5 * distance(a, b) * distance(b, c)
    };
    let mut kinks = (1..last + usize::from(is_closed)).filter(is_kink).peekable();
    if kinks.peek().is_none() {
        return vec![];
    }

    // Directions are taken to marks a leg's length apart, which see through jitter.
    let shortest = shortest.min(extent(points) / 8.0);
    let mut marks: Vec<_> = (0..last).collect();
    marks.dedup_by(|next, kept| distance(points[*next], points[*kept]) < shortest);
    marks.push(last);
    let mut cusps = Vec::<Cusp>::new();
    for index in kinks {
        let apex = points[index];
        let split = marks.partition_point(|&mark| mark <= index);
        let round = || marks.iter().filter(|_| is_closed);
        let is_far = |&&mark: &&usize| distance(points[mark], apex) >= shortest;
        let behind = marks[..split].iter().rev().chain(round().rev().take(3)).take(4).find(is_far);
        let ahead = marks[split..].iter().chain(round().take(3)).take(4).find(is_far);
        let (Some(&behind), Some(&ahead)) = (behind, ahead) else { continue };
        let turn = wrap(direction(apex, points[ahead]) - direction(points[behind], apex)).abs();
        if turn <= SHARP {
            continue;
        }
        // Of the kinks about one cusp, the outermost stands for it.
        let cusp = Cusp { index, is_reversal: turn > REVERSAL };
        match cusps.last_mut().filter(|known| distance(points[known.index], apex) < shortest) {
            None => cusps.push(cusp),
            Some(known) => {
                if distance(points[behind], apex) > distance(points[behind], points[known.index]) {
                    *known = cusp;
                }
            }
        }
    }
    cusps
}
