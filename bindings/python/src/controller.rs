//! The controller and its results.

use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, ToPyArray};
use pathsum::dynamic::require_memory;
use pathsum::{Command, Instance, SampledPath, Status, limits};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::arguments::{Given, Read, seconds};
use crate::failure::{Result, invalid};
use crate::model::Saved;
use crate::results::{Record, Rows, matrix, rows};
use crate::threads::{Shared, detached};
use crate::{hardware, settings};

/// The first of some instances, and the one past their last.
type Which = (usize, usize);

#[pyclass(frozen)]
pub struct Controller(pub Shared<pathsum::Controller>);

/// A command with each table as one block. It is copied while the controller is held, and a list
/// for each row would take longer than a small cycle.
struct Packed {
    command: Command,
    plan: Array2<f64>,
    path: Array2<f64>,
}

impl Packed {
    fn new(own: &Command) -> Self {
        let mut command = Command::default();
        command.status = own.status;
        command.cost = own.cost;
        command.search = own.search;
        command.costs = own.costs.clone();
        command.violations = own.violations.clone();
        command.gpu_failed = own.gpu_failed;
        Self { command, plan: matrix(&own.plan), path: matrix(&own.path) }
    }

    fn record(self, py: Python<'_>) -> Result<Record<'_>> {
        let Self { command, plan, path } = self;
        let Command { status, gpu_failed, cost, search, costs, violations, .. } = command;
        let status = match status {
            Status::Ok => "ok",
            Status::BestSample => "best_sample",
            Status::Fallback => "fallback",
            _ => "infeasible",
        };
        Ok(record!(py, control: plan.row(0).to_pyarray(py), status: status, cost: cost,
            gpu_failed: gpu_failed, plan: plan.into_pyarray(py), path: path.into_pyarray(py),
            costs: costs.into_py_dict(py)?, violations: violations.into_py_dict(py)?,
            search: record!(py; search [rounds, samples, dead, invalid, ess, temperature, kl, free_energy])))
    }
}

fn paths<'py>(py: Python<'py>, paths: &[SampledPath]) -> Result<Vec<Record<'py>>> {
    let path = |own: &SampledPath| {
        Ok(
            record!(py; own [score], states: rows(py, &own.states), controls: rows(py, &own.controls)),
        )
    };
    paths.iter().map(path).collect()
}

impl Controller {
    /// Works on each instance of a range.
    fn each(
        &self,
        py: Python,
        which: Which,
        work: impl Fn(Instance) -> pathsum::Result<()> + Sync,
    ) -> Result<()> {
        self.0.with(py, |own| (which.0..which.1).try_for_each(|index| work(own.instance(index)?)))
    }
}

#[pymethods]
impl Controller {
    #[new]
    fn new(py: Python, saved: &Saved, given: &Bound<PyDict>) -> Result<Self> {
        let mut own = saved.0.controller.clone().unwrap_or_default();
        settings::update_controller(&mut own, &saved.0.system, given)?;
        Ok(Self(Shared::new(detached(py, || own.build(&saved.0.system))?)))
    }

    fn saved(&self, py: Python) -> Result<Saved> {
        self.0.with(py, |own| Ok(Saved((&*own).into())))
    }

    fn backend(&self, py: Python) -> Result<String> {
        self.0.with(py, |own| Ok(own.backend().into()))
    }

    /// The horizon, dt, any period, and the number of instances.
    fn sizes(&self, py: Python) -> Result<(usize, f64, Option<f64>, usize)> {
        self.0.with(py, |own| {
            let own = own.settings();
            Ok((own.horizon.unwrap_or(0), own.dt.unwrap_or(0.0), own.period, own.instances))
        })
    }

