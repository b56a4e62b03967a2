//! Markov problems.

use numpy::{IntoPyArray, PyUntypedArrayMethods};
use pathsum::decision::{self, Transitions};
use pathsum::limits;
use pyo3::prelude::*;
use self_cell::self_cell;

use crate::arguments::{Given, Read, require_axes};
use crate::decision::long_list;
use crate::failure::{Result, invalid};
use crate::results::{List, Record, Rows, list, rows};
use crate::threads::detached;

type Problem<'a> = decision::MarkovProblem<'a>;

self_cell!(
    /// The transitions and the costs, with the problem that has checked them.
    struct Checked {
        owner: (Transitions, Vec<f64>),
        #[covariant]
        dependent: Problem,
    }
);

#[pyclass(frozen)]
pub struct MarkovProblem(Checked);

#[pymethods]
impl MarkovProblem {
    /// From compressed sparse rows.
    #[new]
    fn new(
        py: Python,
        starts: Given,
        targets: Given,
        probabilities: Given,
        costs: Given,
        alpha: f64,
    ) -> Result<Self> {
        let indices = |given: Given, limit| given.table::<usize>("the transitions", limit);
        let starts = indices(starts, limits::TRANSITIONS + 1)?.values;
        let targets = indices(targets, limits::TRANSITIONS)?.values;
        let (probabilities, costs) =
            (long_list(probabilities, "the transitions")?, long_list(costs, "the costs")?);
        if !starts.is_sorted() || starts.last() > Some(&targets.len().min(probabilities.len())) {
            return Err(invalid("the sparse matrix of the transitions is inconsistent".into()));
        }
        let row =
            |&[start, end]: &[usize; 2]| (start..end).map(|at| (targets[at], probabilities[at]));
        detached(py, || {
            let parts = (Transitions::new(starts.array_windows().map(row))?, costs);
            Checked::try_new(parts, |(walk, costs)| Problem::new(walk, costs, alpha)).map(Self)
        })
    }

    /// The arrays that [`Self::new`] takes.
    fn arrays<'py>(&self, py: Python<'py>) -> [Bound<'py, PyAny>; 4] {
        let (walk, costs) = self.0.borrow_owner();
        let (mut starts, mut entries) = (vec![0], (vec![], vec![]));
        for state in 0..walk.states() {
            entries.extend(walk.row(state));
            starts.push(entries.0.len());
        }
        let [starts, targets] = [starts, entries.0].map(|all| all.into_pyarray(py).into_any());
        [starts, targets, entries.1.into_pyarray(py).into_any(), list(py, costs).into_any()]
    }

    fn finite_horizon<'py>(
        &self,
        py: Python<'py>,
        terminal: Given,
        steps: Given,
    ) -> Result<Rows<'py>> {
        let (terminal, steps) = (long_list(terminal, "the terminal costs")?, steps.count("steps")?);
        Ok(rows(py, &detached(py, || self.0.borrow_dependent().finite_horizon(&terminal, steps))?))
    }

    fn first_values<'py>(
        &self,
        py: Python<'py>,
        terminal: Given,
        steps: Given,
    ) -> Result<List<'py>> {
        let (terminal, steps) = (long_list(terminal, "the terminal costs")?, steps.count("steps")?);
        Ok(list(py, &detached(py, || self.0.borrow_dependent().first_values(&terminal, steps))?))
    }

    fn first_exit<'py>(&self, py: Python<'py>, exits: Given) -> Result<List<'py>> {
        let exits = exits.indices("the exits")?;
        Ok(list(py, &detached(py, || self.0.borrow_dependent().first_exit(&exits))?))
    }

    fn average_cost<'py>(&self, py: Python<'py>) -> Result<Record<'py>> {
        let found = detached(py, || self.0.borrow_dependent().average_cost())?;
        Ok(record!(py; found [rate], values: list(py, &found.values)))
    }

    /// It reads only a few values, so it keeps the interpreter's lock and copies none.
    fn policy(&self, state: Given, values: Given) -> Result<Vec<(usize, f64)>> {
        let state = state.count("the state")?;
        let values = values.array("the values", limits::TRANSITIONS)?;
        require_axes("the values", 1, values.shape())?;
        Ok(self.0.borrow_dependent().policy(state, values.as_slice().map_err(PyErr::from)?)?)
    }

    /// Takes a step for each row of `values` but the first, or `most_steps` for a single list.
    fn sample_path(
        &self,
        start: Given,
        values: Given,
        exits: Given,
        most_steps: Given,
        seed: Given,
    ) -> Result<Vec<usize>> {
        let (py, name) = (start.py(), "the values");
        let (start, exits) = (start.count("the start")?, exits.indices("the exits")?);
        let (most_steps, seed) = (most_steps.count("most_steps")?, seed.count("seed")?);
        let (own, table) = (self.0.borrow_dependent(), values.table(name, limits::TRANSITIONS)?);
        if let [_, width] = table.shape[..] {
            let rows = table.values.chunks(width.max(1)).skip(1);
            return detached(py, || own.sample_path(start, rows, &exits, seed));
        }
        require_axes(name, 1, &table.shape)?;
        let rows = std::iter::repeat_n(&table.values, most_steps);
        detached(py, || own.sample_path(start, rows, &exits, seed))
    }
}
