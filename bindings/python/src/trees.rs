//! Decision trees: listed ones, and those that a Python object gives a node at a time.

use pathsum::decision::{self, Edge, Tree};
use pyo3::prelude::*;

use crate::arguments::{Given, Read};
use crate::decision::decision_record;
use crate::failure::Result;
use crate::results::Record;
use crate::threads::{Callbacks, detached};

#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct ExplicitTree(pub decision::ExplicitTree);

#[pymethods]
impl ExplicitTree {
    #[new]
    fn new(beta: f64, edges: Vec<(f64, f64, Option<Self>)>) -> Result<Self> {
        let edge = |(prior, cost, child): (_, _, Option<Self>)| {
            (prior, cost, child.map(|child| child.0).unwrap_or_default())
        };
        Ok(Self(decision::ExplicitTree::node(beta, edges.into_iter().map(edge))?))
    }

    fn root_value(&self) -> f64 {
        self.0.root_value()
    }

    fn equivalent(&self, beta_at: Py<PyAny>) -> Result<Self> {
        let callbacks = Callbacks::default();
        let beta = |path: &[usize]| {
            callbacks.call(|py| beta_at.call1(py, (path,))?.extract(py)).unwrap_or(f64::NAN)
        };
        let outcome = self.0.equivalent(beta).map(Self).map_err(Into::into);
        callbacks.or(outcome)
    }
}

/// After an exception it gives NaN, on which the library stops at once.
pub struct LazyTree {
    pub tree: Py<PyAny>,
    pub callbacks: Callbacks,
}

impl LazyTree {
    fn ask<T: for<'py> FromPyObjectOwned<'py>>(
        &self,
        method: &str,
        node: &Option<Py<PyAny>>,
    ) -> Option<T> {
        self.callbacks.call(|py| {
            self.tree.bind(py).call_method1(method, (node,))?.extract().map_err(Into::into)
        })
    }
}

impl Tree for LazyTree {
    type Node = Option<Py<PyAny>>;

    fn root(&self) -> Self::Node {
        self.callbacks.call(|py| self.tree.call_method0(py, "root"))
    }

    fn edges(&self, node: &Self::Node) -> impl IntoIterator<Item = Edge> {
        let read = |py: Python| {
            let edges = self.tree.bind(py).call_method1("edges", (node,))?;
            edges.try_iter()?.map(|edge| edge?.extract()).collect()
        };
        let edges: Vec<[f64; 2]> = self.callbacks.call(read).unwrap_or(vec![[f64::NAN; 2]]);
        edges.into_iter().map(|[prior, cost]| Edge { prior, cost })
    }

    fn child(&self, node: &Self::Node, edge: usize) -> Self::Node {
        self.callbacks.call(|py| self.tree.call_method1(py, "child", (node, edge)))
    }

    fn beta(&self, node: &Self::Node) -> f64 {
        self.ask("beta", node).unwrap_or(f64::NAN)
    }

    fn bounds(&self, node: &Self::Node) -> [f64; 2] {
        self.ask("bounds", node).unwrap_or([f64::NAN; 2])
    }

    fn value(&self, node: &Self::Node) -> Option<f64> {
        self.ask("value", node).unwrap_or(Some(f64::NAN))
    }
}

/// Evaluates `$body`, which gives a `Result`, with `$tree` as either kind of tree.
macro_rules! on_tree {
    ($given:expr, $tree:ident => $body:expr) => {
        match $given.cast::<$crate::trees::ExplicitTree>() {
            Ok(listed) => {
                let $tree = &listed.get().0;
                $body
            }
            Err(_) => {
                let lazy = $crate::trees::LazyTree {
                    tree: $given.clone().unbind(),
                    callbacks: Default::default(),
                };
                let $tree = &lazy;
                let outcome = $body;
                lazy.callbacks.or(outcome)
            }
        }
    };
}

pub(crate) use on_tree;

#[pyfunction]
pub fn solve_tree<'py>(py: Python<'py>, given: &Bound<PyAny>, path: Given) -> Result<Record<'py>> {
    let path = path.indices("the path")?;
    decision_record(py, on_tree!(given, tree => detached(py, || decision::solve(tree, &path)))?)
}
