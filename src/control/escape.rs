//! When no sampled path is feasible: finding the plan that does least harm.
//!
//! Full effort is rare among random plans, and is often the answer. So the host tries constant
//! plans first, a search improves on the best of them, and the host then tries each control alone.

use std::time::Instant;

use super::agent::{Agent, has_noise, refill};
use super::harm::{Harm, HarmCheck};
use super::search::{propose_mean, search};
use super::trial::Rollout;
use super::{Controller, Status, Temperature, Weights, World};
use crate::backend::{Backend, Engine, Weighing};
use crate::error::Result;
use crate::limits;
use crate::program::{Drive, Steering};

/// The most paths in a search, which takes about as long as five of the host's checks.
const MOST_PATHS: usize = 1024;
/// With up to this many controls, every corner of the bounds is tried.
const CORNER_CONTROLS: usize = 4;
/// On a side with no bound, full effort is this many standard deviations past the last command.
const FREE_REACH: f64 = 3.0;

/// The Programs that rank paths by harm. They are apart from the search's own, which therefore
/// pays nothing for them, and run on the CPU, where they compile in a moment.
pub(super) struct Escaper {
    engine: Engine,
    check: HarmCheck,
}

impl Escaper {
    pub fn new(steering: &Steering, backend: &Backend) -> Result<Self> {
        let backend = match *backend {
            Backend::AutoWith(options) | Backend::CpuWith(options) => Backend::CpuWith(options),
            #[cfg(feature = "gpu")]
            Backend::GpuThenCpu(_, options) => Backend::CpuWith(options),
            Backend::Reference => Backend::Reference,
            _ => Backend::Cpu,
        };
        Ok(Self {
            engine: Engine::new(steering.lower(Drive::Escape)?, &backend)?,
            check: HarmCheck::new(steering)?,
        })
    }
}

/// One agent's side of an escape.
#[derive(Clone, Debug, Default)]
pub(super) struct Escape {
    /// The harm of `plan`, once this cycle has tried one.
    harm: Option<Harm>,
    plan: Rollout,
    /// Whether the agent's `best` is this plan, which is to be sent in place of the fallback.
    pub is_chosen: bool,
    /// The plan that a search by cost alone suggests.
    cheap_plan: Vec<f64>,
    /// The plan that the round perturbed, which diagnostics will need again.
    round_plan: Vec<f64>,
}

impl Escape {
    pub fn forget(&mut self) {
        (self.harm, self.is_chosen) = (None, false);
    }
}

/// Tries plans for one agent, and keeps the one that does least harm.
struct Contest<'a> {
    check: &'a mut HarmCheck,
    world: &'a mut World,
    agent: &'a mut Agent,
    index: usize,
}

