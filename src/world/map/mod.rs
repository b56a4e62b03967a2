//! Occupancy maps.

mod pixels;
mod yaml;

use std::iter::repeat_n;
use std::path::{Path, PathBuf};

use self::yaml::Header;
use super::frame::Frame;
use super::polygon::require_point;
use crate::error::{
    Error, Result, require, require_finite, require_memory, require_size, require_within,
};
use crate::{Grid, Outside, limits};

/// An occupancy map, laid out as ROS's `OccupancyGrid` is: x varies fastest, and the first cell is
/// the lower left one. A cell is from [`FREE`](Self::FREE) to [`OCCUPIED`](Self::OCCUPIED), or
/// [`UNKNOWN`](Self::UNKNOWN).
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    pub(super) frame: Frame,
    cells: Vec<i8>,
}

pub(super) fn check_size(size: [usize; 2]) -> Result<()> {
    require(!size.contains(&0), "the map's size", "at least 1 × 1", format_args!("{size:?}"))?;
    require_within("a map's side", limits::GRID_SIDE, size[0].max(size[1]))?;
    require_within("the number of a map's cells", limits::GRID_CELLS, size[0] * size[1])
}

pub(super) fn check_cells(size: [usize; 2], cells: &[i8]) -> Result<()> {
    check_size(size)?;
    require_size("the map's list of cells", size[0] * size[1], cells.len())?;
    let Some(at) = cells.iter().position(|cell| !(-1..=100).contains(cell)) else { return Ok(()) };
    require(false, format_args!("map cell {at}"), "from 0 to 100, or -1", cells[at])
}

impl Map {
    /// A cell that is certainly free.
    pub const FREE: i8 = 0;
    /// A cell that is certainly occupied.
    pub const OCCUPIED: i8 = 100;
    /// A cell that has not been seen.
    pub const UNKNOWN: i8 = -1;

    /// From the width and the height in cells, the width of a cell, the pose of the first cell's
    /// outer corner, and the cells.
    pub fn new(
        size: [usize; 2],
        resolution: f64,
        origin: [f64; 3],
        cells: Vec<i8>,
    ) -> Result<Self> {
        let is_sane = (1e-4..=1e4).contains(&resolution);
        require(is_sane, "the resolution", "from 0.0001 to 10000 m", resolution)?;
        require_finite("the origin", &origin)?;
        require_point("the origin", [origin[0], origin[1]])?;
        check_cells(size, &cells)?;
        Ok(Self { frame: Frame { size, resolution, origin }, cells })
    }

    /// Reads a map_server YAML file and the image that it names, as Nav2 does from Jazzy on. The
    /// image is PGM or another PNM, PNG, BMP, JPEG, TIFF, GIF, WebP or TGA.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let Header { image, resolution, origin, shading } = Header::load(path.as_ref())?;
        let unreadable = |cause| format!("cannot read its image {}: {cause}", image.display());
        let pixels = pixels::read(&image, &shading).map_err(unreadable);
        let map = pixels.and_then(|(size, cells)| {
            Self::new(size, resolution, origin, cells).map_err(|error| error.to_string())
        });
        map.map_err(|problem| Error::File { path: path.as_ref().into(), problem })
    }

    /// The image that a map_server YAML file names.
    pub fn image_of(path: impl AsRef<Path>) -> Result<PathBuf> {
        Ok(Header::load(path.as_ref())?.image)
    }

    /// The width and the height, in cells.
    pub fn size(&self) -> [usize; 2] {
        self.frame.size
    }

    /// The width of a cell.
    pub fn resolution(&self) -> f64 {
        self.frame.resolution
    }

    /// The pose of the first cell's outer corner.
    pub fn origin(&self) -> [f64; 3] {
        self.frame.origin
    }

    /// All cells.
    pub fn cells(&self) -> &[i8] {
        &self.cells
    }

    /// The cell that holds a point, unless that is off the map.
    pub fn cell_at(&self, point: [f64; 2]) -> Option<i8> {
        self.frame.index(self.frame.to_cells(point)).map(|index| self.cells[index])
    }

    /// The point that lies this many cells across and up from the origin.
    pub fn point(&self, cells: [f64; 2]) -> [f64; 2] {
        self.frame.to_world(cells)
    }

    /// The same map with each cell cut into `parts` × `parts`. Distances and a cost-to-go are only
    /// as fine as the cells, so cut those that are wider than a quarter of the robot's radius.
    pub fn subdivided(&self, parts: usize) -> Result<Self> {
        let size = self.size().map(|side| side.saturating_mul(parts));
        check_size(size)?;
        // With a caller's copy.
        require_memory("the map", size[0] * size[1], 2)?;
        let mut cells = Vec::with_capacity(size[0] * size[1]);
        for row in self.cells.chunks(self.size()[0]) {
            let start = cells.len();
            match parts {
                1 => cells.extend_from_slice(row),
                _ => cells.extend(row.iter().flat_map(|&cell| repeat_n(cell, parts))),
            }
            (1..parts).for_each(|_| cells.extend_from_within(start..start + size[0]));
        }
        Self::new(size, self.resolution() / parts as f64, self.origin(), cells)
    }

    /// A grid in the same place, with a value for each cell: a cost, say, or a speed limit.
    pub fn grid(&self, name: &str, value: impl Fn(i8) -> f32, outside: Outside) -> Result<Grid<2>> {
        require_memory("the grid", self.cells.len(), size_of::<f32>())?;
        self.frame.grid(name, self.cells.iter().copied().map(value).collect(), outside)
    }
}
