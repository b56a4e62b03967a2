//! The heaviest paths of a run, in a summary that merges.

/// Path i is of class i mod this.
pub(crate) const CLASSES: usize = 64;

/// The largest log-weight of a live path in each class, or `f32::MIN` if it has none. These are
/// independent maxima, so their spread shows how heavy the weights' tail is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tail(pub [f32; CLASSES]);

impl Default for Tail {
    fn default() -> Self {
        Self([f32::MIN; CLASSES])
    }
}

impl Tail {
    /// The maxima, from the highest down.
    pub fn sorted(mut self) -> [f32; CLASSES] {
        self.0.sort_unstable_by(|a, b| b.total_cmp(a));
        self.0
    }

    /// Adds the log-weights of the paths from `first_path` on. Any that is not live must be −∞ or
    /// `f32::MIN`.
    #[inline(always)]
    pub fn add(&mut self, first_path: usize, log_weights: &[f32]) {
        let raise = |maxima: &mut [f32], log_weights: &[f32]| {
            for (maximum, &own) in maxima.iter_mut().zip(log_weights) {
                *maximum = if own > *maximum { own } else { *maximum };
            }
        };
        let class = first_path % CLASSES;
        let (head, rest) = log_weights.split_at(log_weights.len().min(CLASSES - class));
        raise(&mut self.0[class..], head);
        rest.chunks(CLASSES).for_each(|turn| raise(&mut self.0, turn));
    }
}