impl Contest<'_> {
    fn controls(&self) -> usize {
        self.agent.plan.width
    }

    /// Keeps the plan on trial if it is better, and tells whether it was.
    fn try_plan(&mut self, wins_ties: bool) -> bool {
        let harm = self.check.measure(self.world, self.index, &self.agent.start);
        let escape = &mut self.agent.escape;
        let wins = escape.harm.is_none_or(|least| {
            harm.beats(least) || (wins_ties && harm.has_cost() && !least.beats(harm))
        });
        if wins {
            escape.harm = Some(harm);
            escape.plan.copy_from(&self.check.rollout);
        }
        wins
    }

    /// Tries the best plan so far, with the commands that `change` gives for a step and a control.
    /// A control without noise is to stay at its plan, and is never changed.
    fn try_commands(
        &mut self,
        change: impl Fn(usize, usize) -> Option<f64>,
        wins_ties: bool,
    ) -> bool {
        let controls = self.controls();
        let Rollout { commands, sequence, .. } = &self.agent.escape.plan;
        let trial = self.world.own[self.index].numbers_mut(self.world.dials.trial);
        let mut differs = false;
        for (at, entry) in trial.iter_mut().enumerate() {
            let (step, control) = (at / controls, at % controls);
            *entry = if sequence[at].is_finite() { sequence[at] } else { self.agent.first[at] };
            if let Some(command) = change(step, control)
                && has_noise(&self.agent.root, control)
            {
                // The model's own feedback will be added again.
                let feedback = commands[at] - sequence[at];
                *entry = command - if feedback.is_finite() { feedback } else { 0.0 };
                differs |= command != commands[at];
            }
        }
        differs && self.try_plan(wins_ties)
    }

    /// The lowest and the highest command that a control is tried at.
    fn full_effort(&self, control: usize) -> [f64; 2] {
        let World { dials, symbols, own, .. } = &*self.world;
        let last = own[self.index].numbers(dials.previous)[control];
        let root =
            &symbols.numbers(dials.scout_spread)[control * self.controls()..][..self.controls()];
        let reach = FREE_REACH * root.iter().map(|entry| entry * entry).sum::<f64>().sqrt();
        [(dials.low, last - reach), (dials.high, last + reach)].map(|(side, free)| {
            let bound = symbols.numbers(side)[control];
            if bound.abs() < f32::MAX.into() { bound } else { free }
        })
    }

    /// Tries the last command, and the corners of the bounds.
    fn try_constants(&mut self) {
        let controls = self.controls();
        let (mut last, mut ends) = ([0.0; limits::CONTROLS], [[0.0; 2]; limits::CONTROLS]);
        last[..controls]
            .copy_from_slice(self.world.own[self.index].numbers(self.world.dials.previous));
        (0..controls).for_each(|control| ends[control] = self.full_effort(control));
        self.try_commands(|_, control| Some(last[control]), false);
        if controls <= CORNER_CONTROLS {
            for corner in 0..1 << controls {
                self.try_commands(|_, control| Some(ends[control][corner >> control & 1]), false);
            }
        } else {
            for side in [0, 1] {
                self.try_commands(|_, control| Some(ends[control][side]), false);
            }
        }
    }

    /// Tries one control at zero, at full effort, and as the cost alone would have it.
    fn try_control(&mut self, control: usize) {
        let (controls, steps) = (self.controls(), self.agent.first.len() / self.controls());
        let hold = |command: f64, length: usize| {
            move |step: usize, other: usize| (other == control && step < length).then_some(command)
        };
        self.try_commands(hold(0.0, steps), true);
        for end in self.full_effort(control) {
            if self.try_commands(hold(end, steps), false) {
                continue;
            }
            // Full effort all along may overshoot into another constraint, where a pulse does not.
            let column = self.agent.escape.plan.commands[control..].iter().step_by(controls);
            let held = column.take_while(|&&command| command == end).count();
            let mut more = 1;
            while held + more < steps && self.try_commands(hold(end, held + more), false) {
                more *= 2;
            }
        }
        let Escape { plan, cheap_plan, .. } = &self.agent.escape;
        if !cheap_plan.is_empty() {
            let trial = self.world.own[self.index].numbers_mut(self.world.dials.trial);
            refill(trial, &plan.sequence);
            (control..trial.len()).step_by(controls).for_each(|at| trial[at] = cheap_plan[at]);
            self.try_plan(false);
        }
    }
}

impl Controller {
    fn contest<'a>(&'a mut self, escaper: &'a mut Escaper, index: usize) -> Contest<'a> {
        Contest {
            check: &mut escaper.check,
            world: &mut self.world,
            agent: &mut self.agents[index],
            index,
        }
    }

    /// Ends a round for the agents that have no feasible plan.
    pub(super) fn escape(&mut self, told: &[f64]) -> Result<()> {
        // A tube that fails from its nominal state searches again from the measured one.
        let is_stuck = |agent: &Agent| agent.found.is_none() && agent.start == agent.measured;
        self.stuck.clear();
        self.stuck.extend(self.active.iter().filter(|&&index| is_stuck(&self.agents[index])));
        // Only the caller's simulator could say which way leads out of its own walls.
        let is_walled_in = !told.is_empty() && !told.iter().any(|cost| cost.is_finite());
        if self.stuck.is_empty() || is_walled_in {
            return Ok(());
        }
        let mut escaper = match self.escaper.take() {
            Some(escaper) => escaper,
            None => Escaper::new(&self.steering, &self.method.settings.backend)?,
        };
        let (paths, plan) = (self.world.paths, self.world.dials.plan);
        for &index in &self.stuck {
            refill(&mut self.agents[index].escape.round_plan, self.world.own[index].numbers(plan));
        }
        self.world.set_paths(paths.min(MOST_PATHS));
        let outcome = self.find_least_harm(&mut escaper);
        self.world.set_paths(paths);
        for &index in &self.stuck {
            refill(self.world.own[index].numbers_mut(plan), &self.agents[index].escape.round_plan);
        }
        self.escaper = Some(escaper);
        outcome
    }

