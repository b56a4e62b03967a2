//! Traced values, and the recording of Python functions.

use pathsum::{Condition, Expr, dynamic};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::arguments::{Given, Read, to_array};
use crate::failure::{Failure, Result, TraceError};

pyo3::import_exception!(pathsum.errors, NanConstantError);

/// What `tracing.Expr` wraps.
#[pyclass(frozen, from_py_object)]
#[derive(Clone, Copy)]
pub struct Node {
    pub value: Expr,
    /// If it is the outcome of a comparison.
    condition: Option<Condition>,
    /// Whether it was computed from a function's arguments, as far as [`apply`] has seen.
    #[pyo3(get)]
    reads_arguments: bool,
}

impl From<Expr> for Node {
    fn from(value: Expr) -> Self {
        Self { value, condition: None, reads_arguments: false }
    }
}

impl From<Condition> for Node {
    fn from(condition: Condition) -> Self {
        Self { condition: Some(condition), ..Expr::from(condition).into() }
    }
}

impl Node {
    fn truth(self) -> Condition {
        self.condition.unwrap_or_else(|| self.value.ne(0.0))
    }

    fn is_nan_constant(self) -> bool {
        self.value.constant().is_some_and(f64::is_nan)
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

    fn is_condition(&self) -> bool {
        self.condition.is_some()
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

/// One operation on floats or conditions, by the name that NumPy has for it.
#[pyfunction]
pub fn apply(name: &str, operands: Vec<Node>) -> Result<Node> {
    let is_traced = operands.iter().any(|node| node.value.constant().is_none());
    let takes_nan = matches!(name, "where" | "fmin" | "fmax");
    if is_traced && !takes_nan && operands.iter().any(|node| node.is_nan_constant()) {
        let message = format!("the model is invalid: one of its constants is NaN, in np.{name}");
        return Err(Failure(NanConstantError::new_err(message)));
    }
    let unknown = || Failure(TraceError::new_err(format!("NumPy's {name} cannot be traced")));
    macro_rules! by_name {
        ($($name:literal => $result:expr,)*) => {
            match name { $($name => Node::from($result),)* _ => return Err(unknown()) }
        };
    }
    let result = match operands[..] {
        [node @ Node { value: x, .. }] => by_name! {
            "negative" => -x, "absolute" => x.abs(), "reciprocal" => x.recip(),
            "square" => x.square(), "sqrt" => x.sqrt(), "cbrt" => x.cbrt(),
            "floor" => x.floor(), "ceil" => x.ceil(), "rint" => x.round_ties_even(),
            "trunc" => x.abs().floor().copysign(x),
            "sign" => unless_nan(x, Expr::from(x.gt(0.0)) - x.lt(0.0)),
            "exp" => x.exp(), "exp2" => Expr::from(2.0).powf(x), "expm1" => x.exp_m1(),
            "log" => x.ln(), "log2" => x.log2(), "log10" => x.log10(), "log1p" => x.ln_1p(),
            "sin" => x.sin(), "cos" => x.cos(), "tan" => x.tan(),
            "arcsin" => x.asin(), "arccos" => x.acos(), "arctan" => x.atan(),
            "sinh" => x.sinh(), "cosh" => x.cosh(), "tanh" => x.tanh(),
            "arcsinh" => x.asinh(), "arccosh" => x.acosh(), "arctanh" => x.atanh(),
            "deg2rad" => x * 1f64.to_radians(), "rad2deg" => x * 1f64.to_degrees(),
            "expit" => x.sigmoid(), "wrap_angle" => x.wrap_angle(),
            "isfinite" => x.is_finite(), "isnan" => x.is_nan(),
            "isinf" => !(x.is_finite() | x.is_nan()),
            "signbit" => Expr::ONE.copysign(x).lt(0.0),
            "logical_not" => !node.truth(), "truth" => node.truth(),
        },
        [first @ Node { value: a, .. }, second @ Node { value: b, .. }] => by_name! {
            "add" => a + b, "subtract" => a - b, "multiply" => a * b, "divide" => a / b,
            "remainder" => a.modulo(b), "fmod" => fmod(a, b), "floor_divide" => floor_divide(a, b),
            "power" => a.powf(b), "hypot" => a.hypot(b), "arctan2" => a.atan2(b),
            "minimum" => a.min(b), "maximum" => a.max(b), "logaddexp" => a.ln_add_exp(b),
            "fmin" => ignoring_nan(a, b, Expr::min), "fmax" => ignoring_nan(a, b, Expr::max),
            "copysign" => a.copysign(b),
            "heaviside" => unless_nan(a, a.eq(0.0).select(b, a.gt(0.0))),
            "less" => a.lt(b), "less_equal" => a.le(b), "equal" => a.eq(b),
            "greater" => a.gt(b), "greater_equal" => a.ge(b), "not_equal" => a.ne(b),
            "logical_and" => first.truth() & second.truth(),
            "logical_or" => first.truth() | second.truth(),
            "logical_xor" => Expr::from(first.truth()).ne(second.truth()),
        },
        [first, second, third] => by_name! {
            "where" => choose(first.truth(), second, third),
            "clip" => first.value.clamp(second.value, third.value),
        },
        _ => return Err(unknown()),
    };
    Ok(Node { reads_arguments: operands.iter().any(|node| node.reads_arguments), ..result })
}

/// `value`, or NaN where `x` is NaN.
fn unless_nan(x: Expr, value: Expr) -> Expr {
    x.clamp(value, value)
}

/// `pick` of two numbers, or else the one that is not NaN.
fn ignoring_nan(a: Expr, b: Expr, pick: fn(Expr, Expr) -> Expr) -> Expr {
    match [a, b].map(|x| x.constant().is_some_and(f64::is_nan)) {
        [true, _] => b,
        [_, true] => a,
        _ => pick(a.is_nan().select(b, a), b.is_nan().select(a, b)),
    }
}

/// The remainder that has the sign of `a`.
fn fmod(a: Expr, b: Expr) -> Expr {
    a.abs().rem_euclid(b).copysign(a)
}

/// The quotient that goes with the remainder. `floor(a / b)` would make 10 of `1 // 0.1`, not 9.
fn floor_divide(a: Expr, b: Expr) -> Expr {
    let rest = a.modulo(b);
    let quotient = ((a - rest) / b).round_ties_even();
    if b.constant().is_some_and(f64::is_normal) {
        return quotient;
    }
    let is_infinite = !(rest.is_finite() | rest.is_nan());
    b.eq(0.0).select(a / b, is_infinite.select(-1.0, quotient))
}

fn choose(condition: Condition, then: Node, otherwise: Node) -> Node {
    if let Some(holds) = Expr::from(condition).constant() {
        return if holds != 0.0 { then } else { otherwise };
    }
    let side = |node: Node, is_taken: Condition| match (node.value.constant(), node.condition) {
        // A graph holds no NaN constant, so it is computed.
        (Some(value), _) if value.is_nan() => (-1.0 - Expr::from(condition)).sqrt(),
        // True and False stay conditions, which a constraint does not read as margins.
        (Some(0.0), Some(_)) => (!is_taken).into(),
        (Some(_), Some(_)) => is_taken.into(),
        _ => node.value,
    };
    match (then.condition, otherwise.condition) {
        (Some(then), Some(otherwise)) => (condition & then | !condition & otherwise).into(),
        _ => condition.select(side(then, condition), side(otherwise, !condition)).into(),
    }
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
            let nodes: Vec<Node> =
                args.iter().map(|&arg| Node { reads_arguments: true, ..arg.into() }).collect();
            let results = body.call1((nodes,)).and_then(|results| results.extract());
            exprs(results.map_err(|error| raised = Err(error)).unwrap_or_default())
        });
        raised?;
        Ok(Self(function?))
    }

    #[pyo3(signature = (arguments = vec![]))]
    fn evaluate(&self, arguments: Vec<f64>) -> Result<Vec<f64>> {
        Ok(self.0.evaluate(&arguments)?)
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
    Ok(dynamic::evaluate(|| body().into_iter().collect())?.into_py_any(py)?)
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
