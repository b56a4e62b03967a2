//! Plane geometry for footprints and paths.

use std::fmt::Display;

use crate::error::{Result, require};

pub type Point = [f64; 2];

/// Checks that a point lies where f64 still resolves a micrometre.
pub fn require_point(name: impl Display, point: Point) -> Result<()> {
    let holds = point.iter().all(|coordinate| coordinate.abs() <= 1e9);
    require(holds, name, "finite and within ±1e9 m", format_args!("{point:?}"))
}

pub fn distance(a: Point, b: Point) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

/// The length of a polyline up to each of its points.
pub fn arcs(points: impl IntoIterator<Item = Point>) -> Vec<f64> {
    let (mut last, mut length) = (None, 0.0);
    let arc = |point| {
        length += last.replace(point).map_or(0.0, |last| distance(last, point));
        length
    };
    points.into_iter().map(arc).collect()
}

pub fn between(a: Point, b: Point, share: f64) -> Point {
    [a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])]
}

/// The share of the way from `a` to `b` at which the segment is nearest to a point.
pub fn nearest_share([a, b]: [Point; 2], [x, y]: Point) -> f64 {
    let (across, up) = (b[0] - a[0], b[1] - a[1]);
    let overlap = (x - a[0]) * across + (y - a[1]) * up;
    (overlap / (across * across + up * up).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}

pub fn edges(corners: &[Point]) -> impl Iterator<Item = [Point; 2]> {
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&a, &b)| [a, b])
}

/// The lowest and the highest coordinates.
pub fn bounds(corners: &[Point]) -> [Point; 2] {
    [f64::min, f64::max].map(|pick| {
        corners.iter().fold(corners[0], |end, &[x, y]| [pick(end[0], x), pick(end[1], y)])
    })
}

/// The diagonal of the box that holds some points.
pub fn extent(points: &[Point]) -> f64 {
    let [low, high] = bounds(points);
    distance(low, high)
}

pub fn contains(corners: &[Point], [x, y]: Point) -> bool {
    let crosses = |[a, b]: &[Point; 2]| {
        (a[1] > y) != (b[1] > y) && x < between(*a, *b, (y - a[1]) / (b[1] - a[1]))[0]
    };
    edges(corners).filter(crosses).count() % 2 == 1
}

/// How far inside a polygon a point is. It is negative outside.
pub fn depth(corners: &[Point], point: Point) -> f64 {
    let from = |[a, b]: [Point; 2]| distance(point, between(a, b, nearest_share([a, b], point)));
    let nearest = edges(corners).map(from).fold(f64::INFINITY, f64::min);
    if contains(corners, point) { nearest } else { -nearest }
}

/// Whether a segment enters the square of side 1 about `centre`.
pub fn enters_square([a, b]: [Point; 2], centre: Point) -> bool {
    let middle = between(a, b, 0.5);
    let half = [(b[0] - a[0]) / 2.0, (b[1] - a[1]) / 2.0];
    let apart = [middle[0] - centre[0], middle[1] - centre[1]];
    // They are apart exactly if one of the square's axes or the segment's normal separates them.
    (0..2).all(|axis| apart[axis].abs() < 0.5 + half[axis].abs())
        && (apart[0] * half[1] - apart[1] * half[0]).abs() <= 0.5 * (half[0].abs() + half[1].abs())
}
