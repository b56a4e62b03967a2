//! Python's values as numbers, counts and arrays. Each error names the argument, and nothing is
//! copied before its size is known to be within a limit.

use numpy::prelude::*;
use numpy::{Element, PyReadonlyArrayDyn, PyUntypedArray};
use pathsum::dynamic::require_memory;
use pathsum::limits;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyType};

use crate::failure::{Failure, Result, invalid};

/// An argument that has yet to be read.
pub type Given<'a, 'py> = &'a Bound<'py, PyAny>;

/// What NumPy's arrays can hold.
pub trait Entry: Element + Copy {}

impl<T: Element + Copy> Entry for T {}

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

/// Whether a shape is that of a list, give or take axes of length 1.
fn is_list(shape: &[usize]) -> bool {
    !shape.is_empty() && shape.iter().filter(|&&length| length != 1).count() <= 1
}

fn not_a_list(name: &str, of: &str, shape: &[usize]) -> Failure {
    invalid(format!("{name} must be a list of {of}, but has the shape {shape:?}"))
}

pub fn require_list(name: &str, shape: &[usize]) -> Result<()> {
    if is_list(shape) { Ok(()) } else { Err(not_a_list(name, "numbers", shape)) }
}

/// An array of real numbers or of booleans, with no entry masked.
fn real<'py>(
    given: Given<'_, 'py>,
    name: &str,
    limit: usize,
) -> Result<Bound<'py, PyUntypedArray>> {
    static NUMBERS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if let Ok(array) = given.cast_exact::<PyUntypedArray>()
        && b"biuf".contains(&array.dtype().kind())
    {
        return within(name, limit, array.shape()).map(|()| array.clone());
    }
    within(name, limit, &[given.len().unwrap_or(0)])?;
    let numbers = NUMBERS.import(given.py(), "pathsum.arguments", "numbers")?;
    let array = numbers.call1((name, given, limit))?.cast_into::<PyUntypedArray>();
    let array = array.map_err(PyErr::from)?;
    within(name, limit, array.shape()).map(|()| array)
}

