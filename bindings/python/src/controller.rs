//! The controller and its results.

use std::ops::Range;

use numpy::{PyArray1, PyArrayMethods};
use pathsum::{Command, Instance, SampledPath, Status};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::convert::{Numbers, Record, list, rows};
use crate::failure::{Result, invalid};
use crate::model::Saved;
use crate::settings;
use crate::threads::{Shared, detached};

#[pyclass(frozen)]
pub struct Controller(pub Shared<pathsum::Controller>);

/// A command's tables as flat lists. It is copied while the controller is held, and a list for each
/// row would take longer than a small cycle.
struct Packed {
    command: Command,
    plan: Vec<f64>,
    path: Vec<f64>,
    shapes: [[usize; 2]; 2],
}

impl Packed {
    fn new(own: &Command) -> Self {
        let mut command = Command::default();
        (command.status, command.cost, command.search) = (own.status, own.cost, own.search);
        (command.costs, command.violations) = (own.costs.clone(), own.violations.clone());
        let shapes =
            [&own.plan, &own.path].map(|rows| [rows.len(), rows.first().map_or(0, Vec::len)]);
        Self { command, plan: own.plan.concat(), path: own.path.concat(), shapes }
    }

    fn record(self, py: Python<'_>) -> Result<Record<'_>> {
        let Self {
            command: Command { status, cost, search, costs, violations, .. },
            plan,
            path,
            shapes,
        } = self;
        let status = match status {
            Status::Ok => "ok",
            Status::BestSample => "best_sample",
            Status::Fallback => "fallback",
            _ => "infeasible",
        };
        Ok(record!(py, control: list(py, &plan[..shapes[0][1]]), status: status, cost: cost,
            plan: list(py, &plan).reshape(shapes[0])?, path: list(py, &path).reshape(shapes[1])?,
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
        which: (usize, usize),
        work: impl Fn(Instance) -> pathsum::Result<()> + Sync,
    ) -> Result<()> {
        let which: Range<_> = which.0..which.1;
        self.0.with(py, |own| which.into_iter().try_for_each(|index| work(own.instance(index)?)))
    }
}

#[pymethods]
impl Controller {
    #[new]
    fn new(py: Python, saved: &Saved, given: &Bound<PyDict>) -> Result<Self> {
        let mut own = saved.0.controller.clone().unwrap_or_default();
        settings::update_controller(&mut own, saved.0.system.controls, given)?;
        Ok(Self(Shared::new(detached(py, || own.build(&saved.0.system))?)))
    }

    fn saved(&self, py: Python) -> Result<Saved> {
        self.0.with(py, |own| Ok(Saved((&*own).into())))
    }

    /// The back end, and the number of instances.
    fn describe(&self, py: Python) -> Result<(String, usize)> {
        self.0.with(py, |own| Ok((own.backend().into(), own.settings().instances)))
    }

    fn step<'py>(&self, py: Python<'py>, state: Numbers, time: Option<f64>) -> Result<Record<'py>> {
        let state = state.list("the state")?;
        self.0.with(py, |own| Ok(Packed::new(&own.step_many(&[state], time)?[0])))?.record(py)
    }

    fn step_many<'py>(
        &self,
        py: Python<'py>,
        states: Numbers,
        time: Option<f64>,
    ) -> Result<Vec<Record<'py>>> {
        let states = states.rows("the states")?;
        let commands: Vec<_> = self
            .0
            .with(py, |own| Ok(own.step_many(&states, time)?.iter().map(Packed::new).collect()))?;
        commands.into_iter().map(|command| command.record(py)).collect()
    }

    fn ask<'py>(
        &self,
        py: Python<'py>,
        state: Numbers,
        time: Option<f64>,
    ) -> Result<Bound<'py, PyAny>> {
        let state = state.list("the state")?;
        let (values, shape) = self.0.with(py, |own| {
            own.ask(&state, time).map(|all| (all.as_slice().to_vec(), all.shape()))
        })?;
        Ok(PyArray1::from_vec(py, values).reshape(shape)?.into_any())
    }

    fn tell<'py>(&self, py: Python<'py>, costs: Numbers) -> Result<Option<Record<'py>>> {
        let costs = costs.list("the costs")?;
        self.0
            .with(py, |own| Ok(own.tell(&costs)?.map(Packed::new)))?
            .map(|command| command.record(py))
            .transpose()
    }

    fn set(&self, py: Python, name: &str, value: &Bound<PyAny>) -> Result<()> {
        match name {
            "time" => set!(self.0, py, value.extract()?, |own, time| own.set_time(time)),
            "samples" => {
                set!(self.0, py, value.extract()?, |own, samples| own.set_samples(samples))
            }
            "bounds" => {
                set!(self.0, py, settings::ranges(value)?, |own, bounds| own.set_bounds(&bounds))
            }
            "rate_limits" => {
                set!(self.0, py, settings::ranges(value)?, |own, rates| own.set_rate_limits(&rates))
            }
            "noise" => {
                set!(self.0, py, settings::spread(value)?, |own, noise| own.set_noise(noise))
            }
            "temperature" => set!(self.0, py, settings::temperature(value)?, |own, rule| own
                .set_temperature(rule)),
            "weights" => {
                set!(self.0, py, settings::weights(value)?, |own, weights| own.set_weights(weights))
            }
            "ensemble" => set!(self.0, py, settings::ensemble(value)?, |own, (members, risk)| own
                .set_ensemble(&members, risk)),
            "backend" => set!(self.0, py, settings::backend(value.extract()?)?, |own, backend| own
                .set_backend(backend)),
            _ => Err(invalid(format!("a controller has no setting {name}"))),
        }
    }

    fn set_parameter(
        &self,
        py: Python,
        which: (usize, usize),
        name: &str,
        values: Numbers,
    ) -> Result<()> {
        let values = values.list(name)?;
        self.each(py, which, |mut own| own.set_parameter(name, &values))
    }

    fn set_input(
        &self,
        py: Python,
        which: (usize, usize),
        name: &str,
        rows: Numbers,
    ) -> Result<()> {
        let rows = rows.rows(name)?;
        self.each(py, which, |mut own| own.set_input(name, &rows))
    }

    fn set_plan(&self, py: Python, which: (usize, usize), rows: Numbers) -> Result<()> {
        let rows = rows.rows("the plan")?;
        self.each(py, which, |mut own| own.set_plan(&rows))
    }

    fn set_candidate(
        &self,
        py: Python,
        which: (usize, usize),
        number: usize,
        rows: Numbers,
    ) -> Result<()> {
        let rows = rows.rows("the candidate")?;
        self.each(py, which, |mut own| own.set_candidate(number, &rows))
    }

    fn set_previous_control(
        &self,
        py: Python,
        which: (usize, usize),
        control: Numbers,
    ) -> Result<()> {
        let control = control.list("the previous control")?;
        self.each(py, which, |mut own| own.set_previous_control(&control))
    }

    fn reset(&self, py: Python, which: (usize, usize)) -> Result<()> {
        self.each(py, which, |mut own| {
            own.reset();
            Ok(())
        })
    }

    fn diagnostics<'py>(
        &self,
        py: Python<'py>,
        index: usize,
        count: usize,
    ) -> Result<(f64, Vec<Record<'py>>)> {
        let found = self.0.with(py, |own| own.instance(index)?.diagnostics(count))?;
        Ok((found.clipped, paths(py, &found.best_paths)?))
    }

    fn fan<'py>(&self, py: Python<'py>, index: usize, count: usize) -> Result<Vec<Record<'py>>> {
        paths(py, &self.0.with(py, |own| own.instance(index)?.fan(count))?)
    }

    fn gain<'py>(
        &self,
        py: Python<'py>,
        index: usize,
        steps: Option<Vec<f64>>,
    ) -> Result<Bound<'py, PyAny>> {
        let gain = self.0.with(py, |own| match &steps {
            Some(steps) => own.instance(index)?.gain_over(steps),
            None => own.instance(index)?.gain(),
        })?;
        Ok(rows(py, &gain).into_any())
    }
}
