//! Lowering. A model, a prior and a proposal become a [`Program`]: one time step as a graph, and
//! an ending. Back ends run Programs and know nothing about control.

mod kernel;
mod lower;
mod sensitivity;
mod settings;
mod sums;

pub(crate) use kernel::{Kernel, Source, Tables};
pub(crate) use lower::{Observation, Problem, Purpose, Span};
pub(crate) use settings::Settings;

use crate::error::Result;
use crate::graph::{Expr, Graph, Id, Replay, Symbols, Trace};

/// What a Program computes.
#[derive(Clone, Debug)]
pub(crate) struct Roots<T> {
    /// The carried values after a step.
    pub next: Vec<T>,
    /// What each step gives to be averaged.
    pub outputs: Vec<T>,
    /// From the last carried values: the path's log-weight, then what is to be averaged.
    pub ending: Vec<T>,
}

impl<T: Copy> Roots<T> {
    pub fn all(&self) -> impl Iterator<Item = T> {
        self.of_step().chain(self.ending.iter().copied())
    }

    pub fn of_step(&self) -> impl Iterator<Item = T> {
        self.outputs.iter().chain(&self.next).copied()
    }

    pub fn map<U>(&self, mut function: impl FnMut(T) -> U) -> Roots<U> {
        let mut each = |roots: &[T]| roots.iter().map(|&root| function(root)).collect();
        Roots { outputs: each(&self.outputs), next: each(&self.next), ending: each(&self.ending) }
    }

    /// Gives this shape to a list in the order of [`Self::all`].
    fn reshape<U: Copy>(&self, all: &[U]) -> Roots<U> {
        let mut index = 0;
        self.map(|_| (all[index], index += 1).0)
    }
}

/// The graph's arguments are this step's normals, then the carried values.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub graph: Graph,
    pub roots: Roots<Id>,
    pub normals: usize,
    pub steps: usize,
}

impl Program {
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

    /// Repeats this Program's work, in the open trace, on other carried values.
    fn replay(&self, carried: &[Expr]) -> Replay {
        let arguments = [&Expr::arguments(0..self.normals), carried].concat();
        Replay::new(&self.graph, self.roots.all(), &arguments)
    }

    /// Traces another Program with the same noise, steps and symbols. `body` is given `copies`
    /// times as many carried values as this one has.
    fn derive(&self, copies: usize, body: impl FnOnce(&[Expr]) -> Roots<Expr>) -> Result<Self> {
        let trace = Trace::begin(Symbols::default());
        let roots = body(&Expr::arguments(self.normals..self.normals + copies * self.carried()));
        let function = trace.finish(roots.all())?;
        Ok(Self { graph: function.graph, roots: roots.reshape(&function.outputs), ..*self })
    }
}
