//! Which nodes cannot be NaN, so that a back end need not test them.

use super::{Binary, Graph, Id, Op, Unary};

/// What a value may be. Each kind includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// Finite, and far from overflowing in a sum.
    Modest,
    /// Possibly infinite.
    Number,
    Anything,
}

const MODEST: f64 = 1e12;

impl Graph {
    /// For each node that `roots` need, by index, whether it may be NaN in f32.
    pub fn may_be_nan(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let mut kinds = vec![Kind::Anything; self.len()];
        for id in self.live(roots) {
            let (op, args) = (self[id].op, &self[id].args[..]);
            let kind = |arg: &Id| kinds[arg.index()];
            let widest = |args: &[Id]| args.iter().map(kind).fold(Kind::Modest, Ord::max);
            kinds[id.index()] = match op {
                Op::Constant(bits) if f64::from_bits(bits).abs() < MODEST => Kind::Modest,
                Op::Constant(bits) if !f64::from_bits(bits).is_nan() => Kind::Number,
                Op::Step | Op::Anchor(..) => Kind::Modest,
                // NaN is refused as data.
                Op::Parameter(_) | Op::Input(_) => Kind::Number,
                _ if op.is_test() => Kind::Modest,
                Op::Select => widest(&args[1..]),
                Op::Unary(Unary::Neg | Unary::Abs) | Op::Binary(Binary::Min | Binary::Max) => {
                    widest(args)
                }
                // Two infinities could cancel.
                _ if op.is_sum() && args.iter().any(|arg| kind(arg) == Kind::Modest) => {
                    widest(args)
                }
                _ => Kind::Anything,
            };
        }
        kinds.into_iter().map(|kind| kind == Kind::Anything).collect()
    }
}
