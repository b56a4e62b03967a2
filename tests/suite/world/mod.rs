//! Maps, obstacles, tracks and vehicles. The tests draw their own maps, but for `public_data`.

mod collisions;
mod cost_to_go;
mod drives;
mod fields;
mod large_numbers;
mod limits;
mod map_files;
mod public_data;
mod reversals;
mod track_columns;
mod track_files;
mod track_logs;
mod tracks;
mod vehicles;

use pathsum::tasks::{Drive, Navigation};
use pathsum::world::{DistanceField, Map};
use pathsum::{Backend, Controller, ControllerBuilder, Error, Model};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const DT: f64 = 0.05;

fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// A map of 5 cm cells from the origin, occupied where `is_wall` holds at a cell's centre.
fn draw(metres: [f64; 2], is_wall: impl Fn(f64, f64) -> bool) -> Map {
    let size = metres.map(|side| (side / 0.05).round() as usize);
    let centre = |cell: usize| (cell as f64 + 0.5) * 0.05;
    let cell =
        |index: usize| 100 * i8::from(is_wall(centre(index % size[0]), centre(index / size[0])));
    Map::new(size, 0.05, [0.0; 3], (0..size[0] * size[1]).map(cell).collect()).unwrap()
}

fn field(map: &Map) -> DistanceField {
    DistanceField::new("walls", map).unwrap()
}

/// The usual settings for a differential drive.
fn robot<const N: usize>(model: &Model<N, 2>, backend: Backend) -> ControllerBuilder<N, 2> {
    let builder = Controller::builder(model).dt(DT).horizon(56).samples(2000).backend(backend);
    builder.bounds([-0.35..=0.5, -1.9..=1.9]).noise([0.2, 0.4])
}

/// Drives to the end, which must come with no contact.
#[track_caller]
fn finish(mut drive: Drive) -> Drive {
    while !drive.is_over() {
        drive.cycle().unwrap();
    }
    let (pose, goal, contacts) = (drive.pose(), drive.goal(), drive.contacts());
    assert!(
        drive.is_finished() && contacts.is_empty(),
        "contacts at {contacts:?}; at {pose:?} for {goal:?}"
    );
    drive
}

/// Drives between random places where the robot fits, skipping pairs that no way joins.
fn navigate_at_random(map: &Map, trips: usize) {
    let (walls, mut random, mut done) = (field(map), random(1), 0);
    while done < trips {
        let mut place = || loop {
            let point = map.point(map.size().map(|side| random.random_range(0.0..side as f64)));
            if walls.require_room("", point, Navigation::RADIUS).is_ok() {
                break point;
            }
        };
        let ([x, y], goal) = (place(), place());
        let start = [x, y, random.random_range(-3.0..3.0)];
        match (Navigation { map: map.clone(), start, goal }).set_up(Backend::Cpu, done as u64) {
            Err(Error::Blocked(_)) => continue,
            drive => finish(drive.unwrap()),
        };
        done += 1;
    }
}
