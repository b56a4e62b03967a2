//! From a controller's structure to its Programs. All of them put a control through the same
//! limits and the same model, and differ in where it comes from and in what they report.

mod actuator;
mod dials;
mod perturbation;

pub(crate) use actuator::Actuator;
pub(crate) use dials::Dials;
pub(crate) use perturbation::Perturbation;

use super::carried::Carried;
use super::course::{Course, unless_broken, unless_lost};
use super::{Draws, Program, add, subtract};
use crate::error::Result;
use crate::graph::{Condition, Expr, Function, Op, Symbols, Trace, dot};
use crate::model::{Named, Point, System};

/// What the plain sum of violations counts for in a search, beside the harm: little, but enough
/// for f32 to resolve where the harm is the same on all paths.
const TIE_BREAK: f64 = 1.0 / 64.0;

/// Where a Program's controls come from, and how its paths are scored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Drive {
    /// The perturbed plan. Columns: those of [`Perturbation`], whose means update the plan.
    Search,
    /// The same paths, to be looked at. Result: the share of clipped controls.
    Sample,
    /// One of those paths, for the host. Results: as for `Trial`, and then the control cost.
    Replay,
    /// The sequence on trial. Results: each cost term, then each constraint's violation.
    Trial,
    /// The user's fallback, or zero. Results: as for `Trial`.
    Fallback,
    /// As `Search`, but scored by harm, or by cost without regard to the constraints.
    Escape,
    /// The sequence on trial, scored by its harm. Results: its violations' sum, and its cost.
    Harm,
}

/// The structure of a controller. Its numbers are in the symbols.
#[derive(Clone, Debug)]
pub(crate) struct Steering {
    pub system: System,
    pub steps: usize,
    pub actuator: Actuator,
    pub perturbation: Perturbation,
    pub fallback: Option<Function>,
    /// Whether a trial adds feedback on its distance from a reference path.
    pub tracks: bool,
    /// Whether the problems of one search have data of their own.
    pub varied: bool,
}

/// The distinct names of some parts of a model, in order.
fn names<'a>(parts: impl IntoIterator<Item = &'a Option<Named>>) -> Vec<&'a str> {
    let mut names = vec![];
    for name in parts.into_iter().flatten().flat_map(|part| &part.names) {
        names.extend((!names.contains(&&**name)).then_some(&**name));
    }
    names
}

impl Steering {
    pub fn cost_names(&self) -> Vec<&str> {
        names(self.system.costs())
    }

    pub fn constraint_names(&self) -> Vec<&str> {
        names(self.system.margins())
    }

    /// The dials and then the model's data, in the places where every Program reads them.
    pub fn symbols(&self) -> Result<(Dials, Symbols)> {
        let mut symbols = Symbols::default();
        let dials = Dials::declare(self, &mut symbols)?;
        let laws = [&self.actuator.projection, &self.fallback].into_iter().flatten();
        self.system.declare(laws, &mut symbols).map(|()| (dials, symbols))
    }

