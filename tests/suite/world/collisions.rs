//! Footprints against walls and moving obstacles.

use std::f64::consts::{FRAC_PI_2, TAU};

use pathsum::world::{
    DifferentialDrive, Footprint, Map, Mover, MovingObstacles, Omnidirectional, Vehicle,
};
use pathsum::{Backend, Controller, Simulator};
use rand::RngExt;

use super::{DT, draw, field, random, robot};
use crate::support::{assert_close, assert_fails, probe, read};

on_cpu_and_gpu!(
    a_long_body_passes_a_gap_lengthwise,
    no_path_tunnels_through_a_thin_wall,
    a_robot_lets_a_walker_cross,
);

/// Each with how far its discs may stick out.
fn footprints() -> [(Footprint, f64); 4] {
    let ell = [[-0.4, -0.3], [0.6, -0.3], [0.6, 0.0], [0.0, 0.0], [0.0, 0.5], [-0.4, 0.5]];
    [
        (Footprint::circle(0.22), 0.0),
        (Footprint::rectangle(1.2, 0.5), 0.05),
        (Footprint::polygon(&ell), 0.05),
        (Footprint::polygon(&[[1.0, 0.0], [0.0, 0.03], [0.0, -0.03]]), 0.02),
    ]
    .map(|(footprint, tolerance)| (footprint.unwrap(), tolerance))
}

#[test]
fn one_occupied_cell_under_the_outline_is_a_collision_and_one_well_clear_is_not() {
    let mut cells = vec![0; 101 * 101];
    cells[101 * 101 / 2] = 100;
    let walls = field(&Map::new([101; 2], 0.05, [-2.525, -2.525, 0.0], cells).unwrap());
    let mut random = random(0);
    let mut pose = |_| [1.0, 1.0, 3.2].map(|range: f64| random.random_range(-range..range));
    let poses: Vec<_> = (0..20_000).map(&mut pose).collect();
    for (body, tolerance) in footprints() {
        let margins = read(&mut probe(Backend::Cpu, |pose| walls.clearance(&body, pose)), &poses);
        let mut touching = 0;
        for (&pose, margin) in poses.iter().zip(margins) {
            let outline = body.outline(pose);
            let along = |[a, b]: &[[f64; 2]; 2]| {
                let (a, b) = (*a, *b);
                (0..100).map(move |n| [0, 1].map(|i| a[i] + (b[i] - a[i]) * f64::from(n) / 100.0))
            };
            let gap = |point: [f64; 2]| {
                (point[0].abs() - 0.025).max(0.0).hypot((point[1].abs() - 0.025).max(0.0))
            };
            let nearest = outline.array_windows().flat_map(along).map(gap).fold(9.0, f64::min);
            if walls.touches(&body, pose) {
                touching += 1;
                assert!(margin < 0.0, "{pose:?} touches, with a margin of {margin}");
            } else {
                // Interpolation, and the allowance for it, each take at most a cell's half diagonal.
                assert!(nearest > 0.0 && margin <= nearest, "{pose:?}: {margin} of {nearest}");
                assert!(
                    margin >= nearest.min(0.5) - tolerance - 0.071,
                    "{pose:?}: {margin} of {nearest}"
                );
            }
        }
        assert!(touching > 100);
    }
}

#[test]
fn a_step_with_a_margin_touches_nothing_on_its_way() {
    let walls =
        field(&draw([8.0; 2], |x, y| (x * 20.0) as u32 % 53 == 7 && (y * 20.0) as u32 % 41 < 2));
    let mut random = random(1);
    let mut step = |_| {
        [1.0..7.0, 1.0..7.0, 0.0..TAU, -0.8..0.8, -0.8..0.8].map(|range| random.random_range(range))
    };
    let steps: Vec<_> = (0..4000).map(&mut step).collect();
    for ((body, _), tests) in footprints().into_iter().zip([1, 2, 5, 3]) {
        let margin = |[x, y, yaw, dx, dy]: [pathsum::Expr; 5]| {
            let swept = walls.swept_clearance(&body, [x, y, yaw], [x + dx, y + dy, yaw], tests);
            swept.min(walls.clearance(&body, [x, y, yaw]))
        };
        let margins = read(&mut probe(Backend::Cpu, margin), &steps);
        let clear: Vec<_> =
            steps.iter().zip(margins).filter(|(_, margin)| *margin >= 0.0).collect();
        assert!((1000..3800).contains(&clear.len()), "{}", clear.len());
        for (&[x, y, yaw, dx, dy], _) in clear {
            let mut shares = (0..=30).map(|n| f64::from(n) / 30.0);
            assert!(
                !shares.any(|share| walls.touches(&body, [x + share * dx, y + share * dy, yaw]))
            );
        }
    }
}

