//! Continuous-time models.

use super::parts::common_parts;
use super::{Dynamics, Integrator, Motion, Named, Point, System, Terms};
use crate::error::Result;
use crate::graph::{Condition, Expr};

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
        let integrator = Integrator::Euler(1);
        let motion =
            drift.and_then(|drift| Ok(Motion::Diffusion { drift, gain: gain?, integrator }));
        Self(motion.and_then(|motion| System::new(N, M, motion)))
    }

    /// Sets the running cost q, per second. Infinity is a wall.
    pub fn cost<T: Terms>(self, cost: impl FnOnce([Expr; N], Expr) -> T) -> Self {
        let cost = Named::costs("cost", |x, _: [_; M], t| cost(x, t));
        Self(System::with(self.0, |system| &mut system.cost, cost))
    }

    /// Follows ẋ = f + gu through each step with this, in place of one Euler step.
    pub fn integrator(self, chosen: Integrator) -> Self {
        Self(self.0.and_then(|mut system| {
            if let Motion::Diffusion { integrator, .. } = &mut system.motion {
                *integrator = chosen.check()?;
            }
            Ok(system)
        }))
    }
}

common_parts!(Diffusion);
