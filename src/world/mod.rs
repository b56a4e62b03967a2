//! Ground robots' surroundings: ROS maps, obstacles, race tracks, and vehicles to drive there.
//!
//! Each part has methods that take [`Expr`](crate::Expr) values, to call inside a model's closures,
//! and a `send` that swaps it into a running controller. Lengths are in metres. A pose is x, y and
//! the yaw, anticlockwise from +x.

mod collision;
mod cost_to_go;
mod distance_field;
mod distance_transform;
mod footprint;
mod frame;
mod guard;
mod map;
mod marching;
mod moving;
mod polygon;
mod text;
mod track;
mod vehicles;

pub use cost_to_go::CostToGo;
pub use distance_field::{DistanceField, Obstacles};
pub use footprint::Footprint;
pub use map::Map;
pub use moving::{Mover, MovingObstacles};
pub use track::{Location, SpeedLimits, Station, Track, TrackFormat};
pub use vehicles::{DifferentialDrive, KinematicCar, Omnidirectional, RaceCar, Vehicle};
