//! The table behind a look-up node.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use half::f16;

use crate::error::{
    Result, require, require_count, require_memory, require_size, require_within, reserve,
};
use crate::limits;

/// Patches remembered. A device that has missed more is sent the whole table.
const PATCH_HISTORY: usize = 64;

/// What a back end must know of a table to compile a look-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Format {
    /// Interpolates between the cells at whole coordinates; otherwise takes the cell at the floor.
    pub linear: bool,
    pub half: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Storage {
    Single(Vec<f32>),
    Half(Vec<f16>),
}

/// Values in up to three dimensions, x fastest. Zeros follow the last cell, so that interpolation
/// may read every cell's upper neighbours, which at an edge weigh nothing.
#[derive(Clone, Debug)]
pub(crate) struct Cells {
    size: [usize; 3],
    axes: usize,
    storage: Storage,
    has_walls: bool,
    /// The least value that any cell has had, before its rounding to f16.
    least: f32,
    /// Unique to these contents, across all tables.
    version: u64,
    /// For each recent patch, the version before it and the cells that it touched.
    patches: VecDeque<(u64, Range<usize>)>,
}

fn new_version() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

fn extend(values: &[usize], fill: usize) -> [usize; 3] {
    std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(fill))
}

fn least_of(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::INFINITY, f32::min)
}

/// Checks cell values, and tells whether any is a wall.
fn check(values: &[f32], half: bool) -> Result<bool> {
    let largest = if half { f16::MAX.to_f32() } else { f32::MAX / 2.0 };
    let rule = if half { "+inf or within ±65504 for f16" } else { "+inf or within ±1.7e38" };
    let is_bad = |&value: &f32| !((value.abs() <= largest) | (value == f32::INFINITY));
    // Without an early exit, this runs on vectors.
    let (any_bad, has_walls) = (values.iter()).fold((false, false), |(bad, wall), value| {
        (bad | is_bad(value), wall | (*value == f32::INFINITY))
    });
    if let Some(at) = any_bad.then(|| values.iter().position(is_bad)).flatten() {
        require(false, format_args!("grid cell {at}"), rule, values[at])?;
    }
    Ok(has_walls)
}

impl Cells {
    pub fn new(size: &[usize], mut values: Vec<f32>) -> Result<Self> {
        let axes = size.len();
        require_count("the number of a grid's axes", 3, axes)?;
        size.iter().try_for_each(|&n| require_count("a grid's side", limits::GRID_SIDE, n))?;
        let count = size.iter().fold(1, |count: usize, &side| count.saturating_mul(side));
        require_within("the number of a grid's cells", limits::GRID_CELLS, count)?;
        require_size("the grid's list of cells", count, values.len())?;
        let (has_walls, least) = (check(&values, false)?, least_of(&values));
        let size = extend(size, 1);
        let reach: usize = [1, size[0], size[0] * size[1]][..axes].iter().sum();
        // An even length makes f16 cells fill whole 32-bit words.
        let padded = (count + reach).next_multiple_of(2);
        reserve("the grid", &mut values, padded - count)?;
        values.resize(padded, 0.0);
        let storage = Storage::Single(values);
        Ok(Self {
            size,
            axes,
            storage,
            has_walls,
            least,
            version: new_version(),
            patches: [].into(),
        })
    }

    pub fn to_half(&self) -> Result<Self> {
        let Storage::Single(values) = &self.storage else { return Ok(self.clone()) };
        check(values, true)?;
        require_memory("the grid", values.len(), size_of::<f16>())?;
        let storage = Storage::Half(values.iter().copied().map(f16::from_f32).collect());
        Ok(Self { storage, version: new_version(), patches: [].into(), ..*self })
    }

    pub fn size(&self) -> &[usize] {
        &self.size[..self.axes]
    }

