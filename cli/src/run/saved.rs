//! A saved model, as its own plant.

use std::path::Path;

use anyhow::{Result, ensure};

use pathsum::{Backend, SavedModel, Simulator, limits};
use pathsum_plot::Panel;

use super::outcome::Outcome;
use crate::timing::progress;

/// A picture has no room for more states and controls than this.
const MOST_PANELS: usize = 18;

pub struct Run<'a> {
    pub file: &'a Path,
    pub start: Option<&'a [f64]>,
    pub cycles: usize,
}

impl Run<'_> {
    /// The plant takes one step in each cycle, and gets each control as late as the settings say.
    pub fn run(self, backend: Backend, seed: Option<u64>, plot: &Path) -> Result<Outcome> {
        let mut saved = SavedModel::load(self.file)?;
        let (states, controls) = (saved.system.states, saved.system.controls);
        let most = limits::STEPS.min(limits::HORIZON_VALUES / (1 + states + controls));
        ensure!(
            (1..=most).contains(&self.cycles),
            "--cycles must be from 1 to {most} for this model"
        );
        if let Some(settings) = &mut saved.controller {
            if settings.period.is_some_and(|period| Some(period) != settings.dt) {
                eprintln!("note: the plant moves by dt in each cycle, so the period is not used");
            }
            settings.seed = seed.unwrap_or(settings.seed);
            settings.instances = 1;
            settings.period = None;
        }
        let mut controller = saved.controller(backend)?;
        let dt = controller.settings().dt.unwrap_or_default();
        let mut plant =
            Simulator::of_system(&saved.system, self.start.unwrap_or(&vec![0.0; states]), dt)?;

        if let Some(delays) = &controller.settings().delays {
            plant.set_delays(delays, &controller.previous_control())?;
        }

        let names =
            (0..states).map(|i| format!("x{i}")).chain((0..controls).map(|j| format!("u{j}")));
        let mut outcome = Outcome::new(&self.file.display().to_string(), names);
        for _ in progress(self.cycles).wrap_iter(0..self.cycles) {
            let command = outcome.timings.time(|| controller.step(plant.state()))?;
            outcome.note(&plant, command);
            plant.step(&command.control)?;
            if plant.has_ended() {
                break;
            }
        }

        let panel = |(column, name): (usize, &String)| {
            Panel::new(name, "time (s)", "")
                .line("", outcome.rows.iter().map(|row| (row[0], row[column])))
        };
        let panels: Vec<_> = (1..).zip(&outcome.columns).take(MOST_PANELS).map(panel).collect();
        pathsum_plot::save(plot, &outcome.title, panels.len().min(3), &panels)?;
        let seconds = plant.time();
        let cost = plant.cost();
        let breaches = plant.breaches();
        outcome.verdict = format!(
            "a cost of {cost:.4} in {seconds:.2} s, with {breaches} steps that broke a constraint"
        );
        outcome.finished_at = plant.has_ended().then_some(seconds);
        Ok(outcome.close(&controller, &plant))
    }
}
