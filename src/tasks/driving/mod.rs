//! A vehicle driven over a map or round a track, by a controller whose model is not quite right.

mod courses;
mod laps;
mod navigation;
mod race;

pub use navigation::Navigation;
pub use race::Race;

use std::time::{Duration, Instant};

use self::laps::Laps;
use crate::world::{DistanceField, Footprint, Track};
use crate::{Controller, Result, Simulator, Status};

/// The controller's step and period, in seconds.
const DT: f64 = 0.05;
/// The plant's steps in one cycle.
const PLANT_STEPS: usize = 10;
const PLANT_DT: f64 = DT / PLANT_STEPS as f64;

/// A vehicle that gets nowhere for this many seconds is stuck.
const PATIENCE: f64 = 20.0;

#[derive(Debug)]
enum Aim {
    TemperatureTarget([f64; 2]),
    Laps(Box<Laps>),
}

/// A [`Navigation`] or a [`Race`] in closed loop.
///
/// The plant takes ten steps to the controller's one, has parameters that are 10% off, and gets
/// each command a cycle late. At each of its steps, its exact outline is tested for contact.
#[derive(Debug)]
pub struct Drive {
    controller: Controller,
    plant: Simulator,
    /// The names of the plant's states and controls.
    columns: &'static [&'static str],
    footprint: Footprint,
    walls: Option<DistanceField>,
    aim: Aim,
    time_limit: f64,
    /// The command that is on its way to the plant.
    pending: Vec<f64>,
    record: Record,
}

/// What the referee has seen.
#[derive(Debug, Default)]
struct Record {
    is_touching: bool,
    contacts: Vec<[f64; 2]>,
    is_finished: bool,
    /// Where and when the vehicle last got anywhere.
    milestone: ([f64; 2], f64),
}

impl Drive {
    /// Plans from the plant's state, and moves the plant on by one cycle. It gives the command's
    /// status, and the wall-clock time that planning took.
    pub fn cycle(&mut self) -> Result<(Status, Duration)> {
        let mut state = self.plant.state().to_vec();
        if let Aim::Laps(laps) = &self.aim {
            state.push(laps.progress());
        }
        let began = Instant::now();
        let command = self.controller.step(&state)?;
        let outcome = (command.status, began.elapsed());
        let acting = std::mem::replace(&mut self.pending, command.control.clone());
        for _ in 0..PLANT_STEPS {
            self.plant.step(&acting)?;
            self.referee()?;
            if self.record.is_finished {
                break;
            }
        }
        Ok(outcome)
    }

    fn referee(&mut self) -> Result<()> {
        let pose @ [x, y, _] = self.pose();
        let mut touches =
            self.walls.as_ref().is_some_and(|walls| walls.touches(&self.footprint, pose));
        match &mut self.aim {
            Aim::TemperatureTarget(goal) => {
                self.record.is_finished = (x - goal[0]).hypot(y - goal[1]) <= Navigation::TOLERANCE;
            }
            Aim::Laps(laps) => {
                self.record.is_finished =
                    laps.follow([x, y], self.plant.state()[3], self.plant.time())?;
                touches |= laps.is_left_by(&self.footprint.outline(pose))?;
            }
        }
        self.record.contacts.extend((touches && !self.record.is_touching).then_some([x, y]));
        let (last, _) = self.record.milestone;
        if (x - last[0]).hypot(y - last[1]) > 0.1 {
            self.record.milestone = ([x, y], self.time());
        }
        self.record.is_touching = touches;
        Ok(())
    }

    /// Whether the vehicle has reached its goal, or driven all its laps.
    pub fn is_finished(&self) -> bool {
        self.record.is_finished
    }

    /// Whether it has finished, is stuck, or has had three times as long as it should need.
    pub fn is_over(&self) -> bool {
        self.record.is_finished
            || self.time() >= self.time_limit.min(self.record.milestone.1 + PATIENCE)
    }

    /// The seconds simulated so far.
    pub fn time(&self) -> f64 {
        self.plant.time()
    }

    /// Each place where the vehicle has come to touch an obstacle, or to cross an edge of the track.
    pub fn contacts(&self) -> &[[f64; 2]] {
        &self.record.contacts
    }

    /// The seconds of each lap so far. The first is from a standing start.
    pub fn laps(&self) -> &[f64] {
        match &self.aim {
            Aim::TemperatureTarget(_) => &[],
            Aim::Laps(laps) => &laps.times,
        }
    }

    /// The vehicle's pose.
    pub fn pose(&self) -> [f64; 3] {
        std::array::from_fn(|i| self.plant.state()[i])
    }

    /// The plant's state and the last command, each with its name. The pose comes first.
    pub fn readings(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let values = self.plant.state().iter().chain(&self.pending);
        self.columns.iter().copied().zip(values.copied())
    }

    /// The vehicle's outline.
    pub fn footprint(&self) -> &Footprint {
        &self.footprint
    }

    /// The map's obstacles, if there is a map.
    pub fn walls(&self) -> Option<&DistanceField> {
        self.walls.as_ref()
    }

    /// The point that a navigation is to reach.
    pub fn goal(&self) -> Option<[f64; 2]> {
        if let Aim::TemperatureTarget(goal) = self.aim { Some(goal) } else { None }
    }

    /// The line that a race follows.
    pub fn track(&self) -> Option<&Track> {
        match &self.aim {
            Aim::TemperatureTarget(_) => None,
            Aim::Laps(laps) => Some(&laps.track),
        }
    }

    /// The controller, to ask about its paths or to change its settings.
    pub fn controller(&mut self) -> &mut Controller {
        &mut self.controller
    }
}
