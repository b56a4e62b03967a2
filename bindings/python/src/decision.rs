//! Choices, Markov problems and rejection samplers.

use numpy::PyArray1;
use pathsum::decision::rand::RngExt;
use pathsum::decision::{self, Decision, Random, Transitions};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::convert::{Numbers, Record, Table, list, rows};
use crate::failure::{Result, invalid};
use crate::threads::{Callbacks, Shared, detached};
use crate::trees::on_tree;

pub fn decision_record<'py>(py: Python<'py>, own: &Decision) -> Result<Record<'py>> {
    Ok(
        record!(py; own [beta, value, log_z, cost, kl, search_cost], posterior: list(py, &own.posterior)),
    )
}

#[pyclass(frozen)]
pub struct Choice(decision::Choice);

impl Choice {
    /// The arguments that make it.
    fn arguments<'py>(py: Python<'py>, own: &decision::Choice) -> Result<Record<'py>> {
        Ok(record!(py, prior: list(py, own.prior()), costs: list(py, own.costs())))
    }
}

#[pymethods]
impl Choice {
    #[new]
    fn new(prior: Numbers, costs: Numbers) -> Result<Self> {
        Ok(Self(decision::Choice::new(&prior.list("the prior")?, &costs.list("the costs")?)?))
    }

    fn solve<'py>(&self, py: Python<'py>, beta: f64) -> Result<Record<'py>> {
        decision_record(py, &detached(py, || self.0.solve(beta))?)
    }

    fn equivalent<'py>(&self, py: Python<'py>, beta: f64, other_beta: f64) -> Result<Record<'py>> {
        Self::arguments(py, &detached(py, || self.0.equivalent(beta, other_beta))?)
    }

    fn posterior_as_prior<'py>(&self, py: Python<'py>, beta: f64) -> Result<Record<'py>> {
        Self::arguments(py, &detached(py, || self.0.posterior_as_prior(beta))?)
    }

    fn beta_for_information(&self, py: Python, nats: f64) -> Result<f64> {
        detached(py, || self.0.beta_for_information(nats))
    }

    fn frontier<'py>(&self, py: Python<'py>, points: usize) -> Result<Vec<Record<'py>>> {
        detached(py, || self.0.frontier(points))?
            .iter()
            .map(|own| decision_record(py, own))
            .collect()
    }
}

#[pyclass(frozen)]
pub struct MarkovProblem {
    transitions: Transitions,
    costs: Vec<f64>,
    alpha: f64,
}

impl MarkovProblem {
    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(decision::MarkovProblem) -> pathsum::Result<T> + Send,
    ) -> Result<T> {
        detached(py, || {
            work(decision::MarkovProblem::new(&self.transitions, &self.costs, self.alpha)?)
        })
    }
}

#[pymethods]
impl MarkovProblem {
    /// From compressed sparse rows.
    #[new]
    fn new(
        py: Python,
        starts: Table<usize>,
        targets: Table<usize>,
        probabilities: Numbers,
        costs: Numbers,
        alpha: f64,
    ) -> Result<Self> {
        let (starts, targets) = (starts.values, targets.values);
        let (probabilities, costs) =
            (probabilities.list("the transitions")?, costs.list("the costs")?);
        if !starts.is_sorted() || starts.last() > Some(&targets.len().min(probabilities.len())) {
            return Err(invalid("the sparse matrix of the transitions is inconsistent".into()));
        }
        let row =
            |&[start, end]: &[usize; 2]| (start..end).map(|at| (targets[at], probabilities[at]));
        let transitions = detached(py, || Transitions::new(starts.array_windows().map(row)))?;
        let own = Self { transitions, costs, alpha };
        own.with(py, |_| Ok(())).map(|()| own)
    }

