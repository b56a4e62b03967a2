//! One round of search: perturb the plan on the back end, and try what the weights suggest.

use super::agent::refill;
use super::trial::all_finite;
use super::{Controller, Method, Search, Status, Temperature, Weights, World, covariance};
use crate::backend::{Engine, Job, Partial, Weighing};
use crate::error::Result;
use crate::program::{Perturbation, Steering};

/// The paths that the host tries if the back end's best one fails there.
const SPARE_PATHS: usize = 16;
/// Annealing stops at this share of the noise, so that a long search still moves.
const COLDEST: f64 = 1e-3;

/// One path in this many keeps the noise that was set. After a calm stretch the adapted noise is too
/// small to find a way round anything new.
const PATHS_PER_SCOUT: usize = 4;

impl Method {
    pub fn weighing<'a>(&self, world: &'a World, told: &'a [f64]) -> Weighing<'a> {
        let (curve, goal) = self.settings.weights.rule(self.settings.temperature, world.paths);
        Weighing { curve, goal, risk: world.ensemble.risk, shares: &world.ensemble.shares, told }
    }

    fn annealed(&self, round: usize) -> f64 {
        self.settings.sampling.anneal.powi(round.min(1 << 20) as i32).max(COLDEST)
    }
}

/// Puts on trial the plan that a search perturbed, moved by the weighted mean of the perturbations.
pub(super) fn propose_mean(
    (steering, method): (&Steering, &Method),
    world: &mut World,
    agent: usize,
    partial: &Partial,
) {
    let (dials, own, perturbation) = (world.dials, &mut world.own[agent], &steering.perturbation);
    let controls = steering.system.controls;
    let first = perturbation.noise_column(controls);
    let mut trial = std::mem::take(own.numbers_mut(dials.trial));
    let plan = own.numbers(dials.plan);
    let per_weight = partial.weights.sum.recip();
    let mean = |column: usize| partial.moments[column].first * per_weight;
    trial.copy_from_slice(plan);
    for (step, row) in trial.chunks_exact_mut(controls).enumerate() {
        for (control, u) in row.iter_mut().enumerate() {
            let index = step * controls + control;
            *u += match perturbation.knots {
                None => mean(first + index),
                Some(_) => {
                    let shares = method.shape.rows.row(step).iter().enumerate();
                    shares
                        .map(|(knot, share)| share * mean(first + knot * controls + control))
                        .sum()
                }
            };
            for candidate in 0..perturbation.candidates {
                let at = (step * perturbation.candidates + candidate) * controls + control;
                *u += mean(candidate) * (own.numbers(dials.candidates)[at] - plan[index]);
            }
        }
    }
    *own.numbers_mut(dials.trial) = trial;
}

pub(super) fn search(engine: &mut Engine, world: &World, weighing: Weighing) -> Result<()> {
    engine.run(Job { weighing: Some(weighing), ..world.job() }, None)
}

impl Controller {
    pub(super) fn round(&mut self, round: usize) -> Result<()> {
        self.prepare_round(round);
        self.complete_round(round, &[])
    }

    /// Chooses the round's paths.
    pub(super) fn prepare_round(&mut self, round: usize) {
        let controls = self.controls();
        let Self { world, method, .. } = self;
        let annealed = method.annealed(round);
        world.key.round = world.key.round.wrapping_add(1);
        let anneal = |into: &mut [f64], root: &[f64]| {
            into.iter_mut().zip(root).for_each(|(entry, root)| *entry = annealed * root);
        };
        anneal(world.symbols.numbers_mut(world.dials.scout_spread), &method.root);
        // An even number keeps antithetic pairs together.
        let first_scout = (world.paths - world.paths / PATHS_PER_SCOUT).next_multiple_of(2);
        world.symbols.numbers_mut(world.dials.first_scout)[0] = first_scout as f64;
        for &index in &self.active {
            let (agent, own) = (&self.agents[index], &mut world.own[index]);
            own.numbers_mut(world.dials.plan).copy_from_slice(&agent.next);
            anneal(own.numbers_mut(world.dials.spread), &agent.root);
            if method.settings.control_cost > 0.0 {
                let pull = own.numbers_mut(world.dials.pull);
                pull.copy_from_slice(&agent.next);
                for (row, variance) in pull.chunks_mut(controls).zip(&method.shape.variances) {
                    covariance::divide(&agent.root, row);
                    row.iter_mut().for_each(|pull| {
                        *pull *= method.settings.control_cost / (variance * annealed * annealed)
                    });
                }
            }
        }
    }

