//! Discrete-time models.

use super::parts::common_parts;
use super::{Dynamics, Integrator, Motion, Named, Point, System, Terms};
use crate::error::{Result, require_positive};
use crate::graph::{Condition, Expr};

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
        Self(Point::trace(step).and_then(|step| System::new(N, M, Motion::Discrete(step))))
    }

    /// From the function that gives the state's rate of change, which `integrator` follows through
    /// each step. Costs are still per step.
    pub fn continuous<T: Into<Expr>>(
        rates: impl FnOnce([Expr; N], [Expr; M], Expr) -> [T; N],
        integrator: Integrator,
    ) -> Self {
        Self(
            Point::trace(rates)
                .and_then(|rates| System::new(N, M, Motion::Flow(rates, integrator))),
        )
    }

    /// Says that the step function moves the state on by this many seconds. A controller, a
    /// sampler or a simulator with another `dt` is then refused.
    pub fn dt(self, seconds: f64) -> Self {
        let checked = require_positive("the model's dt", seconds).map(|()| seconds);
        Self(System::with(self.0, |system| &mut system.dt, checked))
    }

    /// Sets the cost charged before each step, on its state and control. Infinity is a wall.
    pub fn cost<T: Terms>(self, cost: impl FnOnce([Expr; N], [Expr; M], Expr) -> T) -> Self {
        Self(System::with(self.0, |system| &mut system.cost, Named::costs("cost", cost)))
    }

    /// Sets a cost charged on each state that a step reaches, from the second state to the last.
    /// This is the stage cost of most MPPI libraries.
    pub fn arrival_cost<T: Terms>(self, cost: impl FnOnce([Expr; N], Expr) -> T) -> Self {
        let cost = Named::costs("arrival_cost", |x, _: [_; M], t| cost(x, t));
        Self(System::with(self.0, |system| &mut system.arrival_cost, cost))
    }
}

common_parts!(Model);
