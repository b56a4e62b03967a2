//! What users write: dynamics and costs, and the named data that they read.

mod data;
mod delay;
mod diffusion;
mod discrete;
mod grid;
mod integrator;
mod network;
mod parameter;
mod parts;
mod simulator;
mod state_dict;
mod system;
mod terms;

pub use data::Data;
pub use diffusion::Diffusion;
pub use discrete::Model;
pub use grid::{Grid, Outside};
pub use integrator::Integrator;
pub use network::{Layers, Network};
pub use parameter::{Input, Parameter, input, parameter};
pub use simulator::Simulator;
pub use system::{Dynamics, Motion, System};
pub use terms::{Named, Term, Terms};

pub(crate) use delay::Delay;
pub(crate) use grid::placement_length;
pub(crate) use integrator::Step;
pub(crate) use system::Point;
