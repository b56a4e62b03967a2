//! Changing log-weights between the roll-out and the sums, where that depends on all paths.
//!
//! There are three steps, each of them optional. The problems of a group are combined into one
//! log-weight for each path, an offset is subtracted from it, and the result is tempered. A path's
//! *gap* is how far its log-weight is below the best, and tempering gives it a weight that is a
//! function of gap/temperature. `cpu/temper.rs` and `shaders/temper.wgsl` do that in f32.

use super::Risk;
use super::partial::{Tempered, WEIGHTLESS};
use crate::common::find_root;

/// The lowest and the highest temperature, between which gaps of any size divide safely in f32.
pub(super) const TEMPERATURES: [f64; 2] = [1e-37, 1e36];

/// A path's weight, as a function of x = gap/temperature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WeightFunction {
    /// e⁻ˣ.
    Exponential,
    /// (1 − bx)^(1/b) for this b, which is 1 − q.
    Tsallis(f64),
    /// 1 up to x = 1, and then 0.
    Step,
}

impl WeightFunction {
    fn log_weight(self, x: f64) -> f64 {
        let exact = match self {
            Self::Exponential => -x,
            Self::Tsallis(bend) => (1.0 - bend * x).max(0.0).ln() / bend,
            Self::Step if x <= 1.0 => 0.0,
            Self::Step => f64::NEG_INFINITY,
        };
        exact.max(WEIGHTLESS.into())
    }
}

/// What sets the temperature.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TemperatureTarget {
    Fixed(f64),
    /// An effective sample size: a value of (∑w)²/∑w².
    Ess(f64),
    /// A value of e to the entropy of the weights.
    Perplexity(f64),
}

/// ∑w, ∑w² and ∑w log w at one temperature.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sums(pub [f64; 3]);

impl Sums {
    pub fn entropy(self) -> f64 {
        let [sum, _, with_logs] = self.0;
        sum.ln() - with_logs / sum
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reweighting<'a> {
    /// How a group's problems are combined, and the probability of each.
    pub risk: Risk,
    pub probabilities: &'a [f64],
    /// What to subtract from each path's log-weight, or nothing.
    pub offsets: &'a [f64],
    pub tempering: Tempering,
}

impl From<Tempering> for Reweighting<'_> {
    fn from(tempering: Tempering) -> Self {
        Self { risk: Risk::Mean, probabilities: &[], offsets: &[], tempering }
    }
}

impl Reweighting<'_> {
    /// Whether there is more to a path's log-weight than its first problem gives.
    pub(super) fn combines(&self) -> bool {
        self.probabilities.len() > 1 || !self.offsets.is_empty()
    }

    /// A path's log-weight before tempering, from those in each problem of its group.
    pub(super) fn combine(&self, path: usize, log_weights: &[f64]) -> f64 {
        self.risk.combine(log_weights, self.probabilities) - self.offsets.get(path).unwrap_or(&0.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tempering {
    pub function: WeightFunction,
    pub target: TemperatureTarget,
}

impl Tempering {
    /// Finds the temperature, given the `sums` at any. When few paths live, the target shrinks, so
    /// that their costs still count.
    pub(super) fn temperature(
        &self,
        live: f64,
        paths: f64,
        mean_gap: f64,
        mut sums: impl FnMut(f64) -> Sums,
    ) -> f64 {
        let [lowest, highest] = TEMPERATURES;
        let count = match self.target {
            TemperatureTarget::Fixed(temperature) => return temperature.clamp(lowest, highest),
            TemperatureTarget::Ess(count) | TemperatureTarget::Perplexity(count) => count,
        };
        let wanted = count.min((live / 2.0).max(count * live / paths));
        let is_step = self.function == WeightFunction::Step;
        let mut excess = |log_temperature: f64| {
            let found = sums(log_temperature.exp());
            let Sums([sum, squares, _]) = found;
            let log_count = match self.target {
                TemperatureTarget::Perplexity(_) => found.entropy(),
                _ => (sum * sum / squares).ln(),
            };
            log_count - wanted.ln()
        };
        let enough = if is_step { 0.0..(1.0 / wanted).ln_1p() } else { -2e-5..2e-5 };
        let guess = (mean_gap * wanted / live).clamp(lowest, highest);
        find_root(&mut excess, guess.ln(), TEMPERATURES.map(f64::ln), enough, 1e-6).exp()
    }

    /// Replaces the log-weights of the live paths, in f64.
    pub(super) fn temper(&self, log_weights: &mut [f64]) -> Tempered {
        let live = || log_weights.iter().copied().enumerate().filter(|(_, own)| own.is_finite());
        let Some((best, peak)) = live().reduce(|a, b| if b.1 > a.1 { b } else { a }) else {
            return Tempered::default();
        };
        let gaps = || live().map(|(_, own)| peak - own);
        let count = live().count() as f64;
        let sums = |temperature: f64| {
            let logs = gaps().map(|gap| self.function.log_weight(gap / temperature));
            Sums(logs.fold([0.0; 3], |[sum, squares, with_logs], log| {
                let weight = log.exp();
                [sum + weight, squares + weight * weight, with_logs + weight * log]
            }))
        };
        let mean_gap = gaps().sum::<f64>() / count;
        let temperature = self.temperature(count, log_weights.len() as f64, mean_gap, sums);
        let entropy = sums(temperature).entropy();
        for own in log_weights.iter_mut().filter(|own| own.is_finite()) {
            *own = self.function.log_weight((peak - *own) / temperature);
        }
        Tempered { temperature, peak, entropy, best }
    }
}
