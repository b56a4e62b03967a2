//! Maps and tracks: the time to make a map ready, and the time of a cycle on it.

use std::time::Instant;

use anyhow::Result;
use pathsum::Backend;
use pathsum::tasks::{Drive, Navigation, Race};
use pathsum::world::{DistanceField, Map};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Saves a square map of 5 cm cells, a tenth of it in random blocks, with its corners clear.
fn save_map(side: usize, folder: &std::path::Path) -> Result<std::path::PathBuf> {
    let (mut random, mut pixels) = (Xoshiro256PlusPlus::seed_from_u64(0), vec![254; side * side]);
    for _ in 0..side * side / 4000 {
        let [x, y] = [0; 2].map(|_| random.random_range(30..side - 50));
        (y..y + 20).for_each(|row| pixels[row * side + x..][..20].fill(0));
    }
    std::fs::write(
        folder.join("map.pgm"),
        [format!("P5 {side} {side} 255\n").into_bytes(), pixels].concat(),
    )?;
    let yaml = "image: map.pgm\nresolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196";
    std::fs::write(folder.join("map.yaml"), yaml)?;
    Ok(folder.join("map.yaml"))
}

/// The median and the 99th percentile of up to 1,000 cycles.
fn cycles(drive: &mut Drive) -> Result<String> {
    let mut times = vec![];
    while times.len() < 1000 && !drive.is_over() {
        times.push(drive.cycle()?.1);
    }
    times.sort();
    Ok(format!("{:.2?} (99%: {:.2?})", times[times.len() / 2], times[times.len() * 99 / 100]))
}

fn main() -> Result<()> {
    let backend = std::env::var("BACKEND").map_or(Ok(Backend::Cpu), |name| name.parse())?;
    let folder = tempfile::tempdir()?;
    for side in [200, 2000, 6000] {
        let (file, began) = (save_map(side, folder.path())?, Instant::now());
        let far = 0.05 * side as f64 - 0.7;
        let trip = Navigation { map: Map::load(file)?, start: [0.7, 0.7, 0.0], goal: [far, far] };
        let mut drive = trip.set_up(backend.clone(), 0)?;
        print!("{side}² cells: ready in {:.2?}, a cycle {}", began.elapsed(), cycles(&mut drive)?);

        let began = Instant::now();
        let mut walls = DistanceField::new("walls", &trip.map)?;
        print!(", the field alone {:.2?}", began.elapsed());
        let mut patch =
            || walls.patch(&mut drive.controller().data(), [side / 2; 2], [10; 2], &[100; 100]);
        // The first patch copies the field, which the controller shares with its model until then.
        patch()?;
        let began = Instant::now();
        (0..100).try_for_each(|_| patch())?;
        println!(", a 10 × 10 patch {:.2?}", began.elapsed() / 100);
    }
    let race = Race { laps: 3, ..Race::built_in()? };
    println!("a race between walls: a cycle {}", cycles(&mut race.set_up(backend.clone(), 0)?)?);
    let race = Race { map: None, ..race };
    println!("a race within widths: a cycle {}", cycles(&mut race.set_up(backend, 0)?)?);
    Ok(())
}
