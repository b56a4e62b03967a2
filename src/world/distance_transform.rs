//! Exact distances between cells, in time linear in their number (Felzenszwalb and Huttenlocher,
//! 2012), measured to the edges of cells and not to their centres.

use crate::common::pool;

/// For each cell's centre, the distance in cells to the nearest cell of the other kind. It is
/// negative in blocked cells, and at most `reach` in size.
pub fn signed_distances(width: usize, blocked: &[bool], reach: f32) -> Vec<f32> {
    // First within each column, upward and then downward.
    let mut distances = vec![reach; blocked.len()];
    let mut relax = |cell: usize, beside: usize| {
        let through = if blocked[cell] == blocked[beside] { distances[beside] + 1.0 } else { 0.5 };
        distances[cell] = distances[cell].min(through);
    };
    (width..blocked.len()).for_each(|cell| relax(cell, cell - width));
    (0..blocked.len() - width).rev().for_each(|cell| relax(cell, cell + width));

    let band = width * 32;
    pool::for_each(distances.chunks_mut(band).zip(blocked.chunks(band)), |(distances, blocked)| {
        let mut envelope = vec![];
        for (row, kinds) in distances.chunks_mut(width).zip(blocked.chunks(width)) {
            let mut first = 0;
            for run in kinds.chunk_by(|a, b| a == b) {
                let ends = [first > 0, first + run.len() < width];
                let sign = if run[0] { -1.0 } else { 1.0 };
                along_run(&mut row[first..][..run.len()], ends, sign, &mut envelope);
                first += run.len();
            }
        }
    });
    distances
}

/// The squared distance from the line between two columns, which is lowest from `start` on.
#[derive(Clone, Copy)]
struct Parabola {
    place: f64,
    height: f64,
    start: f64,
}

/// Turns distances within columns into distances in the plane, for a run of cells of one kind in a
/// row. `ends` says whether the other kind lies before it, and after it.
fn along_run(run: &mut [f32], ends: [bool; 2], sign: f32, envelope: &mut Vec<Parabola>) {
    envelope.clear();
    for line in 0..=run.len() {
        let beside = |cell: Option<&f32>, is_other| match cell {
            Some(&distance) => distance,
            None if is_other => 0.0,
            None => f32::MAX,
        };
        let nearer =
            beside(run.get(line.wrapping_sub(1)), ends[0]).min(beside(run.get(line), ends[1]));
        let (place, height) = (line as f64, f64::from(nearer).powi(2));
        let mut start = f64::NEG_INFINITY;
        while let Some(last) = envelope.last() {
            start = 0.5 * ((height - last.height) / (place - last.place) + place + last.place);
            if start > last.start {
                break;
            }
            envelope.pop();
        }
        envelope.push(Parabola { place, height, start });
    }
    let mut lowest = 0;
    for (cell, distance) in run.iter_mut().enumerate() {
        let centre = cell as f64 + 0.5;
        while envelope.get(lowest + 1).is_some_and(|next| next.start < centre) {
            lowest += 1;
        }
        let Parabola { place, height, .. } = envelope[lowest];
        *distance = sign * distance.min((((centre - place).powi(2) + height) as f32).sqrt());
    }
}
