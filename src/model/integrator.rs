//! Taking a step along a differential equation.

use serde::{Deserialize, Serialize};

use super::Point;
use crate::error::{Result, require_count};
use crate::graph::{Expr, has_failed};
use crate::limits;

/// How a continuous model moves through one step, during which the control is held. The number is
/// that of the equal substeps, each of which repeats the model's arithmetic. Constraints and walls
/// hold after every substep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Integrator {
    /// Euler's method, of the first order.
    Euler(usize),
    /// The classical Runge–Kutta method, of the fourth order, with four evaluations a substep.
    Rk4(usize),
}

/// One step of a model.
pub(crate) struct Step {
    /// The state and the time after each substep but the last.
    pub between: Vec<(Vec<Expr>, Expr)>,
    pub next: Vec<Expr>,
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
    ) -> Step {
        let (Self::Euler(substeps) | Self::Rk4(substeps)) = self;
        let h = dt / substeps as f64;
        let along = |x: &[Expr], slope: &[Expr], length: Expr| -> Vec<Expr> {
            x.iter().zip(slope).map(|(&x, &slope)| x + slope * length).collect()
        };
        let substep = |x: &[Expr], t: Expr| {
            let first = rates(x, t);
            if self == Self::Euler(substeps) {
                return along(x, &first, h);
            }
            let second = rates(&along(x, &first, h / 2.0), t + h / 2.0);
            let third = rates(&along(x, &second, h / 2.0), t + h / 2.0);
            let fourth = rates(&along(x, &third, h), t + h);
            let sum = |i: usize| first[i] + fourth[i] + 2.0 * (second[i] + third[i]);
            along(x, &(0..x.len()).map(sum).collect::<Vec<_>>(), h / 6.0)
        };
        let mut step = Step { between: vec![], next: state.to_vec() };
        for number in (0..substeps).take_while(|_| !has_failed()) {
            let t = time + h * number as f64;
            if number > 0 {
                step.between.push((step.next.clone(), t));
            }
            step.next = substep(&step.next, t);
        }
        step
    }
}

impl Step {
    /// The points inside the step that starts `at` a point, under the same control.
    pub fn inner_points<'a>(&'a self, at: Point<'a>) -> impl Iterator<Item = Point<'a>> {
        let points =
            self.between.iter().map(move |(state, time)| Point { state, time: *time, ..at });
        points.take_while(|_| !has_failed())
    }
}
