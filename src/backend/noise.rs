//! Noise as a pure function of its place, so that all back ends see the same paths and any path
//! can be replayed. `shaders/noise.wgsl` is the GPU's copy.
//!
//! The generator is Threefry4x32-13 (Salmon, Moraes, Dror and Shaw, 2011). Its key is the seed and
//! the round, and its counter is (path, group, problem, stream). A path's normals are numbered
//! through all its steps, and each group of four comes from one counter.

use std::f64::consts::PI;

/// The stream of the normals that are drawn step by step.
pub(super) const PER_STEP: u32 = 0;
/// The stream of the host's own choices, such as which paths to draw.
const CHOICES: u32 = 1;
/// The stream of the normals that are drawn at a path's start.
pub(super) const PER_PATH: u32 = 2;
/// The lattice of a group is Korobov's, (1, a, a², a³). For 2⁵ to 2¹⁴ points, this a is within a
/// factor 1.8 of the best for each size, by the criterion P₂ with weights of 0.3.
pub(super) const LATTICE: u32 = 675;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Key {
    pub seed: u64,
    pub round: u64,
}

impl Key {
    pub(super) fn words(self) -> [u32; 4] {
        [self.seed, self.seed >> 32, self.round, self.round >> 32].map(|word| word as u32)
    }

    /// A seed for the host's own random choices in this round.
    pub fn seed_for_choices(self) -> u64 {
        let [low, high, ..] = threefry([0, 0, 0, CHOICES], self.words());
        u64::from(high) << 32 | u64::from(low)
    }
}

/// The normals of one problem.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stream {
    pub key: Key,
    pub problem: u32,
    pub name: u32,
    pub paired: bool,
    pub lattice: bool,
}

impl Stream {
    pub fn new(key: Key, problem: u32) -> Self {
        Self { key, problem, name: PER_STEP, paired: false, lattice: false }
    }

    pub fn per_path(self) -> Self {
        Self { name: PER_PATH, ..self }
    }

    /// The four words that make a group of normals.
    #[inline(always)]
    pub fn words<W: Word>(self, path: W, group: u32) -> [W; 4] {
        let (path, key) = (path.shifted_down(self.paired.into()), self.key.words());
        if !self.lattice {
            let counter = [path, path.all(group), path.all(self.problem), path.all(self.name)];
            return threefry(counter, key);
        }
        // A random shift makes each point uniform. A random odd factor puts the points of each
        // group in another order, and the reversed bits make any first 2ᵏ of them a lattice.
        let shifts = threefry([0, group, self.problem, self.name], key);
        let a = path.reversed().times(shifts[0] & 0xffff | 1);
        let (b, zero) = (a.times(LATTICE), path.all(0));
        let (c, d) = (b.times(LATTICE), b.times(LATTICE * LATTICE));
        // A length gives its lowest bit as the sign, and only the high bits vary here.
        let [a, c] = [a.plus_key(shifts[0]), c.plus_key(shifts[2])];
        let [a, c] = [a.rotate_and_xor(1, zero), c.rotate_and_xor(1, zero)];
        [a, b.plus_key(shifts[1]), c, d.plus_key(shifts[3])]
    }

    /// Box–Muller on a half circle, with one more bit for the side, so that no angle needs reducing.
    pub fn normals(self, path: u32, group: u32) -> [f64; 4] {
        let words = self.words(path, group);
        let pair = |length: u32, angle: u32| {
            // Every back end rounds this to f32: near 1, the radius magnifies any difference.
            let uniform = f64::from((length >> 1 | 1) as f32) / 2f64.powi(31);
            let radius = (-2.0 * uniform.ln()).sqrt() * if length & 1 == 1 { -1.0 } else { 1.0 };
            let (sin, cos) = (f64::from(angle as i32) * PI / 2f64.powi(32)).sin_cos();
            [radius * cos, radius * sin]
        };
        let ([a, b], [c, d]) = (pair(words[0], words[1]), pair(words[2], words[3]));
        [a, b, c, d]
    }
}

/// The fewest steps that use up whole groups of four normals.
pub(super) fn steps_per_batch(normals: usize) -> usize {
    4 >> normals.trailing_zeros().min(2)
}

