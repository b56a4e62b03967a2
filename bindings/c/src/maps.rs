//! Live maps and goals, for a model that was written with `world`.

use std::ffi::c_char;

use pathsum::Result;
use pathsum::limits::GRID_CELLS;
use pathsum::world::{CostToGo, DistanceField, Map, Obstacles};

use crate::arguments::{array, create, free, give, object, object_mut, text};
use crate::controller::{PathsumController, with};
use crate::outcome::{PathsumResult, guard};

/// The distances to the obstacles of a map.
pub struct PathsumDistanceField(DistanceField);

/// An occupancy map, with the fields of ROS's OccupancyGrid.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PathsumMap {
    /// `width` times `height` cells, from 0 to 100 or -1, with x varying fastest.
    pub cells: *const i8,
    /// The cells along x.
    pub width: usize,
    /// The cells along y.
    pub height: usize,
    /// The width of a cell.
    pub resolution: f64,
    /// The x, y and yaw of the first cell's outer corner.
    pub origin: [f64; 3],
}

/// What counts as an obstacle. Start from `pathsum_obstacles_default`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PathsumObstacles {
    /// Cells of this occupancy or more do.
    pub threshold: i8,
    /// Whether unknown cells do.
    pub unknown: bool,
    /// Whether all space off the map does.
    pub off_map: bool,
    /// The largest distance that is told apart. It must exceed the robot's radius.
    pub reach: f64,
}

/// Cells of 50 or more, unknown ones and all space off the map, with a reach of 3 m.
#[unsafe(no_mangle)]
pub extern "C" fn pathsum_obstacles_default() -> PathsumObstacles {
    let Obstacles { threshold, unknown, off_map, reach } = Obstacles::default();
    PathsumObstacles { threshold, unknown, off_map, reach }
}

fn measure(
    name: &str,
    map: &Map,
    given: Option<&PathsumObstacles>,
) -> Result<PathsumDistanceField> {
    let PathsumObstacles { threshold, unknown, off_map, reach } =
        given.copied().unwrap_or(pathsum_obstacles_default());
    DistanceField::with(name, map, Obstacles { threshold, unknown, off_map, reach })
        .map(PathsumDistanceField)
}

/// Measures a map, for the model's distance field of this name. `obstacles` may be null, for the
/// default. This needs no controller, so it can run on another thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_distance_field_new(
    name: *const c_char,
    map: *const PathsumMap,
    obstacles: *const PathsumObstacles,
    field: *mut *mut PathsumDistanceField,
) -> PathsumResult {
    // SAFETY: by the contract at the crate's root.
    unsafe {
        create(field, || {
            let PathsumMap { cells, width, height, resolution, origin } = *object("the map", map)?;
            let cells = array("the list of cells", cells, &[width, height], GRID_CELLS)?;
            let map = Map::new([width, height], resolution, origin, cells.into())?;
            measure(text("the name", name)?, &map, obstacles.as_ref())
        })
    }
}

/// As `pathsum_distance_field_new`, for a map_server YAML file and its image.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_distance_field_load(
    name: *const c_char,
    path: *const c_char,
    obstacles: *const PathsumObstacles,
    field: *mut *mut PathsumDistanceField,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        create(field, || {
            measure(
                text("the name", name)?,
                &Map::load(text("the path", path)?)?,
                obstacles.as_ref(),
            )
        })
    }
}

/// Frees a field, which a controller that it was sent to does not need. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_distance_field_free(field: *mut PathsumDistanceField) {
    // SAFETY: by the contract.
    unsafe { free(field) }
}

/// Replaces the controller's distance field of the same name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_distance_field_send(
    field: *const PathsumDistanceField,
    controller: *mut PathsumController,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { with(controller, |own| object("the field", field)?.0.send(&mut own.data())) }
}

/// Gives `width` by `height` cells of the map, from column `x` and row `y` on, new occupancies: in
/// the field, and in the controller that it was sent to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_distance_field_patch(
    field: *mut PathsumDistanceField,
    controller: *mut PathsumController,
    cells: *const i8,
    x: usize,
    y: usize,
    width: usize,
    height: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        with(controller, |own| {
            let cells = array("the list of cells", cells, &[width, height], GRID_CELLS)?;
            object_mut("the field", field)?.0.patch(&mut own.data(), [x, y], [width, height], cells)
        })
    }
}

/// The cost-to-go to a goal.
pub struct PathsumCostToGo(CostToGo);

/// Finds the way to (x, y) from everywhere on a field's map, for the model's cost-to-go of this
/// name, and for a robot of `radius` that keeps a `berth` from walls where it can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_cost_to_go_new(
    name: *const c_char,
    field: *const PathsumDistanceField,
    x: f64,
    y: f64,
    radius: f64,
    berth: f64,
    cost_to_go: *mut *mut PathsumCostToGo,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        create(cost_to_go, || {
            let name = text("the name", name)?;
            let field = &object("the field", field)?.0;
            CostToGo::new(name, field, [x, y], radius, berth).map(PathsumCostToGo)
        })
    }
}

/// Frees a cost-to-go, which a controller that it was sent to does not need. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_cost_to_go_free(cost_to_go: *mut PathsumCostToGo) {
    // SAFETY: by the contract.
    unsafe { free(cost_to_go) }
}

/// Replaces the controller's cost-to-go of the same name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_cost_to_go_send(
    cost_to_go: *const PathsumCostToGo,
    controller: *mut PathsumController,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { with(controller, |own| object("the cost-to-go", cost_to_go)?.0.send(&mut own.data())) }
}

/// Tells whether any way leads from (x, y) to the goal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_cost_to_go_is_reachable_from(
    cost_to_go: *const PathsumCostToGo,
    x: f64,
    y: f64,
    answer: *mut bool,
) -> PathsumResult {
    // SAFETY: by the contract.
    guard(|| unsafe {
        let own = &object("the cost-to-go", cost_to_go)?.0;
        give("the place for the answer", answer, || Ok(own.is_reachable_from([x, y])))
    })
}
