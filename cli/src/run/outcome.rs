//! What a run of any kind reports.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use pathsum::{Command, Controller, Simulator};
use serde_json::{Map, Value, json};

use crate::timing::{Timings, readable};

#[derive(Default)]
pub struct Outcome {
    pub title: String,
    /// How it went, in a few words.
    pub verdict: String,
    pub backend: String,
    pub seed: u64,
    /// The names of the state and the control.
    pub columns: Vec<String>,
    /// For each cycle, the time, the state, and the command made in that state.
    pub rows: Vec<Vec<f64>>,
    pub timings: Timings,
    pub finished_at: Option<f64>,
    pub seconds: f64,
    pub contacts: usize,
    pub infeasible: usize,
    /// What only this kind of run has.
    pub details: Map<String, Value>,
}

impl Outcome {
    pub fn new(title: &str, columns: impl Iterator<Item = impl Into<String>>) -> Self {
        Self { title: title.into(), columns: columns.map(Into::into).collect(), ..Self::default() }
    }

    /// Notes a cycle in which the plant is the controller's own model.
    pub fn note(&mut self, plant: &Simulator, command: &Command) {
        self.infeasible += usize::from(!command.status.is_feasible());
        self.rows.push([&[plant.time()], plant.state(), &command.control].concat());
    }

    /// Takes the totals of such a run.
    pub fn close(mut self, controller: &Controller, plant: &Simulator) -> Self {
        self.details.insert("cost".into(), plant.cost().into());
        let backend = controller.backend().into();
        let seed = controller.settings().seed;
        Self { backend, seed, seconds: plant.time(), contacts: plant.breaches(), ..self }
    }

    pub fn write_trace(&self, file: &Path) -> Result<()> {
        let mut writer = csv::Writer::from_path(file)?;
        writer.write_record(["t"].into_iter().chain(self.columns.iter().map(String::as_str)))?;
        self.rows.iter().try_for_each(|row| writer.serialize(row))?;
        Ok(writer.flush()?)
    }

    pub fn into_json(mut self, task: &str, plot: &Path) -> Value {
        let mut all = json!({
            "task": task, "backend": self.backend, "seed": self.seed,
            "finished": self.finished_at.is_some(), "finished_at": self.finished_at,
            "seconds": self.seconds, "contacts": self.contacts,
            "cycles": self.timings.count(), "infeasible_cycles": self.infeasible,
            "cycle_microseconds": self.timings.quantile(0.5),
            "cycle_microseconds_p99": self.timings.quantile(0.99), "plot": plot.to_string_lossy(),
        });
        self.details.into_iter().for_each(|(key, value)| all[key] = value);
        all
    }

    pub fn describe(mut self, plot: &Path, out: &mut impl Write) -> Result<()> {
        let [median, slow] = [0.5, 0.99].map(|share| readable(self.timings.quantile(share)));
        writeln!(out, "{}: {}", self.title, self.verdict)?;
        writeln!(out, "back end: {}", self.backend)?;
        writeln!(out, "time per cycle: {median} (median), {slow} (99th percentile)")?;
        Ok(writeln!(out, "plot: {}", plot.display())?)
    }
}
