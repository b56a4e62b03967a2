//! Keyword arguments as the library's settings.

use std::ops::RangeInclusive;
use std::time::Duration;

use pathsum::dynamic::{ControllerSettings, Observation, SamplerSettings, Span};
use pathsum::{Backend, CpuOptions, Member, Risk, Sampling, Spread, Temperature, Weights, gpu};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{Numbers, Record};
use crate::failure::{Result, invalid};
use crate::tracing::Function;

type Value<'a, 'py> = &'a Bound<'py, PyAny>;

/// One of the classes in `methods.py`: a kind, with a number if it takes one.
#[derive(FromPyObject)]
struct Method {
    kind: String,
    value: f64,
}

fn unknown<T>(what: &str, kind: &str) -> Result<T> {
    Err(invalid(format!("there is no {what} named {kind:?}")))
}

pub fn backend(
    (name, threads, adapter): (String, Option<usize>, Option<usize>),
) -> Result<Backend> {
    let options = threads.map(|threads| CpuOptions::default().threads(threads));
    Ok(match (name.parse()?, options, adapter) {
        (Backend::Auto | Backend::Gpu, _, Some(number)) => match gpu::adapters().get(number) {
            Some(adapter) => Backend::GpuDevice(adapter.open()?),
            None => return unknown("adapter", &number.to_string()),
        },
        (Backend::Auto, Some(options), _) => Backend::AutoWith(options),
        (Backend::Cpu, Some(options), _) => Backend::CpuWith(options),
        (backend, ..) => backend,
    })
}

