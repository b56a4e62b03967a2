//! Ready-made models, built on the public interface alone: closed-loop [`Task`]s to watch, drives
//! over maps and tracks, and the benchmark's [`Workload`]s.

mod arm;
mod cartpole;
mod diffdrive;
#[cfg(feature = "world")]
mod driving;
mod mountain_car;
mod pendulum;
#[cfg(feature = "decision")]
mod puzzles;
mod quadrotor;
mod workloads;

pub use cartpole::cartpole;
#[cfg(feature = "world")]
pub use driving::{Drive, Navigation, Race};
pub use pendulum::pendulum;
#[cfg(feature = "decision")]
pub use puzzles::{Maze, Staircase};
pub use workloads::{WORKLOADS, Workload};

use std::f64::consts::TAU;
use std::ops::RangeInclusive;

use crate::{Backend, Controller, Model, Result, Sampler, Sampling, Simulator};

/// Every task.
pub const TASKS: &[Task] = &[
    cartpole::TASK,
    pendulum::TASK,
    mountain_car::TASK,
    diffdrive::TASK,
    quadrotor::TASK,
    arm::TASK,
];

/// A plant and a goal. Its controller is given only the model, the step, the horizon and the bounds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Task {
    /// What `pathsum run` calls it.
    pub name: &'static str,
    /// What is to be done.
    pub title: &'static str,
    /// The name and the unit of each entry of the state.
    pub states: &'static [(&'static str, &'static str)],
    /// The name and the unit of each control.
    pub controls: &'static [(&'static str, &'static str)],
    /// The lowest and the highest value of each control.
    pub bounds: &'static [(f64, f64)],
    /// The state that a run starts from.
    pub start: &'static [f64],
    /// The length of a step, in seconds.
    pub dt: f64,
    /// The steps that the controller looks ahead.
    pub horizon: usize,
    /// The control cycles in one run.
    pub cycles: usize,
    /// Whether a state is at the goal. A run must also break no constraint.
    pub is_solved: fn(&[f64]) -> bool,
    /// How to draw the plant in its surroundings, if it has any.
    pub scene: Option<Scene>,
    model: fn() -> Box<dyn AnyModel>,
}

/// The corners of a line in a plane, in metres.
pub type Outline = Vec<[f64; 2]>;

/// A flat view of a task.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Scene {
    /// The names of the two axes.
    pub axes: [&'static str; 2],
    /// What is in the way.
    pub obstacles: fn() -> Vec<Outline>,
    /// The plant in a state. Its last corner is the point that has to reach the goal.
    pub body: fn(&[f64]) -> Outline,
}

impl Task {
    /// Builds the controller, with its default settings, and the plant at its start.
    pub fn set_up(&self, backend: Backend, seed: u64) -> Result<(Controller, Simulator)> {
        self.set_up_with(backend, seed, Sampling::default())
    }

    /// As [`set_up`](Self::set_up), with another kind of noise.
    pub fn set_up_with(
        &self,
        backend: Backend,
        seed: u64,
        sampling: Sampling,
    ) -> Result<(Controller, Simulator)> {
        (self.model)().set_up(self, backend, seed, sampling)
    }

    /// A sampler of the same paths as plain MPPI takes, to time the controller against.
    pub fn sampler(&self, backend: Backend) -> Result<Sampler> {
        (self.model)().sampler(self, backend)
    }

    fn ranges<const M: usize>(&self) -> [RangeInclusive<f64>; M] {
        std::array::from_fn(|j| self.bounds[j].0..=self.bounds[j].1)
    }
}

/// A model of any size.
trait AnyModel {
    fn set_up(
        &self,
        task: &Task,
        backend: Backend,
        seed: u64,
        sampling: Sampling,
    ) -> Result<(Controller, Simulator)>;
    fn sampler(&self, task: &Task, backend: Backend) -> Result<Sampler>;
}

impl<const N: usize, const M: usize> AnyModel for Model<N, M> {
    fn set_up(
        &self,
        task: &Task,
        backend: Backend,
        seed: u64,
        sampling: Sampling,
    ) -> Result<(Controller, Simulator)> {
        let builder =
            Controller::builder(self).dt(task.dt).horizon(task.horizon).bounds(task.ranges());
        let controller = builder.backend(backend).seed(seed).sampling(sampling).build()?;
        Ok((controller, Simulator::new(self, task.start, task.dt)?))
    }

    fn sampler(&self, task: &Task, backend: Backend) -> Result<Sampler> {
        let noise = task.ranges::<M>().map(|range| (range.end() - range.start()) / 4.0);
        let builder = Sampler::builder(self).dt(task.dt).steps(task.horizon).bounds(task.ranges());
        builder.noise(noise).standard_errors(false).backend(backend).build()
    }
}

fn circle([x, y]: [f64; 2], radius: f64) -> Outline {
    let corner = |i: u32| (TAU * f64::from(i) / 40.0).sin_cos();
    (0..=40).map(corner).map(|(sin, cos)| [x + radius * cos, y + radius * sin]).collect()
}
