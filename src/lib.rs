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
