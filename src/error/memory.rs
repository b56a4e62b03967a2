//! Asking for memory before it is needed, since Rust ends the process when an allocation fails.

use std::fmt::Display;

use super::{Error, Result, require_within};
use crate::limits;

/// What a number in a set of paths takes, with its share of the lists and of a caller's copy.
const BYTES_PER_PATH_VALUE: usize = 48;

/// Makes room for exactly `more` items.
pub(crate) fn reserve<T>(name: impl Display, items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve_exact(more).map_err(|_| {
        let bytes = (more as u64).saturating_mul(size_of::<T>() as u64);
        Error::Memory { name: name.to_string(), bytes }
    })
}

/// Checks that the system would grant `count` items of `bytes_each` now. It comes before work whose
/// size a user chose, and which allocates in many pieces.
pub fn require_memory(name: impl Display, count: usize, bytes_each: usize) -> Result<()> {
    /// Less than this is not worth a system call.
    const SMALL: usize = 4 << 20;
    let (bytes, mut room) = (count.saturating_mul(bytes_each), Vec::<u8>::new());
    if bytes >= SMALL {
        // The work also takes a little that its caller has not counted.
        reserve(name, &mut room, bytes.saturating_add(SMALL / 2))?;
        // The compiler may otherwise take out an allocation that nothing uses.
        std::hint::black_box(room);
    }
    Ok(())
}

/// Checks that whole paths, with `width` numbers for each step, can be given to a caller.
pub(crate) fn require_room_for_paths(paths: usize, steps: usize, width: usize) -> Result<()> {
    let values = paths.saturating_mul((steps + 1) * (width + 8));
    require_within("the size of the paths", limits::RESULT_VALUES, values)?;
    require_memory("the paths", values, BYTES_PER_PATH_VALUE)
}

/// The bytes of some buffers that are kept between runs. Only their growth is asked for, since a
/// control cycle must not allocate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Granted(usize);

impl Granted {
    pub fn require(&mut self, name: &str, bytes: usize) -> Result<()> {
        require_memory(name, bytes.saturating_sub(self.0), 1)?;
        self.0 = self.0.max(bytes);
        Ok(())
    }
}
