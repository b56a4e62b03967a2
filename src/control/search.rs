//! One round of search: perturb the plan on the back end, and weigh the paths.

use super::{Controller, Method, Search, Weights, World, covariance};
use crate::backend::{Engine, Job, Partial, Weighing};
use crate::error::Result;
use crate::program::Steering;

/// Annealing stops at this share of the noise, so that a long search still moves.
const COLDEST: f64 = 1e-3;

/// One path in this many keeps the noise that was set. After a calm stretch the adapted noise is too
/// small to find a way round anything new.
const PATHS_PER_SCOUT: usize = 4;

impl World {
    pub fn set_paths(&mut self, paths: usize) {
        self.paths = paths;
        // An even number keeps antithetic pairs together.
        let first_scout = (paths - paths / PATHS_PER_SCOUT).next_multiple_of(2);
        self.symbols.numbers_mut(self.dials.first_scout)[0] = first_scout as f64;
    }
}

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
        for slot in 0..self.active.len() {
            let index = self.active[slot];
            self.take_stock(slot, index, round);
            self.select_plan(slot, index, round, told);
        }
        self.escape(told)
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
}
