//! The distance to the nearest obstacle of a map.

use std::array::from_fn;
use std::ops::Range;

use super::Map;
use super::distance_transform::signed_distances;
use super::frame::Frame;
use super::map::{check_cells, check_size};
use crate::error::{Result, require, require_memory, require_positive, require_within};
use crate::graph::{Role, Value, declare};
use crate::{Data, Expr, Grid, Outside, limits};

/// The occupancy from which a cell is as likely a wall as not.
const EVEN_ODDS: i8 = 50;
/// Where space off the map is an obstacle, distances into it are kept for this many cells.
const BLOCKED_BORDER: usize = 32;

/// What counts as an obstacle in a [`Map`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Obstacles {
    /// Cells of this occupancy or more. The default is 50, where a wall is as likely as not. Give
    /// 100 for a costmap that is already inflated.
    pub threshold: i8,
    /// Whether unknown cells do, as by default.
    pub unknown: bool,
    /// Whether all space off the map does, as by default.
    pub off_map: bool,
    /// The largest distance that is told apart, by default 3 m. It must exceed the robot's radius.
    /// A patch's work grows with it.
    pub reach: f64,
}

impl Default for Obstacles {
    fn default() -> Self {
        Self { threshold: EVEN_ODDS, unknown: true, off_map: true, reach: 3.0 }
    }
}

impl Obstacles {
    fn include(self, cell: i8) -> bool {
        if cell == Map::UNKNOWN { self.unknown } else { cell >= self.threshold }
    }

    /// Refuses a mask of zeros and ones, or labels of one digit, whose walls would be a few percent
    /// occupied and so free.
    fn check_not_mask(self, cells: &[i8]) -> Result<()> {
        let rule =
            "100 for a wall (or give a threshold: 1 if the ones are walls, 100 if they are 1%)";
        let highest = cells.iter().copied().max().unwrap_or(0);
        let is_mask = self.threshold == EVEN_ODDS && highest < 10 && cells.contains(&1);
        require(!is_mask, "the highest cell", rule, highest)
    }

    /// The reach in cells. On a coarse map it must still span an interpolation.
    fn cells(self, resolution: f64) -> usize {
        (self.reach / resolution).ceil().clamp(4.0, limits::GRID_SIDE as f64) as usize
    }
}

/// The signed distance to the nearest obstacle of a [`Map`], negative inside one. It is exact at
/// the centres of cells, and interpolated between them. Space off the map is an obstacle like any
/// other, unless it is free.
#[derive(Clone, Debug)]
pub struct DistanceField {
    grid: Grid<2>,
    /// The map and a border round it, which is as wide as the reach if it is free.
    pub(super) frame: Frame,
    pub(super) border: usize,
    /// Whether the map has shown a cell between free and occupied, so that a 1 is no surprise.
    has_chances: bool,
    pub(super) obstacles: Obstacles,
}

/// A box of cells, as a range along each axis.
type Window = [Range<usize>; 2];

fn cells_of([across, up]: &Window) -> impl Iterator<Item = [usize; 2]> {
    up.clone().flat_map(|j| across.clone().map(move |i| [i, j]))
}

/// Where a cell is in the list of a window's cells.
fn offset([across, up]: &Window, [i, j]: [usize; 2]) -> usize {
    (j - up.start) * across.len() + i - across.start
}

/// Sets which of a window's cells are blocked, within a `part` that has these occupancies.
fn mark(blocked: &mut [bool], window: &Window, part: &Window, cells: &[i8], obstacles: Obstacles) {
    for (row, j) in cells.chunks(part[0].len()).zip(part[1].clone()) {
        let marks = blocked[offset(window, [part[0].start, j])..].iter_mut();
        marks.zip(row).for_each(|(mark, &cell)| *mark = obstacles.include(cell));
    }
}

fn has_chances(cells: &[i8]) -> bool {
    cells.iter().any(|cell| (2..Map::OCCUPIED).contains(cell))
}

/// The distances in metres in a window of a frame, from which of its cells are blocked.
fn measure(frame: Frame, obstacles: Obstacles, window: &Window, blocked: &[bool]) -> Vec<f32> {
    let reach = obstacles.cells(frame.resolution) as f32;
    let mut distances = signed_distances(window[0].len(), blocked, reach);
    let from_edge = |axis: usize, cell: usize| {
        if obstacles.off_map { cell.min(frame.size[axis] - 1 - cell) as f32 + 0.5 } else { reach }
    };
    let columns: Vec<_> = window[0].clone().map(|i| from_edge(0, i)).collect();
    for (row, j) in distances.chunks_mut(columns.len()).zip(window[1].clone()) {
        let own = from_edge(1, j);
        for (distance, column) in row.iter_mut().zip(&columns) {
            *distance = distance.min(column.min(own)) * frame.resolution as f32;
        }
    }
    distances
}

impl DistanceField {
    /// With occupied cells, unknown cells and all space off the map as obstacles.
    pub fn new(name: &str, map: &Map) -> Result<Self> {
        Self::with(name, map, Obstacles::default())
    }

