//! Finding the conditions in a constraint.
//!
//! A margin is broken where it is negative. A condition that has become the number 0 or 1 is never
//! negative, so it would pass everywhere unless it is found and shifted. Nor is a distance or the
//! size of a violation, and those are refused.

use super::{Binary, Condition, Expr, Function, Id, Op, Unary};
use crate::error::{Error, Result};

/// The most tests whose outcomes are tabulated together.
const TABULATED_TESTS: usize = 6;

/// A value that depends only on some tests, for each combination of their outcomes. It shows what
/// bounds alone cannot, such as that a + b − ab is 0 or 1.
#[derive(Clone)]
struct Table {
    /// In order. The first is the lowest bit of an index into `values`.
    tests: Vec<Id>,
    values: Vec<f64>,
}

impl Table {
    fn of(op: Op, operands: &[&Self]) -> Option<Self> {
        let mut tests: Vec<_> = operands.iter().flat_map(|table| table.tests.clone()).collect();
        tests.sort_unstable();
        tests.dedup();
        if tests.len() > TABULATED_TESTS {
            return None;
        }
        let value = |outcomes: usize| {
            let operand = |index: usize| operands[index].at(&tests, outcomes);
            match op {
                Op::Unary(op) => Some(op.apply(operand(0))),
                Op::Binary(op) => Some(op.apply(operand(0), operand(1))),
                Op::Select => Some(operand(if operand(0) != 0.0 { 1 } else { 2 })),
                _ => None,
            }
        };
        let values = (0..1 << tests.len()).map(value).collect::<Option<_>>()?;
        Some(Self { tests, values })
    }

    /// The value when `all` tests, which include its own, have the outcomes in these bits.
    fn at(&self, all: &[Id], outcomes: usize) -> f64 {
        let outcome = |test: &Id| outcomes >> all.partition_point(|other| other < test) & 1;
        self.values[self.tests.iter().rev().fold(0, |index, test| 2 * index + outcome(test))]
    }
}

/// What is known of a node's value.
#[derive(Clone)]
struct Facts {
    low: f64,
    high: f64,
    table: Option<Table>,
    /// It is 0 or 1 by the way that it is made.
    is_boolean: bool,
    /// It is made of tests and constants alone.
    is_stepped: bool,
    /// The outcome of a test is used in it as a number.
    counts_tests: bool,
    /// It is a difference, such as a distance less a radius, or is made of one that cannot bind.
    has_limit: bool,
    /// It stands for a decision: it counts tests, or chooses among constants, or chooses 0.
    is_conditional: bool,
}

impl Facts {
    const UNKNOWN: Self = Self {
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
        table: None,
        is_boolean: false,
        is_stepped: false,
        counts_tests: false,
        has_limit: false,
        is_conditional: false,
    };

    fn of_constant(value: f64) -> Self {
        Self {
            low: value,
            high: value,
            table: Some(Table { tests: vec![], values: vec![value] }),
            is_boolean: value == 0.0 || value == 1.0,
            is_stepped: true,
            ..Self::UNKNOWN
        }
    }

    fn of_test(id: Id) -> Self {
        Self {
            low: 0.0,
            high: 1.0,
            table: Some(Table { tests: vec![id], values: vec![0.0, 1.0] }),
            is_boolean: true,
            is_stepped: true,
            counts_tests: true,
            has_limit: false,
            is_conditional: true,
        }
    }

    fn is(&self, value: f64) -> bool {
        self.low == value && self.high == value
    }

    /// Whether it is 0 or else one positive number, as decided by tests.
    fn is_condition(&self) -> bool {
        let is_extreme = |&value: &f64| value == 0.0 || value == self.high;
        let has_two_values = self.table.as_ref().is_some_and(|t| t.values.iter().all(is_extreme));
        self.is_conditional
            && (self.is_boolean || (has_two_values && self.low == 0.0 && self.high > 0.0))
    }
}