    fn find_least_harm(&mut self, escaper: &mut Escaper) -> Result<()> {
        let (escapes, due) = (self.method.settings.sends_escapes(), self.clock.due);
        let has_time = || due.is_none_or(|due| Instant::now() < due);
        for slot in 0..self.stuck.len() {
            let mut contest = self.contest(escaper, self.stuck[slot]);
            contest.agent.escape.cheap_plan.clear();
            if contest.agent.escape.harm.is_none() {
                let Contest { world, agent, index, .. } = &mut contest;
                refill(world.own[*index].numbers_mut(world.dials.trial), &agent.next);
                contest.try_plan(false);
                if escapes {
                    contest.try_constants();
                }
            }
        }
        if has_time() || !escapes {
            self.search_by_harm(escaper)?;
        }
        if escapes && self.controls() > 1 && has_time() {
            self.search_by_cost(escaper)?;
        }
        for slot in 0..self.stuck.len() {
            let index = self.stuck[slot];
            for control in (0..self.controls()).take_while(|_| escapes && has_time()) {
                self.contest(escaper, index).try_control(control);
            }
            self.choose_escape(escaper, index);
        }
        Ok(())
    }

    /// Perturbs one plan of each stuck agent.
    fn search_around(
        &mut self,
        engine: &mut Engine,
        plan: fn(&Agent) -> &[f64],
        by_cost: bool,
    ) -> Result<()> {
        let Self { world, agents, .. } = self;
        for &index in &self.stuck {
            refill(world.own[index].numbers_mut(world.dials.plan), plan(&agents[index]));
        }
        world.symbols.numbers_mut(world.dials.ignores_constraints)[0] = by_cost.into();
        engine
            .set_starts(self.stuck.iter().flat_map(|&i| world.ensemble.group(i, &agents[i].start)));
        let (curve, goal) = Weights::Exponential.rule(Temperature::Auto, world.paths);
        search(engine, world, Weighing { curve, goal, ..self.method.weighing(world, &[]) })
    }

    fn search_by_harm(&mut self, escaper: &mut Escaper) -> Result<()> {
        self.search_around(&mut escaper.engine, Agent::least_harmful, false)?;
        for slot in 0..self.stuck.len() {
            let index = self.stuck[slot];
            let partial = &escaper.engine.partials()[slot * self.world.ensemble.size()];
            if partial.live() == 0 {
                continue;
            }
            let best_path = partial.tempered.best;
            propose_mean((&self.steering, &self.method), &mut self.world, index, partial);
            self.contest(escaper, index).try_plan(false);
            let best = self.host.replay(&self.world, index, &self.agents[index].start, best_path);
            refill(self.world.own[index].numbers_mut(self.world.dials.trial), &best.sequence);
            self.contest(escaper, index).try_plan(false);
        }
        Ok(())
    }

    /// Harm says nothing about a control that cannot help, such as a drone's lift at a side wall.
    fn search_by_cost(&mut self, escaper: &mut Escaper) -> Result<()> {
        self.search_around(&mut escaper.engine, |agent| &agent.first, true)?;
        let partials = escaper.engine.partials().iter().step_by(self.world.ensemble.size());
        for (&index, partial) in self.stuck.iter().zip(partials).filter(|(_, own)| own.live() > 0) {
            propose_mean((&self.steering, &self.method), &mut self.world, index, partial);
            let mean = self.world.own[index].numbers(self.world.dials.trial);
            refill(&mut self.agents[index].escape.cheap_plan, mean);
        }
        Ok(())
    }

    /// The search goes on from the least harmful plan, and that is sent if it beats the fallback.
    fn choose_escape(&mut self, escaper: &mut Escaper, index: usize) {
        let Self { host, world, .. } = self;
        let (agent, trial) = (&mut self.agents[index], world.dials.trial);
        let Some(harm) = agent.escape.harm.filter(|_| agent.escape.plan.is_finite()) else {
            return;
        };
        refill(&mut agent.next, &agent.escape.plan.sequence);
        let escapes = self.method.settings.sends_escapes();
        if escapes {
            let fallback = host.try_fallback(world, index, &agent.start);
            refill(world.own[index].numbers_mut(trial), &fallback.sequence);
            if !harm.beats_fallback(escaper.check.measure(world, index, &agent.start)) {
                return;
            }
        }
        refill(world.own[index].numbers_mut(trial), &agent.next);
        let rollout = host.try_plan(world, index, &agent.start);
        if rollout.is_feasible() || (escapes && rollout.is_finite()) {
            agent.best.copy_from(rollout);
            agent.found = rollout.is_feasible().then_some(Status::Ok);
            agent.escape.is_chosen = agent.found.is_none();
        }
    }
}

impl Agent {
    fn least_harmful(&self) -> &[f64] {
        if self.escape.plan.is_finite() { &self.escape.plan.sequence } else { &self.next }
    }
}
