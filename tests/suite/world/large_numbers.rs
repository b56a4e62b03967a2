//! UTM coordinates, headings after many turns, and clocks that have run for long.

use std::f64::consts::TAU;

use pathsum::tasks::{Navigation, Race};
use pathsum::world::{
    CostToGo, DifferentialDrive, Footprint, Map, Mover, MovingObstacles, Track, Vehicle,
};
use pathsum::{Backend, Expr};

use super::{draw, field, finish, robot};
use crate::support::{assert_close, assert_fails, probe, read};

on_every_backend!(
    a_far_and_turned_world_reads_as_a_near_one,
    far_movers_need_no_map,
    movers_are_met_alike_after_a_week_and_at_unix_times,
);

const UTM: [f64; 2] = [712_345.678, 5_345_678.912];
/// About 10⁴ rad.
const TURNS: f64 = 1600.0 * TAU;
/// Sixteen roundings of an f32 below 8, which is as large as a path's positions and angles get here.
const ROUNDING: f64 = 16.0 / (1 << 22) as f64;

fn moved(map: &Map, [x, y]: [f64; 2], yaw: f64) -> Map {
    let [left, bottom, _] = map.origin();
    Map::new(map.size(), map.resolution(), [left + x, bottom + y, yaw], map.cells().into()).unwrap()
}

fn a_far_and_turned_world_reads_as_a_near_one(backend: Backend) {
    let (near, body) =
        (draw([4.0; 2], |x, y| x > 2.0 && y > 1.5), Footprint::rectangle(0.6, 0.3).unwrap());
    let people = MovingObstacles::new("people", 1).unwrap();
    let readings = |map: Map, backend: Backend, turns: f64| {
        let (walls, [x, y]) = (field(&map), map.point([30.3, 31.7]));
        let way = CostToGo::new("way", &walls, map.point([60.2, 12.1]), 0.2, 0.3).unwrap();
        let line =
            Track::open("line", &[[10.0, 20.0], [70.0, 30.0]].map(|at| map.point(at))).unwrap();
        let mut sampler = probe(backend, |[x, y, yaw, part]| {
            let (pose, here) = ([x, y, yaw], line.at(1.0.into()));
            let next = DifferentialDrive.step(pose, [0.5.into(), 1.0.into()], 0.1);
            let parts = [
                way.at([x, y]),
                here.lateral([x, y]),
                people.clearance(&Footprint::circle(0.2).unwrap(), pose),
                here.heading_error(yaw),
                walls.swept_clearance(&body, pose, next, 2),
                people.swept_clearance(&body, pose, next),
            ];
            (0..)
                .zip(parts)
                .fold(Expr::ZERO, |rest, (n, own)| part.eq(f64::from(n)).select(own, rest))
        });
        let walker = Mover::steady(0.3, map.point([20.0, 50.0]), [0.3, -1.0], 0.1, 3);
        people.send(&mut sampler.data(), &[walker]).unwrap();
        read(&mut sampler, &[0, 1, 2, 3, 4, 5].map(|part| [x, y, 0.8 + turns, part.into()]))
    };
    let exact = readings(moved(&near, [0.0; 2], 0.5), Backend::Reference, 0.0);
    let found = readings(moved(&near, UTM, 0.5 + TURNS), backend, TURNS);
    for (part, (found, exact)) in found.into_iter().zip(exact).enumerate() {
        assert_close(&format!("part {part}"), found, exact, ROUNDING);
    }
}

fn movers_are_met_alike_after_a_week_and_at_unix_times(backend: Backend) {
    // A step that every one of the clocks holds exactly.
    let dt = 0.0625;
    let (people, body) =
        (MovingObstacles::new("people", 1).unwrap(), Footprint::circle(0.22).unwrap());
    let model = (DifferentialDrive.model(dt).arrival_cost(|[x, y, _], _| (x - 3.0).hypot(y)))
        .step_constraints(|from, to, _| people.swept_clearance(&body, from, to));
    let [fresh, week, unix] = [0.0, 6e5, 1.8e9].map(|start| {
        let mut controller = robot(&model, backend.clone()).dt(dt).samples(200).build().unwrap();
        [0.0, dt, 2.5 * dt].map(|time| {
            let walker = Mover::steady(0.3, [0.7, time - 1.5], [0.0, 1.0], dt, 56);
            people.send(&mut controller.data(), &[walker]).unwrap();
            controller.step_at(&[0.0; 3], start + time).unwrap().clone()
        })
    });
    assert!(fresh.iter().all(|command| command.search.dead > 0));
    assert_eq!([&week, &unix], [&fresh; 2]);
}

fn far_movers_need_no_map(backend: Backend) {
    let (people, body) =
        (MovingObstacles::new("people", 1).unwrap(), Footprint::circle(0.2).unwrap());
    let mut sampler = probe(backend, |pose| people.swept_clearance(&body, pose, pose));
    people.send(&mut sampler.data(), &[Mover { radius: 0.3, path: vec![UTM] }]).unwrap();
    assert_close(
        "the gap",
        read(&mut sampler, &[[UTM[0] + 0.6, UTM[1] - 0.8, 0.0]])[0],
        0.5,
        ROUNDING,
    );
}

#[test]
fn a_robot_and_a_car_drive_at_utm_coordinates() {
    let shift = |[x, y]: [f64; 2]| [x + UTM[0], y + UTM[1]];
    let door = draw([5.0, 3.0], |x, y| (2.4..2.8).contains(&x) && (y - 1.5).abs() > 0.3);
    let ([x, y], goal) = (shift([1.5, 1.0]), shift([3.5, 2.0]));
    let trip = Navigation { map: moved(&door, UTM, 0.0), start: [x, y, TURNS], goal };
    finish(trip.set_up(Backend::Cpu, 0).unwrap());

    let Race { track, map, laps } = Race::built_in().unwrap();
    let track =
        Track::open("line", &track.points().take(100).map(shift).collect::<Vec<_>>()).unwrap();
    let race = Race { track, map: map.map(|map| moved(&map, UTM, 0.0)), laps };
    finish(race.set_up(Backend::Cpu, 0).unwrap());
}

#[test]
fn points_that_f64_cannot_resolve_are_refused() {
    assert_fails(Footprint::polygon(&[[1e16, 0.0], [1e16, 1.0], [1e16, 2.0]]), "within ±1e9 m");
    let line = Track::open("line", &[[0.0, 0.0], [1.0, 0.0]]).unwrap();
    assert_fails(line.locate([1e200, 0.0], None), "the point to locate");
}
