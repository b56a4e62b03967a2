#![doc = include_str!("../README.md")]

mod backend;
mod common;
mod control;
#[cfg(feature = "decision")]
pub mod decision;
pub mod dynamic;
mod error;
mod graph;
pub mod limits;
mod model;
mod program;
mod sampler;
mod saved;
pub mod tasks;
#[cfg(feature = "world")]
pub mod world;

#[cfg(feature = "gpu")]
pub use backend::gpu;
pub use backend::{Backend, CpuOptions, Risk, VectorLevel};
pub use common::interrupt::interruptible;
pub use control::{
    Command, Controller, ControllerBuilder, Diagnostics, Instance, Member, SampledPath, Sampling,
    Search, Sequences, Status, Temperature, Weights,
};
pub use error::{Error, Result};
pub use graph::{Activation, Condition, Expr, Matrix, Vector};
pub use model::{
    Data, Diffusion, Dynamics, Grid, Input, Integrator, Model, Network, Outside, Parameter,
    Simulator, Term, Terms,
};
pub use program::Spread;
pub use sampler::{
    Doubt, Estimate, ExactPaths, Gradient, GradientMethod, Iteration, Mean, Partial, Path, PathId,
    PathScore, Sampler, SamplerBuilder,
};

pub use saved::SavedModel;

/// Runs the code in the manual as tests.
#[cfg(all(doctest, feature = "gpu", feature = "decision", feature = "world"))]
#[doc = concat!(include_str!("../docs/tutorial.md"), include_str!("../docs/models.md"))]
#[doc = include_str!("../docs/networks.md")]
#[doc = concat!(include_str!("../docs/controller.md"), include_str!("../docs/tuning.md"))]
#[doc = concat!(include_str!("../docs/maps.md"), include_str!("../docs/embedding.md"))]
#[doc = concat!(include_str!("../docs/sampler.md"), include_str!("../docs/decisions.md"))]
#[doc = concat!(include_str!("../docs/backends.md"), include_str!("../docs/seeds.md"))]
#[doc = include_str!("../docs/architecture.md")]
struct Manual;
