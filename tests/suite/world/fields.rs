//! Distance fields.

use pathsum::world::{DifferentialDrive, DistanceField, Footprint, Map, Obstacles, Vehicle};
use pathsum::{Backend, Outside, Status};
use rand::RngExt;

use super::{DT, draw, field, random, robot};
use crate::support::{assert_close, assert_fails, probe, read};

on_every_backend!(
    off_the_map_is_the_outside_value,
    map_coordinates_of_a_million_metres_lose_nothing
);
on_cpu_and_gpu!(a_swapped_or_patched_map_shows_in_the_next_cycle);

fn speckled(seed: u64, size: [usize; 2]) -> Map {
    let (mut random, density) = (random(seed), [0.01, 0.2, 0.9][seed as usize % 3]);
    let mut cell =
        |_| if random.random_bool(density) { [100, -1, 60][random.random_range(0..3)] } else { 0 };
    let cells = (0..size[0] * size[1]).map(&mut cell).collect();
    Map::new(size, 0.1, [3.0, -2.0, seed as f64], cells).unwrap()
}

fn rules(seed: u64) -> Obstacles {
    let [unknown, off_map] = [1, 2].map(|bit| seed & bit != 0);
    Obstacles { threshold: if seed & 4 == 0 { 100 } else { 50 }, unknown, off_map, reach: 0.75 }
}

fn centres(map: &Map) -> impl Iterator<Item = [f64; 2]> + use<> {
    let [width, height] = map.size();
    (0..width * height).map(move |i| [(i % width) as f64 + 0.5, (i / width) as f64 + 0.5])
}

#[test]
fn distances_are_those_of_a_search_of_all_cells() {
    for seed in 0..24 {
        let (map, rules) = (speckled(seed, [[23, 17], [1, 9]][seed as usize / 20]), rules(seed));
        let field = DistanceField::with("walls", &map, rules).unwrap();
        let is_blocked = |at| match map.cell_at(map.point(at)) {
            None => rules.off_map,
            Some(Map::UNKNOWN) => rules.unknown,
            Some(cell) => cell >= rules.threshold,
        };
        for [i, j] in centres(&map) {
            let offsets = (0..19 * 19).map(|n| [f64::from(n % 19 - 9), f64::from(n / 19 - 9)]);
            let others =
                offsets.filter(|by| is_blocked([i + by[0], j + by[1]]) != is_blocked([i, j]));
            let gaps = others.map(|by| by.map(|by| (by.abs() - 0.5).max(0.0)));
            let nearest = gaps.map(|[x, y]| x.hypot(y)).fold(8.0, f64::min) * 0.1;
            let exact = if is_blocked([i, j]) { -nearest } else { nearest };
            assert_close("the distance", field.value(map.point([i, j])), exact, 2e-7);
        }
    }
}

#[test]
fn a_patched_field_is_that_of_the_patched_map() {
    for seed in 0..12 {
        let (map, patch) = (speckled(3 * seed, [60, 50]), speckled(seed, [5, 3]));
        let mut field = DistanceField::with("walls", &map, rules(seed)).unwrap();
        let mut sampler = probe(Backend::Reference, |point| field.at(point));
        let corner = [[0, 0], [55, 47], [28, 20]][seed as usize / 4];
        field.patch(&mut sampler.data(), corner, [5, 3], patch.cells()).unwrap();
        assert_fails(field.patch(&mut sampler.data(), [56, 0], [5, 3], patch.cells()), "far edge");

        let mut cells = map.cells().to_vec();
        for (row, new) in patch.cells().chunks(5).enumerate() {
            cells[(corner[1] + row) * 60 + corner[0]..][..5].copy_from_slice(new);
        }
        let patched = Map::new([60, 50], 0.1, map.origin(), cells).unwrap();
        let fresh = DistanceField::with("walls", &patched, rules(seed)).unwrap();
        let points: Vec<_> = centres(&map).map(|at| map.point(at)).collect();
        for (&point, sent) in points.iter().zip(read(&mut sampler, &points)) {
            assert_eq!(field.value(point), fresh.value(point));
            assert_close("the sent distance", sent, fresh.value(point), 1e-12);
        }
    }
}

fn off_the_map_is_the_outside_value(backend: Backend) {
    let (map, points) = (draw([2.0, 2.0], |_, _| false), [[-0.01, 0.02], [1e9, 1e9], [1.0, -1e9]]);
    let costs = map.grid("costs", f32::from, Outside::Value(7.0)).unwrap().nearest();
    assert_eq!(read(&mut probe(backend.clone(), |point| costs.at(point)), &points), [7.0; 3]);
    let walls = field(&map);
    let depths = read(&mut probe(backend.clone(), |point| walls.at(point)), &points);
    assert!((-0.025..0.0).contains(&depths[0]) && depths[1..] == [-3.0; 2], "{depths:?}");
    let at_nan = |[x, y]: [pathsum::Expr; 2]| walls.at([x.sqrt(), y]) + costs.at([x.sqrt(), y]);
    assert_eq!(read(&mut probe(backend.clone(), at_nan), &[[-1.0, 1.0]]), [7.0 - 3.0]);

    let open =
        DistanceField::with("walls", &map, Obstacles { off_map: false, ..Obstacles::default() })
            .unwrap();
    assert_eq!(read(&mut probe(backend, |point| open.at(point)), &points), [3.0; 3]);
    let dot = Footprint::circle(0.001).unwrap();
    for [x, y] in points.into_iter() {
        assert!(map.cell_at([x, y]).is_none() && walls.value([x, y]) < 0.0);
        assert!(walls.touches(&dot, [x, y, 0.0]) && !open.touches(&dot, [x, y, 0.0]));
    }
    assert!(map.cell_at([f64::NAN, 1.0]).is_none() && open.touches(&dot, [f64::NAN, 1.0, 0.0]));
}

