//! Finding the part of a traced sum that is the same on every path.

use std::collections::BTreeMap;

use super::trace::{Traced, inspect};
use super::{Binary, Condition, Expr, Id, Op, Unary, dot};

/// A value as `rest + shared`.
#[derive(Clone, Copy, Default)]
struct Parts {
    rest: Expr,
    shared: Expr,
    /// The weight in `rest` of terms such as cos x, which a constant may be there to cancel.
    swing: Expr,
}

impl Parts {
    fn whole(value: Expr) -> Self {
        Self { rest: value, ..Self::default() }
    }

    fn times(self, factor: Expr) -> Self {
        let scaled = |part: Expr| dot(&[part], &[factor]);
        let swing = dot(&[self.swing], &[factor.abs()]);
        Self { rest: scaled(self.rest), shared: scaled(self.shared), swing }
    }

    /// A constant that its neighbours can cancel stays with them: 1 + cos x may be far smaller
    /// than either term, and their separate sums would lose those digits.
    fn plus(self, other: Self) -> Self {
        let add = |a: Expr, b: Expr| [a, b].into_iter().filter(|part| !part.is_zero()).sum();
        let (rest, shared) = (add(self.rest, other.rest), add(self.shared, other.shared));
        let sum = Self { rest, shared, swing: add(self.swing, other.swing) };
        if sum.swing.is_zero() || shared.is_zero() {
            return sum;
        }
        let stays = shared.abs().le(2.0 * sum.swing);
        Self { swing: stays.select(0.0, sum.swing), ..sum.keeping(stays) }
    }

    /// Moves the shared part into the rest where a shared condition holds.
    fn keeping(self, stays: Condition) -> Self {
        let kept = stays.select(self.shared, 0.0);
        let rest = if kept.is_zero() { self.rest } else { self.rest + kept };
        Self { rest, shared: stays.select(0.0, self.shared), ..self }
    }

    fn select(condition: Expr, a: Self, b: Self) -> Self {
        let choose = |a: Expr, b: Expr| Condition(condition).select(a, b);
        if is_shared(condition) && !(a.shared.is_zero() && b.shared.is_zero()) {
            return Self {
                shared: choose(a.shared, b.shared),
                ..Self::whole(choose(a.rest, b.rest))
            };
        }
        if a.shared.is_zero() || b.shared.is_zero() {
            return Self::default();
        }
        let common = Expr::ZERO.clamp(a.shared.min(b.shared), a.shared.max(b.shared));
        let shared = common.is_finite().select(common, 0.0);
        let rest = choose(a.rest + (a.shared - shared), b.rest + (b.shared - shared));
        Self { shared, ..Self::whole(rest) }
    }
}

fn is_shared(value: Expr) -> bool {
    inspect(value).is_none_or(|node| !node.varies_by_path)
}

/// The operands through which a shared term can reach a node's value.
fn terms(node: &Traced) -> &[Expr] {
    let is_argument =
        |&arg: &Expr| matches!(inspect(arg), Some(Traced { op: Op::Argument(_), .. }));
    let scales = node.args.iter().any(|&arg| is_shared(arg));
    match node.op {
        // A state less a goal is a distance, which may be far smaller than either.
        op if op.is_sum() && scales && node.args.iter().any(is_argument) => &[],
        op if op.is_sum() => &node.args,
        Op::Binary(Binary::Mul) => &node.args,
        Op::Binary(Binary::Div) if is_shared(node.args[1]) => &node.args[..1],
        Op::Select => &node.args[1..],
        _ => &[],
    }
}

fn parts_of(node: &Traced, terms: &[Parts]) -> Parts {
    use Unary::{Cos, Exp, Sin, Sqrt, Tanh};
    let (args, minus) = (&node.args, -Expr::ONE);
    match (node.op, terms) {
        (Op::Unary(Sin | Cos | Exp | Tanh | Sqrt), _) => {
            Parts { swing: Expr::ONE, ..Parts::default() }
        }
        (Op::Unary(Unary::Neg), [a]) => a.times(minus),
        (Op::Binary(Binary::Add), [a, b]) => a.plus(*b),
        (Op::Binary(Binary::Sub), [a, b]) => a.plus(b.times(minus)),
        (Op::Binary(Binary::Mul), [_, b]) if is_shared(args[0]) => b.times(args[0]),
        (Op::Binary(Binary::Mul), [a, _]) if is_shared(args[1]) => a.times(args[1]),
        (Op::Binary(Binary::Mul), [a, b]) => {
            Parts { swing: dot(&[a.swing], &[b.swing]), ..Parts::default() }
        }
        (Op::Binary(Binary::Div), [a]) => a.times(args[1].recip()),
        (Op::Select, [a, b]) => Parts::select(args[0], *a, *b),
        _ => Parts::default(),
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
        Some(node) => done.get(&node.id).copied().unwrap_or(Parts::whole(value)),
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