#[test]
fn a_turning_step_with_a_margin_touches_nothing_on_its_arc() {
    let is_post = |x: f64, y: f64| (x * 20.0) as u32 % 53 == 7 && (y * 20.0) as u32 % 41 < 2;
    let (walls, mut random) = (field(&draw([8.0; 2], is_post)), random(2));
    let mut step = |_| {
        [1.0..7.0, 1.0..7.0, 0.0..TAU, 0.0..1.5, -1.5..1.5].map(|range| random.random_range(range))
    };
    let steps: Vec<_> = (0..3000).map(&mut step).collect();
    let arc = |[x, y, yaw, length, turn]: [f64; 5], share: f64| {
        let (radius, after) = (length / turn, yaw + share * turn);
        [x + radius * (after.sin() - yaw.sin()), y - radius * (after.cos() - yaw.cos()), after]
    };
    let ends = |&step| [arc(step, 0.0), arc(step, 1.0)].as_flattened().try_into().unwrap();
    let ends: Vec<[f64; 6]> = steps.iter().map(ends).collect();
    for ((body, _), tests) in footprints().into_iter().zip([8, 1, 5, 3]) {
        let margin = |[x, y, yaw, to @ ..]: [pathsum::Expr; 6]| {
            let swept = walls.swept_clearance(&body, [x, y, yaw], to, tests);
            swept.min(walls.clearance(&body, [x, y, yaw]))
        };
        let margins = read(&mut probe(Backend::Cpu, margin), &ends);
        let clear: Vec<_> = steps.iter().zip(margins).filter(|(_, gap)| *gap >= 0.0).collect();
        assert!(clear.len() > 300, "{}", clear.len());
        for (&step, _) in clear {
            assert!(!(0..=30).any(|n| walls.touches(&body, arc(step, f64::from(n) / 30.0))));
        }
    }
}

#[test]
fn a_mover_beside_the_chord_of_a_turn_is_met_on_its_arc() {
    let (others, body) =
        (MovingObstacles::new("others", 1).unwrap(), Footprint::circle(0.1).unwrap());
    let margin = |[x, y, yaw, to @ ..]: [_; 6]| others.swept_clearance(&body, [x, y, yaw], to);
    let mut sampler = probe(Backend::Reference, margin);
    // A quarter of the unit circle bows 0.29 m from its chord, and just touches the mover.
    let mover = Mover { radius: 0.1, path: vec![[1.2 / 2f64.sqrt(); 2]] };
    others.send(&mut sampler.data(), &[mover]).unwrap();
    let gap = read(&mut sampler, &[[1.0, 0.0, FRAC_PI_2, 0.0, 1.0, 2.0 * FRAC_PI_2]])[0];
    assert!((-0.03..=0.0).contains(&gap), "{gap}");
}

fn a_long_body_passes_a_gap_lengthwise(backend: Backend) {
    let walls = field(&draw([6.0, 4.0], |x, y| (3.0..3.1).contains(&x) && (y - 2.0).abs() > 0.35));
    let body = Footprint::rectangle(1.2, 0.5).unwrap();
    let in_gap = [0.0, 0.7, FRAC_PI_2].map(|yaw| [3.05, 2.0, yaw]);
    let margins = read(&mut probe(backend.clone(), |pose| walls.clearance(&body, pose)), &in_gap);
    assert!(margins[0] > 0.0 && margins[1] < 0.0 && margins[2] < 0.0, "{margins:?}");

    let model = (Omnidirectional.model(DT))
        .arrival_cost(|[x, y, yaw], _| (x - 4.5).hypot(y - 2.0) + 0.5 * yaw.sin().abs())
        .step_constraints(|from, to, _| walls.swept_clearance(&body, from, to, 1));
    let builder = Controller::builder(&model).dt(DT).horizon(56).samples(2000).backend(backend);
    let mut controller = builder.bounds([-0.5..=0.5, -0.5..=0.5, -1.0..=1.0]).build().unwrap();
    let mut plant = Simulator::new(&model, &[1.8, 2.0, 1.2], DT).unwrap();
    while plant.state()[0] < 4.0 {
        let command = controller.step(plant.state()).unwrap();
        let pose = plant.step(&command.control).unwrap().try_into().unwrap();
        assert!(!walls.touches(&body, pose), "{pose:?}");
        assert!(plant.time() < 15.0, "stuck at {pose:?}");
    }
}

