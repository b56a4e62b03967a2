//! Markov problems.

use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyUntypedArrayMethods};
use pathsum::decision::{self, Transitions};
use pathsum::dynamic::require_memory;
use pathsum::{Error, limits};
use pyo3::prelude::*;
use self_cell::self_cell;

use crate::arguments::{Given, Read, require_list};
use crate::decision::long_list;
use crate::failure::{Result, invalid};
use crate::results::{List, Record, Rows, list, rows};
use crate::threads::detached;

/// The most steps of a path, if the caller sets no number: without exits, and with some.
const PATH_STEPS: usize = 10_000;
const STEPS_TO_AN_EXIT: usize = 10_000_000;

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
        let probabilities = long_list(probabilities, "the transitions")?;
        let costs = long_list(costs, "the costs")?;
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
    fn arrays<'py>(&self, py: Python<'py>) -> Result<[Bound<'py, PyAny>; 4]> {
        let (walk, costs) = self.0.borrow_owner();
        require_memory("a copy of the transitions", walk.count() + walk.states(), 32)?;
        let (mut starts, mut entries) = (vec![0], (vec![], vec![]));
        for state in 0..walk.states() {
            entries.extend(walk.row(state));
            starts.push(entries.0.len());
        }
        let [starts, targets] = [starts, entries.0].map(|all| all.into_pyarray(py).into_any());
        Ok([starts, targets, entries.1.into_pyarray(py).into_any(), list(py, costs).into_any()])
    }

    fn finite_horizon<'py>(
        &self,
        py: Python<'py>,
        terminal: Given,
        steps: Given,
    ) -> Result<Rows<'py>> {
        let terminal = long_list(terminal, "the terminal costs")?;
        let steps = steps.count("steps")?;
        let values = detached(py, || self.0.borrow_dependent().finite_horizon(&terminal, steps))?;
        require_memory("a copy of the values", values.len(), size_of_val(&terminal[..]))?;
        Ok(rows(py, &values))
    }

    fn first_values<'py>(
        &self,
        py: Python<'py>,
        terminal: Given,
        steps: Given,
    ) -> Result<List<'py>> {
        let terminal = long_list(terminal, "the terminal costs")?;
        let steps = steps.count("steps")?;
        Ok(list(py, &detached(py, || self.0.borrow_dependent().first_values(&terminal, steps))?))
    }

    fn first_exit<'py>(&self, py: Python<'py>, exits: Given) -> Result<List<'py>> {
        let exits = self.exits(exits)?;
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
        require_list("the values", values.shape())?;
        Ok(self.0.borrow_dependent().policy(state, values.as_slice().map_err(PyErr::from)?)?)
    }

    /// Takes a step for each row of `values` but the first, or any number for a single list.
    fn sample_path(
        &self,
        start: Given,
        values: Given,
        exits: Given,
        most_steps: Option<Given>,
        seed: Given,
    ) -> Result<Vec<usize>> {
        let (py, name) = (start.py(), "the values");
        let (start, exits) = (start.count("the start")?, self.exits(exits)?);
        let most_steps = most_steps.map(|most| most.count("most_steps")).transpose()?;
        let (own, seed) = (self.0.borrow_dependent(), seed.count("seed")?);
        let table = values.table(name, limits::TRANSITIONS)?;
        if let [times, width] = table.shape[..]
            && width == self.states()
        {
            if times == 1 && (most_steps.is_some() || !exits.is_empty()) {
                let doubt =
                    "one row of values is a horizon of no steps; for more, give a flat list";
                return Err(invalid(doubt.into()));
            }
            let rows = table.values.chunks(width).skip(1).take(most_steps.unwrap_or(times));
            return detached(py, || own.sample_path(start, rows, &exits, seed));
        }
        require_list(name, &table.shape)?;
        let must_exit = most_steps.is_none() && !exits.is_empty();
        let steps = most_steps.unwrap_or(if must_exit { STEPS_TO_AN_EXIT } else { PATH_STEPS });
        let rows = std::iter::repeat_n(&table.values, steps);
        let path = detached(py, || own.sample_path(start, rows, &exits, seed))?;
        if must_exit && !path.last().is_some_and(|last| exits.contains(last)) {
            let problem =
                format!("no exit was reached in {steps} steps; set most_steps to end there");
            return Err(Error::Unsolved(problem).into());
        }
        // Each state becomes a Python object in a list.
        require_memory("the path", path.len(), 40)?;
        Ok(path)
    }
}

impl MarkovProblem {
    fn states(&self) -> usize {
        self.0.borrow_owner().0.states()
    }

    /// From a list of states, or a mask over all of them.
    fn exits(&self, given: Given) -> Result<Vec<usize>> {
        let Ok(mask) = given.cast_exact::<PyArray1<bool>>() else {
            return given.indices("the exits");
        };
        if mask.len() != self.states() {
            let (states, length) = (self.states(), mask.len());
            return Err(invalid(format!(
                "a mask of exits must have {states} entries, not {length}"
            )));
        }
        let mask = mask.readonly();
        Ok((0..)
            .zip(mask.as_array())
            .filter(|(_, is_exit)| **is_exit)
            .map(|(state, _)| state)
            .collect())
    }
}
