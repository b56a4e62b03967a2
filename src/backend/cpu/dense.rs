//! A dense layer for a block of paths: a matrix product, tiled to stay in registers.

use fearless_simd::prelude::*;

use super::math::{activate, splat};
use super::{Block, VECTORS};
use crate::graph::{Dense, Layer};

#[inline(always)]
pub fn apply<S: Simd>(
    simd: S,
    (layer, dense): (&Layer, Dense),
    inputs: &[usize],
    outputs: &[usize],
    slots: &mut [Block<S>],
) {
    // AVX-512 and NEON have 32 registers, and the others 16; half of them hold sums.
    if S::f32s::LEN == 16 || cfg!(target_arch = "aarch64") {
        tiled::<S, 4>(simd, (layer, dense), inputs, outputs, slots);
    } else {
        tiled::<S, 2>(simd, (layer, dense), inputs, outputs, slots);
    }
}

/// Sums four outputs for `WIDE` vectors of paths at a time.
#[inline(always)]
fn tiled<S: Simd, const WIDE: usize>(
    simd: S,
    (layer, dense): (&Layer, Dense),
    inputs: &[usize],
    outputs: &[usize],
    slots: &mut [Block<S>],
) {
    for tile in 0..VECTORS / WIDE {
        for ((bias, weights), outputs) in layer.groups().zip(outputs.chunks(4)) {
            let mut sums = [[splat(simd, 0.0); WIDE]; 4];
            if dense.bias {
                for output in 0..4 {
                    sums[output] = [splat(simd, bias[output]); WIDE];
                }
            }
            for (weights, &input) in weights.iter().zip(inputs) {
                let input = &slots[input].as_chunks::<WIDE>().0[tile];
                for output in 0..4 {
                    let weight = splat(simd, weights[output]);
                    for vector in 0..WIDE {
                        sums[output][vector] = input[vector].mul_add(weight, sums[output][vector]);
                    }
                }
            }
            for (sums, &output) in sums.iter().zip(outputs) {
                let output = &mut slots[output].as_chunks_mut::<WIDE>().0[tile];
                for vector in 0..WIDE {
                    output[vector] = activate(simd, dense.activation, sums[vector]);
                }
            }
        }
    }
}
