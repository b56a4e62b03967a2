//! From a wanted control to the command that may be sent, and to the control that reaches the
//! plant. Rollouts and the real command both come from here, so they obey the same limits.

use super::ControlSymbols;
use crate::graph::{Expr, Function, Op};
use crate::model::{Delay, Point, System};
use crate::program::builder::{Carried, ProgramBuilder};
use crate::program::subtract;

/// A smaller correction than this share of the control is rounding.
const ROUNDING: f64 = 1e-5;

#[derive(Clone, Debug)]
pub(crate) struct Actuator {
    pub has_rate_limits: bool,
    pub projection: Option<Function>,
    /// One for each control, or none.
    pub delays: Vec<Delay>,
    /// The steps until the next cycle, for which the plant keeps the first command.
    pub held_steps: usize,
}

pub(super) struct Actuation {
    pub command: Vec<Expr>,
    /// The command less the one before, where anything needs it.
    pub change: Vec<Expr>,
    /// What acts on the plant in this step.
    pub arriving: Vec<Expr>,
    /// Above 0 where the bounds or the rates pushed the command out of the projection's set.
    pub conflict: Expr,
}

impl Actuator {
    /// How many steps of past commands are still on their way.
    pub fn steps_back(&self) -> usize {
        self.delays.iter().map(|delay| delay.steps_back()).max().unwrap_or(0)
    }

    /// With `last_resort`, whatever the user's functions fail to give is replaced by a number.
    pub(super) fn send(
        &self,
        system: &System,
        symbols: &ControlSymbols,
        wanting: Point,
        last_resort: bool,
        builder: &mut ProgramBuilder,
    ) -> Actuation {
        let controls = system.controls;
        let limits = Limits { actuator: self, symbols, at: wanting, last_resort };
        let wanted = limits.or_else(wanting.control.to_vec(), &vec![Expr::ZERO; controls]);
        let limit = |previous: &[Expr]| {
            let command = limits.apply(&wanted, previous);
            let step = Expr::leaf(Op::Step);
            if self.held_steps == 1 {
                return command;
            }
            let is_held = step.gt(0.0) & step.lt(self.held_steps as f64);
            each(&command, |j, u| is_held.select(previous[j], u))
        };
        let last: Vec<_> = (0..controls).map(|j| symbols.last_command.number(j)).collect();
        let Carried { before: previous, after: command } =
            if self.has_rate_limits || system.change_cost.is_some() || self.held_steps > 1 {
                builder.carry_from(&last, limit)
            } else {
                Carried { before: last.clone(), after: limit(&last) }
            };

        let mut conflict = Expr::ZERO;
        if self.projection.is_some() {
            let outside = limits.outside(&command);
            conflict = outside - ROUNDING * size(&command);
            if self.has_rate_limits {
                // A plant that starts outside the set is not at fault while it comes back.
                let distance = builder.carry_from(&[limits.outside(&last)], |_| vec![outside]);
                conflict -= distance.before[0] + ROUNDING * size(&previous);
            }
            conflict = conflict.max(0.0);
        }

        let mut arriving = command.clone();
        for (j, &delay) in self.delays.iter().enumerate().filter(|(_, delay)| delay.0 > 0.0) {
            let length = delay.steps_back();
            let past: Vec<_> =
                (0..length).map(|back| symbols.past_commands.number(back * controls + j)).collect();
            let shift = |line: &[Expr]| [&[command[j]], &line[..length - 1]].concat();
            let line = builder.carry_from(&past, shift).before;
            arriving[j] =
                delay.arriving(|back| if back == 0 { command[j] } else { line[back - 1] });
        }
        Actuation { change: subtract(&command, &previous), command, arriving, conflict }
    }
}

struct Limits<'a> {
    actuator: &'a Actuator,
    symbols: &'a ControlSymbols,
    at: Point<'a>,
    last_resort: bool,
}

fn each(values: &[Expr], function: impl Fn(usize, Expr) -> Expr) -> Vec<Expr> {
    values.iter().enumerate().map(|(j, &u)| function(j, u)).collect()
}

fn size(values: &[Expr]) -> Expr {
    values.iter().map(|u| u.abs()).sum()
}

impl Limits<'_> {
    /// Rates come last, so that a bound which is cut while running
    /// is approached as fast as they allow.
    fn apply(&self, wanted: &[Expr], previous: &[Expr]) -> Vec<Expr> {
        let mut allowed = self.project(&self.bound(wanted));
        if self.actuator.projection.is_none() {
            return self.limit_rates(&allowed, previous);
        }
        if self.actuator.has_rate_limits {
            // A straight move stays in a convex set. In another, the projection may lengthen the
            // move, and it is shortened by as much.
            let target = self.bound(&allowed);
            let along = |share: Expr| {
                each(previous, |j, from| {
                    share.lt(1.0).select(from + share * (target[j] - from), target[j])
                })
            };
            let share = self.share_of_move(&target, previous);
            let trial = self.project(&along(share));
            allowed = self.project(&along(share * self.share_of_move(&trial, previous)));
        }
        self.limit_rates(&self.bound(&allowed), previous)
    }

    /// How far the projection would move a control.
    fn outside(&self, control: &[Expr]) -> Expr {
        size(&subtract(&self.project(control), control))
    }

    fn or_else(&self, values: Vec<Expr>, stand_ins: &[Expr]) -> Vec<Expr> {
        if self.last_resort {
            each(&values, |j, u| u.is_finite().select(u, stand_ins[j]))
        } else {
            values
        }
    }

    fn bound(&self, control: &[Expr]) -> Vec<Expr> {
        each(control, |j, u| u.clamp(self.symbols.low.number(j), self.symbols.high.number(j)))
    }

    fn project(&self, control: &[Expr]) -> Vec<Expr> {
        let Some(projection) = &self.actuator.projection else { return control.to_vec() };
        self.or_else(Point { control, ..self.at }.call(projection), control)
    }

    /// The least and the most that a control may change by in this step.
    fn reach(&self, control: usize) -> [Expr; 2] {
        let ControlSymbols { dt, first_interval, fall, rise, .. } = self.symbols;
        let interval = Expr::leaf(Op::Step).gt(0.0).select(dt.number(0), first_interval.number(0));
        [fall, rise].map(|rate| rate.number(control) * interval)
    }

    fn limit_rates(&self, control: &[Expr], previous: &[Expr]) -> Vec<Expr> {
        if !self.actuator.has_rate_limits {
            return control.to_vec();
        }
        each(control, |j, u| {
            let [fall, rise] = self.reach(j);
            u.clamp(previous[j] + fall, previous[j] + rise)
        })
    }

    /// The share of the way to `target` that the rates allow.
    fn share_of_move(&self, target: &[Expr], previous: &[Expr]) -> Expr {
        let shares = each(&subtract(target, previous), |j, change| {
            let [fall, rise] = self.reach(j);
            let allowed = change.clamp(fall, rise);
            allowed.eq(change).select(1.0, allowed / change)
        });
        shares.into_iter().fold(Expr::ONE, Expr::min)
    }
}
