//! A dense layer for a block of paths: a matrix product, tiled to stay in registers.

use fearless_simd::prelude::*;

use super::math::splat;
use super::{Block, VECTORS};
use crate::graph::Layer;

#[inline(always)]
pub fn apply<S: Simd>(
    simd: S,
    layer: &Layer,
    with_bias: bool,
    inputs: &[usize],
    outputs: &[usize],
    slots: &mut [Block<S>],
    activation: impl Fn(S::f32s) -> S::f32s,
) {
    // AVX-512 and NEON have 32 registers, and the others 16; half of them hold sums.
    if const { S::f32s::LEN == 16 || cfg!(target_arch = "aarch64") } {
        tiled::<S, 4>(simd, layer, with_bias, inputs, outputs, slots, activation);
    } else {
        tiled::<S, 2>(simd, layer, with_bias, inputs, outputs, slots, activation);
    }
}

/// Sums four outputs for `WIDE` vectors of paths at a time.
#[inline(always)]
fn tiled<S: Simd, const WIDE: usize>(
    simd: S,
    layer: &Layer,
    with_bias: bool,
    inputs: &[usize],
    outputs: &[usize],
    slots: &mut [Block<S>],
    activation: impl Fn(S::f32s) -> S::f32s,
) {
    for tile in 0..VECTORS / WIDE {
        for ((bias, weights), outputs) in layer.groups().zip(outputs.chunks(4)) {
            let bias = if with_bias { bias } else { &[0.0; 4] };
            // The sums have names, and no computed index, so that they stay in registers.
            macro_rules! four_sums {
                ($($sum:ident $output:literal),*) => {
                    $(let mut $sum = [splat(simd, bias[$output]); WIDE];)*
                    for (weights, &input) in weights.iter().zip(inputs) {
                        let input = &slots[input].as_chunks::<WIDE>().0[tile];
                        $(for vector in 0..WIDE {
                            $sum[vector] = input[vector].mul_add(weights[$output], $sum[vector]);
                        })*
                    }
                    $(if let Some(&output) = outputs.get($output) {
                        let output = &mut slots[output].as_chunks_mut::<WIDE>().0[tile];
                        for vector in 0..WIDE {
                            output[vector] = activation($sum[vector]);
                        }
                    })*
                };
            }
            four_sums!(a 0, b 1, c 2, d 3);
        }
    }
}
