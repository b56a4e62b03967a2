//! Keyword arguments as the library's settings.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use pathsum::dynamic::{
    ControllerSettings, Observation, SamplerSettings, Scalar, ScalarKind, ScalarSettings, Span,
    System,
};
use pathsum::{Member, Risk, Sampling, Spread, Temperature, Weights, limits};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Given, Read};
use crate::failure::{Result, invalid};
use crate::hardware::backend;
use crate::tracing::Function;

type Ranges = Vec<RangeInclusive<f64>>;

/// One of the classes in `methods.py`: a kind, with a number if it takes one.
#[derive(FromPyObject)]
struct Method {
    kind: String,
    value: f64,
}

fn unknown<T>(what: &str, kind: &str) -> Result<T> {
    Err(invalid(format!("there is no {what} named {kind:?}")))
}

pub fn spread(name: &str, value: Given) -> Result<Spread> {
    let numbers = value.table(name, limits::CONTROLS.pow(2))?;
    Ok(match numbers.shape.len() {
        0 => Spread::Scalar(numbers.values[0]),
        1 => Spread::Diagonal(numbers.values),
        _ => Spread::Full(value.nested(name)?),
    })
}

pub fn rate_limits(value: Given) -> Result<Ranges> {
    let pairs = value.pairs("rate_limits", limits::CONTROLS)?;
    Ok(pairs.into_iter().map(|[fall, rise]| fall..=rise).collect())
}

pub fn temperature(value: Given) -> Result<Temperature> {
    let Ok(Method { kind, value }) = value.extract() else {
        return Ok(Temperature::Fixed(value.read("temperature", "a number or a Temperature")?));
    };
    Ok(match &*kind {
        "auto" => Temperature::Auto,
        "ess" => Temperature::Ess(value),
        "information" => Temperature::Information(value),
        _ => return unknown("temperature", &kind),
    })
}

pub fn weights(value: Given) -> Result<Weights> {
    let Method { kind, value } = value.extract()?;
    Ok(Weights::named(&kind, Some(Scalar::Number(value)))?)
}

