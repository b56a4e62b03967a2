//! Ready-made models, built on the public interface alone: closed-loop [`Task`]s to watch, and the
//! benchmark's [`Workload`]s.

mod cartpole;
mod mechanisms;
mod vehicles;
mod workload;

pub use cartpole::cartpole;
pub use workload::{WORKLOADS, Workload};

use crate::{Backend, Controller, Result, Simulator};

/// A plant, a controller for it, and a goal.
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
    /// The control cycles in one run.
    pub cycles: usize,
    /// Builds the controller, from a back end and a seed, and the plant at its start.
    pub set_up: fn(Backend, u64) -> Result<(Controller, Simulator)>,
    /// Whether a state is at the goal.
    pub is_solved: fn(&[f64]) -> bool,
}

/// Every task.
pub const TASKS: &[Task] = &[cartpole::SWING_UP];
