//! All that a controller's Programs read.

use std::ops::RangeInclusive;

use super::ensemble::{Ensemble, override_input, override_parameter};
use super::{Batch, Member, Proposal};
use crate::backend::{Job, Key, Risk};
use crate::control::buffers::refill;
use crate::error::{Result, require_within};
use crate::graph::{Overrides, Role, Rows, Symbols, Value};
use crate::limits;
use crate::program::control::{ControlProblem, ControlSymbols};

/// One path in this many explores.
const PATHS_PER_EXPLORING_PATH: usize = 4;

pub(in crate::control) struct ProgramData {
    pub(super) symbols: ControlSymbols,
    pub(super) shared: Symbols,
    /// What each instance has in place of the shared data.
    instances: Vec<Overrides>,
    pub(super) ensemble: Ensemble,
    states: usize,
    controls: usize,
}

impl ProgramData {
    pub(super) fn new(
        problem: &ControlProblem,
        dt: f64,
        noise_shape: Rows,
        instances: usize,
    ) -> Result<Self> {
        let (states, controls) = (problem.system.states, problem.system.controls);
        let (symbols, mut shared) = problem.symbols()?;
        shared.set_numbers(symbols.dt, &[dt])?;
        let free = vec![f64::NEG_INFINITY..=f64::INFINITY; controls];
        shared.set_ranges([symbols.low, symbols.high], &free);
        *shared.rows_mut(symbols.noise_shape) = noise_shape;

        let mut own = Overrides::default();
        let ControlSymbols { last_command, past_commands, cholesky, exploration_cholesky, .. } =
            symbols;
        for symbol in [last_command, past_commands, cholesky, exploration_cholesky] {
            own.set(symbol, Value::Numbers(shared.numbers(symbol).into()));
        }
        for symbol in [symbols.mean, symbols.candidates, symbols.control_cost_gradient] {
            own.set(symbol, Value::Rows(Rows::zeros(problem.steps, shared.rows(symbol).width)));
        }
        let (instances, ensemble) = (vec![own; instances], Ensemble::none(states));
        Ok(Self { symbols, shared, instances, ensemble, states, controls })
    }

    /// The model's data, which all instances share.
    pub fn model(&self) -> &Symbols {
        &self.shared
    }

    pub fn model_mut(&mut self) -> &mut Symbols {
        &mut self.shared
    }

    /// The lowest and the highest value of a control. Those of f32 stand in for infinite ones.
    pub fn bounds(&self, control: usize) -> [f64; 2] {
        [self.symbols.low, self.symbols.high].map(|end| self.shared.numbers(end)[control])
    }

    pub fn set_bounds(&mut self, bounds: &[RangeInclusive<f64>]) {
        self.shared.set_ranges([self.symbols.low, self.symbols.high], bounds);
    }

    pub fn set_rate_limits(&mut self, rates: &[RangeInclusive<f64>]) {
        self.shared.set_ranges([self.symbols.fall, self.symbols.rise], rates);
    }

    /// `first_interval` is the seconds that the first command has for its change.
    pub fn set_time(&mut self, time: f64, first_interval: f64) {
        self.shared.numbers_mut(self.symbols.start_time)[0] = time;
        self.shared.numbers_mut(self.symbols.first_interval)[0] = first_interval;
    }

    pub fn last_command(&self, instance: usize) -> &[f64] {
        self.instances[instance].numbers(self.symbols.last_command)
    }

    pub fn last_command_mut(&mut self, instance: usize) -> &mut [f64] {
        self.instances[instance].numbers_mut(self.symbols.last_command)
    }

    /// The mean command of each past step that is still on its way, newest first.
    pub fn past_commands_mut(&mut self, instance: usize) -> &mut [f64] {
        self.instances[instance].numbers_mut(self.symbols.past_commands)
    }

    pub fn set_parameter(&mut self, instance: usize, name: &str, values: &[f64]) -> Result<()> {
        override_parameter(&mut self.instances[instance], &self.shared, name, values)
    }

