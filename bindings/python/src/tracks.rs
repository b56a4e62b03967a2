//! Reference paths and race tracks.

use std::path::PathBuf;

use pathsum::limits::TRACK_POINTS;
use pathsum::world::{self, SpeedLimits, TrackFormat};
use pyo3::prelude::*;

use crate::arguments::{Given, Read};
use crate::data::Owner;
use crate::failure::Result;
use crate::results::{List, Record, Rows, list, rows};
use crate::shapes::Footprint;
use crate::threads::detached;
use crate::tracing::{Node, compute, point, pose};

#[pyclass(frozen)]
pub struct Track(world::Track);

#[pymethods]
impl Track {
    #[new]
    fn new(
        py: Python,
        name: &str,
        points: Given,
        widths: Option<Given>,
        speeds: Option<Given>,
        is_closed: bool,
    ) -> Result<Self> {
        let points = points.pairs("the points", TRACK_POINTS)?;
        let widths = widths.map(|own| own.pairs("the widths", TRACK_POINTS)).transpose()?;
        let speeds = speeds.map(|own| own.list_within("the speeds", TRACK_POINTS)).transpose()?;
        let (widths, speeds) = (widths.as_deref(), speeds.as_deref());
        detached(py, || world::Track::new(name, &points, widths, speeds, is_closed)).map(Self)
    }

    /// The points, the widths and the speeds that [`Self::new`] takes.
    fn arrays<'py>(&self, py: Python<'py>) -> (Rows<'py>, Rows<'py>, List<'py>) {
        let (points, widths, speeds): (Vec<_>, Vec<_>, Vec<_>) = self.0.vertices().collect();
        (rows(py, &points), rows(py, &widths), list(py, &speeds))
    }

    #[staticmethod]
    fn load(
        py: Python,
        name: &str,
        path: PathBuf,
        columns: Option<Vec<String>>,
        speed_unit: Option<String>,
        is_closed: Option<bool>,
    ) -> Result<Self> {
        let format = TrackFormat { columns, speed_unit, is_closed };
        detached(py, || world::Track::load_with(name, path, &format)).map(Self)
    }

    fn smoothed(&self, py: Python, length: f64) -> Result<Self> {
        detached(py, || self.0.clone().smoothed(length)).map(Self)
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

    fn reversals<'py>(&self, py: Python<'py>) -> List<'py> {
        list(py, &self.0.reversals().collect::<Vec<_>>())
    }

    fn points<'py>(&self, py: Python<'py>) -> Rows<'py> {
        rows(py, &self.0.points().collect::<Vec<_>>())
    }

    fn edges<'py>(&self, py: Python<'py>) -> (Rows<'py>, Rows<'py>) {
        self.0.edges().map(|edge| rows(py, &edge)).into()
    }

    fn pose(&self, progress: Given, lateral: Given) -> Result<[f64; 3]> {
        Ok(self.0.pose(progress.finite("progress")?, lateral.finite("lateral")?))
    }

    fn locate<'py>(&self, py: Python<'py>, point: Given, last: Option<f64>) -> Result<Record<'py>> {
        let found = self.0.locate(point.coordinates("the point")?, last)?;
        Ok(
            record!(py; found [progress, lateral], widths: <(_, _)>::from(found.widths), is_on_track: found.is_on_track()),
        )
    }

    fn advance(&self, from: Given, to: Given) -> Result<f64> {
        Ok(self.0.advance(from.finite("start")?, to.finite("end")?))
    }

    fn send(&self, owner: Owner) -> Result<()> {
        owner.with(|data| self.0.send(data))
    }

    /// From the progress: the heading, the direction, the curvature, the speed and the two widths.
    fn station(&self, py: Python, progress: Node) -> Result<Py<PyAny>> {
        compute(py, || {
            let here = self.0.at(progress.value);
            [
                here.heading,
                here.direction,
                here.curvature,
                here.speed,
                here.widths[0],
                here.widths[1],
            ]
        })
    }

    /// From the progress and a point: its offset, its progress, its lateral error and its overshoot.
    fn relate(&self, py: Python, progress: Node, at: Vec<Node>) -> Result<Py<PyAny>> {
        let at = point(at)?;
        compute(py, || {
            let here = self.0.at(progress.value);
            here.offset(at).into_iter().chain([
                here.progress_at(at),
                here.lateral(at),
                here.overshoot(at),
            ])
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
        compute(py, || [self.0.at(progress.value).clearance(&body.0, at)])
    }
}
