//! One instance's trials of plans by their harm, on the host.

use super::PlanSearch;
use crate::control::Status;
use crate::control::buffers::refill;
use crate::control::evaluator::{Evaluator, Harm, Rollout};
use crate::control::optimiser::Optimiser;
use crate::error::Result;
use crate::limits;

/// With up to this many controls, every corner of the bounds is tried.
const CORNER_CONTROLS: usize = 4;
/// On a side with no bound, full effort is this many standard deviations past the last command.
const FREE_REACH: f64 = 3.0;

/// The plan that does least harm, of those that this cycle has tried.
#[derive(Clone, Debug, Default)]
pub(super) struct LeastHarm {
    /// There is none before the first trial.
    pub harm: Option<Harm>,
    pub rollout: Rollout,
    /// The plan that a search by cost alone suggests, or nothing.
    pub cheap_plan: Vec<f64>,
    /// Room for the plan on trial.
    trial: Vec<f64>,
}

/// Whether a plan that does as much harm as the best, at the same cost, takes its place.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    Loses,
    Wins,
}

pub(super) struct HarmTrials<'a> {
    pub evaluator: &'a mut Evaluator,
    pub optimiser: &'a Optimiser,
    pub search: &'a mut PlanSearch,
    pub least: &'a mut LeastHarm,
}

impl HarmTrials<'_> {
    pub fn try_plan(&mut self, plan: &[f64]) -> Result<bool> {
        refill(&mut self.least.trial, plan);
        self.run_trial(Tie::Loses)
    }

    /// Tries the plan that the search has come to.
    pub fn try_centre(&mut self) -> Result<bool> {
        refill(&mut self.least.trial, &self.search.centre);
        self.run_trial(Tie::Loses)
    }

    /// Tries holding the last command, and each corner of the bounds.
    pub fn try_constants(&mut self) -> Result<()> {
        let controls = self.controls();
        let (mut last, mut ends) = ([0.0; limits::CONTROLS], [[0.0; 2]; limits::CONTROLS]);
        last[..controls].copy_from_slice(self.evaluator.data.last_command(self.search.instance));
        (0..controls).for_each(|control| ends[control] = self.full_effort(control));
        self.try_commands(|_, control| Some(last[control]), Tie::Loses)?;
        if controls <= CORNER_CONTROLS {
            for corner in 0..1 << controls {
                let side = |control: usize| (corner >> control) & 1;
                self.try_commands(|_, control| Some(ends[control][side(control)]), Tie::Loses)?;
            }
        } else {
            for side in [0, 1] {
                self.try_commands(|_, control| Some(ends[control][side]), Tie::Loses)?;
            }
        }
        Ok(())
    }

    /// Tries one control at zero, at full effort, and as the cost alone would have it.
    pub fn try_control(&mut self, control: usize) -> Result<()> {
        let (controls, steps) = (self.controls(), self.evaluator.problem().steps);
        let hold = |command: f64, length: usize| {
            move |step: usize, other: usize| (other == control && step < length).then_some(command)
        };
        self.try_commands(hold(0.0, steps), Tie::Wins)?;
        for end in self.full_effort(control) {
            if self.try_commands(hold(end, steps), Tie::Loses)? {
                continue;
            }
            // Full effort all along may overshoot into another constraint, where a pulse does not.
            let column = self.least.rollout.commands[control..].iter().step_by(controls);
            let held = column.take_while(|&&command| command == end).count();
            let mut more = 1;
            while held + more < steps && self.try_commands(hold(end, held + more), Tie::Loses)? {
                more *= 2;
            }
        }
        let LeastHarm { rollout, cheap_plan, trial, .. } = self.least;
        if !cheap_plan.is_empty() {
            refill(trial, &rollout.plan);
            (control..trial.len()).step_by(controls).for_each(|at| trial[at] = cheap_plan[at]);
            self.run_trial(Tie::Loses)?;
        }
        Ok(())
    }

    /// The search goes on from the least harmful plan. That is sent if it turns out to be feasible,
    /// or if it `may_escape` and beats the fallback.
    pub fn conclude(&mut self, may_escape: bool) -> Result<()> {
        let Self { evaluator, search, least, .. } = self;
        let Some(harm) = least.harm.filter(|_| least.rollout.is_finite()) else { return Ok(()) };
        refill(&mut search.centre, &least.rollout.plan);
        if may_escape {
            refill(&mut least.trial, &evaluator.check_fallback(search.start()).plan);
            let (fallback_harm, _) = evaluator.check_harm(search.start(), &least.trial)?;
            if !harm.beats_fallback(fallback_harm) {
                return Ok(());
            }
        }
        let rollout = evaluator.check_plan(search.start(), &search.centre);
        if rollout.is_feasible() || (may_escape && rollout.is_finite()) {
            search.best.copy_from(rollout);
            search.found = rollout.is_feasible().then_some(Status::Ok);
            search.is_escaping = search.found.is_none();
        }
        Ok(())
    }

    fn controls(&self) -> usize {
        self.evaluator.problem().system.controls
    }

    /// Keeps the plan on trial if it is better, and tells whether it was.
    fn run_trial(&mut self, tie: Tie) -> Result<bool> {
        let (harm, rollout) = self.evaluator.check_harm(self.search.start(), &self.least.trial)?;
        let wins = self.least.harm.is_none_or(|least| {
            harm.beats(least) || (tie == Tie::Wins && harm.has_cost() && !least.beats(harm))
        });
        if wins {
            self.least.harm = Some(harm);
            self.least.rollout.copy_from(rollout);
        }
        Ok(wins)
    }

    /// Tries the best plan so far, with the commands that `change` gives for a step and a control.
    /// A control without noise is to stay at its plan, and is never changed.
    fn try_commands(
        &mut self,
        change: impl Fn(usize, usize) -> Option<f64>,
        tie: Tie,
    ) -> Result<bool> {
        let controls = self.controls();
        let Rollout { commands, plan, .. } = &self.least.rollout;
        let mut differs = false;
        for (at, entry) in self.least.trial.iter_mut().enumerate() {
            let (step, control) = (at / controls, at % controls);
            *entry = if plan[at].is_finite() { plan[at] } else { self.search.warm_start[at] };
            if let Some(command) = change(step, control)
                && self.optimiser.has_noise(self.search.instance, control)
            {
                // The model's own feedback will be added again.
                let feedback = commands[at] - plan[at];
                *entry = command - if feedback.is_finite() { feedback } else { 0.0 };
                differs |= command != commands[at];
            }
        }
        Ok(differs && self.run_trial(tie)?)
    }

    /// The lowest and the highest command that a control is tried at.
    fn full_effort(&self, control: usize) -> [f64; 2] {
        let data = &self.evaluator.data;
        let instance = self.search.instance;
        let controls = self.controls();
        let last = data.last_command(instance)[control];
        let row = &self.optimiser.proposal(instance).exploration_cholesky[control * controls..]
            [..controls];
        let reach = FREE_REACH * row.iter().map(|entry| entry * entry).sum::<f64>().sqrt();
        let [low, high] = data.bounds(control);
        let if_finite = |bound: f64| (bound.abs() < f32::MAX.into()).then_some(bound);
        [if_finite(low).unwrap_or(last - reach), if_finite(high).unwrap_or(last + reach)]
    }
}
