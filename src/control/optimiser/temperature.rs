//! The temperature of the weights.

use serde::{Deserialize, Serialize};

use super::Weights;
use super::methods::Method;
use crate::backend::TemperatureTarget;
use crate::error::{Result, require, require_positive};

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

    pub(super) fn require_used_by(self, method: &dyn Method) -> Result<()> {
        let rule = "left at its default with weights that have none, such as elite or best";
        let is_used = method.has_temperature() || self == Self::Auto;
        require(is_used, "the temperature", rule, format_args!("{self:?}"))
    }

    /// What the back end is to aim for, with this many paths.
    pub(in crate::control) fn target(self, paths: usize) -> TemperatureTarget {
        let paths = paths as f64;
        match self {
            Self::Auto => TemperatureTarget::Ess((0.375 * paths.sqrt()).max(1.0)),
            Self::Fixed(value) => TemperatureTarget::Fixed(value),
            Self::Ess(ess) => TemperatureTarget::Ess(ess.min(paths)),
            Self::Information(nats) => TemperatureTarget::Perplexity(paths * (-nats).exp()),
        }
    }
}

impl Weights {
    /// Refuses a temperature that this method would ignore.
    pub(in crate::control) fn require_use_for(self, temperature: Temperature) -> Result<()> {
        temperature.require_used_by(&*self.method()?)
    }
}