    /// With these obstacles.
    pub fn with(name: &str, map: &Map, obstacles: Obstacles) -> Result<Self> {
        let Obstacles { threshold, off_map, .. } = obstacles;
        require((1..=100).contains(&threshold), "the threshold", "from 1 to 100", threshold)?;
        require_positive("the reach", obstacles.reach)?;
        obstacles.check_not_mask(map.cells())?;
        let reach = obstacles.cells(map.resolution());
        let border = match off_map {
            false => reach,
            true if check_size(map.frame.padded(BLOCKED_BORDER).size).is_err() => 0,
            true => reach.min(BLOCKED_BORDER),
        };
        let frame = map.frame.padded(border);
        check_size(frame.size)?;
        require_memory("the distance field", frame.size[0] * frame.size[1], 12)?;

        let whole = frame.size.map(|side| 0..side);
        let mut blocked = vec![off_map; frame.size[0] * frame.size[1]];
        mark(&mut blocked, &whole, &map.size().map(|n| border..border + n), map.cells(), obstacles);
        let furthest = reach as f64 * frame.resolution;
        let outside = Outside::Value(if off_map { -furthest } else { furthest });
        let grid = frame.grid(name, measure(frame, obstacles, &whole, &blocked), outside)?;
        Ok(Self { grid, frame, border, has_chances: has_chances(map.cells()), obstacles })
    }

    /// Replaces the field of the same name in a controller, sampler or simulator.
    pub fn send(&self, data: &mut Data) -> Result<()> {
        data.set_grid(&self.grid)?;
        data.set_parameter(&self.resolution_name(), [self.frame.resolution])
    }

    /// Gives a box of the map's cells new occupancies, here and in `data`, which must hold this
    /// field as it is now. Only the distances within reach of the box are measured again.
    pub fn patch(
        &mut self,
        data: &mut Data,
        corner: [usize; 2],
        size: [usize; 2],
        cells: &[i8],
    ) -> Result<()> {
        check_cells(size, cells)?;
        if !self.has_chances {
            self.obstacles.check_not_mask(cells)?;
        }
        let (frame, border) = (self.frame, self.border);
        for axis in 0..2 {
            let end = corner[axis].saturating_add(size[axis]);
            require_within("the patch's far edge", frame.size[axis] - 2 * border, end)?;
        }
        let reach = self.obstacles.cells(frame.resolution);
        let [patch, changed, seen] = [0, reach, 2 * reach].map(|by| -> Window {
            from_fn(|axis| {
                let start = corner[axis] + border;
                start.saturating_sub(by)..(start + size[axis] + by).min(frame.size[axis])
            })
        });
        let was_blocked = |[i, j]: [usize; 2]| self.of_cell(j * frame.size[0] + i) < 0.0;
        let mut blocked: Vec<_> = cells_of(&seen).map(was_blocked).collect();
        mark(&mut blocked, &seen, &patch, cells, self.obstacles);
        let distances = measure(frame, self.obstacles, &seen, &blocked);
        let values: Vec<_> = cells_of(&changed).map(|at| distances[offset(&seen, at)]).collect();
        let corner = changed.clone().map(|span| span.start);
        let size = changed.map(|span| span.len());
        data.patch_grid(self.grid.name(), corner, size, &values)?;
        self.grid.cells_mut().patch(&corner, &size, &values);
        self.has_chances |= has_chances(cells);
        Ok(())
    }

    /// The distance at a point, inside a model's closure.
    pub fn at(&self, point: [Expr; 2]) -> Expr {
        // Declared here too, so that `send` finds it in any model that reads the field.
        self.resolution(0.0);
        self.grid.at(point)
    }

    /// The distance at a point, outside any model.
    pub fn value(&self, point: [f64; 2]) -> f64 {
        self.grid.value(point)
    }

    /// What the field must read for a disc at rest to be clear. Interpolating between cells of width
    /// h overstates a squared distance by at most h²/2.
    pub(super) fn needed_by(&self, radius: f64) -> f64 {
        radius.hypot(self.frame.resolution / 2f64.sqrt())
    }

    /// The width of a cell, in the open trace. It fails the trace if the field does not reach as
    /// far as `radius`.
    pub(super) fn resolution(&self, radius: f64) -> Expr {
        let resolution = self.frame.resolution;
        let rule = "above the robot's radius";
        let reach = self.obstacles.cells(resolution) as f64 * resolution;
        let fits =
            require(self.needed_by(radius) < reach, "the distance field's reach", rule, reach);
        let value = fits.map(|()| Value::Numbers(vec![resolution]));
        declare(Role::Parameter, &self.resolution_name(), value).number(0)
    }

    fn resolution_name(&self) -> String {
        format!("{}.resolution", self.grid.name())
    }

    pub(super) fn of_cell(&self, index: usize) -> f64 {
        self.grid.cells().cell(index)
    }
}
