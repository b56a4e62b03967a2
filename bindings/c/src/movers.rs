//! Live predictions of moving obstacles.

use std::ffi::c_char;

use pathsum::world::{Mover, MovingObstacles};
use pathsum::{Result, limits};

use crate::arguments::{array, text};
use crate::controller::{PathsumController, with};
use crate::outcome::PathsumResult;

/// A disc that moves.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PathsumMover {
    /// The disc's radius.
    pub radius: f64,
    /// The x and y of its centre now, one step from now, and so on. It stays at the last.
    pub path: *const f64,
    /// The pairs in `path`.
    pub path_rows: usize,
}

/// Replaces the predictions of the model's moving obstacles of this name and `capacity`, by `count`
/// movers. Send fresh ones before each cycle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_moving_obstacles_send(
    name: *const c_char,
    capacity: usize,
    movers: *const PathsumMover,
    count: usize,
    controller: *mut PathsumController,
) -> PathsumResult {
    // SAFETY: by the contract at the crate's root.
    unsafe {
        with(controller, |own| {
            let room = MovingObstacles::new(text("the name", name)?, capacity)?;
            let mover = |&PathsumMover { radius, path, path_rows }| {
                let path = array("a mover's path", path.cast(), &[path_rows], limits::STEPS + 1)?;
                Ok(Mover { radius, path: path.into() })
            };
            let movers = array("the list of movers", movers, &[count], capacity)?.iter().map(mover);
            room.send(&mut own.data(), &movers.collect::<Result<Vec<_>>>()?)
        })
    }
}
