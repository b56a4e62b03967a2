//! Round obstacles whose motion is predicted.

use std::array::from_fn;

use super::Footprint;
use super::footprint::bow;
use crate::error::{Result, require, require_count, require_not_negative, require_within};
use crate::model::input;
use crate::{Data, Expr, Vector, limits};

/// A row holds, for each obstacle, its position, its move in that step, and its radius.
const WIDTH: usize = 5;
/// An obstacle that is further than anything from every robot.
const ABSENT: [f64; WIDTH] = [0.0, 0.0, 0.0, 0.0, -1e9];

/// A disc, and where it is expected at each step.
#[derive(Clone, Debug, PartialEq)]
pub struct Mover {
    /// Its radius.
    pub radius: f64,
    /// Its centre now, one step from now, and so on. It stays at the last.
    pub path: Vec<[f64; 2]>,
}

impl Mover {
    /// One that keeps its velocity for `steps` steps of `dt` seconds.
    pub fn steady(
        radius: f64,
        position: [f64; 2],
        velocity: [f64; 2],
        dt: f64,
        steps: usize,
    ) -> Self {
        let at = |step: usize| from_fn(|i| position[i] + velocity[i] * dt * step as f64);
        Self { radius, path: (0..=steps.min(limits::STEPS)).map(at).collect() }
    }
}

/// Room in a model for some [`Mover`]s, such as people or other robots. It starts empty.
#[derive(Clone, Debug)]
pub struct MovingObstacles {
    name: String,
    capacity: usize,
}

impl MovingObstacles {
    /// With room for this many. A step costs time for each place, taken or not.
    pub fn new(name: &str, capacity: usize) -> Result<Self> {
        require_count("the room for moving obstacles", limits::SHAPES, capacity)?;
        Ok(Self { name: name.into(), capacity })
    }

    /// Replaces the predictions. A controller takes their first points as *now*, so send fresh ones
    /// before each cycle.
    pub fn send(&self, data: &mut Data, movers: &[Mover]) -> Result<()> {
        require_within("the number of moving obstacles", self.capacity, movers.len())?;
        for (index, Mover { radius, path }) in movers.iter().enumerate() {
            require_not_negative(format_args!("the radius of mover {index}"), *radius)?;
            let holds = !path.is_empty() && path.as_flattened().iter().all(|x| x.is_finite());
            let name = format_args!("the path of mover {index}");
            require(holds, name, "one or more finite points", "not")?;
        }
        let row = |step: usize| -> Vec<f64> {
            let entry = |Mover { radius, path }: &Mover| {
                let [now, next] = [step, step + 1].map(|step| path[step.min(path.len() - 1)]);
                [now[0], now[1], next[0] - now[0], next[1] - now[1], *radius]
            };
            let entries = movers.iter().map(entry).chain(std::iter::repeat(ABSENT));
            entries.take(self.capacity).flatten().collect()
        };
        let steps = movers.iter().map(|mover| mover.path.len()).max().unwrap_or(1);
        let values = steps * WIDTH * self.capacity;
        require_within("the size of the predictions", limits::HORIZON_VALUES, values)?;
        data.set_input(&self.name, &(0..steps).map(row).collect::<Vec<_>>())
    }

    /// The gap between the footprint and the nearest mover, inside a model's closure.
    pub fn clearance(&self, footprint: &Footprint, pose: [Expr; 3]) -> Expr {
        self.nearest(footprint, [pose; 2], None, |apart, _| apart)
    }

    /// A margin for [`step_constraints`](crate::Model::step_constraints): the least gap while the
    /// movers take this step in straight lines, and the robot on an arc that turns as its yaw does.
    pub fn swept_clearance(&self, footprint: &Footprint, from: [Expr; 3], to: [Expr; 3]) -> Expr {
        self.nearest(footprint, [from, to], Some(bow(from[2], to[2])), |apart, closing| {
            let share = -apart.dot(closing) / closing.norm_squared().max(1e-12);
            apart + closing * share.clamp(0.0, 1.0)
        })
    }

    /// `closest` takes a disc's offset from a mover, and its change in this step, to the offset
    /// that counts.
    fn nearest(
        &self,
        footprint: &Footprint,
        [from, to]: [[Expr; 3]; 2],
        bend: Option<Expr>,
        closest: impl Fn(Vector<2>, Vector<2>) -> Vector<2>,
    ) -> Expr {
        let row = input(&self.name, WIDTH * self.capacity, &[ABSENT.repeat(self.capacity)]);
        let mut least = Expr::from(f64::INFINITY);
        for ((start, own_radius), (end, _)) in footprint.discs(from).zip(footprint.discs(to)) {
            let (start, way) = (Vector(start), Vector(end) - Vector(start));
            let own_radius = bend.map_or(Expr::ZERO, |bend| bend * way.norm()) + own_radius;
            for &[x, y, across, up, radius] in row.as_chunks::<WIDTH>().0 {
                let offset = closest(start - Vector([x, y]), way - Vector([across, up]));
                least = least.min(offset.norm() - (radius + own_radius));
            }
        }
        least
    }
}
