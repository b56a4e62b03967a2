//! Python's values as numbers, counts and arrays. Each error names the argument, and nothing is
//! copied before its size is known to be within a limit.

use numpy::{AllowTypeChange, Element, PyArrayLikeDyn, PyUntypedArray, PyUntypedArrayMethods as _};
use pathsum::limits;
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::failure::{Failure, Result, invalid};

/// An argument that has yet to be read.
pub type Given<'a, 'py> = &'a Bound<'py, PyAny>;

/// What NumPy's arrays can hold.
pub trait Entry: Element + Copy + for<'py> FromPyObjectOwned<'py> + 'static {}

impl<T: Element + Copy + for<'py> FromPyObjectOwned<'py> + 'static> Entry for T {}

/// A copy of an array, row by row.
pub struct Table<T = f64> {
    pub shape: Vec<usize>,
    pub values: Vec<T>,
}

impl<T> Table<T> {
    /// The size of a grid, with x first, which is NumPy's last axis.
    pub fn size(&self) -> Vec<usize> {
        self.shape.iter().rev().copied().collect()
    }

    pub fn slices(&self) -> Vec<&[T]> {
        let width = self.shape.get(1).copied().unwrap_or(0);
        (0..self.shape[0]).map(|row| &self.values[row * width..][..width]).collect()
    }
}

fn within(name: &str, limit: usize, shape: &[usize]) -> Result<()> {
    // An empty row takes room too.
    let entries = shape.iter().fold(1, |all: usize, &length| all.saturating_mul(length.max(1)));
    if entries <= limit {
        return Ok(());
    }
    Err(invalid(format!("{name} has the shape {shape:?}, above the limit of {limit} entries")))
}

pub fn require_axes(name: &str, axes: usize, shape: &[usize]) -> Result<()> {
    if shape.len() == axes || shape == [0] {
        return Ok(());
    }
    let kind = if axes == 1 { "numbers" } else { "rows" };
    Err(invalid(format!("{name} must be a list of {kind}, but has the shape {shape:?}")))
}

pub fn to_array<const N: usize, T>(name: &str, values: Vec<T>) -> Result<[T; N]> {
    let count = values.len();
    values.try_into().map_err(|_| invalid(format!("{name} must have {N} entries, but has {count}")))
}

fn must_be(name: &str, rule: &str, value: Given) -> Failure {
    let brief = value.py().import("reprlib").and_then(|own| own.call_method1("repr", (value,)));
    brief.map_or_else(Failure, |brief| invalid(format!("{name} must be {rule}, but is {brief}")))
}

fn whole(number: f64) -> Option<u64> {
    ((0.0..u64::MAX as f64).contains(&number) && number.fract() == 0.0).then_some(number as u64)
}