    /// A path's log-weight is minus its score, which is in units of cost. Except in a search, each
    /// step's outputs are the command, and on the host then the command less the model's feedback.
    pub fn lower(&self, drive: Drive) -> Result<Program> {
        let (system, controls, (dials, symbols)) =
            (&self.system, self.system.controls, self.symbols()?);
        let trace = Trace::begin(symbols);
        let is_random =
            matches!(drive, Drive::Search | Drive::Sample | Drive::Replay | Drive::Escape);
        let draws = if is_random { self.perturbation.draws(controls) } else { Draws::default() };
        let mut carried = Carried::new(draws, self.steps);
        let state: Vec<_> = (0..system.states).map(|_| carried.given(|x| x)).collect();
        let (dt, zeros) = (dials.dt.number(0), vec![Expr::ZERO; controls]);
        let time = dials.start_time.number(0) + Expr::leaf(Op::Step) * dt;
        let before = Point { state: &state, control: &zeros, time };

        let feedback = system.feedback(before);
        let drawn = is_random.then(|| self.perturbation.draw(&dials, controls, &mut carried));
        let wanted = match (&drawn, drive) {
            (Some(drawn), _) => add(&drawn.sequence, &feedback),
            (_, Drive::Trial | Drive::Harm) => add(&self.tracking(&dials, &state), &feedback),
            _ => self.fallback.as_ref().map_or(zeros.clone(), |law| before.call(law)),
        };
        let wanting = Point { control: &wanted, ..before };
        let sent =
            self.actuator.send(system, &dials, wanting, drive == Drive::Fallback, &mut carried);
        let at = Point { control: &sent.arriving, ..before };
        let course = Course::follow(system, at, &sent.change, dt, &mut carried);
        let mut outputs = sent.command.clone();
        if drive != Drive::Sample {
            outputs.extend(subtract(&sent.command, &feedback));
        }
        let drawn = drawn.unwrap_or_default();

        let mut ending = match drive {
            Drive::Search | Drive::Sample => {
                let cost = course.cost(self.varied, &mut carried);
                let conflicts = carried.sum(sent.conflict);
                let violation = course.violation(|_| true, &mut carried) + conflicts;
                let score = cost.finite + carried.sum(drawn.control_cost);
                let log_weight = unless_broken(violation, unless_lost(&state, -score));
                vec![cost.or_wall(log_weight, f64::NEG_INFINITY)]
            }
            Drive::Trial | Drive::Fallback | Drive::Replay => {
                self.itemise(&course, sent.conflict, &mut carried)
            }
            Drive::Escape => {
                let harm = course.harm(sent.conflict, &mut carried);
                let ignores_constraints = Condition(dials.ignores_constraints.number(0));
                let score =
                    ignores_constraints.select(harm.cost, harm.lasting + TIE_BREAK * harm.sum);
                vec![unless_lost(&state, -score)]
            }
            Drive::Harm => {
                let harm = course.harm(sent.conflict, &mut carried);
                vec![-harm.lasting, harm.sum, harm.cost]
            }
        };
        match drive {
            Drive::Search | Drive::Escape => {
                ending.extend(drawn.results);
                outputs = drawn.outputs;
            }
            Drive::Sample => {
                let clipped =
                    sent.command.iter().zip(&wanted).map(|(&u, &raw)| Expr::from(u.ne(raw)));
                ending.push(carried.sum(clipped.sum()) / (self.steps * controls) as f64);
            }
            Drive::Replay => ending.push(carried.sum(drawn.control_cost)),
            Drive::Trial | Drive::Fallback | Drive::Harm => {}
        }
        let program = carried.finish(trace, outputs, ending)?;
        Ok(Program { varied: self.varied, ..program })
    }

    /// The sequence on trial, with a tube's feedback.
    fn tracking(&self, dials: &Dials, state: &[Expr]) -> Vec<Expr> {
        let mut sequence = dials.trial.row(self.system.controls);
        if self.tracks {
            let error = subtract(state, &dials.reference.row(state.len()));
            for (control, u) in sequence.iter_mut().enumerate() {
                let gain = |index| dials.gain.number(control * state.len() + index);
                *u += dot(&(0..state.len()).map(gain).collect::<Vec<_>>(), &error);
            }
        }
        sequence
    }

    fn itemise(&self, course: &Course, conflict: Expr, carried: &mut Carried) -> Vec<Expr> {
        let mut ending = vec![Expr::ZERO];
        for name in self.cost_names() {
            let cost = course.named_cost(name, carried);
            ending.push(cost.or_wall(cost.finite, f64::INFINITY));
        }
        let (cost, first) = (ending.iter().copied().sum::<Expr>(), ending.len());
        for name in self.constraint_names() {
            ending.push(course.violation(|term| term == name, carried));
        }
        let violation = ending[first..].iter().copied().sum::<Expr>() + carried.sum(conflict);
        ending[0] = unless_broken(violation, -cost);
        ending
    }
}
