//! Cutting work into pieces.

use std::ops::Range;

/// The consecutive parts of `whole` that are `length` long, but for the last.
pub fn spans(whole: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    whole
        .clone()
        .step_by(length)
        .map(move |first| first..whole.end.min(first.saturating_add(length)))
}
