//! Each of a sampler's Programs, with the columns that it gives.

use super::{Draw, Observation, PathProblem, ScoutSymbols, Span};
use crate::error::Result;
use crate::graph::{Expr, Op, Symbols};
use crate::model::Point;
use crate::program::builder::ProgramBuilder;
use crate::program::trajectory::{Trajectory, dead_if_violated, invalid_if_diverged};
use crate::program::{Column, ColumnTable, Draws, Program, add, subtract};

/// Which means a Program is to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Estimate,
    /// Those of an estimate, and the control sequence. Unless it is `whole`, that leaves out the
    /// proposal's feedback, which will be added to its mean again.
    Iterate {
        whole: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct PathColumns {
    /// S, less the baseline.
    pub cost: Column,
    /// The control that is applied at each step.
    pub controls: ColumnTable,
    /// For each observation, one row, or one for each step.
    pub observed: Vec<ColumnTable>,
    /// The control sequence, if the Program is for an iteration.
    pub sequence: ColumnTable,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ScoutColumns {
    /// 1 if the path, drawn from the proposal, would be heavier than any that a run has counted.
    pub is_uncounted: Column,
    pub sequence: ColumnTable,
}

/// The start of a traced step.
struct TracedStep {
    builder: ProgramBuilder,
    state: Vec<Expr>,
    time: Expr,
    normals: Vec<Expr>,
    no_control: Vec<Expr>,
}

impl TracedStep {
    /// The state and the time, before there is a control.
    fn before(&self) -> Point<'_> {
        Point { state: &self.state, control: &self.no_control, time: self.time }
    }
}

/// What a control leads to.
struct Outcome {
    /// The control, within the bounds.
    control: Vec<Expr>,
    cost: Expr,
    log_weight: Expr,
}

impl PathProblem {
    /// Paths from the proposal.
    pub fn lower(&self, purpose: Purpose) -> Result<(Program, PathColumns)> {
        let mut step = self.begin_step(self.symbols()?);
        let draw = self.draw_from_proposal(&step);
        let wanted = add(&draw.sequence, &self.system.feedback(step.before()));
        let Outcome { control, cost, log_weight } = self.apply(&mut step, wanted, &draw, true);
        let cost = step.builder.result(cost);

        // The columns of a quantity at each step are known only once the Program is finished.
        let (mut each_step, mut once) = (vec![], vec![]);
        for Observation { span, function, .. } in &self.observations {
            let mut value = Point { control: &control, ..step.before() }.call(function)[0];
            if *span == Span::Total {
                value = step.builder.sum(value);
            }
            if *span == Span::EachStep {
                each_step.push(value);
            } else {
                once.push(step.builder.results(&[value]).into_rows(1));
            }
        }
        let sequence = match (purpose, &self.proposal_feedback) {
            (Purpose::Estimate, _) => vec![],
            (Purpose::Iterate { whole: false }, Some(law)) => {
                subtract(&draw.sequence, &step.before().call(law))
            }
            (Purpose::Iterate { .. }, _) => draw.sequence,
        };
        let (program, [controls, table, sequence]) =
            step.builder.finish(log_weight, [&control, &each_step, &sequence])?;

        let mut each_step = (0..each_step.len()).map(|entry| table.select(entry));
        let mut once = once.into_iter();
        let observed = self.observations.iter().filter_map(|observation| match observation.span {
            Span::EachStep => each_step.next(),
            Span::Total | Span::End => once.next(),
        });
        Ok((program, PathColumns { cost, controls, observed: observed.collect(), sequence }))
    }

    /// Nothing but the weight. The carried values after the state are added to the first control,
    /// so that Z can be differentiated by it.
    pub fn lower_sensitivity(&self) -> Result<Program> {
        let mut step = self.begin_step(self.symbols()?);
        let draw = self.draw_from_proposal(&step);
        let mut wanted = add(&draw.sequence, &self.system.feedback(step.before()));
        wanted.iter_mut().for_each(|u| *u += step.builder.carry_given(|_| Expr::ZERO));
        // A test of the last state would count as a jump, and rule derivatives out.
        let outcome = self.apply(&mut step, wanted, &draw, false);
        let (program, []) = step.builder.finish(outcome.log_weight, [])?;
        Ok(program)
    }

    /// Paths with the prior's noise around a mean of their own.
    pub fn lower_scouts(&self) -> Result<(Program, ScoutSymbols, ScoutColumns)> {
        let mut table = self.symbols()?;
        let scout = ScoutSymbols::declare(&mut table, self.system.controls)?;
        let mut step = self.begin_step(table);
        let draw = self.draw(scout.mean.row(self.system.controls), None, &step.normals);
        let wanted = add(&draw.sequence, &self.system.feedback(step.before()));
        let outcome = self.apply(&mut step, wanted, &draw, true);

        let log_ratio = self.log_ratio_of(step.before(), &draw.sequence);
        let under_proposal =
            step.builder.sum(log_ratio) - outcome.cost * self.inverse_temperature();
        let is_counted = under_proposal.le(scout.heaviest.number(0));
        let is_uncounted = step.builder.result(is_counted.select(0.0, 1.0));
        let (program, [sequence]) = step.builder.finish(outcome.log_weight, [&draw.sequence])?;
        Ok((program, scout, ScoutColumns { is_uncounted, sequence }))
    }

    fn begin_step(&self, table: Symbols) -> TracedStep {
        let (states, controls) = (self.system.states, self.system.controls);
        let draws = Draws { per_step: controls, ..Draws::default() };
        let mut builder = ProgramBuilder::new(table, draws, self.steps);
        let normals = Expr::arguments(0..controls);
        let state = (0..states).map(|_| builder.carry_given(|x| x)).collect();
        let (dt, step) = (self.settings.dt.number(0), Expr::leaf(Op::Step));
        let time = self.settings.start_time.number(0) + step * dt;
        TracedStep { builder, state, time, normals, no_control: vec![Expr::ZERO; controls] }
    }

    fn draw_from_proposal(&self, step: &TracedStep) -> Draw {
        let before = step.before();
        self.draw(self.proposal_mean(before), self.proposal_noise(before), &step.normals)
    }

    fn inverse_temperature(&self) -> Expr {
        self.settings.sharpness.number(0) / self.settings.alpha.number(0)
    }

    /// Clamps a control, moves the state by it, and weighs the path.
    fn apply(
        &self,
        step: &mut TracedStep,
        mut control: Vec<Expr>,
        draw: &Draw,
        tests_last_state: bool,
    ) -> Outcome {
        let (settings, builder) = (&self.settings, &mut step.builder);
        if self.bounded {
            for (j, u) in control.iter_mut().enumerate() {
                *u = u.clamp(settings.low.number(j), settings.high.number(j));
            }
        }
        let mut change = control.clone();
        if self.system.change_cost.is_some() {
            change = control.iter().map(|&u| u - builder.carry(|_| u)).collect();
        }
        let at = Point { state: &step.state, control: &control, time: step.time };
        let trajectory =
            Trajectory::follow(&self.system, at, &change, settings.dt.number(0), builder);

        let cost = trajectory.cost(false, builder);
        let violation = trajectory.violation(|_| true, builder);
        let inverse_temperature = self.inverse_temperature();
        let mut log_weight = builder.sum(draw.log_ratio) - cost.finite * inverse_temperature;
        if tests_last_state {
            log_weight = invalid_if_diverged(&step.state, log_weight);
        }
        let log_weight = cost.or_wall(dead_if_violated(violation, log_weight), f64::NEG_INFINITY);
        Outcome { control, cost: cost.finite, log_weight }
    }
}