/// Bounds on a node's value, from those of the operands that it computes with.
fn bounds(op: Op, operands: &[&Facts], is_square: bool) -> [f64; 2] {
    let [low, high] = match (op, operands) {
        (Op::Unary(Unary::Neg), [a]) => [-a.high, -a.low],
        (Op::Unary(Unary::Sqrt), [a]) if a.low >= 0.0 => [a.low.sqrt(), a.high.sqrt()],
        (Op::Unary(Unary::Abs | Unary::Exp | Unary::Sigmoid), _)
        | (Op::Binary(Binary::Hypot), _) => [0.0, f64::INFINITY],
        (Op::Binary(Binary::Mul), _) if is_square => [0.0, f64::INFINITY],
        (Op::Binary(Binary::Add), [a, b]) => [a.low + b.low, a.high + b.high],
        (Op::Binary(Binary::Sub), [a, b]) => [a.low - b.high, a.high - b.low],
        (Op::Binary(Binary::Mul), [a, b]) => {
            let corners = [a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high];
            extremes(&corners.map(|corner| if corner.is_nan() { 0.0 } else { corner }))
        }
        (Op::Binary(Binary::Div), [a, b]) if a.low >= 0.0 && b.low >= 0.0 => [0.0, a.high / b.low],
        (Op::Binary(Binary::Min), [a, b]) => [a.low.min(b.low), a.high.min(b.high)],
        (Op::Binary(Binary::Max), [a, b]) => [a.low.max(b.low), a.high.max(b.high)],
        (Op::Select, [a, b]) => [a.low.min(b.low), a.high.max(b.high)],
        _ => [f64::NAN; 2],
    };
    // NaN stands for no bound.
    [low.max(f64::NEG_INFINITY), high.min(f64::INFINITY)]
}

fn extremes(values: &[f64]) -> [f64; 2] {
    let wider = |[low, high]: [f64; 2], &value: &f64| [low.min(value), high.max(value)];
    values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], wider)
}

/// The facts of each node of a constraint.
struct Study<'a> {
    function: &'a Function,
    facts: Vec<Facts>,
}

impl Study<'_> {
    fn facts_of(&self, id: Id) -> Facts {
        let graph = &self.function.graph;
        let (op, args) = (graph[id].op, &graph[id].args[..]);
        match op {
            Op::Constant(bits) => return Facts::of_constant(f64::from_bits(bits)),
            Op::Unary(_) | Op::Binary(_) | Op::Select => {}
            _ => return Facts::UNKNOWN,
        }
        let all: Vec<_> = args.iter().map(|arg| &self.facts[arg.index()]).collect();
        let tables: Option<Vec<_>> = all.iter().map(|facts| facts.table.as_ref()).collect();
        let table = tables.and_then(|tables| Table::of(op, &tables));
        if op.is_test() {
            let own = Facts::of_test(id);
            return Facts { table: table.or(own.table.clone()), ..own };
        }

        let operands = &all[usize::from(op == Op::Select)..];
        let [low, high] = match &table {
            Some(table) => extremes(&table.values),
            None if (0..2).any(|side| self.weighs_condition(id, side)) => [0.0, f64::INFINITY],
            None => bounds(op, operands, args.first() == args.last()),
        };
        let is_stepped = operands.iter().all(|facts| facts.is_stepped);
        let keeps_boolean = match (op, operands) {
            (Op::Binary(Binary::Add), [a, b]) => a.is(0.0) || b.is(0.0),
            (Op::Binary(Binary::Sub), [a, _]) => a.is(1.0),
            (Op::Binary(Binary::Mul | Binary::Min | Binary::Max) | Op::Select, _) => true,
            _ => false,
        };
        let inherits = operands.iter().any(|facts| facts.is_conditional);
        let is_conditional = match op {
            Op::Select => inherits || is_stepped || operands.iter().any(|facts| facts.is(0.0)),
            // A limit less a bounded quantity is a margin, even if it happens never to bind.
            Op::Binary(Binary::Sub) => inherits && is_stepped,
            _ => inherits,
        };
        Facts {
            low,
            high,
            table,
            is_boolean: keeps_boolean && operands.iter().all(|facts| facts.is_boolean),
            is_stepped,
            counts_tests: operands.iter().any(|facts| facts.counts_tests),
            has_limit: match op {
                Op::Binary(Binary::Sub) => true,
                Op::Binary(Binary::Add | Binary::Mul | Binary::Div | Binary::Min) | Op::Select => {
                    operands.iter().any(|facts| facts.has_limit && facts.low >= 0.0)
                }
                _ => false,
            },
            is_conditional,
        }
    }

    /// Whether a node is the condition on this side times a parameter that is positive so far.
    fn weighs_condition(&self, id: Id, side: usize) -> bool {
        let Function { graph, symbols, .. } = self.function;
        let args = &graph[id].args;
        graph[id].op == Op::Binary(Binary::Mul)
            && self.facts[args[side].index()].is_condition()
            && matches!(graph[args[1 - side]].op,
                Op::Parameter(at) if symbols.numbers(at.symbol)[at.index] > 0.0)
    }

    /// The places of the operands that are constraints themselves, if the node is one.
    fn sides(&self, id: Id) -> &'static [usize] {
        let (graph, facts) = (&self.function.graph, &self.facts[id.index()]);
        let is_positive = |side: usize| graph.constant(graph[id].args[side]) > Some(0.0);
        match graph[id].op {
            _ if facts.is_condition() || (facts.is_stepped && !facts.counts_tests) => &[],
            Op::Select => &[1, 2],
            Op::Binary(Binary::Min | Binary::Max) => &[0, 1],
            Op::Binary(Binary::Mul | Binary::Div) if is_positive(1) => &[0],
            Op::Binary(Binary::Mul) if self.weighs_condition(id, 0) => &[0],
            Op::Binary(Binary::Mul) if is_positive(0) || self.weighs_condition(id, 1) => &[1],
            _ => &[],
        }
    }
}