fn no_path_tunnels_through_a_thin_wall(backend: Backend) {
    let walls = field(&draw([30.0, 20.0], |x, _| (10.0..10.1).contains(&x)));
    let dot = Footprint::circle(0.05).unwrap();
    let dash = DifferentialDrive.model(DT).terminal(|[x, ..]| -x);
    let furthest = |model: &pathsum::Model<3, 2>| {
        let builder = robot(model, backend.clone()).horizon(20).bounds([0.0..=8.0, -1.9..=1.9]);
        let mut controller = builder.noise([4.0, 0.5]).build().unwrap();
        controller.set_plan(&[[8.0, 0.0]]).unwrap();
        let planned = controller.step(&[7.07, 10.0, 0.0]).unwrap().path[20][0];
        let live = controller.diagnostics(2000).unwrap().best_paths;
        assert!(!live.is_empty());
        live.iter().map(|path| path.states[20][0]).fold(planned, f64::max)
    };
    assert!(furthest(&dash.clone().constraints(|pose, _| walls.clearance(&dot, pose))) > 11.0);
    let swept = dash.step_constraints(|from, to, _| walls.swept_clearance(&dot, from, to, 1));
    assert!(furthest(&swept) < 10.0);

    let mut plant = Simulator::new(&swept, &[9.85, 10.0, 0.0], DT).unwrap();
    plant.step(&[8.0, 0.0]).unwrap();
    assert_eq!(plant.breaches(), 1);
}

#[test]
fn a_mover_that_passes_through_the_robot_within_a_step_is_met() {
    let (others, body) =
        (MovingObstacles::new("others", 3).unwrap(), Footprint::circle(0.2).unwrap());
    let bullet = [Mover { radius: 0.1, path: vec![[0.0, 0.0], [0.0, -5.0], [0.0, 5.0]] }];
    // A probe reads its function after one step, and so the second row.
    let gaps = [false, true].map(|is_swept| {
        let mut sampler = probe(Backend::Reference, |pose| match is_swept {
            true => others.swept_clearance(&body, pose, pose),
            false => others.clearance(&body, pose),
        });
        assert!(read(&mut sampler, &[[0.0; 3]])[0] > 1e8);
        others.send(&mut sampler.data(), &bullet).unwrap();
        assert_fails(others.send(&mut sampler.data(), &vec![bullet[0].clone(); 4]), "limit of 3");
        let lost = Mover { radius: 0.1, path: vec![[f64::NAN; 2]] };
        assert_fails(others.send(&mut sampler.data(), &[lost]), "the path of mover 0");
        read(&mut sampler, &[[0.25, 0.0, 0.0]])[0]
    });
    assert_close("the gap", gaps[0], 5f64.hypot(0.25) - 0.3, 1e-12);
    assert_close("the least gap", gaps[1], -0.05, 1e-12);
}

fn a_robot_lets_a_walker_cross(backend: Backend) {
    let (people, body) =
        (MovingObstacles::new("people", 2).unwrap(), Footprint::circle(0.22).unwrap());
    let model = (DifferentialDrive.model(DT).arrival_cost(|[x, y, _], _| (x - 3.0).hypot(y)))
        .step_constraints(|from, to, _| people.swept_clearance(&body, from, to));
    let closest = |predicts: bool| {
        let mut controller = robot(&model, backend.clone()).build().unwrap();
        let (mut plant, mut closest) = (Simulator::new(&model, &[0.0; 3], DT).unwrap(), f64::MAX);
        while plant.state()[0] < 2.5 {
            let walker = Mover::steady(0.3, [1.5, 1.2 * (plant.time() - 3.1)], [0.0, 1.2], DT, 56);
            let [x, y] = walker.path[1];
            people.send(&mut controller.data(), &[walker][..usize::from(predicts)]).unwrap();
            let command = controller.step(plant.state()).unwrap();
            let pose = plant.step(&command.control).unwrap();
            closest = closest.min((pose[0] - x).hypot(pose[1] - y));
            assert!(plant.time() < 12.0);
        }
        closest
    };
    assert!(closest(false) < 0.3 && closest(true) >= 0.52 - 1e-12);
}

#[test]
fn bad_footprints_are_refused() {
    assert_fails(Footprint::circle(0.0), "radius");
    assert_fails(Footprint::rectangle(1.0, f64::NAN), "width");
    assert_fails(Footprint::polygon(&[[0.0; 2]; 2]), "at least 3");
    assert_fails(Footprint::polygon(&[[1.0; 2]; 3]), "size");
    assert!(Footprint::polygon(&[[0.0, 0.0], [1.0, 0.0], [2.0, 0.0]]).unwrap().radius() > 0.0);
}
