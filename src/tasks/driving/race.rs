//! An F1TENTH car laps a track.

use super::laps::Laps;
use super::{Aim, DT, Drive, PLANT_DT};
use crate::error::require;
use crate::world::{DistanceField, Footprint, Map, RaceCar, SpeedLimits, Station, Track, Vehicle};
use crate::{Backend, Controller, Error, Expr, Member, Model, Result, Risk, Simulator};

const STEERING: f64 = 0.4189;
/// Every plan must also keep clear on tyres with only this share of the model's grip.
const LEAST_GRIP: f64 = 0.84;
/// The shares of the model's grip that a plan should stay within.
const CORNERING: f64 = 0.82;
const BRAKING: f64 = 0.5;
/// The angle between the car's nose and its way beyond which it is sliding.
const SAFE_SLIP: f64 = 0.15;
/// The gap that the car keeps from walls and edges where it can.
const BERTH: f64 = 0.25;
/// Recorded and rounded lines are smoothed over about the car's length.
const SMOOTHING: f64 = 0.6;
/// A speed of 0 in a file, as at a standing start, must not hold the car there.
const CRAWL: f64 = 1.0;
/// Near an open line's end, the car is always at least this many seconds from it.
const STOPPING: f64 = 0.4;
const MOST_LAPS: usize = 1000;

/// A [`RaceCar`] that is to lap a track as fast as it can, from rest at the line's first point.
#[derive(Clone, Debug)]
pub struct Race {
    /// A centre line or a race line. The car keeps within its widths, if it has any.
    pub track: Track,
    /// The walls, if there are any.
    pub map: Option<Map>,
    /// The number of laps, which for an open line must be 1.
    pub laps: usize,
}

/// The state of the car, and its progress.
type State = [Expr; 7];

fn pose([x, y, yaw, ..]: State) -> [Expr; 3] {
    [x, y, yaw]
}

struct Racer {
    car: RaceCar,
    body: Footprint,
    track: Track,
    walls: Option<DistanceField>,
}

impl Race {
    /// Measures the map, and builds the controller and the plant.
    pub fn set_up(&self, backend: Backend, seed: u64) -> Result<Drive> {
        let (most, rule) = if self.track.is_closed() {
            (MOST_LAPS, "from 1 to 1000")
        } else {
            (1, "1 on an open line (repeat its first point to close it)")
        };
        require((1..=most).contains(&self.laps), "the number of laps", rule, self.laps)?;
        let length = self.track.length();
        let rule = "at least twice as long as the car";
        require(
            length >= 2.0 * RaceCar::SIZE[0],
            "the line",
            rule,
            format_args!("{length} m long"),
        )?;

        let car = RaceCar::default();
        let grip = car.grip();
        let limits = SpeedLimits {
            speed: car.top_speed,
            cornering: grip,
            accelerating: 0.5 * grip,
            braking: BRAKING * grip,
        };
        let racer = Racer {
            car,
            body: Footprint::rectangle(RaceCar::SIZE[0], RaceCar::SIZE[1])?,
            track: self.track.clone().smoothed(SMOOTHING)?.limit_speeds(limits)?,
            walls: self.map.as_ref().map(|map| DistanceField::new("walls", map)).transpose()?,
        };
        if let Some(at) = racer.track.reversals().next() {
            let rule = "free of reversals, since the car has no reverse gear";
            require(false, "the line", rule, format_args!("turning back after {at:.2} m"))?;
        }
        let [x, y, yaw] = racer.start()?;
        let slippery = Member::default().parameter("friction", [LEAST_GRIP * car.friction]);
        let controller = Controller::builder(&racer.model())
            .dt(DT)
            .horizon(30)
            .bounds([-6.0..=6.0, -STEERING..=STEERING])
            .rate_limits([-100.0..=100.0, -3.2..=3.2])
            .noise([1.5, 0.04])
            .delays([DT; 2])
            .fallback(|state, _| [Expr::from(-BRAKING * grip), racer.follow_line(state)[1]])
            .escapes(true)
            .ensemble(&[Member::default(), slippery], Risk::Mean)
            .backend(backend)
            .seed(seed)
            .build()?;

        let Racer { body, track, walls, .. } = racer;
        let seconds = track.duration().unwrap_or(0.0).min(track.length());
        Ok(Drive {
            controller,
            plant: Simulator::new(&plant(car), &[x, y, yaw, 0.0, 0.0, 0.0], PLANT_DT)?,
            columns: &["x", "y", "yaw", "speed", "side_speed", "turn", "acceleration", "steering"],
            footprint: body,
            walls,
            time_limit: 30.0 + 3.0 * seconds * self.laps as f64,
            aim: Aim::Laps(Box::new(Laps::new(track, self.laps))),
            pending: vec![0.0; 2],
            record: Default::default(),
        })
    }
}

/// The car with less grip, softer tyres, more inertia, a higher load and a weaker motor.
fn plant(model: RaceCar) -> Model<6, 2> {
    let car = RaceCar {
        friction: 0.9 * model.friction,
        stiffness: model.stiffness.map(|stiffness| 0.9 * stiffness),
        height: 1.1 * model.height,
        inertia: 1.1 * model.inertia,
        ..model
    };
    Model::new(|state, [throttle, steer], _| car.step(state, [0.9 * throttle, steer], PLANT_DT))
}

