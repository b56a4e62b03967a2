//! How costs become weights.

use serde::{Deserialize, Serialize};

use crate::backend::{Curve, Goal};
use crate::error::{Result, require, require_positive};

/// How much a path counts, by the gap x between its cost and the best, over the temperature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Weights {
    /// e⁻ˣ, as in MPPI.
    #[default]
    Exponential,
    /// Tsallis's q-exponential of −x, for this q. Below 1 it cuts poor paths off, and above 1 it
    /// has a heavy tail.
    Tsallis(f64),
    /// Equal for this many of the cheapest paths and any that tie with them, as in the
    /// cross-entropy method. It has no temperature.
    Elite(usize),
    /// The cheapest path alone, as in predictive sampling. It has no temperature.
    Best,
}

/// What sets the temperature λ in each round. A number converts to a fixed one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Temperature {
    /// [`Ess`](Self::Ess), with a target of ⅜√K for K paths: 12 of 1,024.
    #[default]
    Auto,
    /// This value, in units of cost.
    Fixed(f64),
    /// Whatever gives this effective sample size.
    Ess(f64),
    /// Whatever puts the weights this many nats from equal ones.
    Information(f64),
}

impl From<f64> for Temperature {
    fn from(temperature: f64) -> Self {
        Self::Fixed(temperature)
    }
}

impl Temperature {
    pub(super) fn check(self) -> Result<Self> {
        match self {
            Self::Auto => {}
            Self::Fixed(value) => require_positive("the temperature", value)?,
            Self::Information(nats) => require_positive("the information budget", nats)?,
            Self::Ess(ess) => {
                require(ess >= 1.0 && ess.is_finite(), "the target ESS", "at least 1", ess)?
            }
        }
        Ok(self)
    }

    pub(super) fn goal(self, paths: usize) -> Goal {
        let paths = paths as f64;
        match self {
            Self::Auto => Goal::Ess((0.375 * paths.sqrt()).max(1.0)),
            Self::Fixed(value) => Goal::Fixed(value),
            Self::Ess(ess) => Goal::Ess(ess.min(paths)),
            Self::Information(nats) => Goal::Perplexity(paths * (-nats).exp()),
        }
    }
}

impl Weights {
    pub(super) fn check(self) -> Result<Self> {
        match self {
            Self::Tsallis(q) => require(q.abs() <= 100.0, "Tsallis's q", "from -100 to 100", q)?,
            Self::Elite(count) => require(count > 0, "the size of the elite", "at least 1", count)?,
            Self::Exponential | Self::Best => {}
        }
        Ok(self)
    }

    /// Refuses a temperature that these weights would ignore.
    pub(super) fn require_use_for(self, temperature: Temperature) -> Result<()> {
        let is_ignored =
            matches!(self, Self::Elite(_) | Self::Best) && temperature != Temperature::Auto;
        let rule = "left at its default with elite or best weights, which have none";
        require(!is_ignored, "the temperature", rule, format_args!("{temperature:?}"))
    }

    pub(super) fn rule(self, temperature: Temperature, paths: usize) -> (Curve, Goal) {
        match self {
            // Closer to 1 than this, f32 gives the exponential more accurately than the formula.
            Self::Tsallis(q) if (1.0 - q).abs() > 3e-4 => {
                (Curve::Tsallis(1.0 - q), temperature.goal(paths))
            }
            Self::Exponential | Self::Tsallis(_) => (Curve::Exponential, temperature.goal(paths)),
            // The ESS of equal weights is their number. A little less allows for rounding.
            Self::Elite(count) => (Curve::Step, Goal::Ess(count.min(paths) as f64 - 0.5)),
            Self::Best => (Curve::Step, Goal::Fixed(0.0)),
        }
    }
}