/// What becomes of a node that is read as a constraint.
#[derive(Clone, Copy, Default)]
struct Verdict {
    can_break: bool,
    has_condition: bool,
    /// It has a side that looks like a condition, and cannot safely be read as one.
    has_unclear_side: bool,
}

impl Study<'_> {
    fn verdict_of(&self, id: Id, verdicts: &[Verdict]) -> Verdict {
        let (node, facts) = (&self.function.graph[id], &self.facts[id.index()]);
        let sides = || self.sides(id).iter().map(|&side| node.args[side].index());
        if sides().next().is_none() {
            let has_condition = facts.is_condition();
            let can_break = has_condition || facts.low < 0.0;
            return Verdict { can_break, has_condition, has_unclear_side: false };
        }
        let is_unclear = |side: usize| {
            let (facts, verdict) = (&self.facts[side], verdicts[side]);
            // Beside a margin, a choice between 1 and 0 may as well mean margins.
            let is_literal = facts.is_stepped && !facts.counts_tests;
            let looks_like_condition = facts.is_conditional && facts.low == 0.0 && facts.high > 0.0;
            verdict.has_unclear_side
                || (looks_like_condition && facts.is_stepped && (is_literal || !verdict.can_break))
        };
        Verdict {
            can_break: match node.op {
                Op::Binary(Binary::Max) => sides().all(|side| verdicts[side].can_break),
                _ => sides().any(|side| verdicts[side].can_break),
            },
            has_condition: sides().any(|side| verdicts[side].has_condition),
            has_unclear_side: sides().any(is_unclear),
        }
    }
}

impl Function {
    /// See [`Named::into_constraints`](crate::dynamic::Named::into_constraints).
    pub(crate) fn with_conditions_as_margins(self, names: &[String]) -> Result<Self> {
        let graph = &self.graph;
        let live = graph.live(self.outputs.iter().copied());
        let mut study = Study { function: &self, facts: vec![Facts::UNKNOWN; graph.len()] };
        let mut verdicts = vec![Verdict::default(); graph.len()];
        for &id in &live {
            study.facts[id.index()] = study.facts_of(id);
            verdicts[id.index()] = study.verdict_of(id, &verdicts);
        }
        for (name, id) in names.iter().zip(&self.outputs) {
            let (facts, verdict) = (&study.facts[id.index()], verdicts[id.index()]);
            let never_binds = !verdict.can_break && facts.low < facts.high;
            let advice = if verdict.has_unclear_side || (never_binds && facts.is_conditional) {
                "join conditions with & and |, or compare their number with a limit"
            } else if never_binds && facts.low == 0.0 && !facts.has_limit {
                "write a margin that is negative where it is broken, such as limit - size"
            } else {
                continue;
            };
            return Err(Error::Model(format!(
                "the constraint {name:?}, or one side of it, is never negative, so as a margin it \
                 would always pass; {advice}"
            )));
        }
        if !self.outputs.iter().any(|id| verdicts[id.index()].has_condition) {
            return Ok(self);
        }

        let argument = |&id: &Id| if let Op::Argument(at) = graph[id].op { at + 1 } else { 0 };
        Self::trace(live.iter().map(argument).max().unwrap_or(0), |arguments| {
            let values = self.replay(arguments);
            let mut margins = vec![Expr::ZERO; graph.len()];
            for &id in &live {
                let (value, sides) = (values[id], study.sides(id));
                margins[id.index()] = if !verdicts[id.index()].has_condition {
                    value
                } else if sides.is_empty() {
                    let is_boolean = study.facts[id.index()].is_boolean;
                    Expr::from(if is_boolean { Condition(value) } else { value.gt(0.0) }) - 1.0
                } else {
                    let operand = |(place, &arg): (usize, &Id)| {
                        if sides.contains(&place) { margins[arg.index()] } else { values[arg] }
                    };
                    let args: Vec<_> = graph[id].args.iter().enumerate().map(operand).collect();
                    Expr::apply(graph[id].op, &args)
                };
            }
            self.outputs.iter().map(|id| margins[id.index()]).collect()
        })
    }
}
