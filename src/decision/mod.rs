//! Discrete bounded rationality: the free energy of the path problem, for single [`Choice`]s,
//! [`MarkovProblem`]s and decision [`Tree`]s, solved exactly or sampled by [`Rejection`].
//!
//! Costs are minimised. β = 1/α is an inverse temperature with a sign: +∞ is a perfect agent, 0 is
//! chance, and −∞ is a perfect adversary.

mod checks;
mod choice;
mod markov;
mod sampling;
mod tree;

pub use choice::{Choice, Decision};
pub use markov::{AverageCost, MarkovProblem, Transitions};
pub use rand;
pub use sampling::{Accepted, Random, Rejection};
pub use tree::{Edge, ExplicitTree, Tree, solve};
