//! The GPU back end, on wgpu: list the [`Adapter`]s, open one or wrap your own as a [`Device`],
//! and pass it as [`Backend::GpuDevice`](crate::Backend::GpuDevice).

mod context;
mod dense;
mod device;
mod dispatch;
mod plan;
mod recording;
mod resident;
mod runner;
mod shader;
mod submission;
mod summary;
#[cfg(test)]
mod tests;
mod writer;

pub use device::{Adapter, Device, adapters};
pub use wgpu;
