//! A model with its sizes as plain numbers: what both kinds of model become.

use crate::error::{Result, require_count};
use crate::graph::{Expr, Function, dot};
use crate::limits;

/// A model with `N` states and `M` controls: a [`Diffusion`](super::Diffusion) or a
/// [`Model`](super::Model).
pub trait Dynamics<const N: usize, const M: usize> {
    #[doc(hidden)]
    fn system(&self) -> Result<&System>;
}

/// The arguments of every function of a model.
#[derive(Clone, Copy)]
pub(crate) struct Point<'a> {
    pub state: &'a [Expr],
    pub control: &'a [Expr],
    pub time: Expr,
}

impl Point<'_> {
    pub fn trace<const N: usize, const M: usize, T: Into<Expr>, I: IntoIterator<Item = T>>(
        body: impl FnOnce([Expr; N], [Expr; M], Expr) -> I,
    ) -> Result<Function> {
        Function::trace(N + M + 1, |args| {
            let (state, control) = (std::array::from_fn(|i| args[i]), |j| args[N + j]);
            let outputs = body(state, std::array::from_fn(control), args[N + M]);
            outputs.into_iter().map(Into::into).collect()
        })
    }

    pub fn arguments(self) -> Vec<Expr> {
        [self.state, self.control, &[self.time]].concat()
    }

    pub fn call(self, function: &Function) -> Vec<Expr> {
        function.call(&self.arguments())
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Motion {
    /// f, and g row by row. Running costs are per second.
    Diffusion { drift: Function, gain: Function },
    /// The next state. Running costs are per step.
    Discrete(Function),
}

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct System {
    pub(crate) states: usize,
    pub(crate) controls: usize,
    pub(crate) motion: Motion,
    /// Charged before each step.
    pub(crate) cost: Option<Function>,
    /// Charged on the state that each step reaches.
    pub(crate) arrival_cost: Option<Function>,
    pub(crate) terminal_cost: Option<Function>,
    pub(crate) prior_mean: Option<Function>,
}

impl System {
    pub(crate) fn new(states: usize, controls: usize, motion: Result<Motion>) -> Result<Self> {
        require_count("the number of states", limits::STATES, states)?;
        require_count("the number of controls", limits::CONTROLS, controls)?;
        let (cost, arrival_cost, terminal_cost, prior_mean) = (None, None, None, None);
        let motion = motion?;
        Ok(Self { states, controls, motion, cost, arrival_cost, terminal_cost, prior_mean })
    }

    /// Sets one of the optional functions. Errors wait until the model is used, so that a model
    /// is written as one chain of calls.
    pub(crate) fn with(
        system: Result<Self>,
        part: fn(&mut Self) -> &mut Option<Function>,
        function: Result<Function>,
    ) -> Result<Self> {
        let mut system = system?;
        *part(&mut system) = Some(function?);
        Ok(system)
    }

    /// The state after one step.
    pub(crate) fn advance(&self, at: Point, dt: Expr) -> Vec<Expr> {
        match &self.motion {
            Motion::Discrete(step) => at.call(step),
            Motion::Diffusion { drift, gain } => {
                let (drift, gain) = (at.call(drift), at.call(gain));
                let push = |i: usize| dot(&gain[i * self.controls..][..self.controls], at.control);
                (0..self.states).map(|i| at.state[i] + (drift[i] + push(i)) * dt).collect()
            }
        }
    }

    /// What the running cost is multiplied by in one step.
    pub(crate) fn cost_scale(&self, dt: Expr) -> Expr {
        match self.motion {
            Motion::Diffusion { .. } => dt,
            Motion::Discrete(_) => Expr::ONE,
        }
    }
}
