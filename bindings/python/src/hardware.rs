//! Adapters, and the choice of a back end.

use pathsum::{Backend, gpu};
use pyo3::prelude::*;

use crate::arguments::{Given, Read};
use crate::failure::{Result, invalid};
use crate::results::Record;

/// From the back end's name, and any number of threads and of an adapter.
pub fn backend(hardware: Given) -> Result<Backend> {
    let (name, threads, adapter): (Bound<PyAny>, Option<Bound<PyAny>>, Option<Bound<PyAny>>) =
        hardware.extract()?;
    let threads = threads.map(|threads| threads.count("threads")).transpose()?;
    let adapter = adapter.map(|adapter| adapter.count::<usize>("adapter")).transpose()?;
    let mut backend: Backend = name.read::<String>("backend", "a name")?.parse()?;
    if let Some(threads) = threads {
        backend = backend.with_threads(threads)?;
    }
    if let Some(number) = adapter {
        if matches!(backend, Backend::Cpu | Backend::CpuWith(_) | Backend::Reference) {
            return Err(invalid(format!("an adapter needs the back end gpu or auto, not {name}")));
        }
        let missing = || invalid(format!("there is no adapter {number} in adapters()"));
        backend = backend.with_device(gpu::adapters().get(number).ok_or_else(missing)?.open()?);
    }
    Ok(backend)
}

#[pyfunction]
pub fn adapters(py: Python<'_>) -> PyResult<Vec<Record<'_>>> {
    let describe = |adapter: gpu::Adapter| {
        let (info, is_software) = (adapter.info(), adapter.is_software());
        Ok(
            record!(py, name: info.name, interface: info.backend.to_string(), is_software: is_software),
        )
    };
    py.detach(gpu::adapters).into_iter().map(describe).collect()
}
