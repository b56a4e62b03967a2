//! Where one instance's search stands in the cycle in progress.

use crate::control::buffers::refill;
use crate::control::evaluator::{Query, Rollout, Start};
use crate::control::optimiser::{Optimiser, Update};
use crate::control::{Search, Status};

#[derive(Clone, Debug, Default)]
pub(in crate::control) struct PlanSearch {
    pub instance: usize,
    /// Whether the next round is for this instance. A tube may search again for some alone.
    pub is_active: bool,
    pub measured: Vec<f64>,
    /// Where the search starts, which only a tube sets apart from the measured state.
    pub state: Vec<f64>,
    /// The plan that the cycle began with, and whether a cycle made it.
    pub warm_start: Vec<f64>,
    pub is_warm_start_from_last_cycle: bool,
    /// The plan that the next round will perturb.
    pub centre: Vec<f64>,
    /// How `best` was found, once there is a feasible plan.
    pub found: Option<Status>,
    /// Whether `best` is the plan of least harm, which is to be sent if none is feasible.
    pub is_escaping: bool,
    pub best: Rollout,
    /// What the optimiser made of the last round, if any path lived.
    pub update: Option<Update>,
    pub figures: Search,
}

impl PlanSearch {
    /// Starts a cycle, whose warm start is in place.
    pub(super) fn begin(&mut self, measured: &[f64]) {
        refill(&mut self.measured, measured);
        refill(&mut self.state, measured);
        refill(&mut self.centre, &self.warm_start);
        self.is_active = true;
        self.found = None;
        self.is_escaping = false;
        self.figures = Search::default();
    }

    pub fn start(&self) -> Start<'_> {
        Start { instance: self.instance, state: &self.state }
    }

    pub(super) fn measured_start(&self) -> Start<'_> {
        Start { instance: self.instance, state: &self.measured }
    }

    pub(super) fn starts_from_measured_state(&self) -> bool {
        self.state == self.measured
    }

    /// The last proposal, from the search's start.
    pub fn query<'a>(&'a self, optimiser: &'a Optimiser) -> Query<'a> {
        Query { start: self.start(), proposal: optimiser.proposal(self.instance) }
    }
}
