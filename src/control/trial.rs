//! Rolling out single plans on the host, in f64. One path would take a GPU as long as thousands.

use std::ops::Range;

use super::agent::refill;
use super::{Command, World};
use crate::backend::{Job, Walker};
use crate::error::Result;
use crate::program::{Drive, Steering};

/// One path of the model.
#[derive(Clone, Debug, Default)]
pub(super) struct Rollout {
    /// It is infinite unless the path is feasible.
    pub cost: f64,
    /// The Program's results, with each violation at its worst among the model and the members.
    pub results: Vec<f64>,
    pub commands: Vec<f64>,
    /// The commands less the model's own feedback.
    pub sequence: Vec<f64>,
    pub states: Vec<f64>,
}

pub(super) fn all_finite(values: &[f64]) -> bool {
    // Without an early exit, this runs on vectors.
    values.iter().fold(true, |all, value| all & value.is_finite())
}

/// A replayed path has one result more than a plan, and may first come in any later cycle.
fn refill_results(results: &mut Vec<f64>, values: &[f64]) {
    if results.is_empty() {
        results.reserve(values.len() + 1);
    }
    refill(results, values);
}

/// Splits `values` into `count` rows, in the memory of those that are there.
pub(super) fn fill_rows(rows: &mut Vec<Vec<f64>>, values: &[f64], width: usize, count: usize) {
    rows.resize_with(count, Vec::new);
    for (index, row) in rows.iter_mut().enumerate() {
        refill(row, &values[index * width..][..width]);
    }
}

impl Rollout {
    pub fn is_feasible(&self) -> bool {
        self.cost.is_finite()
    }

    /// As `clone_from`, but in the memory that is there.
    pub fn copy_from(&mut self, other: &Self) {
        self.cost = other.cost;
        refill_results(&mut self.results, &other.results);
        refill(&mut self.commands, &other.commands);
        refill(&mut self.sequence, &other.sequence);
        refill(&mut self.states, &other.states);
    }

    /// Walks a path of the model itself, and keeps all but its cost. Gives its log-weight.
    pub fn record(
        &mut self,
        walker: &mut Walker,
        job: &Job,
        path: usize,
        state: &[f64],
        (steps, controls): (usize, usize),
    ) -> f64 {
        let Self { results, commands, sequence, states, .. } = self;
        states.clear();
        let visit = |carried: &[f64]| states.extend(carried[..state.len()].iter().copied());
        let log_weight = walker.walk(job, (0, path), state.iter().copied(), visit);

        let (ending, outputs) =
            walker.columns.split_at(walker.columns.len() - 2 * steps * controls);
        refill_results(results, ending);
        for (list, first) in [(commands, 0), (sequence, controls)] {
            list.resize(steps * controls, 0.0);
            for (row, outputs) in
                list.chunks_exact_mut(controls).zip(outputs.chunks_exact(2 * controls))
            {
                row.iter_mut().zip(&outputs[first..]).for_each(|(own, output)| *own = *output);
            }
        }
        log_weight
    }

    pub fn is_finite(&self) -> bool {
        all_finite(&self.commands) && all_finite(&self.sequence) && all_finite(&self.states)
    }

    /// The states before the first that is not finite.
    pub fn path(&self, steering: &Steering, into: &mut Vec<Vec<f64>>) {
        let width = steering.system.states;
        let broken = self.states.iter().position(|x| !x.is_finite());
        fill_rows(into, &self.states, width, broken.map_or(steering.steps + 1, |at| at / width));
    }

    pub fn describe(&self, steering: &Steering, command: &mut Command) {
        let controls = steering.system.controls;
        refill(&mut command.control, &self.commands[..controls]);
        fill_rows(&mut command.plan, &self.commands, controls, steering.steps);
        self.path(steering, &mut command.path);
        command.cost = self.cost;
        let named = command.costs.iter_mut().chain(&mut command.violations);
        for ((_, value), &result) in named.zip(&self.results) {
            *value = if result.is_nan() { f64::INFINITY } else { result };
        }
    }
}

pub(super) struct Host {
    trial: Walker,
    fallback: Walker,
    sample: Walker,
    /// The numbers of steps and of controls.
    size: (usize, usize),
    /// The results that are violations.
    violations: Range<usize>,
    log_weights: Vec<f64>,
    /// The last path that was followed.
    pub rollout: Rollout,
}

impl Host {
    pub fn new(steering: &Steering) -> Result<Self> {
        let walker =
            |drive| steering.lower(drive).map(|program| Walker::new(&program.simplified()));
        let costs = steering.cost_names().len();
        Ok(Self {
            trial: walker(Drive::Trial)?,
            fallback: walker(Drive::Fallback)?,
            sample: walker(Drive::Replay)?,
            size: (steering.steps, steering.system.controls),
            violations: costs..costs + steering.constraint_names().len(),
            log_weights: vec![],
            rollout: Rollout::default(),
        })
    }

    /// Follows the agent's `trial` rows.
    pub fn try_plan(&mut self, world: &World, agent: usize, state: &[f64]) -> &Rollout {
        self.follow(world, agent, state, (Drive::Trial, 0))
    }

    pub fn try_fallback(&mut self, world: &World, agent: usize, state: &[f64]) -> &Rollout {
        self.follow(world, agent, state, (Drive::Fallback, 0))
    }

    /// Follows a path of the last round again.
    pub fn replay(&mut self, world: &World, agent: usize, state: &[f64], path: usize) -> &Rollout {
        self.follow(world, agent, state, (Drive::Replay, path))
    }

    /// The path is the model's own. Its cost, if there is an ensemble, is that of the members.
    fn follow(
        &mut self,
        world: &World,
        agent: usize,
        state: &[f64],
        (drive, path): (Drive, usize),
    ) -> &Rollout {
        let walker = match drive {
            Drive::Trial => &mut self.trial,
            Drive::Fallback => &mut self.fallback,
            _ => &mut self.sample,
        };
        let job = Job { noise_ids: &[agent as u32], members: &[], ..world.job() };
        let mut log_weight = self.rollout.record(walker, &job, path, state, self.size);
        let mut is_finite = self.rollout.is_finite();

        let (ensemble, results) = (&world.ensemble, &mut self.rollout.results);
        if !ensemble.members.is_empty() {
            self.log_weights.clear();
            for (members, start) in ensemble.members.chunks(1).zip(ensemble.starts(state)) {
                let job = Job { members, ..job.clone() };
                self.log_weights.push(walker.walk(&job, (0, path), start, |_| {}));
                for at in self.violations.clone() {
                    results[at] = results[at].max(walker.columns[at]);
                }
            }
            is_finite &= log_weight.is_finite() || ensemble.is_optimistic();
            log_weight = ensemble.risk.combine(&self.log_weights, &ensemble.shares);
        }
        self.rollout.cost =
            if is_finite && log_weight.is_finite() { 0.0 - log_weight } else { f64::INFINITY };
        &self.rollout
    }
}
