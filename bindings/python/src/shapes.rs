//! Footprints and moving obstacles.

use pathsum::limits;
use pathsum::world::{self, Mover};
use pyo3::prelude::*;

use crate::arguments::{Given, Read};
use crate::data::Owner;
use crate::failure::{Result, invalid};
use crate::results::{Rows, rows};
use crate::tracing::{Node, compute, pose};

#[pyclass(frozen)]
pub struct Footprint(pub world::Footprint);

#[pymethods]
impl Footprint {
    #[staticmethod]
    fn circle(radius: f64) -> Result<Self> {
        Ok(Self(world::Footprint::circle(radius)?))
    }

    #[staticmethod]
    fn rectangle(length: f64, width: f64) -> Result<Self> {
        Ok(Self(world::Footprint::rectangle(length, width)?))
    }

    #[staticmethod]
    fn polygon(corners: Given) -> Result<Self> {
        Ok(Self(world::Footprint::polygon(&corners.pairs("the corners", limits::SHAPES)?)?))
    }

    fn radius(&self) -> f64 {
        self.0.radius()
    }

    fn outline<'py>(&self, py: Python<'py>, pose: Given) -> Result<Rows<'py>> {
        Ok(rows(py, &self.0.outline(pose.coordinates("the pose")?)))
    }
}

#[pyclass(frozen)]
pub struct MovingObstacles(world::MovingObstacles);

#[pymethods]
impl MovingObstacles {
    #[new]
    fn new(name: &str, capacity: Given) -> Result<Self> {
        Ok(Self(world::MovingObstacles::new(name, capacity.count("capacity")?)?))
    }

    fn clearance(&self, py: Python, body: &Footprint, at: Vec<Node>) -> Result<Py<PyAny>> {
        let at = pose(at)?;
        compute(py, || [self.0.clearance(&body.0, at)])
    }

    fn swept_clearance(
        &self,
        py: Python,
        body: &Footprint,
        from: Vec<Node>,
        to: Vec<Node>,
    ) -> Result<Py<PyAny>> {
        let (from, to) = (pose(from)?, pose(to)?);
        compute(py, || [self.0.swept_clearance(&body.0, from, to)])
    }

    fn send(&self, owner: Owner, movers: Vec<(f64, Bound<PyAny>)>) -> Result<()> {
        let mover = |(radius, path): (f64, Bound<PyAny>)| {
            Ok(Mover { radius, path: path.pairs("a mover's path", limits::STEPS + 1)? })
        };
        let movers = movers.into_iter().map(mover).collect::<Result<Vec<_>>>()?;
        owner.with(|data| self.0.send(data, &movers))
    }

    #[staticmethod]
    fn steady<'py>(
        py: Python<'py>,
        position: Given,
        velocity: Given,
        dt: Given,
        steps: Given,
    ) -> Result<Rows<'py>> {
        let position = position.coordinates("the position")?;
        let velocity = velocity.coordinates("the velocity")?;
        let (dt, steps) = (dt.finite("dt")?, steps.count("steps")?);
        if steps > limits::STEPS {
            return Err(invalid(format!("steps is {steps}, above the limit of {}", limits::STEPS)));
        }
        Ok(rows(py, &Mover::steady(0.0, position, velocity, dt, steps).path))
    }
}
