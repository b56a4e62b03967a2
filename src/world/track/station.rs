//! A place on a track, inside a model.

use super::cusps;
use crate::Expr;
use crate::world::Footprint;

/// What a [`Track`](super::Track) is like at some progress, inside a model's closure. A step pays
/// only for the parts that it uses.
#[derive(Clone, Copy, Debug)]
pub struct Station {
    /// The direction of travel.
    pub heading: Expr,
    /// 1 where a vehicle drives forward, and −1 where it backs. It changes at each reversal, and
    /// starts at 1 unless the track's speeds have signs that say otherwise.
    pub direction: Expr,
    /// The turn in radians a metre, positive to the left.
    pub curvature: Expr,
    /// The speed of the profile, or 10⁶ if there is none. It is never negative, and is 0 at an open
    /// path's end.
    pub speed: Expr,
    /// The distances to the right and to the left edge, or 10⁶ if there are none.
    pub widths: [Expr; 2],
    pub(super) progress: Expr,
    /// The least and the most progress there can be.
    pub(super) ends: [Expr; 2],
    /// The way to the nearest cusp, which is negative once that is passed.
    pub(super) to_cusp: Expr,
    /// Progress skips this much on each side of a cusp.
    pub(super) cusp_gap: Expr,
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

    /// How far a point is to the left of the line. Past an open path's end, it is the distance from
    /// that end, so a cost on it stops the vehicle there.
    pub fn lateral(&self, point: [Expr; 2]) -> Expr {
        let (left, overshoot) = (self.offset(point)[1], self.overshoot(point));
        let apart = (left.square() + overshoot.square()).sqrt();
        overshoot.gt(0.0).select(left.lt(0.0).select(-apart, apart), left)
    }

    /// How far a point is past the end of an open path, or 0.
    pub fn overshoot(&self, point: [Expr; 2]) -> Expr {
        (self.offset(point)[0] - (self.ends[1] - self.progress).max(0.0)).max(0.0)
    }

    /// How far a yaw is to the left of the heading, in [−π, π].
    pub fn heading_error(&self, yaw: Expr) -> Expr {
        (yaw - self.heading).wrap_angle()
    }

    /// The progress of a vehicle that was here and has moved to `point`. It moves along the line
    /// from here, and so cannot jump to another stretch that passes close by. Once the vehicle has
    /// reached a reversal, or has turned back within 0.1 m of it, it is on the next leg.
    pub fn progress_at(&self, point: [Expr; 2]) -> Expr {
        let [ahead, left] = self.offset(point);
        // The inside of a bend is shorter, but a vehicle at its centre must not gain without bound.
        let stretch = (1.0 - self.curvature * left).clamp(0.5, 4.0);
        let (step, to_cusp, gap) = (ahead / stretch, self.to_cusp, self.cusp_gap);

        let turns_back = step.lt(0.0) & (to_cusp + step).le(cusps::TOLERANCE);
        let before_cusp = (step.ge(to_cusp - gap))
            .select(to_cusp + gap, turns_back.select(2.0 * to_cusp - step, step));
        let step = to_cusp.gt(0.0).select(before_cusp, step.max(to_cusp + gap));
        (self.progress + step).clamp(self.ends[0], self.ends[1])
    }

    /// The gap between a footprint near this place and the nearer edge of the track. It shrinks by
    /// as much as the pose is past an open path's end.
    pub fn clearance(&self, footprint: &Footprint, pose: [Expr; 3]) -> Expr {
        let gap = |(centre, radius): ([Expr; 2], f64)| {
            let [ahead, left] = self.offset(centre);
            let left = left - self.curvature * ahead.square() / 2.0;
            (self.widths[0] + left).min(self.widths[1] - left) - radius
        };
        footprint.discs(pose).map(gap).fold(f64::INFINITY.into(), Expr::min)
            - self.overshoot([pose[0], pose[1]])
    }
}
