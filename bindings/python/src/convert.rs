//! Numbers to and from NumPy.

use numpy::ndarray::Array2;
use numpy::{
    AllowTypeChange, Element, IntoPyArray, PyArray1, PyArray2, PyArrayLikeDyn,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::failure::{Result, invalid};

/// The fields of one of the dataclasses in `results.py`.
pub type Record<'py> = Bound<'py, PyDict>;

/// Makes a [`Record`] from `name: value` pairs, and from the named fields of a struct.
macro_rules! record {
    ($py:expr $(; $source:ident [$($field:ident),*])? $(, $name:ident: $value:expr)* $(,)?) => {{
        let record = pyo3::types::PyDict::new($py);
        $($(record.set_item(pyo3::intern!($py, stringify!($field)), $source.$field)?;)*)?
        $(record.set_item(pyo3::intern!($py, stringify!($name)), $value)?;)*
        record
    }};
}

/// A copy of anything that NumPy can make into an array: a list, or an array of any type, strides
/// and alignment. The values are row by row.
pub struct Table<T> {
    pub shape: Vec<usize>,
    pub values: Vec<T>,
}

pub type Numbers = Table<f64>;

impl<'py, T: Element + Copy + 'py> FromPyObject<'_, 'py> for Table<T>
where
    T: FromPyObjectOwned<'py>,
{
    type Error = PyErr;

    fn extract(given: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array: PyArrayLikeDyn<T, AllowTypeChange> = given.extract()?;
        if !array.is_c_contiguous() || !array.is_aligned() {
            return array.call_method1("copy", ("C",))?.extract();
        }
        let values = if array.is_empty() { vec![] } else { array.as_slice()?.into() };
        Ok(Self { shape: array.shape().into(), values })
    }
}

impl<T> Table<T> {
    /// The size of a grid, with x first, which is NumPy's last axis.
    pub fn size(&self) -> Vec<usize> {
        self.shape.iter().rev().copied().collect()
    }
}

impl Numbers {
    fn require_axes(&self, name: &str, axes: usize) -> Result<()> {
        if self.shape.len() == axes || self.shape == [0] {
            return Ok(());
        }
        let (kind, shape) = (if axes == 1 { "numbers" } else { "rows" }, &self.shape);
        Err(invalid(format!("{name} must be a list of {kind}, but has the shape {shape:?}")))
    }

    pub fn list(self, name: &str) -> Result<Vec<f64>> {
        self.require_axes(name, 1).map(|()| self.values)
    }

    pub fn rows(self, name: &str) -> Result<Vec<Vec<f64>>> {
        self.require_axes(name, 2)?;
        let width = self.shape.get(1).copied().unwrap_or(0);
        Ok((0..self.shape[0]).map(|row| self.values[row * width..][..width].to_vec()).collect())
    }
}

pub fn to_array<const N: usize, T>(name: &str, values: Vec<T>) -> Result<[T; N]> {
    let count = values.len();
    values.try_into().map_err(|_| invalid(format!("{name} must have {N} entries, but has {count}")))
}

pub fn list<'py>(py: Python<'py>, values: &[f64]) -> Bound<'py, PyArray1<f64>> {
    PyArray1::from_slice(py, values)
}

pub fn rows<'py>(py: Python<'py>, rows: &[impl AsRef<[f64]>]) -> Bound<'py, PyArray2<f64>> {
    let shape = (rows.len(), rows.first().map_or(0, |row| row.as_ref().len()));
    Array2::from_shape_fn(shape, |(row, column)| rows[row].as_ref()[column]).into_pyarray(py)
}
