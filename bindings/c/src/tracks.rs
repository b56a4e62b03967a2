//! Live reference paths and race tracks.

use std::ffi::c_char;
use std::ptr::null;

use pathsum::limits::TRACK_POINTS;
use pathsum::world::{Location, Track, TrackFormat};

use crate::arguments::{array, create, free, give, object, optional, text};
use crate::controller::{PathsumController, with};
use crate::outcome::{PathsumResult, guard};

/// A reference path or a race track.
pub struct PathsumTrack(Track);

/// Where a point is with respect to a track.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PathsumLocation {
    /// The progress of the nearest point of the line.
    pub progress: f64,
    /// The distance from that point, positive to the left.
    pub lateral: f64,
    /// The distances from that point to the right and to the left edge.
    pub widths: [f64; 2],
    /// Whether it is between the edges.
    pub is_on_track: bool,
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
    // SAFETY: by the contract at the crate's root.
    unsafe {
        create(track, || {
            let points = array("the list of points", points.cast(), &[count], TRACK_POINTS)?;
            let widths = optional("the list of widths", widths.cast(), &[count], TRACK_POINTS)?;
            let speeds = optional("the list of speeds", speeds, &[count], TRACK_POINTS)?;
            Track::new(text("the name", name)?, points, widths, speeds, is_closed).map(PathsumTrack)
        })
    }
}

/// Reads the model's track of this name from a CSV file: a centre line, a race line, or x and y.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_track_load(
    name: *const c_char,
    path: *const c_char,
    track: *mut *mut PathsumTrack,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { pathsum_track_load_with(name, path, null(), null(), null(), track) }
}

/// As `pathsum_track_load`, with what the file does not say itself. Each of these may be null:
/// `columns`, such as "_,x,y,speed" in the file's order or "x=east,y=north" by heading;
/// `speed_unit`, such as "km/h"; and `is_closed`, whether the line is a loop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_track_load_with(
    name: *const c_char,
    path: *const c_char,
    columns: *const c_char,
    speed_unit: *const c_char,
    is_closed: *const bool,
    track: *mut *mut PathsumTrack,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        create(track, || {
            let mut format =
                TrackFormat { is_closed: is_closed.as_ref().copied(), ..Default::default() };
            if !columns.is_null() {
                format = format.columns(text("the columns", columns)?.split(','));
            }
            if !speed_unit.is_null() {
                format = format.speed_unit(text("the unit of speed", speed_unit)?);
            }
            Track::load_with(text("the name", name)?, text("the path", path)?, &format)
                .map(PathsumTrack)
        })
    }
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

/// Finds (x, y) on a track. With the `last` progress, the search stays on that stretch;
/// with null, the whole line is searched.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_track_locate(
    track: *const PathsumTrack,
    x: f64,
    y: f64,
    last: *const f64,
    location: *mut PathsumLocation,
) -> PathsumResult {
    // SAFETY: by the contract.
    guard(|| unsafe {
        let found = object("the track", track)?.0.locate([x, y], last.as_ref().copied())?;
        let Location { progress, lateral, widths, .. } = found;
        give("the place for the location", location, || {
            Ok(PathsumLocation { progress, lateral, widths, is_on_track: found.is_on_track() })
        })
    })
}