    fn step<'py>(&self, py: Python<'py>, state: Given, time: Option<Given>) -> Result<Record<'py>> {
        let (state, time) = (state.list("the state")?, seconds(time)?);
        self.0.with(py, |own| Ok(Packed::new(&own.step_many(&[state], time)?[0])))?.record(py)
    }

    fn step_many<'py>(
        &self,
        py: Python<'py>,
        states: Given,
        time: Option<Given>,
    ) -> Result<Vec<Record<'py>>> {
        let time = seconds(time)?;
        let states = states.rows_within("the states", limits::INSTANCES * limits::STATES)?;
        let commands: Vec<_> = self.0.with(py, |own| {
            Ok(own.step_many(&states.slices(), time)?.iter().map(Packed::new).collect())
        })?;
        commands.into_iter().map(|command| command.record(py)).collect()
    }

    fn ask<'py>(
        &self,
        py: Python<'py>,
        state: Given,
        time: Option<Given>,
    ) -> Result<Bound<'py, PyAny>> {
        let (state, time) = (state.list("the state")?, seconds(time)?);
        let (values, shape) = self.0.with(py, |own| {
            let all = own.ask(&state, time)?;
            require_memory("a copy of the sequences", all.as_slice().len(), size_of::<f64>())?;
            Ok((all.as_slice().to_vec(), all.shape()))
        })?;
        Ok(PyArray1::from_vec(py, values).reshape(shape)?.into_any())
    }

    fn tell<'py>(&self, py: Python<'py>, costs: Given) -> Result<Option<Record<'py>>> {
        let costs = costs.list("the costs")?;
        self.0
            .with(py, |own| Ok(own.tell(&costs)?.map(Packed::new)))?
            .map(|command| command.record(py))
            .transpose()
    }

    fn set(&self, py: Python, name: &str, value: Given) -> Result<()> {
        use pathsum::Controller as Own;
        match name {
            "time" => self.0.set(py, Own::set_time, value.number(name)?),
            "samples" => self.0.set(py, Own::set_samples, value.count(name)?),
            "bounds" => self.0.set(py, Own::set_bounds, &settings::bounds(value)?),
            "rate_limits" => self.0.set(py, Own::set_rate_limits, &settings::rate_limits(value)?),
            "noise" => self.0.set(py, Own::set_noise, settings::spread(name, value)?),
            "temperature" => self.0.set(py, Own::set_temperature, settings::temperature(value)?),
            "weights" => self.0.set(py, Own::set_weights, settings::weights(value)?),
            "backend" => self.0.set(py, Own::set_backend, hardware::backend(value)?),
            "ensemble" => {
                let (members, risk) = settings::ensemble(value)?;
                self.0.with(py, |own| {
                    let last = own.settings().ensemble.as_ref().map(|(_, risk)| *risk);
                    own.set_ensemble(&members, risk.or(last).unwrap_or(pathsum::Risk::Mean))
                })
            }
            _ => Err(invalid(format!("a controller has no setting {name}"))),
        }
    }

    fn set_parameter(&self, py: Python, which: Which, name: &str, values: Given) -> Result<()> {
        let values = values.flat(name)?;
        self.each(py, which, |mut own| own.set_parameter(name, &values))
    }

    fn set_input(&self, py: Python, which: Which, name: &str, rows: Given) -> Result<()> {
        let rows = rows.rows(name)?;
        self.each(py, which, |mut own| own.set_input(name, &rows.slices()))
    }

    fn set_plan(&self, py: Python, which: Which, rows: Given) -> Result<()> {
        let rows = rows.rows("the plan")?;
        self.each(py, which, |mut own| own.set_plan(&rows.slices()))
    }

    fn set_candidate(&self, py: Python, which: Which, number: Given, rows: Given) -> Result<()> {
        let number = number.count("the number")?;
        let rows = rows.rows("the candidate")?;
        self.each(py, which, |mut own| own.set_candidate(number, &rows.slices()))
    }

    fn set_previous_control(&self, py: Python, which: Which, control: Given) -> Result<()> {
        let control = control.list("the previous control")?;
        self.each(py, which, |mut own| own.set_previous_control(&control))
    }

    fn reset(&self, py: Python, which: Which) -> Result<()> {
        self.each(py, which, |mut own| {
            own.reset();
            Ok(())
        })
    }

    fn diagnostics<'py>(
        &self,
        py: Python<'py>,
        index: usize,
        count: Given,
    ) -> Result<(f64, Vec<Record<'py>>)> {
        let count = count.count("paths")?;
        let found = self.0.with(py, |own| own.instance(index)?.diagnostics(count))?;
        Ok((found.clipped, paths(py, &found.best_paths)?))
    }

    fn fan<'py>(&self, py: Python<'py>, index: usize, count: Given) -> Result<Vec<Record<'py>>> {
        let count = count.count("paths")?;
        paths(py, &self.0.with(py, |own| own.instance(index)?.fan(count))?)
    }

    fn gain<'py>(&self, py: Python<'py>, index: usize, steps: Option<Given>) -> Result<Rows<'py>> {
        let steps = steps.map(|steps| steps.list("the steps")).transpose()?;
        let gain = self.0.with(py, |own| match &steps {
            Some(steps) => own.instance(index)?.gain_over(steps),
            None => own.instance(index)?.gain(),
        })?;
        Ok(rows(py, &gain))
    }
}
