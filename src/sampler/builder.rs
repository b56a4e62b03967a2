//! The typed way to set a sampler up. The methods for scalar settings come from `settings.rs`.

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
pub struct SamplerBuilder<const N: usize, const M: usize> {
    pub(super) settings: SamplerSettings,
    /// Or the first error of a closure that was traced.
    system: Result<System>,
}

fn owned(rows: &[impl AsRef<[f64]>]) -> Option<Vec<Vec<f64>>> {
    Some(rows.iter().map(|row| row.as_ref().to_vec()).collect())
}

impl<const N: usize, const M: usize> SamplerBuilder<N, M> {
    pub(super) fn new(model: &impl Dynamics<N, M>) -> Self {
        Self { settings: SamplerSettings::default(), system: model.system().cloned() }
    }

    /// The prior's σ: each step's control is μ + √(α/dt) σ ε, with ε standard normal.
    pub fn sigma(mut self, sigma: impl Into<Spread>) -> Self {
        self.settings.sigma = Some(sigma.into());
        self.settings.noise = None;
        self
    }

    /// In place of [`sigma`](Self::sigma), the noise as MPPI states it: each step's control is
    /// μ + noise·ε, whatever α and dt are.
    pub fn noise(mut self, noise: impl Into<Spread>) -> Self {
        self.settings.noise = Some(noise.into());
        self.settings.sigma = None;
        self
    }

    /// Clamps each control before the model sees it. The mean control is that of the clamped ones.
    pub fn bounds(mut self, bounds: [RangeInclusive<f64>; M]) -> Self {
        self.settings.bounds = Some(bounds.into());
        self
    }

    /// See [`Sampler::set_prior_mean`]. The default is 0.
    pub fn prior_mean(mut self, rows: &[impl AsRef<[f64]>]) -> Self {
        self.settings.prior_mean = owned(rows);
        self
    }

    /// See [`Sampler::set_proposal_mean`]. The default is the prior's.
    pub fn proposal_mean(mut self, rows: &[impl AsRef<[f64]>]) -> Self {
        self.settings.proposal_mean = owned(rows);
        self
    }

    /// Adds a function of the state and the time to the mean that paths are drawn around.
    pub fn proposal_feedback<T: Into<Expr>>(
        mut self,
        law: impl FnOnce([Expr; N], Expr) -> [T; M],
    ) -> Self {
        self.settings.proposal_feedback =
            self.keep_error(Point::trace(|x, _: [_; M], t| law(x, t)));
        self
    }

    /// Draws paths with this in place of `sigma` or `noise`. Over many steps, even a small
    /// mismatch with the posterior's spread ruins the ESS.
    pub fn proposal_sigma(mut self, rho: impl Into<Spread>) -> Self {
        self.settings.proposal_sigma = self.keep_error(rho.into().into_function(M));
        self
    }

    /// As [`proposal_sigma`](Self::proposal_sigma), with an invertible matrix that depends on the
    /// state and the time.
    pub fn proposal_sigma_with<T: Into<Expr>>(
        mut self,
        rho: impl FnOnce([Expr; N], Expr) -> [[T; M]; M],
    ) -> Self {
        let function = Point::trace(|x, _: [_; M], t| rho(x, t).into_iter().flatten());
        self.settings.proposal_sigma = self.keep_error(function);
        self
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
        let function = self.keep_error(Point::trace(|x, u, t| [quantity(x, u, t)]));
        self.settings.observations.extend(function.map(|function| Observation {
            name: name.into(),
            span,
            function,
        }));
        self
    }

    /// Where to run. The default is [`Backend::Auto`].
    pub fn backend(mut self, backend: Backend) -> Self {
        self.settings.backend = backend;
        self
    }

    /// Keeps a failure for [`build`](Self::build) to report.
    fn keep_error<T>(&mut self, traced: Result<T>) -> Option<T> {
        System::keep_error(&mut self.system, traced)
    }

    /// Checks the settings and compiles the model.
    pub fn build(self) -> Result<Sampler> {
        self.settings.check_all_used()?;
        self.settings.build(&self.system?)
    }
}
