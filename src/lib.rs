#![doc = include_str!("../README.md")]

mod backend;
mod control;
mod error;
mod graph;
pub mod limits;
mod model;
mod program;
mod sampler;
pub mod tasks;

#[cfg(feature = "gpu")]
pub use backend::gpu;
pub use backend::{Backend, CpuOptions, VectorLevel};
pub use control::{Command, Controller, ControllerBuilder};
pub use error::{Error, Result};
pub use graph::{Activation, Condition, Expr, Matrix, Vector};
pub use model::{
    Data, Diffusion, Dynamics, Grid, Input, Model, Network, Outside, Parameter, Simulator,
};
pub use sampler::{
    Estimate, Gradient, GradientMethod, Iteration, Mean, Path, PathId, PathScore, Sampler,
    SamplerBuilder, Spread,
};

/// Runs the code in the manual as tests.
#[cfg(all(doctest, feature = "gpu"))]
#[doc = concat!(include_str!("../docs/guide.md"), include_str!("../docs/models.md"))]
#[doc = include_str!("../docs/backends.md")]
struct Manual;
