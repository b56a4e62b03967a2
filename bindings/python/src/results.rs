//! The library's results as Python's records and NumPy's arrays.

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::failure::Result;

/// The fields of one of the dataclasses in `results.py`.
pub type Record<'py> = Bound<'py, PyDict>;

pub type List<'py> = Bound<'py, PyArray1<f64>>;

pub type Rows<'py> = Bound<'py, PyArray2<f64>>;

/// Makes a [`Record`] from `name: value` pairs, and from the named fields of a struct.
macro_rules! record {
    ($py:expr $(; $source:ident [$($field:ident),*])? $(, $name:ident: $value:expr)* $(,)?) => {{
        let record = pyo3::types::PyDict::new($py);
        $($(record.set_item(pyo3::intern!($py, stringify!($field)), $source.$field)?;)*)?
        $(record.set_item(pyo3::intern!($py, stringify!($name)), $value)?;)*
        record
    }};
}

pub fn list<'py>(py: Python<'py>, values: &[f64]) -> List<'py> {
    PyArray1::from_slice(py, values)
}

/// Unlike a plain conversion, this raises `MemoryError` and does not panic.
pub fn bytes<'py>(py: Python<'py>, bytes: &[u8]) -> Result<Bound<'py, PyBytes>> {
    Ok(PyBytes::new_with(py, bytes.len(), |copy| {
        copy.copy_from_slice(bytes);
        Ok(())
    })?)
}

/// Rows of one length as one block, which takes no interpreter to make.
pub fn matrix(rows: &[impl AsRef<[f64]>]) -> Array2<f64> {
    let shape = (rows.len(), rows.first().map_or(0, |row| row.as_ref().len()));
    let mut values = Vec::with_capacity(shape.0 * shape.1);
    rows.iter().for_each(|row| values.extend_from_slice(row.as_ref()));
    Array2::from_shape_vec(shape, values).expect("the library's rows are of one length")
}

pub fn rows<'py>(py: Python<'py>, rows: &[impl AsRef<[f64]>]) -> Rows<'py> {
    matrix(rows).into_pyarray(py)
}
