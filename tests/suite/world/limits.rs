//! Sizes just past their limits, and small files that claim to be large.

use std::fs::File;

use pathsum::Simulator;
use pathsum::limits::{
    GRID_CELLS, GRID_SIDE, HORIZON_VALUES, MAP_IMAGE_BYTES, MAP_YAML_BYTES, SHAPES, TRACK_BYTES,
    TRACK_LINE_BYTES, TRACK_POINTS,
};
use pathsum::world::{
    DifferentialDrive, DistanceField, Footprint, Map, Mover, MovingObstacles, Obstacles, Track,
    Vehicle,
};

use super::map_files::{self, PGM, YAML};
use super::{DT, draw, field, track_files};
use crate::size_limits::assert_refused;
use crate::support::assert_fails;

#[test]
fn a_map_is_refused_by_its_size_alone() {
    let side = GRID_CELLS.isqrt();
    for ([width, height], words) in [
        ([GRID_SIDE + 1, 1], "a map's side is 4194305"),
        ([side + 1, side], "the number of a map's cells"),
    ] {
        assert_fails(Map::new([width, height], 1.0, [0.0; 3], vec![]), words);
        assert_fails(map_files::load(YAML, format!("P5 {width} {height} 255\n").as_bytes()), words);
    }
    let claim = format!("P6 {side} {side} 65535\n");
    assert_fails(map_files::load(YAML, claim.as_bytes()), "bytes cannot hold 16384 × 16384 pixels");

    let map = draw([0.05; 2], |_, _| false);
    assert_refused("cells", || map.subdivided(side + 1));
    let endless = Obstacles { off_map: false, reach: 1e300, ..Obstacles::default() };
    assert_refused("side", || DistanceField::with("walls", &map, endless));
}

#[test]
fn a_file_is_refused_by_its_length_alone() {
    let folder = tempfile::tempdir().unwrap();
    let sparse = |name: &str, limit: usize| {
        let path = folder.path().join(name);
        File::create(&path).unwrap().set_len(limit as u64 + 1).unwrap();
        (path, format!("larger than the limit of {limit} bytes"))
    };
    let (line, words) = sparse("line.csv", TRACK_BYTES);
    assert_fails(Track::load("line", line), &words);
    let (yaml, words) = sparse("floor.yaml", MAP_YAML_BYTES);
    assert_fails(Map::load(&yaml), &words);
    std::fs::write(&yaml, YAML).unwrap();
    let (_, words) = sparse("floor.img", MAP_IMAGE_BYTES);
    assert_fails(Map::load(&yaml), &words);
}

#[test]
fn yaml_is_never_expanded_or_recursed_into() {
    let level = |n: u32| format!("a{}: &a{0} [*a{n}, *a{n}]\n", n + 1);
    let aliases: String = (0..100).map(level).collect();
    let yaml = format!("a0: &a0 [x]\n{aliases}deep:\n{}x\n{YAML}", "- ".repeat(100_000));
    assert_eq!(map_files::load(yaml, PGM).unwrap(), map_files::load(YAML, PGM).unwrap());
}

#[test]
fn a_track_has_a_limit_on_its_points_and_on_a_line_of_its_file() {
    assert_fails(Track::open("line", &vec![[0.0; 2]; TRACK_POINTS + 1]), "points is 4194305");
    assert_fails(track_files::load("0\n".repeat(TRACK_POINTS + 1)), "more rows than the limit");
    let padded = |bytes: usize| track_files::load(format!("0,0\n1,0{}", ",".repeat(bytes - 3)));
    assert_eq!(padded(TRACK_LINE_BYTES).unwrap().length(), 1.0);
    assert_fails(padded(TRACK_LINE_BYTES + 1), "line 2 is longer than the limit");
}

#[test]
fn shapes_have_a_limit() {
    let (walls, body) = (field(&draw([1.0; 2], |_, _| false)), Footprint::circle(0.1).unwrap());
    let with_tests = |tests| {
        let model = (DifferentialDrive.model(DT))
            .step_constraints(|from, to, _| walls.swept_clearance(&body, from, to, tests));
        Simulator::new(&model, &[0.5; 3], DT).map(drop)
    };
    let with_corners = |count: usize| {
        let corner = |i| (std::f64::consts::TAU * i as f64 / count as f64).sin_cos().into();
        Footprint::polygon(&(0..count).map(corner).collect::<Vec<_>>()).map(drop)
    };
    let with_room = |count| MovingObstacles::new("people", count).map(drop);
    for make in [&with_tests as &dyn Fn(usize) -> _, &with_corners, &with_room] {
        make(SHAPES).unwrap();
        assert_fails(make(SHAPES + 1), "is 257, above the limit of 256");
    }

    let mut plant = Simulator::new(&DifferentialDrive.model(DT), &[0.0; 3], DT).unwrap();
    let walker = Mover::steady(0.3, [0.0; 2], [0.0; 2], DT, HORIZON_VALUES / (5 * SHAPES));
    let crowd = MovingObstacles::new("people", SHAPES).unwrap();
    assert_refused("predictions", || crowd.send(&mut plant.data(), &[walker]));
}
