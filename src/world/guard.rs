//! Checks inside a model's closure, which cannot return an error.

use crate::Result;
use crate::graph::{Role, declare};

/// Tells whether a check passed. If not, the open trace fails with its error.
pub fn guard(check: Result<()>) -> bool {
    check.map_err(|error| declare(Role::Parameter, "", Err(error))).is_ok()
}
