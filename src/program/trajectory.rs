//! A model's trajectory under given controls: its motion, its end, its costs and its constraints.

use super::builder::ProgramBuilder;
use super::cost::{Cost, may_compute_infinity};
use crate::graph::{Condition, Expr, Op};
use crate::model::{Named, Point, Step, System};

/// One step of a model, from which sums over the whole path can be drawn. Each sum is for the
/// Program's ending, and takes the terms whose names pass a test.
pub(super) struct Trajectory<'a> {
    /// In the order of [`System::costs`].
    costs: [Vec<(&'a str, Cost)>; 4],
    constraints: Vec<Shortfall<'a>>,
    /// The path ended at an earlier state.
    has_ended: Condition,
    /// It ends here, or has ended.
    stays: Condition,
}

/// By how much one constraint is broken.
struct Shortfall<'a> {
    name: &'a str,
    /// At the state that the step starts from, which the step before arrived at.
    on_arrival: Expr,
    /// On the way to the next state.
    in_step: Expr,
}

/// How badly a path breaks its constraints. A wall counts as a violation of 1.
pub(super) struct Harm {
    /// The sum over the steps of each constraint's worst violation so far. A violation is never
    /// forgiven, so rushing through a thin wall does not beat braking before it.
    pub lasting: Expr,
    /// The plain sum of the violations.
    pub sum: Expr,
    /// The cost, as if there were no constraints or walls.
    pub cost: Expr,
}

/// An infinite violation counts as this, so that sums of them still differ.
const LARGEST_VIOLATION: f64 = 1e20;

fn named<T>(part: &Option<Named>, call: impl FnOnce(&Named) -> Vec<T>) -> Vec<(&str, T)> {
    let pairs = part.as_ref().map(|part| part.names.iter().map(String::as_str).zip(call(part)));
    pairs.into_iter().flatten().collect()
}

/// A log-weight that is −∞ if a constraint is broken, and NaN if a margin is.
pub(super) fn dead_if_violated(violation: Expr, log_weight: Expr) -> Expr {
    violation.gt(0.0).select(f64::NEG_INFINITY, log_weight - violation)
}

fn total([step, ending]: [Cost; 2], builder: &mut ProgramBuilder) -> Cost {
    Cost { finite: builder.sum(step.finite), wall: builder.any(step.wall) }.plus(ending)
}

/// A log-weight that is invalid if the last state is not finite. A comparison can hide NaN from
/// the cost, and the path would then count as a good one.
pub(super) fn invalid_if_diverged(state: &[Expr], log_weight: Expr) -> Expr {
    let is_finite = state.iter().map(|x| x.is_finite()).reduce(|all, next| all & next);
    is_finite.map_or(log_weight, |holds| holds.select(log_weight, f64::INFINITY))
}

impl<'a> Trajectory<'a> {
    /// Moves the state, which must be the first of the carried values. `change` is that of the
    /// control since the step before.
    pub fn follow(
        system: &'a System,
        at: Point,
        change: &[Expr],
        dt: Expr,
        builder: &mut ProgramBuilder,
    ) -> Self {
        let ends = Condition(system.ends_when.as_ref().map_or(Expr::ZERO, |ends| at.call(ends)[0]));
        let has_ended = Condition(builder.any(ends.into()));
        let stays = has_ended | ends;
        let step = system.advance(at, dt);
        for (index, &next) in step.next.iter().enumerate() {
            builder.next[index] = stays.select(at.state[index], next);
        }

        let changed = Point { control: change, ..at };
        let [running, on_change, arrival, terminal] = system.costs();
        let charge =
            |part, at: Point| named(part, |part| Cost::call(&part.function, &at.arguments()));
        let mut costs = [
            charge(running, at),
            charge(on_change, changed),
            charge(arrival, at),
            charge(terminal, at),
        ];
        costs[0].iter_mut().for_each(|(_, cost)| *cost = cost.times(system.cost_scale(dt)));
        for part in [running, arrival].into_iter().flatten() {
            costs[0].extend(walls_inside(part, &step, at));
        }
        Self { costs, constraints: shortfalls(system, &step, at), has_ended, stays }
    }

    /// What is due in each step, and at the ending. An arrival is charged at the start of the next
    /// step, which lets the two share their work.
    fn due(&self, step: Cost, arrival: Cost) -> [Cost; 2] {
        let arrival = arrival.unless(self.has_ended);
        [step.unless(self.stays).plus(arrival.unless(Expr::leaf(Op::Step).le(0.0))), arrival]
    }

