//! Paths from the posterior itself, by rejection.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::paths::SLICE;
use super::{Path, PathId, Sampler};
use crate::error::{Error, Result, require};

/// A cost in f32 may be below its bound by this share of max(|S|, α) through rounding alone.
const ROUNDING: f64 = 1e-4;
/// Past this many nats, even rounding would bias the draws.
const MOST_EXCESS: f64 = 0.01;

/// Independent paths from the posterior.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExactPaths {
    /// The accepted paths, in the order of their indices.
    pub paths: Vec<Path>,
    /// The paths that were tried, up to the last one accepted.
    pub trials: u64,
}

impl Sampler {
    /// Draws `count` independent paths that follow the posterior exactly, unlike those of
    /// [`draw`](Self::draw). Each trial is accepted with probability exp(−(S − `bound`)/α), so one
    /// takes exp((V − `bound`)/α) trials on average.
    ///
    /// No path may cost less than `bound`; under a proposal, that is its cost less α times its log
    /// ratio. A path that does is an error, and so is needing more than `most_trials`.
    pub fn draw_exactly(
        &mut self,
        start: &[f64],
        bound: f64,
        count: usize,
        most_trials: usize,
    ) -> Result<ExactPaths> {
        require(bound.is_finite(), "the bound", "finite", bound)?;
        self.require_room_for(count)?;
        let key = self.begin_scoring(start, most_trials)?;
        let temperature = self.temperature();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(key.seed_for_choices());
        let (mut accepted, mut trials) = (vec![], 0);
        while accepted.len() < count {
            if trials == most_trials {
                let found = accepted.len();
                return Err(Error::Unsolved(format!(
                    "only {found} of {count} paths were accepted in {trials} trials: tighten the bound, or raise alpha"
                )));
            }
            let paths = trials..most_trials.min(trials + trials.clamp(1024, SLICE));
            let partial = self.score_paths(start, key, paths)?;
            let baseline = partial.baseline;
            for log_weight in partial.kept_paths().map(|path| path.log_weight) {
                if accepted.len() == count {
                    break;
                }
                let excess = log_weight + (bound - baseline) / temperature;
                let holds = excess.is_nan()
                    || excess <= (ROUNDING * log_weight.abs().max(1.0)).min(MOST_EXCESS);
                let name = format_args!("the cost of path {trials}");
                require(
                    holds,
                    name,
                    "no lower than the bound",
                    baseline - temperature * log_weight,
                )?;
                if random.random::<f64>() < excess.exp() && log_weight.is_finite() {
                    accepted.push(PathId { round: key.round, index: trials as u32 });
                }
                trials += 1;
            }
        }
        Ok(ExactPaths { paths: self.replay_all(start, accepted)?, trials: trials as u64 })
    }
}
