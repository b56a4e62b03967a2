//! `pathsum run`: a task in closed loop.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use clap::builder::PossibleValuesParser;
use pathsum::Backend;
use pathsum::tasks::{Outline, Scene, TASKS, Task};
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
    let mut infeasible = 0;
    for _ in progress(task.cycles).wrap_iter(0..task.cycles) {
        let command = timings.time(|| controller.step(plant.state()))?;
        infeasible += usize::from(!command.status.is_feasible());
        rows.push([&[plant.time()], plant.state(), &command.control].concat());
        plant.step(&command.control)?;
        let is_solved = (task.is_solved)(plant.state()) && plant.breaches() == 0;
        solved_since = is_solved.then(|| solved_since.unwrap_or(plant.time()));
        if plant.has_ended() {
            break;
        }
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
            "cost": plant.cost(), "cycles": rows.len(), "infeasible_cycles": infeasible,
            "contacts": plant.breaches(),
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

/// Quantities of one unit share a panel.
fn draw(task: &Task, rows: &[Vec<f64>], file: &Path) -> Result<()> {
    let columns: Vec<_> = (1..).zip(task.states.iter().chain(task.controls)).collect();
    let panel = |alike: &[(usize, &(&str, &str))]| {
        let names: Vec<_> = alike.iter().map(|(_, (name, _))| *name).collect();
        let empty = Panel::new(&names.join(", "), "time (s)", alike[0].1.1);
        alike.iter().fold(empty, |panel, &(column, (name, _))| {
            let label = if alike.len() > 1 { name } else { "" };
            panel.line(label, rows.iter().map(|row| (row[0], row[column])))
        })
    };
    let series = columns.chunk_by(|a, b| a.1.1 == b.1.1).map(panel);
    let panels: Vec<_> =
        task.scene.map(|scene| view(scene, rows)).into_iter().chain(series).collect();
    pathsum_plot::save(file, task.title, if panels.len() == 4 { 2 } else { 3 }, &panels)
}

fn view(scene: Scene, rows: &[Vec<f64>]) -> Panel {
    let points = |outline: Outline| outline.into_iter().map(|[x, y]| (x, y));
    let body = |row: &Vec<f64>| (scene.body)(&row[1..]);
    let [across, up] = scene.axes.map(|axis| format!("{axis} (m)"));
    let mut panel = Panel::new("The path", &across, &up).to_scale();
    panel = (scene.obstacles)().into_iter().map(points).fold(panel, Panel::outline);
    let poses = rows.iter().step_by(rows.len().div_ceil(20)).map(body).map(points);
    panel = poses.fold(panel, |panel, pose| panel.path("", pose));
    panel.line("", points(rows.iter().filter_map(|row| body(row).pop()).collect()))
}

fn write_trace(task: &Task, rows: &[Vec<f64>], file: &Path) -> Result<()> {
    let mut writer = csv::Writer::from_path(file)?;
    let names = task.states.iter().chain(task.controls).map(|(name, _)| *name);
    writer.write_record(["t"].into_iter().chain(names))?;
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.flush()?)
}