/// NumPy's letter for the type of a single value: `b` for a boolean, `c` for a complex number, and
/// `m` or `M` for a time in some unit.
fn kind(given: Given) -> Option<u8> {
    static DTYPE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    if given.is_exact_instance_of::<PyFloat>() || given.is_exact_instance_of::<PyInt>() {
        return None;
    }
    let dtype = DTYPE.import(given.py(), "numpy", "dtype").ok()?;
    let found = given.getattr("dtype").or_else(|_| dtype.call1((given.get_type(),))).ok()?;
    Some(found.cast::<numpy::PyArrayDescr>().ok()?.kind())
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

/// The ways to read a [`Given`]. An array may be a list, or have any real type, strides and
/// alignment.
pub trait Read<'py> {
    fn given(&self) -> Given<'_, 'py>;

    fn read<T: FromPyObjectOwned<'py>>(&self, name: &str, rule: &str) -> Result<T> {
        self.given().extract().map_err(|_| must_be(name, rule, self.given()))
    }

    fn number(&self, name: &str) -> Result<f64> {
        if matches!(kind(self.given()), Some(b'c' | b'm' | b'M')) {
            return Err(must_be(name, "a real number", self.given()));
        }
        self.read(name, "a number")
    }

    fn finite(&self, name: &str) -> Result<f64> {
        let number = Some(self.number(name)?).filter(|number| number.is_finite());
        number.ok_or_else(|| must_be(name, "finite", self.given()))
    }

    /// A whole number, which may be written as 1e6.
    fn count<T: TryFrom<u64>>(&self, name: &str) -> Result<T> {
        let given = self.given();
        let number = match kind(given) {
            Some(b'b' | b'c' | b'm' | b'M') => None,
            _ => given.extract().ok().or_else(|| whole(given.extract().ok()?)),
        };
        number.and_then(|number| T::try_from(number).ok()).ok_or_else(|| {
            must_be(
                name,
                &format!("a whole number from 0 to below 2^{}", 8 * size_of::<T>()),
                given,
            )
        })
    }

    /// An aligned array whose rows follow one another. It is the caller's own, if that is one.
    fn array<T: Entry>(&self, name: &str, limit: usize) -> Result<PyReadonlyArrayDyn<'py, T>> {
        let array = real(self.given(), name, limit)?;
        let dtype = numpy::dtype::<T>(array.py());
        let fits = array.dtype().is_equiv_to(&dtype) && array.is_c_contiguous();
        let array = if fits && array.is_aligned() {
            array.into_any()
        } else {
            array.call_method1("astype", (dtype, "C"))?
        };
        Ok(array.extract()?)
    }

    fn table<T: Entry>(&self, name: &str, limit: usize) -> Result<Table<T>> {
        let (array, mut values) = (self.array::<T>(name, limit)?, vec![]);
        if !array.is_empty() {
            require_memory(format_args!("a copy of {name}"), array.len(), size_of::<T>())?;
            values = array.as_slice().map_err(PyErr::from)?.into();
        }
        Ok(Table { shape: array.shape().into(), values })
    }

    /// The entries of an array of any shape.
    fn flat(&self, name: &str) -> Result<Vec<f64>> {
        Ok(self.table(name, limits::HORIZON_VALUES)?.values)
    }

    /// A list, which may also be a column, or a batch of one.
    fn list(&self, name: &str) -> Result<Vec<f64>> {
        self.list_within(name, limits::HORIZON_VALUES)
    }

    fn list_within(&self, name: &str, limit: usize) -> Result<Vec<f64>> {
        let Table { shape, values } = self.table(name, limit)?;
        require_list(name, &shape).map(|()| values)
    }

    fn rows(&self, name: &str) -> Result<Table> {
        self.rows_within(name, limits::HORIZON_VALUES)
    }

    fn rows_within(&self, name: &str, limit: usize) -> Result<Table> {
        let mut table = self.table(name, limit)?;
        match table.shape[..] {
            [0] => {}
            [rows, ref row @ ..] if is_list(row) => table.shape = vec![rows, row.iter().product()],
            _ => return Err(not_a_list(name, "rows", &table.shape)),
        }
        within(name, limits::HORIZON_VALUES, &table.shape[..1])?;
        require_memory(format_args!("the rows of {name}"), table.shape[0], size_of::<&[f64]>())?;
        Ok(table)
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
            Table { shape, .. } => Err(not_a_list(name, "pairs", &shape)),
        }
    }

    /// A list of `count` numbers, or one number for all of them.
    fn each(&self, name: &str, count: usize) -> Result<Vec<f64>> {
        match self.table(name, limits::STATES)? {
            Table { shape, values } if shape.is_empty() => Ok(vec![values[0]; count]),
            Table { shape, .. } if !is_list(&shape) => Err(not_a_list(name, "numbers", &shape)),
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
        let array = real(self.given(), name, limits::TRANSITIONS)?;
        if array.dtype().kind() == b'b' && !array.is_empty() {
            return Err(must_be(name, "indices and not a mask", self.given()));
        }
        // A column could be the row and the column of one cell, as `np.nonzero` gives them.
        if array.ndim() != 1 {
            return Err(not_a_list(name, "indices", array.shape()));
        }
        let numbers = array.into_any().list_within(name, limits::TRANSITIONS)?.into_iter();
        let indices = numbers.map(|number| whole(number)?.try_into().ok()).collect::<Option<_>>();
        indices.ok_or_else(|| must_be(name, "whole numbers from 0 up", self.given()))
    }
}

impl<'py> Read<'py> for Bound<'py, PyAny> {
    fn given(&self) -> Given<'_, 'py> {
        self
    }
}

/// A time that may be left out.
pub fn seconds(time: Option<Given>) -> Result<Option<f64>> {
    time.map(|time| time.number("the time")).transpose()
}

/// [`Read::count`], for the Python half.
#[pyfunction]
pub fn count(name: &str, value: Given) -> Result<u64> {
    value.count(name)
}
