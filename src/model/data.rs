//! Changing a model's named data while it is in use.

use super::{Grid, Layers, grid};
use crate::error::Result;
use crate::graph::{Role, Symbols};

/// The parameters, inputs, grids and networks of one sampler, controller or simulator, each of
/// which has its own. A change compiles nothing, and shows in the next run.
#[derive(Debug)]
pub struct Data<'a>(pub(crate) &'a mut Symbols);

impl Data<'_> {
    /// The value of a [`Parameter`](crate::Parameter).
    pub fn parameter(&self, name: &str) -> Result<&[f64]> {
        Ok(self.0.numbers(self.0.find(Role::Parameter, name)?))
    }

    /// Changes a [`Parameter`](crate::Parameter). A single number is given as `[value]`.
    pub fn set_parameter(&mut self, name: &str, values: impl AsRef<[f64]>) -> Result<()> {
        self.0.set_numbers(self.0.find(Role::Parameter, name)?, values.as_ref())
    }

    /// Replaces the rows of an [`Input`](crate::Input).
    pub fn set_input(&mut self, name: &str, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        self.0
            .rows_mut(self.0.find(Role::Input, name)?)
            .assign(format_args!("input {name:?}"), rows)
    }

    /// Replaces the grid of the same name. Its size, pose, cells and outside value may all differ.
    pub fn set_grid<const D: usize>(&mut self, grid: &Grid<D>) -> Result<()> {
        grid.replace_in(self.0)
    }

    /// A grid with other cells, and all else as the grid of this name has it now: to place, and
    /// give to [`set_grid`](Self::set_grid), where the model came from a file.
    pub fn grid_like<const D: usize>(
        &self,
        name: &str,
        size: [usize; D],
        values: Vec<f32>,
    ) -> Result<Grid<D>> {
        Grid::like(self.0, name, size, values)
    }

    /// Overwrites a box of cells, with x varying fastest. Only the rows that it touches are sent
    /// to a GPU.
    pub fn patch_grid(
        &mut self,
        name: &str,
        corner: impl AsRef<[usize]>,
        size: impl AsRef<[usize]>,
        values: &[f32],
    ) -> Result<()> {
        grid::patch(self.0, name, corner.as_ref(), size.as_ref(), values)
    }

    /// Swaps in the weights of a network with the same name, sizes and activation.
    pub fn set_network(&mut self, network: &impl AsRef<Layers>) -> Result<()> {
        network.as_ref().replace_in(self.0)
    }
}
