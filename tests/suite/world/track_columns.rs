//! Which of a file's columns a track reads, and in which units.

use std::f64::consts::TAU;

use pathsum::world::{Track, TrackFormat};

use super::track_files::{load, load_with};
use crate::support::{assert_close, assert_fails};

const RADIUS: f64 = 6.0;
const SPEED: f64 = 5.0;
const LAP: f64 = TAU * RADIUS;

/// A lap of a circle under a head, with a row for each time, arc length, x and y.
fn circle<const N: usize>(head: &str, row: impl Fn([f64; 4]) -> [f64; N]) -> String {
    let line = |step: u32| {
        let arc = LAP * f64::from(step) / 300.0;
        let (sin, cos) = (arc / RADIUS).sin_cos();
        let cells = row([arc / SPEED, arc, RADIUS * cos, RADIUS * sin]);
        cells.map(|cell| format!("{cell:.6}")).join(",") + "\n"
    };
    head.to_owned() + &(0..300).map(line).collect::<String>()
}

fn named(columns: &str) -> TrackFormat {
    TrackFormat::default().columns(columns.split(','))
}

/// The polygon is 7·10⁻⁴ m shorter than the circle.
#[track_caller]
fn assert_is_the_circle(track: pathsum::Result<Track>, has_widths: bool, has_speeds: bool) {
    let track = track.unwrap();
    assert!(track.is_closed());
    assert_close("the length", track.length(), LAP, 1e-3);
    assert_close("the first x", track.pose(0.0, 0.0)[0], RADIUS, 1e-6);
    assert_eq!(track.has_widths().then(|| track.widths(1.0)), has_widths.then_some([1.0, 2.0]));
    assert_eq!(track.duration().is_some(), has_speeds);
    track.duration().inspect(|&seconds| assert_close("the lap", seconds, LAP / SPEED, 1e-3));
}

#[test]
fn without_a_header_only_x_and_y_are_read() {
    assert_is_the_circle(load(circle("", |[.., x, y]| [x, y, 3.0])), false, false);
    assert_is_the_circle(load(circle("", |[t, _, x, y]| [x, y, 1.0, 2.0, t])), false, false);
    assert_is_the_circle(load(circle("", |[_, s, x, y]| [s, x, y, 3.0])), false, false);
    let along_x = load("0,0,2\n1,0,2\n2,0,2\n3,0,2\n").unwrap();
    assert_eq!((along_x.length(), along_x.duration()), (3.0, None));
}

#[test]
fn a_first_column_that_may_be_a_time_or_a_label_is_a_doubt() {
    for text in [
        circle("", |[t, _, x, y]| [t, x, y]),
        circle("", |[t, _, x, y]| [1.8e9 + t, x, y]),
        circle("", |[_, s, x, y]| [(s * 300.0 / LAP).round(), x, y]),
        circle("", |[.., x, y]| [1.0, x, y]),
    ] {
        assert_fails(load(&text), "name the columns");
        assert_is_the_circle(load_with(&text, &named("_,x,y")), false, false);
    }
}

#[test]
fn the_caller_names_columns_by_place_or_by_heading() {
    let row = |[t, _, x, y]: [f64; 4]| [t, y, x, 2.0, 1.0, 18.0];
    let in_order = named("_,y,x,left,right,speed").speed_unit("km/h");
    assert_is_the_circle(load_with(circle("", row), &in_order), true, true);
    let text = circle("T,N,E,L,R,Geschwindigkeit\n", row);
    assert_fails(load(&text), "names no x and y");
    assert_is_the_circle(load_with(&text, &in_order), true, true);
    assert_is_the_circle(
        load_with(&text, &named("x=E,y=N,speed_kmh=geschwindigkeit")),
        false,
        true,
    );
}

