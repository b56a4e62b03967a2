//! Decision trees with a β at each node.

mod exact;
mod explicit;

pub(super) use exact::Solver;
pub use exact::solve;
pub use explicit::ExplicitTree;

use std::fmt::{self, Display};

use smallvec::SmallVec;

use super::checks::{bounded, check_beta, check_prior};
use crate::error::{Result, require, require_within};
use crate::limits;

/// How much looser a bound must be at a node whose β has the other sign, in units of 1/|β|.
pub(super) const MARGIN: f64 = 0.5;

const EDGES: &str = "the number of a node's edges";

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
    pub edges: SmallVec<Edge, 4>,
}

impl Fork {
    #[inline]
    pub fn new(
        beta: f64,
        edges: impl IntoIterator<Item = Edge>,
        name: impl Display,
    ) -> Result<Self> {
        let mut fork = Self { beta, edges: SmallVec::new() };
        bounded(EDGES, limits::TREE_NODES, edges)?.for_each(|edge| fork.edges.push(edge));
        let (mut sum, mut is_sound) = (0.0, !beta.is_nan());
        for edge in &fork.edges {
            sum += edge.prior;
            is_sound &= edge.prior >= 0.0 && edge.cost.abs() <= 1e300;
        }
        // Sampling makes a fork at every visit, and most need nothing more.
        if !(is_sound && sum == 1.0 && fork.edges.len() <= limits::TREE_NODES) {
            fork.normalise(&name)?;
        }
        Ok(fork)
    }

    fn normalise(&mut self, name: &dyn Display) -> Result<()> {
        require_within(EDGES, limits::TREE_NODES, self.edges.len())?;
        check_beta(format_args!("the beta of {name}"), self.beta)?;
        let priors = self.edges.iter().map(|edge| edge.prior);
        let sum = check_prior(format_args!("the prior of {name}"), priors)?;
        for Edge { prior, cost } in &mut self.edges {
            require(cost.abs() <= 1e300, format_args!("each cost at {name}"), "finite", *cost)?;
            *prior /= sum;
        }
        Ok(())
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

pub(super) fn known_value<T: Tree>(tree: &T, node: &T::Node, place: &Place) -> Result<Option<f64>> {
    let check = |value: f64| {
        require(value.is_finite(), format_args!("the value of {place}"), "finite", value)
    };
    tree.value(node).map(|value| check(value).map(|()| value)).transpose()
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
