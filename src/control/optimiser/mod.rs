//! The optimiser proposes plans to sample, and updates the plan from the weighted samples. It rolls
//! nothing out. What differs between search methods is in [`methods`].

mod control_cost;
mod covariance;
mod methods;
mod noise;
mod temperature;

pub(super) use methods::Update;
pub use methods::Weights;
pub use temperature::Temperature;

use self::control_cost::ControlCost;
use self::methods::Method;
use self::noise::Noise;
use super::buffers::refill;
use super::evaluator::{Proposal, Rollout, Samples};
use super::{ControllerSettings, Search};
use crate::backend::Tempering;
use crate::error::Result;

pub(super) struct Optimiser {
    temperature: Temperature,
    control_cost: Option<ControlCost>,
    /// White noise is how users ask for MPPI as published, which sends its update whenever that is
    /// feasible. With any other noise, a cheaper plan may take the update's place.
    pub trusts_update: bool,
    has_candidates: bool,
    instances: Vec<InstanceOptimiser>,
}

struct InstanceOptimiser {
    method: Box<dyn Method>,
    noise: Noise,
    /// That of the last round.
    proposal: Proposal,
}

impl Optimiser {
    /// `step_variances` is the variance of each step's noise, relative to the one that is set. The
    /// noise is zero until [`Self::set_noise`].
    pub fn new(
        settings: &ControllerSettings,
        controls: usize,
        step_variances: Vec<f64>,
    ) -> Result<Self> {
        let instance = |_| -> Result<_> {
            Ok(InstanceOptimiser {
                method: settings.weights.method()?,
                noise: Noise::new(settings.sampling, controls),
                proposal: Proposal::default(),
            })
        };
        Ok(Self {
            instances: (0..settings.instances).map(instance).collect::<Result<_>>()?,
            temperature: settings.temperature.check()?,
            control_cost: ControlCost::new(settings.control_cost, step_variances),
            trusts_update: settings.sampling.is_white(),
            has_candidates: settings.candidates > 0,
        })
    }

    /// `now` is in steps since the controller was built.
    pub fn begin_cycle(&mut self, now: f64) {
        self.instances.iter_mut().for_each(|own| own.method.begin_cycle(now));
    }

    /// Chooses what a round samples from, around `plan`. Rounds count from 0 in each cycle.
    pub fn propose(&mut self, instance: usize, round: usize, plan: &[f64]) {
        let InstanceOptimiser { method, noise, proposal } = &mut self.instances[instance];
        noise.propose(round, plan, proposal);
        method.propose(round, proposal);
        if let Some(control_cost) = &self.control_cost {
            control_cost.set_gradient(proposal);
        }
    }

    /// What the last round sampled from.
    pub fn proposal(&self, instance: usize) -> &Proposal {
        &self.instances[instance].proposal
    }

    /// How costs become weights. All instances share one job, and so one rule.
    pub fn tempering(&self, paths: usize) -> Tempering {
        self.instances[0].method.tempering(self.temperature, paths)
    }

    /// What the method makes of a round with live samples. For [`Update::Plan`] it writes `plan`.
    pub fn update(&self, instance: usize, samples: &Samples, plan: &mut Vec<f64>) -> Update {
        let own = &self.instances[instance];
        refill(plan, &own.proposal.mean);
        own.method.update(samples, plan)
    }

    /// Learns from a round with live samples, for later rounds and cycles.
    pub fn learn(&mut self, instance: usize, samples: &Samples) {
        let InstanceOptimiser { method, noise, proposal } = &mut self.instances[instance];
        method.learn(proposal, samples);
        noise.adapt(samples);
    }

    /// The figures of a round, but for the number of rounds.
    pub fn describe(&self, instance: usize, samples: &Samples) -> Search {
        let &Samples { paths, dead, invalid, ess, temperature, .. } = samples;
        let counts = Search { samples: paths, dead, invalid, ..Search::default() };
        if samples.best_path.is_none() {
            return counts;
        }
        let own = &self.instances[instance];
        // Candidates are not drawn from the proposal, so they spoil the estimate.
        let mut free_energy = own.method.free_energy(samples).filter(|_| !self.has_candidates);
        if let (Some(value), Some(control_cost)) = (&mut free_energy, &self.control_cost) {
            *value += control_cost.shared_by_samples(&own.proposal, temperature);
        }
        let kl = ((paths as f64).ln() - samples.entropy).max(0.0);
        Search { ess, temperature, kl, free_energy, ..counts }
    }

    /// What plans are compared by: their cost, with any control cost.
    pub fn objective(&self, instance: usize, rollout: &Rollout) -> f64 {
        match &self.control_cost {
            Some(control_cost) if rollout.is_feasible() => {
                let cholesky = self.instances[instance].noise.cholesky();
                rollout.cost + control_cost.of_plan(&rollout.plan, cholesky)
            }
            _ => rollout.cost,
        }
    }

    pub fn has_control_cost(&self) -> bool {
        self.control_cost.is_some()
    }

    /// Whether the search can move a control at all.
    pub fn has_noise(&self, instance: usize, control: usize) -> bool {
        self.instances[instance].noise.reaches(control)
    }

    /// The standard deviation that was set for a control.
    pub fn noise_of(&self, control: usize) -> f64 {
        self.instances[0].noise.initial_deviation(control)
    }

    /// Sets the covariance to `factor` times its transpose, and forgets what has been adapted.
    pub fn set_noise(&mut self, factor: &[f64]) {
        let cholesky = covariance::cholesky_of_factor(factor);
        self.instances.iter_mut().for_each(|own| own.noise.set(&cholesky));
    }

    /// Gives a control of diagonal noise another standard deviation, and keeps what has been
    /// adapted.
    pub fn rescale_noise(&mut self, control: usize, deviation: f64) {
        self.instances.iter_mut().for_each(|own| own.noise.rescale(control, deviation));
    }

    pub fn set_temperature(&mut self, temperature: Temperature) -> Result<()> {
        temperature.check()?.require_used_by(&*self.instances[0].method)?;
        self.temperature = temperature;
        Ok(())
    }

    pub fn set_method(&mut self, weights: Weights) -> Result<()> {
        for own in &mut self.instances {
            own.method = weights.method()?;
        }
        Ok(())
    }

    /// Forgets all that an instance has learnt.
    pub fn reset(&mut self, instance: usize) {
        self.reset_method(instance);
        self.instances[instance].noise.reset();
    }

    /// Forgets what an instance's method has learnt about its plan.
    pub fn reset_method(&mut self, instance: usize) {
        self.instances[instance].method.reset();
    }
}
