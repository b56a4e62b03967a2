//! Maps, obstacles, tracks and vehicles.

use std::path::PathBuf;

use numpy::{PyArray1, PyArrayMethods};
use pathsum::Expr;
use pathsum::world::{self, Mover, Obstacles, RaceCar, SpeedLimits, Vehicle};
use pyo3::prelude::*;

use crate::convert::{Record, Table, rows, to_array};
use crate::data::Owner;
use crate::failure::{Result, invalid};
use crate::threads::{Shared, detached};
use crate::tracing::{Node, compute, exprs};

fn point(nodes: Vec<Node>) -> Result<[Expr; 2]> {
    to_array("a point", exprs(nodes))
}

fn pose(nodes: Vec<Node>) -> Result<[Expr; 3]> {
    to_array("a pose", exprs(nodes))
}

fn occupancies(cells: Table<i8>) -> Result<([usize; 2], Vec<i8>)> {
    Ok((to_array("the shape of a map's cells", cells.size())?, cells.values))
}

/// What makes the same map in Python.
fn map_arguments<'py>(py: Python<'py>, map: &world::Map) -> Result<Record<'py>> {
    let cells = PyArray1::from_slice(py, map.cells()).reshape([map.size()[1], map.size()[0]])?;
    Ok(record!(py, cells: cells, resolution: map.resolution(), origin: map.origin()))
}

#[pyclass(frozen)]
pub struct Map(world::Map);

#[pymethods]
impl Map {
    #[new]
    fn new(cells: Table<i8>, resolution: f64, origin: [f64; 3]) -> Result<Self> {
        let (size, cells) = occupancies(cells)?;
        Ok(Self(world::Map::new(size, resolution, origin, cells)?))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> Result<Record<'_>> {
        map_arguments(py, &detached(py, || world::Map::load(path))?)
    }

    fn subdivided<'py>(&self, py: Python<'py>, parts: usize) -> Result<Record<'py>> {
        map_arguments(py, &detached(py, || self.0.subdivided(parts))?)
    }

    fn cell_at(&self, point: [f64; 2]) -> Option<i8> {
        self.0.cell_at(point)
    }

    fn point(&self, cells: [f64; 2]) -> [f64; 2] {
        self.0.point(cells)
    }
}

#[pyclass(frozen)]
pub struct Footprint(world::Footprint);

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
    fn polygon(corners: Vec<[f64; 2]>) -> Result<Self> {
        Ok(Self(world::Footprint::polygon(&corners)?))
    }

    fn radius(&self) -> f64 {
        self.0.radius()
    }

    fn outline<'py>(&self, py: Python<'py>, pose: [f64; 3]) -> Bound<'py, PyAny> {
        rows(py, &self.0.outline(pose)).into_any()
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
        rules: (Option<i8>, Option<bool>, Option<bool>, Option<f64>),
    ) -> Result<Self> {
        let usual = Obstacles::default();
        let obstacles = Obstacles {
            threshold: rules.0.unwrap_or(usual.threshold),
            unknown: rules.1.unwrap_or(usual.unknown),
            off_map: rules.2.unwrap_or(usual.off_map),
            reach: rules.3.unwrap_or(usual.reach),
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
        tests: usize,
    ) -> Result<Py<PyAny>> {
        let (field, from, to) = (self.now(py)?, pose(from)?, pose(to)?);
        compute(py, || [field.swept_clearance(&body.0, from, to, tests)])
    }

    fn touches(&self, py: Python, body: &Footprint, pose: [f64; 3]) -> Result<bool> {
        self.0.with(py, |own| Ok(own.touches(&body.0, pose)))
    }

    fn send(&self, py: Python, owner: Owner) -> Result<()> {
        let field = self.now(py)?;
        owner.with(|data| field.send(data))
    }

    fn patch(&self, owner: Owner, corner: [usize; 2], cells: Table<i8>) -> Result<()> {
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
        goal: [f64; 2],
        radius: f64,
        berth: f64,
    ) -> Result<Self> {
        let field = field.now(py)?;
        detached(py, || world::CostToGo::new(name, &field, goal, radius, berth)).map(Self)
    }

    fn at(&self, py: Python, at: Vec<Node>) -> Result<Py<PyAny>> {
        let at = point(at)?;
        compute(py, || [self.0.at(at)])
    }

    fn is_reachable_from(&self, point: [f64; 2]) -> bool {
        self.0.is_reachable_from(point)
    }

    fn send(&self, owner: Owner) -> Result<()> {
        owner.with(|data| self.0.send(data))
    }
}

#[pyclass(frozen)]
pub struct MovingObstacles(world::MovingObstacles);

#[pymethods]
impl MovingObstacles {
    #[new]
    fn new(name: &str, capacity: usize) -> Result<Self> {
        Ok(Self(world::MovingObstacles::new(name, capacity)?))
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

    fn send(&self, owner: Owner, movers: Vec<(f64, Vec<[f64; 2]>)>) -> Result<()> {
        let movers: Vec<_> =
            movers.into_iter().map(|(radius, path)| Mover { radius, path }).collect();
        owner.with(|data| self.0.send(data, &movers))
    }

    #[staticmethod]
    fn steady(
        py: Python<'_>,
        position: [f64; 2],
        velocity: [f64; 2],
        dt: f64,
        steps: usize,
    ) -> Bound<'_, PyAny> {
        rows(py, &Mover::steady(0.0, position, velocity, dt, steps).path).into_any()
    }
}

