//! How vehicles move.

use pathsum::world::{self, RaceCar, Vehicle};
use pyo3::prelude::*;

use crate::arguments::{Given, Read, to_array};
use crate::failure::{Result, invalid};
use crate::results::Record;
use crate::tracing::{Node, compute, exprs};

/// The fields of the default `RaceCar`.
#[pyfunction]
pub fn race_car(py: Python<'_>) -> PyResult<Record<'_>> {
    let car = RaceCar::default();
    Ok(record!(py; car [friction, height, mass, inertia, top_speed],
        stiffness: <(_, _)>::from(car.stiffness), axles: <(_, _)>::from(car.axles)))
}

fn car(given: Given) -> Result<RaceCar> {
    let number = |name| given.getattr(name)?.finite(name);
    let pair = |name| given.getattr(name)?.coordinates(name);
    Ok(RaceCar {
        friction: number("friction")?,
        stiffness: pair("stiffness")?,
        axles: pair("axles")?,
        height: number("height")?,
        mass: number("mass")?,
        inertia: number("inertia")?,
        top_speed: number("top_speed")?,
    })
}

#[pyfunction]
pub fn grip(given: Given) -> Result<f64> {
    Ok(car(given)?.grip())
}

/// One step of an instance of one of the vehicles in `vehicles.py`.
#[pyfunction]
pub fn move_vehicle(
    kind: &str,
    vehicle: Given,
    state: Vec<Node>,
    control: Vec<Node>,
    dt: f64,
) -> Result<Py<PyAny>> {
    fn step<const N: usize, const M: usize>(
        py: Python,
        vehicle: impl Vehicle<N, M>,
        (state, control, dt): (Vec<Node>, Vec<Node>, f64),
    ) -> Result<Py<PyAny>> {
        let state = to_array("the state", exprs(state))?;
        let control = to_array("the control", exprs(control))?;
        compute(py, || vehicle.step(state, control, dt))
    }
    let (py, given) = (vehicle.py(), (state, control, dt));
    match kind {
        "differential" => step(py, world::DifferentialDrive, given),
        "omnidirectional" => step(py, world::Omnidirectional, given),
        "kinematic" => step(
            py,
            world::KinematicCar { wheelbase: vehicle.getattr("wheelbase")?.finite("wheelbase")? },
            given,
        ),
        "race" => step(py, car(vehicle)?, given),
        _ => Err(invalid(format!("there is no vehicle {kind:?}"))),
    }
}
