//! Long delay lines as rings, so that a step moves one value and not all of them.

use std::ops::Range;

use crate::graph::Id;
use crate::program::{Kernel, Source};

/// A shorter line is no quicker as a ring.
const SHORTEST: usize = 3;

/// Carried values that are only ever handed on to the next one.
#[derive(Clone, Debug)]
pub struct Ring(Range<usize>);

impl Ring {
    /// Finds a Kernel's lines. With them comes what a step must carry instead: the first value of
    /// each line goes straight to the one past its end, and the rest stay where they are.
    pub fn find(kernel: &Kernel) -> (Vec<Self>, Vec<Id>) {
        let (graph, roots) = (&kernel.program.graph, &kernel.program.roots);
        let later = || roots.of_step().chain(roots.ending.iter().copied());
        let mut readers = vec![0usize; graph.len()];
        let operands = kernel.computed(later()).into_iter().flat_map(|id| graph[id].args.clone());
        operands.chain(later()).for_each(|id| readers[id.index()] += 1);

        let is_handed_on = |index: usize| {
            let taken = roots.next.get(index + 1);
            taken.is_some_and(|&id| {
                kernel.source(id) == Source::Carried(index) && readers[id.index()] == 1
            })
        };
        let (mut rings, mut next, mut first) = (vec![], roots.next.clone(), 0);
        for end in (0..next.len()).filter(|&index| !is_handed_on(index)) {
            if end - first >= SHORTEST {
                next[first + 1..=end].rotate_left(1);
                rings.push(Self(first..end));
            }
            first = end + 1;
        }
        (rings, next)
    }

    /// Ahead of a step, trades the newest value, in the first place, for the oldest.
    #[inline(always)]
    pub fn turn<T>(&self, carried: &mut [T], step: usize) {
        let Range { start, end } = self.0;
        carried.swap(start, end - 1 - step % (end - start - 1));
    }
}
