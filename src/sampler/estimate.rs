//! What a run's weights say.

use super::Sampler;
use super::trust::{is_trusted, standard_error};
use crate::backend::Partial;
use crate::error::{Error, Result};
use crate::program::Span;

/// Below this variance of the log-weights, a series gives log Z better than their f32 sum does.
const EVEN: f64 = 1e-4;
/// The most that rounding moves the logarithm of a sum of nearly equal weights.
const WEIGHT_ROUNDING: f64 = 1e-6;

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
    observed: Vec<(String, Vec<Mean>)>,
    is_reliable: bool,
}

impl Estimate {
    /// Whether the error bars mean what they say: the ESS is at least 100, no cost was NaN, and
    /// costs, but for a constant, are below 10⁵ α, so that f32 still tells their weights apart.
    pub fn is_reliable(&self) -> bool {
        self.is_reliable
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

/// log Z less the baseline's share, and the KL divergence, each with its variance.
struct FreeEnergy {
    log_z: [f64; 2],
    kl: [f64; 2],
}

impl FreeEnergy {
    fn new(partial: &Partial, temperature: f64) -> Self {
        let (paths, live) = (partial.weights.paths as f64, partial.live() as f64);
        let (cost, variance) =
            (partial.mean(0) / temperature, partial.variance(0) / temperature.powi(2));
        let (log_z, from_weights) = (partial.log_z(), (1.0 / partial.ess() - 1.0 / paths).max(0.0));

        // When it is very hot, the weights differ by less than their rounding, but the costs still
        // differ. Then KL is half the variance of S/α, unless the weights tell of more than that.
        let (spread, from_deaths) = (variance * live, 1.0 / live - 1.0 / paths);
        let kl = 0.5 * spread - (live / paths).ln();
        let is_even = spread < EVEN && live / partial.ess() < 1.0 + 2.0 * EVEN;
        if is_even && (log_z + cost + kl).abs() < WEIGHT_ROUNDING {
            let kl_variance = from_deaths + 4.0 * spread * spread / live;
            return Self { log_z: [-cost - kl, from_deaths + variance], kl: [kl, kl_variance] };
        }
        let with_cost = 2.0 * partial.covariance(0) / temperature + variance;
        Self { log_z: [log_z, from_weights], kl: [-cost - log_z, from_weights + with_cost] }
    }
}

impl Sampler {
    /// Reads sums that are of the last engine's Program.
    pub(super) fn report(&self, partial: &Partial, into: &mut Estimate) -> Result<()> {
        let program = &self.engines.last().program;
        let (results, width) = (program.results(), program.roots.outputs.len());
        partial.require_usable(|column| self.column_name(column, results, width))?;
        let error =
            |variance| if self.errors { standard_error(partial, variance) } else { f64::INFINITY };
        let mean =
            |column| Mean { value: partial.mean(column), error: error(partial.variance(column)) };

        let temperature = self.temperature();
        let (weights, cost, baseline) = (&partial.weights, mean(0), partial.baseline);
        let FreeEnergy { log_z, kl } = FreeEnergy::new(partial, temperature);
        (into.log_z, into.value) =
            (log_z[0] - baseline / temperature, baseline - temperature * log_z[0]);
        if !(into.log_z.is_finite() && into.value.is_finite()) {
            return Err(Error::NotFinite("the cost over alpha".into()));
        }
        into.log_z_error = standard_error(partial, log_z[1]);
        into.value_error = temperature * into.log_z_error;
        into.cost = Mean { value: baseline + cost.value, ..cost };
        (into.kl, into.kl_error) = (kl[0], error(kl[1]));
        (into.ess, into.samples) = (partial.ess(), weights.paths);
        (into.dead, into.invalid) = (weights.dead, weights.invalid);
        into.is_reliable = is_trusted(partial, cost.value / temperature);

        let steps = (0..program.steps).map(|step| results + step * width);
        into.plan.resize_with(program.steps, Vec::new);
        into.plan_error.resize_with(program.steps, Vec::new);
        for (first, (row, errors)) in
            steps.clone().zip(into.plan.iter_mut().zip(&mut into.plan_error))
        {
            row.resize(self.controls(), 0.0);
            errors.resize(self.controls(), 0.0);
            for control in 0..self.controls() {
                Mean { value: row[control], error: errors[control] } = mean(first + control);
            }
        }
        into.control.clone_from(&into.plan[0]);
        into.control_error.clone_from(&into.plan_error[0]);

        // A quantity that is far from 0 may be rounded by more than it varies.
        let mean = |column| {
            let Mean { value, error } = mean(column);
            Mean { value, error: error.hypot(f64::from(f32::EPSILON) / 2.0 * value) }
        };
        into.observed.resize_with(self.problem.observations.len(), Default::default);
        let (mut result, mut output) = (0, self.controls());
        for (observation, (name, means)) in self.problem.observations.iter().zip(&mut into.observed)
        {
            name.clone_from(&observation.name);
            means.clear();
            if observation.span == Span::EachStep {
                means.extend(steps.clone().map(|first| mean(first + output)));
                output += 1;
            } else {
                result += 1;
                means.push(mean(result));
            }
        }
        Ok(())
    }

    fn column_name(&self, column: usize, results: usize, width: usize) -> String {
        let (each_step, index) = match column.checked_sub(results) {
            Some(output) => (true, (output % width).checked_sub(self.controls())),
            None => (false, column.checked_sub(1)),
        };
        let mut alike =
            self.problem.observations.iter().filter(|o| (o.span == Span::EachStep) == each_step);
        match index.and_then(|index| alike.nth(index)) {
            Some(observation) => format!("the mean of {:?}", observation.name),
            None => format!("the mean {}", if each_step { "control" } else { "cost" }),
        }
    }
}
