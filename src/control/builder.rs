//! The typed way to set a controller up. The methods for scalar settings come from `settings.rs`.

use std::ops::RangeInclusive;

use super::{Controller, ControllerSettings, Member, Sampling, Temperature, Weights};
use crate::backend::{Backend, Risk};
use crate::error::Result;
use crate::graph::Expr;
use crate::model::{Dynamics, Point, System};
use crate::program::Spread;

/// The settings of a [`Controller`] for a model with `N` states and `M` controls.
///
/// [`dt`](Self::dt), [`horizon`](Self::horizon), and one of [`bounds`](Self::bounds) and
/// [`noise`](Self::noise) have no default. All errors come out of [`build`](Self::build).
#[derive(Clone, Debug)]
#[must_use]
pub struct ControllerBuilder<const N: usize, const M: usize> {
    pub(super) settings: ControllerSettings,
    /// Or the first error of a closure that was traced.
    system: Result<System>,
}

impl<const N: usize, const M: usize> ControllerBuilder<N, M> {
    pub(super) fn new(model: &impl Dynamics<N, M>) -> Self {
        Self { settings: ControllerSettings::default(), system: model.system().cloned() }
    }

    /// The range of each control. It holds in every rollout and in the command.
    pub fn bounds(mut self, bounds: [RangeInclusive<f64>; M]) -> Self {
        self.settings.bounds = Some(bounds.into());
        self
    }

    /// How fast each control may fall and rise, in its units a second, such as `-1.0..=0.5`. It
    /// holds in every rollout, and from one command to the next.
    pub fn rate_limits(mut self, rates: [RangeInclusive<f64>; M]) -> Self {
        self.settings.rate_limits = Some(rates.into());
        self
    }

    /// A limit that couples the controls, as a function from a control and the state to an allowed
    /// control. It must leave an allowed one as it is. It holds in every rollout and in the
    /// command.
    pub fn projection<T: Into<Expr>>(
        mut self,
        project: impl FnOnce([Expr; M], [Expr; N]) -> [T; M],
    ) -> Self {
        self.settings.projection = self.keep_error(Point::trace(|x, u, _| project(u, x)));
        self
    }

    /// The seconds that each control takes to reach the plant, which the horizon must exceed. Add
    /// the age of the measured state and the time that a cycle takes.
    pub fn delays(mut self, seconds: [f64; M]) -> Self {
        self.settings.delays = Some(seconds.into());
        self
    }

    /// What to command, as a function of the state and the time, when no sampled path is feasible.
    /// The limits still apply. Without it, the controller [escapes](Self::escapes).
    pub fn fallback<T: Into<Expr>>(mut self, law: impl FnOnce([Expr; N], Expr) -> [T; M]) -> Self {
        self.settings.fallback = self.keep_error(Point::trace(|x, _: [_; M], t| law(x, t)));
        self
    }

    /// The standard deviation of each control's perturbation, which may be 0, or a factor L of
    /// their covariance LLᵀ. The default is half of each range, and follows the bounds when they
    /// change.
    pub fn noise(mut self, noise: impl Into<Spread>) -> Self {
        self.settings.noise = Some(noise.into());
        self
    }

    /// The kind of noise.
    pub fn sampling(mut self, sampling: Sampling) -> Self {
        self.settings.sampling = sampling;
        self
    }

    /// How costs become weights. The default is exponential.
    pub fn weights(mut self, weights: Weights) -> Self {
        self.settings.weights = weights;
        self
    }

    /// A fixed λ in units of cost, or a rule that tunes it in each round, which is the default.
    pub fn temperature(mut self, temperature: impl Into<Temperature>) -> Self {
        self.settings.temperature = temperature.into();
        self
    }

    /// Rolls out every path under each of several versions of the model, and scores it by `risk`.
    pub fn ensemble(mut self, members: &[Member], risk: Risk) -> Self {
        self.settings.ensemble = Some((members.into(), risk));
        self
    }

    /// Plans for an undisturbed nominal state, and adds feedback that holds the real one near it.
    /// The nominal state moves to the real one when that is better off, when the feedback would
    /// break a constraint, or when any entry is further away than its radius.
    pub fn tube(mut self, radii: [f64; N]) -> Self {
        self.settings.tube = Some(radii.into());
        self
    }

    /// The tube's ∂u/∂x. The default is a running mean of the controller's own
    /// [`gain`](Controller::gain), which costs two more rounds for each state.
    pub fn tube_gain(mut self, gain: [[f64; N]; M]) -> Self {
        self.settings.tube_gain = Some(gain.concat());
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
    pub fn build(self) -> Result<Controller> {
        let system = self.system?;
        self.settings.check_all_used()?;
        self.settings.build(&system)
    }
}
