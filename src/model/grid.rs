//! Tables placed in the world: cost maps, distance fields, measured curves.

use std::sync::Arc;

use crate::error::{
    Error, Result, require, require_finite, require_memory, require_positive, require_size,
};
use crate::graph::{Cells, Expr, Format, Op, Role, Symbols, Value, declare};

/// What a [`Grid`] gives beyond its edges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outside {
    /// The value at the nearest point of the grid.
    Edge,
    /// This value, which a NaN position gives too. `f64::INFINITY` makes a wall.
    Value(f64),
}

/// A named table in `D` = 1, 2 or 3 dimensions, which [`Data`](crate::Data) replaces or patches
/// between runs. Values belong to the centres of the cells, and are interpolated linearly unless
/// [`nearest`](Self::nearest) is called.
///
/// ```
/// use pathsum::{Grid, Model, Outside};
///
/// let heights = vec![0.0, 1.0, 4.0, /* next row: */ 2.0, 3.0, 5.0];
/// let hill = Grid::new("hill", [3, 2], heights, Outside::Edge)?.resolution(0.5).origin([-1.0, 0.0]);
/// let walker = Model::new(|[x, y], [dx, dy], _t| [x + dx, y + dy])
///     .terminal(|position| hill.at(position));
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Grid<const D: usize> {
    name: String,
    cells: Arc<Cells>,
    outside: Outside,
    linear: bool,
    origin: [f64; D],
    cell_size: [f64; D],
    yaw: f64,
}

/// Where each part of a grid's placement is, in the list of numbers that the graph reads.
mod place {
    pub const LINEAR: usize = 0;
    pub const HAS_OUTSIDE_VALUE: usize = 1;
    pub const OUTSIDE_VALUE: usize = 2;
    pub const YAW: usize = 3;
    /// Then, for each axis: the origin, the size of a cell, and the number of cells.
    pub const AXES: usize = 4;
}

impl<const D: usize> Grid<D> {
    /// From the number of cells along each axis and their values, with x varying fastest and then
    /// y. Cells are 1 wide and start at the origin until said otherwise.
    pub fn new(
        name: impl Into<String>,
        size: [usize; D],
        values: Vec<f32>,
        outside: Outside,
    ) -> Result<Self> {
        let (name, cells) = (name.into(), Arc::new(Cells::new(&size, values)?));
        let (origin, cell_size) = ([0.0; D], [1.0; D]);
        Ok(Self { name, cells, outside, linear: true, origin, cell_size, yaw: 0.0 })
    }

    /// Sets the width of a cell, along every axis.
    pub fn resolution(self, width: f64) -> Self {
        self.cell_size([width; D])
    }

    /// Sets the width of a cell along each axis.
    pub fn cell_size(self, cell_size: [f64; D]) -> Self {
        Self { cell_size, ..self }
    }

    /// Places the outer corner of the first cell.
    pub fn origin(self, origin: [f64; D]) -> Self {
        Self { origin, ..self }
    }

    /// Turns the grid about its origin, anticlockwise in the x-y plane, in radians.
    pub fn yaw(self, yaw: f64) -> Self {
        Self { yaw, ..self }
    }

    /// Takes the value of the cell that holds the position. Cells may then be `f32::INFINITY`.
    pub fn nearest(self) -> Self {
        Self { linear: false, ..self }
    }

    /// Stores the cells as f16: half the memory, three digits, and at most ±65,504.
    pub fn half_precision(self) -> Result<Self> {
        Ok(Self { cells: Arc::new(self.cells.to_half()?), ..self })
    }

    /// The values of the cells, in the order that [`new`](Self::new) takes.
    pub fn values(&self) -> impl Iterator<Item = f32> {
        (0..self.cells.size().iter().product()).map(|index| self.cells.cell(index) as f32)
    }

    /// The value at a position, inside a model's closure.
    pub fn at(&self, position: [Expr; D]) -> Expr {
        let symbol = declare(Role::GridPlacement, &self.name, self.placement().map(Value::Numbers));
        let table = declare(Role::Grid, &self.name, Ok(Value::Cells(self.cells.clone())));
        let origin = |axis| symbol.number(place::AXES + 3 * axis);
        let format = Format { linear: self.linear, half: self.cells.is_half() };
        self.read(
            std::array::from_fn(|axis| position[axis] - origin(axis)),
            |index| symbol.number(index),
            |coordinates| Expr::apply(Op::Lookup(table, format), &coordinates),
        )
    }

    /// The value at a position, outside any model.
    pub fn value(&self, position: [f64; D]) -> f64 {
        let plain = |x: Expr| x.constant().unwrap_or(f64::NAN);
        plain(self.read(
            std::array::from_fn(|axis| (position[axis] - self.origin[axis]).into()),
            |index| self.number(index).into(),
            |coordinates| self.cells.lookup(self.linear, &coordinates.map(plain)).into(),
        ))
    }

    /// The value at an offset from the origin, given the placement's numbers and the table.
    fn read(
        &self,
        offset: [Expr; D],
        number: impl Fn(usize) -> Expr,
        lookup: impl FnOnce([Expr; D]) -> Expr,
    ) -> Expr {
        let cell_size = |axis: usize| number(place::AXES + 3 * axis + 1);
        let count = |axis: usize| number(place::AXES + 3 * axis + 2);

        let (sin, cos) = number(place::YAW).sin_cos();
        // Cell centres lie at whole coordinates for interpolation, and corners do for a floor.
        let start = if self.linear { -0.5 } else { 0.0 };
        let coordinates: [Expr; D] = std::array::from_fn(|axis| {
            let term = |along: usize, share: Expr| offset[along] * (share / cell_size(axis));
            match axis {
                0 if D > 1 => term(0, cos) + start + term(1, sin),
                1 => term(1, cos) + start + term(0, -sin),
                _ => term(axis, Expr::ONE) + start,
            }
        });
        let value = lookup(coordinates);
        if self.outside == Outside::Edge {
            return value;
        }
        let within =
            |axis: usize| coordinates[axis].ge(start) & coordinates[axis].lt(count(axis) + start);
        let inside = (1..D).map(within).fold(within(0), |all, next| all & next);
        inside.select(value, number(place::OUTSIDE_VALUE))
    }

