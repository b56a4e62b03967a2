//! Named numbers that change without recompiling.

use std::array::from_fn;

use crate::error::require;
use crate::graph::{Expr, Role, Rows, Value, declare};

/// A named number, or array of numbers, that [`Data::set_parameter`](crate::Data::set_parameter)
/// changes between runs.
///
/// ```
/// use pathsum::{Model, Parameter};
///
/// let mass = Parameter::new("mass", 2.0);
/// let goal = Parameter::new("goal", [1.0, 0.0]);
/// let model = Model::new(|[x, v], [force], _t| [x + 0.1 * v, v + 0.1 * force / mass.get()])
///     .terminal(|[x, v]| {
///         let [goal_x, goal_v] = goal.get();
///         (x - goal_x).square() + (v - goal_v).square()
///     });
/// ```
#[derive(Clone, Debug)]
pub struct Parameter<T = f64> {
    name: String,
    initial: T,
}

impl<T> Parameter<T> {
    /// From a name and the value that it starts with.
    pub fn new(name: impl Into<String>, initial: T) -> Self {
        Self { name: name.into(), initial }
    }

    fn read<const N: usize>(&self, initial: [f64; N]) -> [Expr; N] {
        let values = parameter(&self.name, &initial);
        from_fn(|index| values[index])
    }
}

impl Parameter<f64> {
    /// The value, inside a model's closure.
    pub fn get(&self) -> Expr {
        self.read([self.initial])[0]
    }
}

impl<const N: usize> Parameter<[f64; N]> {
    /// The values, inside a model's closure.
    pub fn get(&self) -> [Expr; N] {
        self.read(self.initial)
    }
}

/// A named row of `N` numbers for each step, such as a reference trajectory, which
/// [`Data::set_input`](crate::Data::set_input) changes between runs.
///
/// Row 0 belongs to a path's first state, and the terminal cost reads the row after the last
/// step. The last row holds for all later steps.
#[derive(Clone, Debug)]
pub struct Input<const N: usize> {
    name: String,
    initial: Vec<[f64; N]>,
}

impl<const N: usize> Input<N> {
    /// From a name and the rows that it starts with.
    pub fn new(name: impl Into<String>, initial: &[[f64; N]]) -> Self {
        Self { name: name.into(), initial: initial.into() }
    }

    /// The row of the current step, inside a model's closure.
    pub fn get(&self) -> [Expr; N] {
        let row = input(&self.name, N, &self.initial);
        from_fn(|index| row[index])
    }
}

/// The values of a [`Parameter`] of any size, inside a closure.
pub fn parameter(name: &str, initial: &[f64]) -> Vec<Expr> {
    let is_number = !initial.iter().any(|value| value.is_nan());
    let checked = require(is_number, format_args!("parameter {name:?}"), "a number", "NaN");
    let symbol = declare(Role::Parameter, name, checked.map(|()| Value::Numbers(initial.into())));
    (0..initial.len()).map(|index| symbol.number(index)).collect()
}

/// This step's row of an [`Input`] of any width, inside a closure.
pub fn input(name: &str, width: usize, initial: &[impl AsRef<[f64]>]) -> Vec<Expr> {
    let mut rows = Rows::zeros(0, width);
    let filled = rows.assign(format_args!("input {name:?}"), initial);
    declare(Role::Input, name, filled.map(|()| Value::Rows(rows))).row(width)
}
