//! Changing a model's named data.

use std::ffi::c_char;

use pathsum::dynamic::require_memory;
use pathsum::limits::{GRID_CELLS, HORIZON_VALUES};
use pathsum::{Data, Result};

use crate::arguments::{array, invalid, rows, text};
use crate::controller::{PathsumController, with};
use crate::outcome::PathsumResult;

/// Changes a parameter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_parameter(
    controller: *mut PathsumController,
    name: *const c_char,
    values: *const f64,
    count: usize,
) -> PathsumResult {
    // SAFETY: by the contract at the crate's root.
    unsafe {
        with(controller, |own| {
            let values = array("the list of values", values, &[count], HORIZON_VALUES)?;
            own.data().set_parameter(text("the name", name)?, values)
        })
    }
}

/// Replaces an input by `count` rows of `width` values. Row 0 is now, and the last row holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_input(
    controller: *mut PathsumController,
    name: *const c_char,
    values: *const f64,
    count: usize,
    width: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        with(controller, |own| {
            own.data().set_input(text("the name", name)?, &rows(values, count, width)?)
        })
    }
}

/// Where a grid lies. Leave the entries past its number of axes at 0.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PathsumPlacement {
    /// The outer corner of the first cell.
    pub origin: [f64; 3],
    /// The width of a cell along each axis.
    pub resolution: [f64; 3],
    /// The turn about the origin, anticlockwise.
    pub yaw: f64,
}

fn set_grid<const D: usize>(
    data: &mut Data,
    name: &str,
    (size, values): ([usize; D], &[f32]),
    placement: Option<&PathsumPlacement>,
) -> Result<()> {
    require_memory("a copy of the cells", values.len(), size_of::<f32>())?;
    let mut grid = data.grid_like(name, size, values.into())?;
    if let Some(PathsumPlacement { origin, resolution, yaw }) = placement {
        // A map's origin has its yaw in this place.
        if D == 2 && origin[2] != 0.0 && origin[2] != *yaw {
            let rule = "0 for a grid of two axes, whose turn goes in `yaw`";
            return Err(invalid("the third entry of the origin", rule, origin[2]));
        }
        let [origin, resolution] =
            [origin, resolution].map(|all| std::array::from_fn(|axis| all[axis]));
        grid = grid.origin(origin).cell_size(resolution).yaw(*yaw);
    }
    data.set_grid(&grid)
}

/// Replaces a grid's cells, with `size` of them along each of its `axes` and x varying fastest.
/// `placement` may be null, to keep the grid where it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_grid(
    controller: *mut PathsumController,
    name: *const c_char,
    values: *const f32,
    size: *const usize,
    axes: usize,
    placement: *const PathsumPlacement,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        with(controller, |own| {
            let name = text("the name", name)?;
            let size = array("the list of sides", size, &[axes], 3)?;
            let data = &mut own.data();
            let values = array("the list of cells", values, size, GRID_CELLS)?;
            match *size {
                [x] => set_grid(data, name, ([x], values), placement.as_ref()),
                [x, y] => set_grid(data, name, ([x, y], values), placement.as_ref()),
                [x, y, z] => set_grid(data, name, ([x, y, z], values), placement.as_ref()),
                _ => Err(invalid("the number of axes", "1, 2 or 3", axes)),
            }
        })
    }
}

/// Overwrites a box of a grid's cells, from `corner` on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_patch_grid(
    controller: *mut PathsumController,
    name: *const c_char,
    values: *const f32,
    corner: *const usize,
    size: *const usize,
    axes: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        with(controller, |own| {
            let corner = array("the corner", corner, &[axes], 3)?;
            let size = array("the list of sides", size, &[axes], 3)?;
            own.data().patch_grid(
                text("the name", name)?,
                corner,
                size,
                array("the list of cells", values, size, GRID_CELLS)?,
            )
        })
    }
}
