//! Choices and rejection samplers.

use numpy::IntoPyArray;
use pathsum::decision::rand::RngExt;
use pathsum::decision::{self, Decision, Random};
use pathsum::dynamic::require_memory;
use pathsum::limits;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use self_cell::self_cell;

use crate::arguments::{Given, Read};
use crate::failure::Result;
use crate::results::{List, Record, list};
use crate::threads::{Callbacks, Shared, detached};
use crate::trees::on_tree;

pub fn decision_record<'py>(py: Python<'py>, own: Decision) -> Result<Record<'py>> {
    Ok(
        record!(py; own [beta, value, log_z, cost, kl, search_cost], posterior: own.posterior.into_pyarray(py)),
    )
}

type Proposals<'a> = Box<dyn Fn(&mut Random) -> (usize, f64) + Send + Sync + 'a>;

self_cell!(
    /// A choice with its proposals, which take a pass over all options to prepare.
    struct Prepared {
        owner: decision::Choice,
        #[covariant]
        dependent: Proposals,
    }
);

#[pyclass(frozen)]
pub struct Choice(Prepared);

impl From<decision::Choice> for Choice {
    fn from(choice: decision::Choice) -> Self {
        Self(Prepared::new(choice, |choice| Box::new(choice.proposals())))
    }
}

pub fn long_list(given: Given, name: &str) -> Result<Vec<f64>> {
    given.list_within(name, limits::TRANSITIONS)
}

fn copy_of_long_list<'py>(py: Python<'py>, values: &[f64]) -> Result<List<'py>> {
    require_memory("a copy of the list", values.len(), size_of::<f64>())?;
    Ok(list(py, values))
}

#[pymethods]
impl Choice {
    /// Without a prior, it is uniform.
    #[new]
    fn new(prior: Option<Given>, costs: Given) -> Result<Self> {
        let costs = long_list(costs, "the costs")?;
        Ok(Self::from(match prior {
            Some(prior) => decision::Choice::new(&long_list(prior, "the prior")?, &costs)?,
            None => decision::Choice::uniform(&costs)?,
        }))
    }

    fn prior<'py>(&self, py: Python<'py>) -> Result<List<'py>> {
        copy_of_long_list(py, self.0.borrow_owner().prior())
    }

    fn costs<'py>(&self, py: Python<'py>) -> Result<List<'py>> {
        copy_of_long_list(py, self.0.borrow_owner().costs())
    }

    fn solve<'py>(&self, py: Python<'py>, beta: f64) -> Result<Record<'py>> {
        decision_record(py, detached(py, || self.0.borrow_owner().solve(beta))?)
    }

    fn equivalent(&self, py: Python, beta: f64, other_beta: f64) -> Result<Self> {
        detached(py, || self.0.borrow_owner().equivalent(beta, other_beta).map(Self::from))
    }

    fn posterior_as_prior(&self, py: Python, beta: f64) -> Result<Self> {
        detached(py, || self.0.borrow_owner().posterior_as_prior(beta).map(Self::from))
    }

    fn beta_for_information(&self, py: Python, nats: f64) -> Result<f64> {
        detached(py, || self.0.borrow_owner().beta_for_information(nats))
    }

    fn frontier<'py>(&self, py: Python<'py>, points: Given) -> Result<Vec<Record<'py>>> {
        let points = points.count("points")?;
        detached(py, || self.0.borrow_owner().frontier(points))?
            .into_iter()
            .map(|own| decision_record(py, own))
            .collect()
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
                let $proposal = choice.get().0.borrow_dependent();
                Ok($sampler.with(py, |$own| $body)?.into_py_any(py)?)
            }
            Err(_) => {
                let function = $given.clone().unbind();
                let callbacks = Callbacks::default();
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
    fn new(seed: Given, most_draws: Option<Given>) -> Result<Self> {
        let own = decision::Rejection::new(seed.count("seed")?);
        Ok(Self(Shared::new(match most_draws {
            Some(most) => own.most_draws(most.count("most_draws")?),
            None => own,
        })))
    }

    fn copy(&self, py: Python) -> Result<Self> {
        self.0.with(py, |own| Ok(Self(Shared::new(own.clone()))))
    }

    fn choose(
        &self,
        given: Given,
        beta: f64,
        bound: f64,
        trials: Option<Given>,
    ) -> Result<Py<PyAny>> {
        let trials = trials.map(|trials| trials.count("trials")).transpose()?;
        proposing!(self.0, given, |own, proposal| match trials {
            Some(trials) => own.choose_within(proposal, beta, bound, trials),
            None => own.choose(proposal, beta, bound),
        }
        .map(|accepted| (accepted.value, accepted.trials)))
    }

    fn best_of(&self, given: Given, beta: f64, draws: Given) -> Result<Py<PyAny>> {
        let draws = draws.count("draws")?;
        proposing!(self.0, given, |own, proposal| own.best_of(proposal, beta, draws))
    }

    fn coin(
        &self,
        given: Given,
        beta: f64,
        bounds: [f64; 2],
        other_beta: f64,
    ) -> Result<Py<PyAny>> {
        proposing!(self.0, given, |own, proposal| own.coin(proposal, beta, bounds, other_beta))
    }

    fn action(&self, py: Python, given: Given, path: Given) -> Result<(usize, u64)> {
        let path = path.indices("the path")?;
        let accepted = on_tree!(given, tree => self.0.with(py, |own| own.action(tree, &path)))?;
        Ok((accepted.value, accepted.trials))
    }

    fn path(&self, py: Python, given: Given) -> Result<(Vec<usize>, u64)> {
        let accepted = on_tree!(given, tree => self.0.with(py, |own| own.path(tree)))?;
        Ok((accepted.value, accepted.trials))
    }
}
