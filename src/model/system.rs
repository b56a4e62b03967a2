//! A model with its sizes as plain numbers: what both kinds of model become.

use super::{Integrator, Named, Step};
use crate::error::{Error, Result, require_count, require_positive, require_within};
use crate::graph::{Expr, Function, Symbols, dot};
use crate::limits;

/// A model with `N` states and `M` controls: a [`Diffusion`](super::Diffusion) or a
/// [`Model`](super::Model).
pub trait Dynamics<const N: usize, const M: usize> {
    /// The model with its sizes as plain numbers, or the first mistake in it.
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
            let state = std::array::from_fn(|i| args[i]);
            let control = |j| args[N + j];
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

/// How a [`System`] moves.
#[derive(Clone, Debug)]
pub enum Motion {
    /// As a [`Diffusion`](super::Diffusion), whose running cost is per second.
    Diffusion {
        /// f.
        drift: Function,
        /// g, row by row.
        gain: Function,
        /// What follows f + gu through a step.
        integrator: Integrator,
    },
    /// By a function that gives the next state.
    Discrete(Function),
    /// By a function that gives the state's rate of change.
    Flow(Function, Integrator),
}

/// A model whose sizes are plain numbers. Each part is that of a [`Model`](super::Model), as a
/// function of the state, the control and the time, whether or not it reads them all.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct System {
    /// The entries of the state.
    pub states: usize,
    /// The entries of the control.
    pub controls: usize,
    /// The dynamics.
    pub motion: Motion,
    /// Charged before each step.
    pub cost: Option<Named>,
    /// Charged on the state that each step reaches.
    pub arrival_cost: Option<Named>,
    /// Charged on the last state.
    pub terminal: Option<Named>,
    /// Takes the change of the control as its control.
    pub change_cost: Option<Named>,
    /// Margins on each state reached.
    pub constraints: Option<Named>,
    /// Margins on each step, which take the whole next state in place of the control.
    pub step_constraints: Option<Named>,
    /// 1 where a path ends, and 0 elsewhere.
    pub ends_when: Option<Function>,
    /// The prior's feedback law.
    pub prior_mean: Option<Function>,
    /// The seconds that a step takes, if that is written into the dynamics.
    pub dt: Option<f64>,
}

impl System {
    /// With no cost yet.
    pub fn new(states: usize, controls: usize, motion: Motion) -> Result<Self> {
        let system = Self {
            states,
            controls,
            motion,
            cost: None,
            arrival_cost: None,
            terminal: None,
            change_cost: None,
            constraints: None,
            step_constraints: None,
            ends_when: None,
            prior_mean: None,
            dt: None,
        };
        system.check().map(|()| system)
    }

    /// Checks that every part has the sizes of the whole. Whatever is built from it does so too.
    pub fn check(&self) -> Result<()> {
        let Self { states, controls, .. } = *self;
        require_within("the number of states", limits::STATES, states)?;
        require_count("the number of controls", limits::CONTROLS, controls)?;
        if let Some(dt) = self.dt {
            require_positive("the model's dt", dt)?;
        }
        match &self.motion {
            Motion::Diffusion { drift, gain, integrator } => {
                self.check_part("the drift", Some(drift), states)?;
                self.check_part("the gain", Some(gain), states * controls)?;
                integrator.check()?;
            }
            Motion::Discrete(step) => self.check_part("the step", Some(step), states)?,
            Motion::Flow(rates, integrator) => {
                self.check_part("the rates", Some(rates), states)?;
                integrator.check()?;
            }
        }
        for Named { names, function } in
            self.costs().into_iter().chain([&self.constraints]).flatten()
        {
            self.check_part("a cost or a constraint", Some(function), names.len())?;
        }
        if let Some(Named { names, function }) = &self.step_constraints {
            function.check("the step constraints", 2 * states + 1, names.len())?;
        }
        self.check_part("ends_when", self.ends_when.as_ref(), 1)?;
        self.check_part("the prior mean", self.prior_mean.as_ref(), controls)
    }

    /// Checks that the model can take steps of `dt` seconds.
    pub(crate) fn check_dt(&self, dt: f64) -> Result<()> {
        require_positive("dt", dt)?;
        match self.dt {
            // The tolerance lets through a dt that has been rounded to f32.
            Some(own) if (own - dt).abs() > 1e-6 * own => Err(Error::Model(format!(
                "its steps take {own} s, but dt is {dt} s; give both the same length"
            ))),
            _ => Ok(()),
        }
    }

    /// Checks a function of the state, the control and the time.
    pub(crate) fn check_part(
        &self,
        name: &str,
        part: Option<&Function>,
        results: usize,
    ) -> Result<()> {
        part.map_or(Ok(()), |part| part.check(name, self.states + self.controls + 1, results))
    }

    pub(crate) fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        let motion = match &mut self.motion {
            Motion::Diffusion { drift, gain, .. } => vec![drift, gain],
            Motion::Discrete(function) | Motion::Flow(function, _) => vec![function],
        };
        let costs =
            [&mut self.cost, &mut self.change_cost, &mut self.arrival_cost, &mut self.terminal];
        let named = costs.into_iter().chain([&mut self.constraints, &mut self.step_constraints]);
        let plain = [&mut self.ends_when, &mut self.prior_mean].into_iter().flatten();
        named.flatten().map(|named| &mut named.function).chain(plain).chain(motion)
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

    /// Passes on a function of a builder, or else puts its error in place of the model, unless an
    /// earlier one is there.
    pub(crate) fn keep_error<T>(system: &mut Result<Self>, traced: Result<T>) -> Option<T> {
        if let (Ok(_), Err(error)) = (&system, &traced) {
            *system = Err(error.clone());
        }
        traced.ok()
    }

    pub(crate) fn costs(&self) -> [&Option<Named>; 4] {
        [&self.cost, &self.change_cost, &self.arrival_cost, &self.terminal]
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
        let plain = [&self.ends_when, &self.prior_mean].into_iter().flatten().chain(motion);
        for function in named.map(|named| &named.function).chain(plain).chain(more) {
            for symbol in function.symbols.all() {
                symbols.import(&function.symbols, symbol)?;
            }
        }
        Ok(())
    }

    pub(crate) fn advance(&self, at: Point, dt: Expr) -> Step {
        match &self.motion {
            Motion::Discrete(step) => Step { between: vec![], next: at.call(step) },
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

    /// Each constraint's least margin inside a step, if the step has substeps.
    pub(crate) fn margins_inside(&self, step: &Step, at: Point) -> Option<Vec<Expr>> {
        let constraints = &self.constraints.as_ref()?.function;
        let margins = step.inner_points(at).map(|point| point.call(constraints));
        margins.reduce(|least, more| least.into_iter().zip(more).map(|(a, b)| a.min(b)).collect())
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
