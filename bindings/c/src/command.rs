//! A command, as C reads it.

use std::ffi::{CString, c_char};

use pathsum::{Command, Search, Status};

use crate::outcome::c_string;

/// Where a command came from.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum PathsumStatus {
    /// The search's plan meets every constraint.
    Ok,
    /// It did not, so this is the best sampled path, which does.
    BestSample,
    /// No sampled path did, so this is the fallback, which does.
    Fallback,
    /// Nothing did. This is the fallback, and it is expected to fail.
    Infeasible,
}

/// A named cost or constraint.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PathsumTerm {
    /// What the model calls it.
    pub name: *const c_char,
    /// The cost, or the violation.
    pub value: f64,
}

/// The figures of a round of search. If no path lived, `ess`, `temperature` and `kl` are 0.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PathsumSearch {
    /// The rounds in the cycle.
    pub rounds: usize,
    /// The paths in a round.
    pub samples: u64,
    /// The paths that broke a constraint or had an infinite cost.
    pub dead: u64,
    /// The paths whose cost was NaN, which points to a fault in the model.
    pub invalid: u64,
    /// The effective sample size.
    pub ess: f64,
    /// The temperature, in units of cost.
    pub temperature: f64,
    /// The divergence of the weights from equal ones, in nats.
    pub kl: f64,
}

/// What one cycle decided. Its arrays belong to the controller, and last until its next step.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PathsumCommand {
    /// What to send now: finite, within the limits, and `controls` long.
    pub control: *const f64,
    /// Where it came from.
    pub status: PathsumStatus,
    /// Whether `auto` has lost its GPU, and goes on with the CPU. The back end's description says why.
    pub gpu_failed: bool,
    /// A row of controls for each of `plan_rows` steps.
    pub plan: *const f64,
    /// The horizon.
    pub plan_rows: usize,
    /// The predicted states, a row each, from the measured one on.
    pub path: *const f64,
    /// One more than the horizon, unless a state is not finite.
    pub path_rows: usize,
    /// The plan's cost, which is infinite if it is infeasible.
    pub cost: f64,
    /// Each named cost, summed along the path.
    pub costs: *const PathsumTerm,
    /// The number of named costs.
    pub cost_count: usize,
    /// By how much each named constraint is broken along the path.
    pub violations: *const PathsumTerm,
    /// The number of named constraints.
    pub violation_count: usize,
    /// How the last round of the search went.
    pub search: PathsumSearch,
}

/// What the last `PathsumCommand` points into. After the first, keeping one allocates nothing.
#[derive(Default)]
pub struct Storage {
    plan: Vec<f64>,
    path: Vec<f64>,
    /// Those of the costs and then of the constraints, which are the same in every cycle.
    names: Vec<CString>,
    terms: Vec<PathsumTerm>,
}

impl Storage {
    pub fn keep(&mut self, command: &Command) -> PathsumCommand {
        let Command { status, plan, path, cost, costs, violations, search, .. } = command;
        let Search { rounds, samples, dead, invalid, ess, temperature, kl, .. } = *search;
        for (flat, rows) in [(&mut self.plan, plan), (&mut self.path, path)] {
            flat.clear();
            flat.extend(rows.iter().flatten());
        }
        let named = costs.iter().chain(violations);
        self.names.extend(named.clone().skip(self.names.len()).map(|(name, _)| c_string(name)));
        self.terms.clear();
        for (name, &(_, value)) in self.names.iter().zip(named) {
            self.terms.push(PathsumTerm { name: name.as_ptr(), value });
        }
        PathsumCommand {
            control: self.plan.as_ptr(),
            status: match status {
                Status::Ok => PathsumStatus::Ok,
                Status::BestSample => PathsumStatus::BestSample,
                Status::Fallback => PathsumStatus::Fallback,
                _ => PathsumStatus::Infeasible,
            },
            gpu_failed: command.gpu_failed,
            plan: self.plan.as_ptr(),
            plan_rows: plan.len(),
            path: self.path.as_ptr(),
            path_rows: path.len(),
            cost: *cost,
            costs: self.terms.as_ptr(),
            cost_count: costs.len(),
            violations: self.terms[costs.len()..].as_ptr(),
            violation_count: violations.len(),
            search: PathsumSearch { rounds, samples, dead, invalid, ess, temperature, kl },
        }
    }
}
