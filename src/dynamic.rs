//! Models and settings whose sizes are plain numbers, not types: for a model from a file, or for a
//! binding to another language. Sizes are checked when something is built.
//!
//! ```
//! use pathsum::dynamic::{ControllerSettings, Function, Motion, Named, System};
//!
//! // The arguments are the state, the control and the time.
//! let step = Function::trace(3, |args| vec![args[0] + 0.1 * args[1]])?;
//! let mut system = System::new(1, 1, Motion::Discrete(step))?;
//! let function = Function::trace(3, |args| vec![args[0].square()])?;
//! system.arrival_cost = Some(Named { names: vec!["distance".into()], function });
//!
//! let mut settings = ControllerSettings::default();
//! (settings.dt, settings.horizon, settings.bounds) = (Some(0.1), Some(10), Some(vec![-1.0..=1.0]));
//! assert!(settings.build(&system)?.step(&[1.0])?.control[0] < 0.0);
//! # Ok::<(), pathsum::Error>(())
//! ```

pub use crate::common::settings::{Scalar, ScalarKind, ScalarSettings};
pub use crate::control::ControllerSettings;
pub use crate::error::require_memory;
pub use crate::graph::{Function, evaluate, is_tracing};
pub use crate::model::{Layers, Motion, Named, System, input, parameter};
pub use crate::program::{Observation, Span};
pub use crate::sampler::SamplerSettings;

use crate::Expr;
use crate::error::{Result, require_size};

/// As [`Matrix::solve`](crate::Matrix::solve), for a square matrix of any size, row by row.
pub fn solve(matrix: &[Expr], right: &[Expr]) -> Result<Vec<Expr>> {
    require_size("the square matrix", right.len().pow(2), matrix.len())?;
    let rows: Vec<_> = matrix.chunks(right.len().max(1)).collect();
    Ok(crate::graph::Factors::new(&rows).solve(right))
}
