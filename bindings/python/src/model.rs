//! Models, their files, and the simulator.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use pathsum::dynamic::{Motion, Named, System};
use pathsum::{Integrator, SavedModel};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::arguments::{Given, Read};
use crate::failure::{Result, invalid};
use crate::results::{List, Record, bytes, list};
use crate::threads::{Shared, detached};
use crate::tracing::Function;

/// Traced functions by the names of their arguments in Python, each with the names of its results.
type Parts = HashMap<String, (Vec<String>, Function)>;

/// A model, with whatever settings were saved beside it.
#[pyclass(frozen)]
pub struct Saved(pub SavedModel);

#[pymethods]
impl Saved {
    #[new]
    fn new(
        states: usize,
        controls: usize,
        mut parts: Parts,
        integrator: &str,
        substeps: Given,
    ) -> Result<Self> {
        let substeps = substeps.count("substeps")?;
        let integrator = match &*integrator.to_lowercase() {
            "euler" => Integrator::Euler(substeps),
            "rk4" => Integrator::Rk4(substeps),
            _ => {
                return Err(invalid(format!(
                    "the integrator must be \"euler\" or \"rk4\", but is {integrator:?}"
                )));
            }
        };
        let mut take = |name: &str| {
            parts.remove(name).map(|(names, Function(function))| Named { names, function })
        };
        let motion = match ["drift", "gain", "step", "rates"]
            .map(|name| take(name).map(|part| part.function))
        {
            [Some(drift), Some(gain), None, None] => Motion::Diffusion { drift, gain, integrator },
            [None, None, Some(step), None] if integrator == Integrator::Euler(1) => {
                Motion::Discrete(step)
            }
            [None, None, None, Some(rates)] => Motion::Flow(rates, integrator),
            _ => {
                return Err(invalid(
                    "a model needs either step, or else rates and any integrator".into(),
                ));
            }
        };
        let mut system = System::new(states, controls, motion)?;
        system.cost = take("cost");
        system.arrival_cost = take("arrival_cost");
        system.terminal = take("terminal");
        system.change_cost = take("change_cost");
        system.constraints = take("constraints").map(Named::into_constraints).transpose()?;
        system.step_constraints =
            take("step_constraints").map(Named::into_constraints).transpose()?;
        [system.ends_when, system.prior_mean] =
            ["ends_when", "prior_mean"].map(|name| take(name).map(|part| part.function));
        system.check()?;
        Ok(Self((&system).into()))
    }

    fn without_settings(&self) -> Self {
        Self((&self.0.system).into())
    }

    fn with_prior_mean(&self, law: Function) -> Self {
        let mut saved = self.0.clone();
        saved.system.prior_mean = Some(law.0);
        Self(saved)
    }

    fn with_dt(&self, dt: Given) -> Result<Self> {
        let mut saved = self.0.clone();
        saved.system.dt = Some(dt.finite("the model's dt")?);
        saved.system.check()?;
        Ok(Self(saved))
    }

    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Record<'py>> {
        let system = &self.0.system;
        Ok(record!(py; system [states, controls],
            is_diffusion: matches!(system.motion, Motion::Diffusion { .. })))
    }

    fn shapes(&self) -> BTreeMap<String, Vec<usize>> {
        self.0.shapes.clone()
    }

    fn save(&self, py: Python, path: PathBuf, shapes: BTreeMap<String, Vec<usize>>) -> Result<()> {
        let mut saved = self.0.clone();
        saved.shapes = shapes;
        detached(py, || saved.save(path))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Result<Self> {
        detached(py, || SavedModel::load(path)).map(Self)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyBytes>> {
        bytes(py, &detached(py, || self.0.to_bytes())?)
    }

    #[staticmethod]
    fn from_bytes(py: Python, bytes: &[u8]) -> Result<Self> {
        detached(py, || SavedModel::from_bytes(bytes)).map(Self)
    }
}

#[pyclass(frozen)]
pub struct Simulator(pub Shared<pathsum::Simulator>);

#[pymethods]
impl Simulator {
    #[new]
    fn new(model: &Saved, state: Given, dt: Given) -> Result<Self> {
        let dt = dt.number("dt")?;
        let simulator =
            pathsum::Simulator::of_system(&model.0.system, &state.list("the state")?, dt)?;
        Ok(Self(Shared::new(simulator)))
    }

    fn copy(&self, py: Python) -> Result<Self> {
        self.0.with(py, |own| Ok(Self(Shared::new(own.clone()))))
    }

    fn step<'py>(&self, py: Python<'py>, control: Given) -> Result<List<'py>> {
        let control = control.list("the control")?;
        Ok(list(py, &self.0.with(py, |own| own.step(&control).map(Vec::from))?))
    }

    fn set_state(&self, py: Python, state: Given) -> Result<()> {
        let state = state.list("the state")?;
        self.0.with(py, |own| own.set_state(&state))
    }

    fn set_delays(&self, py: Python, seconds: Given, previous: Given) -> Result<()> {
        let seconds = seconds.list("the delays")?;
        let previous = previous.list("the previous control")?;
        self.0.with(py, |own| own.set_delays(&seconds, &previous))
    }

    fn state<'py>(&self, py: Python<'py>) -> Result<List<'py>> {
        Ok(list(py, &self.0.with(py, |own| Ok(own.state().to_vec()))?))
    }

    fn totals(&self, py: Python) -> Result<(f64, f64, usize, bool)> {
        self.0.with(py, |own| Ok((own.time(), own.cost(), own.breaches(), own.has_ended())))
    }
}
