//! `pathsum report`: benchmark rows, ours and the peers', as a Markdown table and a plot.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use pathsum::tasks::{WORKLOADS, Workload};
use pathsum_plot::Panel;
use serde_json::Value;

use crate::timing::readable;

/// Room for some 15,000 rows.
const MOST_BYTES: u64 = 1 << 22;

#[derive(clap::Args)]
#[group(id = "report")]
pub struct Options {
    /// A file with one JSON object a line
    rows: PathBuf,
    /// Where to draw the rates, as .png or .svg
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

struct Row {
    workload: &'static Workload,
    samples: usize,
    /// A peer's name, or that of one of our back ends.
    system: String,
    is_ours: bool,
    /// Whether it ran on a real GPU.
    on_gpu: bool,
    microseconds: f64,
    slow: Option<f64>,
}

impl Row {
    fn parse(line: &str) -> Result<Self> {
        let row: Value = serde_json::from_str(line)?;
        let text = |key: &str| row[key].as_str().with_context(|| format!("{key} is not text"));
        let number =
            |key: &str| row[key].as_f64().with_context(|| format!("{key} is not a number"));
        let name = text("workload")?;
        let samples = number("samples")? as usize;
        let device = text("device")?;
        let workload = WORKLOADS
            .iter()
            .find(|w| w.name == name)
            .with_context(|| format!("no workload is named {name:?}"))?;
        let log_z = number("log_z")?;
        let expected = workload.log_z;
        let microseconds = number("microseconds")?;
        ensure!(samples > 0 && microseconds > 0.0, "samples and microseconds must be positive");
        ensure!(
            workload.agrees(log_z, samples),
            "log Z is {log_z}, not {expected}, so the work differs"
        );
        let is_ours = text("system")? == "pathsum";
        let is_software = text("hardware").is_ok_and(|h| h.contains("software"));
        let on_gpu = matches!(device, "gpu" | "cuda") && !is_software;
        let system = match is_ours {
            true if is_software => "shaders in software".into(),
            true => device.into(),
            false if on_gpu => format!("{} on {device}", text("system")?),
            false => text("system")?.into(),
        };
        Ok(Self {
            workload,
            samples,
            system,
            is_ours,
            on_gpu,
            microseconds,
            slow: number("microseconds_p99").ok(),
        })
    }
}

pub fn run(options: &Options, out: &mut impl Write) -> Result<()> {
    let file = options.rows.display();
    let mut text = String::new();
    File::open(&options.rows)
        .and_then(|rows| rows.take(MOST_BYTES).read_to_string(&mut text))
        .with_context(|| format!("cannot read {file}"))?;
    ensure!((text.len() as u64) < MOST_BYTES, "{file} is above the limit of {MOST_BYTES} bytes");
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let parse =
        |(number, line)| Row::parse(line).with_context(|| format!("line {number} of {file}"));
    let rows = lines.map(parse).collect::<Result<Vec<_>>>()?;
    ensure!(!rows.is_empty(), "{file} has no rows");

    for (on_gpu, ours) in [(true, "gpu"), (false, "cpu")] {
        table(&rows.iter().filter(|row| row.on_gpu == on_gpu).collect::<Vec<_>>(), ours, out)?;
    }
    let panel = |workload: &Workload| {
        let rows: Vec<_> = rows.iter().filter(|row| row.workload.name == workload.name).collect();
        let rate = |row: &&Row| {
            (row.samples as f64, (row.samples * workload.steps) as f64 / row.microseconds)
        };
        let empty =
            Panel::new(workload.name, "paths", "million steps a second").logarithmic(true, true);
        (!rows.is_empty()).then(|| {
            systems(&rows).into_iter().fold(empty, |panel, system| {
                panel.curve(system, rows.iter().filter(|row| row.system == system).map(rate))
            })
        })
    };
    let panels: Vec<_> = WORKLOADS.iter().filter_map(panel).collect();
    let title = "One MPPI iteration, from the state on the host to the plan on the host";
    options.plot.iter().try_for_each(|file| pathsum_plot::save(file, title, 3, &panels))
}

/// Ours first, in the order in which they appear.
fn systems<'a>(rows: &[&'a Row]) -> Vec<&'a str> {
    let (mut seen, mut rows) = (BTreeSet::new(), rows.to_vec());
    rows.sort_by_key(|row| !row.is_ours);
    rows.into_iter().map(|row| &*row.system).filter(|&system| seen.insert(system)).collect()
}

/// One line for each of our rows on the back end `ours`, beside the others on that hardware.
fn table(rows: &[&Row], ours: &str, out: &mut impl Write) -> Result<()> {
    let mut others = systems(rows);
    let Some(index) = others.iter().position(|&system| system == ours) else { return Ok(()) };
    others.remove(index);
    let names = others.join(" | ").replace('_', "\\_");
    writeln!(
        out,
        "| Workload | Paths | **{ours}** | 99th percentile | Lead on the fastest peer | {names} |"
    )?;
    writeln!(out, "|---|{}", "--:|".repeat(others.len() + 4))?;
    for own in rows.iter().filter(|row| row.system == ours) {
        let alike = || {
            rows.iter()
                .filter(|row| (row.workload.name, row.samples) == (own.workload.name, own.samples))
        };
        let fastest =
            alike().filter(|row| !row.is_ours).map(|row| row.microseconds).reduce(f64::min);
        let lead =
            fastest.map_or(String::new(), |peer| format!("**{:.1}×**", peer / own.microseconds));
        let time = |&system: &&str| {
            alike()
                .find(|row| row.system == system)
                .map_or(String::new(), |row| readable(row.microseconds))
        };
        let median = readable(own.microseconds);
        let slow = own.slow.map_or(String::new(), readable);
        let times = others.iter().map(time).collect::<Vec<_>>().join(" | ");
        writeln!(
            out,
            "| {} | {} | **{median}** | {slow} | {lead} | {times} |",
            own.workload.name, own.samples
        )?;
    }
    Ok(writeln!(out)?)
}
