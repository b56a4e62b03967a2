//! What a run's weights say.

use super::audit::{Evidence, Verdict};
use super::trust::{ErrorBars, WEIGHT_ROUNDING};
use super::{Doubt, Sampler};
use crate::backend::{Key, Partial};
use crate::error::{Error, Result};
use crate::program::{Column, ColumnTable, Observation, PathColumns};

/// Below this variance of the log-weights, a series gives log Z better than their f32 sum does.
const EVEN: f64 = 1e-4;
/// The share of a number that rounding it to f32 may lose.
pub(super) const F32_ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// A posterior mean.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mean {
    /// The estimate.
    pub value: f64,
    /// Its standard error.
    pub error: f64,
}

/// The outcome of sampling from one start.
///
/// Each `_error` is a standard error. It is infinite where there is none: if one path has most of
/// the weight, and for means if standard errors are turned off.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// log Z, where Z is the prior mean of exp(−S/α).
    pub log_z: f64,
    /// The error of `log_z`.
    pub log_z_error: f64,
    /// The free energy V = −α log Z, in units of cost.
    pub value: f64,
    /// The error of `value`.
    pub value_error: f64,
    /// ⟨u⟩ now: the posterior mean of the first control.
    pub control: Vec<f64>,
    /// The error of `control`.
    pub control_error: Vec<f64>,
    /// ⟨u⟩ at each step. These are open-loop means, not a feedback law.
    pub plan: Vec<Vec<f64>>,
    /// The error of `plan`.
    pub plan_error: Vec<Vec<f64>>,
    /// ⟨S⟩, the posterior mean of a path's cost.
    pub cost: Mean,
    /// The KL divergence of the posterior from the prior, in nats.
    pub kl: f64,
    /// The error of `kl`.
    pub kl_error: f64,
    /// The effective sample size, between 1 and `samples`.
    pub ess: f64,
    /// The paths drawn.
    pub samples: u64,
    /// The paths whose cost was infinite.
    pub dead: u64,
    /// The paths whose cost was NaN or −∞, which points to a fault in the model. They weigh nothing.
    pub invalid: u64,
    pub(super) observed: Vec<(String, Vec<Mean>)>,
    doubt: Option<Doubt>,
}

impl Estimate {
    /// Whether the error bars should cover the truth: no check has raised a [`doubt`](Self::doubt).
    /// No check can see a region that no path visited.
    pub fn is_reliable(&self) -> bool {
        self.doubt().is_none()
    }

    /// Why the estimate is not reliable, if it is not. Print it for what to do.
    pub fn doubt(&self) -> Option<Doubt> {
        if self.samples == 0 { Some(Doubt::FewPaths) } else { self.doubt }
    }

    /// The mean of a quantity named in [`observe_end`](crate::SamplerBuilder::observe_end) or
    /// [`observe_total`](crate::SamplerBuilder::observe_total); for one observed at each step, its
    /// first.
    pub fn mean(&self, name: &str) -> Result<Mean> {
        Ok(self.means(name)?[0])
    }

    /// Each observed quantity's name and means.
    pub fn observed(&self) -> impl Iterator<Item = (&str, &[Mean])> {
        self.observed.iter().map(|(name, means)| (&**name, &means[..]))
    }

    /// The mean at each step of a quantity named in
    /// [`observe_steps`](crate::SamplerBuilder::observe_steps).
    pub fn means(&self, name: &str) -> Result<&[Mean]> {
        let found = self.observed.iter().find(|(known, _)| known == name);
        found.map(|(_, means)| &means[..]).ok_or_else(|| Error::UnknownName {
            kind: "observed quantity",
            name: name.into(),
            known: self.observed.iter().map(|(known, _)| known.clone()).collect(),
        })
    }
}

/// log Z less the baseline's share, and the KL divergence, with their errors.
#[derive(Clone, Copy)]
pub(super) struct FreeEnergy {
    pub log_z: Mean,
    pub kl: Mean,
}

impl FreeEnergy {
    pub fn new(partial: &Partial, column: Column, temperature: f64) -> Self {
        let (paths, live) = (partial.weights.paths as f64, partial.live() as f64);
        let cost = partial.mean(column) / temperature;
        let variance = partial.variance(column) / temperature.powi(2);
        let log_z = partial.log_z();
        let from_weights = (1.0 / partial.ess() - 1.0 / paths).max(0.0);
        // Where all paths weigh alike, the rounding of their log-weight is the only error.
        let bars = ErrorBars::new(partial);
        let mean = |value, variance| Mean {
            value,
            error: bars.of(variance).hypot(2.0 * F32_ROUNDING * cost.hypot(value)),
        };

        // When it is very hot, the weights differ by less than their rounding, but the costs still
        // differ. Then KL is half the variance of S/α, unless the weights tell of more than that.
        let (spread, from_deaths) = (variance * live, 1.0 / live - 1.0 / paths);
        let kl = 0.5 * spread - (live / paths).ln();
        let is_even = spread < EVEN && live / partial.ess() < 1.0 + 2.0 * EVEN;
        if is_even && (log_z + cost + kl).abs() < WEIGHT_ROUNDING {
            let kl_variance = from_deaths + 4.0 * spread * spread / live;
            let log_z = mean(-cost - kl, from_deaths + variance);
            return Self { log_z, kl: Mean { value: kl, error: bars.of(kl_variance) } };
        }
        let with_cost = 2.0 * partial.covariance(column) / temperature + variance;
        Self { log_z: mean(log_z, from_weights), kl: mean(-cost - log_z, from_weights + with_cost) }
    }
}

