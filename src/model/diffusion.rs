//! Continuous-time models.

use super::{Dynamics, Motion, Point, System};
use crate::error::Result;
use crate::graph::Expr;

/// The process dx = (f + gμ) dt + √α gσ dw, with `N` states and `M` controls, and its cost.
///
/// It moves by Euler–Maruyama steps, x ← x + (f + gu) dt. A path costs ∑ q dt + φ, with q charged
/// before each step. Leave the control out of the cost: the prior already charges ½uᵀ(σσᵀ)⁻¹u.
///
/// Each closure takes the state and the time in seconds, and runs once.
#[derive(Clone, Debug)]
pub struct Diffusion<const N: usize, const M: usize>(Result<System>);

impl<const N: usize, const M: usize> Diffusion<N, M> {
    /// From the drift f and the gain g, which has one row for each state.
    pub fn new<F: Into<Expr>, G: Into<Expr>>(
        drift: impl FnOnce([Expr; N], Expr) -> [F; N],
        gain: impl FnOnce([Expr; N], Expr) -> [[G; M]; N],
    ) -> Self {
        let drift = Point::trace(|x, _: [_; M], t| drift(x, t));
        let gain = Point::trace(|x, _: [_; M], t| gain(x, t).into_iter().flatten());
        let motion = drift.and_then(|drift| Ok(Motion::Diffusion { drift, gain: gain? }));
        Self(System::new(N, M, motion))
    }

    /// Sets the running cost q, per second. Infinity is a wall.
    pub fn cost<T: Into<Expr>>(self, cost: impl FnOnce([Expr; N], Expr) -> T) -> Self {
        let cost = Point::trace(|x, _: [_; M], t| [cost(x, t)]);
        Self(System::with(self.0, |system| &mut system.cost, cost))
    }

    /// Sets the cost φ of the last state.
    pub fn terminal<T: Into<Expr>>(self, cost: impl FnOnce([Expr; N]) -> T) -> Self {
        let cost = Point::trace(|x, _: [_; M], _| [cost(x)]);
        Self(System::with(self.0, |system| &mut system.terminal_cost, cost))
    }

    /// Sets the prior mean μ of the control as a feedback law. A sequence given to
    /// [`SamplerBuilder::prior_mean`](crate::SamplerBuilder::prior_mean) is added to it.
    pub fn prior_mean<T: Into<Expr>>(self, mean: impl FnOnce([Expr; N], Expr) -> [T; M]) -> Self {
        let mean = Point::trace(|x, _: [_; M], t| mean(x, t));
        Self(System::with(self.0, |system| &mut system.prior_mean, mean))
    }
}

impl<const N: usize, const M: usize> Dynamics<N, M> for Diffusion<N, M> {
    fn system(&self) -> Result<&System> {
        self.0.as_ref().map_err(Clone::clone)
    }
}
