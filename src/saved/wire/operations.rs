//! The operations of a graph, as they are stored. A symbol is a place in the file's list of data.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::graph::{self, Symbol};

mirror!(enum Unary = graph::Unary {
    Neg, Abs, Floor, Round, Sqrt, Exp, Log, Sin, Cos, Tanh, Atan, IsFinite, Log1p, Expm1, Log2,
    Log10, Cbrt, Sigmoid, Asinh, Acosh, Atanh
});
mirror!(enum Binary = graph::Binary {
    Add, Sub, Mul, Div, Min, Max, Less, LessOrEqual, Equal, Hypot, CopySign, Modulo, Pow, Atan2
});
mirror!(enum Activation = graph::Activation { Identity, Tanh, Relu, Sigmoid, Silu });

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    symbol: usize,
    index: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Format {
    linear: bool,
    half: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Dense {
    outputs: usize,
    bias: bool,
    activation: Activation,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Op {
    /// The bits of an f64.
    Constant(u64),
    Argument(usize),
    Parameter(Entry),
    /// How format 1 marks a parameter that is a coordinate of a map's origin.
    Origin(Entry),
    Input(Entry),
    Unary(Unary),
    Binary(Binary),
    Select,
    Lookup(usize, Format),
    Dense(usize, Dense),
    Element(usize),
}

impl Op {
    pub fn new(op: graph::Op) -> Result<Self> {
        let entry = |at: graph::Entry| Entry { symbol: at.symbol.index(), index: at.index };
        Ok(match op {
            graph::Op::Constant(bits) => Self::Constant(bits),
            graph::Op::Argument(index) => Self::Argument(index),
            graph::Op::Parameter(at) => Self::Parameter(entry(at)),
            graph::Op::Input(at) => Self::Input(entry(at)),
            graph::Op::Unary(op) => Self::Unary(op.into()),
            graph::Op::Binary(op) => Self::Binary(op.into()),
            graph::Op::Select => Self::Select,
            graph::Op::Lookup(grid, graph::Format { linear, half }) => {
                Self::Lookup(grid.index(), Format { linear, half })
            }
            graph::Op::Dense(layer, graph::Dense { outputs, bias, activation }) => {
                Self::Dense(layer.index(), Dense { outputs, bias, activation: activation.into() })
            }
            graph::Op::Element(index) => Self::Element(index),
            // Only lowering makes these, and a file holds the model as it was traced.
            graph::Op::Step | graph::Op::Anchor(..) => {
                return Err(Error::Model(format!("{op:?} cannot be saved")));
            }
        })
    }

    /// The operation, whose symbol is yet to be checked.
    pub fn restore(&self) -> graph::Op {
        let entry = |at: Entry| graph::Entry { symbol: Symbol::at(at.symbol), index: at.index };
        match self.clone() {
            Self::Constant(bits) => graph::Op::Constant(bits),
            Self::Argument(index) => graph::Op::Argument(index),
            Self::Parameter(at) | Self::Origin(at) => graph::Op::Parameter(entry(at)),
            Self::Input(at) => graph::Op::Input(entry(at)),
            Self::Unary(op) => graph::Op::Unary(op.into()),
            Self::Binary(op) => graph::Op::Binary(op.into()),
            Self::Select => graph::Op::Select,
            Self::Lookup(grid, Format { linear, half }) => {
                graph::Op::Lookup(Symbol::at(grid), graph::Format { linear, half })
            }
            Self::Dense(layer, Dense { outputs, bias, activation }) => {
                let dense = graph::Dense { outputs, bias, activation: activation.into() };
                graph::Op::Dense(Symbol::at(layer), dense)
            }
            Self::Element(index) => graph::Op::Element(index),
        }
    }
}
