//! `pathsum run`: a task in closed loop.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::builder::PossibleValuesParser;
use pathsum::Backend;
use pathsum::tasks::{TASKS, Task};
use pathsum_plot::Panel;
use serde_json::json;

use crate::options::Hardware;
use crate::timing::{Timings, progress, readable};

#[derive(clap::Args)]
#[group(id = "run")]
pub struct Options {
    /// The task
    #[arg(default_value = "cartpole", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(TASKS.iter().map(|task| task.name)))]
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
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let task = TASKS.iter().find(|task| task.name.eq_ignore_ascii_case(&options.task));
    let task = task.ok_or_else(|| anyhow!("there is no task {:?}", options.task))?;
    let plot = options.plot.clone().unwrap_or_else(|| format!("{}.png", task.name).into());
    pathsum_plot::is_svg(&plot)?;
    let (mut controller, mut plant) =
        task.set_up(options.hardware.apply(&options.backend)?, options.seed)?;

    // Each row is the time, the state, and the control applied from that state.
    let (mut rows, mut timings, mut solved_since) = (vec![], Timings::default(), None);
    for _ in progress(task.cycles).wrap_iter(0..task.cycles) {
        let control = &timings.time(|| controller.step(plant.state()))?.control;
        rows.push([&[plant.time()], plant.state(), control].concat());
        plant.step(control)?;
        solved_since =
            (task.is_solved)(plant.state()).then(|| solved_since.unwrap_or(plant.time()));
    }

    draw(task, &rows, &plot)?;
    if let Some(file) = &options.trace {
        write_trace(task, &rows, file)
            .with_context(|| format!("cannot write the trace {}", file.display()))?;
    }
    let (backend, median, slow) =
        (controller.backend(), timings.quantile(0.5), timings.quantile(0.99));
    if options.json {
        let outcome = json!({
            "task": task.name, "backend": backend, "seed": options.seed,
            "finished": solved_since.is_some(), "finished_at": solved_since, "seconds": plant.time(),
            "cost": plant.cost(), "cycles": task.cycles,
            "cycle_microseconds": median, "cycle_microseconds_p99": slow, "plot": plot.to_string_lossy(),
        });
        return Ok(writeln!(out, "{outcome}")?);
    }
    let outcome =
        solved_since.map_or("not solved".into(), |time| format!("solved from {time:.2} s on"));
    writeln!(out, "{}: {outcome}, in a run of {:.0} s", task.title, plant.time())?;
    writeln!(out, "back end: {backend}")?;
    writeln!(
        out,
        "time per cycle: {} (median), {} (99th percentile)",
        readable(median),
        readable(slow)
    )?;
    Ok(writeln!(out, "plot: {}", plot.display())?)
}

fn draw(task: &Task, rows: &[Vec<f64>], file: &Path) -> Result<()> {
    let panel = |(column, (name, unit)): (usize, &(&str, &str))| {
        Panel::new(name, "time (s)", unit).line("", rows.iter().map(|row| (row[0], row[column])))
    };
    let panels: Vec<_> = (1..).zip(task.states.iter().chain(task.controls)).map(panel).collect();
    pathsum_plot::save(file, task.title, 3, &panels)
}

fn write_trace(task: &Task, rows: &[Vec<f64>], file: &Path) -> Result<()> {
    let mut writer = csv::Writer::from_path(file)?;
    let names = task.states.iter().chain(task.controls).map(|(name, _)| *name);
    writer.write_record(["t"].into_iter().chain(names))?;
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.flush()?)
}
