//! The options that choose hardware, which several commands share.

use anyhow::{Result, anyhow, ensure};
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
    /// Refuses an option that none of these back ends would use.
    pub fn check_suits(&self, backends: &[Backend]) -> Result<()> {
        let has = |kind: fn(&Backend) -> bool| backends.iter().any(kind);
        ensure!(
            self.adapter.is_none() || has(|own| matches!(own, Backend::Gpu | Backend::Auto)),
            "--adapter is for the gpu back end"
        );
        ensure!(
            !self.tunes_cpu() || has(|own| matches!(own, Backend::Cpu | Backend::Auto)),
            "--threads and --level are for the cpu back end"
        );
        Ok(())
    }

    fn tunes_cpu(&self) -> bool {
        self.threads.is_some() || self.level.is_some()
    }

    /// Narrows a back end to the chosen hardware.
    pub fn apply(&self, backend: &Backend) -> Result<Backend> {
        let mut options = CpuOptions::default();
        if let Some(threads) = self.threads {
            options = options.threads(threads);
        }
        if let Some(name) = &self.level {
            options = options.level(level(name)?);
        }
        let backend = backend.clone().with_cpu(options);
        Ok(match &self.adapter {
            Some(name) => backend.with_device(adapter(name)?.open()?),
            None => backend,
        })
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
