//! The native half of the Python package. It only translates: the names, signatures and docstrings
//! that users see are in `../pathsum`, and all logic is in the library.

#[macro_use]
mod convert;
#[macro_use]
mod threads;

mod controller;
mod data;
mod decision;
mod failure;
mod model;
mod sampler;
mod settings;
mod tracing;
mod trees;
mod world;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::controller::Controller;
    #[pymodule_export]
    use crate::data::{Grid, Network, parameter, patch_grid, set_input, set_parameter};
    #[pymodule_export]
    use crate::decision::{Choice, MarkovProblem, Rejection};
    #[pymodule_export]
    use crate::model::{Saved, Simulator};
    #[pymodule_export]
    use crate::sampler::{Partial, Sampler};
    #[pymodule_export]
    use crate::settings::adapters;
    #[pymodule_export]
    use crate::tracing::{Function, Node, apply, is_tracing, read_input, read_parameter, solve};
    #[pymodule_export]
    use crate::trees::{ExplicitTree, solve_tree};
    #[pymodule_export]
    use crate::world::{
        CostToGo, DistanceField, Footprint, Map, MovingObstacles, Track, move_vehicle, race_car,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
