//! Numbers to and from NumPy.

use numpy::ndarray::Array2;
use numpy::{
    AllowTypeChange, IntoPyArray, PyArray1, PyArray2, PyArrayLikeDyn, PyUntypedArrayMethods,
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

/// Anything that NumPy can make into floats: a list, or an array of any type and strides.
pub type Numbers<'py> = PyArrayLikeDyn<'py, f64, AllowTypeChange>;

fn flat(name: &str, numbers: &Numbers, axes: usize) -> Result<Vec<f64>> {
    if numbers.ndim() != axes && !numbers.is_empty() {
        let (kind, shape) = (if axes == 1 { "numbers" } else { "rows" }, numbers.shape());
        return Err(invalid(format!(
            "{name} must be a list of {kind}, but has the shape {shape:?}"
        )));
    }
    Ok(numbers.as_array().iter().copied().collect())
}

pub fn to_list(name: &str, numbers: &Numbers) -> Result<Vec<f64>> {
    flat(name, numbers, 1)
}

pub fn to_rows(name: &str, numbers: &Numbers) -> Result<Vec<Vec<f64>>> {
    let (values, count) = (flat(name, numbers, 2)?, numbers.shape()[0]);
    let width = values.len() / count.max(1);
    Ok((0..count).map(|row| values[row * width..][..width].to_vec()).collect())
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
