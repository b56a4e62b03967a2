//! The length of the best way to a goal from everywhere on a map: the Bellman limit of a first-exit
//! problem, solved by fast marching.

use std::f32::consts::SQRT_2;

use super::DistanceField;
use super::frame::Frame;
use super::marching::{HIGHEST_PRICE, march};
use crate::common::interrupt;
use crate::error::{Error, Result, require_finite, require_memory, require_not_negative};
use crate::{Data, Expr, Grid, Outside};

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
        require_memory("the cost-to-go", frame.size[0] * frame.size[1], 20)?;

        let price = |cell: usize| match field.of_cell(cell) - needed {
            ..0.0 => f32::INFINITY,
            gap => (berth / (gap + f64::EPSILON)).clamp(1.0, HIGHEST_PRICE) as f32,
        };
        // A closed border spares the marching all tests for the edge.
        let [width, height] = frame.size;
        let bordered = |cell: usize| cell + 2 * (cell / width) + width + 3;
        let rows = || (0..height).map(|row| (row * width, bordered(row * width)));
        let mut prices = vec![f32::INFINITY; (width + 2) * (height + 2)];
        for (first, start) in rows() {
            (first..).zip(&mut prices[start..][..width]).for_each(|(cell, own)| *own = price(cell));
        }
        let seeds =
            frame.around(goal).map(|(cell, apart)| (bordered(cell), apart / frame.resolution));
        let marched = march(width + 2, &mut prices, seeds);
        interrupt::check()?;
        let mut lengths = Vec::with_capacity(width * height);
        for (_, start) in rows() {
            lengths.extend(marched[start..][..width].iter().map(|&length| length as f32));
        }
        drop(marched);
        let is_reached: Vec<_> = lengths.iter().map(|length| length.is_finite()).collect();
        if !is_reached.contains(&true) {
            return Err(Error::Blocked(format!("the goal {goal:?} is too far off the map")));
        }
        extend(width, &mut lengths, prices);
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
        // A robot that only just fits may be a cell away from any place that the way passes.
        let [i, j] = self.frame.to_cells(point);
        let around = [-1.0, 0.0, 1.0].map(|up| [-1.0, 0.0, 1.0].map(|across| [i + across, j + up]));
        let mut cells = around.as_flattened().iter().filter_map(|&at| self.frame.index(at));
        cells.any(|cell| self.is_reached[cell])
    }
}

/// Gives each infinite cell the length at the nearest finite one, plus a slope, in two chamfer
/// sweeps. Taking the *cheapest* finite one would let the far side of a wall show through.
fn extend(width: usize, lengths: &mut [f32], mut depths: Vec<f32>) {
    let count = lengths.len();
    depths.truncate(count);
    for (depth, length) in depths.iter_mut().zip(&*lengths) {
        *depth = if length.is_finite() { 0.0 } else { f32::INFINITY };
    }
    // Reversing the lists turns the map by half a turn, so one sweep serves both ways.
    for _ in 0..2 {
        for row in (0..count).step_by(width) {
            for (column, cell) in (row..row + width).enumerate() {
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
        }
        lengths.reverse();
        depths.reverse();
    }
}
