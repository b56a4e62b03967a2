//! Each of a controller's Programs, with the columns that it gives. In all of them, a path's
//! log-weight is minus its score.

use super::{ControlProblem, ControlSource, TracedStep};
use crate::error::Result;
use crate::graph::{Condition, Expr};
use crate::program::trajectory::{dead_if_violated, invalid_if_diverged};
use crate::program::{Column, ColumnList, ColumnTable, Program, subtract};

/// What the plain sum of violations counts for in a search, beside the harm: little, but enough
/// for f32 to resolve where the harm is the same on all paths.
const TIE_BREAK: f64 = 1.0 / 64.0;

/// The columns of a search, whose weighted means update the plan and the noise.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SearchColumns {
    /// For each candidate, 1 on its own path.
    pub candidates: ColumnList,
    /// If the noise adapts, the mean product of each pair of controls' noise, as a lower triangle.
    pub noise_products: ColumnList,
    /// A row of each control's noise for each knot, or without knots for each step.
    pub noise: ColumnTable,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct InspectionColumns {
    /// The share of the path's controls that a limit changed.
    pub clipped: Column,
    /// Those of each step in turn.
    pub commands: ColumnList,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ControlColumns {
    pub commands: ColumnTable,
    /// The commands less the model's own feedback.
    pub plan: ColumnTable,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CheckColumns {
    /// One for each name of a cost term, and one for each name of a constraint.
    pub costs: ColumnList,
    pub violations: ColumnList,
    pub control_cost: Column,
    pub controls: ControlColumns,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct HarmColumns {
    /// The plain sum of the violations.
    pub sum: Column,
    /// The cost, as if there were no constraints or walls.
    pub cost: Column,
    pub controls: ControlColumns,
}

impl ControlProblem {
    /// Sampled paths, scored by their cost.
    pub fn lower_search(&self) -> Result<(Program, SearchColumns)> {
        let mut step = self.trace_step(ControlSource::Sample)?;
        let log_weight = self.log_weight_by_cost(&mut step);
        self.finish_search(step, log_weight)
    }

    /// The same paths, scored by their harm, or by their cost without regard to the constraints.
    pub fn lower_harm_search(&self) -> Result<(Program, SearchColumns)> {
        let mut step = self.trace_step(ControlSource::Sample)?;
        let harm = step.trajectory.harm(step.actuation.conflict, &mut step.builder);
        let ignores_constraints = Condition(step.symbols.ignores_constraints.number(0));
        let score = ignores_constraints.select(harm.cost, harm.lasting + TIE_BREAK * harm.sum);
        let log_weight = invalid_if_diverged(&step.state, -score);
        self.finish_search(step, log_weight)
    }

    /// The paths of a search, with their commands, to be looked at.
    pub fn lower_inspection(&self) -> Result<(Program, InspectionColumns)> {
        let mut step = self.trace_step(ControlSource::Sample)?;
        let log_weight = self.log_weight_by_cost(&mut step);
        let TracedStep { mut builder, actuation, wanted, .. } = step;
        let pairs = actuation.command.iter().zip(&wanted);
        let clipped_in_step = pairs.map(|(&sent, &wanted)| Expr::from(sent.ne(wanted))).sum();
        let share = builder.sum(clipped_in_step) / (self.steps * wanted.len()) as f64;
        let clipped = builder.result(share);
        let (program, [commands]) = builder.finish(log_weight, [&actuation.command])?;
        let columns = InspectionColumns { clipped, commands: commands.into_list() };
        Ok((Program { varied: self.varied, ..program }, columns))
    }

    /// One path for the host, with each cost term and each violation by itself.
    pub fn lower_check(&self, source: ControlSource) -> Result<(Program, CheckColumns)> {
        let mut step = self.trace_step(source)?;
        let (builder, trajectory) = (&mut step.builder, &step.trajectory);
        let mut costs = vec![];
        for name in self.cost_names() {
            let cost = trajectory.named_cost(name, builder);
            costs.push(cost.or_wall(cost.finite, f64::INFINITY));
        }
        let mut violations = vec![];
        for name in self.constraint_names() {
            violations.push(trajectory.violation(|term| term == name, builder));
        }
        let cost: Expr = costs.iter().copied().sum();
        let conflicts = builder.sum(step.actuation.conflict);
        let violation = violations.iter().copied().sum::<Expr>() + conflicts;
        let log_weight = dead_if_violated(violation, -cost);

        let costs = builder.results(&costs);
        let violations = builder.results(&violations);
        let control_cost = builder.sum(step.perturbed.control_cost);
        let control_cost = builder.result(control_cost);
        let (program, controls) = finish_with_controls(step, log_weight)?;
        Ok((program, CheckColumns { costs, violations, control_cost, controls }))
    }

    /// A given plan for the host, scored by its lasting harm.
    pub fn lower_harm_check(&self) -> Result<(Program, HarmColumns)> {
        let mut step = self.trace_step(ControlSource::Plan)?;
        let harm = step.trajectory.harm(step.actuation.conflict, &mut step.builder);
        let sum = step.builder.result(harm.sum);
        let cost = step.builder.result(harm.cost);
        let (program, controls) = finish_with_controls(step, -harm.lasting)?;
        Ok((program, HarmColumns { sum, cost, controls }))
    }

    fn log_weight_by_cost(&self, step: &mut TracedStep) -> Expr {
        let TracedStep { builder, trajectory, .. } = step;
        let cost = trajectory.cost(self.varied, builder);
        let conflicts = builder.sum(step.actuation.conflict);
        let violation = trajectory.violation(|_| true, builder) + conflicts;
        let score = cost.finite + builder.sum(step.perturbed.control_cost);
        let log_weight = dead_if_violated(violation, invalid_if_diverged(&step.state, -score));
        cost.or_wall(log_weight, f64::NEG_INFINITY)
    }

    fn finish_search(
        &self,
        step: TracedStep,
        log_weight: Expr,
    ) -> Result<(Program, SearchColumns)> {
        let TracedStep { mut builder, perturbed, .. } = step;
        let candidates = builder.results(&perturbed.candidate_flags);
        let noise_products = builder.results(&perturbed.noise_products);
        let knots = builder.results(&perturbed.knots).into_rows(self.system.controls);
        let (program, [each_step]) = builder.finish(log_weight, [&perturbed.step_noise])?;
        let noise = if self.perturbation.knots.is_some() { knots } else { each_step };
        let columns = SearchColumns { candidates, noise_products, noise };
        Ok((Program { varied: self.varied, ..program }, columns))
    }
}

fn finish_with_controls(step: TracedStep, log_weight: Expr) -> Result<(Program, ControlColumns)> {
    let command = &step.actuation.command;
    let without_feedback = subtract(command, &step.feedback);
    let (program, [commands, plan]) =
        step.builder.finish(log_weight, [command, &without_feedback])?;
    Ok((program, ControlColumns { commands, plan }))
}
