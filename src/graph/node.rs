//! The operations, their meaning in f64, and the arena that holds them.

use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Dense, Format, Symbol};

/// A node's place in its graph. Operands always come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Neg,
    Abs,
    Floor,
    /// To the nearest integer, ties to even.
    Round,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tanh,
    Atan,
    IsFinite,
    /// ln(1 + x).
    Log1p,
    // The rest are compound: see `Op::is_compound`.
    /// eˣ − 1.
    Expm1,
    Log2,
    Log10,
    Cbrt,
    Sigmoid,
    Asinh,
    Acosh,
    Atanh,
}

impl Unary {
    #[inline]
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Self::Neg => -x,
            Self::Abs => x.abs(),
            Self::Floor => x.floor(),
            Self::Round => x.round_ties_even(),
            Self::Sqrt => x.sqrt(),
            Self::Exp => x.exp(),
            Self::Log => x.ln(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tanh => x.tanh(),
            Self::Atan => x.atan(),
            Self::IsFinite => x.is_finite().into(),
            Self::Log1p => x.ln_1p(),
            Self::Expm1 => x.exp_m1(),
            Self::Log2 => x.log2(),
            Self::Log10 => x.log10(),
            Self::Cbrt => x.cbrt(),
            Self::Sigmoid => (1.0 + (-x).exp()).recip(),
            Self::Asinh => x.asinh(),
            Self::Acosh => x.acosh(),
            Self::Atanh => 0.5 * (x.ln_1p() - (-x).ln_1p()),
        }
    }
}

/// Comparisons give 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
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
    /// The size of the first operand with the sign of the second.
    CopySign,
    // The rest are compound: see `Op::is_compound`.
    /// The remainder that has the sign of the divisor.
    Modulo,
    Pow,
    Atan2,
}

impl Binary {
    #[inline]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div => a / b,
            // Unlike `f64::min`, these pass NaN on, so that a clamp cannot hide a broken path.
            Self::Min | Self::Max if a.is_nan() || b.is_nan() => f64::NAN,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Less => (a < b).into(),
            Self::LessOrEqual => (a <= b).into(),
            Self::Equal => (a == b).into(),
            Self::Hypot => match a * a + b * b {
                // Several times as fast as the standard library, where no square is out of range.
                squares if squares.is_normal() => squares.sqrt(),
                _ => a.hypot(b),
            },
            Self::CopySign => a.copysign(b),
            Self::Modulo => match a % b {
                0.0 => 0f64.copysign(b),
                rest if (rest < 0.0) != (b < 0.0) => rest + b,
                rest => rest,
            },
            Self::Pow => a.powf(b),
            Self::Atan2 => a.atan2(b),
        }
    }

    pub fn compares(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual | Self::Equal)
    }

    pub fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::Min | Self::Max | Self::Equal | Self::Hypot)
    }
}

/// One number of a symbol's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub symbol: Symbol,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// The bits of an f64.
    Constant(u64),
    Argument(usize),
    /// The index of the time step.
    Step,
    Parameter(Entry),
    /// What a Kernel carries this carried value relative to, and whether that is whole turns.
    Anchor(usize, bool),
    /// An entry of this step's row.
    Input(Entry),
    Unary(Unary),
    Binary(Binary),
    /// The second operand where the first is not 0, else the third.
    Select,
    /// A table's value at coordinates given in cells.
    Lookup(Symbol, Format),
    /// A vector: a dense layer applied to the operands. Only `Element` may use it.
    Dense(Symbol, Dense),
    Element(usize),
}

impl Op {
    pub fn constant(value: f64) -> Self {
        Self::Constant(value.to_bits())
    }

    pub fn is_sum(self) -> bool {
        matches!(self, Self::Binary(Binary::Add | Binary::Sub) | Self::Unary(Unary::Neg))
    }

    /// Whether the result is always 0 or 1.
    pub fn is_test(self) -> bool {
        matches!(self, Self::Binary(op) if op.compares()) || self == Self::Unary(Unary::IsFinite)
    }

    /// Whether only f64 evaluation has this operation. For f32 hardware, the simplifier writes it
    /// in terms of the others.
    pub fn is_compound(self) -> bool {
        use Unary::{Acosh, Asinh, Atanh, Cbrt, Expm1, Log2, Log10, Sigmoid};
        matches!(
            self,
            Self::Unary(Expm1 | Log2 | Log10 | Cbrt | Sigmoid | Asinh | Acosh | Atanh)
                | Self::Binary(Binary::Modulo | Binary::Pow | Binary::Atan2)
        )
    }

    pub fn symbol_mut(&mut self) -> Option<&mut Symbol> {
        match self {
            Self::Parameter(entry) | Self::Input(entry) => Some(&mut entry.symbol),
            Self::Lookup(symbol, _) | Self::Dense(symbol, _) => Some(symbol),
            _ => None,
        }
    }
}

/// How often a value changes. Only what varies by path needs a back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Variation {
    Never,
    ByRun,
    ByStep,
    ByPath,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub op: Op,
    pub args: SmallVec<Id, 4>,
}

/// Nodes in order of creation, each stored once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
    variations: Vec<Variation>,
    ids: FxHashMap<Node, Id>,
}

impl Graph {
    pub fn insert(&mut self, op: Op, args: &[Id]) -> Id {
        let node = Node { op, args: args.into() };
        if let Some(&id) = self.ids.get(&node) {
            return id;
        }
        let own = match op {
            Op::Argument(_) => Variation::ByPath,
            Op::Step | Op::Input(_) => Variation::ByStep,
            Op::Parameter(_) | Op::Anchor(..) | Op::Lookup(..) | Op::Dense(..) => Variation::ByRun,
            _ => Variation::Never,
        };
        let id = Id(self.nodes.len() as u32);
        self.variations.push(args.iter().map(|&arg| self.variation(arg)).fold(own, Ord::max));
        self.nodes.push(node.clone());
        self.ids.insert(node, id);
        id
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn variation(&self, id: Id) -> Variation {
        self.variations[id.index()]
    }

    pub fn varies_by_path(&self, id: Id) -> bool {
        self.variation(id) == Variation::ByPath
    }

    pub fn constant(&self, id: Id) -> Option<f64> {
        match self[id].op {
            Op::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The nodes that `roots` need, operands first.
    pub fn live(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let mut needed = vec![false; self.len()];
        roots.into_iter().for_each(|root| needed[root.index()] = true);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if needed[index] {
                node.args.iter().for_each(|arg| needed[arg.index()] = true);
            }
        }
        (0..self.len() as u32).map(Id).filter(|id| needed[id.index()]).collect()
    }
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}
