//! From a controller's structure to its Programs. All of them put a control through the same
//! limits and the same model, and differ in where it comes from and in what they report.

mod actuator;
mod perturbation;
mod programs;
mod symbols;

pub(crate) use actuator::Actuator;
pub(crate) use perturbation::Perturbation;
pub(crate) use programs::{
    CheckColumns, ControlColumns, HarmColumns, InspectionColumns, SearchColumns,
};
pub(crate) use symbols::ControlSymbols;

use self::actuator::Actuation;
use self::perturbation::Perturbed;
use super::builder::ProgramBuilder;
use super::trajectory::Trajectory;
use super::{Draws, add, subtract};
use crate::error::Result;
use crate::graph::{Expr, Function, Op, Symbols, dot};
use crate::model::{Named, Point, System};

/// Where a Program's controls come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ControlSource {
    /// A mean plan, plus the path's noise.
    Sample,
    /// A given plan, plus any feedback of a tube.
    Plan,
    /// The user's fallback, or zero.
    Fallback,
}

/// The structure of a controller. Its numbers are in the symbols.
#[derive(Clone, Debug)]
pub(crate) struct ControlProblem {
    pub system: System,
    pub steps: usize,
    pub actuator: Actuator,
    pub perturbation: Perturbation,
    pub fallback: Option<Function>,
    pub has_tube: bool,
    /// Whether the problems of one job have data of their own, as instances and members do.
    pub varied: bool,
}

/// One traced step, from the source of its control to the next state.
struct TracedStep<'a> {
    builder: ProgramBuilder,
    symbols: ControlSymbols,
    state: Vec<Expr>,
    /// Empty unless the source is a sample.
    perturbed: Perturbed,
    /// The control before the limits.
    wanted: Vec<Expr>,
    /// The part of it that is the model's own feedback.
    feedback: Vec<Expr>,
    actuation: Actuation,
    trajectory: Trajectory<'a>,
}

/// The distinct names of some parts of a model, in order.
fn names<'a>(parts: impl IntoIterator<Item = &'a Option<Named>>) -> Vec<&'a str> {
    let mut names = vec![];
    for name in parts.into_iter().flatten().flat_map(|part| &part.names) {
        if !names.contains(&name.as_str()) {
            names.push(name.as_str());
        }
    }
    names
}

impl ControlProblem {
    pub fn cost_names(&self) -> Vec<&str> {
        names(self.system.costs())
    }

    pub fn constraint_names(&self) -> Vec<&str> {
        names(self.system.margins())
    }

    /// The controller's data and then the model's, in the places where every Program reads them.
    pub fn symbols(&self) -> Result<(ControlSymbols, Symbols)> {
        let mut table = Symbols::default();
        let symbols = ControlSymbols::declare(self, &mut table)?;
        let laws = [&self.actuator.projection, &self.fallback].into_iter().flatten();
        self.system.declare(laws, &mut table)?;
        Ok((symbols, table))
    }

    fn trace_step(&self, source: ControlSource) -> Result<TracedStep<'_>> {
        let (system, controls) = (&self.system, self.system.controls);
        let (symbols, table) = self.symbols()?;
        let draws = match source {
            ControlSource::Sample => self.perturbation.draws(controls),
            _ => Draws::default(),
        };
        let mut builder = ProgramBuilder::new(table, draws, self.steps);
        let state: Vec<_> = (0..system.states).map(|_| builder.carry_given(|x| x)).collect();
        let dt = symbols.dt.number(0);
        let time = symbols.start_time.number(0) + Expr::leaf(Op::Step) * dt;
        let zeros = vec![Expr::ZERO; controls];
        let before = Point { state: &state, control: &zeros, time };

        let feedback = system.feedback(before);
        let mut perturbed = Perturbed::default();
        let wanted = match (source, &self.fallback) {
            (ControlSource::Sample, _) => {
                perturbed = self.perturbation.draw(&symbols, controls, &mut builder);
                add(&perturbed.sequence, &feedback)
            }
            (ControlSource::Plan, _) => add(&self.tracked_plan(&symbols, &state), &feedback),
            (ControlSource::Fallback, Some(law)) => before.call(law),
            (ControlSource::Fallback, None) => zeros.clone(),
        };

        let wanting = Point { control: &wanted, ..before };
        let is_last_resort = source == ControlSource::Fallback;
        let actuation = self.actuator.send(system, &symbols, wanting, is_last_resort, &mut builder);
        let at = Point { control: &actuation.arriving, ..before };
        let trajectory = Trajectory::follow(system, at, &actuation.change, dt, &mut builder);
        Ok(TracedStep {
            builder,
            symbols,
            state,
            perturbed,
            wanted,
            feedback,
            actuation,
            trajectory,
        })
    }

    /// This step of the given plan, with a tube's feedback.
    fn tracked_plan(&self, symbols: &ControlSymbols, state: &[Expr]) -> Vec<Expr> {
        let mut row = symbols.plan.row(self.system.controls);
        if self.has_tube {
            let error = subtract(state, &symbols.nominal_states.row(state.len()));
            for (control, u) in row.iter_mut().enumerate() {
                let gain = |index| symbols.tube_gain.number(control * state.len() + index);
                *u += dot(&(0..state.len()).map(gain).collect::<Vec<_>>(), &error);
            }
        }
        row
    }
}
