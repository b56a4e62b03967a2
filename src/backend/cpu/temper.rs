//! The tempering of `backend::reweighting`, on vectors.

use fearless_simd::prelude::*;

use super::math::{exp, log, splat};
use super::{Block, lanes, reduce};
use crate::backend::partial::{Tempered, WEIGHTLESS};
use crate::backend::reweighting::{Sums, Tempering, WeightFunction};

/// Replaces the log-weights of the live ones among `paths`. `gaps` is room to work in.
pub fn temper<S: Simd>(
    simd: S,
    tempering: Tempering,
    log_weights: &mut [Block<S>],
    paths: usize,
    gaps: &mut Vec<Block<S>>,
) -> Tempered {
    gaps.clear();
    gaps.extend_from_slice(log_weights);
    let Some(Survey { peak, best, live, mean_gap }) = kernel!(simd, survey(simd, gaps, paths))
    else {
        return Tempered::default();
    };
    let (gaps, function) = (gaps.as_flattened(), tempering.function);
    let sums = |temperature: f64| match function {
        WeightFunction::Exponential => {
            kernel!(simd, sums(simd, WeightFunction::Exponential, gaps, temperature))
        }
        _ => kernel!(simd, sums(simd, function, gaps, temperature)),
    };
    let mut last = None;
    let noting = |temperature| last.insert((temperature, sums(temperature))).1;
    let temperature = tempering.temperature(live, paths as f64, mean_gap, noting);
    let found =
        last.filter(|&(at, _)| at == temperature).map_or_else(|| sums(temperature), |last| last.1);
    kernel!(simd, {
        for (own, &gap) in log_weights.as_flattened_mut().iter_mut().zip(gaps) {
            *own = own.is_finite().select(log_weight(simd, function, gap, temperature), *own);
        }
    });
    Tempered { temperature, peak: peak.into(), best, entropy: found.entropy() }
}

struct Survey {
    peak: f32,
    best: usize,
    live: f64,
    mean_gap: f64,
}

/// Turns log-weights into gaps, which are infinite for all but the live paths.
#[inline(always)]
fn survey<S: Simd>(simd: S, blocks: &mut [Block<S>], paths: usize) -> Option<Survey> {
    let (mut peak, mut live) = (f32::NEG_INFINITY, 0.0);
    for (block, first) in blocks.iter_mut().zip((0..).step_by(lanes::<S>())) {
        let totals;
        (*block, totals) = reduce::survey(simd, block, lanes::<S>().min(paths - first));
        peak = peak.max(totals.peak as f32);
        live += totals.live() as f64;
    }
    let (zero, mut sum, mut best) = (splat(simd, 0.0), splat(simd, 0.0), None);
    for (vector, own) in blocks.as_flattened_mut().iter_mut().enumerate() {
        *own = splat(simd, peak) - *own;
        sum += own.is_finite().select(*own, zero);
        let at_peak = own.simd_eq(zero).to_bitmask();
        if best.is_none() && at_peak != 0 {
            best = Some(vector * S::f32s::LEN + at_peak.trailing_zeros() as usize);
        }
    }
    Some(Survey { peak, best: best?, live, mean_gap: f64::from(sum.reduce_sum()) / live })
}

#[inline(always)]
fn log_weight<S: Simd>(
    simd: S,
    function: WeightFunction,
    gap: S::f32s,
    temperature: f64,
) -> S::f32s {
    let (x, least) = (gap * temperature.recip() as f32, splat(simd, WEIGHTLESS));
    match function {
        WeightFunction::Exponential => (-x).max(least),
        WeightFunction::Tsallis(bend) => {
            let base = x.mul_add(-bend as f32, 1.0).max(splat(simd, 0.0));
            (log(simd, base) * bend.recip() as f32).max(least)
        }
        WeightFunction::Step => x.simd_le(1.0).select(splat(simd, 0.0), least),
    }
}

#[inline(always)]
fn sums<S: Simd>(simd: S, function: WeightFunction, gaps: &[S::f32s], temperature: f64) -> Sums {
    let mut totals = [0.0; 3];
    // Short runs keep the f32 sums accurate.
    for run in gaps.chunks(256) {
        let [mut sum, mut squares, mut with_logs] = [splat(simd, 0.0); 3];
        for &gap in run {
            let log = log_weight(simd, function, gap, temperature);
            let weight = exp(simd, log);
            sum += weight;
            squares = weight.mul_add(weight, squares);
            with_logs = weight.mul_add(log, with_logs);
        }
        for (total, part) in totals.iter_mut().zip([sum, squares, with_logs]) {
            *total += f64::from(part.reduce_sum());
        }
    }
    Sums(totals)
}
