//! Testing a footprint against a distance field.

use std::array::from_fn;

use super::footprint::bow;
use super::guard::guard;
use super::{DistanceField, Footprint};
use crate::error::{Error, Result, require_count};
use crate::{Expr, limits};

impl DistanceField {
    /// A margin at one pose, for a cost of nearness: where it is not negative, no obstacle overlaps
    /// the footprint, and none is nearer to it than this. It sees nothing between two poses, so
    /// keep a robot off walls with [`swept_clearance`](Self::swept_clearance).
    pub fn clearance(&self, footprint: &Footprint, pose: [Expr; 3]) -> Expr {
        let margin =
            |(centre, radius)| self.at(centre) - self.widened(radius, Expr::ZERO, Expr::ZERO);
        footprint.discs(pose).map(margin).fold(f64::INFINITY.into(), Expr::min)
    }

    /// A margin for [`step_constraints`](crate::Model::step_constraints): where it is not negative,
    /// the footprint meets nothing on its way from a clear pose to another, however thin a wall or
    /// long the step. The way is an arc that turns as the yaw does. Inside an obstacle the margin
    /// falls with the depth, so it leads out.
    ///
    /// It looks at the field in `tests` places along the way, and widens the footprint to close the
    /// gaps between them. So more tests let a robot go faster near walls. One is enough if a step
    /// is under a third of the robot's radius.
    pub fn swept_clearance(
        &self,
        footprint: &Footprint,
        from: [Expr; 3],
        to: [Expr; 3],
        tests: usize,
    ) -> Expr {
        if !guard(require_count("the number of tests in a step", limits::SHAPES, tests)) {
            return Expr::ZERO;
        }
        // The last test is at the end, and the first half a spacing from the start.
        let spacing = 1.0 / (tests as f64 - 0.5);
        let bend = bow(from[2], to[2]);
        let margin = |((start, radius), (end, _)): (([Expr; 2], f64), ([Expr; 2], f64))| {
            let way = [end[0] - start[0], end[1] - start[1]];
            let before_end = |test: usize| from_fn(|i| end[i] - way[i] * (spacing * test as f64));
            let nearest =
                (1..tests).map(|test| self.at(before_end(test))).fold(self.at(end), Expr::min);
            let length_squared = way[0].square() + way[1].square();
            // A lone test reaches back to the start, which leaves room for the arc.
            let aside = if tests == 1 { Expr::ZERO } else { bend * length_squared.sqrt() };
            nearest - self.widened(radius, aside, length_squared * (spacing / 2.0).powi(2))
        };
        footprint
            .discs(from)
            .zip(footprint.discs(to))
            .map(margin)
            .fold(f64::INFINITY.into(), Expr::min)
    }

    /// Whether the footprint's exact outline overlaps an obstacle, outside any model. It reads the
    /// cells and not the distances, so it can referee a run.
    pub fn touches(&self, footprint: &Footprint, pose: [f64; 3]) -> bool {
        if pose.iter().any(|part| !part.is_finite()) {
            return true;
        }
        if self.frame.index(self.frame.to_cells([pose[0], pose[1]])).is_none() {
            return self.obstacles.off_map;
        }
        footprint.cells_under(self.frame, pose).any(|cell| {
            self.frame.index(cell).map_or(self.obstacles.off_map, |index| self.of_cell(index) < 0.0)
        })
    }

    /// Checks that a robot of this radius fits at a point, or else says what is in the way of
    /// `what`, such as "the start".
    pub fn require_room(&self, what: &str, point: [f64; 2], radius: f64) -> Result<()> {
        let (distance, needed) = (self.value(point), self.needed_by(radius));
        let (cells, border) = (self.frame.to_cells(point), self.border as f64);
        let is_on_map =
            (0..2).all(|i| (border..self.frame.size[i] as f64 - border).contains(&cells[i]));
        let problem = match self.frame.index(cells).filter(|_| is_on_map) {
            _ if distance >= needed => return Ok(()),
            None => "off the map".into(),
            Some(cell) if self.of_cell(cell) < 0.0 => "inside a wall or in unknown space".into(),
            _ => format!("{distance:.3} m from a wall, and the robot needs {needed:.3} m"),
        };
        Err(Error::Blocked(format!("{what} at ({}, {}) is {problem}", point[0], point[1])))
    }

    /// As [`Self::needed_by`], in the open trace, for a disc that may also be `aside` of its way and
    /// some distance along it.
    fn widened(&self, radius: f64, aside: Expr, along_squared: Expr) -> Expr {
        (along_squared + ((aside + radius).square() + self.resolution(radius).square() / 2.0))
            .sqrt()
    }
}