    fn finite_horizon<'py>(
        &self,
        py: Python<'py>,
        terminal: Numbers,
        steps: usize,
    ) -> Result<Bound<'py, PyAny>> {
        let terminal = terminal.list("the terminal costs")?;
        Ok(rows(py, &self.with(py, |own| own.finite_horizon(&terminal, steps))?).into_any())
    }

    fn first_values<'py>(
        &self,
        py: Python<'py>,
        terminal: Numbers,
        steps: usize,
    ) -> Result<Bound<'py, PyArray1<f64>>> {
        let terminal = terminal.list("the terminal costs")?;
        Ok(list(py, &self.with(py, |own| own.first_values(&terminal, steps))?))
    }

    fn first_exit<'py>(
        &self,
        py: Python<'py>,
        exits: Vec<usize>,
    ) -> Result<Bound<'py, PyArray1<f64>>> {
        Ok(list(py, &self.with(py, |own| own.first_exit(&exits))?))
    }

    fn average_cost<'py>(&self, py: Python<'py>) -> Result<Record<'py>> {
        let found = self.with(py, |own| own.average_cost())?;
        Ok(record!(py; found [rate], values: list(py, &found.values)))
    }

    fn policy(&self, py: Python, state: usize, values: Numbers) -> Result<Vec<(usize, f64)>> {
        let values = values.list("the values")?;
        self.with(py, |own| own.policy(state, &values))
    }

    /// Goes round the rows of `values` for `steps` steps.
    fn sample_path(
        &self,
        py: Python,
        start: usize,
        values: Numbers,
        steps: usize,
        exits: Vec<usize>,
        seed: u64,
    ) -> Result<Vec<usize>> {
        let values = values.rows("the values")?;
        self.with(py, |own| own.sample_path(start, values.iter().cycle().take(steps), &exits, seed))
    }
}

#[pyclass(frozen)]
pub struct Rejection(Shared<decision::Rejection>);

/// Evaluates `$body` with `$own` as the sampler, and `$proposal` as a `Choice`'s or as a Python
/// function of a seed. After an exception that gives NaN, on which the library stops at once.
macro_rules! proposing {
    ($sampler:expr, $given:expr, |$own:ident, $proposal:ident| $body:expr) => {{
        let py = $given.py();
        match $given.cast::<Choice>() {
            Ok(choice) => {
                let $proposal = choice.get().0.proposals();
                Ok($sampler
                    .with(py, |$own| {
                        let $proposal = &$proposal;
                        $body
                    })?
                    .into_py_any(py)?)
            }
            Err(_) => {
                let (function, callbacks) = ($given.clone().unbind(), Callbacks::default());
                let $proposal = |random: &mut Random| -> (Option<Py<PyAny>>, f64) {
                    let drawn = callbacks
                        .call(|py| function.call1(py, (random.random::<u64>(),))?.extract(py));
                    drawn.unwrap_or((None, f64::NAN))
                };
                let outcome = $sampler.with(py, |$own| $body);
                Ok(callbacks.or(outcome)?.into_py_any(py)?)
            }
        }
    }};
}

#[pymethods]
impl Rejection {
    #[new]
    fn new(seed: u64, most_draws: Option<u64>) -> Self {
        let own = decision::Rejection::new(seed);
        Self(Shared::new(most_draws.into_iter().fold(own, decision::Rejection::most_draws)))
    }

    fn choose(
        &self,
        given: &Bound<PyAny>,
        beta: f64,
        bound: f64,
        trials: Option<u64>,
    ) -> Result<Py<PyAny>> {
        proposing!(self.0, given, |own, proposal| match trials {
            Some(trials) => own.choose_within(proposal, beta, bound, trials),
            None => own.choose(proposal, beta, bound),
        }
        .map(|accepted| (accepted.value, accepted.trials)))
    }

    fn best_of(&self, given: &Bound<PyAny>, beta: f64, draws: u64) -> Result<Py<PyAny>> {
        proposing!(self.0, given, |own, proposal| own.best_of(proposal, beta, draws))
    }

    fn coin(
        &self,
        given: &Bound<PyAny>,
        beta: f64,
        bounds: [f64; 2],
        other_beta: f64,
    ) -> Result<Py<PyAny>> {
        proposing!(self.0, given, |own, proposal| own.coin(proposal, beta, bounds, other_beta))
    }

    fn action(&self, py: Python, given: &Bound<PyAny>, path: Vec<usize>) -> Result<(usize, u64)> {
        let accepted = on_tree!(given, tree => self.0.with(py, |own| own.action(tree, &path)))?;
        Ok((accepted.value, accepted.trials))
    }

    fn path(&self, py: Python, given: &Bound<PyAny>) -> Result<(Vec<usize>, u64)> {
        let accepted = on_tree!(given, tree => self.0.with(py, |own| own.path(tree)))?;
        Ok((accepted.value, accepted.trials))
    }
}
