//! MPPI with Tsallis's q-exponential in place of the exponential (Wang et al., 2021).

use super::mppi::Mppi;
use super::{Method, Update};
use crate::backend::{Tempering, WeightFunction};
use crate::control::Temperature;
use crate::control::evaluator::Samples;
use crate::error::{Result, require};

/// With q closer to 1 than this, f32 gives the exponential more accurately than the formula.
const NEARLY_EXPONENTIAL: f64 = 3e-4;

pub(super) struct Tsallis {
    function: WeightFunction,
}

impl Tsallis {
    pub fn new(q: f64) -> Result<Self> {
        require(q.abs() <= 100.0, "Tsallis's q", "from -100 to 100", q)?;
        let function = if (1.0 - q).abs() > NEARLY_EXPONENTIAL {
            WeightFunction::Tsallis(1.0 - q)
        } else {
            WeightFunction::Exponential
        };
        Ok(Self { function })
    }
}

impl Method for Tsallis {
    fn tempering(&self, temperature: Temperature, paths: usize) -> Tempering {
        Tempering { function: self.function, target: temperature.target(paths) }
    }

    fn update(&self, samples: &Samples, plan: &mut [f64]) -> Update {
        Mppi.update(samples, plan)
    }
}