#[pyclass(frozen)]
pub struct Track(world::Track);

#[pymethods]
impl Track {
    #[new]
    fn new(
        name: &str,
        points: Vec<[f64; 2]>,
        widths: Option<Vec<[f64; 2]>>,
        speeds: Option<Vec<f64>>,
        is_closed: bool,
    ) -> Result<Self> {
        Ok(Self(world::Track::new(name, &points, widths.as_deref(), speeds.as_deref(), is_closed)?))
    }

    #[staticmethod]
    fn load(py: Python, name: &str, path: PathBuf) -> Result<Self> {
        detached(py, || world::Track::load(name, path)).map(Self)
    }

    fn smoothed(&self, length: f64) -> Result<Self> {
        Ok(Self(self.0.clone().smoothed(length)?))
    }

    fn limit_speeds(
        &self,
        speed: f64,
        cornering: f64,
        accelerating: f64,
        braking: f64,
    ) -> Result<Self> {
        Ok(Self(self.0.clone().limit_speeds(SpeedLimits {
            speed,
            cornering,
            accelerating,
            braking,
        })?))
    }

    /// The length, whether it is closed, whether it has widths, and the duration.
    fn describe(&self) -> (f64, bool, bool, Option<f64>) {
        (self.0.length(), self.0.is_closed(), self.0.has_widths(), self.0.duration())
    }

    fn points<'py>(&self, py: Python<'py>) -> Bound<'py, PyAny> {
        rows(py, &self.0.points().collect::<Vec<_>>()).into_any()
    }

    fn pose(&self, progress: f64, lateral: f64) -> [f64; 3] {
        self.0.pose(progress, lateral)
    }

    fn locate<'py>(
        &self,
        py: Python<'py>,
        point: [f64; 2],
        last: Option<f64>,
    ) -> Result<Record<'py>> {
        let found = self.0.locate(point, last)?;
        Ok(
            record!(py; found [progress, lateral], widths: <(_, _)>::from(found.widths), is_on_track: found.is_on_track()),
        )
    }

    fn advance(&self, from: f64, to: f64) -> f64 {
        self.0.advance(from, to)
    }

    fn send(&self, owner: Owner) -> Result<()> {
        owner.with(|data| self.0.send(data))
    }

    /// From the progress: the heading, the curvature, the speed and the two widths.
    fn station(&self, py: Python, progress: Vec<Node>) -> Result<Py<PyAny>> {
        let [progress] = to_array("the progress", exprs(progress))?;
        compute(py, || {
            let here = self.0.at(progress);
            [here.heading, here.curvature, here.speed, here.widths[0], here.widths[1]]
        })
    }

    /// From the progress and a point: how far ahead and to the left it is, and its own progress.
    fn relate(&self, py: Python, progress: Node, at: Vec<Node>) -> Result<Py<PyAny>> {
        let at = point(at)?;
        compute(py, || {
            let here = self.0.at(exprs(vec![progress])[0]);
            here.offset(at).into_iter().chain([here.progress_at(at)])
        })
    }

    fn clearance(
        &self,
        py: Python,
        progress: Node,
        body: &Footprint,
        at: Vec<Node>,
    ) -> Result<Py<PyAny>> {
        let at = pose(at)?;
        compute(py, || [self.0.at(exprs(vec![progress])[0]).clearance(&body.0, at)])
    }
}

/// The fields of the default `RaceCar`.
#[pyfunction]
pub fn race_car(py: Python<'_>) -> PyResult<Record<'_>> {
    let car = RaceCar::default();
    Ok(record!(py; car [friction, height, mass, inertia, top_speed],
        stiffness: <(_, _)>::from(car.stiffness), axles: <(_, _)>::from(car.axles)))
}

/// One step of an instance of one of the vehicles in `world.py`.
#[pyfunction]
pub fn move_vehicle(
    kind: &str,
    vehicle: &Bound<PyAny>,
    state: Vec<Node>,
    control: Vec<Node>,
    dt: f64,
) -> Result<Py<PyAny>> {
    fn step<const N: usize, const M: usize>(
        py: Python,
        vehicle: impl Vehicle<N, M>,
        (state, control, dt): (Vec<Node>, Vec<Node>, f64),
    ) -> Result<Py<PyAny>> {
        let (state, control) =
            (to_array("the state", exprs(state))?, to_array("the control", exprs(control))?);
        compute(py, || vehicle.step(state, control, dt))
    }
    let (py, given) = (vehicle.py(), (state, control, dt));
    let number = |name| vehicle.getattr(name)?.extract::<f64>();
    let pair = |name| vehicle.getattr(name)?.extract::<[f64; 2]>();
    match kind {
        "differential" => step(py, world::DifferentialDrive, given),
        "omnidirectional" => step(py, world::Omnidirectional, given),
        "kinematic" => step(py, world::KinematicCar { wheelbase: number("wheelbase")? }, given),
        "race" => {
            let car = RaceCar {
                friction: number("friction")?,
                stiffness: pair("stiffness")?,
                axles: pair("axles")?,
                height: number("height")?,
                mass: number("mass")?,
                inertia: number("inertia")?,
                top_speed: number("top_speed")?,
            };
            step(py, car, given)
        }
        _ => Err(invalid(format!("there is no vehicle {kind:?}"))),
    }
}
