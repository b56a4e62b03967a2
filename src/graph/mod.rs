//! Expression graphs. A closure run once on [`Expr`] values leaves a [`Graph`], which can be
//! simplified, differentiated and evaluated in f64. Whatever may change afterwards (parameters,
//! inputs, grids, weights) is kept beside it, in [`Symbols`].

mod addend;
mod cells;
mod condition;
mod derivative;
mod elementary;
mod expr;
mod interpreter;
mod interval;
mod layer;
mod linear;
mod margin;
mod nan;
mod node;
mod scope;
mod simplify;
mod symbols;
#[cfg(test)]
mod tests;
mod trace;

pub use condition::Condition;
pub use expr::Expr;
pub use layer::Activation;
pub use linear::{Matrix, Vector};
pub use trace::{Function, evaluate, is_tracing};

pub(crate) use addend::split_addend;
pub(crate) use cells::{Cells, Format, Storage};
pub(crate) use derivative::{can_jump, tangents};
pub(crate) use interpreter::Interpreter;
pub(crate) use interval::{Interval, IntervalInterpreter};
pub(crate) use layer::{Dense, Layer};
pub(crate) use linear::{Factors, dot};
pub(crate) use node::{Binary, Entry, Graph, Id, Op, Unary, Variation};
pub(crate) use scope::{Overrides, Scope};
pub(crate) use simplify::simplify;
pub(crate) use symbols::{Role, Rows, Symbol, Symbols, Value};
pub(crate) use trace::{Replay, Trace, declare, has_failed};
