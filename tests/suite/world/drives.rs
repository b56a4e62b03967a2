//! Navigation and racing in closed loop, against a plant that is not the model.

use std::f64::consts::TAU;

use pathsum::Backend;
use pathsum::tasks::{Navigation, Race};
use pathsum::world::{Map, Track};

use rand::RngExt;

use super::{draw, finish, navigate_at_random, random};
use crate::support::{assert_close, assert_fails};

on_cpu_and_gpu!(a_robot_leaves_a_dead_end, a_car_laps_the_built_in_circuit);

fn a_robot_leaves_a_dead_end(backend: Backend) {
    let behind_the_bay = Navigation { goal: [6.5, 4.5], ..Navigation::built_in().unwrap() };
    finish(behind_the_bay.set_up(backend, 0).unwrap());
}

#[test]
fn random_trips_all_arrive() {
    navigate_at_random(&Navigation::built_in().unwrap().map, 8);
}

#[test]
fn a_robot_squeezes_through_a_door_that_leaves_it_3_cm_a_side() {
    let map = draw([5.0, 3.0], |x, y| (2.4..2.8).contains(&x) && (y - 1.5).abs() > 0.25);
    finish(
        Navigation { map, start: [1.5, 0.4, 3.0], goal: [4.77, 2.77] }
            .set_up(Backend::Cpu, 0)
            .unwrap(),
    );
}

#[test]
fn a_robot_that_is_parked_a_millimetre_from_a_wall_drives_off() {
    for yaw in [0.0, -1.5, 1.5] {
        let (map, start) = (draw([5.0, 3.0], |_, y| y < 0.5), [1.0, 0.721, yaw]);
        finish(Navigation { map, start, goal: [3.0, 2.0] }.set_up(Backend::Cpu, 0).unwrap());
    }
}

#[test]
fn a_blocked_trip_says_what_is_in_the_way() {
    let map = draw([5.0, 3.0], |x, y| (2.4..2.8).contains(&x) && (y - 1.5).abs() > 0.2);
    for (start, words) in [
        ([2.5, 0.5, 0.0], "the start at (2.5, 0.5) is inside a wall"),
        ([2.3, 0.5, 0.0], "the start at (2.3, 0.5) is 0.100 m from a wall"),
        ([-1.0, 0.5, 0.0], "off the map"),
        ([1.0, 1.0, f64::NAN], "finite"),
        ([1.0, 1.0, 0.0], "the goal at (4, 1) is unreachable"),
    ] {
        assert_fails(
            Navigation { map: map.clone(), start, goal: [4.0, 1.0] }.set_up(Backend::Cpu, 0),
            words,
        );
    }
}

fn a_car_laps_the_built_in_circuit(backend: Backend) {
    let drive = finish(Race::built_in().unwrap().set_up(backend, 0).unwrap());
    assert!(
        drive.laps()[0] < 1.1 * drive.track().unwrap().duration().unwrap(),
        "{:?}",
        drive.laps()
    );
}

#[test]
fn a_car_keeps_within_the_widths_of_a_figure_of_eight() {
    let point = |i: u32| TAU * f64::from(i) / 300.0;
    let points: Vec<_> =
        (0..300).map(point).map(|t| [15.0 * t.cos(), 6.0 * (2.0 * t).sin()]).collect();
    let track = Track::new("line", &points, Some(&[[0.6, 1.2]; 300]), None, true).unwrap();
    let drive = finish(Race { track, map: None, laps: 2 }.set_up(Backend::Cpu, 0).unwrap());
    let fastest = drive.track().unwrap().length() / 8.0;
    assert!(drive.laps().len() == 2 && drive.laps().iter().all(|&lap| lap > 0.9 * fastest));
}

#[test]
fn an_open_line_is_driven_once_and_a_wall_across_it_stops_the_car() {
    let track = Track::open("line", &[[1.0, 1.5], [19.0, 1.5]]).unwrap();
    let race = |map, laps| Race { track: track.clone(), map, laps }.set_up(Backend::Cpu, 0);
    let drive = finish(race(None, 1).unwrap());
    let (_, speed) = drive.readings().find(|(name, _)| *name == "speed").unwrap();
    assert!(speed < 0.05 && (drive.pose()[0] - 19.0).abs() < 0.2, "{speed} at {:?}", drive.pose());
    let track = Track::open("line", &[[0.0, 0.0], [9.0, 0.0], [2.0, 0.0]]).unwrap();
    assert_fails(Race { track, map: None, laps: 1 }.set_up(Backend::Cpu, 0), "no reverse gear");
    let dot = Track::open("line", &[[1.0, 1.0]]).unwrap();
    assert_fails(Race { track: dot, map: None, laps: 1 }.set_up(Backend::Cpu, 0), "twice as long");
    assert_fails(race(None, 2), "1 on an open line");
    assert_fails(race(Some(draw([20.0, 3.0], |x, _| x < 2.0)), 1), "the start of the line");

    let mut drive = race(Some(draw([20.0, 3.0], |x, _| (14.0..14.1).contains(&x))), 1).unwrap();
    (0..200).for_each(|_| _ = drive.cycle().unwrap());
    assert!(drive.contacts().is_empty() && drive.pose()[0] < 14.0, "{:?}", drive.pose());
}

#[test]
fn a_coarse_map_is_driven_through_a_narrow_door_and_right_up_to_the_goal() {
    let cell = |index: usize| 100 * i8::from(index % 20 == 10 && !(5..7).contains(&(index / 20)));
    let map = Map::new([20, 12], 0.25, [0.0; 3], (0..240).map(cell).collect()).unwrap();
    finish(
        Navigation { map, start: [1.5, 1.0, 0.0], goal: [4.0, 0.5] }
            .set_up(Backend::Cpu, 0)
            .unwrap(),
    );
}

#[test]
fn a_recorded_line_is_followed_closely_and_no_faster_than_its_speeds() {
    let mut random = random(0);
    // It stands still at first, and all its points jitter by 2 cm.
    let angles = (0..1020).map(|i: u32| TAU * f64::from(i.saturating_sub(20)) / 1000.0);
    let points: Vec<_> = angles
        .map(|t| [t.cos(), t.sin()].map(|x| 8.0 * x + random.random_range(-0.02..0.02)))
        .collect();
    let track = Track::new("line", &points, None, Some(&[4.0; 1020]), true).unwrap();
    let mut drive = Race { track, map: None, laps: 1 }.set_up(Backend::Cpu, 0).unwrap();
    while !drive.is_over() {
        drive.cycle().unwrap();
        assert_close("the radius", drive.pose()[0].hypot(drive.pose()[1]), 8.0, 0.1);
    }
    assert_close("the lap", drive.laps()[0], TAU * 8.0 / 4.0, 0.8);
}