    fn costs_due(&self, wanted: impl Fn(&str) -> bool) -> [Cost; 2] {
        let [running, on_change, arrival, terminal] = self.costs.each_ref().map(|terms| {
            let costs = terms.iter().filter(|(name, _)| wanted(name)).map(|&(_, cost)| cost);
            costs.reduce(Cost::plus).unwrap_or_default()
        });
        let [step, ending] = self.due(running.plus(on_change), arrival);
        [step, ending.plus(terminal)]
    }

    pub fn named_cost(&self, name: &str, builder: &mut ProgramBuilder) -> Cost {
        total(self.costs_due(|term| term == name), builder)
    }

    /// The whole cost less the Program's baseline, which may differ between `members`.
    pub fn cost(&self, members: bool, builder: &mut ProgramBuilder) -> Cost {
        let [mut step, mut ending] = self.costs_due(|_| true);
        [step.finite, ending.finite] = builder.remove_baseline(step.finite, ending.finite, members);
        total([step, ending], builder)
    }

    /// As [`Self::due`], for violations.
    fn violations_due(&self, in_step: Expr, on_arrival: Expr) -> [Expr; 2] {
        let [in_step, on_arrival] = [in_step, on_arrival].map(Cost::without_wall);
        self.due(in_step, on_arrival).map(|due| due.finite)
    }

    /// It is 0 exactly if the constraints hold all along.
    pub fn violation(&self, wanted: impl Fn(&str) -> bool, builder: &mut ProgramBuilder) -> Expr {
        let sum = |part: fn(&Shortfall) -> Expr| {
            let parts = self.constraints.iter().filter(|own| wanted(own.name)).map(part);
            parts.filter(|by| !by.is_zero()).sum()
        };
        let [step, ending] = self.violations_due(sum(|own| own.in_step), sum(|own| own.on_arrival));
        total([step, ending].map(Cost::without_wall), builder).finite
    }

    /// `conflict` is one more violation in each step, which comes from the limits.
    pub fn harm(&self, conflict: Expr, builder: &mut ProgramBuilder) -> Harm {
        let costs = self.costs_due(|_| true);
        let mut violations = vec![costs.map(Cost::any_wall), [conflict, Expr::ZERO]];
        for own in &self.constraints {
            let [in_step, _] = self.violations_due(own.in_step, Expr::ZERO);
            let [on_arrival, at_end] = self.violations_due(Expr::ZERO, own.on_arrival);
            violations.push([in_step.max(on_arrival), at_end]);
        }
        let (mut lasting, mut plain) = ([Expr::ZERO; 2], [Expr::ZERO; 2]);
        for violation in violations {
            let [in_step, at_end] = violation.map(|by| by.min(LARGEST_VIOLATION));
            let worst_before = builder.carry(|worst| worst.max(in_step));
            lasting[0] += worst_before.max(in_step);
            lasting[1] += worst_before.max(at_end);
            plain[0] += in_step;
            plain[1] += at_end;
        }
        let mut sum = |[step, ending]: [Expr; 2]| builder.sum(step) + ending;
        Harm { lasting: sum(lasting), sum: sum(plain), cost: sum(costs.map(|cost| cost.finite)) }
    }
}

fn shortfalls<'a>(system: &'a System, step: &Step, at: Point) -> Vec<Shortfall<'a>> {
    let below_zero = |margin: Expr| (-margin).max(0.0);
    let mut all = vec![];
    let inside = system.margins_inside(step, at);
    let of_state = named(&system.constraints, |part| at.call(&part.function));
    for (index, (name, margin)) in of_state.into_iter().enumerate() {
        let in_step = inside.as_ref().map_or(Expr::ZERO, |least| below_zero(least[index]));
        all.push(Shortfall { name, on_arrival: below_zero(margin), in_step });
    }
    let moving = Point { control: &step.next, ..at };
    for (name, margin) in named(&system.step_constraints, |part| moving.call(&part.function)) {
        all.push(Shortfall { name, on_arrival: Expr::ZERO, in_step: below_zero(margin) });
    }
    all
}

/// The walls of a cost that a step meets between its substeps. Finite costs are not charged there.
fn walls_inside<'a>(part: &'a Named, step: &Step, at: Point) -> Vec<(&'a str, Cost)> {
    let has_hidden_walls = may_compute_infinity(&part.function);
    let mut walls = vec![];
    for point in step.inner_points(at) {
        for (name, cost) in part.names.iter().zip(Cost::call(&part.function, &point.arguments())) {
            let wall = if has_hidden_walls { cost.any_wall() } else { cost.wall };
            if !wall.is_zero() {
                walls.push((name.as_str(), Cost { finite: Expr::ZERO, wall }));
            }
        }
        if walls.is_empty() {
            break;
        }
    }
    walls
}
