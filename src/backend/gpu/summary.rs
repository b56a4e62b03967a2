//! Reading what the shaders leave of each piece.

use std::ops::Range;

use super::dispatch::Dispatch;
use super::plan::{HEADER, Plan, TAIL_AT};
use crate::backend::partial::{Moments, Tempered, WeightSums};
use crate::backend::{Job, Partial};
use crate::error::{Error, Result};

pub const NOT_RUN: &str = "the device did not run the work that it was given";

/// Adds a tile's summaries, laid out as `shaders/reduce.wgsl` says, to their problems.
pub fn collect(
    plan: &Plan,
    job: &Job,
    pieces: Range<usize>,
    summaries: &[[u32; 4]],
    kept: &[f32],
    partials: &mut [Partial],
) -> Result<()> {
    let Dispatch { ticket, stride, summary_size, .. } = plan.shared;
    if summaries[0][0] == ticket {
        return Err(Error::Gpu("the driver cut a shader's loop short".into()));
    }
    for (index, summary) in summaries[1..].chunks_exact(summary_size as usize).enumerate() {
        let (problem, paths) = job.piece(plan.width, pieces.start + index);
        let [peak, sum, squares, echo] = summary[0];
        let [_, dead, invalid, _] = summary[1];
        if echo != ticket {
            return Err(Error::Gpu(NOT_RUN.into()));
        }
        let [peak, sum, sum_of_squares] =
            [peak, sum, squares].map(|bits| f32::from_bits(bits).into());
        let weights = WeightSums {
            paths: paths.len() as u64,
            dead: dead.into(),
            invalid: invalid.into(),
            peak: if sum > 0.0 { peak } else { f64::NEG_INFINITY },
            sum,
            sum_of_squares,
        };
        let moments = |words: &[u32; 4]| Moments::from_centred(words.map(f32::from_bits), &weights);
        partials[problem].add(&weights, summary[HEADER..].iter().map(moments));
        partials[problem].tail.add(paths.start, bytemuck::cast_slice(&summary[TAIL_AT..HEADER]));
        if job.reweighting.is_some() && paths.start == job.paths.start {
            let [temperature, peak, entropy, _] =
                summary[2].map(|bits| f32::from_bits(bits).into());
            let best = summary[2][3] as usize;
            partials[problem].tempered = Tempered { temperature, peak, entropy, best };
        }
        for lane in (index * plan.width..).take(if job.kept > 0 { paths.len() } else { 0 }) {
            let values = kept[lane..].iter().step_by(stride as usize);
            partials[problem].kept.extend(values.map(|&value| f64::from(value)));
        }
    }
    Ok(())
}
