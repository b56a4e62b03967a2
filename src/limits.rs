//! The largest sizes that pathsum accepts. Past one, a call fails at once with
//! [`Error::Limit`](crate::Error::Limit).

/// Paths in one estimate. A path's index is one 32-bit word of the noise counter.
pub const SAMPLES: usize = 4_000_000_000;
/// Steps in a path.
pub const STEPS: usize = 1_000_000;
/// Paths in one round of one controller, times the members of its ensemble.
pub const CONTROLLER_SAMPLES: usize = 1 << 20;
/// Members of an ensemble.
pub const MEMBERS: usize = 128;
/// Controllers in one call.
pub const INSTANCES: usize = 1 << 16;
/// Knots of a spline, and candidate plans.
pub const KNOTS: usize = 64;
/// Steps by which a control is late.
pub const DELAY_STEPS: usize = 1000;
/// Substeps of an integrator.
pub const SUBSTEPS: usize = 1000;
/// Entries of the state.
pub const STATES: usize = 4096;
/// Entries of the control.
pub const CONTROLS: usize = 256;
/// Operations in one traced step, at any depth. A look-up or a dense layer counts as one.
pub const NODES: usize = 1_000_000;
/// Operations in one step on a GPU, where a driver's time to compile grows faster than they do.
pub const GPU_NODES: usize = 20_000;
/// Numbers along one horizon: steps × (controls + observed quantities), or steps × inputs.
pub const HORIZON_VALUES: usize = 1 << 24;
/// Numbers in the result of one call, such as a batch of estimates or a set of drawn paths.
pub const RESULT_VALUES: usize = 1 << 28;
/// Cells in one grid.
pub const GRID_CELLS: usize = 1 << 28;
/// Cells along one axis of a grid. An f32 coordinate still resolves a quarter of a cell there.
pub const GRID_SIDE: usize = 1 << 22;
/// Points of a track or a reference path.
pub const TRACK_POINTS: usize = 1 << 22;
/// Corners of a footprint, moving obstacles in one set, and tests along one step.
pub const SHAPES: usize = 256;
/// Bytes in a map's YAML file.
pub const MAP_YAML_BYTES: usize = 1 << 20;
/// Bytes in a map's image file.
pub const MAP_IMAGE_BYTES: usize = 1 << 31;
/// Bytes in a track's file.
pub const TRACK_BYTES: usize = 1 << 28;
/// Bytes in one line of a track's file.
pub const TRACK_LINE_BYTES: usize = 1 << 16;
/// Bytes in a saved model.
pub const MODEL_BYTES: usize = 1 << 31;
/// Parameters, inputs, grids and layers in a saved model.
pub const MODEL_DATA: usize = 1 << 13;
/// Numbers of the parameters and inputs that a saved model's observed quantities read, summed over
/// the quantities.
pub const OBSERVED_DATA: usize = 1 << 24;
/// Inputs or outputs of one dense layer. WGSL guarantees 8 KiB of variables to a thread.
pub const LAYER_WIDTH: usize = 1024;
/// States of a Markov problem, and its transitions.
pub const TRANSITIONS: usize = 1 << 30;
/// Edges from the root of a decision tree to a leaf.
pub const TREE_DEPTH: usize = 1000;
/// Nodes that solving a decision tree exactly may visit.
pub const TREE_NODES: usize = 100_000_000;
/// Threads of the `cpu` back end.
pub const THREADS: usize = 1024;