    /// Weighs the round's paths, with any costs that the user `told`, and updates the plans.
    pub(super) fn complete_round(&mut self, round: usize, told: &[f64]) -> Result<()> {
        let Self { engine, world, agents, .. } = self;
        engine.set_starts(
            self.active.iter().flat_map(|&i| world.ensemble.group(i, &agents[i].start)),
        );
        search(engine, world, self.method.weighing(world, told))?;
        self.stuck.clear();
        for slot in 0..self.active.len() {
            let index = self.active[slot];
            self.take_stock(slot, index, round);
            let best = self.agents[index].best_path;
            let is_done = match best {
                None => false,
                Some(path) if self.method.settings.weights == Weights::Best => {
                    self.try_path(index, path, Status::Ok)
                }
                Some(path) => {
                    self.try_mean(slot, index) || self.try_path(index, path, Status::BestSample)
                }
            };
            if !is_done && self.agents[index].found.is_none() {
                // A path that touches a constraint may pass in f32 and fail in f64, or the other way.
                let others = 0..if best.is_some() { SPARE_PATHS } else { 0 };
                let paths = self.world.paths;
                let is_allowed = |&path: &usize| {
                    path < paths && told.get(path).is_none_or(|cost| cost.is_finite())
                };
                let mut spares =
                    [Perturbation::UNPERTURBED].into_iter().chain(others).filter(is_allowed);
                if !spares.any(|path| self.try_path(index, path, Status::BestSample))
                    && best.is_none()
                {
                    self.stuck.push(index);
                }
            }
        }
        if self.stuck.is_empty() || !self.steering.system.is_constrained() || !told.is_empty() {
            return Ok(());
        }
        self.rescue()
    }

    /// Where every path breaks a constraint, weighs the same paths by how badly they do.
    fn rescue(&mut self) -> Result<()> {
        let Self { engine, world, agents, .. } = self;
        engine
            .set_starts(self.stuck.iter().flat_map(|&i| world.ensemble.group(i, &agents[i].start)));
        world.symbols.numbers_mut(world.dials.rescuing)[0] = 1.0;
        let (curve, goal) = Weights::Exponential.rule(Temperature::Auto, world.paths);
        let outcome =
            search(engine, world, Weighing { curve, goal, ..self.method.weighing(world, &[]) });
        world.symbols.numbers_mut(world.dials.rescuing)[0] = 0.0;
        outcome?;
        for slot in 0..self.stuck.len() {
            if self.engine.partials()[slot * self.world.ensemble.size()].live() > 0 {
                self.try_mean(slot, self.stuck[slot]);
            }
        }
        Ok(())
    }

    /// Notes a search's figures, and adapts the noise to it.
    fn take_stock(&mut self, slot: usize, index: usize, round: usize) {
        let Self { method, world, steering, .. } = self;
        let (partial, agent) =
            (&self.engine.partials()[slot * world.ensemble.size()], &mut self.agents[index]);
        let (weights, tempered) = (&partial.weights, &partial.tempered);
        agent.search = Search {
            rounds: agent.search.rounds + 1,
            samples: weights.paths,
            dead: weights.dead,
            invalid: weights.invalid,
            ..Search::default()
        };
        agent.best_path = (partial.live() > 0).then_some(tempered.best);
        if agent.best_path.is_none() {
            return;
        }
        (agent.search.ess, agent.search.temperature) = (partial.ess(), tempered.temperature);
        agent.search.kl = ((weights.paths as f64).ln() - tempered.entropy).max(0.0);
        let candidates = steering.perturbation.candidates;
        if method.settings.weights == Weights::Exponential && candidates == 0 {
            let mut value =
                partial.baseline - tempered.peak - tempered.temperature * partial.log_z();
            if method.settings.control_cost > 0.0 {
                // The part of the likelihood ratio that all paths share.
                let pull = world.own[index].numbers(world.dials.pull).iter().zip(&agent.next);
                let shared: f64 = pull.map(|(pull, plan)| pull * plan).sum();
                value += 0.5 * method.settings.control_cost / tempered.temperature * shared;
            }
            agent.search.free_energy = Some(value);
        }
        if steering.perturbation.adapts {
            let seen =
                |pair: usize| partial.mean(candidates + pair) / method.annealed(round).powi(2);
            covariance::adapt(&mut agent.root, &method.root, method.settings.sampling.adapt, seen);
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
        self.keep_if_good(index, Status::Ok)
    }

    /// Tells whether a sampled path is feasible.
    pub(super) fn try_path(&mut self, index: usize, path: usize, status: Status) -> bool {
        let Self { host, world, .. } = self;
        let agent = &mut self.agents[index];
        let sample = host.replay(world, index, &agent.start, path);
        world.own[index].numbers_mut(world.dials.trial).copy_from_slice(&sample.sequence);
        if host.try_plan(world, index, &agent.start).is_feasible() {
            refill(&mut agent.next, &host.rollout.sequence);
        }
        self.keep_if_good(index, status)
    }

    /// Keeps the host's last rollout if it is feasible. Against a deadline, only the best is kept.
    fn keep_if_good(&mut self, index: usize, status: Status) -> bool {
        let (agent, rollout) = (&mut self.agents[index], &mut self.host.rollout);
        let is_feasible = rollout.is_feasible();
        let competes = self.method.settings.deadline.is_some()
            && !self.exchange.is_open()
            && agent.found.is_some();
        if is_feasible && !(competes && agent.best.cost < rollout.cost) {
            agent.best.copy_from(rollout);
            agent.found = Some(status);
        }
        is_feasible
    }
}
