//! `pathsum bench`: the wall-clock time from a state on the host to a plan on the host.

use std::io::Write;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use pathsum::tasks::{WORKLOADS, Workload};
use pathsum::{Backend, Estimate, Sampler, gpu};
use serde_json::json;

use crate::options::Hardware;
use crate::timing::{Timings, progress, quantile, readable};

const SAMPLES: [usize; 6] = [64, 256, 2048, 16_384, 131_072, 1 << 20];
/// Unless sizes are given, one whose call would take longer than this, in microseconds, is left out.
const PATIENCE: f64 = 2e6;

#[derive(clap::Args)]
#[group(id = "bench")]
pub struct Options {
    /// Any of auto, gpu, cpu and reference [default: gpu if there is an adapter, cpu, reference]
    #[arg(long, value_name = "B", num_args = 1.., value_delimiter = ',')]
    backend: Vec<Backend>,
    #[command(flatten)]
    hardware: Hardware,
    /// The workloads [default: the first five]
    #[arg(long, value_name = "W", num_args = 1.., value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|workload| workload.name)))]
    workloads: Vec<String>,
    /// Paths in an iteration [default: 64 to 1048576, while a call takes under 2 s]
    #[arg(long, value_name = "K", num_args = 1.., value_delimiter = ',')]
    samples: Vec<usize>,
    /// How long to repeat each row for
    #[arg(long, default_value_t = 0.5)]
    seconds: f64,
    /// Print one JSON object for each row
    #[arg(long)]
    json: bool,
}

struct Row {
    median: f64,
    slow: f64,
    log_z: f64,
}

/// Warms up twice, and then makes at least five calls, as the peers do.
fn measure(
    sampler: &mut Sampler,
    workload: &Workload,
    samples: usize,
    seconds: f64,
) -> Result<Row> {
    let mut estimate = Estimate::default();
    let mut timings = Timings::default();
    let mut values = vec![];
    (0..2).try_for_each(|_| sampler.estimate_into(workload.start, samples, &mut estimate))?;
    let start = Instant::now();
    while timings.count() < 5 || start.elapsed().as_secs_f64() < seconds {
        timings.time(|| sampler.estimate_into(workload.start, samples, &mut estimate))?;
        values.push(estimate.log_z);
    }
    Ok(Row {
        median: timings.quantile(0.5),
        slow: timings.quantile(0.99),
        log_z: quantile(&mut values, 0.5),
    })
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    ensure!((0.0..=3600.0).contains(&options.seconds), "--seconds must be from 0 to 3600");
    let mut backends = options.backend.clone();
    if backends.is_empty() {
        backends.extend(gpu::adapters().first().map(|_| Backend::Gpu));
        backends.extend([Backend::Cpu, Backend::Reference]);
    }
    options.hardware.check_suits(&backends)?;
    let backends = backends
        .iter()
        .map(|backend| options.hardware.apply(backend))
        .collect::<Result<Vec<_>>>()?;
    let is_named =
        |w: &&Workload| options.workloads.iter().any(|name| name.eq_ignore_ascii_case(w.name));
    let workloads: Vec<_> = if options.workloads.is_empty() {
        WORKLOADS[..5].iter().collect()
    } else {
        WORKLOADS.iter().filter(is_named).collect()
    };
    let sizes = if options.samples.is_empty() { &SAMPLES[..] } else { &options.samples };
    if !options.json {
        writeln!(out, "workload      paths     median       99th  Msteps/s     log Z  back end")?;
    }

    let (bar, mut wrong) = (progress(workloads.len() * backends.len()), 0);
    for workload in workloads {
        let build = workload.samplers()?;
        for backend in &backends {
            bar.set_message(workload.name);
            let mut building = Timings::default();
            let mut sampler = building.time(|| build(backend.clone()))?;
            let mut time_per_path = 0.0;
            for &samples in sizes {
                if options.samples.is_empty() && time_per_path * samples as f64 > PATIENCE {
                    break;
                }
                let Row { median, slow, log_z } =
                    measure(&mut sampler, workload, samples, options.seconds)?;
                time_per_path = median / samples as f64;
                let name = workload.name;
                let hardware = sampler.backend();
                let agrees = workload.agrees(log_z, samples);
                wrong += usize::from(!agrees);
                let line = if options.json {
                    let device = hardware.split(' ').next();
                    let row = json!({
                        "workload": name, "samples": samples, "system": "pathsum", "device": device,
                        "microseconds": median, "log_z": (log_z * 1e4).round() / 1e4,
                        "microseconds_p99": slow, "build_microseconds": building.quantile(1.0),
                        "hardware": hardware, "log_z_agrees": agrees,
                    });
                    row.to_string()
                } else {
                    let rate = workload.steps as f64 / time_per_path;
                    let flag = if agrees { "" } else { "  WRONG log Z" };
                    let (median, slow) = (readable(median), readable(slow));
                    format!(
                        "{name:<10} {samples:>8} {median:>10} {slow:>10} {rate:>9.1} {log_z:>9.3}  {hardware}{flag}"
                    )
                };
                bar.suspend(|| writeln!(out, "{line}"))?;
            }
            bar.inc(1);
        }
    }
    ensure!(wrong == 0, "log Z is wrong in {wrong} of the rows");
    Ok(())
}
