//! A round robot on two wheels finds its own way across a map.

use super::{Aim, DT, Drive, PLANT_DT};
use crate::world::{CostToGo, DifferentialDrive, DistanceField, Footprint, Map, Vehicle};
use crate::{Backend, Controller, Error, Expr, Model, Result, Simulator};

const MOST_CELLS: usize = 1 << 26;
const TOP_SPEED: f64 = 0.5;
/// The gap that the robot keeps from walls where it can.
const BERTH: f64 = 0.3;
/// The cost-to-go is also read this far ahead of the robot, which turns it to face its way.
const NOSE: f64 = 0.15;

/// A differential drive that is to reach a goal on a map, with no planner but its cost-to-go.
#[derive(Clone, Debug)]
pub struct Navigation {
    /// Unknown cells, and all space off the map, are obstacles.
    pub map: Map,
    /// The pose that it starts at.
    pub start: [f64; 3],
    /// The point that it is to reach.
    pub goal: [f64; 2],
}

impl Navigation {
    /// The robot's radius.
    pub const RADIUS: f64 = 0.22;
    /// How near to the goal it must come.
    pub const TOLERANCE: f64 = 0.1;

    /// The map in cells of at most 5 cm, as far as memory allows.
    fn fine_map(&self) -> Result<Map> {
        let most = (MOST_CELLS / self.map.cells().len()).isqrt().max(1);
        self.map.subdivided(((self.map.resolution() / 0.05 - 1e-6).ceil() as usize).clamp(1, most))
    }

    /// Measures the map, and builds the controller and the plant.
    pub fn set_up(&self, backend: Backend, seed: u64) -> Result<Drive> {
        let plant = Model::new(|pose, [speed, turn], _| {
            DifferentialDrive.step(pose, [1.1 * speed, 0.9 * turn], PLANT_DT)
        });
        let plant = Simulator::new(&plant, &self.start, PLANT_DT)?;
        let walls = DistanceField::new("walls", &self.fine_map()?)?;
        let start = [self.start[0], self.start[1]];
        let footprint = Footprint::circle(Self::RADIUS)?;
        if walls.touches(&footprint, self.start) {
            walls.require_room("the start", start, Self::RADIUS)?;
        }
        let way = CostToGo::new("way", &walls, self.goal, Self::RADIUS, BERTH)?;
        if !way.is_reachable_from(start) {
            let ([x, y], width) = (self.goal, 2.0 * Self::RADIUS);
            return Err(Error::Blocked(format!(
                "the goal at ({x}, {y}) is unreachable from the start for a robot {width} m wide, which needs a few cm more"
            )));
        }

        let controller = Controller::builder(&model(&walls, &way)?)
            .dt(DT)
            .horizon(56)
            .samples(2000)
            .bounds([-0.35..=TOP_SPEED, -1.9..=1.9])
            .rate_limits([-2.5..=2.5, -6.0..=6.0])
            .noise([0.2, 0.4])
            .delays([DT; 2])
            .backend(backend)
            .seed(seed)
            .build()?;
        Ok(Drive {
            controller,
            plant,
            columns: &["x", "y", "yaw", "speed", "turn"],
            footprint,
            walls: Some(walls),
            aim: Aim::TemperatureTarget(self.goal),
            time_limit: 30.0 + 3.0 * way.value(start) / TOP_SPEED,
            pending: vec![0.0; 2],
            record: Default::default(),
        })
    }
}

fn model(walls: &DistanceField, way: &CostToGo) -> Result<Model<3, 2>> {
    let body = Footprint::circle(Navigation::RADIUS)?;
    let to_go = |[x, y, _]: [Expr; 3]| way.at([x, y]);
    Ok((DifferentialDrive.model(DT))
        .cost(|_, [speed, turn], _| {
            [("reversing", 0.5 * (-speed).max(0.0)), ("turning", 0.02 * turn.square())]
        })
        .arrival_cost(|pose @ [x, y, yaw], _| {
            let rise = (way.at([x + NOSE * yaw.cos(), y + NOSE * yaw.sin()]) - to_go(pose)) / NOSE;
            let nearness = (1.0 - walls.clearance(&body, pose) / 0.1).max(0.0);
            // Neither may hold the robot back from a goal that is close to a wall.
            let far = to_go(pose).min(1.0);
            [
                ("way", to_go(pose)),
                ("heading", 0.2 * far * (1.0 + rise).clamp(0.0, 2.0)),
                ("nearness", far * nearness.square()),
            ]
        })
        .terminal(|pose| [("way", 10.0 * to_go(pose))])
        .step_constraints(|from, to, _| [("walls", walls.swept_clearance(&body, from, to, 1))]))
}
