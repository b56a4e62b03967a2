//! One score for a path from its scores under an ensemble. `shaders/combine.wgsl` is the GPU's copy.

use serde::{Deserialize, Serialize};

use crate::common::free_energy;
use crate::error::{Result, require};

/// How the costs of one control sequence under the members of an ensemble become one cost.
///
/// Unless the risk is optimistic, a sequence must meet the constraints under every member.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Risk {
    /// The mean cost.
    Mean,
    /// The highest cost.
    Worst,
    /// The mean of the worst costs that together have this share, from above 0 to 1.
    Cvar(f64),
    /// −log(mean of exp(−β·cost))/β, for this β in 1/cost. Below 0 it is cautious, down to the
    /// worst case at −∞. Above 0 it is optimistic.
    FreeEnergy(f64),
}

impl Risk {
    pub(crate) fn check(self) -> Result<Self> {
        let (holds, name, rule, value) = match self {
            Self::Cvar(tail) => {
                (tail > 0.0 && tail <= 1.0, "CVaR's share", "above 0 and at most 1", tail)
            }
            _ => (!self.beta().is_nan(), "the risk's beta", "a number", self.beta()),
        };
        require(holds, name, rule, value).map(|()| self)
    }

    /// Finite even in f32, and 0 for CVaR.
    pub(super) fn beta(self) -> f64 {
        match self {
            Self::Mean | Self::Cvar(_) => 0.0,
            Self::Worst => -1e30,
            Self::FreeEnergy(beta) => beta.clamp(-1e30, 1e30),
        }
    }

    /// Combines log-weights, which are costs with their sign changed. The `probabilities`
    /// sum to 1, and a lone log-weight needs none.
    pub(crate) fn combine(self, log_weights: &[f64], probabilities: &[f64]) -> f64 {
        if let [only] = log_weights {
            return *only;
        }
        let beta = self.beta();
        let members = || log_weights.iter().copied().zip(probabilities);
        if log_weights.iter().any(|&own| own.is_nan() || own == f64::INFINITY) {
            return f64::NAN;
        }
        let leading = if beta > 0.0 { f64::max } else { f64::min };
        let pivot = log_weights.iter().copied().reduce(leading).unwrap_or(0.0);
        if pivot == f64::NEG_INFINITY || self == Self::Worst {
            return pivot;
        }
        if let Self::Cvar(tail) = self {
            let part = |(index, (own, &share)): (usize, (f64, &f64))| {
                let worse =
                    members().enumerate().filter(|&(i, (other, _))| (other, i) < (own, index));
                let before: f64 = worse.map(|(_, (_, share))| share).sum();
                (tail - before).clamp(0.0, share) * (own - pivot)
            };
            return pivot + members().enumerate().map(part).sum::<f64>() / tail;
        }
        -free_energy(members().map(|(own, &share)| (share, -own)), beta)
    }
}
