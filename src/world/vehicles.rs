//! How common ground vehicles move.

use super::guard::guard;
use crate::error::{Result, require, require_not_negative, require_positive};
use crate::{Expr, Model, Parameter};

const GRAVITY: f64 = 9.81;

/// A vehicle with `N` states, of which the first three are its pose, and `M` controls.
pub trait Vehicle<const N: usize, const M: usize> {
    /// The state after `dt` seconds under a control, inside a model's closure. Call it from a step
    /// of your own to add states, such as the progress along a [`Track`](super::Track).
    fn step(&self, state: [Expr; N], control: [Expr; M], dt: f64) -> [Expr; N];

    /// A model with steps of `dt` seconds, and no cost yet. It runs only with that `dt`.
    fn model(&self, dt: f64) -> Model<N, M> {
        Model::new(|state, control, _| self.step(state, control, dt)).dt(dt)
    }
}

/// The pose after `dt` at steady velocities in the vehicle's frame, by the midpoint rule.
fn travel([x, y, yaw]: [Expr; 3], [ahead, left, turn]: [Expr; 3], dt: f64) -> [Expr; 3] {
    let (sin, cos) = (yaw + turn * (dt / 2.0)).sin_cos();
    [x + (ahead * cos - left * sin) * dt, y + (ahead * sin + left * cos) * dt, yaw + turn * dt]
}

/// Two driven wheels. The controls are the speed and the turn rate.
#[derive(Clone, Copy, Debug, Default)]
pub struct DifferentialDrive;

impl Vehicle<3, 2> for DifferentialDrive {
    fn step(&self, pose: [Expr; 3], [speed, turn]: [Expr; 2], dt: f64) -> [Expr; 3] {
        travel(pose, [speed, Expr::ZERO, turn], dt)
    }
}

/// A base that moves any way. The controls are its speeds ahead and to the left, and its turn rate.
#[derive(Clone, Copy, Debug, Default)]
pub struct Omnidirectional;

impl Vehicle<3, 3> for Omnidirectional {
    fn step(&self, pose: [Expr; 3], velocity: [Expr; 3], dt: f64) -> [Expr; 3] {
        travel(pose, velocity, dt)
    }
}

/// A car whose tyres do not slip. Its position is the middle of the rear axle, and the controls are
/// the speed there and the steering angle.
#[derive(Clone, Copy, Debug)]
pub struct KinematicCar {
    /// The distance between the axles.
    pub wheelbase: f64,
}

impl Vehicle<3, 2> for KinematicCar {
    fn step(&self, pose: [Expr; 3], [speed, steer]: [Expr; 2], dt: f64) -> [Expr; 3] {
        guard(require_positive("the wheelbase", self.wheelbase));
        travel(pose, [speed, Expr::ZERO, speed * steer.tan() / self.wheelbase], dt)
    }
}

/// A single-track car whose tyres saturate, share their grip between driving and turning, and feel
/// the load shift. The default is an F1TENTH car.
///
/// The state is the pose of the centre of mass, the speeds ahead and to the left, and the turn
/// rate. The controls are the acceleration and the steering angle. It does not reverse.
#[derive(Clone, Copy, Debug)]
pub struct RaceCar {
    /// The tyres' coefficient of friction. A model has it as the parameter `"friction"`, to change
    /// while running or in an ensemble.
    pub friction: f64,
    /// For the front and the rear tyres, the share of their grip that a radian of slip calls up.
    pub stiffness: [f64; 2],
    /// The distances from the centre of mass to the front and the rear axle.
    pub axles: [f64; 2],
    /// The height of the centre of mass.
    pub height: f64,
    /// The mass, in kg.
    pub mass: f64,
    /// The moment of inertia about the vertical, in kg m².
    pub inertia: f64,
    /// The speed at which the motor stops pulling.
    pub top_speed: f64,
}