/// A 32-bit word, or a vector of them.
pub(super) trait Word: Copy {
    fn plus(self, other: Self) -> Self;
    fn plus_key(self, key: u32) -> Self;
    fn rotate_and_xor(self, bits: u32, other: Self) -> Self;
    /// A word, or a vector like this one, that holds `word` throughout.
    fn all(self, word: u32) -> Self;
    fn shifted_down(self, bits: u32) -> Self;
    fn times(self, factor: u32) -> Self;
    fn reversed(self) -> Self;
}

impl Word for u32 {
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    fn plus_key(self, key: u32) -> Self {
        self.wrapping_add(key)
    }

    fn rotate_and_xor(self, bits: u32, other: Self) -> Self {
        self.rotate_left(bits) ^ other
    }

    fn all(self, word: u32) -> Self {
        word
    }

    fn shifted_down(self, bits: u32) -> Self {
        self >> bits
    }

    fn times(self, factor: u32) -> Self {
        self.wrapping_mul(factor)
    }

    fn reversed(self) -> Self {
        self.reverse_bits()
    }
}

#[inline(always)]
fn threefry<W: Word>(counter: [W; 4], key: [u32; 4]) -> [W; 4] {
    #[inline(always)]
    fn round<W: Word>([a, b, c, d]: [W; 4], first: u32, second: u32) -> [W; 4] {
        let (a, c) = (a.plus(b), c.plus(d));
        [a, d.rotate_and_xor(second, c), c, b.rotate_and_xor(first, a)]
    }

    #[inline(always)]
    fn inject<W: Word>([a, b, c, d]: [W; 4], keys: &[u32; 5], n: usize) -> [W; 4] {
        let key = |i: usize| keys[(n + i) % 5];
        let last = key(3).wrapping_add(n as u32);
        [a.plus_key(key(0)), b.plus_key(key(1)), c.plus_key(key(2)), d.plus_key(last)]
    }

    let [k0, k1, k2, k3] = key;
    let keys = [k0, k1, k2, k3, 0x1bd1_1bda ^ k0 ^ k1 ^ k2 ^ k3];
    let mut x = inject(counter, &keys, 0);
    x = inject(round(round(round(round(x, 10, 26), 11, 21), 13, 27), 23, 5), &keys, 1);
    x = inject(round(round(round(round(x, 6, 20), 17, 11), 25, 10), 18, 20), &keys, 2);
    x = inject(round(round(round(round(x, 10, 26), 11, 21), 13, 27), 23, 5), &keys, 3);
    let [a, d, c, b] = round(x, 6, 20);
    [a, b, c, d]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The known answers published with Random123. Tests elsewhere show that the vector code and
    /// the shader draw the same normals as this code.
    #[test]
    fn threefry_gives_the_published_answers() {
        assert_eq!(threefry([0; 4], [0; 4]), [0x531c7e4f, 0x39491ee5, 0x2c855a92, 0x3d6abf9a]);
        assert_eq!(threefry([!0; 4], [!0; 4]), [0xc4189358, 0x1c9cc83a, 0xd5881c67, 0x6a0a89e0]);
        let counter = [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344];
        let key = [0xa4093822, 0x299f31d0, 0x082efa98, 0xec4e6c89];
        assert_eq!(threefry(counter, key), [0x4aa71d8f, 0x734738c2, 0x431fc6a8, 0xae6debf1]);
    }

    #[test]
    fn normals_have_the_moments_of_independent_standard_normals() {
        let stream = Stream::new(Key { seed: 3, round: 1 }, 0);
        check_moments(stream);
        check_moments(Stream { lattice: true, ..stream });
    }

    fn check_moments(stream: Stream) {
        let count = 200_000;
        let draws: Vec<_> = (0..count).map(|path| stream.normals(path, 0)).collect();
        let check = |value: &dyn Fn(&[f64; 4]) -> f64, mean: f64, variance: f64| {
            let found = draws.iter().map(value).sum::<f64>() / f64::from(count);
            assert!((found - mean).abs() < 4.0 * (variance / f64::from(count)).sqrt(), "{found}");
        };
        for i in 0..4 {
            check(&|x| x[i], 0.0, 1.0);
            check(&|x| x[i].powi(2), 1.0, 2.0);
            check(&|x| x[i].powi(3), 0.0, 15.0);
            check(&|x| x[i].powi(4), 3.0, 96.0);
            for j in 0..i {
                check(&|x| x[i] * x[j], 0.0, 1.0);
                check(&|x| (x[i] * x[j]).powi(2), 1.0, 8.0);
            }
        }
    }
}
