//! What the path and the discrete halves of the library share.

pub mod fork;
mod free_energy;
pub mod interrupt;
pub mod pool;
mod root;
mod spans;

pub use free_energy::free_energy;
pub use root::root;
pub use spans::spans;
