//! Large numbers that all paths share, which f32 must not carry.
//!
//! An [anchor](anchors) is taken out of a position, and a [baseline] out of the cost. The host
//! keeps both in f64. A Program that has neither is left as it is.

mod anchors;
mod baseline;

pub(crate) use anchors::Anchors;
pub(crate) use baseline::Baseline;
pub(super) use baseline::BaselineTerms;
