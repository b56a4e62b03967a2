//! A robot's outline, and the discs that stand for it in a model.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

use super::frame::{Frame, place};
use super::polygon::{self, Point, distance, require_point};
use crate::error::{Result, require, require_positive, require_within};
use crate::{Expr, limits};

/// A robot's outline in its own frame, with x ahead and y to the left.
///
/// In a model, a polygon is a few discs that cover all of it. They stick out by at most a tenth of
/// its width, or a fiftieth of its length if that is more.
#[derive(Clone, Debug, PartialEq)]
pub struct Footprint {
    /// Empty for a circle.
    corners: Vec<Point>,
    discs: Vec<Disc>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Disc {
    centre: Point,
    radius: f64,
}

impl Footprint {
    /// A circle about the robot's position.
    pub fn circle(radius: f64) -> Result<Self> {
        require_positive("the footprint's radius", radius)?;
        Ok(Self { corners: vec![], discs: vec![Disc { centre: [0.0; 2], radius }] })
    }

    /// A rectangle about the robot's position.
    pub fn rectangle(length: f64, width: f64) -> Result<Self> {
        require_positive("the footprint's length", length)?;
        require_positive("the footprint's width", width)?;
        let (x, y) = (length / 2.0, width / 2.0);
        Self::polygon(&[[x, y], [-x, y], [-x, -y], [x, -y]])
    }

    /// Any polygon, convex or not, from its corners in order.
    pub fn polygon(corners: &[[f64; 2]]) -> Result<Self> {
        require(corners.len() >= 3, "the number of corners", "at least 3", corners.len())?;
        require_within("the number of corners", limits::SHAPES, corners.len())?;
        corners
            .iter()
            .try_for_each(|&corner| require_point("each of the footprint's corners", corner))?;
        let [low, high] = polygon::bounds(corners);
        let length = (high[0] - low[0]).max(high[1] - low[1]);
        require(
            (1e-6..=1e6).contains(&length),
            "the footprint's size",
            "from 1 µm to 1000 km",
            length,
        )?;
        Ok(Self { corners: corners.into(), discs: cover(corners, length) })
    }

    /// The outline at a pose, with the first corner repeated at the end.
    pub fn outline(&self, pose: [f64; 3]) -> Vec<[f64; 2]> {
        let on_rim =
            |i: u32| place([0.0, 0.0, TAU * f64::from(i) / 32.0], [self.discs[0].radius, 0.0]);
        let own: Vec<_> = match self.corners.first() {
            Some(first) => self.corners.iter().chain([first]).copied().collect(),
            None => (0..=32).map(on_rim).collect(),
        };
        own.into_iter().map(|corner| place(pose, corner)).collect()
    }

    /// The radius of the largest of its discs, which is half of the narrowest gap that it can pass.
    pub fn radius(&self) -> f64 {
        self.discs.iter().map(|disc| disc.radius).fold(0.0, f64::max)
    }

    /// The centre and the radius of each disc at a pose, inside a model's closure.
    pub fn discs(&self, [x, y, yaw]: [Expr; 3]) -> impl Iterator<Item = ([Expr; 2], f64)> {
        let (sin, cos) = yaw.sin_cos();
        self.discs.iter().map(move |&Disc { centre: [ahead, left], radius }| {
            ([x + (cos * ahead - sin * left), y + (sin * ahead + cos * left)], radius)
        })
    }

    /// The centres, in cell coordinates, of the cells that the exact outline overlaps at a pose.
    /// They reach at most one cell past the frame.
    pub(super) fn cells_under(&self, frame: Frame, pose: [f64; 3]) -> impl Iterator<Item = Point> {
        let to_cells = |&corner: &Point| frame.to_cells(place(pose, corner));
        let (corners, radius): (Vec<_>, _) = if self.corners.is_empty() {
            (vec![to_cells(&[0.0; 2])], self.discs[0].radius / frame.resolution)
        } else {
            (self.corners.iter().map(to_cells).collect(), 0.0)
        };
        let [low, high] = polygon::bounds(&corners);
        let [across, up] = [0, 1].map(|axis| {
            let cell = |at: f64| at.floor().clamp(-1.0, frame.size[axis] as f64) as i32;
            (cell(low[axis] - radius)..=cell(high[axis] + radius)).map(|cell| f64::from(cell) + 0.5)
        });
        let overlaps = move |&cell: &Point| match corners[..] {
            [centre] => {
                let gap = |axis: usize| ((centre[axis] - cell[axis]).abs() - 0.5).max(0.0);
                gap(0).hypot(gap(1)) < radius
            }
            _ => {
                polygon::contains(&corners, cell)
                    || polygon::edges(&corners).any(|edge| polygon::enters_square(edge, cell))
            }
        };
        up.flat_map(move |j| across.clone().map(move |i| [i, j])).filter(overlaps)
    }
}

/// The most that a point strays from its chord while a body turns steadily from one yaw to another,
/// for each metre of that chord. It bounds θ²/(16 sin(θ/2)) up to half a turn.
pub(super) fn bow(from: Expr, to: Expr) -> Expr {
    let turn = (to - from).wrap_angle();
    turn.abs() * (1.0 / 8.0 + turn.square() / 136.0)
}

/// A lattice over a polygon, with each node's depth in it, as far out as a node's square can
/// overlap it.
fn lattice(corners: &[Point], spacing: f64) -> Vec<(Point, f64)> {
    let [low, high] = polygon::bounds(corners);
    let [across, up] = [0, 1].map(|axis| {
        let half = ((high[axis] - low[axis]) / spacing / 2.0).round() as i32;
        (-half..=half).map(move |node| low[axis].midpoint(high[axis]) + f64::from(node) * spacing)
    });
    let nodes = up.flat_map(|y| across.clone().map(move |x| [x, y]));
    let with_depths = nodes.map(|node| (node, polygon::depth(corners, node)));
    with_depths.filter(|(_, depth)| *depth >= -spacing * FRAC_1_SQRT_2).collect()
}

/// Discs that hold the square of every node of a fine lattice, and so the whole polygon. Each is
/// the most useful of those that cover the outermost node still bare.
fn cover(corners: &[Point], length: f64) -> Vec<Disc> {
    let deepest = lattice(corners, length / 64.0).iter().map(|node| node.1).fold(0.0, f64::max);
    let tolerance = (deepest / 5.0).max(length / 50.0);
    let (spacing, [low, high]) = (tolerance / 5.0, polygon::bounds(corners));
    let nodes = lattice(corners, spacing);
    let candidates =
        nodes.iter().map(|&(centre, depth)| Disc { centre, radius: depth + tolerance });
    let covers =
        |disc: &Disc, node| distance(disc.centre, node) + spacing * FRAC_1_SQRT_2 <= disc.radius;

    let middle = polygon::between(low, high, 0.5);
    let mut bare: Vec<_> = nodes.iter().map(|node| node.0).collect();
    bare.sort_by(|&a, &b| distance(a, middle).total_cmp(&distance(b, middle)));
    let mut discs = vec![];
    while let Some(&outermost) = bare.last() {
        let gain = |disc: &Disc| bare.iter().filter(|&&node| covers(disc, node)).count();
        let best = candidates.clone().filter(|disc| covers(disc, outermost)).max_by_key(gain);
        let best = best.expect("a node's own disc covers it");
        bare.retain(|&node| !covers(&best, node));
        discs.push(best);
    }
    discs
}
