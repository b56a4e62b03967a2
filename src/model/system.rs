//! A model with its sizes as plain numbers: what both kinds of model become.

use super::{Integrator, Named};
use crate::error::{Result, require_count, require_within};
use crate::graph::{Expr, Function, Symbols, dot};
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
    Diffusion { drift: Function, gain: Function, integrator: Integrator },
    /// The next state.
    Discrete(Function),
    /// The state's rate of change.
    Flow(Function, Integrator),
}

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct System {
    pub(crate) states: usize,
    pub(crate) controls: usize,
    pub(crate) motion: Motion,
    /// Charged before each step.
    pub(crate) cost: Option<Named>,
    /// Charged on the state that each step reaches.
    pub(crate) arrival_cost: Option<Named>,
    pub(crate) terminal_cost: Option<Named>,
    /// Takes the change of the control as its control.
    pub(crate) change_cost: Option<Named>,
    pub(crate) constraints: Option<Named>,
    /// Takes the next state as its control.
    pub(crate) step_constraints: Option<Named>,
    pub(crate) ends: Option<Function>,
    pub(crate) prior_mean: Option<Function>,
}

impl System {
    pub(crate) fn new(states: usize, controls: usize, motion: Result<Motion>) -> Result<Self> {
        require_within("the number of states", limits::STATES, states)?;
        require_count("the number of controls", limits::CONTROLS, controls)?;
        Ok(Self {
            states,
            controls,
            motion: motion?,
            cost: None,
            arrival_cost: None,
            terminal_cost: None,
            change_cost: None,
            constraints: None,
            step_constraints: None,
            ends: None,
            prior_mean: None,
        })
    }

    /// Sets one of the optional functions. Errors wait until the model is used, so that a model
    /// is written as one chain of calls.
    pub(crate) fn with<T>(
        system: Result<Self>,
        part: fn(&mut Self) -> &mut Option<T>,
        function: Result<T>,
    ) -> Result<Self> {
        let mut system = system?;
        *part(&mut system) = Some(function?);
        Ok(system)
    }

    pub(crate) fn costs(&self) -> [&Option<Named>; 4] {
        [&self.cost, &self.change_cost, &self.arrival_cost, &self.terminal_cost]
    }

    pub(crate) fn margins(&self) -> [&Option<Named>; 2] {
        [&self.constraints, &self.step_constraints]
    }

    pub(crate) fn is_constrained(&self) -> bool {
        self.margins().into_iter().any(Option::is_some)
    }

    /// Declares all the data that the model and some `more` functions read.
    pub(crate) fn declare<'a>(
        &'a self,
        more: impl IntoIterator<Item = &'a Function>,
        symbols: &mut Symbols,
    ) -> Result<()> {
        let motion = match &self.motion {
            Motion::Diffusion { drift, gain, .. } => vec![drift, gain],
            Motion::Discrete(function) | Motion::Flow(function, _) => vec![function],
        };
        let named = self.costs().into_iter().chain(self.margins()).flatten();
        let plain = [&self.ends, &self.prior_mean].into_iter().flatten().chain(motion);
        for function in named.map(|named| &named.function).chain(plain).chain(more) {
            for symbol in function.symbols.all() {
                symbols.import(&function.symbols, symbol)?;
            }
        }
        Ok(())
    }

    /// The state after one step.
    pub(crate) fn advance(&self, at: Point, dt: Expr) -> Vec<Expr> {
        match &self.motion {
            Motion::Discrete(step) => at.call(step),
            Motion::Flow(rates, integrator) => {
                let rates = |state: &[Expr], time| Point { state, time, ..at }.call(rates);
                integrator.advance(rates, at.state, at.time, dt)
            }
            Motion::Diffusion { drift, gain, integrator } => {
                let rates = |state: &[Expr], time| {
                    let at = Point { state, time, ..at };
                    let (drift, gain) = (at.call(drift), at.call(gain));
                    let pushes = gain.chunks(self.controls).map(|row| dot(row, at.control));
                    drift.into_iter().zip(pushes).map(|(f, push)| f + push).collect()
                };
                integrator.advance(rates, at.state, at.time, dt)
            }
        }
    }

    /// What the running cost is multiplied by in one step.
    pub(crate) fn cost_scale(&self, dt: Expr) -> Expr {
        if let Motion::Diffusion { .. } = self.motion { dt } else { Expr::ONE }
    }

    /// The prior's feedback law, or zeros.
    pub(crate) fn feedback(&self, at: Point) -> Vec<Expr> {
        self.prior_mean.as_ref().map_or_else(|| vec![Expr::ZERO; self.controls], |law| at.call(law))
    }
}
