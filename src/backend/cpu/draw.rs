//! The normals of `backend::noise`, a block at a time.

use fearless_simd::prelude::*;

use super::{Block, VECTORS, math};
use crate::backend::noise::{Stream, Word};

#[derive(Clone, Copy)]
struct Words<S: Simd>(S::u32s);

impl<S: Simd> Word for Words<S> {
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    #[inline(always)]
    fn plus_key(self, key: u32) -> Self {
        Self(self.0 + key)
    }

    #[inline(always)]
    fn rotate_and_xor(self, bits: u32, other: Self) -> Self {
        Self((self.0 << bits | self.0 >> (32 - bits)) ^ other.0)
    }

    #[inline(always)]
    fn all(self, word: u32) -> Self {
        Self(S::u32s::splat(self.0.token(), word))
    }

    #[inline(always)]
    fn shifted_down(self, bits: u32) -> Self {
        Self(self.0 >> bits)
    }

    #[inline(always)]
    fn times(self, factor: u32) -> Self {
        Self(self.0 * factor)
    }

    #[inline(always)]
    fn reversed(self) -> Self {
        let mut x = self.0;
        for (bits, mask) in [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff)]
        {
            x = (x >> bits & mask) | (x & mask) << bits;
        }
        Self(x >> 16 | x << 16)
    }
}

/// Which normals a block draws.
#[derive(Clone, Copy)]
pub struct Place {
    pub stream: Stream,
    pub first_path: u32,
}

/// Fills `slots` with groups of four normals, from group number `first` on.
#[inline(always)]
pub fn normals<S: Simd>(simd: S, place: Place, first: usize, slots: &mut [Block<S>]) {
    let first_paths = S::u32s::from_fn(simd, |lane| lane as u32) + place.first_path;
    for (group, slots) in (first as u32..).zip(slots.as_chunks_mut::<4>().0) {
        // Two short loops overlap their iterations better than one long one.
        for vector in 0..VECTORS {
            let paths = Words::<S>(first_paths + (vector * S::u32s::LEN) as u32);
            let words = place.stream.words(paths, group);
            for (slot, word) in slots.iter_mut().zip(words) {
                slot[vector] = S::f32s::from_bits(word.0);
            }
        }
        for [first, second] in slots.as_chunks_mut::<2>().0 {
            for (first, second) in first.iter_mut().zip(second) {
                (*first, *second) = box_muller(simd, first.to_bits(), second.to_bits());
            }
        }
    }
}

#[inline(always)]
fn box_muller<S: Simd>(simd: S, length: S::u32s, angle: S::u32s) -> (S::f32s, S::f32s) {
    let uniform: S::f32s = (length >> 1 | 1).cast_signed().to_float();
    let radius = math::scaled_log::<S, -2, 31>(simd, uniform).sqrt();
    let radius = math::flip_sign::<S>(radius, length << 31);
    let angle: S::f32s = angle.cast_signed().to_float();
    let (sin, cos) =
        math::sin_cos_near_zero(simd, angle * (std::f32::consts::PI / 4_294_967_296.0));
    (radius * cos, radius * sin)
}
