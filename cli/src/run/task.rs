//! The ready-made tasks, whose plant is the controller's own model.

use std::path::Path;

use anyhow::Result;
use pathsum::Backend;
use pathsum::tasks::{Outline, Scene, Task};
use pathsum_plot::Panel;

use super::outcome::Outcome;
use crate::timing::progress;

pub fn run(task: &Task, backend: Backend, seed: u64, plot: &Path) -> Result<Outcome> {
    let (mut controller, mut plant) = task.set_up(backend, seed)?;
    let names = task.states.iter().chain(task.controls).map(|(name, _)| *name);
    let mut outcome = Outcome::new(task.title, names);
    for _ in progress(task.cycles).wrap_iter(0..task.cycles) {
        let command = outcome.timings.time(|| controller.step(plant.state()))?;
        outcome.note(&plant, command);
        plant.step(&command.control)?;
        let is_solved = (task.is_solved)(plant.state()) && plant.breaches() == 0;
        outcome.finished_at = is_solved.then(|| outcome.finished_at.unwrap_or(plant.time()));
        if plant.has_ended() {
            break;
        }
    }
    draw(task, &outcome.rows, plot)?;
    outcome.verdict = outcome
        .finished_at
        .map_or("not solved".into(), |time| format!("solved from {time:.2} s on"));
    outcome.verdict += &format!(", in a run of {:.0} s", plant.time());
    Ok(outcome.close(&controller, &plant))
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
