//! `pathsum run`: a plant in closed loop.

mod course;
mod drive;
mod outcome;
mod task;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use pathsum::Backend;
use pathsum::tasks::TASKS;

use self::course::{Course, NAVIGATE, RACE};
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
    /// The seed of the controller's noise
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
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
    course: Course,
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let (name, seed, course) = (options.task.to_lowercase(), options.seed, &options.course);
    let plot = options.plot.clone().unwrap_or_else(|| format!("{name}.png").into());
    pathsum_plot::is_svg(&plot)?;
    course.check_options(&name)?;
    course.protect_inputs([Some(&plot), options.trace.as_ref()].into_iter().flatten())?;
    let backend = options.hardware.apply(&options.backend)?;
    let outcome = match TASKS.iter().find(|task| task.name == name) {
        Some(task) => task::run(task, backend, seed, &plot)?,
        None if name == NAVIGATE => drive::run(course.navigation()?.set_up(backend, seed)?, &plot)?,
        None => drive::run(course.race()?.set_up(backend, seed)?, &plot)?,
    };
    if let Some(file) = &options.trace {
        outcome
            .write_trace(file)
            .with_context(|| format!("cannot write the trace {}", file.display()))?;
    }
    match options.json {
        true => Ok(writeln!(out, "{}", outcome.into_json(&name, seed, &plot))?),
        false => outcome.describe(&plot, out),
    }
}