fn map_coordinates_of_a_million_metres_lose_nothing(backend: Backend) {
    let near = draw([4.0, 4.0], |x, y| x > 2.0 && y > 1.5);
    let far = Map::new(near.size(), 0.05, [1e6, -5e6, 0.0], near.cells().into()).unwrap();
    let body = Footprint::rectangle(0.6, 0.3).unwrap();
    let [near, far] = [near, far].map(|map| {
        let ([x, y], walls) = (map.point([30.3, 31.7]), field(&map));
        let margin = |pose| {
            let next = DifferentialDrive.step(pose, [0.5.into(), 1.0.into()], 0.1);
            walls.swept_clearance(&body, pose, next, 2)
        };
        read(&mut probe(backend.clone(), margin), &[[x, y, 0.3]])[0]
    });
    assert_close("the margin", far, near, 1e-6);
}

fn a_swapped_or_patched_map_shows_in_the_next_cycle(backend: Backend) {
    let (small, body) = (field(&draw([10.0; 2], |_, _| false)), Footprint::circle(0.22).unwrap());
    let model = (DifferentialDrive.model(DT).terminal(|[x, ..]| -x))
        .step_constraints(|from, to, _| small.swept_clearance(&body, from, to, 1));
    let mut controller = robot(&model, backend).build().unwrap();
    let pose = [50.0, 50.0, 0.0];
    assert_eq!(controller.step(&pose).unwrap().status, Status::Infeasible);

    let mut large = field(&draw([100.0; 2], |_, _| false));
    large.send(&mut controller.data()).unwrap();
    let mut reach = |_| controller.step(&pose).unwrap().path[56][0] - pose[0];
    assert!((0..20).map(&mut reach).last().unwrap() > 1.2);

    large.patch(&mut controller.data(), [1014, 950], [1, 100], &[100; 100]).unwrap();
    let command = controller.step(&pose).unwrap();
    assert!(
        command.status.is_feasible() && command.path.iter().all(|state| state[0] <= 50.7 - 0.22)
    );
}

#[test]
fn a_field_that_reaches_less_far_than_the_robot_is_refused() {
    let (walls, ship) = (field(&draw([10.0; 2], |_, _| false)), Footprint::circle(3.5).unwrap());
    let model = DifferentialDrive.model(DT).constraints(|pose, _| walls.clearance(&ship, pose));
    assert_fails(robot(&model, Backend::Cpu).build(), "reach must be above the robot's radius");
}

#[test]
fn the_margin_leads_out_of_a_wall_and_back_onto_the_map() {
    let (walls, body) = (field(&draw([4.0; 2], |x, _| x < 0.5)), Footprint::circle(0.22).unwrap());
    let poses: Vec<_> = (-20..40).map(|step| [0.05 * f64::from(step), 2.0, 0.0]).collect();
    let margins =
        read(&mut probe(Backend::Cpu, |at| walls.swept_clearance(&body, at, at, 1)), &poses);
    for [behind, ahead] in margins.array_windows() {
        assert_close("the rise", ahead - behind, 0.05, 1e-6);
    }
}

#[test]
fn a_cell_that_is_as_likely_occupied_as_not_is_an_obstacle() {
    let cells = vec![0, 2, 49, 50, 65, 97, 100, -1];
    let walls = field(&Map::new([8, 1], 1.0, [0.0; 3], cells).unwrap());
    let is_blocked = |cell: u8| walls.value([f64::from(cell) + 0.5, 0.5]) < 0.0;
    assert!((0..8).all(|cell| is_blocked(cell) == (cell >= 3)));
}

#[test]
fn a_mask_of_zeros_and_ones_needs_a_threshold() {
    let map = |cells: [i8; 3]| Map::new([3, 1], 1.0, [0.0; 3], cells.into()).unwrap();
    assert_fails(DistanceField::new("walls", &map([0, 1, -1])), "1 if the ones are walls");
    assert_fails(DistanceField::new("walls", &map([0, 1, 2])), "1 if the ones are walls");
    for (threshold, is_wall) in [(1, true), (100, false)] {
        let obstacles = Obstacles { threshold, ..Obstacles::default() };
        let walls = DistanceField::with("walls", &map([0, 1, 0]), obstacles).unwrap();
        assert_eq!(walls.value([1.5, 0.5]) < 0.0, is_wall);
    }

    let patched = |cells| {
        let mut walls = field(&map(cells));
        let mut sampler = probe(Backend::Reference, |point| walls.at(point));
        walls.patch(&mut sampler.data(), [0, 0], [1, 1], &[1])
    };
    assert_fails(patched([0, 100, 0]), "1 if the ones are walls");
    patched([3, 97, 0]).unwrap();
}
