//! A place on a track, inside a model.

use crate::Expr;
use crate::world::Footprint;

/// What a [`Track`](super::Track) is like at some progress, inside a model's closure. A step pays
/// only for the parts that it uses.
#[derive(Clone, Copy, Debug)]
pub struct Station {
    /// The direction of travel.
    pub heading: Expr,
    /// The turn in radians a metre, positive to the left.
    pub curvature: Expr,
    /// The speed of the profile, or 10⁶ if there is none.
    pub speed: Expr,
    /// The distances to the right and to the left edge, or 10⁶ if there are none.
    pub widths: [Expr; 2],
    pub(super) progress: Expr,
    /// The least and the most progress there can be.
    pub(super) ends: [Expr; 2],
    /// The point on the line is the sum of these, which f32 could not hold at map coordinates.
    pub(super) origin: [Expr; 2],
    pub(super) from_origin: [Expr; 2],
}

impl Station {
    /// How far a point is ahead of this place, and to the left of it.
    pub fn offset(&self, point: [Expr; 2]) -> [Expr; 2] {
        let [x, y] = [0, 1].map(|i| point[i] - self.origin[i] - self.from_origin[i]);
        let (sin, cos) = self.heading.sin_cos();
        [x * cos + y * sin, y * cos - x * sin]
    }

    /// How far a point is to the left of the line.
    pub fn lateral(&self, point: [Expr; 2]) -> Expr {
        self.offset(point)[1]
    }

    /// How far a yaw is to the left of the heading, in [−π, π].
    pub fn heading_error(&self, yaw: Expr) -> Expr {
        (yaw - self.heading).wrap_angle()
    }

    /// The progress of a vehicle that was here and has moved to `point`. It moves along the line
    /// from here, and so cannot jump to another stretch that passes close by.
    pub fn progress_at(&self, point: [Expr; 2]) -> Expr {
        let [ahead, left] = self.offset(point);
        // The inside of a bend is shorter, but a vehicle at its centre must not gain without bound.
        let stretch = (1.0 - self.curvature * left).clamp(0.5, 4.0);
        (self.progress + ahead / stretch).clamp(self.ends[0], self.ends[1])
    }

    /// The gap between a footprint near this place and the nearer edge of the track.
    pub fn clearance(&self, footprint: &Footprint, pose: [Expr; 3]) -> Expr {
        let gap = |(centre, radius): ([Expr; 2], f64)| {
            let [ahead, left] = self.offset(centre);
            let left = left - self.curvature * ahead.square() / 2.0;
            (self.widths[0] + left).min(self.widths[1] - left) - radius
        };
        footprint.discs(pose).map(gap).fold(f64::INFINITY.into(), Expr::min)
    }
}
