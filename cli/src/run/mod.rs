//! `pathsum run`: a plant in closed loop.

mod drive;
mod inputs;
mod outcome;
mod saved;
mod task;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use pathsum::Backend;
use pathsum::tasks::TASKS;

use self::inputs::{Inputs, MODEL, NAVIGATE, RACE};
use crate::options::Hardware;

#[derive(clap::Args)]
#[group(id = "run")]
pub struct Options {
    /// The task
    #[arg(default_value = "cartpole", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(TASKS.iter().map(|task| task.name).chain([NAVIGATE, RACE])))]
    task: String,
    /// auto, gpu, cpu or reference
    #[arg(long, value_name = "B", default_value = "auto")]
    backend: Backend,
    #[command(flatten)]
    hardware: Hardware,
    /// The seed of the controller's noise [default: 0, or that of --model]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Where to draw the run, as .png or .svg [default: TASK.png]
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Also write the time, the state and the control of each cycle
    #[arg(long, value_name = "FILE.csv")]
    trace: Option<PathBuf>,
    /// Print the outcome as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    inputs: Inputs,
}

/// So that a mistyped folder shows before a long run, and not after it.
fn check_folder(file: &Path) -> Result<()> {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
    ensure!(folder.is_none_or(Path::is_dir), "cannot write {}: no such folder", file.display());
    Ok(())
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let (inputs, seed) = (&options.inputs, options.seed.unwrap_or(0));
    let name = inputs.saved().map_or(options.task.to_lowercase(), |_| MODEL.into());
    let plot = options.plot.clone().unwrap_or_else(|| format!("{name}.png").into());
    pathsum_plot::is_svg(&plot)?;
    inputs.check_options(&name)?;
    let outputs = || [Some(&plot), options.trace.as_ref()].into_iter().flatten();
    inputs.protect_inputs(outputs())?;
    outputs().try_for_each(|file| check_folder(file))?;
    ensure!(options.trace.as_ref() != Some(&plot), "--plot and --trace name the same file");
    options.hardware.check_suits(std::slice::from_ref(&options.backend))?;
    let backend = options.hardware.apply(&options.backend)?;
    let outcome = match (inputs.saved(), TASKS.iter().find(|task| task.name == name)) {
        (Some(saved), _) => saved.run(backend, options.seed, &plot)?,
        (_, Some(task)) => task::run(task, backend, seed, &plot)?,
        _ if name == NAVIGATE => drive::run(inputs.navigation()?.set_up(backend, seed)?, &plot)?,
        _ => drive::run(inputs.race()?.set_up(backend, seed)?, &plot)?,
    };
    if let Some(file) = &options.trace {
        outcome
            .write_trace(file)
            .with_context(|| format!("cannot write the trace {}", file.display()))?;
    }
    if options.json {
        Ok(writeln!(out, "{}", outcome.into_json(&name, &plot))?)
    } else {
        outcome.describe(&plot, out)
    }
}
