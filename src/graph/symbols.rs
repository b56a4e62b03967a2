//! The named data that a graph reads, which may change without recompiling anything.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Cells, Entry, Expr, Layer, Op};
use crate::error::{Error, Result, require, require_size};

/// A place in a [`Symbols`] table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Symbol(usize);

/// What a name refers to. Each role has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Parameter,
    Input,
    Grid,
    GridPlacement,
    Network,
    Layer(usize),
    /// The library's own data: the temperature, the plan, the bounds.
    Setting,
}

impl Role {
    fn noun(self) -> &'static str {
        match self {
            Self::Parameter => "parameter",
            Self::Input => "input",
            Self::Grid | Self::GridPlacement => "grid",
            Self::Network | Self::Layer(_) => "network",
            Self::Setting => "setting",
        }
    }
}

/// One row of numbers for each step. The last row holds for all later steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Rows {
    pub width: usize,
    pub numbers: Vec<f64>,
}

impl Rows {
    pub fn zeros(count: usize, width: usize) -> Self {
        Self { width, numbers: vec![0.0; count * width] }
    }

    pub fn row(&self, step: usize) -> &[f64] {
        let start = (step * self.width).min(self.numbers.len() - self.width);
        &self.numbers[start..start + self.width]
    }

    /// Replaces the rows, or leaves them as they are if the new ones are unusable.
    pub fn assign(&mut self, name: impl Display, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        require(!rows.is_empty(), &name, "at least one row long", "empty")?;
        for (step, row) in rows.iter().enumerate() {
            let name = format_args!("row {step} of {name}");
            crate::error::require_vector(name, self.width, row.as_ref())?;
        }
        let more = (rows.len() * self.width).saturating_sub(self.numbers.len());
        crate::error::reserve(name, &mut self.numbers, more)?;
        self.numbers.clear();
        self.numbers.extend(rows.iter().flat_map(AsRef::as_ref));
        Ok(())
    }

    /// The row at a place between steps, by linear interpolation.
    pub fn between(&self, place: f64) -> impl Iterator<Item = f64> {
        // The cast saturates, and the last row holds.
        let step = (place as usize).min(self.numbers.len());
        let share = place.fract();
        let pairs = self.row(step).iter().zip(self.row(step + 1));
        pairs.map(move |(&from, &to)| from + share * (to - from))
    }

    /// Writes out exactly `count` rows.
    pub fn resize(&mut self, count: usize) {
        while self.numbers.len() < count * self.width {
            self.numbers.extend_from_within(self.numbers.len() - self.width..);
        }
        self.numbers.truncate(count * self.width);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Numbers(Vec<f64>),
    Rows(Rows),
    Cells(Arc<Cells>),
    Layer(Arc<Layer>),
}

#[derive(Clone, Debug)]
struct Definition {
    role: Role,
    name: String,
    value: Value,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Symbols(Vec<Definition>);

/// Defines a getter for one kind of value. A graph only ever asks for the kind that it declared.
macro_rules! getter {
    ($name:ident, $variant:ident, $type:ty $(, $mut:tt)?) => {
        pub fn $name(&$($mut)? self, symbol: Symbol) -> &$($mut)? $type {
            match &$($mut)? self.0[symbol.0].value {
                Value::$variant(value) => value,
                _ => unreachable!("the symbol was declared with another kind of value"),
            }
        }
    };
}

impl Symbols {
    getter!(numbers, Numbers, [f64]);
    getter!(numbers_mut, Numbers, [f64], mut);
    getter!(rows, Rows, Rows);
    getter!(rows_mut, Rows, Rows, mut);
    getter!(cells, Cells, Arc<Cells>);
    getter!(cells_mut, Cells, Arc<Cells>, mut);
    getter!(layer, Layer, Arc<Layer>);
    getter!(layer_mut, Layer, Arc<Layer>, mut);

    /// Adds a name, or finds it if it was declared before with the same value.
    pub fn declare(&mut self, role: Role, name: &str, value: Value) -> Result<Symbol> {
        let Some(symbol) = self.position(role, name) else {
            self.0.push(Definition { role, name: name.into(), value });
            return Ok(Symbol(self.0.len() - 1));
        };
        if self.0[symbol.0].value == value {
            return Ok(symbol);
        }
        Err(Error::Model(format!("two different {}s are both named {name:?}", role.noun())))
    }

    /// Declares here what `symbol` is in `other`.
    pub fn import(&mut self, other: &Self, symbol: Symbol) -> Result<Symbol> {
        let Definition { role, name, value } = &other.0[symbol.0];
        self.declare(*role, name, value.clone())
    }

    pub fn definition(&self, symbol: Symbol) -> (Role, &str, &Value) {
        let Definition { role, name, value } = &self.0[symbol.0];
        (*role, name, value)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Takes the value of each of its names that `other` has too.
    pub fn adopt(&mut self, other: &Self) {
        for Definition { role, name, value } in &mut self.0 {
            if let Some(symbol) = other.position(*role, name) {
                value.clone_from(&other.0[symbol.0].value);
            }
        }
    }

    pub fn all(&self) -> impl Iterator<Item = Symbol> {
        (0..self.0.len()).map(Symbol)
    }

    pub fn position(&self, role: Role, name: &str) -> Option<Symbol> {
        self.0.iter().position(|known| known.role == role && known.name == name).map(Symbol)
    }

    pub fn find(&self, role: Role, name: &str) -> Result<Symbol> {
        self.position(role, name).ok_or_else(|| Error::UnknownName {
            kind: role.noun(),
            name: name.into(),
            known: self.0.iter().filter(|d| d.role == role).map(|d| d.name.clone()).collect(),
        })
    }

    /// Replaces a list of numbers with another of the same length.
    pub fn set_numbers(&mut self, symbol: Symbol, values: &[f64]) -> Result<()> {
        self.check_numbers(symbol, values)?;
        self.numbers_mut(symbol).copy_from_slice(values);
        Ok(())
    }

    /// Sets the low and the high ends of some ranges. Shaders are safest without infinities.
    pub fn set_ranges(&mut self, [low, high]: [Symbol; 2], ranges: &[RangeInclusive<f64>]) {
        for (index, range) in ranges.iter().enumerate() {
            self.numbers_mut(low)[index] = range.start().max(f32::MIN.into());
            self.numbers_mut(high)[index] = range.end().min(f32::MAX.into());
        }
    }

    pub fn check_numbers(&self, symbol: Symbol, values: &[f64]) -> Result<()> {
        let Definition { role, name, .. } = &self.0[symbol.0];
        let name = format_args!("{} {name:?}", role.noun());
        require_size(name, self.numbers(symbol).len(), values.len())?;
        require(!values.iter().any(|value| value.is_nan()), name, "a number", "NaN")
    }
}

impl Symbol {
    pub fn at(index: usize) -> Self {
        Self(index)
    }

    pub fn index(self) -> usize {
        self.0
    }

    /// One of the symbol's numbers, in the open trace.
    pub fn number(self, index: usize) -> Expr {
        Expr::leaf(Op::Parameter(Entry { symbol: self, index }))
    }

    /// The first `width` entries of this step's row, in the open trace.
    pub fn row(self, width: usize) -> Vec<Expr> {
        (0..width).map(|index| Expr::leaf(Op::Input(Entry { symbol: self, index }))).collect()
    }
}
