//! Paths that turn back, and paths that end.

use pathsum::world::{KinematicCar, SpeedLimits, Track, Vehicle};
use pathsum::{Backend, Controller, Model, Simulator};

use super::DT;
use crate::support::{assert_close, probe, read};

on_cpu_and_gpu!(a_car_drives_into_an_aisle_backs_out_and_stops);

/// In for 3 m, out for 2 m, and in again for 1 m.
fn shuttle(speeds: Option<&[f64]>) -> Track {
    Track::new("path", &[0.0, 3.0, 1.0, 2.0].map(|x| [x, 0.0]), None, speeds, false).unwrap()
}

#[test]
fn progress_goes_on_through_each_reversal_in_a_model_and_outside() {
    let path = shuttle(None);
    assert_eq!(path.reversals().collect::<Vec<_>>(), [3.0, 5.0]);
    let follower = Model::new(|[progress], [x, y], _| [path.at(progress).progress_at([x, y])]);
    for (step, lateral) in [(0.013, 0.0), (0.05, 0.0), (0.07, 0.1), (0.31, 0.02)] {
        let (mut model, mut host) = (Simulator::new(&follower, &[0.0], DT).unwrap(), 0.0);
        for truth in (1..).map(|count| step * f64::from(count)).take_while(|&truth| truth <= 6.0) {
            let point = [path.pose(truth, 0.0)[0], lateral];
            host = path.locate(point, Some(host)).unwrap().progress;
            let modelled = model.step(&point).unwrap()[0];
            // A place just past a reversal is also just before it, until the next step tells.
            let is_turning = path.reversals().any(|at| (truth - at).abs() < 2.0 * step);
            let tolerance = if is_turning { 4.0 * step } else { 1e-4 };
            assert_close("the host's progress", host, truth, tolerance);
            assert_close("the model's progress", modelled, truth, tolerance);
        }
    }
}

#[test]
fn the_direction_changes_at_each_reversal_and_starts_as_the_speeds_say() {
    let directions = |path: Track| {
        read(&mut probe(Backend::Cpu, |[at]| path.at(at).direction), &[[1.0], [4.0], [5.5]])
    };
    assert_eq!(directions(shuttle(None)), [1.0, -1.0, 1.0]);
    assert_eq!(directions(shuttle(Some(&[-1.0, -1.0, 1.0, -1.0]))), [-1.0, 1.0, -1.0]);
}

#[test]
fn a_speed_profile_stops_at_each_reversal_and_smoothing_keeps_them() {
    let limits = SpeedLimits { speed: 1.0, cornering: 1.0, accelerating: 2.0, braking: 2.0 };
    let path = shuttle(None).smoothed(0.3).unwrap().limit_speeds(limits).unwrap();
    assert_eq!(path.reversals().collect::<Vec<_>>(), [3.0, 5.0]);
    // 6 m at 1 m/s, and a quarter of a second for each of three stops and two starts.
    assert_close("the time", path.duration().unwrap(), 7.25, 0.01);
}

fn a_car_drives_into_an_aisle_backs_out_and_stops(backend: Backend) {
    let path = Track::open("path", &[[0.0, 0.0], [3.0, 0.0], [1.0, 0.0]]).unwrap();
    let car = KinematicCar { wheelbase: 0.33 };
    let model = Model::new(|[x, y, yaw, progress], control, _| {
        let [x, y, yaw] = car.step([x, y, yaw], control, DT);
        [x, y, yaw, path.at(progress).progress_at([x, y])]
    })
    .arrival_cost(|[x, y, _, at], _| 20.0 * path.at(at).lateral([x, y]).square() - at);
    let builder = Controller::builder(&model).dt(DT).horizon(30).backend(backend);
    let mut controller = builder.bounds([-1.0..=1.0, -0.4..=0.4]).build().unwrap();
    let mut plant = Simulator::new(&car.model(DT), &[0.0; 3], DT).unwrap();
    let (mut progress, mut furthest) = (0.0, 0f64);
    for _ in 0..200 {
        let command = controller.step(&[plant.state(), &[progress]].concat()).unwrap();
        let pose = plant.step(&command.control).unwrap();
        progress = path.locate([pose[0], pose[1]], Some(progress)).unwrap().progress;
        furthest = furthest.max(pose[0]);
    }
    // It may turn back 0.1 m and a step early.
    assert_close("the turn", furthest, 3.0, 0.15);
    assert_close("the stop", plant.state()[0], 1.0, 0.15);
}

#[test]
fn past_an_open_end_the_error_grows_and_the_speed_is_zero() {
    let path = Track::new("path", &[[0.0, 0.0], [4.0, 0.0]], None, Some(&[2.0; 2]), false).unwrap();
    let at = |part: usize, point| {
        let parts = |[x, y, progress]: [_; 3]| {
            let here = path.at(progress);
            [here.lateral([x, y]), here.overshoot([x, y]), here.speed][part]
        };
        read(&mut probe(Backend::Cpu, parts), &[point])[0]
    };
    for (point, expected) in
        [([3.5, -0.3, 3.0], [-0.3, 0.0, 2.0]), ([4.4, -0.3, 4.0], [-0.5, 0.4, 0.0])]
    {
        (0..3).for_each(|part| assert_close("a part", at(part, point), expected[part], 1e-6));
    }
    assert_close("on the host", path.locate([4.4, -0.3], None).unwrap().lateral, -0.5, 1e-12);
}
