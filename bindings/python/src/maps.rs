//! Maps, and the fields that are measured on them.

use std::path::PathBuf;

use numpy::{PyArray1, PyArrayMethods};
use pathsum::dynamic::require_memory;
use pathsum::limits;
use pathsum::world::{self, Obstacles};
use pyo3::prelude::*;

use crate::arguments::{Given, Read, to_array};
use crate::data::Owner;
use crate::failure::Result;
use crate::results::Record;
use crate::shapes::Footprint;
use crate::threads::{Shared, detached};
use crate::tracing::{Node, compute, point, pose};

fn occupancies(cells: Given) -> Result<([usize; 2], Vec<i8>)> {
    let cells = cells.table("the map", limits::GRID_CELLS)?;
    Ok((to_array("the shape of a map's cells", cells.size())?, cells.values))
}

/// What makes the same map in Python.
fn map_arguments<'py>(py: Python<'py>, map: &world::Map) -> Result<Record<'py>> {
    require_memory("a copy of the map", map.cells().len(), 1)?;
    let cells = PyArray1::from_slice(py, map.cells()).reshape([map.size()[1], map.size()[0]])?;
    Ok(record!(py, cells: cells, resolution: map.resolution(), origin: map.origin()))
}

#[pyclass(frozen)]
pub struct Map(world::Map);

#[pymethods]
impl Map {
    #[new]
    fn new(cells: Given, resolution: f64, origin: Given) -> Result<Self> {
        let (size, cells) = occupancies(cells)?;
        Ok(Self(world::Map::new(size, resolution, origin.coordinates("the origin")?, cells)?))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> Result<Record<'_>> {
        map_arguments(py, &detached(py, || world::Map::load(path))?)
    }

    fn subdivided<'py>(&self, py: Python<'py>, parts: Given) -> Result<Record<'py>> {
        let parts = parts.count("parts")?;
        map_arguments(py, &detached(py, || self.0.subdivided(parts))?)
    }

    fn cell_at(&self, point: Given) -> Result<Option<i8>> {
        Ok(self.0.cell_at(point.coordinates("the point")?))
    }

    fn point(&self, cells: Given) -> Result<[f64; 2]> {
        Ok(self.0.point(cells.coordinates("the cells")?))
    }
}

#[pyclass(frozen)]
pub struct DistanceField(Shared<world::DistanceField>);

impl DistanceField {
    /// The field as it is now, which shares its cells.
    fn now(&self, py: Python) -> Result<world::DistanceField> {
        self.0.with(py, |own| Ok(own.clone()))
    }
}

#[pymethods]
impl DistanceField {
    #[new]
    fn new(
        py: Python,
        name: &str,
        map: &Map,
        threshold: Option<Given>,
        unknown: Option<bool>,
        off_map: Option<bool>,
        reach: Option<f64>,
    ) -> Result<Self> {
        let usual = Obstacles::default();
        let threshold = threshold.map(|own| own.read("threshold", "from 1 to 100")).transpose()?;
        let obstacles = Obstacles {
            threshold: threshold.unwrap_or(usual.threshold),
            unknown: unknown.unwrap_or(usual.unknown),
            off_map: off_map.unwrap_or(usual.off_map),
            reach: reach.unwrap_or(usual.reach),
        };
        Ok(Self(Shared::new(detached(py, || world::DistanceField::with(name, &map.0, obstacles))?)))
    }

    fn at(&self, py: Python, at: Vec<Node>) -> Result<Py<PyAny>> {
        let (field, at) = (self.now(py)?, point(at)?);
        compute(py, || [field.at(at)])
    }

    fn clearance(&self, py: Python, body: &Footprint, at: Vec<Node>) -> Result<Py<PyAny>> {
        let (field, at) = (self.now(py)?, pose(at)?);
        compute(py, || [field.clearance(&body.0, at)])
    }

    fn swept_clearance(
        &self,
        py: Python,
        body: &Footprint,
        from: Vec<Node>,
        to: Vec<Node>,
        tests: Given,
    ) -> Result<Py<PyAny>> {
        let tests = tests.count("tests")?;
        let (field, from, to) = (self.now(py)?, pose(from)?, pose(to)?);
        compute(py, || [field.swept_clearance(&body.0, from, to, tests)])
    }

    fn touches(&self, py: Python, body: &Footprint, pose: Given) -> Result<bool> {
        let pose = pose.coordinates("the pose")?;
        self.0.with(py, |own| Ok(own.touches(&body.0, pose)))
    }

    fn send(&self, py: Python, owner: Owner) -> Result<()> {
        let field = self.now(py)?;
        owner.with(|data| field.send(data))
    }

    fn patch(&self, owner: Owner, corner: Given, cells: Given) -> Result<()> {
        let corner = to_array("the corner", corner.indices("the corner")?)?;
        let (size, cells) = occupancies(cells)?;
        owner.with(|data| Ok(self.0.locked(|own| Ok(own.patch(data, corner, size, &cells)?))))?
    }
}

#[pyclass(frozen)]
pub struct CostToGo(world::CostToGo);

#[pymethods]
impl CostToGo {
    #[new]
    fn new(
        py: Python,
        name: &str,
        field: &DistanceField,
        goal: Given,
        radius: f64,
        berth: f64,
    ) -> Result<Self> {
        let (field, goal) = (field.now(py)?, goal.coordinates("the goal")?);
        detached(py, || world::CostToGo::new(name, &field, goal, radius, berth)).map(Self)
    }

    fn at(&self, py: Python, at: Vec<Node>) -> Result<Py<PyAny>> {
        let at = point(at)?;
        compute(py, || [self.0.at(at)])
    }

    fn is_reachable_from(&self, point: Given) -> Result<bool> {
        Ok(self.0.is_reachable_from(point.coordinates("the point")?))
    }

    fn send(&self, owner: Owner) -> Result<()> {
        owner.with(|data| self.0.send(data))
    }
}
