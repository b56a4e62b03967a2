//! Tests that need to see inside the GPU back end.

mod faults;
pub mod spy;
mod traffic;
mod translation;
