//! The vector instruction sets that this processor has.

use std::fmt;

use fearless_simd::{Level, Simd};

/// A vector instruction set that this processor can run.
#[derive(Clone, Copy, Debug)]
pub struct VectorLevel {
    name: &'static str,
    pub(super) token: Level,
}

impl VectorLevel {
    /// Every level that this processor has, widest first. There is always one.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        let candidates = [
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("AVX-512", best.as_avx512().map(Simd::level)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("AVX2", best.as_avx2().map(Simd::level)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("SSE4.2", best.as_sse4_2().map(Simd::level)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("SSE2", best.as_sse2().map(Simd::level)),
            #[cfg(target_arch = "aarch64")]
            ("NEON", best.as_neon().map(Simd::level)),
        ];
        let level = |(name, token): (_, Option<_>)| Some(Self { name, token: token? });
        let levels: Vec<_> = candidates.into_iter().filter_map(level).collect();
        if levels.is_empty() { vec![Self { name: "portable", token: best }] } else { levels }
    }
}

impl fmt::Display for VectorLevel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name)
    }
}