    pub fn set_input(
        &mut self,
        instance: usize,
        name: &str,
        rows: &[impl AsRef<[f64]>],
    ) -> Result<()> {
        override_input(&mut self.instances[instance], &self.shared, name, rows)
    }

    /// The parameters and inputs that an instance has of its own.
    pub fn own_values(&self, instance: usize) -> impl Iterator<Item = (&str, &Value)> {
        self.shared.all().filter_map(move |symbol| {
            let (role, name, _) = self.shared.definition(symbol);
            let value = self.instances[instance].get(symbol)?;
            (role != Role::Setting).then_some((name, value))
        })
    }

    /// The rows of one of an instance's candidate plans.
    pub fn candidate(&self, instance: usize, number: usize) -> impl Iterator<Item = &[f64]> {
        let width = self.shared.rows(self.symbols.candidates).width;
        let rows = self.instances[instance].numbers(self.symbols.candidates).chunks(width);
        rows.map(move |row| &row[number * self.controls..][..self.controls])
    }

    pub fn set_candidate(&mut self, instance: usize, number: usize, plan: &Rows) {
        let width = self.shared.rows(self.symbols.candidates).width;
        let rows = self.instances[instance].numbers_mut(self.symbols.candidates).chunks_mut(width);
        for (step, row) in rows.enumerate() {
            row[number * self.controls..][..self.controls].copy_from_slice(plan.row(step));
        }
    }

    /// Checks an ensemble, and that this many paths fit under it.
    pub fn prepare_ensemble(
        &self,
        members: &[Member],
        risk: Risk,
        paths: usize,
    ) -> Result<Ensemble> {
        let ensemble = Ensemble::new(members, risk, &self.shared, self.states)?;
        require_paths_fit(paths, &ensemble)?;
        Ok(ensemble)
    }

    pub fn set_ensemble(&mut self, ensemble: Ensemble) {
        self.ensemble = ensemble;
    }

    pub fn require_paths_fit(&self, paths: usize) -> Result<()> {
        require_paths_fit(paths, &self.ensemble)
    }

    /// Makes the sampled paths of an instance those of a batch from a proposal.
    pub(super) fn load_proposal(&mut self, instance: usize, proposal: &Proposal, batch: Batch) {
        let (symbols, own) = (&self.symbols, &mut self.instances[instance]);
        refill(own.numbers_mut(symbols.mean), &proposal.mean);
        refill(own.numbers_mut(symbols.cholesky), &proposal.cholesky);
        refill(own.numbers_mut(symbols.exploration_cholesky), &proposal.exploration_cholesky);
        refill(own.numbers_mut(symbols.control_cost_gradient), &proposal.control_cost_gradient);
        // An even number keeps antithetic pairs together.
        let first = (batch.paths - batch.paths / PATHS_PER_EXPLORING_PATH).next_multiple_of(2);
        self.shared.numbers_mut(symbols.first_exploring_path)[0] = first as f64;
    }

    /// Sets the plan that a check follows.
    pub(super) fn load_plan(&mut self, plan: &[f64]) {
        refill(&mut self.shared.rows_mut(self.symbols.plan).numbers, plan);
    }

    /// A job for a batch's paths, under every member.
    pub(super) fn job(&self, batch: Batch) -> Job<'_> {
        let job = Job::new(&self.shared, batch.key, 0..batch.paths);
        Job { instances: &self.instances, members: &self.ensemble.members, ..job }
    }

    /// A job for one path of the model itself. A plan draws no noise, and so needs no key.
    pub(super) fn job_of_one<'a>(&'a self, instance: &'a [u32; 1], key: Key) -> Job<'a> {
        Job { instances: &self.instances, noise_ids: instance, ..Job::new(&self.shared, key, 0..1) }
    }
}

fn require_paths_fit(paths: usize, ensemble: &Ensemble) -> Result<()> {
    require_within("samples × members", limits::CONTROLLER_SAMPLES, paths * ensemble.size())
}
