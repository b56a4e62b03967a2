//! The sampler and its results.

use pathsum::{Estimate, GradientMethod, Iteration, Path, PathId, limits};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Given, Read};
use crate::failure::{Failure, Result, invalid};
use crate::model::Saved;
use crate::results::{Record, list, rows};
use crate::threads::{Shared, detached};
use crate::{hardware, settings};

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
        is_reliable: own.is_reliable(), doubt: own.doubt().map(|doubt| doubt.to_string()),
        observed: observed),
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
        let system = &saved.0.system;
        let mut own = saved.0.sampler.clone().unwrap_or_default();
        settings::update_sampler(&mut own, system.controls, given)?;
        if given.contains("prior_mean")? || given.contains("proposal_mean")? {
            own.check_all_used()?;
        }
        Ok(Self(Shared::new(detached(py, || own.build(system))?), Default::default()))
    }

    fn saved(&self, py: Python) -> Result<Saved> {
        self.0.with(py, |own| Ok(Saved((&*own).into())))
    }

    fn estimate<'py>(
        &self,
        py: Python<'py>,
        start: Given,
        samples: Given,
        time: Option<f64>,
    ) -> Result<Record<'py>> {
        let start = start.list("the state")?;
        let samples = samples.count("samples")?;
        let mut result = std::mem::take(&mut *self.1.lock());
        self.at(py, time, |own| own.estimate_into(&start, samples, &mut result))?;
        let record = estimate(py, &result);
        *self.1.lock() = result;
        record
    }

    fn estimate_many<'py>(
        &self,
        py: Python<'py>,
        starts: Given,
        samples: Given,
        time: Option<f64>,
    ) -> Result<Vec<Bound<'py, PyAny>>> {
        let samples = samples.count("samples")?;
        let starts = starts.rows_within("the starts", limits::RESULT_VALUES)?;
        let estimates = self.at(py, time, |own| own.estimate_many(&starts.slices(), samples))?;
        estimates.into_iter().map(|own| estimate_or_exception(py, own)).collect()
    }

    fn gradient<'py>(
        &self,
        py: Python<'py>,
        start: Given,
        samples: Given,
        step: Option<f64>,
        time: Option<f64>,
    ) -> Result<Record<'py>> {
        let start = start.list("the state")?;
        let samples = samples.count("samples")?;
        let own = self.at(py, time, |own| match step {
            Some(step) => own.gradient_by_differences(&start, samples, step),
            None => own.gradient(&start, samples),
        })?;
        Ok(record!(py, log_z: list(py, &own.log_z), log_z_error: list(py, &own.log_z_error),
            control: list(py, &own.control), control_error: list(py, &own.control_error),
            ess: own.ess, is_reliable: own.is_reliable(), doubt: own.doubt().map(|doubt| doubt.to_string()),
            method: if own.method == GradientMethod::Derivatives { "derivatives" } else { "differences" }))
    }

    fn iterate<'py>(
        &self,
        py: Python<'py>,
        iteration: &str,
        start: Given,
        samples: Given,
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
        let samples = samples.count("samples")?;
        estimate(py, &self.0.with(py, |own| own.iterate(iteration, &start, samples))?)
    }

    fn scores<'py>(&self, py: Python<'py>, start: Given, samples: Given) -> Result<Record<'py>> {
        let start = start.list("the state")?;
        let samples = samples.count("samples")?;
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
        start: Given,
        samples: Given,
        count: Given,
    ) -> Result<Vec<Record<'py>>> {
        let start = start.list("the state")?;
        let samples = samples.count("samples")?;
        let count = count.count("count")?;
        self.0
            .with(py, |own| own.draw(&start, samples, count))?
            .iter()
            .map(|own| path(py, own))
            .collect()
    }

    fn draw_exactly<'py>(
        &self,
        py: Python<'py>,
        start: Given,
        bound: f64,
        count: Given,
        most_trials: Given,
    ) -> Result<(Vec<Record<'py>>, u64)> {
        let start = start.list("the state")?;
        let count = count.count("count")?;
        let most_trials = most_trials.count("most_trials")?;
        let exact = self.0.with(py, |own| own.draw_exactly(&start, bound, count, most_trials))?;
        Ok((exact.paths.iter().map(|own| path(py, own)).collect::<Result<_>>()?, exact.trials))
    }

    fn replay<'py>(
        &self,
        py: Python<'py>,
        start: Given,
        round: Given,
        index: Given,
    ) -> Result<Record<'py>> {
        let start = start.list("the state")?;
        let id = PathId { round: round.count("round")?, index: index.count("index")? };
        path(py, &self.0.with(py, |own| own.replay(&start, id))?)
    }

    fn partials(
        &self,
        py: Python,
        starts: Given,
        first: Given,
        from: Given,
        to: Given,
    ) -> Result<Vec<Partial>> {
        let first = first.count("first")?;
        let paths = from.count("the first path")?..to.count("the end of the paths")?;
        let starts = starts.rows_within("the starts", limits::RESULT_VALUES)?;
        Ok(self
            .0
            .with(py, |own| own.partials(&starts.slices(), first, paths))?
            .into_iter()
            .map(Partial)
            .collect())
    }

    fn finish<'py>(&self, py: Python<'py>, partial: &Partial) -> Result<Record<'py>> {
        estimate(py, &self.0.with(py, |own| own.finish(&partial.0))?)
    }

    fn backend(&self, py: Python) -> Result<String> {
        self.0.with(py, |own| Ok(own.backend().into()))
    }

    /// The steps, and dt.
    fn sizes(&self, py: Python) -> Result<(Option<usize>, Option<f64>)> {
        self.0.with(py, |own| Ok(own.settings())).map(|own| (own.steps, own.dt))
    }

    fn round(&self, py: Python) -> Result<u64> {
        self.0.with(py, |own| Ok(own.round()))
    }

    fn time(&self, py: Python) -> Result<f64> {
        self.0.with(py, |own| Ok(own.time()))
    }

    fn set(&self, py: Python, name: &str, value: Given) -> Result<()> {
        use pathsum::Sampler as Own;
        match name {
            "alpha" => self.0.set(py, Own::set_alpha, value.number(name)?),
            "time" => self.0.set(py, Own::set_time, value.number(name)?),
            "sigma" => self.0.set(py, Own::set_sigma, settings::spread(name, value)?),
            "bounds" => self.0.set(py, Own::set_bounds, &settings::bounds(value)?),
            "prior_mean" => self.0.set(py, Own::set_prior_mean, &value.rows(name)?.slices()),
            "proposal_mean" => self.0.set(py, Own::set_proposal_mean, &value.rows(name)?.slices()),
            "backend" => self.0.set(py, Own::set_backend, hardware::backend(value)?),
            _ => Err(invalid(format!("a sampler has no setting {name}"))),
        }
    }

    fn reseed(&self, py: Python, seed: Given, round: Given) -> Result<()> {
        let (seed, round) = (seed.count("seed")?, round.count("round")?);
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
