//! One control cycle, from the measured states to the commands.

use std::time::{Duration, Instant};

use super::agent::refill;
use super::trial::all_finite;
use super::{Controller, Search, Status};
use crate::error::{Result, require, require_vector};

/// A deadline does not cut a round to fewer paths than this.
const FEWEST_PATHS: usize = 64;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    pub dt: f64,
    pub period: f64,
    /// The time that the model saw in the last cycle, unless it has been set since.
    pub last: Option<f64>,
    /// The time of the next cycle, if the caller gives none.
    pub next: f64,
    /// The seconds from the first cycle to the last, which setting the time does not change.
    pub run: f64,
    /// The seconds from the last cycle to the one in progress.
    pub elapsed: f64,
    /// When the cycle in progress must end, if it has a deadline.
    pub due: Option<Instant>,
    /// Whether the dials still hold a finished cycle, which can be asked about.
    pub is_settled: bool,
}

impl Clock {
    /// The steps from the last cycle to the one in progress. Rounding must not blur a whole step.
    pub fn shift(&self) -> f64 {
        let steps = (self.elapsed / self.dt).min(1e15);
        if (steps - steps.round()).abs() < 1e-6 { steps.round() } else { steps }
    }
}

impl Controller {
    pub(super) fn cycle(&mut self, states: &[impl AsRef<[f64]>], time: Option<f64>) -> Result<()> {
        let began = self.method.settings.deadline.map(|_| Instant::now());
        self.clock.due = began.and_then(|now| now.checked_add(self.method.settings.deadline?));
        self.begin(states, time)?;
        let first_round = self.rounds(began)?;
        if self.tube.is_some() {
            let start = Instant::now();
            let has_failed = self.track()?;
            self.method.tracking_time = start.elapsed();
            if has_failed {
                self.rounds(began)?;
            }
        }
        if let Some(deadline) = self.method.settings.deadline {
            let least = (first_round + self.method.tracking_time).as_secs_f64().max(1e-9);
            let paths = self.world.paths as f64 * (0.8 * deadline.as_secs_f64() / least).min(2.0);
            self.method.affordable = (paths as usize).max(FEWEST_PATHS).max(self.fewest_samples());
        }
        self.finish();
        Ok(())
    }

    /// Sets the dials for a cycle. Nothing that is remembered changes before [`Self::finish`].
    pub(super) fn begin(&mut self, states: &[impl AsRef<[f64]>], time: Option<f64>) -> Result<()> {
        for state in states {
            require_vector("the state", self.steering.system.states, state.as_ref())?;
        }
        let Self { clock, world, .. } = self;
        let (now, elapsed) = match (time, clock.last) {
            (Some(now), Some(last)) => (now, now - last),
            _ => (time.unwrap_or(clock.next), clock.period),
        };
        require(now.is_finite() && elapsed.is_finite(), "the time", "finite", now)?;
        require(elapsed >= 0.0, "the time", "no earlier than the last cycle's", now)?;
        (clock.elapsed, clock.is_settled) = (elapsed, false);
        self.exchange.abandon();
        world.set_paths(self.method.settings.samples.min(self.method.affordable));
        world.symbols.numbers_mut(world.dials.start_time)[0] = now;
        // A late cycle does not earn a larger jump.
        world.symbols.numbers_mut(world.dials.first_interval)[0] = elapsed.min(clock.period);

        for ((agent, own), state) in self.agents.iter_mut().zip(&mut world.own).zip(states) {
            let previous = own.numbers_mut(world.dials.previous).iter_mut();
            previous.zip(agent.history.last()).for_each(|(own, last)| *own = last);
            agent.history.resample(
                clock.run + elapsed,
                clock.dt,
                own.numbers_mut(world.dials.sent),
            );
            agent.warm_start(clock.shift(), self.steering.steps);
            refill(&mut agent.measured, state.as_ref());
            refill(&mut agent.start, state.as_ref());
            (agent.found, agent.search, agent.nominal.is_tracked) =
                (None, Search::default(), false);
            agent.escape.forget();
        }
        self.active.clear();
        self.active.extend(0..self.agents.len());
        self.choose_nominal_states();
        Ok(())
    }

    /// Searches until the rounds are done, or until another would end past the deadline. With a
    /// deadline, it gives the time at which the first round ended.
    fn rounds(&mut self, began: Option<Instant>) -> Result<Duration> {
        let Some((began, deadline)) = began.zip(self.method.settings.deadline) else {
            (0..self.method.settings.rounds.unwrap_or(1))
                .try_for_each(|round| self.round(round))?;
            return Ok(Duration::ZERO);
        };
        let mut first = None;
        for round in 0..self.method.settings.rounds.unwrap_or(usize::MAX) {
            let start = Instant::now();
            self.round(round)?;
            first.get_or_insert(began.elapsed());
            if began.elapsed() + (start.elapsed() + self.method.tracking_time).mul_f64(1.25)
                >= deadline
            {
                break;
            }
        }
        Ok(first.unwrap_or_default())
    }

    /// Writes the commands, and remembers the cycle.
    pub(super) fn finish(&mut self) {
        for (index, agent) in self.agents.iter_mut().enumerate() {
            if agent.found.is_none() && !agent.escape.is_chosen {
                agent.best.copy_from(self.host.try_fallback(&self.world, index, &agent.measured));
            }
        }
        let Self { steering, clock, world, .. } = self;
        let now = world.symbols.numbers(world.dials.start_time)[0];
        (clock.last, clock.next) = (Some(now), now + clock.period);
        (clock.run, clock.is_settled) = (clock.run + clock.elapsed, true);
        let memory = steering.actuator.steps_back() as f64 * clock.dt;

        for (agent, command) in self.agents.iter_mut().zip(&mut self.commands) {
            command.status = agent.found.unwrap_or(if agent.best.is_feasible() {
                Status::Fallback
            } else {
                Status::Infeasible
            });
            let sent = if agent.nominal.is_tracked { &agent.nominal.tracking } else { &agent.best };
            sent.describe(steering, command);
            (command.search, command.gpu_failed) = (agent.search, self.engine.gpu_failed());
            agent.history.push(clock.run, &command.control, memory);
            debug_assert!(all_finite(&command.control));
            agent.store_plan(command.status.is_feasible());
            if self.tube.is_some() {
                let states = if agent.found.is_some() { &agent.best.states[..] } else { &[] };
                refill(&mut agent.nominal.path.numbers, states);
            }
        }
    }
}
