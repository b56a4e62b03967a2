//! Setting up a sampler.

use std::ops::RangeInclusive;

use super::{Sampler, SamplerSettings};
use crate::backend::Backend;
use crate::error::Result;
use crate::graph::Expr;
use crate::model::{Dynamics, Point, System};
use crate::program::{Observation, Span, Spread};

/// The settings of a [`Sampler`] for a model with `N` states and `M` controls.
///
/// [`dt`](Self::dt), [`steps`](Self::steps), and one of [`sigma`](Self::sigma) and
/// [`noise`](Self::noise) have no default. All errors come out of [`build`](Self::build).
#[derive(Clone, Debug)]
#[must_use]
pub struct SamplerBuilder<const N: usize, const M: usize>(SamplerSettings, Result<System>);

fn owned(rows: &[impl AsRef<[f64]>]) -> Option<Vec<Vec<f64>>> {
    Some(rows.iter().map(|row| row.as_ref().to_vec()).collect())
}

impl<const N: usize, const M: usize> SamplerBuilder<N, M> {
    pub(super) fn new(model: &impl Dynamics<N, M>) -> Self {
        Self(SamplerSettings::default(), model.system().cloned())
    }

    /// The temperature α, in units of cost. Lower is greedier. The default is 1.
    pub fn alpha(self, alpha: f64) -> Self {
        Self(SamplerSettings { alpha, ..self.0 }, self.1)
    }

    /// The prior's σ: each step's control is μ + √(α/dt) σ ε, with ε standard normal.
    pub fn sigma(self, sigma: impl Into<Spread>) -> Self {
        Self(SamplerSettings { sigma: Some(sigma.into()), noise: None, ..self.0 }, self.1)
    }

    /// In place of [`sigma`](Self::sigma), the noise as MPPI states it: each step's control is
    /// μ + noise·ε, whatever α and dt are.
    pub fn noise(self, noise: impl Into<Spread>) -> Self {
        Self(SamplerSettings { noise: Some(noise.into()), sigma: None, ..self.0 }, self.1)
    }

    /// The length of a step, in seconds.
    pub fn dt(self, dt: f64) -> Self {
        Self(SamplerSettings { dt: Some(dt), ..self.0 }, self.1)
    }

    /// The number of steps in a path.
    pub fn steps(self, steps: usize) -> Self {
        Self(SamplerSettings { steps: Some(steps), ..self.0 }, self.1)
    }

    /// The time at which paths start, in seconds. The default is 0.
    pub fn time(self, time: f64) -> Self {
        Self(SamplerSettings { time, ..self.0 }, self.1)
    }

    /// Clamps each control before the model sees it. The mean control is that of the clamped ones.
    pub fn bounds(self, bounds: [RangeInclusive<f64>; M]) -> Self {
        Self(SamplerSettings { bounds: Some(bounds.into()), ..self.0 }, self.1)
    }

    /// See [`Sampler::set_prior_mean`]. The default is 0.
    pub fn prior_mean(self, rows: &[impl AsRef<[f64]>]) -> Self {
        Self(SamplerSettings { prior_mean: owned(rows), ..self.0 }, self.1)
    }

    /// See [`Sampler::set_proposal_mean`]. The default is the prior's.
    pub fn proposal_mean(self, rows: &[impl AsRef<[f64]>]) -> Self {
        Self(SamplerSettings { proposal_mean: owned(rows), ..self.0 }, self.1)
    }

    /// Adds a function of the state and the time to the mean that paths are drawn around.
    pub fn proposal_feedback<T: Into<Expr>>(
        self,
        law: impl FnOnce([Expr; N], Expr) -> [T; M],
    ) -> Self {
        let (function, system) =
            System::unless_failed(self.1, Point::trace(|x, _: [_; M], t| law(x, t)));
        Self(SamplerSettings { proposal_feedback: function, ..self.0 }, system)
    }

    /// Draws paths with this in place of `sigma` or `noise`. Over many steps, even a small
    /// mismatch with the posterior's spread ruins the ESS.
    pub fn proposal_sigma(self, rho: impl Into<Spread>) -> Self {
        let (function, system) = System::unless_failed(self.1, rho.into().into_function(M));
        Self(SamplerSettings { proposal_sigma: function, ..self.0 }, system)
    }

    /// As [`proposal_sigma`](Self::proposal_sigma), with an invertible matrix that depends on the
    /// state and the time.
    pub fn proposal_sigma_with<T: Into<Expr>>(
        self,
        rho: impl FnOnce([Expr; N], Expr) -> [[T; M]; M],
    ) -> Self {
        let function = Point::trace(|x, _: [_; M], t| rho(x, t).into_iter().flatten());
        let (function, system) = System::unless_failed(self.1, function);
        Self(SamplerSettings { proposal_sigma: function, ..self.0 }, system)
    }

    /// Asks for the posterior mean of a function of the last state.
    /// [`Estimate::mean`](super::Estimate::mean) gives it.
    pub fn observe_end<T: Into<Expr>>(
        self,
        name: &str,
        quantity: impl FnOnce([Expr; N]) -> T,
    ) -> Self {
        self.observe(name, Span::End, |x, _, _| quantity(x))
    }

    /// Asks for the posterior mean of the sum, over all steps, of a function of the state, the
    /// control and the time. [`Estimate::mean`](super::Estimate::mean) gives it.
    pub fn observe_total<T: Into<Expr>>(
        self,
        name: &str,
        quantity: impl FnOnce([Expr; N], [Expr; M], Expr) -> T,
    ) -> Self {
        self.observe(name, Span::Total, quantity)
    }

    /// Asks for the posterior mean, at each step, of a function of the state, the control and the
    /// time. [`Estimate::means`](super::Estimate::means) gives them.
    pub fn observe_steps<T: Into<Expr>>(
        self,
        name: &str,
        quantity: impl FnOnce([Expr; N], [Expr; M], Expr) -> T,
    ) -> Self {
        self.observe(name, Span::EachStep, quantity)
    }

    fn observe<T: Into<Expr>>(
        mut self,
        name: &str,
        span: Span,
        quantity: impl FnOnce([Expr; N], [Expr; M], Expr) -> T,
    ) -> Self {
        let (function, system) =
            System::unless_failed(self.1, Point::trace(|x, u, t| [quantity(x, u, t)]));
        self.0.observations.extend(function.map(|function| Observation {
            name: name.into(),
            span,
            function,
        }));
        Self(self.0, system)
    }

    /// Whether to compute the standard errors of means, which costs a few percent. The default is
    /// to; without them they are reported as infinite, and an estimate from a proposal that is
    /// far from the prior is [not checked](super::Doubt::UncheckedProposal).
    pub fn standard_errors(self, errors: bool) -> Self {
        Self(SamplerSettings { standard_errors: errors, ..self.0 }, self.1)
    }

    /// Where to run. The default is [`Backend::Auto`].
    pub fn backend(self, backend: Backend) -> Self {
        Self(SamplerSettings { backend, ..self.0 }, self.1)
    }

    /// The seed of all noise. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self(SamplerSettings { seed, ..self.0 }, self.1)
    }

    /// Checks the settings and compiles the model.
    pub fn build(self) -> Result<Sampler> {
        self.0.check_all_used()?;
        self.0.build(&self.1?)
    }
}
