//! The one error type, and the checks that raise it.

mod checks;
mod memory;

pub(crate) use checks::*;
pub use memory::require_memory;
pub(crate) use memory::{Granted, require_room_for_paths, reserve};

use std::path::PathBuf;

/// What went wrong. A call that fails changes no setting or plan, so its sampler stays usable.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or an argument has a value that it may not have.
    #[error("{name} must be {rule}, but is {value}")]
    Invalid {
        /// The setting or argument.
        name: String,
        /// What it must be.
        rule: &'static str,
        /// What it is.
        value: String,
    },
    /// A builder lacks a setting that has no default.
    #[error("{0} has no default and must be set")]
    Missing(&'static str),
    /// A list has the wrong number of entries.
    #[error("{name} must have {expected} entries, but has {actual}")]
    Size {
        /// The list.
        name: String,
        /// The number that the model needs.
        expected: usize,
        /// The number given.
        actual: usize,
    },
    /// A size is past one of the [`limits`](crate::limits), or past one of the device's.
    #[error("{name} is {actual}, above the limit of {limit}")]
    Limit {
        /// What is too large.
        name: &'static str,
        /// The largest size allowed.
        limit: u64,
        /// The size asked for.
        actual: u64,
    },
    /// A size is within the limits, but the system refuses the memory for it.
    #[error("there is not enough memory for {name}: about {} MB are needed", bytes >> 20)]
    Memory {
        /// What is too large.
        name: String,
        /// The memory that was asked for.
        bytes: u64,
    },
    /// Nothing of this kind has this name.
    #[error("there is no {kind} named {name:?}; the names are {known:?}")]
    UnknownName {
        /// What was looked for: a parameter, a grid, a back end, and so on.
        kind: &'static str,
        /// The name given.
        name: String,
        /// The names that exist.
        known: Vec<String>,
    },
    /// A call came at the wrong time, or does not suit the settings.
    #[error("{0}")]
    Misuse(&'static str),
    /// The model's closures do not describe a usable model.
    #[error("the model is invalid: {0}")]
    Model(String),
    /// A file does not hold the weights of a dense network.
    #[error("the network's weights are unusable: {0}")]
    Weights(String),
    /// A file is missing, cannot be read or written, or does not hold what it should.
    #[error("{}: {problem}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// A start or a goal is inside an obstacle, or no way leads from one to the other.
    #[error("{0}")]
    Blocked(String),
    /// A noise matrix has no inverse.
    #[error("{0} is singular: every control needs noise of its own")]
    Singular(&'static str),
    /// No path has any weight, so Z is estimated as zero and no mean exists.
    #[error("no path survived: {dead} had infinite cost and {invalid} had a cost of NaN or -inf")]
    NoLivePath {
        /// Paths that met a wall.
        dead: u64,
        /// Paths whose cost was NaN or −∞.
        invalid: u64,
    },
    /// The model gave NaN or an infinity where a number is needed.
    #[error("{0} is not finite: look in the model for an overflow, 0/0 or the root of a negative")]
    NotFinite(String),
    /// An iteration diverged or did not settle, or a sampler reached its cap on draws.
    #[error("{0}")]
    Unsolved(String),
    /// The check given to [`interruptible`](crate::interruptible) asked to stop.
    #[error("the work was interrupted")]
    Interrupted,
    /// The GPU back end was asked for, and nothing can run it.
    #[error("no usable GPU adapter: {0}")]
    NoAdapter(String),
    /// The device is gone. `set_backend` moves to another, or opens the adapter again.
    #[error("the GPU device was lost: {0}")]
    DeviceLost(String),
    /// The driver refused or failed a piece of work.
    #[error("the GPU failed: {0}")]
    Gpu(String),
}

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;
