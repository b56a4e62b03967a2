//! The cheapest ways across a field of prices, by fast marching (Sethian, 1996).

use crate::common::interrupt;

/// The highest price of a cell, short of infinity. The lowest is 1.
pub const HIGHEST_PRICE: f64 = 30.0;
/// Lengths that agree to this share of a cell are settled in any order, which makes the work linear.
/// That changes them by about a millionth.
const BUCKET_WIDTH: f64 = 1.0 / 16.0;
/// They span more than a step, or a seed's way, can cost.
const BUCKETS: usize = 1024;

/// The cells that have a length but are not settled, in a ring of buckets.
struct Front {
    buckets: Vec<Vec<u32>>,
    nearest: usize,
    count: usize,
}

fn bucket(length: f64) -> usize {
    (length / BUCKET_WIDTH) as i64 as usize
}

impl Front {
    fn push(&mut self, cell: usize, length: f64) {
        self.buckets[bucket(length).max(self.nearest) % BUCKETS].push(cell as u32);
        self.count += 1;
    }

    fn pop(&mut self) -> Option<usize> {
        self.count = self.count.checked_sub(1)?;
        loop {
            match self.buckets[self.nearest % BUCKETS].pop() {
                Some(cell) => return Some(cell as usize),
                None => self.nearest += 1,
            }
        }
    }
}

/// Solves |∇T| = price outward from the seeds, each a cell and its distance from the source, which
/// is under 2. All is in cells, and the outermost ones must have an infinite price. What cannot be
/// reached stays infinite. It uses up the prices.
pub fn march(
    width: usize,
    prices: &mut [f32],
    seeds: impl Iterator<Item = (usize, f64)>,
) -> Vec<f64> {
    // Sums of 10⁴ steps and more would drift in f32.
    let mut lengths = vec![f64::INFINITY; prices.len()];
    let mut front = Front { buckets: vec![vec![]; BUCKETS], nearest: 0, count: 0 };
    for (cell, apart) in seeds.filter(|(cell, _)| prices[*cell].is_finite()) {
        lengths[cell] = apart * f64::from(prices[cell]);
        front.push(cell, lengths[cell]);
    }
    // No length is NaN, which `f64::min` would spend time on.
    let lower = |a: f64, b: f64| if a < b { a } else { b };
    while let Some(cell) = front.pop() {
        if cell.is_multiple_of(4099) && interrupt::is_requested() {
            break;
        }
        // A settled cell is closed, as a wall is.
        if std::mem::replace(&mut prices[cell], f32::INFINITY) == f32::INFINITY {
            continue;
        }
        for next in [cell - 1, cell + 1, cell - width, cell + width] {
            let price = f64::from(prices[next]);
            if price == f64::INFINITY {
                continue;
            }
            let [a, b] = [1, width].map(|by| lower(lengths[next - by], lengths[next + by]));
            // From a gap of one price on, this is the lower neighbour's length plus the price.
            let gap = lower((a - b).abs(), price);
            let length = lower(a, b) + (gap + (2.0 * price * price - gap * gap).sqrt()) / 2.0;
            let before = lengths[next];
            lengths[next] = lower(before, length);
            if bucket(length) < bucket(before) {
                front.push(next, length);
            }
        }
    }
    lengths
}
