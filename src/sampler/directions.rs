//! The directions whose slopes make up a gradient.

use super::Sampler;
use crate::error::{Error, Result};
use crate::graph::{Function, Id, Interpreter};
use crate::program::{Anchors, PathProblem, Program};

/// What a model's operations say of its derivatives, whose mean misses every jump.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Smoothness {
    Smooth,
    /// It has no jump as such, but may be steep enough somewhere to act as one.
    Unknown,
    Jumps,
}

impl Smoothness {
    fn of(program: &Program) -> Self {
        if program.can_jump() {
            Self::Jumps
        } else if program.can_nearly_jump() {
            Self::Unknown
        } else {
            Self::Smooth
        }
    }
}

/// What every gradient of one problem starts from.
pub(super) struct GradientSetup {
    carried: usize,
    anchors: Anchors,
    smoothness: Smoothness,
    /// The outputs of [`PathProblem::control_formula`], and their interpreter.
    outputs: Vec<Id>,
    interpreter: Interpreter,
}

impl GradientSetup {
    fn new(problem: &PathProblem) -> Result<Self> {
        let program = problem.lower_sensitivity()?;
        let Function { graph, outputs, .. } = problem.control_formula()?;
        let interpreter = Interpreter::new(&graph, outputs.iter().copied());
        Ok(Self {
            carried: program.carried(),
            anchors: Anchors::of(&program),
            smoothness: Smoothness::of(&program),
            outputs,
            interpreter,
        })
    }
}

/// The slopes to find, as directions among a Program's carried values.
pub(super) struct Directions {
    pub start: Vec<f64>,
    /// How large each entry of the start is in f32, which rounds it in proportion.
    pub sizes: Vec<f64>,
    /// One for each entry of the state, and then one for each control.
    pub along: Vec<Vec<f64>>,
    pub prior_mean: Vec<f64>,
    pub smoothness: Smoothness,
}

impl Directions {
    /// Two starts, a step ahead and a step behind.
    pub fn either_side(&self, direction: usize, step: f64) -> Vec<f64> {
        let side = |step: f64| {
            self.start.iter().zip(&self.along[direction]).map(move |(x, v)| x + step * v)
        };
        side(step).chain(side(-step)).collect()
    }
}

impl Sampler {
    pub(super) fn directions(&mut self, state: &[f64]) -> Result<Directions> {
        let setup = match &mut self.cache.gradient_setup {
            Some(setup) => setup,
            empty => empty.insert(GradientSetup::new(&self.problem)?),
        };
        let (carried, smoothness) = (setup.carried, setup.smoothness);
        let GradientSetup { anchors, outputs, interpreter, .. } = setup;
        interpreter.prepare(self.symbols.scope());
        interpreter.evaluate(self.symbols.scope(), 0, state);
        let values: Vec<_> = outputs.iter().map(|&id| interpreter[id]).collect();
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Error::NotFinite("the gain or the prior mean at the start".into()));
        }
        let sizes =
            (0..carried).map(|i| state.get(i).map_or(0.0, |&x| anchors.size(i, x))).collect();
        let place = |first: usize, values: &[f64]| {
            let mut all = vec![0.0; carried];
            all[first..first + values.len()].copy_from_slice(values);
            all
        };
        let (prior_mean, rows) = values.split_at(self.controls());
        let first = if self.problem.has_gain() { 0 } else { state.len() };
        let for_controls = rows.chunks(rows.len() / self.controls()).map(|row| place(first, row));
        let along = (0..state.len()).map(|axis| place(axis, &[1.0])).chain(for_controls).collect();
        Ok(Directions {
            start: place(0, state),
            sizes,
            along,
            prior_mean: prior_mean.into(),
            smoothness,
        })
    }
}
