//! Grids and networks, and changing the data of whatever owns some.

use pathsum::dynamic::Layers;
use pathsum::{Activation, Data, Outside};
use pyo3::prelude::*;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::controller::Controller;
use crate::convert::{Numbers, Table, to_array};
use crate::failure::{Result, invalid};
use crate::model::Simulator;
use crate::sampler::Sampler;
use crate::tracing::{Node, compute, exprs};

#[derive(FromPyObject)]
pub enum Owner<'py> {
    Controller(Bound<'py, Controller>),
    Sampler(Bound<'py, Sampler>),
    Simulator(Bound<'py, Simulator>),
}

impl Owner<'_> {
    pub fn with<T: Send>(
        &self,
        work: impl FnOnce(&mut Data) -> pathsum::Result<T> + Send,
    ) -> Result<T> {
        match self {
            Self::Controller(own) => own.get().0.with(own.py(), |own| work(&mut own.data())),
            Self::Sampler(own) => own.get().0.with(own.py(), |own| work(&mut own.data())),
            Self::Simulator(own) => own.get().0.with(own.py(), |own| work(&mut own.data())),
        }
    }
}

#[pyfunction]
pub fn parameter(owner: Owner, name: &str) -> Result<Vec<f64>> {
    owner.with(|data| data.parameter(name).map(Vec::from))
}

#[pyfunction]
pub fn set_parameter(owner: Owner, name: &str, values: Numbers) -> Result<()> {
    let values = values.list(name)?;
    owner.with(|data| data.set_parameter(name, values))
}

#[pyfunction]
pub fn set_input(owner: Owner, name: &str, rows: Numbers) -> Result<()> {
    let rows = rows.rows(name)?;
    owner.with(|data| data.set_input(name, &rows))
}

#[pyfunction]
pub fn patch_grid(owner: Owner, name: &str, corner: Vec<usize>, values: Table<f32>) -> Result<()> {
    owner.with(|data| data.patch_grid(name, corner, values.size(), &values.values))
}

/// The attributes of `data.Grid`.
#[derive(FromPyObject)]
struct Placement {
    name: String,
    origin: Vec<f64>,
    resolution: Vec<f64>,
    yaw: f64,
    outside: Option<f64>,
    nearest: bool,
    half_precision: bool,
}

impl Placement {
    fn grid<const D: usize>(self, cells: Table<f32>) -> Result<pathsum::Grid<D>> {
        let outside = self.outside.map_or(Outside::Edge, Outside::Value);
        let grid = (pathsum::Grid::new(
            self.name,
            to_array("the size", cells.size())?,
            cells.values,
            outside,
        )?)
        .origin(to_array("the origin", self.origin)?)
        .cell_size(to_array("the resolution", self.resolution)?)
        .yaw(self.yaw);
        let grid = if self.nearest { grid.nearest() } else { grid };
        Ok(if self.half_precision { grid.half_precision()? } else { grid })
    }
}

enum AnyGrid {
    Line(pathsum::Grid<1>),
    Plane(pathsum::Grid<2>),
    Space(pathsum::Grid<3>),
}

macro_rules! on_grid {
    ($any:expr, $grid:ident => $body:expr) => {
        match $any {
            AnyGrid::Line($grid) => $body,
            AnyGrid::Plane($grid) => $body,
            AnyGrid::Space($grid) => $body,
        }
    };
}

#[pyclass(frozen)]
pub struct Grid(AnyGrid);

#[pymethods]
impl Grid {
    #[new]
    fn new(values: Table<f32>, placement: Placement) -> Result<Self> {
        Ok(Self(match values.shape.len() {
            1 => AnyGrid::Line(placement.grid(values)?),
            2 => AnyGrid::Plane(placement.grid(values)?),
            3 => AnyGrid::Space(placement.grid(values)?),
            axes => {
                return Err(invalid(format!("a grid must have 1, 2 or 3 axes, but has {axes}")));
            }
        }))
    }

    fn at(&self, py: Python, position: Vec<Node>) -> Result<Py<PyAny>> {
        on_grid!(&self.0, grid => {
            let position = to_array("the position", exprs(position))?;
            compute(py, || [grid.at(position)])
        })
    }

    fn send(&self, owner: Owner) -> Result<()> {
        owner.with(|data| on_grid!(&self.0, grid => data.set_grid(grid)))
    }
}

#[pyclass(frozen)]
pub struct Network(Layers);

#[pymethods]
impl Network {
    /// From the bytes of a safetensors file.
    #[new]
    fn new(
        name: &str,
        bytes: &[u8],
        prefix: &str,
        layers: Option<Vec<String>>,
        activation: &str,
    ) -> Result<Self> {
        let activation = match &*activation.to_lowercase() {
            "identity" => Activation::Identity,
            "tanh" => Activation::Tanh,
            "relu" => Activation::Relu,
            "sigmoid" => Activation::Sigmoid,
            "silu" => Activation::Silu,
            _ => {
                let known = "tanh, relu, sigmoid, silu or identity";
                return Err(invalid(format!(
                    "the activation must be {known}, but is {activation:?}"
                )));
            }
        };
        let layers: Option<Vec<_>> =
            layers.as_ref().map(|names| names.iter().map(String::as_str).collect());
        Ok(Self(match layers {
            Some(layers) => Layers::from_named_layers(name, bytes, &layers, activation)?,
            None => Layers::from_safetensors(name, bytes, prefix, activation)?,
        }))
    }

    /// A state dict as safetensors, from each tensor's name, shape and little-endian f32 bytes.
    #[staticmethod]
    fn pack(tensors: Vec<(String, Vec<usize>, Vec<u8>)>) -> Result<Vec<u8>> {
        let views = tensors.iter().map(|(name, shape, bytes)| {
            Ok((name, TensorView::new(Dtype::F32, shape.clone(), bytes)?))
        });
        let views = views.collect::<std::result::Result<Vec<_>, _>>();
        views
            .and_then(|views| safetensors::serialize(views, None))
            .map_err(|error| invalid(error.to_string()))
    }

    fn inputs(&self) -> usize {
        self.0.sizes()[0]
    }

    fn apply(&self, py: Python, inputs: Vec<Node>) -> Result<Py<PyAny>> {
        compute(py, || self.0.apply(&exprs(inputs)))
    }

    fn send(&self, owner: Owner) -> Result<()> {
        owner.with(|data| data.set_network(&self.0))
    }
}
