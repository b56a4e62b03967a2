//! A model's course under given controls: its motion, its end, its costs and its constraints.

use super::carried::Carried;
use super::cost::Cost;
use crate::graph::{Condition, Expr, Op};
use crate::model::{Named, Point, System};

/// One step of a model, from which sums over the whole path can be drawn. Each sum is for the
/// Program's ending, and takes the terms whose names pass a test.
pub(super) struct Course<'a> {
    /// In the order of [`System::costs`].
    costs: [Vec<(&'a str, Cost)>; 4],
    /// By how much each constraint is broken, in the order of [`System::margins`].
    shortfalls: [Vec<(&'a str, Expr)>; 2],
    /// The path ended at an earlier state.
    has_ended: Condition,
    /// It ends here, or has ended.
    stays: Condition,
}

fn named<T>(part: &Option<Named>, call: impl FnOnce(&Named) -> Vec<T>) -> Vec<(&str, T)> {
    let pairs = part.as_ref().map(|part| part.names.iter().map(String::as_str).zip(call(part)));
    pairs.into_iter().flatten().collect()
}

/// A log-weight that is −∞ if a constraint is broken, and NaN if a margin is.
pub(super) fn unless_broken(violation: Expr, log_weight: Expr) -> Expr {
    violation.gt(0.0).select(f64::NEG_INFINITY, log_weight - violation)
}

fn total([step, ending]: [Cost; 2], carried: &mut Carried) -> Cost {
    Cost { finite: carried.sum(step.finite), wall: carried.any(step.wall) }.plus(ending)
}

/// A log-weight that is invalid if the last state is not finite. A comparison can hide NaN from
/// the cost, and the path would then count as a good one.
pub(super) fn unless_lost(state: &[Expr], log_weight: Expr) -> Expr {
    let is_finite = state.iter().map(|x| x.is_finite()).reduce(|all, next| all & next);
    is_finite.map_or(log_weight, |holds| holds.select(log_weight, f64::INFINITY))
}

impl<'a> Course<'a> {
    /// Moves the state, which must be the first of the carried values. `change` is that of the
    /// control since the step before.
    pub fn follow(
        system: &'a System,
        at: Point,
        change: &[Expr],
        dt: Expr,
        carried: &mut Carried,
    ) -> Self {
        let ends = Condition(system.ends_when.as_ref().map_or(Expr::ZERO, |ends| at.call(ends)[0]));
        let has_ended = Condition(carried.any(ends.into()));
        let stays = has_ended | ends;
        let next = system.advance(at, dt);
        for (index, &next) in next.iter().enumerate() {
            carried.next[index] = stays.select(at.state[index], next);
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
        let shortfall = |part, at: Point| {
            named(part, |part| {
                at.call(&part.function).into_iter().map(|margin| (-margin).max(0.0)).collect()
            })
        };
        let [of_state, of_step] = system.margins();
        let shortfalls =
            [shortfall(of_state, at), shortfall(of_step, Point { control: &next, ..at })];
        Self { costs, shortfalls, has_ended, stays }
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

    pub fn named_cost(&self, name: &str, carried: &mut Carried) -> Cost {
        total(self.costs_due(|term| term == name), carried)
    }

    /// The whole cost less the Program's baseline, which may differ between `members`.
    pub fn cost(&self, members: bool, carried: &mut Carried) -> Cost {
        let [mut step, mut ending] = self.costs_due(|_| true);
        [step.finite, ending.finite] =
            carried.set_baseline_aside([step.finite, ending.finite], members);
        total([step, ending], carried)
    }

    /// It is 0 exactly if the constraints hold all along.
    pub fn violation(&self, wanted: impl Fn(&str) -> bool, carried: &mut Carried) -> Expr {
        let [arrival, step] = self.shortfalls.each_ref().map(|terms| {
            let finite = terms.iter().filter(|(name, _)| wanted(name)).map(|&(_, by)| by).sum();
            Cost { finite, wall: Expr::ZERO }
        });
        total(self.due(step, arrival), carried).finite
    }
}
