//! The user's choice of back end.

use std::str::FromStr;

use super::auto::Auto;
use super::reference::Reference;
use super::{CpuOptions, Runner, cpu};
use crate::error::{Error, Result, require};
use crate::program::Program;

/// Where paths are rolled out. With one seed, every back end sees the same paths.
///
/// It parses from `auto`, `gpu`, `cpu` and `reference`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Backend {
    /// The faster of `Cpu` and a hardware GPU, as timed on this model. Never a software adapter.
    /// If the GPU fails, the same call goes on with the CPU, and so do all later ones.
    #[default]
    Auto,
    /// As `Auto`, with a chosen instruction set or number of threads for the CPU.
    AutoWith(CpuOptions),
    /// The best adapter there is, even a software one.
    Gpu,
    /// A chosen adapter, or the caller's own device.
    #[cfg(feature = "gpu")]
    GpuDevice(super::gpu::Device),
    /// As `Auto`, but on this device for as long as it works, however fast the CPU is.
    #[cfg(feature = "gpu")]
    GpuThenCpu(super::gpu::Device, CpuOptions),
    /// Vector code on all cores.
    Cpu,
    /// Vector code with a chosen instruction set or number of threads.
    CpuWith(CpuOptions),
    /// Plain f64 on one core, without simplification: slow, and the standard for the others.
    Reference,
}

impl Backend {
    /// The same back end with these settings for the CPU, if it uses that.
    #[must_use]
    pub fn with_cpu(self, options: CpuOptions) -> Self {
        match self {
            Self::Auto | Self::AutoWith(_) => Self::AutoWith(options),
            Self::Cpu | Self::CpuWith(_) => Self::CpuWith(options),
            #[cfg(feature = "gpu")]
            Self::GpuThenCpu(device, _) => Self::GpuThenCpu(device, options),
            other => other,
        }
    }

    /// The same back end on at most this many threads. `Gpu` and `Reference` have only the caller's,
    /// and refuse any other number.
    pub fn with_threads(self, threads: usize) -> Result<Self> {
        let has_helpers = match self {
            Self::Gpu | Self::Reference => false,
            #[cfg(feature = "gpu")]
            Self::GpuDevice(_) => false,
            _ => true,
        };
        let rule = "left out or 1, unless the back end is cpu or auto";
        require(has_helpers || threads == 1, "the number of threads", rule, threads)?;
        Ok(self.with_cpu(CpuOptions::default().threads(threads)))
    }

    /// The same back end on this device, if it uses a GPU. `Auto` becomes `GpuThenCpu`.
    #[cfg(feature = "gpu")]
    #[must_use]
    pub fn with_device(self, device: super::gpu::Device) -> Self {
        match self {
            Self::Auto => Self::GpuThenCpu(device, CpuOptions::default()),
            Self::AutoWith(options) | Self::GpuThenCpu(_, options) => {
                Self::GpuThenCpu(device, options)
            }
            Self::Gpu | Self::GpuDevice(_) => Self::GpuDevice(device),
            other => other,
        }
    }

    /// The back end that this one would be on a machine with no GPU.
    pub(crate) fn without_gpu(&self) -> Self {
        match *self {
            Self::AutoWith(options) | Self::CpuWith(options) => Self::CpuWith(options),
            #[cfg(feature = "gpu")]
            Self::GpuThenCpu(_, options) => Self::CpuWith(options),
            Self::Reference => Self::Reference,
            _ => Self::Cpu,
        }
    }

    pub(crate) fn compile(&self, program: &Program) -> Result<Box<dyn Runner>> {
        match self {
            Self::Auto => Self::AutoWith(CpuOptions::default()).compile(program),
            Self::AutoWith(options) => Ok(Box::new(Auto::new(program, *options)?)),
            #[cfg(feature = "gpu")]
            Self::Gpu => super::gpu::Device::best()?.compile(program),
            #[cfg(not(feature = "gpu"))]
            Self::Gpu => Err(Error::NoAdapter("pathsum was built without its gpu feature".into())),
            #[cfg(feature = "gpu")]
            Self::GpuDevice(device) => device.compile(program),
            #[cfg(feature = "gpu")]
            Self::GpuThenCpu(device, options) => {
                let auto = Auto::new(program, *options)?;
                Ok(Box::new(auto.preferring(device.compile(program))))
            }
            Self::Cpu => Self::CpuWith(CpuOptions::default()).compile(program),
            Self::CpuWith(options) => cpu::compile(crate::program::Kernel::new(program)?, *options),
            Self::Reference => Ok(Box::new(Reference::new(program))),
        }
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "gpu" => Ok(Self::Gpu),
            "cpu" => Ok(Self::Cpu),
            "reference" => Ok(Self::Reference),
            _ => Err(Error::UnknownName {
                kind: "back end",
                name: name.into(),
                known: ["auto", "gpu", "cpu", "reference"].map(String::from).into(),
            }),
        }
    }
}
