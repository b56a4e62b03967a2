//! Choosing a round's plan, on the host, from the weighted mean, the best sample and the plan that
//! the cycle began with.

use super::agent::refill;
use super::search::propose_mean;
use super::trial::{Rollout, all_finite};
use super::{Controller, Method, Status, Weights, covariance};
use crate::backend::Partial;
use crate::program::Perturbation;

/// The paths that the host tries if the back end's best one fails there.
const SPARE_PATHS: usize = 16;
/// A saving of this many temperatures is a clear one, whatever the other samples cost.
const CLEAR_TEMPERATURES: f64 = 3.0;

impl Method {
    /// Whether plans compete by their cost. Plain MPPI sends its mean, whatever that costs.
    pub fn compares_plans(&self) -> bool {
        !self.settings.sampling.is_white()
    }

    /// What a sample must save to be sent in place of the mean. A sample carries noise, so sending
    /// one for every small saving would make the commands jitter. Under a convex cost, the mean is
    /// no worse than the weighted average of the samples' costs, which this allows for.
    pub fn clear_saving(&self, partial: &Partial) -> f64 {
        let (tempered, total) = (&partial.tempered, partial.weights.sum);
        tempered.temperature
            * match self.settings.weights {
                Weights::Best => 0.0,
                // The temperature is how far the last of the elite is behind the first.
                Weights::Elite(_) => 1.0,
                _ => (tempered.entropy - total.ln()).clamp(0.0, CLEAR_TEMPERATURES),
            }
    }

    /// What plans are compared by: the cost, with any control cost under the noise's `root`.
    pub fn objective(&mut self, plan: &Rollout, root: &[f64]) -> f64 {
        if self.settings.control_cost == 0.0 || !plan.is_feasible() {
            return plan.cost;
        }
        let mut squares = 0.0;
        for (row, variance) in plan.sequence.chunks(root.len().isqrt()).zip(&self.shape.variances) {
            refill(&mut self.scratch, row);
            covariance::divide(root, &mut self.scratch);
            squares += row.iter().zip(&self.scratch).map(|(a, b)| a * b).sum::<f64>() / variance;
        }
        plan.cost + 0.5 * self.settings.control_cost * squares
    }
}

impl Controller {
    /// Updates an agent's best plan, and the one that its next round perturbs. `slot` is the
    /// agent's place in the search.
    pub(super) fn select_plan(&mut self, slot: usize, index: usize, round: usize, told: &[f64]) {
        let paths = self.world.paths;
        let is_allowed = |path: usize| told.get(path).is_none_or(|cost| cost.is_finite());
        // The host does not know what a mean costs in the caller's simulator.
        let compares = self.method.compares_plans() && told.is_empty();
        let has_control_cost = self.method.settings.control_cost > 0.0;
        let mut status = Status::BestSample;

        // A check costs as much as 200 paths, so the back end's scores rule out what they can.
        let mut scores_suffice = false;
        if let Some(best_path) = self.agents[index].best_path {
            let partial = &self.engine.partials()[slot * self.world.ensemble.size()];
            let best_score = partial.baseline - partial.tempered.peak;
            let clear_saving = self.method.clear_saving(partial);
            let has_mean = self.method.settings.weights != Weights::Best;
            let mean_is_feasible = has_mean && self.try_mean(slot, index);
            if mean_is_feasible || !has_mean {
                status = Status::Ok;
            }
            let margin = if mean_is_feasible { clear_saving } else { 0.0 };
            let excess = self.agents[index].best.cost - best_score;
            let may_be_beaten = compares && (has_control_cost || excess > margin);
            scores_suffice = match mean_is_feasible && !may_be_beaten {
                true => excess <= 0.0,
                false => {
                    self.try_path(index, best_path, status, margin)
                        && self.agents[index].best.cost <= self.host.rollout.cost
                }
            };
        }

        // The first plan is among the paths, but one from the user may touch a constraint, and so
        // be dead in f32.
        scores_suffice &= paths > Perturbation::UNPERTURBED
            && self.agents[index].plan_is_old
            && !has_control_cost;
        let agent = &self.agents[index];
        let tries_first = compares && round == 0 && !scores_suffice;
        if (tries_first || agent.found.is_none()) && is_allowed(Perturbation::UNPERTURBED) {
            let (dials, own) = (self.world.dials, &mut self.world.own[index]);
            let mut trial = std::mem::take(own.numbers_mut(dials.trial));
            trial.copy_from_slice(own.numbers(dials.plan));
            *own.numbers_mut(dials.trial) = trial;
            self.host.try_plan(&self.world, index, &agent.start);
            self.keep_sample(index, status, 0.0);
        }

        // A path that touches a constraint may pass in f32 and fail in f64, or the other way.
        if self.agents[index].found.is_none() && self.agents[index].best_path.is_some() {
            let mut spares = (0..SPARE_PATHS.min(paths)).filter(|&path| is_allowed(path));
            spares.any(|path| self.try_path(index, path, Status::BestSample, 0.0));
        }

        let agent = &mut self.agents[index];
        if compares && agent.found.is_some() {
            refill(&mut agent.next, &agent.best.sequence);
        }
    }

    /// Tells whether the weighted mean is feasible. Even if not, the search goes on from it.
    fn try_mean(&mut self, slot: usize, index: usize) -> bool {
        let partial = &self.engine.partials()[slot * self.world.ensemble.size()];
        propose_mean((&self.steering, &self.method), &mut self.world, index, partial);
        let agent = &mut self.agents[index];
        let rollout = self.host.try_plan(&self.world, index, &agent.start);
        // The limits have clipped this sequence, so the stored plan cannot wind up beyond them.
        if all_finite(&rollout.sequence) {
            refill(&mut agent.next, &rollout.sequence);
        }
        self.keep_if_better(index, Status::Ok, 0.0)
    }

    /// Tells whether a sampled path is feasible.
    fn try_path(&mut self, index: usize, path: usize, status: Status, margin: f64) -> bool {
        self.host.replay(&self.world, index, &self.agents[index].start, path);
        self.keep_sample(index, status, margin)
    }

    /// As [`Self::keep_if_better`], and the search goes on from the rollout if it is feasible.
    fn keep_sample(&mut self, index: usize, status: Status, margin: f64) -> bool {
        if self.host.rollout.is_feasible() {
            refill(&mut self.agents[index].next, &self.host.rollout.sequence);
        }
        self.keep_if_better(index, status, margin)
    }

    /// Tells whether the host's last rollout is feasible, and if so keeps it, unless plans compete
    /// and it saves no more than `margin`. Against a deadline they always compete, since any round
    /// may be the last.
    fn keep_if_better(&mut self, index: usize, status: Status, margin: f64) -> bool {
        let Self { method, host, .. } = self;
        let (agent, rollout) = (&mut self.agents[index], &host.rollout);
        if !rollout.is_feasible() {
            return false;
        }
        let competes = (method.compares_plans() || method.settings.deadline.is_some())
            && !self.exchange.is_open()
            && agent.found.is_some();
        if !competes
            || method.objective(rollout, &agent.root) + margin
                < method.objective(&agent.best, &agent.root)
        {
            agent.best.copy_from(rollout);
            agent.found = Some(status);
        }
        true
    }
}
