//! The part of a cost that is the same on every path.
//!
//! Left in an f32 sum, a large constant would drown the differences between paths. So a Program
//! leaves it out, and the host adds it up in f64.

use crate::graph::{Evaluator, Graph, Id, Scope};

#[derive(Clone, Debug)]
pub(crate) struct Baseline {
    evaluator: Evaluator,
    /// What is due in each step, and at the ending.
    terms: [Id; 2],
    steps: usize,
    /// The carried value that starts as what a member's baseline exceeds its group's by.
    pub excess: Option<usize>,
}

impl Baseline {
    pub(super) fn new(graph: &Graph, terms: [Id; 2], steps: usize, excess: Option<usize>) -> Self {
        Self { evaluator: Evaluator::new(graph, terms), terms, steps, excess }
    }

    /// The sum along a path.
    pub fn total(&mut self, scope: Scope) -> f64 {
        let Self { evaluator, terms, steps, .. } = self;
        evaluator.prepare(scope);
        let due = |step: usize| {
            evaluator.evaluate(scope, step, &[]);
            evaluator[terms[usize::from(step == *steps)]]
        };
        (0..=*steps).map(due).sum()
    }
}
