//! Solving a tree by visiting all of it.

use super::{Fork, Place, Tree, deeper, descend, known_value};
use crate::common::{free_energy, interrupt};
use crate::decision::Decision;
use crate::error::{Result, require_within};
use crate::limits;

/// The exact recursion.
pub(in crate::decision) struct Solver<'a, T> {
    pub tree: &'a T,
    pub place: &'a mut Place,
    pub visits: usize,
    pub most: usize,
}

impl<'a, T: Tree> Solver<'a, T> {
    pub fn new(tree: &'a T, place: &'a mut Place) -> Self {
        Self { tree, place, visits: 0, most: limits::TREE_NODES }
    }

    /// Adds each child's value to its edge's cost.
    fn fold_in(&mut self, node: &T::Node, fork: &mut Fork) -> Result<()> {
        for (index, edge) in fork.edges.iter_mut().enumerate().filter(|(_, edge)| edge.prior > 0.0)
        {
            self.place.0.push(index);
            edge.cost += deeper(|| self.value(&self.tree.child(node, index)))?;
            self.place.0.pop();
        }
        Ok(())
    }

    pub fn value(&mut self, node: &T::Node) -> Result<f64> {
        self.visits += 1;
        if self.visits.is_multiple_of(1024) {
            interrupt::check()?;
        }
        require_within("the number of nodes visited", self.most, self.visits)?;
        if let Some(value) = known_value(self.tree, node, self.place)? {
            return Ok(value);
        }
        let Some(mut fork) = Fork::at(self.tree, node, self.place)? else { return Ok(0.0) };
        self.fold_in(node, &mut fork)?;
        Ok(free_energy(fork.options().filter(|&(prior, _)| prior > 0.0), fork.beta))
    }

    pub fn decide(&mut self, node: &T::Node, mut fork: Fork) -> Result<Decision> {
        self.fold_in(node, &mut fork)?;
        Ok(Decision::new(fork.options(), fork.beta))
    }
}

/// Solves the node that the edges in `path` lead to, or with none the root, by visiting all below
/// it. With β = ±∞ this is minimax, and with some nodes at 0 it is expectimax.
pub fn solve(tree: &impl Tree, path: &[usize]) -> Result<Decision> {
    let (node, fork, mut place) = descend(tree, path)?;
    Solver::new(tree, &mut place).decide(&node, fork)
}
