//! Setting up a controller.

use std::ops::RangeInclusive;

use super::{Command, Controller};
use crate::backend::Backend;
use crate::error::{Error, Result, require};
use crate::graph::Evaluator;
use crate::model::Dynamics;
use crate::program::Purpose;
use crate::sampler::{Sampler, SamplerBuilder, Spread};

/// The settings of a [`Controller`] for a model with `N` states and `M` controls.
///
/// [`dt`](Self::dt), [`horizon`](Self::horizon), and one of [`bounds`](Self::bounds) and
/// [`noise`](Self::noise) have no default. All errors come out of [`build`](Self::build).
#[derive(Clone, Debug)]
#[must_use]
pub struct ControllerBuilder<const N: usize, const M: usize> {
    sampler: SamplerBuilder<N, M>,
    horizon: Option<usize>,
    bounds: Option<[RangeInclusive<f64>; M]>,
    noise: Option<Spread>,
    temperature: f64,
    control_cost: f64,
    samples: usize,
}

impl<const N: usize, const M: usize> ControllerBuilder<N, M> {
    pub(super) fn new(model: &impl Dynamics<N, M>) -> Self {
        let sampler = Sampler::builder(model).standard_errors(false);
        Self {
            sampler,
            horizon: None,
            bounds: None,
            noise: None,
            temperature: 1.0,
            control_cost: 0.0,
            samples: 1024,
        }
    }

    /// The length of a step, which is also the control period, in seconds.
    pub fn dt(self, dt: f64) -> Self {
        Self { sampler: self.sampler.dt(dt), ..self }
    }

    /// The number of steps to look ahead.
    pub fn horizon(self, steps: usize) -> Self {
        Self { horizon: Some(steps), ..self }
    }

    /// The range of each control. It holds in every rollout and in the command.
    pub fn bounds(self, bounds: [RangeInclusive<f64>; M]) -> Self {
        Self { bounds: Some(bounds), ..self }
    }

    /// The standard deviation of each step's perturbation. The default is a quarter of each range.
    pub fn noise(self, noise: impl Into<Spread>) -> Self {
        Self { noise: Some(noise.into()), ..self }
    }

    /// λ, in units of cost: a path that costs this much more weighs 1/e as much. The default is 1.
    pub fn temperature(self, temperature: f64) -> Self {
        Self { temperature, ..self }
    }

    /// γ/λ of Williams et al., from 0 to 1. At 1 the plan pays the prior's full price for leaving
    /// zero; at 0, the default, it pays only what the model's cost charges.
    pub fn control_cost(self, control_cost: f64) -> Self {
        Self { control_cost, ..self }
    }

    /// The paths in each cycle. The default is 1,024.
    pub fn samples(self, samples: usize) -> Self {
        Self { samples, ..self }
    }

    /// Where to run. The default is [`Backend::Auto`].
    pub fn backend(self, backend: Backend) -> Self {
        Self { sampler: self.sampler.backend(backend), ..self }
    }

    /// The seed of all noise. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { sampler: self.sampler.seed(seed), ..self }
    }

    /// Checks the settings and compiles the model.
    pub fn build(self) -> Result<Controller> {
        let Self { control_cost, samples, .. } = self;
        require(
            (0.0..=1.0).contains(&control_cost),
            "the control cost",
            "from 0 to 1",
            control_cost,
        )?;
        // Bounds that make no sense get noise that does, so that the error is about the bounds.
        let quarter = |range: &RangeInclusive<f64>| match (range.end() - range.start()) / 4.0 {
            f64::INFINITY => None,
            quarter => Some(if quarter > 0.0 { quarter } else { 1.0 }),
        };
        let from_bounds = || self.bounds.as_ref()?.iter().map(quarter).collect::<Option<_>>();
        let noise = self.noise.or_else(|| from_bounds().map(Spread::Diagonal));
        let noise = noise.ok_or(Error::Missing("without finite bounds, noise"))?;
        let mut builder =
            self.sampler.noise(noise).steps(self.horizon.ok_or(Error::Missing("horizon"))?);
        if let Some(bounds) = self.bounds {
            builder = builder.bounds(bounds);
        }

        let mut sampler = builder.build_for(Purpose::Plan)?;
        let feedback = sampler.parts().0.prior_feedback()?;
        let feedback =
            feedback.map(|law| (Evaluator::new(&law.graph, law.outputs.clone()), law.outputs));
        let mut controller =
            Controller { sampler, samples, control_cost, feedback, command: Command::default() };
        controller.set_samples(samples)?;
        controller.set_temperature(self.temperature)?;
        controller.set_plan(&[[0.0; M]])?;
        Ok(controller)
    }
}
