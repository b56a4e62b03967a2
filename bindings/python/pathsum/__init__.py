"""Path-integral control and MPPI: write a model once, and run it on any GPU or CPU.

A `Model` or a `Diffusion` is made of plain functions, which are traced once. A `Sampler` estimates
values and mean controls from it, and a `Controller` steers a plant with it. `world` has maps and
tracks, `decision` the discrete problems, and `distributed` spreads an estimate over a Dask cluster.
"""

from . import decision, world
from ._native import VERSION
from .controller import Controller, Instance
from .data import Data, Grid, Input, Network, Parameter
from .errors import FileError, GpuError, InvalidError, NumericalError, PathsumError, TraceError
from .hardware import Adapter, adapters
from .methods import Member, Risk, Sampling, Temperature, Weights
from .model import Diffusion, Dynamics, Model, Simulator
from .results import (
    Command,
    Diagnostics,
    Estimate,
    ExactPaths,
    Gradient,
    Path,
    SampledPath,
    Scores,
    Search,
    Status,
)
from .sampler import Partial, Sampler
from .saved import SavedModel, load
from .tracing import Expr, array, sigmoid, where, wrap_angle

__version__ = VERSION
__all__ = [
    "Adapter",
    "Command",
    "Controller",
    "Data",
    "Diagnostics",
    "Diffusion",
    "Dynamics",
    "Estimate",
    "ExactPaths",
    "Expr",
    "FileError",
    "GpuError",
    "Gradient",
    "Grid",
    "Input",
    "Instance",
    "InvalidError",
    "Member",
    "Model",
    "Network",
    "NumericalError",
    "Parameter",
    "Partial",
    "Path",
    "PathsumError",
    "Risk",
    "SampledPath",
    "Sampler",
    "Sampling",
    "SavedModel",
    "Scores",
    "Search",
    "Simulator",
    "Status",
    "Temperature",
    "TraceError",
    "Weights",
    "adapters",
    "array",
    "decision",
    "load",
    "sigmoid",
    "where",
    "world",
    "wrap_angle",
]
