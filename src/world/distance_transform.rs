//! Exact distances between cells, in time linear in their number (Felzenszwalb and Huttenlocher,
//! 2012), measured to the edges of cells and not to their centres.

use crate::common::pool;

/// For each cell's centre, the distance in cells to the nearest cell of the other kind. It is
/// negative in blocked cells, and at most `reach` in size.
pub fn signed_distances(width: usize, blocked: &[bool], reach: f32) -> Vec<f32> {
    // First within each column, upward and then downward.
    let mut distances = vec![reach; blocked.len()];
    let mut relax = |row: usize, beside: usize| {
        let spans = [row, beside].map(|row| row * width..(row + 1) * width);
        let kinds = blocked[spans[0].clone()].iter().zip(&blocked[spans[1].clone()]);
        let [own, other] = distances.get_disjoint_mut(spans).expect("they are two rows");
        for ((own, other), (kind, other_kind)) in own.iter_mut().zip(&*other).zip(kinds) {
            *own = own.min(if kind == other_kind { other + 1.0 } else { 0.5 });
        }
    };
    let height = blocked.len() / width;
    (1..height).for_each(|row| relax(row, row - 1));
    (1..height).rev().for_each(|row| relax(row - 1, row));

    let band = width * 32;
    pool::for_each(distances.chunks_mut(band).zip(blocked.chunks(band)), |(distances, blocked)| {
        let mut envelope = vec![];
        for (row, kinds) in distances.chunks_mut(width).zip(blocked.chunks(width)) {
            let mut first = 0;
            for run in kinds.chunk_by(|a, b| a == b) {
                let ends = [first > 0, first + run.len() < width];
                let sign = if run[0] { -1.0 } else { 1.0 };
                let own = &mut row[first..][..run.len()];
                lower_envelope(own, ends, reach, &mut envelope);
                lower_to(&envelope, own, sign);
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

/// From the distances within columns of a run of cells of one kind in a row. `ends` says whether the
/// other kind lies before it, and after it.
fn lower_envelope(run: &[f32], ends: [bool; 2], reach: f32, envelope: &mut Vec<Parabola>) {
    envelope.clear();
    for line in 0..=run.len() {
        let beside = |cell: Option<&f32>, is_other| match cell {
            Some(&distance) => distance,
            None if is_other => 0.0,
            None => f32::MAX,
        };
        let nearer =
            beside(run.get(line.wrapping_sub(1)), ends[0]).min(beside(run.get(line), ends[1]));
        if nearer >= reach {
            continue;
        }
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
}

/// Turns a run's distances within columns into distances in the plane.
fn lower_to(envelope: &[Parabola], run: &mut [f32], sign: f32) {
    if envelope.is_empty() {
        return run.iter_mut().for_each(|distance| *distance *= sign);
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
