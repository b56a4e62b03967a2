//! Weights that depend on all of a problem's paths: a tuned temperature, an elite set, an ensemble.
//!
//! They are a change of the paths' log-weights between the roll-out and the usual sums. A path's
//! *gap* is how far its log-weight is below the best, and a curve turns gap/temperature into the
//! new one. `cpu/temper.rs` and `shaders/temper.wgsl` do this in f32.

use super::Risk;
use super::partial::{Tempered, WEIGHTLESS};
use crate::common::root;

/// The lowest and the highest temperature, between which gaps of any size divide safely in f32.
pub(super) const TEMPERATURES: [f64; 2] = [1e-37, 1e36];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Curve {
    Exponential,
    /// (1 − bx)^(1/b) for this b, which is 1 − q.
    Tsallis(f64),
    /// 1 up to x = 1, and then 0.
    Step,
}

impl Curve {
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
pub(crate) enum Goal {
    Fixed(f64),
    /// A value of (∑w)²/∑w².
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
pub(crate) struct Weighing<'a> {
    pub curve: Curve,
    pub goal: Goal,
    pub risk: Risk,
    /// Each member's probability.
    pub shares: &'a [f64],
    /// A further cost for each path, or nothing.
    pub told: &'a [f64],
}

impl Weighing<'_> {
    /// Whether there is more to a path's log-weight than its first problem gives.
    pub(super) fn combines(&self) -> bool {
        self.shares.len() > 1 || !self.told.is_empty()
    }

    /// A path's log-weight, from those under each member.
    pub fn combine(&self, path: usize, members: &[f64]) -> f64 {
        let own =
            if let [only] = members { *only } else { self.risk.combine(members, self.shares) };
        own - self.told.get(path).unwrap_or(&0.0)
    }

    /// Finds the temperature, given the `sums` at any. When few paths live, the goal shrinks, so
    /// that their costs still count.
    pub(super) fn temperature(
        &self,
        [live, paths]: [f64; 2],
        mean_gap: f64,
        mut sums: impl FnMut(f64) -> Sums,
    ) -> f64 {
        let [lowest, highest] = TEMPERATURES;
        let count = match self.goal {
            Goal::Fixed(temperature) => return temperature.clamp(lowest, highest),
            Goal::Ess(count) | Goal::Perplexity(count) => count,
        };
        let goal = count.min((live / 2.0).max(count * live / paths));
        let is_step = self.curve == Curve::Step;
        let mut excess = |log_temperature: f64| {
            let found = sums(log_temperature.exp());
            let Sums([sum, squares, _]) = found;
            let log_count = match self.goal {
                Goal::Perplexity(_) => found.entropy(),
                _ => (sum * sum / squares).ln(),
            };
            log_count - goal.ln()
        };
        let enough = if is_step { 0.0..(1.0 / goal).ln_1p() } else { -2e-5..2e-5 };
        let guess = (mean_gap * goal / live).clamp(lowest, highest);
        root(&mut excess, guess.ln(), TEMPERATURES.map(f64::ln), enough, 1e-6).exp()
    }

    /// Replaces the log-weights of the live paths, in f64.
    pub(super) fn temper(&self, log_weights: &mut [f64]) -> Tempered {
        let live = || log_weights.iter().copied().enumerate().filter(|(_, own)| own.is_finite());
        let Some((best, peak)) = live().reduce(|a, b| if b.1 > a.1 { b } else { a }) else {
            return Tempered::default();
        };
        let (gaps, count) = (|| live().map(|(_, own)| peak - own), live().count() as f64);
        let sums = |temperature: f64| {
            let logs = gaps().map(|gap| self.curve.log_weight(gap / temperature));
            Sums(logs.fold([0.0; 3], |[sum, squares, with_logs], log| {
                let weight = log.exp();
                [sum + weight, squares + weight * weight, with_logs + weight * log]
            }))
        };
        let counts = [count, log_weights.len() as f64];
        let temperature = self.temperature(counts, gaps().sum::<f64>() / count, sums);
        let entropy = sums(temperature).entropy();
        for own in log_weights.iter_mut().filter(|own| own.is_finite()) {
            *own = self.curve.log_weight((peak - *own) / temperature);
        }
        Tempered { temperature, peak, entropy, best }
    }
}
