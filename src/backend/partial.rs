//! Log-sum-exp sums that merge. Blocks, threads, dispatches and slices all combine by one rule.

use serde::{Deserialize, Serialize};

use super::Tail;
use crate::error::{Error, Result};
use crate::program::Column;

/// A path whose log-weight is this far below the largest weighs nothing in f32. That loses under
/// 2·10⁻⁸ of Z at the largest K, and keeps squared weights clear of the slow subnormal numbers.
pub(super) const NEGLIGIBLE: f32 = -40.0;

/// The log-weight that tempering gives a live path which is to count for nothing.
pub(super) const WEIGHTLESS: f32 = -80.0;

/// What tempering found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tempered {
    pub temperature: f64,
    /// The largest log-weight before tempering, and the first path that has it.
    pub peak: f64,
    pub best: usize,
    /// The entropy of the weights, in nats.
    pub entropy: f64,
}

/// Sums of e = exp(ℓ − peak) over some paths.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WeightSums {
    pub paths: u64,
    /// Paths with ℓ = −∞.
    pub dead: u64,
    /// Paths with ℓ = NaN or +∞.
    pub invalid: u64,
    /// The largest ℓ of a live path, or −∞ if there is none.
    pub peak: f64,
    pub sum: f64,
    pub sum_of_squares: f64,
}

impl WeightSums {
    pub fn live(&self) -> u64 {
        self.paths - self.dead - self.invalid
    }
}

impl Default for WeightSums {
    fn default() -> Self {
        let peak = f64::NEG_INFINITY;
        Self { paths: 0, dead: 0, invalid: 0, peak, sum: 0.0, sum_of_squares: 0.0 }
    }
}

/// ∑eh, ∑e²h and ∑e²h² for one quantity h.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Moments {
    pub first: f64,
    pub cross: f64,
    pub second: f64,
}

/// The squares of numbers outside this range would leave that of f32.
pub(super) const ORDINARY: [f32; 2] = [1e-15, 1e15];
/// What such a column is multiplied or divided by while it is summed: 2⁵⁰, which changes no digit.
pub(super) const RESCALING: f32 = (1u64 << 50) as f32;

impl Moments {
    /// From a centre, two sums of h − centre, and the root of the third. An f32 back end centres on
    /// its heaviest path, or a large mean would cancel the variance away.
    #[inline]
    pub fn from_centred(sums: [f32; 4], weights: &WeightSums) -> Self {
        let [centre, first, cross, root] = sums.map(f64::from);
        Self {
            first: first + centre * weights.sum,
            cross: cross + centre * weights.sum_of_squares,
            second: root * root + centre * (2.0 * cross + centre * weights.sum_of_squares),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Partial {
    pub weights: WeightSums,
    /// It has no meaning if the job has a reweighting.
    pub tail: Tail,
    /// One entry for each of the Program's columns.
    pub moments: Vec<Moments>,
    /// The values that the job keeps of each path, one path after another.
    pub kept: Vec<f64>,
    /// Set if the job has a reweighting.
    pub tempered: Tempered,
    /// The cost that all of the above leave out. The [`Engine`](super::Engine) sets it.
    pub baseline: f64,
}

/// What a job kept of one path.
pub(crate) struct KeptPath<'a> {
    pub log_weight: f64,
    /// The first of its columns.
    pub columns: &'a [f64],
}

impl Partial {
    pub fn reset(&mut self, columns: usize) {
        self.weights = WeightSums::default();
        self.tail = Tail::default();
        self.moments.clear();
        self.moments.resize(columns, Moments::default());
        self.kept.clear();
    }

    /// Adds more paths. If none of them is live, their moments are not read.
    #[inline]
    pub fn add(&mut self, more: &WeightSums, moments: impl IntoIterator<Item = Moments>) {
        let own = &mut self.weights;
        own.paths += more.paths;
        own.dead += more.dead;
        own.invalid += more.invalid;
        if more.peak == f64::NEG_INFINITY {
            return;
        }
        let peak = own.peak.max(more.peak);
        let (s, t) = ((own.peak - peak).exp(), (more.peak - peak).exp());
        let (s2, t2) = (s * s, t * t);
        own.peak = peak;
        own.sum = s * own.sum + t * more.sum;
        own.sum_of_squares = s2 * own.sum_of_squares + t2 * more.sum_of_squares;
        for (own, more) in self.moments.iter_mut().zip(moments) {
            own.first = s * own.first + t * more.first;
            own.cross = s2 * own.cross + t2 * more.cross;
            own.second = s2 * own.second + t2 * more.second;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.add(&other.weights, other.moments.iter().copied());
        self.tail.add(0, &other.tail.0);
        self.kept.extend_from_slice(&other.kept);
    }

    pub fn live(&self) -> u64 {
        self.weights.live()
    }

    pub fn require_live(&self) -> Result<()> {
        let WeightSums { dead, invalid, .. } = self.weights;
        if self.live() == 0 { Err(Error::NoLivePath { dead, invalid }) } else { Ok(()) }
    }

    /// Checks that there are means, and that they are numbers. `name` says what they are.
    pub fn require_usable(&self, name: impl FnOnce() -> String) -> Result<()> {
        self.require_live()?;
        let are_finite = self.moments.iter().all(|moments| moments.first.is_finite());
        if are_finite { Ok(()) } else { Err(Error::NotFinite(name())) }
    }

    /// Each path of a job that was [keeping](super::Job::keeping) them.
    pub fn kept_paths(&self) -> impl Iterator<Item = KeptPath<'_>> {
        let paths = self.kept.chunks_exact(self.kept.len() / self.weights.paths as usize);
        paths.map(|values| KeptPath { log_weight: values[0], columns: &values[1..] })
    }

    pub fn log_z(&self) -> f64 {
        self.weights.peak + (self.weights.sum / self.weights.paths as f64).ln()
    }

    pub fn ess(&self) -> f64 {
        self.weights.sum.powi(2) / self.weights.sum_of_squares
    }

    pub fn mean(&self, column: Column) -> f64 {
        column.of(&self.moments).first / self.weights.sum
    }

    pub fn means(&self, columns: impl Iterator<Item = Column>) -> impl Iterator<Item = f64> {
        let per_weight = self.weights.sum.recip();
        columns.map(move |column| column.of(&self.moments).first * per_weight)
    }

    /// ∑w²(h − ĥ)², the squared standard error of a mean.
    pub fn variance(&self, column: Column) -> f64 {
        let Moments { cross, second, .. } = column.of(&self.moments);
        let mean = self.mean(column);
        let sum = second - 2.0 * mean * cross + mean * mean * self.weights.sum_of_squares;
        // Rounding can leave a small negative, and squares that overflow f32 leave no bound at all.
        if sum.is_nan() { f64::INFINITY } else { sum.max(0.0) / self.weights.sum.powi(2) }
    }

    /// ∑w²(h − ĥ), the covariance of a mean with log Z.
    pub fn covariance(&self, column: Column) -> f64 {
        let sum = column.of(&self.moments).cross - self.mean(column) * self.weights.sum_of_squares;
        sum / self.weights.sum.powi(2)
    }
}
