//! Model-predictive path-integral control (Williams et al., 2017): the mean of the samples, each
//! weighed by exp(−cost/temperature).

use super::{Method, Update};
use crate::backend::{Tempering, WeightFunction};
use crate::control::Temperature;
use crate::control::evaluator::Samples;

/// A saving of this many temperatures is a clear one, whatever the other samples cost.
const CLEAR_SAVING: f64 = 3.0;

pub(super) struct Mppi;

impl Method for Mppi {
    fn tempering(&self, temperature: Temperature, paths: usize) -> Tempering {
        Tempering { function: WeightFunction::Exponential, target: temperature.target(paths) }
    }

    fn update(&self, samples: &Samples, plan: &mut [f64]) -> Update {
        plan.copy_from_slice(&samples.mean);
        // How far the weighted average of the costs is above the best, in temperatures. Under a
        // convex cost the mean plan is no worse than that average, so the margin allows for it.
        let mean_gap = samples.entropy - samples.total_weight.ln();
        Update::Plan { margin: samples.temperature * mean_gap.clamp(0.0, CLEAR_SAVING) }
    }

    fn free_energy(&self, samples: &Samples) -> Option<f64> {
        Some(samples.best_cost - samples.temperature * samples.log_z)
    }
}
