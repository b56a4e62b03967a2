//! `pathsum check`: what this machine can run on, and whether each gives the right answers.

use std::io::Write;

use anyhow::{Result, ensure};
use pathsum::tasks::{WORKLOADS, Workload, pendulum};
use pathsum::{
    Backend, Controller, CpuOptions, Estimate, Member, PathScore, Risk, Temperature, VectorLevel,
    gpu,
};
use serde_json::{Value, json};

use crate::timing::progress;

/// Off every block size, so that the last block is tested too.
const PATHS: usize = 201;
/// The most that a path's cost may differ from the reference's, as a share of max(|S|, α).
const TOLERANCE: f64 = 1e-4;

#[derive(clap::Args)]
pub struct Options {
    /// Print one JSON object for each adapter and vector level
    #[arg(long)]
    json: bool,
}

/// What a back end makes of one workload.
struct Outcome {
    scores: Vec<PathScore>,
    estimate: Estimate,
}

fn outcome(workload: &Workload, backend: &Backend) -> pathsum::Result<Outcome> {
    let mut sampler = workload.samplers()?(backend.clone())?;
    let scores = sampler.scores(workload.start, PATHS)?;
    Ok(Outcome { scores, estimate: sampler.estimate(workload.start, PATHS)? })
}

/// A controller's first plan under an ensemble, which takes the stages that a sampler does not.
fn plan(backend: &Backend) -> pathsum::Result<Vec<f64>> {
    let members = [0.0, 0.1].map(|offset| Member::default().offset([offset, 0.0]));
    let builder = Controller::builder(&pendulum()).dt(0.05).horizon(10).bounds([-2.0..=2.0]);
    let builder = builder.samples(PATHS).temperature(Temperature::Ess(60.0));
    let mut controller =
        builder.ensemble(&members, Risk::Cvar(0.75)).backend(backend.clone()).build()?;
    Ok(controller.step(&[0.3, 0.0])?.plan.concat())
}

/// The largest difference from the reference, in the units of [`TOLERANCE`].
fn difference(found: &Outcome, expected: &Outcome) -> f64 {
    // Log-weights are costs in units of α.
    let of = |a: f64, b: f64| (a - b).abs() / b.abs().max(1.0);
    let costs =
        found.scores.iter().zip(&expected.scores).map(|(a, b)| of(a.log_weight, b.log_weight));
    let (found, expected) = (&found.estimate, &expected.estimate);
    let plans = found.plan.concat().into_iter().zip(expected.plan.concat()).map(|(a, b)| of(a, b));
    costs
        .chain(plans)
        .chain([of(found.log_z, expected.log_z)])
        .max_by(f64::total_cmp)
        .unwrap_or(0.0)
}

fn candidates() -> Vec<(Value, pathsum::Result<Backend>)> {
    let adapters = gpu::adapters().into_iter().enumerate().map(|(number, adapter)| {
        let (info, limits) = (adapter.info(), adapter.limits());
        let facts = json!({
            "backend": "gpu", "name": info.name, "number": number,
            "interface": info.backend.to_string(), "software": adapter.is_software(),
            "driver": format!("{} {}", info.driver, info.driver_info).trim(),
            "limits": {
                "storage_binding_bytes": limits.max_storage_buffer_binding_size,
                "uniform_binding_bytes": limits.max_uniform_buffer_binding_size,
                "workgroup_memory_bytes": limits.max_compute_workgroup_storage_size,
                "threads_per_workgroup": limits.max_compute_invocations_per_workgroup,
            },
        });
        (facts, adapter.open().map(Backend::GpuDevice))
    });
    // The widest comes first, and is what `cpu` and `auto` run on.
    let levels = VectorLevel::available().into_iter().enumerate().map(|(place, level)| {
        let backend = Backend::CpuWith(CpuOptions::default().level(level));
        (json!({ "backend": "cpu", "name": level.to_string(), "in_use": place == 0 }), Ok(backend))
    });
    adapters.chain(levels).collect()
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let (workloads, candidates) = (&WORKLOADS[..5], candidates());
    let expected = workloads.iter().map(|workload| outcome(workload, &Backend::Reference));
    let expected = expected.collect::<Result<Vec<_>, _>>()?;
    let expected_plan = plan(&Backend::Reference)?;
    if !options.json && candidates.iter().all(|(facts, _)| facts["backend"] != "gpu") {
        writeln!(out, "gpu  no adapter: no Vulkan, Metal or DX12 driver was found")?;
    }

    let (bar, mut failures) = (progress(candidates.len()), 0);
    for (mut facts, backend) in bar.wrap_iter(candidates.into_iter()) {
        let worst = backend.and_then(|backend| {
            let differences = workloads
                .iter()
                .zip(&expected)
                .map(|(w, e)| Ok(difference(&outcome(w, &backend)?, e)));
            let planned =
                plan(&backend)?.into_iter().zip(&expected_plan).map(|(a, b)| Ok((a - b).abs()));
            differences.chain(planned).collect::<pathsum::Result<Vec<_>>>()
        });
        let worst = worst.map(|all| all.into_iter().max_by(f64::total_cmp).unwrap_or(0.0));
        let passed = worst.as_ref().is_ok_and(|&worst| worst <= TOLERANCE);
        failures += usize::from(!passed);
        facts["passed"] = passed.into();
        match &worst {
            Ok(worst) => facts["difference"] = (*worst).into(),
            Err(error) => facts["error"] = error.to_string().into(),
        }
        bar.suspend(
            || if options.json { writeln!(out, "{facts}") } else { describe(&facts, out) },
        )?;
    }
    ensure!(failures == 0, "{failures} of them failed the self-test");
    Ok(())
}

fn describe(facts: &Value, out: &mut impl Write) -> std::io::Result<()> {
    let text = |key: &str| facts[key].as_str().unwrap_or_default();
    let verdict = if facts["passed"] == true { "passed" } else { "FAILED" };
    let detail =
        facts["difference"].as_f64().map(|worst| format!("{worst:.1e} from the reference"));
    let detail = detail.as_deref().unwrap_or(text("error"));
    let in_use = if facts["in_use"] == true { " (in use)" } else { "" };
    writeln!(out, "{}  {}{in_use}: {verdict}, {detail}", text("backend"), text("name"))?;
    if let Some(limits) = facts["limits"].as_object() {
        let kind = if facts["software"] == true { "software" } else { "hardware" };
        writeln!(
            out,
            "     adapter {}, {kind}, {}, {}",
            facts["number"],
            text("interface"),
            text("driver")
        )?;
        for (name, limit) in limits {
            writeln!(out, "     {}: {limit}", name.replace('_', " "))?;
        }
    }
    Ok(())
}