/// What it takes to read a run's sums as an estimate.
pub(super) struct Report<'a> {
    pub columns: &'a PathColumns,
    pub observations: &'a [Observation],
    pub temperature: f64,
    pub errors: bool,
}

impl Report<'_> {
    /// [`Sampler::judge`] must follow, with the evidence that this gives.
    pub fn write(&self, partial: &Partial, into: &mut Estimate) -> Result<Evidence> {
        let &Self { columns, temperature, .. } = self;
        partial.require_usable(|| self.name_of_broken_mean(partial))?;
        let bars = ErrorBars::new(partial);
        let mean = |column| Mean {
            value: partial.mean(column),
            error: if self.errors { bars.of(partial.variance(column)) } else { f64::INFINITY },
        };

        let weights = &partial.weights;
        let cost = mean(columns.cost);
        let baseline = partial.baseline;
        let evidence = Evidence::new(partial, columns.cost, temperature);
        let FreeEnergy { log_z, kl } = evidence.free_energy;
        into.log_z = log_z.value - baseline / temperature;
        into.value = baseline - temperature * log_z.value;
        if !(into.log_z.is_finite() && into.value.is_finite()) {
            return Err(Error::NotFinite("the cost over alpha".into()));
        }
        into.log_z_error = log_z.error;
        into.cost = Mean { value: baseline + cost.value, ..cost };
        into.kl = kl.value;
        into.kl_error = if self.errors { kl.error } else { f64::INFINITY };
        into.ess = partial.ess();
        into.samples = weights.paths;
        into.dead = weights.dead;
        into.invalid = weights.invalid;

        let steps = columns.controls.rows();
        into.plan.resize_with(steps.len(), Vec::new);
        into.plan_error.resize_with(steps.len(), Vec::new);
        for (step, (row, errors)) in steps.zip(into.plan.iter_mut().zip(&mut into.plan_error)) {
            row.resize(step.iter().len(), 0.0);
            errors.resize(step.iter().len(), 0.0);
            for (control, column) in step.iter().enumerate() {
                Mean { value: row[control], error: errors[control] } = mean(column);
            }
        }
        into.control.clone_from(&into.plan[0]);
        into.control_error.clone_from(&into.plan_error[0]);

        into.observed.resize_with(self.observations.len(), Default::default);
        let observed = self.observations.iter().zip(&columns.observed);
        for ((observation, table), (name, means)) in observed.zip(&mut into.observed) {
            name.clone_from(&observation.name);
            means.clear();
            means.extend(table.iter().map(mean));
        }
        Ok(evidence)
    }

    fn name_of_broken_mean(&self, partial: &Partial) -> String {
        let is_broken = |column| !partial.mean(column).is_finite();
        let has_broken = |table: &ColumnTable| table.iter().any(is_broken);
        if is_broken(self.columns.cost) {
            return "the mean cost".into();
        }
        match self.columns.observed.iter().position(has_broken) {
            Some(index) if !has_broken(&self.columns.controls) => {
                format!("the mean of {:?}", self.observations[index].name)
            }
            _ => "the mean control".into(),
        }
    }
}

impl Sampler {
    /// Gives a report its doubt, and widens its errors for what the paths did not show.
    pub(super) fn judge(
        &mut self,
        evidence: &Evidence,
        start: &[f64],
        key: Key,
        into: &mut Estimate,
    ) -> Result<()> {
        let Verdict { doubt, unseen } = self.audit(evidence, start, key, self.errors)?;
        into.doubt = doubt;
        into.log_z_error = into.log_z_error.hypot(unseen.log_z);
        into.value_error = self.temperature() * into.log_z_error;
        into.kl_error = into.kl_error.hypot(unseen.nats);
        into.cost.widen(self.temperature() * unseen.nats);
        if doubt.is_none() && self.errors {
            if self.problem.bounded {
                self.allow_for_unseen_controls(into);
            }
            if !into.observed.is_empty() {
                into.doubt = self.allow_for_unseen_events(start, evidence.total_weight, into);
            }
        }
        // A quantity that is far from 0 may be rounded by more than it varies.
        into.cost.widen(F32_ROUNDING * evidence.cost.value);
        let observed = into.observed.iter_mut().flat_map(|(_, means)| means);
        observed.for_each(|mean| mean.widen(F32_ROUNDING * mean.value));
        Ok(())
    }
}
