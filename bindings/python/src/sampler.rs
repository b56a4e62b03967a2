//! The sampler and its results.

use pathsum::{Estimate, GradientMethod, Iteration, Path, PathId};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{Numbers, Record, list, rows};
use crate::failure::{Failure, Result, invalid};
use crate::model::Saved;
use crate::settings;
use crate::threads::{Shared, detached};

/// With the memory of its last estimate, which the next one uses again.
#[pyclass(frozen)]
pub struct Sampler(pub Shared<pathsum::Sampler>, parking_lot::Mutex<Estimate>);

fn estimate<'py>(py: Python<'py>, own: &Estimate) -> Result<Record<'py>> {
    let observed = PyDict::new(py);
    for (name, means) in own.observed() {
        observed.set_item(
            name,
            rows(py, &means.iter().map(|mean| [mean.value, mean.error]).collect::<Vec<_>>()),
        )?;
    }
    Ok(
        record!(py; own [log_z, log_z_error, value, value_error, kl, kl_error, ess, samples, dead, invalid],
        control: list(py, &own.control), control_error: list(py, &own.control_error),
        plan: rows(py, &own.plan), plan_error: rows(py, &own.plan_error),
        cost: own.cost.value, cost_error: own.cost.error,
        is_reliable: own.is_reliable(), observed: observed),
    )
}

/// A start of a batch has its exception in place of an estimate.
fn estimate_or_exception<'py>(
    py: Python<'py>,
    own: pathsum::Result<Estimate>,
) -> Result<Bound<'py, PyAny>> {
    match own {
        Ok(own) => Ok(estimate(py, &own)?.into_any()),
        Err(error) => Ok(Failure::from(error).0.value(py).clone().into_any()),
    }
}

fn path<'py>(py: Python<'py>, Path { score, states, controls, .. }: &Path) -> Result<Record<'py>> {
    Ok(record!(py; score [cost, log_weight], round: score.id.round, index: score.id.index,
        states: rows(py, states), controls: rows(py, controls)))
}

#[pymethods]
impl Sampler {
    #[new]
    fn new(py: Python, saved: &Saved, given: &Bound<PyDict>) -> Result<Self> {
        let (system, mut own) = (&saved.0.system, saved.0.sampler.clone().unwrap_or_default());
        settings::update_sampler(&mut own, system.controls, given)?;
        Ok(Self(Shared::new(detached(py, || own.build(system))?), Default::default()))
    }

    fn saved(&self, py: Python) -> Result<Saved> {
        self.0.with(py, |own| Ok(Saved((&*own).into())))
    }

