//! What the path and the discrete halves of the library share.

pub mod differences;
pub mod fork;
mod free_energy;
pub mod interrupt;
pub mod pool;
mod root_finding;
pub mod settings;
mod spans;

pub use free_energy::free_energy;
pub use root_finding::find_root;
pub use spans::spans;
