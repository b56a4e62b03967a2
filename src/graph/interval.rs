//! Interval arithmetic: bounds on what a graph can give, when its arguments may vary.

use std::f64::consts::PI;
use std::ops::Index;

use super::{Binary, Graph, Id, Interpreter, Op, Scope, Unary};

/// A value lies between these ends, but need not reach them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
    /// Whether the value changes only by jumps, as a comparison does.
    pub is_stepwise: bool,
}

impl Interval {
    pub const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, is_stepwise: false };

    /// An end that is NaN bounds nothing.
    pub fn new(low: f64, high: f64) -> Self {
        Self { low: low.max(f64::NEG_INFINITY), high: high.min(f64::INFINITY), is_stepwise: false }
    }

    pub fn point(value: f64) -> Self {
        Self { is_stepwise: true, ..Self::new(value, value) }
    }

    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    fn truth(is_certain: bool, is_possible: bool) -> Self {
        Self::new(is_certain.into(), is_possible.into())
    }

    fn negated(self) -> Self {
        Self::new(-self.high, -self.low)
    }

    fn plus(self, other: Self) -> Self {
        Self::new(self.low + other.low, self.high + other.high)
    }

    fn times(self, other: Self) -> Self {
        // An infinite end is never reached, so zero times it is zero.
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let [[a, b], [c, d]] =
            [self.low, self.high].map(|end| [product(end, other.low), product(end, other.high)]);
        Self::new(a.min(b).min(c.min(d)), a.max(b).max(c.max(d)))
    }

    fn reciprocal(self) -> Self {
        if self.low >= 0.0 {
            Self::new(self.high.recip(), self.low.abs().recip())
        } else if self.high <= 0.0 {
            self.negated().reciprocal().negated()
        } else {
            Self::ALL
        }
    }

    fn size(self) -> Self {
        Self::new(self.low.max(-self.high).max(0.0), self.high.max(-self.low))
    }

    fn of_unary(op: Unary, x: Self) -> Self {
        // A function that never falls, between the ends of its domain.
        let rising =
            |from: f64, to: f64| Self::new(op.apply(x.low.max(from)), op.apply(x.high.min(to)));
        match op {
            Unary::Neg => x.negated(),
            Unary::Abs => x.size(),
            Unary::Sin | Unary::Cos => Self::new(-1.0, 1.0),
            Unary::IsFinite => Self::point(1.0),
            Unary::Sqrt | Unary::Log | Unary::Log2 | Unary::Log10 => rising(0.0, f64::INFINITY),
            Unary::Log1p => rising(-1.0, f64::INFINITY),
            Unary::Acosh => rising(1.0, f64::INFINITY),
            Unary::Atanh => rising(-1.0, 1.0),
            Unary::Floor
            | Unary::Round
            | Unary::Exp
            | Unary::Expm1
            | Unary::Cbrt
            | Unary::Tanh
            | Unary::Sigmoid
            | Unary::Atan
            | Unary::Asinh => rising(f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    fn of_binary(op: Binary, a: Self, b: Self, are_one_node: bool) -> Self {
        match op {
            Binary::Add => a.plus(b),
            Binary::Sub if are_one_node => Self::point(0.0),
            Binary::Sub => a.plus(b.negated()),
            Binary::Mul if are_one_node => a.size().times(a.size()),
            Binary::Mul => a.times(b),
            Binary::Div => a.times(b.reciprocal()),
            Binary::Min | Binary::Max => {
                Self::new(op.apply(a.low, b.low), op.apply(a.high, b.high))
            }
            Binary::Hypot => {
                let (a, b) = (a.size(), b.size());
                Self::new(op.apply(a.low, b.low), op.apply(a.high, b.high))
            }
            Binary::CopySign => Self::new(-a.size().high, a.size().high),
            Binary::Modulo => Self::new(b.low.min(0.0), b.high.max(0.0)),
            Binary::Atan2 => Self::new(-PI, PI),
            // A power of a positive base is monotonic in each operand.
            Binary::Pow if a.low >= 0.0 => {
                let [[w, x], [y, z]] =
                    [a.low.abs(), a.high.abs()].map(|base| [b.low, b.high].map(|b| base.powf(b)));
                Self::new(w.min(x).min(y.min(z)), w.max(x).max(y.max(z)))
            }
            Binary::Pow => Self::ALL,
            // A test for NaN, which an interval does not hold.
            _ if are_one_node => Self::point(op.apply(0.0, 0.0)),
            Binary::Less => Self::truth(a.high < b.low, a.low < b.high),
            Binary::LessOrEqual => Self::truth(a.high <= b.low, a.low <= b.high),
            Binary::Equal => Self::truth(false, a.low <= b.high && b.low <= a.high),
        }
    }
}

/// Bounds the nodes that some roots need. Index it by a node for the node's last interval.
#[derive(Debug)]
pub(crate) struct IntervalInterpreter {
    order: Vec<Id>,
    intervals: Vec<Interval>,
    /// Runs on one choice of arguments, and so gives each node whose operands are all known.
    interpreter: Interpreter,
    choice: Vec<f64>,
}

impl IntervalInterpreter {
    pub fn new(graph: &Graph, roots: impl IntoIterator<Item = Id>, arguments: usize) -> Self {
        let order = graph.live(roots);
        let interpreter = Interpreter::new(graph, order.iter().copied());
        Self {
            order,
            intervals: vec![Interval::ALL; graph.len()],
            interpreter,
            choice: Vec::with_capacity(arguments),
        }
    }

    /// Call it again whenever the symbols change.
    pub fn prepare(&mut self, scope: Scope) {
        self.interpreter.prepare(scope);
    }

    pub fn evaluate(&mut self, graph: &Graph, scope: Scope, step: usize, arguments: &[Interval]) {
        self.choice.clear();
        self.choice.extend(arguments.iter().map(|own| own.low.max(0.0).min(own.high)));
        self.interpreter.evaluate(scope, step, &self.choice);
        for &id in &self.order {
            self.intervals[id.index()] = self.bound(graph, scope, id, arguments);
        }
    }

    fn bound(&self, graph: &Graph, scope: Scope, id: Id, arguments: &[Interval]) -> Interval {
        let (op, args) = (graph[id].op, &graph[id].args);
        let operand = |index: usize| self[args[index]];
        let (bounds, jumps) = match op {
            Op::Argument(index) => return arguments[index],
            _ if args.iter().all(|&arg| self[arg].is_point()) => {
                return Interval::point(self.interpreter[id]);
            }
            Op::Select if operand(0).is_point() => {
                return operand(if operand(0).low != 0.0 { 1 } else { 2 });
            }
            Op::Select => {
                let (a, b) = (operand(1), operand(2));
                (Interval::new(a.low.min(b.low), a.high.max(b.high)), false)
            }
            Op::Unary(op) => {
                (Interval::of_unary(op, operand(0)), matches!(op, Unary::Floor | Unary::Round))
            }
            Op::Binary(op) => {
                (Interval::of_binary(op, operand(0), operand(1), args[0] == args[1]), op.compares())
            }
            Op::Lookup(grid, format) => {
                (Interval::new(scope.shared.cells(grid).least(), f64::INFINITY), !format.linear)
            }
            _ => (Interval::ALL, false),
        };
        let is_stepwise =
            jumps || bounds.is_point() || args.iter().all(|&arg| self[arg].is_stepwise);
        Interval { is_stepwise, ..bounds }
    }
}

impl Index<Id> for IntervalInterpreter {
    type Output = Interval;

    fn index(&self, id: Id) -> &Interval {
        &self.intervals[id.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENDS: [f64; 9] = [-f64::INFINITY, -3.0, -0.5, -0.0, 0.0, 0.5, 1.0, 3.0, f64::INFINITY];

    /// Each interval between two of the ends, with each finite end that is inside it.
    fn members() -> impl Iterator<Item = (Interval, f64)> {
        let intervals = ENDS.into_iter().flat_map(|low| ENDS.map(|high| Interval::new(low, high)));
        let pairs = intervals.flat_map(|interval| ENDS.map(|x| (interval, x)));
        pairs.filter(|&(own, x)| own.low <= x && x <= own.high && x.is_finite())
    }

    fn holds(bounds: Interval, value: f64) -> bool {
        !value.is_finite() || (bounds.low <= value && value <= bounds.high)
    }

    #[test]
    fn an_interval_holds_every_result() {
        use {Binary::*, Unary::*};
        for (a, x) in members() {
            for op in [
                Neg, Abs, Floor, Round, Sqrt, Exp, Log, Sin, Cos, Tanh, Atan, IsFinite, Log1p,
                Expm1, Log2, Log10, Cbrt, Sigmoid, Asinh, Acosh, Atanh,
            ] {
                assert!(holds(Interval::of_unary(op, a), op.apply(x)), "{op:?} of {x} in {a:?}");
            }
            for op in [
                Add,
                Sub,
                Mul,
                Div,
                Min,
                Max,
                Less,
                LessOrEqual,
                Equal,
                Hypot,
                CopySign,
                Modulo,
                Pow,
                Atan2,
            ] {
                assert!(holds(Interval::of_binary(op, a, a, true), op.apply(x, x)), "{op:?} {a:?}");
                for (b, y) in members() {
                    let bounds = Interval::of_binary(op, a, b, false);
                    assert!(holds(bounds, op.apply(x, y)), "{op:?} of {x} in {a:?}, {y} in {b:?}");
                }
            }
        }
    }
}
