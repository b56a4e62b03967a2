//! The part of a cost that is the same on every path.
//!
//! Left in an f32 sum, a large constant would drown the differences between paths. So a Program
//! leaves it out, and the host adds it up in f64.

use crate::graph::{Expr, Function, Id, Interpreter, Scope, split_addend};
use crate::program::builder::ProgramBuilder;

#[derive(Clone, Debug)]
pub(crate) struct Baseline {
    interpreter: Interpreter,
    in_step: Id,
    at_end: Id,
    steps: usize,
    /// The carried value that starts as what a member's baseline exceeds its group's by.
    pub excess: Option<usize>,
}

impl Baseline {
    /// The sum along a path.
    pub fn total(&mut self, scope: Scope) -> f64 {
        self.interpreter.prepare(scope);
        let mut total = 0.0;
        for step in 0..=self.steps {
            self.interpreter.evaluate(scope, step, &[]);
            total += self.interpreter[if step < self.steps { self.in_step } else { self.at_end }];
        }
        total
    }
}

/// A baseline while its Program is being traced.
pub(crate) struct BaselineTerms {
    in_step: Expr,
    at_end: Expr,
    excess: Option<usize>,
}

impl BaselineTerms {
    pub fn terms(&self) -> [Expr; 2] {
        [self.in_step, self.at_end]
    }

    /// The [terms](Self::terms) must be the function's last outputs.
    pub fn finish(self, function: &Function, steps: usize) -> Baseline {
        let &[in_step, at_end] = function.outputs.last_chunk().expect("the terms are outputs");
        let interpreter = Interpreter::new(&function.graph, [in_step, at_end]);
        Baseline { interpreter, in_step, at_end, steps, excess: self.excess }
    }
}

impl ProgramBuilder {
    /// Takes the baseline out of the cost of each step and of the ending, and returns what is
    /// left of the two. If baselines may `differ` within a group, that holds the excess.
    pub fn remove_baseline(&mut self, step: Expr, ending: Expr, differ: bool) -> [Expr; 2] {
        let (step, in_step) = split_addend(step);
        let (mut ending, at_end) = split_addend(ending);
        if !(in_step.is_zero() && at_end.is_zero()) {
            let excess = differ.then_some(self.next.len());
            self.baseline = Some(BaselineTerms { in_step, at_end, excess });
            if differ {
                ending += self.carry_given(|excess| excess);
            }
        }
        [step, ending]
    }
}
