//! Decision trees with a β at each node, and their exact solution.

mod explicit;

pub use explicit::ExplicitTree;

use std::fmt::{self, Display};

use smallvec::SmallVec;

use super::Decision;
use super::choice::{check_beta, check_prior};
use crate::common::free_energy;
use crate::common::interrupt;
use crate::error::{Result, require, require_within};
use crate::limits;

/// How much looser a bound must be at a node whose β has the other sign, in units of 1/|β|.
pub(super) const MARGIN: f64 = 0.5;

/// One way on from a node.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// Its prior probability. Those of a node sum to 1.
    pub prior: f64,
    /// Its cost, which is finite.
    pub cost: f64,
}

/// A decision tree that is given a node at a time, so that it may be too large to list. A leaf has
/// the value 0, and every other node is a choice by its edges' costs plus its children's values.
pub trait Tree: Sync {
    /// Whatever names a node, such as a game's position.
    type Node: Sync;

    /// The first node.
    fn root(&self) -> Self::Node;

    /// The edges from a node, of which a leaf has none.
    fn edges(&self, node: &Self::Node) -> impl IntoIterator<Item = Edge>;

    /// The node that an edge leads to.
    fn child(&self, node: &Self::Node, edge: usize) -> Self::Node;

    /// The β of a node that has edges.
    fn beta(&self, node: &Self::Node) -> f64;

    /// For sampling: a lower and an upper bound on the cost still to come from a node that has
    /// edges. An agent (β > 0) needs only the lower one, and an adversary only the upper one.
    ///
    /// A node's bound must lie beyond each edge's cost plus that child's bound. Where an agent and
    /// an adversary meet, both bounds are needed, and the one that a node does not use itself must
    /// lie a further 0.5/|β| out. Looser bounds cost exponentially more trials.
    fn bounds(&self, _node: &Self::Node) -> [f64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY]
    }

    /// A node's value, if it is known. Its subtree is then neither solved nor sampled for it, and it
    /// needs no bounds. A search that is cut off at some depth gives its estimates here.
    fn value(&self, _node: &Self::Node) -> Option<f64> {
        None
    }
}

/// The edges from the root to a node, which name it in errors.
#[derive(Clone, Debug, Default)]
pub(super) struct Place(pub Vec<usize>);

impl Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "node root")?;
        self.0.iter().try_for_each(|edge| write!(formatter, ".{edge}"))
    }
}

/// A node's checked β and edges.
pub(super) struct Fork {
    pub beta: f64,
    pub edges: SmallVec<[Edge; 4]>,
}

impl Fork {
    pub fn new(
        beta: f64,
        edges: impl IntoIterator<Item = Edge>,
        name: impl Display,
    ) -> Result<Self> {
        let mut edges: SmallVec<[Edge; 4]> = edges.into_iter().collect();
        check_beta(format_args!("the beta of {name}"), beta)?;
        let sum =
            check_prior(format_args!("the prior of {name}"), edges.iter().map(|edge| edge.prior))?;
        for edge in &mut edges {
            require(
                edge.cost.abs() <= 1e300,
                format_args!("each cost at {name}"),
                "finite",
                edge.cost,
            )?;
            edge.prior /= sum;
        }
        Ok(Self { beta, edges })
    }

    /// Nothing, for a leaf. It stays out of line, to keep the frames of recursive callers small.
    #[inline(never)]
    pub fn at<T: Tree>(tree: &T, node: &T::Node, place: &Place) -> Result<Option<Self>> {
        require_within("the depth of the tree", limits::TREE_DEPTH, place.0.len())?;
        let mut edges = tree.edges(node).into_iter().peekable();
        edges.peek().is_some().then(|| Self::new(tree.beta(node), edges, place)).transpose()
    }

    /// The edges that can be taken.
    pub fn possible(&self) -> impl Iterator<Item = (usize, Edge)> + Clone {
        self.edges.iter().copied().enumerate().filter(|(_, edge)| edge.prior > 0.0)
    }

    fn options(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        self.edges.iter().map(|edge| (edge.prior, edge.cost))
    }
}

/// Goes one level down a tree. A deep one would overflow a thread's stack in an unoptimised build.
pub(super) fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}

/// The exact recursion.
pub(super) struct Solver<'a, T> {
    pub tree: &'a T,
    pub place: &'a mut Place,
    pub visits: usize,
    pub most: usize,
}

pub(super) fn known_value<T: Tree>(tree: &T, node: &T::Node, place: &Place) -> Result<Option<f64>> {
    let check = |value: f64| {
        require(value.is_finite(), format_args!("the value of {place}"), "finite", value)
    };
    tree.value(node).map(|value| check(value).map(|()| value)).transpose()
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

/// Follows some edges from the root to a node that is not a leaf.
pub(super) fn descend<T: Tree>(tree: &T, path: &[usize]) -> Result<(T::Node, Fork, Place)> {
    let (mut node, mut place) = (tree.root(), Place::default());
    loop {
        let Some(fork) = Fork::at(tree, &node, &place)? else {
            return Err(crate::Error::Invalid {
                name: place.to_string(),
                rule: "a node with edges",
                value: "a leaf".into(),
            });
        };
        let Some(&edge) = path.get(place.0.len()) else { return Ok((node, fork, place)) };
        require(
            edge < fork.edges.len(),
            format_args!("the edge from {place}"),
            "one that it has",
            edge,
        )?;
        node = tree.child(&node, edge);
        place.0.push(edge);
    }
}

/// Solves the node that the edges in `path` lead to, or with none the root, by visiting all below
/// it. With β = ±∞ this is minimax, and with some nodes at 0 it is expectimax.
pub fn solve(tree: &impl Tree, path: &[usize]) -> Result<Decision> {
    let (node, fork, mut place) = descend(tree, path)?;
    Solver::new(tree, &mut place).decide(&node, fork)
}
