//! Finding the part of a traced sum that is the same on every path.

use std::collections::BTreeMap;

use super::trace::{Traced, inspect};
use super::{Binary, Condition, Expr, Id, Op, Unary, dot};

/// A constant stays with terms of the other sign unless it is this many times their weight.
/// 1 + cos x may be far smaller than either term, and their separate sums would lose those digits.
const OUTWEIGHING: f64 = 1000.0;

fn add(a: Expr, b: Expr) -> Expr {
    [a, b].into_iter().filter(|part| !part.is_zero()).sum()
}

/// How far a value may go either side of 0, if each of its terms is of size 1 before it is scaled.
#[derive(Clone, Copy, Default)]
struct Magnitudes {
    below: Expr,
    above: Expr,
}

impl Magnitudes {
    const UNKNOWN: Self = Self { below: Expr::ONE, above: Expr::ONE };

    fn of_shared(value: Expr) -> Self {
        Self { below: (-value).max(0.0), above: value.max(0.0) }
    }

    fn not_negative(above: Expr) -> Self {
        Self { below: Expr::ZERO, above }
    }

    fn size(self) -> Expr {
        self.below.max(self.above)
    }

    fn plus(self, other: Self) -> Self {
        Self { below: add(self.below, other.below), above: add(self.above, other.above) }
    }

    fn times(self, other: Self) -> Self {
        let with = |same: Expr, opposite: Expr| {
            dot(&[self.above], &[same]).max(dot(&[self.below], &[opposite]))
        };
        Self { below: with(other.below, other.above), above: with(other.above, other.below) }
    }
}

/// A value as `rest + shared`.
#[derive(Clone, Copy, Default)]
struct Parts {
    rest: Expr,
    shared: Expr,
    /// Those of the rest.
    magnitudes: Magnitudes,
}

impl Parts {
    /// Of a value that has no shared part. The caller fills in the rest, which is the value itself.
    fn whole(magnitudes: Magnitudes) -> Self {
        Self { magnitudes, ..Self::default() }
    }

    fn all_weights(self) -> Magnitudes {
        self.magnitudes.plus(Magnitudes::of_shared(self.shared))
    }

    fn times(self, factor: Expr) -> Self {
        let [rest, shared] = [self.rest, self.shared].map(|part| dot(&[part], &[factor]));
        Self { rest, shared, magnitudes: self.magnitudes.times(Magnitudes::of_shared(factor)) }
    }

    fn plus(self, other: Self) -> Self {
        let rest = add(self.rest, other.rest);
        let shared = add(self.shared, other.shared);
        let Magnitudes { below, above } = self.magnitudes.plus(other.magnitudes);
        let sum = Self { rest, shared, magnitudes: Magnitudes { below, above } };
        if shared.is_zero() {
            return sum;
        }
        sum.keeping(shared.le(OUTWEIGHING * below) & shared.ge(-OUTWEIGHING * above))
    }

    /// Moves the shared part into the rest where a shared condition holds.
    fn keeping(self, stays: Condition) -> Self {
        let rest = add(self.rest, stays.select(self.shared, 0.0));
        Self { rest, shared: stays.select(0.0, self.shared), ..self }
    }

    fn select(condition: Expr, a: Self, b: Self) -> Self {
        let choose = |a: Expr, b: Expr| Condition(condition).select(a, b);
        if is_shared(condition) && !(a.shared.is_zero() && b.shared.is_zero()) {
            let rest = choose(a.rest, b.rest);
            let shared = choose(a.shared, b.shared);
            return Self { rest, shared, magnitudes: a.magnitudes.plus(b.magnitudes) };
        }
        if a.shared.is_zero() || b.shared.is_zero() {
            return Self::whole(a.all_weights().plus(b.all_weights()));
        }
        let common = Expr::ZERO.clamp(a.shared.min(b.shared), a.shared.max(b.shared));
        let shared = common.is_finite().select(common, 0.0);
        let [a, b] = [a, b].map(|side| Self { shared: side.shared - shared, ..side });
        let rest = choose(a.rest + a.shared, b.rest + b.shared);
        Self { rest, shared, magnitudes: a.all_weights().plus(b.all_weights()) }
    }
}

fn is_shared(value: Expr) -> bool {
    inspect(value).is_none_or(|node| !node.varies_by_path)
}