impl Racer {
    /// The pose at the line's start. A race line may brush a wall, so the car may start beside it.
    fn start(&self) -> Result<[f64; 3]> {
        let roomy = Footprint::rectangle(RaceCar::SIZE[0] + 0.2, RaceCar::SIZE[1] + 0.2)?;
        let [right, left] = self.track.widths(0.0).map(|width| width - 0.7 * RaceCar::SIZE[1]);
        let sides = (0..=8).flat_map(|shift| [0.05, -0.05].map(|by| by * f64::from(shift)));
        let mut poses = sides
            .filter(|side| (-right..=left).contains(side))
            .map(|side| self.track.pose(0.0, side));
        let [x, y, _] = self.track.pose(0.0, 0.0);
        self.walls
            .iter()
            .try_for_each(|walls| walls.require_room("the start of the line", [x, y], 0.0))?;
        poses
            .find(|&pose| self.walls.as_ref().is_none_or(|walls| !walls.touches(&roomy, pose)))
            .ok_or_else(|| {
                Error::Blocked(format!("the car does not fit at the start of the line, ({x}, {y})"))
            })
    }

    fn here(&self, state: State) -> Station {
        self.track.at(state[6])
    }

    /// The speed to keep at some progress, which falls to 0 at an open line's end.
    fn speed(&self, progress: Expr) -> Expr {
        let speed = self.track.at(progress).speed.max(CRAWL);
        if self.track.is_closed() {
            speed
        } else {
            speed.min((self.track.length() - progress) / STOPPING)
        }
    }

    /// A plain law that follows the line at its speed. The search adds to it, so that its paths
    /// stay on the track for the whole horizon, as open-loop ones would not.
    fn follow_line(&self, state: State) -> [Expr; 2] {
        let ([x, y, yaw, speed, _, _, progress], here) = (state, self.here(state));
        let RaceCar { axles: [to_front, to_rear], stiffness, .. } = self.car;
        let soon = progress + 0.15 * speed;
        // The angle between the car's nose and its way in a steady turn.
        let slip = here.curvature * (to_rear - speed.square() / (self.car.grip() * stiffness[1]));
        let (reach, aim) = ((speed * 0.4).max(1.0), here.heading_error(yaw + slip));
        let back = (here.lateral([x, y]) / reach + 2.0 * aim) / reach;
        let bend = self.track.at(soon).curvature - back;
        [4.0 * (self.speed(soon) - speed), (to_front + to_rear) * bend]
    }

    fn clearance(&self, state: State) -> Expr {
        let from_edges =
            self.track.has_widths().then(|| self.here(state).clearance(&self.body, pose(state)));
        let from_walls = self.walls.as_ref().map(|walls| walls.clearance(&self.body, pose(state)));
        from_edges.into_iter().chain(from_walls).fold(BERTH.into(), Expr::min)
    }

    fn model(&self) -> Model<7, 2> {
        let grip = self.car.grip();
        // With nothing to say where the track ends, the line is all that is known to be on it.
        let line_weight = if self.walls.is_some() || self.track.has_widths() { 0.02 } else { 2.0 };
        let mut model = Model::new(|state @ [car @ .., _]: State, control, _| {
            let [x, y, yaw, ahead, left, turn] = self.car.step(car, control, DT);
            [x, y, yaw, ahead, left, turn, self.here(state).progress_at([x, y])]
        })
        .prior_mean(|state, _| self.follow_line(state))
        .arrival_cost(|state @ [x, y, _, ahead, left, turn, progress], _| {
            let here = self.here(state);
            let slip = (left.abs() / ahead.max(2.0) - SAFE_SLIP).max(0.0);
            let cornering = ((ahead * turn).abs() - CORNERING * grip).max(0.0);
            [
                ("line", line_weight * here.lateral([x, y]).square()),
                ("too fast", 0.1 * (ahead - self.speed(progress)).max(0.0).square()),
                ("sliding", 30.0 * slip.square() + cornering.square()),
                ("nearness", 10.0 * (BERTH - self.clearance(state)).max(0.0).square()),
            ]
        })
        // At top speed the throttle does nothing, and would drift too far open for noise to brake.
        .cost(|_, [throttle, _], _| [("throttle", 0.002 * throttle.square())])
        .change_cost(|[throttle, steer]| {
            [("smoothness", 0.001 * throttle.square() + 3.0 * steer.square())]
        })
        .terminal(|state| {
            let excess = (state[3] - self.here(state).speed).max(0.0);
            [("progress", -state[6]), ("too fast", excess.square())]
        });
        if self.track.has_widths() {
            model = model.constraints(|state, _| {
                [("edges", self.here(state).clearance(&self.body, pose(state)))]
            });
        }
        let Some(walls) = &self.walls else { return model };
        model.step_constraints(|from, to, _| {
            [("walls", walls.swept_clearance(&self.body, pose(from), pose(to), 3))]
        })
    }
}