fn sampling(value: Given) -> Result<Sampling> {
    let choices: Vec<(String, f64)> = value.getattr("choices")?.extract()?;
    choices.into_iter().try_fold(Sampling::default(), |sampling, (kind, value)| {
        Ok(match &*kind {
            "white" => Sampling::white(),
            "correlated" => Sampling::correlated(value),
            "knots" => Sampling::knots(value as usize),
            "with_correlation" => sampling.with_correlation(value),
            "with_knots" => sampling.with_knots(value as usize),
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

fn member(value: Given) -> Result<Member> {
    let mut member = Member::default().weight(value.getattr("weight")?.number("a weight")?);
    let named = |field| {
        value.getattr(field)?.read::<BTreeMap<String, Bound<PyAny>>>(field, "a dict of names")
    };
    for (name, values) in named("parameters")? {
        member = member.parameter(&name, values.flat(&name)?);
    }
    for (name, rows) in named("inputs")? {
        member = member.input(&name, &rows.rows(&name)?.slices());
    }
    let offset = value.getattr("offset")?;
    Ok(if offset.is_none() { member } else { member.offset(offset.list("the offset")?) })
}

fn members(value: Given) -> Result<Vec<Member>> {
    value.try_iter()?.map(|own| member(&own?)).collect()
}

/// From a pair of the members and the risk, which may be `None`.
pub fn ensemble(value: Given) -> Result<(Vec<Member>, Option<Risk>)> {
    let own = value.get_item(1)?;
    Ok((members(&value.get_item(0)?)?, (!own.is_none()).then(|| risk(&own)).transpose()?))
}

fn risk(value: Given) -> Result<Risk> {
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
fn bound(bounds: &mut Option<Ranges>, controls: usize, side: &str, value: Given) -> Result<()> {
    let bounds = bounds.get_or_insert(vec![f64::NEG_INFINITY..=f64::INFINITY; controls]);
    for (range, end) in bounds.iter_mut().zip(value.each(side, controls)?) {
        *range = if side == "low" { end..=*range.end() } else { *range.start()..=end };
    }
    Ok(())
}

/// From the two sides and the number of controls.
pub fn bounds(value: Given) -> Result<Ranges> {
    let (low, high, controls): (Bound<PyAny>, Bound<PyAny>, usize) = value.extract()?;
    let sides = low.each("low", controls)?.into_iter().zip(high.each("high", controls)?);
    Ok(sides.map(|(low, high)| low..=high).collect())
}

fn function(name: &str, value: Given) -> Result<Option<pathsum::dynamic::Function>> {
    Ok(Some(value.read::<Function>(name, "a function")?.0))
}

fn tube_gain(value: Given, system: &System) -> Result<Vec<f64>> {
    let gain = value.table("tube_gain", limits::HORIZON_VALUES)?;
    let shape = [system.controls, system.states];
    if gain.shape == shape || (shape[0] == 1 && gain.shape.len() < 2) {
        return Ok(gain.values);
    }
    Err(invalid(format!("tube_gain must have the shape {shape:?}, but has {:?}", gain.shape)))
}

/// Sets any of the library's scalar settings, so that a new one needs no change here.
fn set_scalar<S: ScalarSettings>(settings: &mut S, name: &str, value: Given) -> Result<()> {
    let scalar = match S::SCALARS.iter().find(|(known, _)| *known == name) {
        Some((_, ScalarKind::Flag)) => Scalar::Flag(value.read(name, "True or False")?),
        Some((_, ScalarKind::Count)) => Scalar::Count(value.count(name)?),
        Some((_, ScalarKind::Number)) => Scalar::Number(value.number(name)?),
        None => return unknown("setting", name),
    };
    Ok(settings.set_scalar(name, scalar)?)
}

pub fn update_controller(
    own: &mut ControllerSettings,
    system: &System,
    settings: &Bound<PyDict>,
) -> Result<()> {
    for (name, value) in settings {
        let (name, value) = (&*name.extract::<String>()?, &value);
        match name {
            "low" | "high" => bound(&mut own.bounds, system.controls, name, value)?,
            "rate_limits" => own.rate_limits = Some(rate_limits(value)?),
            "projection" => own.projection = function(name, value)?,
            "delays" => own.delays = Some(value.each(name, system.controls)?),
            "fallback" => own.fallback = function(name, value)?,
            "noise" => own.noise = Some(spread(name, value)?),
            "sampling" => own.sampling = sampling(value)?,
            "weights" => own.weights = weights(value)?,
            "temperature" => own.temperature = temperature(value)?,
            "ensemble" => own.ensemble.get_or_insert((vec![], Risk::Mean)).0 = members(value)?,
            "risk" => {}
            "tube" => own.tube = Some(value.each(name, system.states)?),
            "tube_gain" => own.tube_gain = Some(tube_gain(value, system)?),
            "backend" => own.backend = backend(value)?,
            _ => set_scalar(own, name, value)?,
        }
    }
    if let Some(value) = settings.get_item("risk")? {
        own.ensemble.as_mut().ok_or_else(|| invalid("a risk needs an ensemble".into()))?.1 =
            risk(&value)?;
    }
    // A saved setting may be idle, but a new one may not.
    if settings.contains("temperature")? || settings.contains("sampling")? {
        own.check_all_used()?;
    }
    Ok(())
}

/// Adds observations, in place of any that have the same name and span.
fn observe(observations: &mut Vec<Observation>, span: Span, value: Given) -> Result<()> {
    for (name, Function(function)) in value.extract::<Vec<(String, Function)>>()? {
        observations.retain(|old| (old.span, &old.name) != (span, &name));
        observations.push(Observation { name, span, function });
    }
    Ok(())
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
    for (name, value) in settings {
        let (name, value) = (&*name.extract::<String>()?, &value);
        match name {
            "observe_end" => observe(&mut own.observations, Span::End, value)?,
            "observe_total" => observe(&mut own.observations, Span::Total, value)?,
            "observe_steps" => observe(&mut own.observations, Span::EachStep, value)?,
            "sigma" => own.sigma = Some(spread(name, value)?),
            "noise" => own.noise = Some(spread(name, value)?),
            "low" | "high" => bound(&mut own.bounds, controls, name, value)?,
            "prior_mean" => own.prior_mean = Some(value.nested(name)?),
            "proposal_mean" => own.proposal_mean = Some(value.nested(name)?),
            "proposal_feedback" => own.proposal_feedback = function(name, value)?,
            "proposal_sigma" if value.is_instance_of::<Function>() => {
                own.proposal_sigma = function(name, value)?
            }
            "proposal_sigma" => {
                own.proposal_sigma = Some(spread(name, value)?.into_function(controls)?)
            }
            "backend" => own.backend = backend(value)?,
            _ => set_scalar(own, name, value)?,
        }
    }
    Ok(())
}
