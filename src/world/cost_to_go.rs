//! The length of the best way to a goal from everywhere on a map: the Bellman limit of a first-exit
//! problem, solved by fast marching (Sethian, 1996).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f32::consts::SQRT_2;

use super::DistanceField;
use super::frame::Frame;
use crate::common::interrupt;
use crate::error::{Error, Result, require_finite, require_not_negative};
use crate::{Data, Expr, Grid, Outside};

/// The most that a metre costs, in metres of open floor.
const COST_AT_WALL: f64 = 30.0;
/// How fast the cost rises into an obstacle, away from the nearest place that the robot can reach.
const SLOPE_INSIDE: f32 = 4.0;

/// For every point of a map, the length of the best way from there to a goal. As a cost, it leads a
/// robot out of dead ends that are deeper than its horizon.
///
/// It is finite everywhere. Where the robot cannot be, it rises from the nearest place that it can
/// reach, so it never leaks through a wall.
#[derive(Clone, Debug)]
pub struct CostToGo {
    grid: Grid<2>,
    frame: Frame,
    is_reached: Vec<bool>,
}

impl CostToGo {
    /// For a robot whose centre stays `radius` from all obstacles. Where its gap to them is
    /// less than `berth`, a metre counts as berth/gap metres, up to 30. So the way keeps clear where
    /// there is room, and squeezes through only to save a long way round.
    pub fn new(
        name: &str,
        field: &DistanceField,
        goal: [f64; 2],
        radius: f64,
        berth: f64,
    ) -> Result<Self> {
        require_finite("the goal", &goal)?;
        require_not_negative("the radius", radius)?;
        require_not_negative("the berth", berth)?;
        let (frame, needed) = (field.frame, field.needed_by(radius));
        field.require_room("the goal", goal, radius)?;

        let price = |cell: usize| match field.of_cell(cell) - needed {
            ..0.0 => f32::INFINITY,
            gap => (berth / (gap + f64::EPSILON)).clamp(1.0, COST_AT_WALL) as f32,
        };
        let prices: Vec<_> = (0..frame.size[0] * frame.size[1]).map(price).collect();
        let seeds =
            frame.around(goal).map(|(cell, apart)| (cell, (apart / frame.resolution) as f32));
        let mut lengths = march(frame.size[0], &prices, seeds);
        interrupt::check()?;
        let is_reached: Vec<_> = lengths.iter().map(|length| length.is_finite()).collect();
        if !is_reached.contains(&true) {
            return Err(Error::Blocked(format!("the goal {goal:?} is too far off the map")));
        }
        extend(frame.size[0], &mut lengths, prices);
        lengths.iter_mut().for_each(|length| *length *= frame.resolution as f32);
        Ok(Self { grid: frame.grid(name, lengths, Outside::Edge)?, frame, is_reached })
    }

    /// Replaces the cost-to-go of the same name in a controller, as for a new goal or a new map.
    pub fn send(&self, data: &mut Data) -> Result<()> {
        data.set_grid(&self.grid)
    }

    /// The cost in metres from a point, inside a model's closure.
    pub fn at(&self, point: [Expr; 2]) -> Expr {
        self.grid.at(point)
    }

    /// The cost in metres from a point, outside any model.
    pub fn value(&self, point: [f64; 2]) -> f64 {
        self.grid.value(point)
    }

    /// Whether any way leads from a point to the goal.
    pub fn is_reachable_from(&self, point: [f64; 2]) -> bool {
        self.frame.around(point).any(|(cell, _)| self.is_reached[cell])
    }
}

/// The cells before and after one along each axis, where the map has them.
fn neighbours(cell: usize, width: usize, count: usize) -> [[Option<usize>; 2]; 2] {
    let column = cell % width;
    [
        [(column > 0).then(|| cell - 1), (column + 1 < width).then_some(cell + 1)],
        [cell.checked_sub(width), (cell + width < count).then_some(cell + width)],
    ]
}

/// Solves |∇T| = price outward from the seeds, in cells. What cannot be reached stays infinite.
fn march(width: usize, prices: &[f32], seeds: impl Iterator<Item = (usize, f32)>) -> Vec<f32> {
    // Sums of 10⁴ steps and more would drift in f32.
    let mut lengths = vec![f64::INFINITY; prices.len()];
    let mut is_open: Vec<_> = prices.iter().map(|price| price.is_finite()).collect();
    // Positive floats order as their bits do, so a length and a cell make one integer.
    let entry = |cell: usize, length: f64| {
        Reverse(u64::from((length as f32).to_bits()) << 32 | cell as u64)
    };
    let mut front = BinaryHeap::new();
    for (cell, apart) in seeds.filter(|(cell, _)| is_open[*cell]) {
        lengths[cell] = (apart * prices[cell]).into();
        front.push(entry(cell, lengths[cell]));
    }
    while let Some(Reverse(nearest)) = front.pop() {
        let cell = nearest as u32 as usize;
        if cell.is_multiple_of(4099) && interrupt::is_requested() {
            break;
        }
        if !std::mem::take(&mut is_open[cell]) {
            continue;
        }
        let beside = neighbours(cell, width, prices.len()).into_iter().flatten().flatten();
        for next in beside.filter(|&next| is_open[next]) {
            let settled = |cell: Option<usize>| {
                cell.filter(|&cell| !is_open[cell]).map_or(f64::INFINITY, |cell| lengths[cell])
            };
            let [a, b] = neighbours(next, width, prices.len())
                .map(|[before, after]| settled(before).min(settled(after)));
            let price = f64::from(prices[next]);
            let length = match (a - b).abs() {
                gap if gap < price => (a + b + (2.0 * price * price - gap * gap).sqrt()) / 2.0,
                _ => a.min(b) + price,
            };
            if length < lengths[next] {
                lengths[next] = length;
                front.push(entry(next, length));
            }
        }
    }
    lengths.into_iter().map(|length| length as f32).collect()
}

/// Gives each infinite cell the length at the nearest finite one, plus a slope, in two chamfer
/// sweeps. Taking the *cheapest* finite one would let the far side of a wall show through.
fn extend(width: usize, lengths: &mut [f32], mut depths: Vec<f32>) {
    let count = lengths.len();
    for (depth, length) in depths.iter_mut().zip(&*lengths) {
        *depth = if length.is_finite() { 0.0 } else { f32::INFINITY };
    }
    // Reversing the lists turns the map by half a turn, so one sweep serves both ways.
    for _ in 0..2 {
        for (row, column) in
            (0..count).step_by(width).flat_map(|row| (0..width).map(move |i| (row, i)))
        {
            let cell = row + column;
            if depths[cell] == 0.0 {
                continue;
            }
            for (exists, back, step) in [
                (column > 0, 1, 1.0),
                (row > 0, width, 1.0),
                (row > 0 && column > 0, width + 1, SQRT_2),
                (row > 0 && column + 1 < width, width - 1, SQRT_2),
            ] {
                if exists && depths[cell - back] + step < depths[cell] {
                    depths[cell] = depths[cell - back] + step;
                    lengths[cell] = lengths[cell - back] + SLOPE_INSIDE * step;
                }
            }
        }
        lengths.reverse();
        depths.reverse();
    }
}
