//! Predictive sampling (Howell et al., 2022): the cheapest sample becomes the plan.

use super::{Method, Update};
use crate::backend::{TemperatureTarget, Tempering, WeightFunction};
use crate::control::Temperature;
use crate::control::evaluator::Samples;

pub(super) struct PredictiveSampling;

impl Method for PredictiveSampling {
    fn tempering(&self, _: Temperature, _paths: usize) -> Tempering {
        Tempering { function: WeightFunction::Step, target: TemperatureTarget::Fixed(0.0) }
    }

    /// The weighted mean would blend samples that tie.
    fn update(&self, _: &Samples, _plan: &mut [f64]) -> Update {
        Update::TakeBestSample
    }

    fn has_temperature(&self) -> bool {
        false
    }
}