    fn estimate<'py>(
        &self,
        py: Python<'py>,
        start: Numbers,
        samples: usize,
        time: Option<f64>,
    ) -> Result<Record<'py>> {
        let (start, mut result) = (start.list("the state")?, std::mem::take(&mut *self.1.lock()));
        self.at(py, time, |own| own.estimate_into(&start, samples, &mut result))?;
        let record = estimate(py, &result);
        *self.1.lock() = result;
        record
    }

    fn estimate_many<'py>(
        &self,
        py: Python<'py>,
        starts: Numbers,
        samples: usize,
        time: Option<f64>,
    ) -> Result<Vec<Bound<'py, PyAny>>> {
        let starts = starts.rows("the starts")?;
        let estimates = self.at(py, time, |own| own.estimate_many(&starts, samples))?;
        estimates.into_iter().map(|own| estimate_or_exception(py, own)).collect()
    }

    fn gradient<'py>(
        &self,
        py: Python<'py>,
        start: Numbers,
        samples: usize,
        step: Option<f64>,
        time: Option<f64>,
    ) -> Result<Record<'py>> {
        let start = start.list("the state")?;
        let own = self.at(py, time, |own| match step {
            Some(step) => own.gradient_by_differences(&start, samples, step),
            None => own.gradient(&start, samples),
        })?;
        Ok(record!(py, log_z: list(py, &own.log_z), log_z_error: list(py, &own.log_z_error),
            control: list(py, &own.control), control_error: list(py, &own.control_error),
            method: if own.method == GradientMethod::Derivatives { "derivatives" } else { "differences" }))
    }

    fn iterate<'py>(
        &self,
        py: Python<'py>,
        iteration: &str,
        start: Numbers,
        samples: usize,
    ) -> Result<Record<'py>> {
        let iteration = match iteration {
            "adapt_proposal" => Iteration::AdaptProposal,
            "posterior_becomes_prior" => Iteration::PosteriorBecomesPrior,
            "mean_becomes_prior" => Iteration::MeanBecomesPrior,
            _ => {
                let known = "adapt_proposal, posterior_becomes_prior or mean_becomes_prior";
                return Err(invalid(format!(
                    "the iteration must be {known}, but is {iteration:?}"
                )));
            }
        };
        let start = start.list("the state")?;
        estimate(py, &self.0.with(py, |own| own.iterate(iteration, &start, samples))?)
    }

    fn scores<'py>(&self, py: Python<'py>, start: Numbers, samples: usize) -> Result<Record<'py>> {
        let start = start.list("the state")?;
        let scores = self.0.with(py, |own| own.scores(&start, samples))?;
        let (costs, log_weights): (Vec<_>, Vec<_>) =
            scores.iter().map(|own| (own.cost, own.log_weight)).unzip();
        Ok(
            record!(py, round: scores[0].id.round, costs: list(py, &costs), log_weights: list(py, &log_weights)),
        )
    }

    fn draw<'py>(
        &self,
        py: Python<'py>,
        start: Numbers,
        samples: usize,
        count: usize,
    ) -> Result<Vec<Record<'py>>> {
        let start = start.list("the state")?;
        self.0
            .with(py, |own| own.draw(&start, samples, count))?
            .iter()
            .map(|own| path(py, own))
            .collect()
    }

    fn draw_exactly<'py>(
        &self,
        py: Python<'py>,
        start: Numbers,
        bound: f64,
        count: usize,
        most_trials: usize,
    ) -> Result<(Vec<Record<'py>>, u64)> {
        let start = start.list("the state")?;
        let exact = self.0.with(py, |own| own.draw_exactly(&start, bound, count, most_trials))?;
        Ok((exact.paths.iter().map(|own| path(py, own)).collect::<Result<_>>()?, exact.trials))
    }

    fn replay<'py>(
        &self,
        py: Python<'py>,
        start: Numbers,
        round: u64,
        index: u32,
    ) -> Result<Record<'py>> {
        let start = start.list("the state")?;
        path(py, &self.0.with(py, |own| own.replay(&start, PathId { round, index }))?)
    }

    fn partials(
        &self,
        py: Python,
        starts: Numbers,
        first: usize,
        paths: (usize, usize),
    ) -> Result<Vec<Partial>> {
        let starts = starts.rows("the starts")?;
        Ok(self
            .0
            .with(py, |own| own.partials(&starts, first, paths.0..paths.1))?
            .into_iter()
            .map(Partial)
            .collect())
    }

    fn finish<'py>(&self, py: Python<'py>, partial: &Partial) -> Result<Record<'py>> {
        estimate(py, &self.0.with(py, |own| own.finish(&partial.0))?)
    }

    /// The back end, and the next round.
    fn describe(&self, py: Python) -> Result<(String, u64)> {
        self.0.with(py, |own| Ok((own.backend().into(), own.round())))
    }

    fn set(&self, py: Python, name: &str, value: &Bound<PyAny>) -> Result<()> {
        match name {
            "alpha" => set!(self.0, py, value.extract()?, |own, alpha| own.set_alpha(alpha)),
            "time" => set!(self.0, py, value.extract()?, |own, time| own.set_time(time)),
            "sigma" => {
                set!(self.0, py, settings::spread(value)?, |own, sigma| own.set_sigma(sigma))
            }
            "bounds" => {
                set!(self.0, py, settings::ranges(value)?, |own, bounds| own.set_bounds(&bounds))
            }
            "prior_mean" => {
                set!(self.0, py, value.extract::<Numbers>()?.rows(name)?, |own, rows| own
                    .set_prior_mean(&rows))
            }
            "proposal_mean" => {
                set!(self.0, py, value.extract::<Numbers>()?.rows(name)?, |own, rows| own
                    .set_proposal_mean(&rows))
            }
            "backend" => set!(self.0, py, settings::backend(value.extract()?)?, |own, backend| own
                .set_backend(backend)),
            _ => Err(invalid(format!("a sampler has no setting {name}"))),
        }
    }

    fn reseed(&self, py: Python, seed: u64, round: u64) -> Result<()> {
        self.0.change(py, |own| own.reseed(seed, round))
    }

    fn next_round(&self, py: Python) -> Result<()> {
        self.0.change(py, pathsum::Sampler::next_round)
    }

    fn restart_iterations(&self, py: Python) -> Result<()> {
        self.0.change(py, pathsum::Sampler::restart_iterations)
    }
}

impl Sampler {
    /// Works with paths that start at `time`, if that is given, and then puts the time back.
    fn at<T: Send>(
        &self,
        py: Python,
        time: Option<f64>,
        work: impl FnOnce(&mut pathsum::Sampler) -> pathsum::Result<T> + Send,
    ) -> Result<T> {
        self.0.with(py, |own| {
            let usual = own.time();
            own.set_time(time.unwrap_or(usual))?;
            let outcome = work(own);
            own.set_time(usual).and(outcome)
        })
    }
}

#[pyclass(frozen)]
pub struct Partial(pathsum::Partial);

#[pymethods]
impl Partial {
    #[new]
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        ciborium::from_reader(bytes).map(Self).map_err(|error| invalid(error.to_string()))
    }

    fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![];
        ciborium::into_writer(&self.0, &mut bytes).map_err(|error| invalid(error.to_string()))?;
        Ok(bytes)
    }

    fn merge(&self, other: &Self) -> Result<Self> {
        let mut merged = self.0.clone();
        merged.merge(&other.0)?;
        Ok(Self(merged))
    }

    fn samples(&self) -> u64 {
        self.0.samples()
    }
}
