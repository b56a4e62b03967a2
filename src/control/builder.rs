//! The settings of a controller.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::assembly::ControllerSettings;
use super::{Controller, Member, Sampling, Temperature, Weights};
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
pub struct ControllerBuilder<const N: usize, const M: usize>(ControllerSettings, Result<System>);

impl<const N: usize, const M: usize> ControllerBuilder<N, M> {
    pub(super) fn new(model: &impl Dynamics<N, M>) -> Self {
        Self(ControllerSettings::default(), model.system().cloned())
    }

    /// The length of the model's step, in seconds.
    pub fn dt(self, dt: f64) -> Self {
        Self(ControllerSettings { dt: Some(dt), ..self.0 }, self.1)
    }

    /// The number of steps to look ahead.
    pub fn horizon(self, steps: usize) -> Self {
        Self(ControllerSettings { horizon: Some(steps), ..self.0 }, self.1)
    }

    /// The seconds between cycles, for which the plant holds each command. The default is `dt`.
    pub fn period(self, period: f64) -> Self {
        Self(ControllerSettings { period: Some(period), ..self.0 }, self.1)
    }

    /// The range of each control. It holds in every rollout and in the command.
    pub fn bounds(self, bounds: [RangeInclusive<f64>; M]) -> Self {
        Self(ControllerSettings { bounds: Some(bounds.into()), ..self.0 }, self.1)
    }

    /// How fast each control may fall and rise, in its units a second, such as `-1.0..=0.5`. It
    /// holds in every rollout, and from one command to the next.
    pub fn rate_limits(self, rates: [RangeInclusive<f64>; M]) -> Self {
        Self(ControllerSettings { rate_limits: Some(rates.into()), ..self.0 }, self.1)
    }

    /// A limit that couples the controls, as a function from a control and the state to an allowed
    /// control. It must leave an allowed one as it is. It holds in every rollout and in the command.
    pub fn projection<T: Into<Expr>>(
        self,
        project: impl FnOnce([Expr; M], [Expr; N]) -> [T; M],
    ) -> Self {
        let (function, system) =
            System::unless_failed(self.1, Point::trace(|x, u, _| project(u, x)));
        Self(ControllerSettings { projection: function, ..self.0 }, system)
    }

    /// The seconds that each control takes to reach the plant, which the horizon must exceed. Add
    /// the age of the measured state and the time that a cycle takes.
    pub fn delays(self, seconds: [f64; M]) -> Self {
        Self(ControllerSettings { delays: Some(seconds.into()), ..self.0 }, self.1)
    }

    /// What to command, as a function of the state and the time, when no sampled path is feasible.
    /// The limits still apply. Without it, the controller [escapes](Self::escapes).
    pub fn fallback<T: Into<Expr>>(self, law: impl FnOnce([Expr; N], Expr) -> [T; M]) -> Self {
        let (function, system) =
            System::unless_failed(self.1, Point::trace(|x, _: [_; M], t| law(x, t)));
        Self(ControllerSettings { fallback: function, ..self.0 }, system)
    }

    /// When no sampled path is feasible, whether to send the plan that does least harm, if that
    /// beats the fallback. The status is [`Infeasible`](super::Status::Infeasible) for as long as it
    /// breaks a constraint. The default is to do so unless there is a [`fallback`](Self::fallback).
    pub fn escapes(self, escapes: bool) -> Self {
        Self(ControllerSettings { escapes: Some(escapes), ..self.0 }, self.1)
    }

    /// Searches in rounds until another would end past this time, and commands the best plan so
    /// far. If even one round is too long, later cycles take fewer paths.
    pub fn deadline(self, deadline: Duration) -> Self {
        Self(ControllerSettings { deadline: Some(deadline), ..self.0 }, self.1)
    }

    /// The standard deviation of each control's perturbation, which may be 0, or a root of their
    /// covariance. The default is half of each range, and follows the bounds when they change.
    pub fn noise(self, noise: impl Into<Spread>) -> Self {
        Self(ControllerSettings { noise: Some(noise.into()), ..self.0 }, self.1)
    }

    /// The kind of noise.
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self(ControllerSettings { sampling, ..self.0 }, self.1)
    }

    /// Gives this many paths of each round to plans from
    /// [`set_candidate`](Controller::set_candidate). They start as zeros.
    pub fn candidates(self, candidates: usize) -> Self {
        Self(ControllerSettings { candidates, ..self.0 }, self.1)
    }

    /// How costs become weights. The default is exponential.
    pub fn weights(self, weights: Weights) -> Self {
        Self(ControllerSettings { weights, ..self.0 }, self.1)
    }

    /// A fixed λ in units of cost, or a rule that tunes it in each round, which is the default.
    pub fn temperature(self, temperature: impl Into<Temperature>) -> Self {
        Self(ControllerSettings { temperature: temperature.into(), ..self.0 }, self.1)
    }

    /// γ of Williams et al., in units of cost. At γ = λ the plan pays the prior's full price for
    /// leaving zero; at 0, the default, it pays only what the model's cost charges.
    pub fn control_cost(self, control_cost: f64) -> Self {
        Self(ControllerSettings { control_cost, ..self.0 }, self.1)
    }

    /// The paths in each round. The default is 1,024.
    pub fn samples(self, samples: usize) -> Self {
        Self(ControllerSettings { samples, ..self.0 }, self.1)
    }

    /// The most rounds in a cycle. The default is 1, or with a deadline as many as fit.
    pub fn rounds(self, rounds: usize) -> Self {
        Self(ControllerSettings { rounds: Some(rounds), ..self.0 }, self.1)
    }

    /// Rolls out every path under each of several versions of the model, and scores it by `risk`.
    pub fn ensemble(self, members: &[Member], risk: Risk) -> Self {
        Self(ControllerSettings { ensemble: Some((members.into(), risk)), ..self.0 }, self.1)
    }

    /// Plans for an undisturbed nominal state, and adds feedback that holds the real one near it.
    /// The nominal state moves to the real one when that is better off, when the feedback would
    /// break a constraint, or when any entry is further away than its radius.
    pub fn tube(self, radii: [f64; N]) -> Self {
        Self(ControllerSettings { tube: Some(radii.into()), ..self.0 }, self.1)
    }

    /// The tube's ∂u/∂x. The default is a running mean of the controller's own
    /// [`gain`](Controller::gain), which costs two more rounds for each state.
    pub fn tube_gain(self, gain: [[f64; N]; M]) -> Self {
        Self(ControllerSettings { tube_gain: Some(gain.concat()), ..self.0 }, self.1)
    }

    /// Makes this many independent controllers, which [`step_many`](Controller::step_many) runs in
    /// one call. Each has its own plan and noise, and may have its own parameters and inputs.
    pub fn instances(self, instances: usize) -> Self {
        Self(ControllerSettings { instances, ..self.0 }, self.1)
    }

    /// Where to run. The default is [`Backend::Auto`].
    pub fn backend(self, backend: Backend) -> Self {
        Self(ControllerSettings { backend, ..self.0 }, self.1)
    }

    /// The seed of all noise. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self(ControllerSettings { seed, ..self.0 }, self.1)
    }

    /// Checks the settings and compiles the model.
    pub fn build(self) -> Result<Controller> {
        let system = self.1?;
        self.0.check_all_used()?;
        self.0.build(&system)
    }
}
