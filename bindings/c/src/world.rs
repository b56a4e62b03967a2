//! Live maps, goals and paths, for a model that was written with `world`.

use std::ffi::c_char;

use pathsum::world::{CostToGo, DistanceField, Map, Obstacles, Track};

use crate::arguments::{array, boxed, free, give, object, text};
use crate::controller::{PathsumController, with};
use crate::outcome::{PathsumResult, guard};

/// The distances to the obstacles of a map.
pub struct PathsumDistanceField(DistanceField);

/// A reference path or a race track.
pub struct PathsumTrack(Track);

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
    /// Unless this is set, unknown cells are obstacles.
    pub unknown_is_free: bool,
    /// Unless this is set, all space off the map is.
    pub off_map_is_free: bool,
}

/// Measures a map, for the model's distance field of this name. This needs no controller, so it can
/// run on another thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_distance_field_new(
    name: *const c_char,
    map: *const PathsumMap,
    field: *mut *mut PathsumDistanceField,
) -> PathsumResult {
    // SAFETY: by the contract at the crate's root.
    guard(|| unsafe {
        give("the place for the field", field, || {
            let own = object("the map", map)?;
            let size = [own.width, own.height];
            let map = Map::new(
                size,
                own.resolution,
                own.origin,
                array("the cells", own.cells, &size)?.into(),
            )?;
            let obstacles = Obstacles {
                unknown: !own.unknown_is_free,
                off_map: !own.off_map_is_free,
                ..Obstacles::default()
            };
            Ok(boxed(PathsumDistanceField(DistanceField::with(
                text("the name", name)?,
                &map,
                obstacles,
            )?)))
        })
    })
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
    guard(|| unsafe {
        give("the place for the cost-to-go", cost_to_go, || {
            let (name, field) = (text("the name", name)?, &object("the field", field)?.0);
            Ok(boxed(PathsumCostToGo(CostToGo::new(name, field, [x, y], radius, berth)?)))
        })
    })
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

/// Makes the model's track of this name from `count` pairs of x and y. `widths`, as pairs to the
/// right and to the left, and `speeds` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_track_new(
    name: *const c_char,
    points: *const f64,
    widths: *const f64,
    speeds: *const f64,
    count: usize,
    is_closed: bool,
    track: *mut *mut PathsumTrack,
) -> PathsumResult {
    // SAFETY: by the contract.
    guard(|| unsafe {
        give("the place for the track", track, || {
            let pairs =
                |values| array("the points", values, &[count, 2]).map(|all| all.as_chunks().0);
            let (widths, speeds) = (pairs(widths).ok(), array("the speeds", speeds, &[count]).ok());
            Ok(boxed(PathsumTrack(Track::new(
                text("the name", name)?,
                pairs(points)?,
                widths,
                speeds,
                is_closed,
            )?)))
        })
    })
}

/// Frees a track. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_track_free(track: *mut PathsumTrack) {
    // SAFETY: by the contract.
    unsafe { free(track) }
}

/// Replaces the controller's track of the same name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_track_send(
    track: *const PathsumTrack,
    controller: *mut PathsumController,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { with(controller, |own| object("the track", track)?.0.send(&mut own.data())) }
}

/// Gives the progress of (x, y) along a track. With the `last` progress, the search stays on that
/// stretch; with null, the whole line is searched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_track_locate(
    track: *const PathsumTrack,
    x: f64,
    y: f64,
    last: *const f64,
    progress: *mut f64,
) -> PathsumResult {
    // SAFETY: by the contract.
    guard(|| unsafe {
        let found = object("the track", track)?.0.locate([x, y], last.as_ref().copied())?;
        give("the place for the progress", progress, || Ok(found.progress))
    })
}
