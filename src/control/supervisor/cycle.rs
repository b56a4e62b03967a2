//! One control cycle, from the measured states to the commands.

use super::deadline::Deadline;
use super::selection::Selection;
use super::{Memory, Supervisor, Tick};
use crate::control::buffers::{all_finite, refill};
use crate::control::evaluator::{Evaluator, Rollout, Score};
use crate::control::optimiser::Optimiser;
use crate::control::{Command, Search, Status};
use crate::error::Result;

impl Supervisor {
    /// Runs a cycle from the state of each instance, and leaves the result in `commands`.
    pub fn run_cycle(
        &mut self,
        evaluator: &mut Evaluator,
        optimiser: &mut Optimiser,
        states: &[impl AsRef<[f64]>],
        tick: Tick,
    ) -> Result<()> {
        self.begin_cycle(evaluator, optimiser, states, tick);
        self.run_rounds(evaluator, optimiser)?;
        if self.track_tube(evaluator, optimiser)? {
            self.run_rounds(evaluator, optimiser)?;
        }
        self.end_cycle(evaluator, optimiser);
        Ok(())
    }

    /// Starts each search from its warm start. The plans, the history and the clock stay as they
    /// are until [`Self::end_cycle`], so a cycle that fails loses nothing.
    pub fn begin_cycle(
        &mut self,
        evaluator: &mut Evaluator,
        optimiser: &mut Optimiser,
        states: &[impl AsRef<[f64]>],
        tick: Tick,
    ) {
        self.tick = tick;
        self.has_finished_cycle = false;
        self.batch.paths = self.paths_per_round;
        if let Some(deadline) = &mut self.deadline {
            deadline.begin_cycle();
            self.batch.paths =
                self.paths_per_round.min(deadline.affordable_paths.max(self.fewest_paths));
        }
        self.escape.begin_cycle();
        optimiser.begin_cycle(tick.uptime / self.clock.dt);
        // A late cycle does not earn a larger jump under the rate limits.
        evaluator.data.set_time(tick.now, tick.elapsed.min(self.clock.period));

        let shift = self.clock.steps_elapsed(tick);
        let steps = evaluator.problem().steps;
        for (instance, state) in states.iter().enumerate() {
            let Memory { warm_start, history } = &self.memories[instance];
            let last_command = evaluator.data.last_command_mut(instance);
            last_command.iter_mut().zip(history.last()).for_each(|(entry, last)| *entry = last);
            history.resample(
                tick.uptime,
                self.clock.dt,
                evaluator.data.past_commands_mut(instance),
            );

            let search = &mut self.searches[instance];
            let has_noise = |control| optimiser.has_noise(instance, control);
            warm_start.shifted(shift, steps, has_noise, &mut search.warm_start);
            search.is_warm_start_from_last_cycle = warm_start.is_from_last_cycle;
            search.begin(state.as_ref());
            if let Some(tube) = &mut self.tube {
                tube.choose_start(evaluator, search, shift);
            }
        }
    }

    /// Searches until the rounds are done, or until another would end past the deadline.
    fn run_rounds(&mut self, evaluator: &mut Evaluator, optimiser: &mut Optimiser) -> Result<()> {
        for round in 0..self.rounds {
            self.begin_round(optimiser, round);
            self.end_round(evaluator, optimiser, round, &[])?;
            let has_time = self.deadline.as_mut().is_none_or(Deadline::end_round);
            if !has_time {
                break;
            }
        }
        Ok(())
    }

    /// Fixes the paths of a round: fresh noise, and a proposal for each active search.
    pub fn begin_round(&mut self, optimiser: &mut Optimiser, round: usize) {
        self.batch.key.round = self.batch.key.round.wrapping_add(1);
        for search in self.searches.iter().filter(|search| search.is_active) {
            optimiser.propose(search.instance, round, &search.centre);
        }
    }

