//! Reweighting a block's paths, and summing their columns. `shaders/weigh.wgsl` and
//! `shaders/average.wgsl` do the same on the GPU.

use fearless_simd::prelude::*;

use super::math::{exp, splat};
use super::{Block, VECTORS};
use crate::backend::Tail;
use crate::backend::partial::{NEGLIGIBLE, ORDINARY, RESCALING, WeightSums};

pub struct Weighed<S: Simd> {
    pub totals: WeightSums,
    /// −∞ for all but the live paths.
    log_weights: Block<S>,
    weights: Block<S>,
    heaviest: usize,
}

#[inline(always)]
pub fn lane<S: Simd>(block: &Block<S>, path: usize) -> f32 {
    block[path / S::f32s::LEN][path % S::f32s::LEN]
}

/// Counts the first `paths` lanes and finds their peak. Every lane but the live ones becomes −∞.
#[inline(always)]
pub fn survey<S: Simd>(simd: S, log_weights: &Block<S>, paths: usize) -> (Block<S>, WeightSums) {
    let (nothing, width) = (splat(simd, f32::NEG_INFINITY), S::f32s::LEN);
    let mut totals = WeightSums { paths: paths as u64, ..WeightSums::default() };
    let (mut live, mut peaks) = (*log_weights, nothing);
    for (vector, live) in live.iter_mut().enumerate() {
        let index = S::f32s::from_fn(simd, |lane| lane as f32) + (vector * width) as f32;
        let (used, finite) = (index.simd_lt(paths as f32), live.is_finite());
        let dead = used & live.simd_eq(nothing);
        totals.dead += u64::from(dead.to_bitmask().count_ones());
        totals.invalid += u64::from((used & !finite & !dead).to_bitmask().count_ones());
        *live = (used & finite).select(*live, nothing);
        peaks = peaks.max(*live);
    }
    (live, WeightSums { peak: peaks.reduce_max().into(), ..totals })
}

/// Weighs the first `paths` lanes.
#[inline(always)]
pub fn weigh<S: Simd>(simd: S, log_weights: &Block<S>, paths: usize) -> Weighed<S> {
    let (live, mut totals) = survey(simd, log_weights, paths);
    let (zero, width, peak) = (splat(simd, 0.0), S::f32s::LEN, totals.peak as f32);
    let (mut weights, mut sum, mut sum_of_squares, mut heaviest) = ([zero; VECTORS], zero, zero, 0);
    for (vector, (weight, &live)) in weights.iter_mut().zip(&live).enumerate() {
        let below = live - peak;
        *weight = below.simd_gt(NEGLIGIBLE).select(exp(simd, below), zero);
        sum += *weight;
        sum_of_squares = weight.mul_add(*weight, sum_of_squares);
        let at_peak = live.simd_eq(peak).to_bitmask();
        if at_peak != 0 {
            heaviest = vector * width + at_peak.trailing_zeros() as usize;
        }
    }
    totals.sum = sum.reduce_sum().into();
    totals.sum_of_squares = sum_of_squares.reduce_sum().into();
    Weighed { totals, log_weights: live, weights, heaviest }
}

/// What to multiply numbers of this size by before squaring them, and its inverse.
#[inline(always)]
fn scales(size: f32) -> [f32; 2] {
    if size > ORDINARY[1] {
        [RESCALING.recip(), RESCALING]
    } else if size > 0.0 && size < ORDINARY[0] {
        [RESCALING, RESCALING.recip()]
    } else {
        [1.0; 2]
    }
}

impl<S: Simd> Weighed<S> {
    #[inline(always)]
    pub fn add_to(&self, tail: &mut Tail, first_path: usize) {
        // No instruction set has more than 16 lanes.
        let mut lanes = [0.0; VECTORS * 16];
        for (lanes, vector) in lanes.chunks_exact_mut(S::f32s::LEN).zip(&self.log_weights) {
            lanes.copy_from_slice(vector.as_slice());
        }
        tail.add(first_path, &lanes[..VECTORS * S::f32s::LEN]);
    }

    /// Writes each column's centre and centred sums, as `Moments::from_centred` takes them.
    #[inline(always)]
    pub fn sum(&self, simd: S, columns: &[Block<S>], errors: bool, sums: &mut [[f32; 4]]) {
        let zero = splat(simd, 0.0);
        for (column, sums) in columns.iter().zip(sums) {
            let centre = lane::<S>(column, self.heaviest);
            // The heaviest path may have the least value, so the first one has a say too.
            let other = if self.weights[0][0] > 0.0 { column[0][0] } else { 0.0 };
            let [scale, back] =
                if errors { scales(centre.abs().max(other.abs())) } else { [1.0; 2] };
            let (mut first, mut cross, mut second) = (zero, zero, zero);
            for (&weight, &value) in self.weights.iter().zip(column) {
                // A path of no weight may hold NaN.
                let term = weight.simd_gt(zero).select(weight * (value - centre), zero);
                first += term;
                if errors {
                    cross = weight.mul_add(term, cross);
                    second = (term * scale).mul_add(term * scale, second);
                }
            }
            *sums = [centre, first.reduce_sum(), 0.0, 0.0];
            if errors {
                (sums[2], sums[3]) = (cross.reduce_sum(), second.reduce_sum().sqrt() * back);
            }
        }
    }
}
