//! The cross-entropy method (Rubinstein, 1999): the plain mean of the cheapest samples, the elite.

use super::{Method, Update};
use crate::backend::{TemperatureTarget, Tempering, WeightFunction};
use crate::control::Temperature;
use crate::control::evaluator::Samples;
use crate::error::{Result, require};

pub(super) struct CrossEntropy {
    elite: usize,
}

impl CrossEntropy {
    pub fn new(elite: usize) -> Result<Self> {
        require(elite > 0, "the size of the elite", "at least 1", elite)?;
        Ok(Self { elite })
    }
}

impl Method for CrossEntropy {
    /// The effective sample size of equal weights is their number, so a step function with that
    /// target finds the elite without sorting. A little less allows for rounding.
    fn tempering(&self, _: Temperature, paths: usize) -> Tempering {
        let target = TemperatureTarget::Ess(self.elite.min(paths) as f64 - 0.5);
        Tempering { function: WeightFunction::Step, target }
    }

    fn update(&self, samples: &Samples, plan: &mut [f64]) -> Update {
        plan.copy_from_slice(&samples.mean);
        // The temperature is how far the last of the elite is behind the first.
        Update::Plan { margin: samples.temperature }
    }

    fn has_temperature(&self) -> bool {
        false
    }
}
