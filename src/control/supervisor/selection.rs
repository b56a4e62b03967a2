//! Choosing a round's plan, by checks in f64, from the optimiser's update, the best sample and the
//! warm start. A check costs as much as 200 paths, so the back end's costs rule out what they can.

use super::PlanSearch;
use crate::control::Status;
use crate::control::buffers::{all_finite, refill};
use crate::control::evaluator::{Batch, Evaluator, Proposal, Samples};
use crate::control::optimiser::{Optimiser, Update};

/// The paths that are checked if the back end's best one fails its check.
const SPARE_PATHS: usize = 16;

#[derive(Clone, Copy)]
enum Candidate<'a> {
    /// The plan that the optimiser wrote.
    Updated(&'a [f64]),
    /// The plan that the round perturbed.
    Centre,
    Sample(usize),
}

pub(super) struct Selection<'a> {
    pub evaluator: &'a mut Evaluator,
    pub optimiser: &'a Optimiser,
    pub search: &'a mut PlanSearch,
    pub batch: Batch,
    /// One for each path if the caller's simulator gave them, and else none.
    pub external_costs: &'a [f64],
    pub has_deadline: bool,
}

impl Selection<'_> {
    /// Sets the search's best plan, and the one that its next round perturbs. `updated` is the plan
    /// that goes with the search's `update`.
    pub fn select(&mut self, samples: &Samples, updated: &[f64], round: usize) {
        let (status, beats_all_samples) = self.try_update(samples, updated);

        // The warm start is among the first round's samples, so their costs speak for it too. But
        // one from the user may touch a constraint, and so be dead in f32.
        let beats_warm_start = beats_all_samples
            && self.batch.paths > Proposal::UNPERTURBED
            && self.search.is_warm_start_from_last_cycle
            && !self.optimiser.has_control_cost();
        let warm_start_may_win = self.compares_plans() && round == 0 && !beats_warm_start;
        if (warm_start_may_win || self.search.found.is_none())
            && self.is_allowed(Proposal::UNPERTURBED)
        {
            self.offer(Candidate::Centre, status, 0.0);
        }

        // A path that touches a constraint may pass in f32 and fail in f64, or the other way.
        if samples.best_path.is_some() {
            for path in 0..SPARE_PATHS.min(self.batch.paths) {
                if self.search.found.is_none() && self.is_allowed(path) {
                    self.offer(Candidate::Sample(path), Status::BestSample, 0.0);
                }
            }
        }

        if self.compares_plans() && self.search.found.is_some() {
            refill(&mut self.search.centre, &self.search.best.plan);
        }
    }

    /// Offers the update, and then the best sample if that may be better. Gives the status that
    /// this round's plans have, and whether the best plan is known to cost no more than any sample.
    fn try_update(&mut self, samples: &Samples, updated: &[f64]) -> (Status, bool) {
        let (Some(update), Some(best_path)) = (self.search.update, samples.best_path) else {
            return (Status::BestSample, false);
        };
        let (status, margin) = match update {
            Update::BestSample => (Status::Ok, 0.0),
            Update::Plan { margin } => {
                if self.offer(Candidate::Updated(updated), Status::Ok, 0.0).is_some() {
                    let saving = self.search.best.cost - samples.best_cost;
                    // A sample's control cost is not that of its plan, so only a check can tell.
                    let sample_may_win = self.optimiser.has_control_cost() || saving > margin;
                    if !(self.compares_plans() && sample_may_win) {
                        return (Status::Ok, saving <= 0.0);
                    }
                    (Status::Ok, margin)
                } else {
                    (Status::BestSample, 0.0)
                }
            }
        };
        let cost = self.offer(Candidate::Sample(best_path), status, margin);
        (status, cost.is_some_and(|cost| self.search.best.cost <= cost))
    }

    /// Checks a candidate, and gives its cost if it is feasible. It then becomes the best plan,
    /// unless plans compete and it saves no more than `margin`.
    fn offer(&mut self, candidate: Candidate, status: Status, margin: f64) -> Option<f64> {
        // Against a deadline plans always compete, since any round may be the last.
        let competes = (self.optimiser.compares_plans || self.has_deadline)
            && self.external_costs.is_empty()
            && self.search.found.is_some();
        let Self { evaluator, optimiser, search, .. } = self;
        let query = search.query(optimiser);
        let rollout = match candidate {
            Candidate::Updated(plan) => evaluator.check_plan(query.start, plan),
            Candidate::Centre => evaluator.check_plan(query.start, &query.proposal.mean),
            Candidate::Sample(path) => evaluator.check_sample(self.batch, query, path),
        };

        // The search goes on from an update even if that is infeasible. The limits have clipped
        // this plan, so it cannot wind up beyond them.
        let is_update = matches!(candidate, Candidate::Updated(_));
        if rollout.is_feasible() || (is_update && all_finite(&rollout.plan)) {
            refill(&mut search.centre, &rollout.plan);
        }
        if !rollout.is_feasible() {
            return None;
        }
        let objective = |rollout| optimiser.objective(search.instance, rollout);
        if !competes || objective(rollout) + margin < objective(&search.best) {
            search.best.copy_from(rollout);
            search.found = Some(status);
        }
        Some(rollout.cost)
    }

    /// A check does not know what a plan costs in the caller's simulator.
    fn compares_plans(&self) -> bool {
        self.optimiser.compares_plans && self.external_costs.is_empty()
    }

    fn is_allowed(&self, path: usize) -> bool {
        self.external_costs.get(path).is_none_or(|cost| cost.is_finite())
    }
}