    pub fn strides(&self) -> [usize; 3] {
        [1, self.size[0], self.size[0] * self.size[1]]
    }

    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.storage {
            Storage::Single(cells) => bytemuck::cast_slice(cells),
            Storage::Half(cells) => bytemuck::cast_slice(cells),
        }
    }

    pub fn is_half(&self) -> bool {
        matches!(self.storage, Storage::Half(_))
    }

    pub fn has_walls(&self) -> bool {
        self.has_walls
    }

    /// No look-up gives less than this.
    pub fn least(&self) -> f64 {
        if self.is_half() { f16::from_f32(self.least).into() } else { self.least.into() }
    }

    /// Checks the arguments of [`Self::patch`], and tells whether the patch has walls.
    pub fn check_patch(&self, corner: &[usize], size: &[usize], values: &[f32]) -> Result<bool> {
        require_size("the patch's corner", self.axes, corner.len())?;
        require_size("the patch's size", self.axes, size.len())?;
        for axis in 0..self.axes {
            require_count("a patch's side", limits::GRID_SIDE, size[axis])?;
            let end = corner[axis].saturating_add(size[axis]);
            require_within("the patch's far edge", self.size[axis], end)?;
        }
        require_size("the patch's list of cells", size.iter().product(), values.len())?;
        check(values, self.is_half())
    }

    /// Overwrites a box of cells that has passed [`Self::check_patch`].
    pub fn patch(&mut self, corner: &[usize], size: &[usize], values: &[f32]) {
        let ([x, y, z], [width, height, _]) = (extend(corner, 0), extend(size, 1));
        let [_, row, plane] = self.strides();
        let start = |line: usize| x + (y + line % height) * row + (z + line / height) * plane;
        for (line, values) in values.chunks(width).enumerate() {
            let span = start(line)..start(line) + width;
            match &mut self.storage {
                Storage::Single(cells) => cells[span].copy_from_slice(values),
                Storage::Half(cells) => {
                    half::slice::HalfFloatSliceExt::convert_from_f32_slice(&mut cells[span], values)
                }
            }
        }
        self.has_walls |= values.contains(&f32::INFINITY);
        self.least = self.least.min(least_of(values));
        if self.patches.len() == PATCH_HISTORY {
            self.patches.pop_front();
        }
        self.patches.push_back((self.version, start(0)..start(values.len() / width - 1) + width));
        self.version = new_version();
    }

    #[inline]
    pub fn cell(&self, index: usize) -> f64 {
        match &self.storage {
            Storage::Single(cells) => cells[index].into(),
            Storage::Half(cells) => cells[index].into(),
        }
    }

    /// The value at coordinates in cells, which are clamped to the table. NaN gives NaN.
    pub fn lookup(&self, linear: bool, coordinates: &[f64]) -> f64 {
        let (mut base, mut fractions, strides) = (0, [0.0; 3], self.strides());
        for (axis, coordinate) in coordinates.iter().enumerate() {
            if coordinate.is_nan() {
                return f64::NAN;
            }
            let clamped = coordinate.clamp(0.0, (self.size[axis] - 1) as f64);
            base += clamped as usize * strides[axis];
            fractions[axis] = clamped.fract();
        }
        if !linear {
            return self.cell(base);
        }
        let term = |corner: usize| {
            let (mut index, mut weight) = (base, 1.0);
            for axis in 0..self.axes {
                let upper = corner >> axis & 1;
                index += upper * strides[axis];
                weight *= [1.0 - fractions[axis], fractions[axis]][upper];
            }
            weight * self.cell(index)
        };
        (0..1 << self.axes).map(term).sum()
    }
}

/// What a device needs to keep its copy current.
#[cfg(feature = "gpu")]
impl Cells {
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Ranges of whole words, in bytes, that cover every change since `version`.
    pub fn changes_since(&self, version: u64) -> impl Iterator<Item = Range<usize>> {
        let first = self.patches.iter().position(|(before, _)| *before == version);
        let whole = (first.is_none() && version != self.version).then(|| 0..self.bytes().len());
        let width = if self.is_half() { 2 } else { 4 };
        (self.patches.iter().skip(first.unwrap_or(usize::MAX)))
            .map(move |(_, at)| at.start * width / 4 * 4..(at.end * width).next_multiple_of(4))
            .chain(whole)
    }
}

impl PartialEq for Cells {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version
            || (self.size() == other.size() && self.storage == other.storage)
    }
}

#[cfg(all(test, feature = "gpu"))]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_sent_only_what_it_has_missed() {
        let mut cells = Cells::new(&[10, 10], vec![0.0; 100]).unwrap();
        let missed = |cells: &Cells, version| -> Vec<_> {
            cells.changes_since(version).map(|bytes| (bytes.start, bytes.end)).collect()
        };
        let first = cells.version();
        assert_eq!(missed(&cells, first), []);

        cells.patch(&[2, 3], &[2, 2], &[1.0; 4]);
        assert_eq!(missed(&cells, first), [(32 * 4, 44 * 4)]);
        assert_eq!(missed(&cells, cells.version()), []);

        (0..PATCH_HISTORY).for_each(|_| cells.patch(&[0, 0], &[1, 1], &[2.0]));
        assert_eq!(missed(&cells, first), [(0, cells.bytes().len())]);
    }
}
