//! Discrete-time models.

use super::{Dynamics, Motion, Point, System};
use crate::error::Result;
use crate::graph::Expr;

/// Any step function of `N` states and `M` controls, and its cost.
///
/// Each closure runs once. The time `t` is in seconds.
///
/// ```
/// let slider = pathsum::Model::new(|[x, v], [push], _t| [x + 0.05 * v, v + 0.05 * push])
///     .cost(|[x, _], [push], _t| x * x + 0.01 * push * push)
///     .terminal(|[_, v]| v * v);
/// ```
#[derive(Clone, Debug)]
pub struct Model<const N: usize, const M: usize>(Result<System>);

impl<const N: usize, const M: usize> Model<N, M> {
    /// From the function that takes the state, the control and the time to the next state.
    pub fn new<T: Into<Expr>>(step: impl FnOnce([Expr; N], [Expr; M], Expr) -> [T; N]) -> Self {
        Self(System::new(N, M, Point::trace(step).map(Motion::Discrete)))
    }

    /// Sets the cost charged before each step, on its state and control. Infinity is a wall.
    pub fn cost<T: Into<Expr>>(self, cost: impl FnOnce([Expr; N], [Expr; M], Expr) -> T) -> Self {
        let cost = Point::trace(|x, u, t| [cost(x, u, t)]);
        Self(System::with(self.0, |system| &mut system.cost, cost))
    }

    /// Sets a cost charged on each state that a step reaches, from the second state to the last.
    /// This is the stage cost of most MPPI libraries.
    pub fn arrival_cost<T: Into<Expr>>(self, cost: impl FnOnce([Expr; N], Expr) -> T) -> Self {
        let cost = Point::trace(|x, _: [_; M], t| [cost(x, t)]);
        Self(System::with(self.0, |system| &mut system.arrival_cost, cost))
    }

    /// Sets the cost of the last state.
    pub fn terminal<T: Into<Expr>>(self, cost: impl FnOnce([Expr; N]) -> T) -> Self {
        let cost = Point::trace(|x, _: [_; M], _| [cost(x)]);
        Self(System::with(self.0, |system| &mut system.terminal_cost, cost))
    }

    /// Sets the prior mean of the control as a feedback law. A sequence given to
    /// [`SamplerBuilder::prior_mean`](crate::SamplerBuilder::prior_mean) is added to it.
    pub fn prior_mean<T: Into<Expr>>(self, mean: impl FnOnce([Expr; N], Expr) -> [T; M]) -> Self {
        let mean = Point::trace(|x, _: [_; M], t| mean(x, t));
        Self(System::with(self.0, |system| &mut system.prior_mean, mean))
    }
}

impl<const N: usize, const M: usize> Dynamics<N, M> for Model<N, M> {
    fn system(&self) -> Result<&System> {
        self.0.as_ref().map_err(Clone::clone)
    }
}