    /// Rolls the paths out and weighs them, with any external cost for each, and moves each active
    /// search on to the best plan that passes its check.
    pub fn end_round(
        &mut self,
        evaluator: &mut Evaluator,
        optimiser: &mut Optimiser,
        round: usize,
        external_costs: &[f64],
    ) -> Result<()> {
        let (batch, has_deadline) = (self.batch, self.deadline.is_some());
        let active = self.searches.iter().filter(|search| search.is_active);
        let queries = active.map(|search| search.query(optimiser));
        let score = Score::Cost { external: external_costs };
        evaluator.sample(
            batch,
            queries,
            score,
            optimiser.tempering(batch.paths),
            &mut self.round_samples,
        )?;

        let active = self.searches.iter_mut().filter(|search| search.is_active);
        for (search, samples) in active.zip(&self.round_samples) {
            let (instance, rounds) = (search.instance, search.figures.rounds + 1);
            search.figures = Search { rounds, ..optimiser.describe(instance, samples) };
            search.update = None;
            if samples.best_path.is_some() {
                search.update = Some(optimiser.update(instance, samples, &mut self.updated_plan));
                optimiser.learn(instance, samples);
            }
            let mut selection =
                Selection { evaluator, optimiser, search, batch, external_costs, has_deadline };
            selection.select(samples, &self.updated_plan, round);
        }

        // Only the caller's simulator could say which way leads out of its own walls.
        if !external_costs.is_empty() && !external_costs.iter().any(|cost| cost.is_finite()) {
            return Ok(());
        }
        self.escape.run(evaluator, optimiser, &mut self.searches, batch, self.deadline.as_ref())
    }

    /// With a tube, checks the real states under its feedback. Tells whether any failed: those
    /// searches are then the active ones, and start again from the real state.
    fn track_tube(&mut self, evaluator: &mut Evaluator, optimiser: &Optimiser) -> Result<bool> {
        let Some(tube) = &mut self.tube else { return Ok(false) };
        for search in &mut self.searches {
            let is_done = search.starts_from_measured_state()
                || tube.track(evaluator, optimiser, search, self.batch)?;
            search.is_active = !is_done;
            if !is_done {
                refill(&mut search.state, &search.measured);
                search.found = None;
            }
        }
        self.deadline.iter_mut().for_each(Deadline::end_tracking);
        Ok(self.searches.iter().any(|search| search.is_active))
    }

    /// Writes the commands, and remembers the cycle.
    pub fn end_cycle(&mut self, evaluator: &mut Evaluator, optimiser: &Optimiser) {
        let steps = evaluator.problem().steps;
        let longest_delay = evaluator.problem().actuator.steps_back() as f64 * self.clock.dt;
        for (instance, search) in self.searches.iter_mut().enumerate() {
            if search.found.is_none() && !search.is_escaping {
                let fallback = evaluator.check_fallback(search.measured_start());
                search.best.copy_from(fallback);
            }
            let command = &mut self.commands[instance];
            command.status = match search.found {
                Some(status) => status,
                None if search.best.is_feasible() => Status::Fallback,
                None => Status::Infeasible,
            };
            command.search = search.figures;
            command.gpu_failed = evaluator.gpu_failed();
            let tracking = self.tube.as_mut().and_then(|tube| tube.end_cycle(search));
            write_rollout(tracking.unwrap_or(&search.best), steps, command);

            let Memory { warm_start, history } = &mut self.memories[instance];
            history.push(self.tick.uptime, &command.control, longest_delay);
            // After a failure, the search goes on from the plan that does least harm.
            let plan =
                if command.status.is_feasible() { &search.best.plan } else { &search.centre };
            warm_start.store(plan, &search.warm_start, |j| optimiser.has_noise(instance, j));
        }
        self.clock.advance(self.tick);
        self.deadline.iter_mut().for_each(|deadline| deadline.end_cycle(self.batch.paths));
        self.has_finished_cycle = true;
    }
}

fn write_rollout(rollout: &Rollout, steps: usize, command: &mut Command) {
    rollout.write_rows(steps, &mut command.path, &mut command.plan);
    refill(&mut command.control, &command.plan[0]);
    debug_assert!(all_finite(&command.control));
    command.cost = rollout.cost;
    let named = command.costs.iter_mut().chain(&mut command.violations);
    for ((_, value), &figure) in named.zip(rollout.costs.iter().chain(&rollout.violations)) {
        *value = if figure.is_nan() { f64::INFINITY } else { figure };
    }
}