#[test]
fn whatever_the_caller_names_is_used_or_refused() {
    let text = circle("x,y,v\n", |[.., x, y]| [x, y, SPEED]);
    for (format, words) in [
        (named("x,y,yaw"), "no use for the column \"yaw\""),
        (named("x,y,_,speed"), "4 columns are listed"),
        (named("x,x"), "name x twice"),
        (named("x"), "must include x and y"),
        (named("y,x"), "the header has \"y\" as column 2"),
        (named("x=x,y=y,speed=pace"), "no column has the heading \"pace\""),
        (named("x=x,y=x"), "named twice"),
        (named("x,y=y"), "all a heading or none"),
        (named("x,y,left"), "only one side"),
        (named("x,y").speed_unit("mph"), "no column is the speed"),
        (named("x,y,speed_mps").speed_unit("mph"), "both in mph and in mps"),
        (TrackFormat::default().speed_unit("furlongs"), "m/s, km/h"),
    ] {
        assert_fails(load_with(&text, &format), words);
    }
}

#[test]
fn units_come_from_headings_or_from_a_row_of_their_own() {
    for head in [
        "t,x_mm,y_mm,speed_kph\n",
        "t [s],x [mm],y [mm],velocity [km/h]\n",
        "t,x,y,v\ns,mm,mm,km/h\n",
        "# t,x,y,v\n# [s],[mm],[mm],[km/h]\n",
    ] {
        let text = circle(head, |[t, _, x, y]| [t, 1e3 * x, 1e3 * y, 18.0]);
        assert_is_the_circle(load(text), false, true);
    }
    assert_fails(load(circle("x,y,v\nm,m,rpm\n", |[.., x, y]| [x, y, 9.0])), "in \"rpm\"");
    assert_fails(load(circle("x,y\n", |[.., x, y]| [11.5 + x / 1e5, 48.0 + y / 1e5])), "latitudes");
}

#[test]
fn a_speed_without_a_unit_is_checked_against_the_times() {
    let log = |head, speed| load(circle(head, |[t, _, x, y]| [t, x, y, speed]));
    assert_is_the_circle(log("time,x,y,velocity\n", SPEED), false, true);
    assert_fails(log("time,x,y,speed\n", 3.6 * SPEED), "3.6 times what the times give");
    assert_fails(log("id,x,y,velocity\n", SPEED), "the velocity has no unit");
}

#[test]
fn the_files_of_autoware_and_of_tums_planner_are_known() {
    let head = "x,y,z,yaw,velocity,change_flag\n";
    assert_is_the_circle(load(circle(head, |[.., x, y]| [x, y, 0.0, 0.0, 18.0, 0.0])), false, true);
    let head =
        "# x_ref_m,y_ref_m,width_right_m,width_left_m,x_normvec_m,y_normvec_m,vx_racetraj_mps\n";
    let text = circle(head, |[.., x, y]| [x, y, 1.0, 2.0, x / 6.0, y / 6.0, SPEED]);
    assert_is_the_circle(load(text), true, true);
}

#[test]
fn a_unit_is_never_assumed_against_the_evidence() {
    let in_mm = |[_, _, x, y]: [f64; 4]| [1e3 * x, 1e3 * y, 1e3 * SPEED];
    assert_fails(load(circle("x_mm,y_mm,speed\n", in_mm)), "the speed has no unit");
    assert_fails(load(circle("x_mm,y,speed\n", in_mm)), "y has no unit");
    let in_cm = circle("elapsed_time,x,y,speed\n", |[t, _, x, y]| [t, x, y, 100.0 * SPEED]);
    assert_fails(load(in_cm), "times what the times give");
    for head in ["x,y,speed\n# units: m,m,km/h\n", "x,y,speed\n,,km/h\n"] {
        assert_is_the_circle(load(circle(head, |[_, _, x, y]| [x, y, 3.6 * SPEED])), false, true);
    }
    let with_yaw_rate = circle("x,y,vx,vyaw\n", |[_, _, x, y]| [x, y, SPEED, 1.0]);
    assert_is_the_circle(load(with_yaw_rate), false, true);
    assert_fails(load(circle("", |[t, _, x, y]| [1.0, t, x, y])), "label");
    assert_fails(load(circle("", |[t, _, x, y]| [t % 1.0, x, y])), "keeps rising");
    let london = circle("", |[_, _, x, y]| [51.5 + x / 1e3, y / 1e3 - 0.12]);
    assert_fails(load(london), "latitudes");
}