#[pyfunction]
pub fn adapters(py: Python<'_>) -> PyResult<Vec<Record<'_>>> {
    let describe = |adapter: gpu::Adapter| {
        let (info, is_software) = (adapter.info(), adapter.is_software());
        Ok(
            record!(py, name: info.name, interface: info.backend.to_string(), is_software: is_software),
        )
    };
    py.detach(gpu::adapters).into_iter().map(describe).collect()
}

pub fn spread(value: Value) -> Result<Spread> {
    let numbers: Numbers = value.extract()?;
    Ok(match numbers.shape.len() {
        0 => Spread::Scalar(numbers.values[0]),
        1 => Spread::Diagonal(numbers.list("it")?),
        _ => Spread::Full(numbers.rows("it")?),
    })
}

pub fn ranges(value: Value) -> Result<Vec<RangeInclusive<f64>>> {
    let range = |pair| crate::convert::to_array("each range", pair).map(|[low, high]| low..=high);
    value.extract::<Numbers>()?.rows("it")?.into_iter().map(range).collect()
}

pub fn temperature(value: Value) -> Result<Temperature> {
    let Ok(Method { kind, value }) = value.extract() else {
        return Ok(Temperature::Fixed(value.extract()?));
    };
    Ok(match &*kind {
        "auto" => Temperature::Auto,
        "ess" => Temperature::Ess(value),
        "information" => Temperature::Information(value),
        _ => return unknown("temperature", &kind),
    })
}

pub fn weights(value: Value) -> Result<Weights> {
    let Method { kind, value } = value.extract()?;
    Ok(match &*kind {
        "exponential" => Weights::Exponential,
        "tsallis" => Weights::Tsallis(value),
        "elite" => Weights::Elite(value as usize),
        "best" => Weights::Best,
        _ => return unknown("weights", &kind),
    })
}

fn sampling(value: Value) -> Result<Sampling> {
    let choices: Vec<(String, f64)> = value.getattr("choices")?.extract()?;
    choices.into_iter().try_fold(Sampling::default(), |sampling, (kind, value)| {
        Ok(match &*kind {
            "white" => Sampling::white(),
            "correlated" => Sampling::correlated(value),
            "knots" => Sampling::knots(value as usize),
            "on_rate" => sampling.on_rate(value != 0.0),
            "heavy_tails" => sampling.heavy_tails(value),
            "antithetic" => sampling.antithetic(value != 0.0),
            "low_discrepancy" => sampling.low_discrepancy(value != 0.0),
            "taper" => sampling.taper(value),
            "anneal" => sampling.anneal(value),
            "adapt" => sampling.adapt(value),
            _ => return unknown("sampling", &kind),
        })
    })
}

fn member(value: Value) -> Result<Member> {
    let mut member = Member::default().weight(value.getattr("weight")?.extract()?);
    let named =
        |field| value.getattr(field)?.extract::<std::collections::BTreeMap<String, Numbers>>();
    for (name, values) in named("parameters")? {
        member = member.parameter(&name, values.values);
    }
    for (name, rows) in named("inputs")? {
        member = member.input(&name, &rows.rows(&name)?);
    }
    match value.getattr("offset")?.extract::<Option<Numbers>>()? {
        Some(offset) => Ok(member.offset(offset.list("the offset")?)),
        None => Ok(member),
    }
}

/// From a pair of the members and the risk.
pub fn ensemble(value: Value) -> Result<(Vec<Member>, Risk)> {
    let (members, rule): (Vec<Bound<PyAny>>, Bound<PyAny>) = value.extract()?;
    Ok((members.iter().map(member).collect::<Result<_>>()?, risk(&rule)?))
}

fn risk(value: Value) -> Result<Risk> {
    let Method { kind, value } = value.extract()?;
    Ok(match &*kind {
        "mean" => Risk::Mean,
        "worst" => Risk::Worst,
        "cvar" => Risk::Cvar(value),
        "free_energy" => Risk::FreeEnergy(value),
        _ => return unknown("risk", &kind),
    })
}

/// Sets the low or the high side of the bounds, and keeps the other.
fn bound(
    bounds: &mut Option<Vec<RangeInclusive<f64>>>,
    controls: usize,
    side: &str,
    value: Value,
) -> Result<()> {
    let ends = value.extract::<Numbers>()?.values;
    if ends.len() != controls {
        return Err(invalid(format!("it must have {controls} entries")));
    }
    let bounds = bounds.get_or_insert(vec![f64::NEG_INFINITY..=f64::INFINITY; controls]);
    for (range, end) in bounds.iter_mut().zip(ends) {
        *range = if side == "low" { end..=*range.end() } else { *range.start()..=end };
    }
    Ok(())
}

fn function(value: Value) -> Result<Option<pathsum::dynamic::Function>> {
    Ok(Some(value.extract::<Function>().map_err(PyErr::from)?.0))
}

/// Gives each setting to `set`, and names it if its value is of the wrong kind.
fn each(settings: &Bound<PyDict>, mut set: impl FnMut(&str, Value) -> Result<()>) -> Result<()> {
    settings.iter().try_for_each(|(name, value)| {
        let name: String = name.extract()?;
        set(&name, &value).map_err(|failure| match &*name {
            "backend" => failure,
            _ => invalid(format!("{name} cannot be {value:?}: {}", failure.0.value(value.py()))),
        })
    })
}

pub fn update_controller(
    own: &mut ControllerSettings,
    controls: usize,
    settings: &Bound<PyDict>,
) -> Result<()> {
    each(settings, |name, value| {
        let list = || Ok::<_, PyErr>(Some(value.extract::<Numbers>()?.values));
        match name {
            "dt" => own.dt = value.extract()?,
            "horizon" => own.horizon = value.extract()?,
            "period" => own.period = value.extract()?,
            "low" | "high" => bound(&mut own.bounds, controls, name, value)?,
            "rate_limits" => own.rate_limits = Some(ranges(value)?),
            "projection" => own.projection = function(value)?,
            "delays" => own.delays = list()?,
            "fallback" => own.fallback = function(value)?,
            "escapes" => own.escapes = value.extract()?,
            "deadline" => {
                let deadline = Duration::try_from_secs_f64(value.extract()?);
                own.deadline = Some(deadline.map_err(|error| invalid(error.to_string()))?);
            }
            "noise" => own.noise = Some(spread(value)?),
            "sampling" => own.sampling = sampling(value)?,
            "candidates" => own.candidates = value.extract()?,
            "weights" => own.weights = weights(value)?,
            "temperature" => own.temperature = temperature(value)?,
            "control_cost" => own.control_cost = value.extract()?,
            "samples" => own.samples = value.extract()?,
            "rounds" => own.rounds = value.extract()?,
            "ensemble" => {
                let members = value
                    .extract::<Vec<Bound<PyAny>>>()?
                    .iter()
                    .map(member)
                    .collect::<Result<_>>()?;
                own.ensemble.get_or_insert((vec![], Risk::Mean)).0 = members;
            }
            "risk" => {
                own.ensemble.as_mut().ok_or_else(|| invalid("there is no ensemble".into()))?.1 =
                    risk(value)?
            }
            "tube" => own.tube = list()?,
            "tube_gain" => own.tube_gain = list()?,
            "instances" => own.instances = value.extract()?,
            "backend" => own.backend = backend(value.extract()?)?,
            "seed" => own.seed = value.extract()?,
            _ => return unknown("setting", name),
        }
        Ok(())
    })
}

pub fn update_sampler(
    own: &mut SamplerSettings,
    controls: usize,
    settings: &Bound<PyDict>,
) -> Result<()> {
    // A saved spread gives way to either kind of new one.
    if settings.contains("sigma")? || settings.contains("noise")? {
        (own.sigma, own.noise) = (None, None);
    }
    if settings.contains("prior_mean")? {
        own.proposal_mean = None;
    }
    each(settings, |name, value| {
        let mut observe = |span| {
            let named: Vec<(String, Function)> = value.extract()?;
            own.observations
                .retain(|old| old.span != span || named.iter().all(|new| new.0 != old.name));
            own.observations.extend(
                named.into_iter().map(|(name, Function(function))| Observation {
                    name,
                    span,
                    function,
                }),
            );
            Ok(())
        };
        match name {
            "observe_end" => return observe(Span::End),
            "observe_total" => return observe(Span::Total),
            "observe_steps" => return observe(Span::EachStep),
            "alpha" => own.alpha = value.extract()?,
            "sigma" => own.sigma = Some(spread(value)?),
            "noise" => own.noise = Some(spread(value)?),
            "dt" => own.dt = value.extract()?,
            "steps" => own.steps = value.extract()?,
            "time" => own.time = value.extract()?,
            "low" | "high" => bound(&mut own.bounds, controls, name, value)?,
            "prior_mean" => own.prior_mean = Some(value.extract::<Numbers>()?.rows("it")?),
            "proposal_mean" => own.proposal_mean = Some(value.extract::<Numbers>()?.rows("it")?),
            "proposal_feedback" => own.proposal_feedback = function(value)?,
            "proposal_sigma" if value.is_instance_of::<Function>() => {
                own.proposal_sigma = function(value)?
            }
            "proposal_sigma" => own.proposal_sigma = Some(spread(value)?.into_function(controls)?),
            "standard_errors" => own.standard_errors = value.extract()?,
            "backend" => own.backend = backend(value.extract()?)?,
            "seed" => own.seed = value.extract()?,
            _ => return unknown("setting", name),
        }
        Ok(())
    })
}
