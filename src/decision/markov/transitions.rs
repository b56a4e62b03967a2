//! Sparse transition probabilities.

use std::ops::Range;

use crate::common::interrupt;
use crate::decision::checks::{bounded, check_prior};
use crate::error::{Result, require, require_count, require_memory, require_size, require_within};
use crate::limits;

/// Where each state goes when nothing steers it, as compressed sparse rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Transitions {
    starts: Vec<u32>,
    targets: Vec<u32>,
    probabilities: Vec<f64>,
}

impl Transitions {
    /// From a row for each state, of pairs of a next state and its probability. Each row must sum
    /// to 1. Pairs may come in any order; those with one next state are added up.
    pub fn new(
        rows: impl IntoIterator<Item = impl IntoIterator<Item = (usize, f64)>>,
    ) -> Result<Self> {
        let mut own = Self { starts: vec![0], targets: vec![], probabilities: vec![] };
        let mut row = vec![];
        let mut furthest = (0, 0);
        for (state, pairs) in
            bounded("the number of states", limits::TRANSITIONS, rows)?.enumerate()
        {
            row.clear();
            row.extend(bounded("the number of transitions", limits::TRANSITIONS, pairs)?);
            let sum = check_prior(
                format_args!("row {state} of the transitions"),
                row.iter().map(|pair| pair.1),
            )?;
            require_within(
                "the number of transitions",
                limits::TRANSITIONS,
                own.targets.len() + row.len(),
            )?;
            interrupt::check_at(state)?;
            let needed = own.targets.len() + row.len();
            if needed > own.targets.capacity() {
                // Each list doubles, and the starts are no more than the targets.
                require_memory("the transitions", needed, 2 * (4 + 4 + 8))?;
                own.targets.reserve(row.len());
            }
            row.sort_by_key(|pair| pair.0);
            for same in row.chunk_by(|a, b| a.0 == b.0) {
                let probability = same.iter().map(|pair| pair.1).sum::<f64>() / sum;
                furthest = furthest.max((same[0].0, state));
                if probability > 0.0 {
                    own.targets.push(same[0].0 as u32);
                    own.probabilities.push(probability);
                }
            }
            own.starts.push(own.targets.len() as u32);
        }
        require_count("the number of states", limits::TRANSITIONS, own.states())?;
        let name = format_args!("each next state in row {}", furthest.1);
        require(furthest.0 < own.states(), name, "below the number of rows", furthest.0)?;
        Ok(own)
    }

    /// From a square matrix with a row for each state.
    pub fn from_dense(rows: &[impl AsRef<[f64]>]) -> Result<Self> {
        for (state, row) in rows.iter().enumerate() {
            require_size(
                format_args!("row {state} of the transitions"),
                rows.len(),
                row.as_ref().len(),
            )?;
        }
        Self::new(rows.iter().map(|row| row.as_ref().iter().copied().enumerate()))
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of transitions that can happen.
    pub fn count(&self) -> usize {
        self.targets.len()
    }

    fn span(&self, state: usize) -> Range<usize> {
        self.starts[state] as usize..self.starts[state + 1] as usize
    }

    /// The next states of a state in order, with their probabilities.
    ///
    /// # Panics
    /// If there is no such state.
    #[inline]
    pub fn row(&self, state: usize) -> impl ExactSizeIterator<Item = (usize, f64)> + Clone {
        let span = self.span(state);
        let targets = self.targets[span.clone()].iter().map(|&target| target as usize);
        targets.zip(self.probabilities[span].iter().copied())
    }

    /// For each state, the states that lead to it. Its rows do not sum to 1.
    pub(super) fn reversed(&self) -> Self {
        let mut starts = vec![0; self.starts.len() + 1];
        self.targets.iter().for_each(|&target| starts[target as usize + 2] += 1);
        (2..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let (mut targets, mut probabilities) = (vec![0; self.count()], vec![0.0; self.count()]);
        for state in 0..self.states() {
            for (target, probability) in self.row(state) {
                let place = starts[target + 1] as usize;
                (targets[place], probabilities[place]) = (state as u32, probability);
                starts[target + 1] += 1;
            }
        }
        starts.pop();
        Self { starts, targets, probabilities }
    }
}