/// The ways to read a [`Given`]. An array may be a list, or have any type, strides and alignment.
pub trait Read<'py> {
    fn given(&self) -> Given<'_, 'py>;

    fn read<T: FromPyObjectOwned<'py>>(&self, name: &str, rule: &str) -> Result<T> {
        self.given().extract().map_err(|_| must_be(name, rule, self.given()))
    }

    fn number(&self, name: &str) -> Result<f64> {
        self.read(name, "a number")
    }

    fn finite(&self, name: &str) -> Result<f64> {
        let number = Some(self.number(name)?).filter(|number| number.is_finite());
        number.ok_or_else(|| must_be(name, "finite", self.given()))
    }

    /// A whole number, which may be written as 1e6.
    fn count<T: TryFrom<u64>>(&self, name: &str) -> Result<T> {
        let given = self.given();
        let number = given.extract().ok().or_else(|| whole(given.extract().ok()?));
        number.and_then(|number| T::try_from(number).ok()).ok_or_else(|| {
            must_be(
                name,
                &format!("a whole number from 0 to below 2^{}", 8 * size_of::<T>()),
                given,
            )
        })
    }

    /// An aligned array whose rows follow one another. It is the caller's own, if that is one.
    fn array<T: Entry>(
        &self,
        name: &str,
        limit: usize,
    ) -> Result<PyArrayLikeDyn<'py, T, AllowTypeChange>> {
        let (given, py) = (self.given(), self.given().py());
        match given.cast::<PyUntypedArray>() {
            Ok(array) => within(name, limit, array.shape())?,
            Err(_) => within(name, limit, &[given.len().unwrap_or(0)])?,
        }
        let array: PyArrayLikeDyn<T, AllowTypeChange> =
            given.extract().map_err(|error: PyErr| {
                match error.is_instance_of::<PyValueError>(py)
                    || error.is_instance_of::<PyTypeError>(py)
                {
                    true => invalid(format!("{name} must be numbers: {}", error.value(py))),
                    false => Failure(error),
                }
            })?;
        within(name, limit, array.shape())?;
        if array.is_c_contiguous() && array.is_aligned() {
            return Ok(array);
        }
        Ok(array.call_method1("copy", ("C",))?.extract()?)
    }

    fn table<T: Entry>(&self, name: &str, limit: usize) -> Result<Table<T>> {
        let (array, mut values) = (self.array::<T>(name, limit)?, vec![]);
        if !array.is_empty() {
            let no_room = |_| PyMemoryError::new_err(format!("there is no memory to copy {name}"));
            values.try_reserve_exact(array.len()).map_err(no_room)?;
            values.extend_from_slice(array.as_slice().map_err(PyErr::from)?);
        }
        Ok(Table { shape: array.shape().into(), values })
    }

    /// The entries of an array of any shape.
    fn flat(&self, name: &str) -> Result<Vec<f64>> {
        Ok(self.table(name, limits::HORIZON_VALUES)?.values)
    }

    fn list(&self, name: &str) -> Result<Vec<f64>> {
        self.list_within(name, limits::HORIZON_VALUES)
    }

    fn list_within(&self, name: &str, limit: usize) -> Result<Vec<f64>> {
        let Table { shape, values } = self.table(name, limit)?;
        require_axes(name, 1, &shape).map(|()| values)
    }

    fn rows(&self, name: &str) -> Result<Table> {
        self.rows_within(name, limits::HORIZON_VALUES)
    }

    fn rows_within(&self, name: &str, limit: usize) -> Result<Table> {
        let table = self.table(name, limit)?;
        require_axes(name, 2, &table.shape)?;
        within(name, limits::HORIZON_VALUES, &table.shape[..1]).map(|()| table)
    }

    /// Rows that a setting keeps, each as a list of its own.
    fn nested(&self, name: &str) -> Result<Vec<Vec<f64>>> {
        let table = self.rows(name)?;
        within(name, limits::STEPS, &table.shape[..1])?;
        Ok(table.slices().into_iter().map(Vec::from).collect())
    }

    fn pairs(&self, name: &str, most: usize) -> Result<Vec<[f64; 2]>> {
        match self.rows_within(name, 2 * most)? {
            Table { shape, values } if matches!(shape[..], [0] | [_, 2]) => {
                Ok(values.as_chunks().0.into())
            }
            Table { shape, .. } => {
                Err(invalid(format!("{name} must be a list of pairs, but has the shape {shape:?}")))
            }
        }
    }

    /// A list of `count` numbers, or one number for all of them.
    fn each(&self, name: &str, count: usize) -> Result<Vec<f64>> {
        match self.table(name, limits::STATES)? {
            Table { shape, values } if shape.is_empty() => Ok(vec![values[0]; count]),
            Table { values, .. } if values.len() == count => Ok(values),
            Table { values, .. } => {
                Err(invalid(format!("{name} must have {count} entries, but has {}", values.len())))
            }
        }
    }

    /// A point, a pose or the like.
    fn coordinates<const N: usize>(&self, name: &str) -> Result<[f64; N]> {
        let numbers: [f64; N] = to_array(name, self.list_within(name, limits::STATES)?)?;
        let finite = Some(numbers).filter(|all| all.iter().all(|number| number.is_finite()));
        finite.ok_or_else(|| must_be(name, "finite", self.given()))
    }

    fn indices(&self, name: &str) -> Result<Vec<usize>> {
        let numbers = self.list_within(name, limits::TRANSITIONS)?.into_iter();
        let indices = numbers.map(|number| whole(number)?.try_into().ok()).collect::<Option<_>>();
        indices.ok_or_else(|| must_be(name, "whole numbers from 0 up", self.given()))
    }
}

impl<'py> Read<'py> for Bound<'py, PyAny> {
    fn given(&self) -> Given<'_, 'py> {
        self
    }
}

/// [`Read::count`], for the Python half.
#[pyfunction]
pub fn count(name: &str, value: Given) -> Result<u64> {
    value.count(name)
}
