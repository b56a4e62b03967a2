//! Grid look-ups for a block of paths.

use fearless_simd::prelude::*;
use half::f16;
use half::slice::HalfFloatSliceExt;

use super::math::splat;
use super::{Block, VECTORS, lanes};
use crate::graph::{Cells, Storage};

/// The paths in a block of the widest vectors.
const MOST_LANES: usize = 16 * VECTORS;

#[inline(always)]
pub fn lookup<S: Simd>(
    simd: S,
    cells: &Cells,
    linear: bool,
    coordinates: &[usize],
    slots: &[Block<S>],
) -> Block<S> {
    let (zero, width, strides) = (splat(simd, 0.0), S::f32s::LEN, cells.strides());
    let mut bases = [S::u32s::splat(simd, 0); VECTORS];
    let mut fractions = [[zero; VECTORS]; 3];
    for (axis, (&slot, &size)) in coordinates.iter().zip(cells.size()).enumerate() {
        let last = splat(simd, (size - 1) as f32);
        for vector in 0..VECTORS {
            // NaN stays in the fraction, and so reaches the result from whatever cell is read.
            let clamped = last.min(zero.max(slots[slot][vector]));
            let whole = clamped.to_int::<S::i32s>();
            fractions[axis][vector] = clamped - whole.to_float::<S::f32s>();
            bases[vector] += whole.cast_unsigned() * strides[axis] as u32;
        }
    }
    let mut indices = [0; MOST_LANES];
    for (base, indices) in bases.iter().zip(indices.chunks_exact_mut(width)) {
        base.store_slice(indices);
    }

    // Neighbours along x are fetched as one pair, for each corner of the other axes.
    let other_axes = if linear { coordinates.len() - 1 } else { 0 };
    let mut lines = [[zero; VECTORS]; 4];
    let mut pairs = [[0.0; 2]; MOST_LANES];
    for (corner, line) in lines[..1 << other_axes].iter_mut().enumerate() {
        let offset = (corner & 1) * strides[1] + (corner >> 1) * strides[2];
        fetch(cells.storage(), offset, &indices[..lanes::<S>()], &mut pairs);
        for (vector, both) in pairs.as_flattened().chunks_exact(2 * width).take(VECTORS).enumerate()
        {
            let (first, second) = both.split_at(width);
            let first = S::f32s::from_slice(simd, first);
            let (low, high) = first.deinterleave(S::f32s::from_slice(simd, second));
            line[vector] = match linear {
                true => fractions[0][vector].mul_add(high - low, low),
                false => {
                    let [x, y, z] =
                        [fractions[0][vector], fractions[1][vector], fractions[2][vector]];
                    (x + y + z).mul_add(zero, low)
                }
            };
        }
    }
    for axis in 1..=other_axes {
        for line in 0..1 << (other_axes - axis) {
            for (vector, fraction) in fractions[axis].iter().enumerate() {
                let (low, high) = (lines[2 * line][vector], lines[2 * line + 1][vector]);
                lines[line][vector] = fraction.mul_add(high - low, low);
            }
        }
    }
    lines[0]
}

#[inline(always)]
fn fetch(storage: &Storage, offset: usize, indices: &[u32], pairs: &mut [[f32; 2]; MOST_LANES]) {
    match storage {
        Storage::Single(cells) => gather(&cells[offset..], indices, pairs),
        Storage::Half(cells) => {
            let mut halves = [[f16::ZERO; 2]; MOST_LANES];
            gather(&cells[offset..], indices, &mut halves);
            let count = 2 * indices.len();
            halves.as_flattened()[..count]
                .convert_to_f32_slice(&mut pairs.as_flattened_mut()[..count]);
        }
    }
}

/// Only the index of a NaN coordinate can be out of range, and its pair does not matter.
#[inline(always)]
fn gather<T: Copy>(cells: &[T], indices: &[u32], pairs: &mut [[T; 2]]) {
    for (pair, &index) in pairs.iter_mut().zip(indices) {
        if let Some(found) = cells.get(index as usize..index as usize + 2) {
            pair.copy_from_slice(found);
        }
    }
}
