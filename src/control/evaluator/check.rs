//! Rolling out one plan on the host, in f64.

use super::data::ProgramData;
use super::{Batch, Evaluator, Query, Start};
use crate::backend::{Job, Key, PathInterpreter};
use crate::control::buffers::{all_finite, fill_rows, refill};
use crate::error::Result;
use crate::program::control::{CheckColumns, ControlColumns, ControlProblem, ControlSource};

/// One path of the model.
#[derive(Clone, Debug, Default)]
pub(in crate::control) struct Rollout {
    /// The cost, or its risk under an ensemble. It is infinite unless the path is feasible.
    pub cost: f64,
    /// What a sample pays for its noise, on top of the cost.
    pub control_cost: f64,
    /// Each named cost term, and each constraint's violation in the model or in its worst member.
    pub costs: Vec<f64>,
    pub violations: Vec<f64>,
    /// What would be sent at each step, within all limits.
    pub commands: Vec<f64>,
    /// The plan that gives those commands: the same, less the model's own feedback.
    pub plan: Vec<f64>,
    /// The state before each step, and after the last.
    pub states: Vec<f64>,
}

impl Rollout {
    pub fn is_feasible(&self) -> bool {
        self.cost.is_finite()
    }

    pub fn is_finite(&self) -> bool {
        all_finite(&self.commands) && all_finite(&self.plan) && all_finite(&self.states)
    }

    /// As `clone_from`, but in the memory that is there.
    pub fn copy_from(&mut self, other: &Self) {
        self.cost = other.cost;
        self.control_cost = other.control_cost;
        refill(&mut self.costs, &other.costs);
        refill(&mut self.violations, &other.violations);
        refill(&mut self.commands, &other.commands);
        refill(&mut self.plan, &other.plan);
        refill(&mut self.states, &other.states);
    }

    /// Writes the states before the first that is not finite, and the commands, as rows.
    pub fn write_rows(
        &self,
        steps: usize,
        states: &mut Vec<Vec<f64>>,
        commands: &mut Vec<Vec<f64>>,
    ) {
        let width = self.states.len() / (steps + 1);
        let broken = self.states.iter().position(|x| !x.is_finite());
        fill_rows(states, &self.states, width, broken.map_or(steps + 1, |at| at / width));
        fill_rows(commands, &self.commands, self.commands.len() / steps, steps);
    }

    /// Rolls out a path, and keeps its states and controls. Gives its log-weight.
    pub(super) fn record(
        &mut self,
        interpreter: &mut PathInterpreter,
        columns: ControlColumns,
        job: &Job,
        path: usize,
        state: &[f64],
    ) -> f64 {
        self.states.clear();
        let visit = |carried: &[f64]| self.states.extend(carried[..state.len()].iter().copied());
        let log_weight = interpreter.roll_out(job, 0, path, state.iter().copied(), visit);
        columns.commands.gather(&interpreter.columns, &mut self.commands);
        columns.plan.gather(&interpreter.columns, &mut self.plan);
        log_weight
    }
}

/// A Program for each source of controls.
pub(super) struct Checks {
    plan: (PathInterpreter, CheckColumns),
    sample: (PathInterpreter, CheckColumns),
    fallback: (PathInterpreter, CheckColumns),
    member_log_weights: Vec<f64>,
    rollout: Rollout,
}

impl Checks {
    pub fn new(problem: &ControlProblem) -> Result<Self> {
        let compile = |source| -> Result<_> {
            let (program, columns) = problem.lower_check(source)?;
            Ok((PathInterpreter::new(&program.simplified()), columns))
        };
        Ok(Self {
            plan: compile(ControlSource::Plan)?,
            fallback: compile(ControlSource::Fallback)?,
            sample: compile(ControlSource::Sample)?,
            member_log_weights: vec![],
            rollout: Rollout::default(),
        })
    }

    /// The path is the model's own. Its cost, if there is an ensemble, is that of the members.
    fn run(
        &mut self,
        data: &ProgramData,
        source: ControlSource,
        start: Start,
        key: Key,
        path: usize,
    ) -> &Rollout {
        let (interpreter, columns) = match source {
            ControlSource::Plan => &mut self.plan,
            ControlSource::Sample => &mut self.sample,
            ControlSource::Fallback => &mut self.fallback,
        };
        let (rollout, instance) = (&mut self.rollout, [start.instance as u32]);
        let job = data.job_of_one(&instance, key);
        let mut log_weight = rollout.record(interpreter, columns.controls, &job, path, start.state);
        refill(&mut rollout.costs, columns.costs.of(&interpreter.columns));
        refill(&mut rollout.violations, columns.violations.of(&interpreter.columns));
        rollout.control_cost = columns.control_cost.of(&interpreter.columns);
        let mut is_valid = rollout.is_finite();

        let ensemble = &data.ensemble;
        if !ensemble.members.is_empty() {
            self.member_log_weights.clear();
            for (job, state) in ensemble.member_jobs(&job, start.state) {
                self.member_log_weights.push(interpreter.roll_out(&job, 0, path, state, |_| {}));
                let violations = columns.violations.of(&interpreter.columns);
                for (worst, own) in rollout.violations.iter_mut().zip(violations) {
                    *worst = worst.max(*own);
                }
            }
            is_valid &= log_weight.is_finite() || ensemble.is_optimistic();
            log_weight = ensemble.combine(&self.member_log_weights);
        }
        // Subtracting from 0 keeps a cost of zero from showing as −0.
        rollout.cost =
            if is_valid && log_weight.is_finite() { 0.0 - log_weight } else { f64::INFINITY };
        rollout
    }
}

impl Evaluator {
    pub fn check_plan(&mut self, start: Start, plan: &[f64]) -> &Rollout {
        self.data.load_plan(plan);
        self.checks.run(&self.data, ControlSource::Plan, start, Key::default(), 0)
    }

    /// Follows one path of a batch.
    pub fn check_sample(&mut self, batch: Batch, query: Query, path: usize) -> &Rollout {
        self.data.load_proposal(query.start.instance, query.proposal, batch);
        self.checks.run(&self.data, ControlSource::Sample, query.start, batch.key, path)
    }

    pub fn check_fallback(&mut self, start: Start) -> &Rollout {
        self.checks.run(&self.data, ControlSource::Fallback, start, Key::default(), 0)
    }

    /// Follows a nominal path's plan, plus `gain` times the distance from its states.
    pub fn check_tracking(&mut self, start: Start, nominal: &Rollout, gain: &[f64]) -> &Rollout {
        let data = &mut self.data;
        let symbols = data.symbols;
        data.load_plan(&nominal.plan);
        refill(&mut data.shared.rows_mut(symbols.nominal_states).numbers, &nominal.states);
        data.shared.numbers_mut(symbols.tube_gain).copy_from_slice(gain);
        let rollout = self.checks.run(data, ControlSource::Plan, start, Key::default(), 0);
        // Other plans are followed without feedback.
        data.shared.numbers_mut(symbols.tube_gain).fill(0.0);
        rollout
    }
}