/// The operands that bear on a node's shared part, or on its magnitudes.
fn terms(node: &Traced) -> &[Expr] {
    let is_argument =
        |&arg: &Expr| matches!(inspect(arg), Some(Traced { op: Op::Argument(_), .. }));
    let has_shared = node.args.iter().any(|&arg| is_shared(arg));
    match node.op {
        // A state less a goal is a distance, which may be far smaller than either.
        op if op.is_sum() && has_shared && node.args.iter().any(is_argument) => &[],
        op if op.is_sum() => &node.args,
        Op::Binary(Binary::Mul | Binary::Min | Binary::Max | Binary::Hypot) => &node.args,
        Op::Binary(Binary::Div) | Op::Unary(Unary::Abs | Unary::Sqrt) => &node.args[..1],
        Op::Select => &node.args[1..],
        _ => &[],
    }
}

fn parts_of(node: &Traced, terms: &[Parts]) -> Parts {
    let (args, minus) = (&node.args, -Expr::ONE);
    match (node.op, terms) {
        (Op::Unary(Unary::Neg), [a]) => a.times(minus),
        (Op::Binary(Binary::Add), [a, b]) => a.plus(*b),
        (Op::Binary(Binary::Sub), [a, b]) => a.plus(b.times(minus)),
        (Op::Binary(Binary::Mul), [_, b]) if is_shared(args[0]) => b.times(args[0]),
        (Op::Binary(Binary::Mul), [a, _]) if is_shared(args[1]) => a.times(args[1]),
        (Op::Binary(Binary::Div), [a]) if is_shared(args[1]) => a.times(args[1].recip()),
        (Op::Select, [a, b]) => Parts::select(args[0], *a, *b),
        _ => Parts::whole(weights_of(
            node,
            &terms.iter().map(|term| term.all_weights()).collect::<Vec<_>>(),
        )),
    }
}

fn weights_of(node: &Traced, operands: &[Magnitudes]) -> Magnitudes {
    let id = |index: usize| inspect(node.args[index]).map(|operand| operand.id);
    match (node.op, operands) {
        (Op::Binary(Binary::Mul), [a, _]) if id(0) == id(1) => {
            Magnitudes::not_negative(a.size().square())
        }
        (Op::Binary(Binary::Mul), [a, b]) => a.times(*b),
        (Op::Binary(Binary::Div), [a]) => a.times(Magnitudes::UNKNOWN),
        (Op::Binary(Binary::Min), [a, b]) => {
            Magnitudes { above: a.above.min(b.above), ..a.plus(*b) }
        }
        (Op::Binary(Binary::Max), [a, b]) => {
            Magnitudes { below: a.below.min(b.below), ..a.plus(*b) }
        }
        (Op::Unary(Unary::Abs), [a]) => Magnitudes::not_negative(a.size()),
        (Op::Unary(Unary::Sqrt), [a]) => Magnitudes::not_negative(a.above.sqrt()),
        (Op::Binary(Binary::Hypot), [a, b]) => Magnitudes::not_negative(a.size().hypot(b.size())),
        (Op::Unary(Unary::Exp | Unary::Sigmoid), _) => Magnitudes::not_negative(Expr::ONE),
        (op, _) if op.is_test() => Magnitudes::not_negative(Expr::ONE),
        _ => Magnitudes::UNKNOWN,
    }
}

/// Splits a value of the open trace into a rest, and a finite addend that all paths share.
pub(crate) fn split_addend(sum: Expr) -> (Expr, Expr) {
    let varying = |value: Expr| inspect(value).filter(|node| node.varies_by_path);
    let (mut nodes, mut open) = (BTreeMap::<Id, (Expr, Traced)>::new(), vec![sum]);
    while let Some(value) = open.pop() {
        if let Some(node) = varying(value).filter(|node| !nodes.contains_key(&node.id)) {
            open.extend(terms(&node));
            nodes.insert(node.id, (value, node));
        }
    }
    let mut done = BTreeMap::new();
    let find = |done: &BTreeMap<Id, Parts>, value: Expr| match varying(value) {
        Some(node) => done.get(&node.id).copied().unwrap_or_default(),
        None => Parts { shared: value, ..Parts::default() },
    };
    for (id, (value, node)) in nodes {
        let terms: Vec<_> = terms(&node).iter().map(|&term| find(&done, term)).collect();
        let mut parts = parts_of(&node, &terms);
        if parts.shared.is_zero() {
            parts.rest = value;
        }
        done.insert(id, parts);
    }
    let parts = find(&done, sum);
    let Parts { rest, shared, .. } = parts.keeping(!parts.shared.is_finite());
    (rest, shared)
}