impl Default for RaceCar {
    fn default() -> Self {
        Self {
            friction: 1.05,
            stiffness: [4.718, 5.4562],
            axles: [0.15875, 0.17145],
            height: 0.074,
            mass: 3.74,
            inertia: 0.04712,
            top_speed: 8.0,
        }
    }
}

impl RaceCar {
    /// The length and the width of an F1TENTH car.
    pub const SIZE: [f64; 2] = [0.58, 0.31];

    /// Longer steps are cut into equal ones of at most this many seconds.
    const SUBSTEP: f64 = 0.025;
    /// The seconds in which the last of the speed to the top, or to a stop, is made up.
    const SETTLING: f64 = 0.05;

    /// The largest acceleration that its tyres can give.
    pub fn grip(&self) -> f64 {
        self.friction * GRAVITY
    }

    fn check(&self, dt: f64) -> Result<()> {
        require(
            (f64::MIN_POSITIVE..=25.0).contains(&dt),
            "a race car's dt",
            "above 0 and at most 25 s",
            dt,
        )?;
        require(self.top_speed > 0.0, "the car's top speed", "positive", self.top_speed)?;
        require_not_negative("the car's height", self.height)?;
        for (name, values) in [
            ("friction", &[self.friction][..]),
            ("stiffness", &self.stiffness),
            ("axles", &self.axles),
            ("mass", &[self.mass]),
            ("inertia", &[self.inertia]),
        ] {
            values
                .iter()
                .try_for_each(|&value| require_positive(format_args!("the car's {name}"), value))?;
        }
        Ok(())
    }

    /// Tyres grow infinitely stiff as a car stops. Below this speed they stay as stiff as one
    /// substep can follow, and the car then rolls as a kinematic one.
    fn creeping_speed(&self) -> f64 {
        let turning = self.mass * self.axles[0] * self.axles[1] / self.inertia;
        let stiffest = self.stiffness[0].max(self.stiffness[1]) * turning.max(1.0);
        Self::SUBSTEP * self.grip() * stiffest / 1.5
    }
}

impl Vehicle<6, 2> for RaceCar {
    fn step(&self, state: [Expr; 6], [throttle, steer]: [Expr; 2], dt: f64) -> [Expr; 6] {
        if !guard(self.check(dt)) {
            return state;
        }
        let substeps = (dt / Self::SUBSTEP - 1e-9).ceil().max(1.0);
        let (h, [to_front, to_rear]) = (dt / substeps, self.axles);
        let grip = Parameter::new("friction", self.friction).get() * GRAVITY;
        let (sin, cos) = steer.sin_cos();
        let substep = |[x, y, yaw, ahead, left, turn]: [Expr; 6], _| {
            let [stop, top] = [0.0, self.top_speed].map(|speed| (speed - ahead) / Self::SETTLING);
            let push = throttle.min(top).max(stop).clamp(-0.95 * grip, 0.95 * grip);
            let spare = (grip.square() - push.square()).sqrt();
            let front_load = (to_rear - push * (self.height / GRAVITY)) / (to_front + to_rear);

            // Each tyre's sideways force, over the mass.
            let speed = ahead.max(self.creeping_speed());
            let slips = [ahead * sin - (left + to_front * turn) * cos, to_rear * turn - left];
            let pull = |axle: usize| spare * (self.stiffness[axle] * slips[axle] / speed).tanh();
            let front = front_load * pull(0);
            let rear = (1.0 - front_load) * pull(1);

            let torque = (to_front * front * cos - to_rear * rear) * (self.mass / self.inertia);
            let next = [
                ahead + (push - front * sin + left * turn) * h,
                left + (front * cos + rear - ahead * turn) * h,
                turn + torque * h,
            ];
            let mean = [ahead + next[0], left + next[1], turn + next[2]].map(|sum| sum / 2.0);
            let [x, y, yaw] = travel([x, y, yaw], mean, h);
            [x, y, yaw, next[0], next[1], next[2]]
        };
        (0..substeps as usize).fold(state, substep)
    }
}
