//! Reference paths, on the host and inside models.

use std::f64::consts::{FRAC_PI_2, TAU};

use pathsum::world::{DifferentialDrive, SpeedLimits, Track, Vehicle};
use pathsum::{Backend, Expr, Model, Simulator};

use super::{DT, robot};
use crate::support::{assert_close, assert_fails, probe, read};

on_every_backend!(a_circle_reads_as_its_formulas_anywhere_on_earth, degenerate_paths_stay_finite);
on_cpu_and_gpu!(a_robot_drives_to_the_apex_of_a_path_that_nears_itself);

const LIMITS: SpeedLimits =
    SpeedLimits { speed: 8.0, cornering: 4.0, accelerating: 2.0, braking: 4.0 };

fn curve(count: u32, point: impl Fn(f64) -> [f64; 2]) -> Vec<[f64; 2]> {
    (0..count).map(|i| point(TAU * f64::from(i) / f64::from(count))).collect()
}

fn a_circle_reads_as_its_formulas_anywhere_on_earth(backend: Backend) {
    let [east, north] = [7e5, 5e6];
    let points = curve(720, |angle| [east + 4.0 * angle.cos(), north + 4.0 * angle.sin()]);
    let circle = Track::new("line", &points, Some(&[[1.0, 2.0]; 720]), None, true).unwrap();
    let circle = circle.limit_speeds(LIMITS).unwrap();
    assert_close("a lap", circle.duration().unwrap(), TAU, 1e-3);
    // The polygon lies within 4·10⁻⁵ m of the circle.
    for progress in [0.0, 7.7, circle.length() - 0.01, 60.0, -3.0] {
        let angle = TAU * progress / circle.length();
        let at = [east + 3.5 * (angle + 0.01).cos(), north + 3.5 * (angle + 0.01).sin(), progress];
        let expected = [4.0 - 3.5 * 0.01f64.cos(), progress + 0.04, 0.3, 0.25, 4.0, 1.0, 2.0];
        for (part, expected) in expected.into_iter().enumerate() {
            // The model starts on another track, to show that `send` swaps all of it.
            let other = Track::open("line", &[[0.0, 0.0], [1.0, 0.0]]).unwrap();
            let mut sampler = probe(backend.clone(), |[x, y, progress]| {
                let (here, yaw) = (other.at(progress), Expr::from(angle + FRAC_PI_2 + 0.3));
                let [right, left] = here.widths;
                [
                    here.lateral([x, y]),
                    here.progress_at([x, y]),
                    here.heading_error(yaw),
                    here.curvature,
                    here.speed,
                    right,
                    left,
                ][part]
            });
            circle.send(&mut sampler.data()).unwrap();
            assert_close(
                &format!("part {part} at {progress}"),
                read(&mut sampler, &[at])[0],
                expected,
                1e-4,
            );
        }
        let found = circle.locate([at[0], at[1]], Some(progress)).unwrap();
        assert_eq!(found, circle.locate([at[0], at[1]], None).unwrap());
        assert_close("the lateral error", found.lateral, 0.5, 1e-4);
        // The foot on a chord is off by up to the offset times half the turn at a vertex.
        assert_close(
            "the advance",
            circle.advance(progress, found.progress),
            0.04,
            0.5 * TAU / 1440.0,
        );
    }
}

fn degenerate_paths_stay_finite(backend: Backend) {
    assert_fails(Track::open("line", &[]), "at least 1");
    assert_fails(Track::open("line", &[[0.0, f64::NAN]]), "point 0");
    let repeated = [[1.0, 1.0], [1.0, 1.0], [2.0, 1.0], [2.0, 1.0], [2.0, 1.0], [1.0, 1.0]];
    for (count, is_closed) in
        [1, 2, 5, 6].into_iter().flat_map(|count| [(count, false), (count, true)])
    {
        let track = Track::new("line", &repeated[..count], None, None, is_closed).unwrap();
        let track = track.limit_speeds(LIMITS).unwrap();
        let found = track.locate([3.0, 2.0], Some(0.0)).unwrap();
        assert!((found.progress + found.lateral + track.duration().unwrap()).is_finite());
        let everything = |[x, y, progress]: [Expr; 3]| {
            let here = track.at(progress);
            here.progress_at([x, y]) + here.lateral([x, y]) + here.curvature + here.speed
        };
        let values =
            read(&mut probe(backend.clone(), everything), &[[3.0, 2.0, 0.0], [1.0, 1.0, 1.0]]);
        assert!(values.iter().all(|value| value.is_finite()));
    }
}

#[test]
fn a_speed_profile_brakes_in_time_for_the_end() {
    let straight =
        Track::open("line", &[[0.0, 0.0], [40.0, 0.0]]).unwrap().limit_speeds(LIMITS).unwrap();
    // 32 m at 8 m/s, and 2 s of braking.
    assert_close("the time", straight.duration().unwrap(), 6.0, 1e-3);
    assert_fails(straight.limit_speeds(SpeedLimits { braking: 0.0, ..LIMITS }), "braking");
}

#[test]
fn progress_keeps_to_its_own_branch_through_a_crossing() {
    let eight =
        Track::closed("line", &curve(400, |t| [20.0 * t.cos(), 8.0 * (2.0 * t).sin()])).unwrap();
    let follower = Model::new(|[progress], [x, y], _| [eight.at(progress).progress_at([x, y])]);
    let (mut model, mut host) = (Simulator::new(&follower, &[0.0], DT).unwrap(), 0.0);
    for step in 1..1000 {
        let (truth, lateral) = (0.3 * f64::from(step), (0.05 * f64::from(step)).sin());
        let [x, y, _] = eight.pose(truth, lateral);
        host = eight.locate([x, y], Some(host)).unwrap().progress;
        assert_close("the host's error", eight.advance(truth, host), 0.0, 0.1);
        assert_close("the model's progress", model.step(&[x, y]).unwrap()[0], truth, 0.1);
    }
}

fn a_robot_drives_to_the_apex_of_a_path_that_nears_itself(backend: Backend) {
    let path = Track::open("line", &[[0.0, 0.0], [5.0, 0.0], [5.0, 0.6], [0.0, 0.6]]).unwrap();
    let model = Model::new(|[x, y, yaw, progress], control, _| {
        let [x, y, yaw] = DifferentialDrive.step([x, y, yaw], control, DT);
        [x, y, yaw, path.at(progress).progress_at([x, y])]
    })
    .arrival_cost(|[x, y, _, progress], _| {
        let [ahead, left] = path.at(progress).offset([x, y]);
        30.0 * (ahead.square() + left.square()) - progress
    });
    let mut controller = robot(&model, backend).build().unwrap();
    let mut plant = Simulator::new(&DifferentialDrive.model(DT), &[0.0; 3], DT).unwrap();
    let (mut progress, mut furthest) = (0.0, 0f64);
    while progress < 10.4 {
        let command = controller.step(&[plant.state(), &[progress]].concat()).unwrap();
        let pose = plant.step(&command.control).unwrap();
        let next = path.locate([pose[0], pose[1]], Some(progress)).unwrap().progress;
        furthest = furthest.max(pose[0]);
        // Cutting a corner by 0.15 m skips twice that; the other leg is metres away.
        assert!((next - progress).abs() < 0.3 && plant.time() < 30.0, "{progress} to {next}");
        progress = next;
    }
    assert!(furthest > 4.85, "it turned at {furthest}");
}
