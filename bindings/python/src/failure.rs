//! The library's errors as Python's exceptions.

use pathsum::Error;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

pyo3::import_exception!(pathsum.errors, InvalidError);
pyo3::import_exception!(pathsum.errors, FileError);
pyo3::import_exception!(pathsum.errors, NumericalError);
pyo3::import_exception!(pathsum.errors, GpuError);
pyo3::import_exception!(pathsum.errors, TraceError);

/// An exception, which `?` makes from either side's errors.
pub struct Failure(pub PyErr);

pub type Result<T> = std::result::Result<T, Failure>;

pub fn invalid(message: String) -> Failure {
    Failure(InvalidError::new_err(message))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Self(match error {
            Error::Memory { .. } => PyMemoryError::new_err(message),
            Error::File { .. } => FileError::new_err(message),
            Error::NoLivePath { .. } | Error::NotFinite(_) | Error::Unsolved(_) => {
                NumericalError::new_err(message)
            }
            Error::NoAdapter(_) | Error::DeviceLost(_) | Error::Gpu(_) => {
                GpuError::new_err(message)
            }
            _ => InvalidError::new_err(message),
        })
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}
