//! Loops, laps and routes in recorded points.

use std::f64::consts::TAU;

use pathsum::world::{Track, TrackFormat};
use rand::RngExt;

use super::random;
use super::track_files::{load, load_with};
use crate::support::{assert_close, assert_fails};

fn text(points: &[[f64; 2]]) -> String {
    points.iter().map(|[x, y]| format!("{x},{y}\n")).collect()
}

/// A point every metre along some corners.
fn route(corners: &[[f64; 2]]) -> (String, f64) {
    let line = Track::open("route", corners).unwrap();
    let point = |arc: u32| line.pose(arc.into(), 0.0).first_chunk().copied().unwrap();
    (text(&(0..=line.length() as u32).map(point).collect::<Vec<_>>()), line.length())
}

#[test]
fn a_log_of_any_number_of_laps_gives_one() {
    let shapes: [fn(f64) -> [f64; 2]; 3] = [
        |t| [6.0 * t.cos(), 6.0 * t.sin()],
        |t| [20.0 * t.sin(), 8.0 * (2.0 * t).sin()],
        |t| [t.cos(), t.sin()].map(|x| x * (11.0 + 2.6 * (3.0 * t).sin())),
    ];
    for (seed, shape) in (0..).zip(shapes) {
        let angles = |count: u32| (0..count).map(|step| TAU * f64::from(step) / 400.0);
        let lap = Track::closed("line", &angles(400).map(shape).collect::<Vec<_>>()).unwrap();
        for count in [398, 410, 480, 600, 800, 1300, 4000] {
            // The car stands at first, never drives the same line twice, and is located to 5 mm.
            let mut random = random(seed);
            let driven = |t: f64| {
                let [x, y] = shape(t);
                [x + 0.08 * (1.3 * t).sin(), y].map(|x| x + random.random_range(-0.005..0.005))
            };
            let points: Vec<_> = [0.0; 50].into_iter().chain(angles(count)).map(driven).collect();
            let track = load(text(&points)).unwrap();
            assert!(track.is_closed(), "shape {seed}, {count} points");
            // The wandering changes a lap by less than its own variation, 0.08 · 4 · 1.3 m.
            assert_close("the lap", track.length(), lap.length(), 0.42);
            assert_eq!(track.reversals().count(), 0);
        }
    }
}

#[test]
fn a_route_that_passes_its_start_is_kept_whole_or_doubted() {
    let field = [[0.0, 0.0], [50.0, 0.0], [50.0, 80.0], [-50.0, 80.0]];
    let (open, closed) =
        (TrackFormat::default().closed(false), TrackFormat::default().closed(true));
    for ending in [[[-50.0, -6.0], [80.0, -6.0]], [[-50.0, 0.0], [120.0, 0.0]]] {
        let (text, length) = route(&[&field[..], &ending].concat());
        let track = load(&text).unwrap();
        assert!(!track.is_closed());
        assert_close("the length", track.length(), length, 1e-9);
    }

    let (beside, length) = route(&[&field[..], &[[-50.0, -6.0], [40.0, -6.0]]].concat());
    assert_fails(load(&beside), "may be a loop or an open route; say whether it is closed");
    assert_close("the route", load_with(&beside, &open).unwrap().length(), length, 1e-9);
    let lap = load_with(&beside, &closed).unwrap();
    assert!(lap.is_closed() && (360.0..372.0).contains(&lap.length()), "{}", lap.length());
}

#[test]
fn the_caller_says_whether_a_line_is_a_loop() {
    let square = "0,0\n4,0\n4,4\n0,4\n";
    let length = |text, is_closed| {
        load_with(text, &TrackFormat::default().closed(is_closed)).unwrap().length()
    };
    assert_eq!([length(square, false), length(square, true)], [12.0, 16.0]);
    assert_eq!(length("0,0\n4,0\n4,3\n", true), 12.0);
}

#[test]
fn a_way_out_and_back_is_no_loop() {
    let track = load(route(&[[0.0, 0.0], [9.0, 0.0], [0.0, 0.0]]).0).unwrap();
    assert_eq!((track.is_closed(), track.length()), (false, 18.0));
    assert_eq!(track.reversals().collect::<Vec<_>>(), [9.0]);
}

#[test]
fn speeds_count_by_their_size_and_a_standstill_takes_no_time() {
    let mut random = random(0);
    let mut noise = || random.random_range(-0.01..0.01);
    let mut log = String::from("x,y,v\n");
    for step in 0..=300 {
        // It backs along x, with a wait half-way.
        let x = -0.05 * f64::from(step.min(100) + (step - 200).max(0));
        let speed = if (101..200).contains(&step) { 0.0 } else { -2.0 };
        log += &format!("{},{},{}\n", x + noise() / 2.0, noise() / 2.0, speed + noise());
    }
    let track = load(log).unwrap();
    // A step of 5 cm grows by 1% at most, and the wait leaves one step at a crawl.
    assert_close("the length", track.length(), 10.0, 0.1);
    assert_close("the time", track.duration().unwrap(), 5.0, 0.3);
    assert_eq!(track.reversals().count(), 0);
}

#[test]
fn a_log_that_was_cut_off_loses_only_its_last_row() {
    let rows: String = (0..30).map(|x| format!("{x},0,1\n")).collect();
    assert_eq!(load(format!("x,y,v\n{rows}3")).unwrap().length(), 29.0);
}

/// Laps of a circle of 10 m, with a point every 0.2 m.
fn circling(laps: f64) -> impl Iterator<Item = [f64; 2]> {
    let angles = (0..(laps * TAU / 0.02) as u32).map(|step| 0.02 * f64::from(step));
    angles.map(|angle| [10.0 * angle.cos(), 10.0 * angle.sin()])
}

#[test]
fn a_noisy_wait_is_no_part_of_a_lap() {
    for seed in 0..10 {
        let mut random = random(seed);
        let wait = (0..300).map(|_| [10.0, 0.0].map(|x| x + random.random_range(-0.09..0.09)));
        let track = load(text(&wait.chain(circling(2.0)).collect::<Vec<_>>())).unwrap();
        // The one point that is kept of the wait is up to 0.13 m off the line, there and back.
        assert_close("the lap", track.length(), 10.0 * TAU, 0.26);
        assert!(track.is_closed() && track.reversals().next().is_none());
    }
}

#[test]
fn a_way_in_and_out_does_not_double_a_lap() {
    for laps in [2.5, 3.5, 5.5] {
        let way =
            |x: f64, from: f64, step: f64| (0..100).map(move |i| [x, from + step * f64::from(i)]);
        let points = way(10.0, -10.0, 0.1).chain(circling(laps)).chain(way(-10.0, 0.0, -0.1));
        let log = text(&points.collect::<Vec<_>>());
        assert_fails(load(&log), "say whether it is closed");
        let track = load_with(&log, &TrackFormat::default().closed(true)).unwrap();
        // The lap's ends are two points of the circle, which a chord joins.
        assert_close("the lap", track.length(), 10.0 * TAU, 0.01);
    }
}
