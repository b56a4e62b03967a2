//! The options that choose hardware, which several commands share.

use anyhow::{Result, anyhow};
use pathsum::{Backend, CpuOptions, VectorLevel, gpu};

#[derive(clap::Args)]
pub struct Hardware {
    /// For the gpu back end: the adapter whose name contains this, or its number in `check`
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// For the cpu back end: the most threads to use
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// For the cpu back end: the instruction set, as `check` names it
    #[arg(long, value_name = "NAME")]
    level: Option<String>,
}

impl Hardware {
    /// Narrows a back end to the chosen hardware. `auto` becomes whichever was chosen.
    pub fn apply(&self, backend: &Backend) -> Result<Backend> {
        let chose_cpu = self.threads.is_some() || self.level.is_some();
        match (backend, &self.adapter) {
            (Backend::Gpu | Backend::Auto, Some(name)) => {
                Ok(Backend::GpuDevice(adapter(name)?.open()?))
            }
            (Backend::Cpu | Backend::Auto, _) if chose_cpu => {
                let mut options = CpuOptions::default();
                if let Some(threads) = self.threads {
                    options = options.threads(threads);
                }
                if let Some(name) = &self.level {
                    options = options.level(level(name)?);
                }
                Ok(Backend::CpuWith(options))
            }
            _ => Ok(backend.clone()),
        }
    }
}

fn adapter(wanted: &str) -> Result<gpu::Adapter> {
    let adapters = gpu::adapters();
    let names: Vec<_> = adapters.iter().map(|adapter| adapter.info().name).collect();
    let by_number = wanted.parse().ok().filter(|&number: &usize| number < names.len());
    let by_name =
        || names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase()));
    let found = by_number.or_else(by_name).map(|index| adapters[index].clone());
    found.ok_or_else(|| anyhow!("no adapter matches {wanted:?}; the adapters are {names:?}"))
}

fn level(wanted: &str) -> Result<VectorLevel> {
    let levels = VectorLevel::available();
    let plain = |name: &str| name.to_lowercase().replace(['-', '.'], "");
    let names: Vec<_> = levels.iter().map(ToString::to_string).collect();
    let found =
        names.iter().position(|name| plain(name) == plain(wanted)).map(|index| levels[index]);
    found.ok_or_else(|| anyhow!("this processor has no level {wanted:?}; it has {names:?}"))
}