    fn placement(&self) -> Result<Vec<f64>> {
        let name = &self.name;
        require_finite(format_args!("the origin of grid {name:?}"), &self.origin)?;
        let turns = self.yaw.is_finite() && (D > 1 || self.yaw == 0.0);
        require(turns, format_args!("the yaw of grid {name:?}"), "finite, and 0 in 1-D", self.yaw)?;
        require_no_interpolated_wall(name, self.linear, self.cells.has_walls())?;
        if let Outside::Value(value) = self.outside {
            let rule = "a number or +inf";
            require(value > f64::MIN, format_args!("the value outside {name:?}"), rule, value)?;
        }
        for width in self.cell_size {
            require_positive(format_args!("the cell size of grid {name:?}"), width)?;
        }
        Ok((0..placement_length(D)).map(|index| self.number(index)).collect())
    }

    /// One number of the placement.
    #[inline]
    fn number(&self, index: usize) -> f64 {
        match (index, self.outside) {
            (place::LINEAR, _) => self.linear.into(),
            (place::HAS_OUTSIDE_VALUE, Outside::Value(_)) => 1.0,
            (place::OUTSIDE_VALUE, Outside::Value(value)) => value,
            (place::YAW, _) => self.yaw,
            (..place::AXES, _) => 0.0,
            _ => {
                let axis = (index - place::AXES) / 3;
                let part = (index - place::AXES) % 3;
                [self.origin[axis], self.cell_size[axis], self.cells.size()[axis] as f64][part]
            }
        }
    }

    pub(super) fn like(
        symbols: &Symbols,
        name: &str,
        size: [usize; D],
        values: Vec<f32>,
    ) -> Result<Self> {
        let cells = symbols.cells(symbols.find(Role::Grid, name)?);
        require_size(format_args!("the size of grid {name:?}"), cells.size().len(), D)?;
        let numbers = symbols.numbers(symbols.find(Role::GridPlacement, name)?);
        let outside = match numbers[place::HAS_OUTSIDE_VALUE] {
            0.0 => Outside::Edge,
            _ => Outside::Value(numbers[place::OUTSIDE_VALUE]),
        };
        let grid = Self {
            linear: numbers[place::LINEAR] != 0.0,
            origin: std::array::from_fn(|axis| numbers[place::AXES + 3 * axis]),
            cell_size: std::array::from_fn(|axis| numbers[place::AXES + 3 * axis + 1]),
            yaw: numbers[place::YAW],
            ..Self::new(name, size, values, outside)?
        };
        if cells.is_half() { grid.half_precision() } else { Ok(grid) }
    }

    pub(super) fn replace_in(&self, symbols: &mut Symbols) -> Result<()> {
        let table = symbols.find(Role::Grid, &self.name)?;
        let symbol = symbols.find(Role::GridPlacement, &self.name)?;
        let (old, new) = (symbols.numbers(symbol), self.placement()?);
        let differs = |index: usize| old[index] != new[index];
        for (what, changed) in [
            ("number of axes", old.len() != new.len()),
            ("interpolation", differs(place::LINEAR)),
            ("kind of outside value", differs(place::HAS_OUTSIDE_VALUE)),
            ("precision", symbols.cells(table).is_half() != self.cells.is_half()),
        ] {
            if changed {
                let name = &self.name;
                return Err(Error::Model(format!("the {what} of grid {name:?} cannot change")));
            }
        }
        *symbols.cells_mut(table) = self.cells.clone();
        symbols.set_numbers(symbol, &new)
    }
}

/// What the fields of `world` need of the tables that they keep.
#[cfg(feature = "world")]
impl<const D: usize> Grid<D> {
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn cells(&self) -> &Cells {
        &self.cells
    }

    pub(crate) fn cells_mut(&mut self) -> &mut Cells {
        Arc::make_mut(&mut self.cells)
    }
}

/// The numbers that place a grid with this many axes.
pub(crate) fn placement_length(axes: usize) -> usize {
    place::AXES + 3 * axes
}

fn require_no_interpolated_wall(name: &str, linear: bool, has_walls: bool) -> Result<()> {
    let rule = "finite unless the grid is read with nearest()";
    require(!(linear && has_walls), format_args!("each cell of grid {name:?}"), rule, "inf")
}

pub(super) fn patch(
    symbols: &mut Symbols,
    name: &str,
    corner: &[usize],
    size: &[usize],
    values: &[f32],
) -> Result<()> {
    let table = symbols.find(Role::Grid, name)?;
    let linear = symbols.numbers(symbols.find(Role::GridPlacement, name)?)[place::LINEAR] != 0.0;
    let has_walls = symbols.cells(table).check_patch(corner, size, values)?;
    require_no_interpolated_wall(name, linear, has_walls)?;
    let cells = symbols.cells_mut(table);
    if Arc::strong_count(cells) > 1 {
        require_memory(format_args!("a copy of grid {name:?}"), cells.bytes().len(), 1)?;
    }
    Arc::make_mut(cells).patch(corner, size, values);
    Ok(())
}
