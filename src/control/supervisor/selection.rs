//! Choosing a round's plan, by checks in f64, from the optimiser's update, the best sample and the
//! warm start. A check costs as much as 200 paths, so the back end's costs rule out what they can.

use super::PlanSearch;
use crate::control::Status;
use crate::control::buffers::{all_finite, refill};
use crate::control::evaluator::{Batch, Evaluator, Proposal, Samples};
use crate::control::optimiser::{Optimiser, Update};

/// The paths that are checked if the back end's best one fails its check.
const SPARE_PATHS: usize = 16;

/// A plan that may become the best.
#[derive(Clone, Copy)]
enum Contender<'a> {
    /// The plan that the optimiser wrote.
    Update(&'a [f64]),
    /// The plan that the round perturbed, which in the first round is the warm start.
    Centre,
    Sample(usize),
}

/// How the optimiser's update fared.
struct UpdateOutcome {
    /// The status of whichever plan this round chooses.
    status: Status,
    /// Whether the best plan is now known to cost no more than any sample.
    beats_all_samples: bool,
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
        let UpdateOutcome { status, beats_all_samples } = self.try_update(samples, updated);

        // The warm start is among the first round's samples, so their costs speak for it too. But
        // one from the user may touch a constraint, and so be dead in f32.
        let beats_warm_start = beats_all_samples
            && self.batch.paths > Proposal::UNPERTURBED
            && self.search.is_warm_start_from_last_cycle
            && !self.optimiser.has_control_cost();
        let warm_start_may_win = self.challenges_update() && round == 0 && !beats_warm_start;
        if (warm_start_may_win || self.search.found.is_none())
            && self.is_allowed(Proposal::UNPERTURBED)
        {
            self.offer(Contender::Centre, status, 0.0);
        }

        // A path that touches a constraint may pass in f32 and fail in f64, or the other way.
        if samples.best_path.is_some() {
            for path in 0..SPARE_PATHS.min(self.batch.paths) {
                if self.search.found.is_none() && self.is_allowed(path) {
                    self.offer(Contender::Sample(path), Status::BestSample, 0.0);
                }
            }
        }

        // Where plans were compared, the search goes on from the winner instead.
        if self.challenges_update() && self.search.found.is_some() {
            refill(&mut self.search.centre, &self.search.best.plan);
        }
    }

    /// Offers the update, and then the best sample if that may be better.
    fn try_update(&mut self, samples: &Samples, updated: &[f64]) -> UpdateOutcome {
        let (Some(update), Some(best_path)) = (self.search.update, samples.best_path) else {
            return UpdateOutcome { status: Status::BestSample, beats_all_samples: false };
        };
        let Update::Plan { margin } = update else {
            return self.try_best_sample(best_path, Status::Ok, 0.0);
        };
        if self.offer(Contender::Update(updated), Status::Ok, 0.0).is_none() {
            return self.try_best_sample(best_path, Status::BestSample, 0.0);
        }
        let saving = self.search.best.cost - samples.best_cost;
        // A sample's control cost is not that of its plan, so only a check can tell.
        let sample_may_win = self.optimiser.has_control_cost() || saving > margin;
        if self.challenges_update() && sample_may_win {
            return self.try_best_sample(best_path, Status::Ok, margin);
        }
        UpdateOutcome { status: Status::Ok, beats_all_samples: saving <= 0.0 }
    }

    fn try_best_sample(&mut self, path: usize, status: Status, margin: f64) -> UpdateOutcome {
        let cost = self.offer(Contender::Sample(path), status, margin);
        let beats_all_samples = cost.is_some_and(|cost| self.search.best.cost <= cost);
        UpdateOutcome { status, beats_all_samples }
    }

    /// Checks a contender, and gives its cost if it is feasible, whether or not it wins. A feasible
    /// one becomes the best plan, unless it must beat an earlier one by `margin` and does not.
    fn offer(&mut self, contender: Contender, status: Status, margin: f64) -> Option<f64> {
        // Against a deadline any round may be the last, so even a trusted update must be better.
        let must_beat_best =
            self.search.found.is_some() && (self.challenges_update() || self.has_deadline);
        let Self { evaluator, optimiser, search, .. } = self;
        let query = search.query(optimiser);
        let rollout = match contender {
            Contender::Update(plan) => evaluator.check_plan(query.start, plan),
            Contender::Centre => evaluator.check_plan(query.start, &query.proposal.mean),
            Contender::Sample(path) => evaluator.check_sample(self.batch, query, path),
        };

        // The search goes on from the last feasible contender, or from the update even if that is
        // infeasible. The limits have clipped this plan, so it cannot wind up beyond them.
        let is_update = matches!(contender, Contender::Update(_));
        if rollout.is_feasible() || (is_update && all_finite(&rollout.plan)) {
            refill(&mut search.centre, &rollout.plan);
        }
        if !rollout.is_feasible() {
            return None;
        }
        let objective = |rollout| optimiser.objective(search.instance, rollout);
        if !must_beat_best || objective(rollout) + margin < objective(&search.best) {
            search.best.copy_from(rollout);
            search.found = Some(status);
        }
        Some(rollout.cost)
    }

    /// Whether a cheaper plan may replace a feasible update. With external costs none may, since a
    /// check does not know what a plan costs in the caller's simulator.
    fn challenges_update(&self) -> bool {
        !self.optimiser.trusts_update && self.external_costs.is_empty()
    }

    fn is_allowed(&self, path: usize) -> bool {
        self.external_costs.get(path).is_none_or(|cost| cost.is_finite())
    }
}
