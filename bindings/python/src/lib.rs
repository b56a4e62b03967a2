//! The native half of the Python package. It only translates: the names, signatures and docstrings
//! that users see are in `../pathsum`, and all logic is in the library.

#[macro_use]
mod results;

mod arguments;
mod controller;
mod data;
mod decision;
mod failure;
mod hardware;
mod maps;
mod markov;
mod model;
mod sampler;
mod settings;
mod shapes;
mod threads;
mod tracing;
mod tracks;
mod trees;
mod vehicles;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::arguments::count;
    #[pymodule_export]
    use crate::controller::Controller;
    #[pymodule_export]
    use crate::data::{Grid, Network, parameter, patch_grid, set_input, set_parameter};
    #[pymodule_export]
    use crate::decision::{Choice, Rejection};
    #[pymodule_export]
    use crate::hardware::adapters;
    #[pymodule_export]
    use crate::maps::{CostToGo, DistanceField, Map};
    #[pymodule_export]
    use crate::markov::MarkovProblem;
    #[pymodule_export]
    use crate::model::{Saved, Simulator};
    #[pymodule_export]
    use crate::sampler::{Partial, Sampler};
    #[pymodule_export]
    use crate::shapes::{Footprint, MovingObstacles};
    #[pymodule_export]
    use crate::tracing::{Function, Node, apply, is_tracing, read_input, read_parameter, solve};
    #[pymodule_export]
    use crate::tracks::Track;
    #[pymodule_export]
    use crate::trees::{ExplicitTree, solve_tree};
    #[pymodule_export]
    use crate::vehicles::{grip, move_vehicle, race_car};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const GRID_CELLS: usize = pathsum::limits::GRID_CELLS;
    #[pymodule_export]
    const HORIZON_VALUES: usize = pathsum::limits::HORIZON_VALUES;
    #[pymodule_export]
    const MODEL_BYTES: usize = pathsum::limits::MODEL_BYTES;
    #[pymodule_export]
    const STATES: usize = pathsum::limits::STATES;
    #[pymodule_export]
    const CONTROLS: usize = pathsum::limits::CONTROLS;
    #[pymodule_export]
    const TRANSITIONS: usize = pathsum::limits::TRANSITIONS;
}
