//! Taking a step along a differential equation.

use serde::{Deserialize, Serialize};

use crate::error::{Result, require_count};
use crate::graph::{Expr, has_failed};
use crate::limits;

/// How a continuous model moves through one step, during which the control is held. The number is
/// that of the equal substeps, each of which repeats the model's arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Integrator {
    /// Euler's method, of the first order.
    Euler(usize),
    /// The classical Runge–Kutta method, of the fourth order, with four evaluations a substep.
    Rk4(usize),
}

impl Integrator {
    pub(super) fn check(self) -> Result<Self> {
        let (Self::Euler(substeps) | Self::Rk4(substeps)) = self;
        require_count("the number of substeps", limits::SUBSTEPS, substeps).map(|()| self)
    }

    pub(super) fn advance(
        self,
        rates: impl Fn(&[Expr], Expr) -> Vec<Expr>,
        state: &[Expr],
        time: Expr,
        dt: Expr,
    ) -> Vec<Expr> {
        let (Self::Euler(substeps) | Self::Rk4(substeps)) = self;
        let h = dt / substeps as f64;
        let along = |x: &[Expr], slope: &[Expr], length: Expr| -> Vec<Expr> {
            x.iter().zip(slope).map(|(&x, &slope)| x + slope * length).collect()
        };
        (0..substeps).fold(state.to_vec(), |x, substep| {
            if has_failed() {
                return x;
            }
            let t = time + h * substep as f64;
            let first = rates(&x, t);
            if self == Self::Euler(substeps) {
                return along(&x, &first, h);
            }
            let second = rates(&along(&x, &first, h / 2.0), t + h / 2.0);
            let third = rates(&along(&x, &second, h / 2.0), t + h / 2.0);
            let fourth = rates(&along(&x, &third, h), t + h);
            let sum = |i: usize| first[i] + fourth[i] + 2.0 * (second[i] + third[i]);
            along(&x, &(0..x.len()).map(sum).collect::<Vec<_>>(), h / 6.0)
        })
    }
}
