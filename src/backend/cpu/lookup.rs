//! Grid look-ups for a block of paths.

use fearless_simd::prelude::*;
use half::f16;
use half::slice::HalfFloatSliceExt;

use super::math::splat;
use super::{Block, VECTORS, lanes};
use crate::graph::{Cells, Storage};

/// The paths in a block of the widest vectors.
const MOST_LANES: usize = 16 * VECTORS;

/// For each path, two cells that are neighbours along x.
type Pairs<T> = [[T; 2]; MOST_LANES];

/// Room for what a look-up fetches, from up to four lines of cells.
#[repr(align(64))]
pub struct Fetched {
    indices: [u32; MOST_LANES],
    singles: [Pairs<f32>; 4],
    halves: [Pairs<f16>; 4],
}

impl Default for Fetched {
    fn default() -> Self {
        let (singles, halves) = ([[[0.0; 2]; MOST_LANES]; 4], [[[f16::ZERO; 2]; MOST_LANES]; 4]);
        Self { indices: [0; MOST_LANES], singles, halves }
    }
}

/// Interpolates between `LINES` lines of cells if `linear`. Otherwise `LINES` is 1.
#[inline(always)]
pub fn lookup<S: Simd, const AXES: usize, const LINES: usize>(
    simd: S,
    cells: &Cells,
    linear: bool,
    coordinates: &[usize],
    result: usize,
    slots: &mut [Block<S>],
    fetched: &mut Fetched,
) {
    let (zero, width, strides) = (splat(simd, 0.0), S::f32s::LEN, cells.strides());
    let (size, coordinates) = (&cells.size()[..AXES], &coordinates[..AXES]);
    let last_index = (size.iter().product::<usize>() - 1) as u32;
    let lasts: [f32; AXES] = std::array::from_fn(|axis| (size[axis] - 1) as u32 as f32);
    let positions: [&Block<S>; AXES] = std::array::from_fn(|axis| &slots[coordinates[axis]]);
    let mut fractions = [[zero; AXES]; VECTORS];
    for (vector, fractions) in fractions.iter_mut().enumerate() {
        let mut index = S::u32s::splat(simd, 0);
        for axis in 0..AXES {
            let last = splat(simd, lasts[axis]);
            // NaN stays in the fraction, and so reaches the result from whatever cell is read.
            let clamped = last.min(zero.max(positions[axis][vector]));
            let whole = clamped.to_int::<S::i32s>();
            fractions[axis] = clamped - whole.to_float::<S::f32s>();
            index += whole.cast_unsigned() * if axis == 0 { 1 } else { strides[axis] as u32 };
        }
        index.min(last_index).store_slice(&mut fetched.indices[vector * width..][..width]);
    }

    let indices = &fetched.indices[..lanes::<S>()];
    let offsets = std::array::from_fn(|line| (line & 1) * strides[1] + (line >> 1) * strides[2]);
    match cells.storage() {
        Storage::Single(cells) => gather::<_, LINES>(cells, offsets, indices, &mut fetched.singles),
        Storage::Half(cells) => {
            gather::<_, LINES>(cells, offsets, indices, &mut fetched.halves);
            for (halves, singles) in fetched.halves.iter().zip(&mut fetched.singles[..LINES]) {
                let halves = halves[..indices.len()].as_flattened();
                halves.convert_to_f32_slice(singles[..indices.len()].as_flattened_mut());
            }
        }
    }

    for (vector, (result, fractions)) in slots[result].iter_mut().zip(&fractions).enumerate() {
        let mut lines = [zero; LINES];
        for (line, pairs) in lines.iter_mut().zip(&fetched.singles) {
            let (first, second) = pairs[vector * width..][..width].as_flattened().split_at(width);
            let first = S::f32s::from_slice(simd, first);
            let (low, high) = first.deinterleave(S::f32s::from_slice(simd, second));
            *line = match linear {
                true => fractions[0].mul_add(high - low, low),
                false => {
                    (fractions[0] + fractions[AXES / 2] + fractions[AXES - 1]).mul_add(zero, low)
                }
            };
        }
        for (axis, fraction) in fractions.iter().enumerate().skip(1) {
            for line in 0..LINES >> axis {
                let (low, high) = (lines[2 * line], lines[2 * line + 1]);
                lines[line] = fraction.mul_add(high - low, low);
            }
        }
        *result = lines[0];
    }
}

/// Kept out of line, and so out of vector code: plain loads of pairs beat gather instructions.
#[inline(never)]
fn gather<T: Copy, const LINES: usize>(
    cells: &[T],
    offsets: [usize; LINES],
    indices: &[u32],
    pairs: &mut [Pairs<T>; 4],
) {
    // Slices of one length need only one check of each index.
    let length = cells.len() - offsets[LINES - 1];
    let lines = offsets.map(|offset| &cells[offset..][..length]);
    for (lane, &index) in (0..MOST_LANES).zip(indices) {
        let index = index as usize;
        for line in 0..LINES {
            pairs[line][lane].copy_from_slice(&lines[line][index..index + 2]);
        }
    }
}
