//! Where a rectangle of square cells lies in the world.

use crate::{Grid, Outside, Result};

/// Cell coordinates count from the outer corner of the first cell, so centres lie at halves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Frame {
    pub size: [usize; 2],
    pub resolution: f64,
    pub origin: [f64; 3],
}

/// Moves a point from a pose's own frame to the one that the pose is in.
pub(super) fn place([x, y, yaw]: [f64; 3], [ahead, left]: [f64; 2]) -> [f64; 2] {
    let (sin, cos) = yaw.sin_cos();
    [x + cos * ahead - sin * left, y + sin * ahead + cos * left]
}

impl Frame {
    pub fn to_cells(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [left, bottom, yaw] = self.origin;
        place([0.0, 0.0, -yaw], [x - left, y - bottom]).map(|metres| metres / self.resolution)
    }

    pub fn to_world(self, cells: [f64; 2]) -> [f64; 2] {
        place(self.origin, cells.map(|cells| cells * self.resolution))
    }

    /// The index of the cell that holds these cell coordinates, if any does.
    pub fn index(self, [i, j]: [f64; 2]) -> Option<usize> {
        let [width, height] = self.size;
        ((0.0..width as f64).contains(&i) && (0.0..height as f64).contains(&j))
            .then(|| j as usize * width + i as usize)
    }

    /// The cells whose centres are interpolated at a point, each with its distance from it.
    pub fn around(self, point: [f64; 2]) -> impl Iterator<Item = (usize, f64)> {
        let [i, j] = self.to_cells(point);
        [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5], [0.5, 0.5]].into_iter().filter_map(move |by| {
            let centre = [(i + by[0]).floor() + 0.5, (j + by[1]).floor() + 0.5];
            Some((self.index(centre)?, (centre[0] - i).hypot(centre[1] - j) * self.resolution))
        })
    }

    /// The same cells with a border of this many more all round.
    pub fn padded(self, border: usize) -> Self {
        let [x, y] = self.to_world([-(border as f64); 2]);
        let size = self.size.map(|side| side + 2 * border);
        Self { size, origin: [x, y, self.origin[2]], ..self }
    }

    pub fn grid(self, name: &str, values: Vec<f32>, outside: Outside) -> Result<Grid<2>> {
        let [x, y, yaw] = self.origin;
        let grid = Grid::new(name, self.size, values, outside)?;
        Ok(grid.resolution(self.resolution).origin([x, y]).yaw(yaw))
    }
}
