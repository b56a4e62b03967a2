//! The library's tests through its public interface, as one program so that it links once.
#![cfg(all(feature = "gpu", feature = "decision", feature = "world"))]

#[macro_use]
mod support;

mod agreement;
mod bad_input;
mod conditions;
mod control;
mod decision;
mod devices;
mod extremes;
mod gradients;
mod grids;
mod model_parts;
mod models;
mod networks;
mod operations;
mod oracle_problems;
mod oracles;
mod partials;
mod paths;
mod platform;
mod proposals;
mod random_models;
mod reliability;
mod saved;
mod size_limits;
mod sizes;
mod substeps;
mod world;
