//! A tree that is listed in full.

use std::fmt;
use std::sync::Arc;

use super::{EDGES, Edge, Fork, MARGIN, Place, Tree, deeper};
use crate::common::{free_energy, interrupt};
use crate::decision::Choice;
use crate::decision::checks::bounded;
use crate::error::{Result, require, require_memory, require_within};
use crate::limits;

/// A [`Tree`] that is built from its leaves up, and works out its own bounds. Clones share their
/// nodes, so one subtree may be used in many places.
#[derive(Clone, Default)]
pub struct ExplicitTree(Option<Arc<Inner>>);

struct Inner {
    beta: f64,
    edges: Vec<(Edge, ExplicitTree)>,
    value: f64,
    bounds: [f64; 2],
    depth: usize,
    /// The edges below it, with a shared subtree's counted at each use.
    size: usize,
}

/// It shows the root alone, since shared subtrees may be far too many to write out.
impl fmt::Debug for ExplicitTree {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let edges: Vec<_> = self.edges(self).into_iter().collect();
        (formatter.debug_struct("ExplicitTree").field("beta", &self.beta(self)))
            .field("value", &self.root_value())
            .field("edges", &edges)
            .finish_non_exhaustive()
    }
}

impl ExplicitTree {
    /// A node with no edges.
    pub const LEAF: Self = Self(None);

    /// A node from its β and, for each edge, the prior, the cost and the child.
    pub fn node(beta: f64, edges: impl IntoIterator<Item = (f64, f64, Self)>) -> Result<Self> {
        let (edges, children): (Vec<_>, Vec<_>) = bounded(EDGES, limits::TREE_NODES, edges)?
            .map(|(prior, cost, child)| (Edge { prior, cost }, child))
            .unzip();
        let depth = 1 + children
            .iter()
            .flat_map(|child| &child.0)
            .map(|child| child.depth)
            .max()
            .unwrap_or(0);
        require_within("the depth of the tree", limits::TREE_DEPTH, depth)?;
        let fork = Fork::new(beta, edges, format_args!("the new node of height {depth}"))?;
        let over = |beta: f64, of: &dyn Fn(&Self) -> f64| {
            free_energy(
                fork.possible().map(|(index, edge)| (edge.prior, edge.cost + of(&children[index]))),
                beta,
            )
        };
        let value = over(beta, &Self::root_value);
        let bounds = [(0, 1.0), (1, -1.0)].map(|(side, sign): (usize, f64)| {
            let tightest = over(sign * f64::INFINITY, &|child| child.bounds(child)[side]);
            match beta * sign {
                _ if beta.is_infinite() => value,
                ..0.0 => tightest + MARGIN / beta,
                _ => tightest,
            }
        });
        let size = children.iter().map(Self::size).fold(children.len(), usize::saturating_add);
        let edges = fork.edges.into_iter().zip(children).collect();
        Ok(Self(Some(Arc::new(Inner { beta, edges, value, bounds, depth, size }))))
    }

    /// The value of the root, which was found as the tree was built.
    pub fn root_value(&self) -> f64 {
        self.0.as_ref().map_or(0.0, |inner| inner.value)
    }

    /// The tree that has this one's values and posteriors with other βs, which `beta_at` gives from
    /// the edges that lead to each node. All βs must be finite and not 0.
    pub fn equivalent(&self, beta_at: impl Fn(&[usize]) -> f64) -> Result<Self> {
        require_within("the number of edges to copy", limits::TREE_NODES / 10, self.size())?;
        require_memory("the copy of the tree", self.size(), size_of::<Inner>() + 64)?;
        self.transform(&beta_at, &mut Place::default())
    }

    fn transform(&self, beta_at: &dyn Fn(&[usize]) -> f64, place: &mut Place) -> Result<Self> {
        let Some(inner) = &self.0 else { return Ok(Self::LEAF) };
        interrupt::check()?;
        let (prior, totals): (Vec<_>, Vec<_>) = inner
            .edges
            .iter()
            .map(|(edge, child)| (edge.prior, edge.cost + child.root_value()))
            .unzip();
        let beta = beta_at(&place.0);
        for beta in [inner.beta, beta] {
            require(
                beta.is_normal(),
                format_args!("each beta of {place}"),
                "finite and not 0",
                beta,
            )?;
        }
        let choice = Choice::new(&prior, &totals)?.equivalent(inner.beta, beta)?;
        let mut edges = vec![];
        for (index, (edge, child)) in inner.edges.iter().enumerate() {
            place.0.push(index);
            let cost = choice.costs()[index] - child.root_value();
            edges.push((edge.prior, cost, deeper(|| child.transform(beta_at, place))?));
            place.0.pop();
        }
        Self::node(beta, edges)
    }

    fn size(&self) -> usize {
        self.0.as_ref().map_or(0, |inner| inner.size)
    }

    fn inner_edges(&self) -> &[(Edge, Self)] {
        self.0.as_ref().map_or(&[], |inner| &inner.edges)
    }
}

impl Tree for ExplicitTree {
    type Node = Self;

    fn root(&self) -> Self {
        self.clone()
    }

    fn edges(&self, node: &Self) -> impl IntoIterator<Item = Edge> {
        node.inner_edges().iter().map(|(edge, _)| *edge)
    }

    fn child(&self, node: &Self, edge: usize) -> Self {
        node.inner_edges().get(edge).map_or(Self::LEAF, |(_, child)| child.clone())
    }

    fn beta(&self, node: &Self) -> f64 {
        node.0.as_ref().map_or(0.0, |inner| inner.beta)
    }

    fn bounds(&self, node: &Self) -> [f64; 2] {
        node.0.as_ref().map_or([0.0; 2], |inner| inner.bounds)
    }

    /// Rejection cannot sample a perfect player, so those nodes give their values.
    fn value(&self, node: &Self) -> Option<f64> {
        self.beta(node).is_infinite().then(|| node.root_value())
    }
}
