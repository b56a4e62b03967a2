//! The built-in courses, and the drawing of maps.

use std::f64::consts::TAU;

use super::{Navigation, Race};
use crate::Result;
use crate::world::{Map, Track};

const RESOLUTION: f64 = 0.05;

/// The walls and the furniture of a 16 × 9 m floor, each as its left, bottom, right and top.
const FLOOR: [[f64; 4]; 17] = [
    [0.0, 0.0, 16.0, 0.1],
    [0.0, 8.9, 16.0, 9.0],
    [0.0, 0.0, 0.1, 9.0],
    [15.9, 0.0, 16.0, 9.0],
    // A bay that opens away from the goal.
    [2.0, 2.5, 5.5, 2.6],
    [2.0, 6.4, 5.5, 6.5],
    [5.4, 2.5, 5.5, 6.5],
    // Two walls, each with a door.
    [7.5, 0.0, 7.6, 7.0],
    [7.5, 7.9, 7.6, 9.0],
    [12.5, 0.0, 12.6, 1.0],
    [12.5, 1.9, 12.6, 9.0],
    [8.8, 5.2, 10.2, 6.2],
    [10.6, 3.0, 12.5, 3.8],
    [8.6, 1.6, 9.6, 3.4],
    [10.8, 7.0, 11.6, 7.8],
    [13.6, 3.2, 15.9, 3.7],
    [12.6, 5.2, 14.8, 5.7],
];

impl Navigation {
    /// Out of a dead end, and through two doors.
    pub fn built_in() -> Result<Self> {
        let size = [320, 180];
        let cell = |index: usize| {
            let [x, y] = [index % size[0], index / size[0]].map(|i| (i as f64 + 0.5) * RESOLUTION);
            let holds = |&[left, bottom, right, top]: &[f64; 4]| {
                (left..right).contains(&x) && (bottom..top).contains(&y)
            };
            if FLOOR.iter().any(holds) { Map::OCCUPIED } else { Map::FREE }
        };
        let map = Map::new(size, RESOLUTION, [0.0; 3], (0..size[0] * size[1]).map(cell).collect())?;
        Ok(Self { map, start: [4.5, 4.5, 0.0], goal: [14.0, 7.5] })
    }
}

impl Race {
    /// One lap of a 2.2 m wide circuit between walls, from its centre line.
    pub fn built_in() -> Result<Self> {
        let point = |index: u32| {
            let angle = TAU * f64::from(index) / 400.0;
            let radius = 11.0 + 2.6 * (3.0 * angle + 0.6).sin() + 1.2 * (5.0 * angle).cos();
            [1.6 * radius * angle.cos(), 0.9 * radius * angle.sin()]
        };
        let points: Vec<_> = (0..400).map(point).collect();
        let track = Track::new("line", &points, Some(&[[1.1; 2]; 400]), None, true)?;
        Ok(Self { map: Some(walled(&points, 1.1)?), track, laps: 1 })
    }
}

/// A map with a wall two cells thick on each side of a closely sampled line.
fn walled(points: &[[f64; 2]], half_width: f64) -> Result<Map> {
    let (size, origin) = ([1000, 640], [-25.0, -16.0]);
    let mut cells = vec![Map::FREE; size[0] * size[1]];
    for (radius, cell) in [(half_width + 2.0 * RESOLUTION, Map::OCCUPIED), (half_width, Map::FREE)]
    {
        let radius = radius / RESOLUTION;
        for point in points {
            let [x, y] = [0, 1].map(|axis| (point[axis] - origin[axis]) / RESOLUTION);
            for row in (y - radius).round() as usize..(y + radius).round() as usize {
                let half = (radius.powi(2) - (row as f64 + 0.5 - y).powi(2)).max(0.0).sqrt();
                cells[row * size[0]..][(x - half).round() as usize..(x + half).round() as usize]
                    .fill(cell);
            }
        }
    }
    Map::new(size, RESOLUTION, [origin[0], origin[1], 0.0], cells)
}
