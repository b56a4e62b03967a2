//! Traced values, and the recording of Python functions.

use pathsum::{Condition, Expr, Term, dynamic};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::arguments::{Given, Read, to_array};
use crate::failure::{Failure, Result, TraceError};

/// What `tracing.Expr` wraps.
#[pyclass(frozen, from_py_object)]
#[derive(Clone, Copy)]
pub struct Node {
    pub value: Expr,
    /// If it is the outcome of a comparison.
    condition: Option<Condition>,
}

impl From<Expr> for Node {
    fn from(value: Expr) -> Self {
        Self { value, condition: None }
    }
}

impl From<Condition> for Node {
    fn from(condition: Condition) -> Self {
        Self { value: condition.into(), condition: Some(condition) }
    }
}

impl Node {
    fn truth(self) -> Condition {
        self.condition.unwrap_or_else(|| self.value.ne(0.0))
    }
}

#[pymethods]
impl Node {
    #[new]
    fn new(value: f64, is_condition: bool) -> Self {
        if is_condition { Expr::from(value).ne(0.0).into() } else { Expr::from(value).into() }
    }

    fn constant(&self) -> Option<f64> {
        self.value.constant()
    }
}

pub fn exprs(nodes: Vec<Node>) -> Vec<Expr> {
    nodes.into_iter().map(|node| node.value).collect()
}

pub fn point(nodes: Vec<Node>) -> Result<[Expr; 2]> {
    to_array("a point", exprs(nodes))
}

pub fn pose(nodes: Vec<Node>) -> Result<[Expr; 3]> {
    to_array("a pose", exprs(nodes))
}

/// One operation, by the name that NumPy has for it.
#[pyfunction]
pub fn apply(name: &str, operands: Vec<Node>) -> Result<Node> {
    let unknown = || Failure(TraceError::new_err(format!("NumPy's {name} cannot be traced")));
    macro_rules! by_name {
        ($($name:literal => $result:expr,)*) => {
            match name { $($name => Node::from($result),)* _ => return Err(unknown()) }
        };
    }
    let mut result = match operands[..] {
        [node @ Node { value: x, condition }] => by_name! {
            "negative" => -x, "absolute" => x.abs(), "reciprocal" => x.recip(),
            "square" => x.square(), "sqrt" => x.sqrt(),
            "floor" => x.floor(), "ceil" => x.ceil(), "rint" => x.round_ties_even(),
            "exp" => x.exp(), "log" => x.ln(), "log2" => x.log2(), "log10" => x.log10(),
            "sin" => x.sin(), "cos" => x.cos(), "tan" => x.tan(),
            "arcsin" => x.asin(), "arccos" => x.acos(), "arctan" => x.atan(),
            "sinh" => x.sinh(), "cosh" => x.cosh(), "tanh" => x.tanh(),
            "expit" => x.sigmoid(), "wrap_angle" => x.wrap_angle(),
            "isfinite" => x.is_finite(), "logical_not" => !node.truth(), "truth" => node.truth(), "number" => x,
            "margin" => condition.map_or(x, Term::margin),
        },
        [first @ Node { value: a, .. }, second @ Node { value: b, .. }] => by_name! {
            "add" => a + b, "subtract" => a - b, "multiply" => a * b, "divide" => a / b,
            "power" => a.powf(b), "hypot" => a.hypot(b), "arctan2" => a.atan2(b),
            "minimum" => a.min(b), "maximum" => a.max(b), "logaddexp" => a.ln_add_exp(b),
            "less" => a.lt(b), "less_equal" => a.le(b), "equal" => a.eq(b),
            "greater" => a.gt(b), "greater_equal" => a.ge(b), "not_equal" => a.ne(b),
            "logical_and" => first.truth() & second.truth(),
            "logical_or" => first.truth() | second.truth(),
        },
        [first, Node { value: b, .. }, Node { value: c, .. }] => by_name! {
            "where" => first.truth().select(b, c), "clip" => first.value.clamp(b, c),
        },
        _ => return Err(unknown()),
    };
    // As a constraint, a condition must hold, while the number 0 would pass. So what NumPy keeps
    // boolean stays a condition.
    let sources = &operands[usize::from(name == "where")..];
    if matches!(name, "add" | "multiply" | "minimum" | "maximum" | "where")
        && sources.iter().all(|node| node.condition.is_some())
    {
        result.condition = Some(result.truth());
    }
    Ok(result)
}

#[pyfunction]
pub fn is_tracing() -> bool {
    dynamic::is_tracing()
}

#[pyfunction]
pub fn solve(matrix: Vec<Node>, right: Vec<Node>) -> Result<Vec<Node>> {
    Ok(dynamic::solve(&exprs(matrix), &exprs(right))?.into_iter().map(Node::from).collect())
}

#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct Function(pub dynamic::Function);

#[pymethods]
impl Function {
    /// Records `body`, which takes a list of nodes and gives one.
    #[new]
    fn new(arguments: usize, body: &Bound<PyAny>) -> Result<Self> {
        let mut raised = Ok(());
        let function = dynamic::Function::trace(arguments, |args| {
            let nodes: Vec<Node> = args.iter().map(|&arg| arg.into()).collect();
            let results = body.call1((nodes,)).and_then(|results| results.extract());
            exprs(results.map_err(|error| raised = Err(error)).unwrap_or_default())
        });
        raised?;
        Ok(Self(function?))
    }

    fn evaluate(&self) -> Result<Vec<f64>> {
        Ok(self.0.evaluate(&[])?)
    }
}

/// Nodes while a function is being traced, and floats otherwise, so that one Python function is
/// both the model and its simulator.
pub fn compute<T: IntoIterator<Item = Expr>>(
    py: Python,
    body: impl FnOnce() -> T,
) -> Result<Py<PyAny>> {
    if dynamic::is_tracing() {
        return Ok(body().into_iter().map(Node::from).collect::<Vec<_>>().into_py_any(py)?);
    }
    let function = dynamic::Function::trace(0, |_| body().into_iter().collect())?;
    Ok(function.evaluate(&[])?.into_py_any(py)?)
}

#[pyfunction]
pub fn read_parameter(py: Python, name: &str, initial: Given) -> Result<Py<PyAny>> {
    let initial = initial.flat(name)?;
    compute(py, || dynamic::parameter(name, &initial))
}

#[pyfunction]
pub fn read_input(py: Python, name: &str, initial: Given) -> Result<Py<PyAny>> {
    let table = initial.rows(name)?;
    let rows = table.slices();
    compute(py, || dynamic::input(name, rows.first().map_or(0, |row| row.len()), &rows))
}
