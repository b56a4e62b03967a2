//! Grids and networks, and changing the data of whatever owns some.

use numpy::PyArray1;
use pathsum::dynamic::{Layers, require_memory};
use pathsum::{Activation, Data, Outside, limits};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::arguments::{Given, Read, Table, to_array};
use crate::controller::Controller;
use crate::failure::{Result, invalid};
use crate::model::Simulator;
use crate::results::{List, bytes, list};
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
pub fn parameter<'py>(py: Python<'py>, owner: Owner, name: &str) -> Result<List<'py>> {
    Ok(list(py, &owner.with(|data| data.parameter(name).map(Vec::from))?))
}

#[pyfunction]
pub fn set_parameter(owner: Owner, name: &str, values: Given) -> Result<()> {
    let values = values.flat(name)?;
    owner.with(|data| data.set_parameter(name, values))
}

#[pyfunction]
pub fn set_input(owner: Owner, name: &str, rows: Given) -> Result<()> {
    let rows = rows.rows(name)?;
    owner.with(|data| data.set_input(name, &rows.slices()))
}

#[pyfunction]
pub fn patch_grid(owner: Owner, name: &str, corner: Given, values: Given) -> Result<()> {
    let corner = corner.indices("the corner")?;
    let values = values.table(name, limits::GRID_CELLS)?;
    owner.with(|data| data.patch_grid(name, corner, values.size(), &values.values))
}

/// The options of `data.Grid`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Placement<'py> {
    origin: Bound<'py, PyAny>,
    resolution: Bound<'py, PyAny>,
    yaw: f64,
    outside: Option<f64>,
    nearest: bool,
    half_precision: bool,
}

impl Placement<'_> {
    fn grid<const D: usize>(self, name: &str, cells: Table<f32>) -> Result<pathsum::Grid<D>> {
        let outside = self.outside.map_or(Outside::Edge, Outside::Value);
        let grid =
            (pathsum::Grid::new(name, to_array("the size", cells.size())?, cells.values, outside)?)
                .origin(to_array("the origin", self.origin.each("the origin", D)?)?)
                .cell_size(to_array("the resolution", self.resolution.each("the resolution", D)?)?)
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
pub struct Grid {
    grid: AnyGrid,
    shape: Vec<usize>,
}

#[pymethods]
impl Grid {
    #[new]
    fn new(name: &str, values: Given, placement: Placement) -> Result<Self> {
        let values = values.table(name, limits::GRID_CELLS)?;
        let shape = values.shape.clone();
        let grid = match shape.len() {
            1 => AnyGrid::Line(placement.grid(name, values)?),
            2 => AnyGrid::Plane(placement.grid(name, values)?),
            3 => AnyGrid::Space(placement.grid(name, values)?),
            axes => {
                return Err(invalid(format!("a grid must have 1, 2 or 3 axes, but has {axes}")));
            }
        };
        Ok(Self { grid, shape })
    }

    fn values<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        require_memory("a copy of the grid", self.shape.iter().product(), size_of::<f32>())?;
        let values = on_grid!(&self.grid, grid => PyArray1::from_iter(py, grid.values()));
        Ok(values.call_method1("reshape", (&self.shape,))?)
    }

    fn at(&self, py: Python, position: Vec<Node>) -> Result<Py<PyAny>> {
        on_grid!(&self.grid, grid => {
            let position = to_array("the position", exprs(position))?;
            compute(py, || [grid.at(position)])
        })
    }

    fn send(&self, owner: Owner) -> Result<()> {
        owner.with(|data| on_grid!(&self.grid, grid => data.set_grid(grid)))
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
    fn pack(
        py: Python<'_>,
        tensors: Vec<(String, Vec<usize>, PyBackedBytes)>,
    ) -> Result<Bound<'_, PyBytes>> {
        require_memory("the weights", tensors.iter().map(|tensor| tensor.2.len()).sum(), 1)?;
        let views = tensors.iter().map(|(name, shape, bytes)| {
            Ok((name, TensorView::new(Dtype::F32, shape.clone(), bytes)?))
        });
        let views = views.collect::<std::result::Result<Vec<_>, _>>();
        let file = views.and_then(|views| safetensors::serialize(views, None));
        bytes(py, &file.map_err(|error| invalid(error.to_string()))?)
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
