//! Lowering. A path problem or a controller's search becomes a [`Program`]: one time step as a
//! graph, with a start and an ending. Back ends run Programs and know nothing about control.

mod builder;
mod columns;
pub(crate) mod control;
mod cost;
mod kernel;
mod offsets;
mod sampling;
mod spread;
mod trajectory;

pub use sampling::{Observation, Span};
pub use spread::Spread;

pub(crate) use columns::{Column, ColumnList, ColumnTable};
pub(crate) use kernel::{Kernel, Source, Tables};
pub(crate) use offsets::{Anchors, Baseline};
pub(crate) use sampling::{
    PathColumns, PathProblem, PathSymbols, Purpose, Ranges, ScoutColumns, ScoutSymbols, TwinColumns,
};

use crate::error::Result;
use crate::graph::{Expr, Function, Graph, Id, Replay, Symbols, Trace};

/// What a Program computes.
#[derive(Clone, Debug)]
pub(crate) struct Roots<T> {
    /// The carried values before the first step, from those that the job gives.
    pub start: Vec<T>,
    /// The carried values after a step.
    pub next: Vec<T>,
    /// What each step gives to be averaged.
    pub outputs: Vec<T>,
    /// From the last carried values: the path's log-weight, then what is to be averaged.
    pub ending: Vec<T>,
}

impl<T: Copy> Roots<T> {
    pub fn all(&self) -> impl Iterator<Item = T> {
        self.of_step().chain(self.ending.iter().chain(&self.start).copied())
    }

    pub fn of_step(&self) -> impl Iterator<Item = T> {
        self.outputs.iter().chain(&self.next).copied()
    }

    pub fn map<U>(&self, mut function: impl FnMut(T) -> U) -> Roots<U> {
        let mut each = |roots: &[T]| roots.iter().map(|&root| function(root)).collect();
        Roots {
            outputs: each(&self.outputs),
            next: each(&self.next),
            ending: each(&self.ending),
            start: each(&self.start),
        }
    }

    /// Gives this shape to a list in the order of [`Self::all`].
    fn reshape<U: Copy>(&self, all: &[U]) -> Roots<U> {
        let mut rest = all.iter();
        self.map(|_| *rest.next().expect("there is an entry for each root"))
    }
}

/// The standard normals that a Program reads.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Draws {
    pub per_step: usize,
    /// Read by the start.
    pub per_path: usize,
    /// Whether paths 2k and 2k + 1 get the same ones.
    pub paired: bool,
    /// Whether they come from a lattice, which covers their range more evenly than chance does.
    pub lattice: bool,
}

impl Draws {
    /// The argument in which the start finds the path's index, after whole groups of normals.
    pub fn index_argument(self) -> usize {
        self.per_path.next_multiple_of(4)
    }

    /// The arguments that come before the carried values.
    pub fn arguments(self) -> usize {
        self.per_step.max(self.index_argument() + 1)
    }
}

/// The graph's arguments are the draws of the start or of this step, then the carried values.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub graph: Graph,
    pub roots: Roots<Id>,
    pub draws: Draws,
    pub steps: usize,
    /// Whether the problems of one job may have data of their own.
    pub varied: bool,
    /// The part of the cost that the log-weight and the results leave out.
    pub baseline: Option<Baseline>,
}

impl Program {
    fn new(function: Function, roots: &Roots<Expr>, draws: Draws, steps: usize) -> Self {
        let roots = roots.reshape(&function.outputs);
        Self { graph: function.graph, roots, draws, steps, varied: false, baseline: None }
    }

    pub fn carried(&self) -> usize {
        self.roots.next.len()
    }

    /// The values at the end of a path that are averaged.
    pub fn results(&self) -> usize {
        self.roots.ending.len() - 1
    }

    /// Everything that is averaged: the results, then each step's outputs.
    pub fn columns(&self) -> usize {
        self.results() + self.steps * self.roots.outputs.len()
    }

    /// The same Program with less arithmetic.
    pub fn simplified(&self) -> Self {
        let all: Vec<_> = self.roots.all().collect();
        let (graph, roots) = crate::graph::simplify(&self.graph, &all);
        Self { graph, roots: self.roots.reshape(&roots), baseline: self.baseline.clone(), ..*self }
    }

    /// Repeats this Program's work, in the open trace, on other carried values.
    fn replay(&self, carried: &[Expr]) -> Replay {
        let arguments = [&Expr::arguments(0..self.draws.arguments()), carried].concat();
        Replay::new(&self.graph, self.roots.all(), &arguments)
    }

    /// Traces another Program with the same noise, steps and symbols, and no baseline. `body` is
    /// given `copies` times as many carried values as this one has.
    fn derive(&self, copies: usize, body: impl FnOnce(&[Expr]) -> Roots<Expr>) -> Result<Self> {
        let trace = Trace::begin(Symbols::default());
        let first = self.draws.arguments();
        let roots = body(&Expr::arguments(first..first + copies * self.carried()));
        Ok(Self {
            varied: self.varied,
            ..Self::new(trace.finish(roots.all())?, &roots, self.draws, self.steps)
        })
    }
}

fn add(a: &[Expr], b: &[Expr]) -> Vec<Expr> {
    a.iter().zip(b).map(|(&a, &b)| a + b).collect()
}

fn subtract(a: &[Expr], b: &[Expr]) -> Vec<Expr> {
    a.iter().zip(b).map(|(&a, &b)| a - b).collect()
}
