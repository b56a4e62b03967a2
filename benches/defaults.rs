//! The default controller in closed loop, beside plain MPPI that has four times the rollouts and is
//! tuned on a grid for each task. It prints a Markdown table, and takes some minutes.

use std::ops::Range;

use pathsum::tasks::{TASKS, Task};
use pathsum::{Backend, Controller, Result, Sampling, Simulator, Spread};

const SEEDS: Range<u64> = 0..20;
/// The grid is searched on few seeds, and its best points are then judged on all.
const TUNING_SEEDS: Range<u64> = 0..3;
const FINALISTS: usize = 4;
/// As shares of each control's range.
const NOISES: [f64; 6] = [0.03, 0.06, 0.125, 0.25, 0.5, 1.0];
const TEMPERATURES: [f64; 10] = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0];

#[derive(Clone, Copy)]
struct Outcome {
    solved: usize,
    cost: f64,
    error: f64,
    /// The root mean square change of a command, as a share of its range.
    jitter: f64,
}

fn drive(
    task: &Task,
    seeds: Range<u64>,
    set_up: impl Fn(u64) -> Result<(Controller, Simulator)>,
) -> Result<Outcome> {
    let (mut solved, mut costs, mut changes) = (0, vec![], vec![]);
    for seed in seeds {
        let ((mut controller, mut plant), mut last) = (set_up(seed)?, vec![0.0; task.bounds.len()]);
        for _ in 0..task.cycles {
            let control = &controller.step(plant.state())?.control;
            let ranges = task.bounds.iter().map(|(low, high)| high - low);
            changes.extend(
                control.iter().zip(&last).zip(ranges).map(|((u, last), range)| (u - last) / range),
            );
            last.clone_from(control);
            plant.step(control)?;
        }
        solved += usize::from((task.is_solved)(plant.state()) && plant.breaches() == 0);
        costs.push(plant.cost());
    }
    let count = costs.len() as f64;
    let cost = costs.iter().sum::<f64>() / count;
    let error =
        (costs.iter().map(|c| (c - cost).powi(2)).sum::<f64>() / count / (count - 1.0)).sqrt();
    let jitter =
        (changes.iter().map(|change| change * change).sum::<f64>() / changes.len() as f64).sqrt();
    Ok(Outcome { solved, cost, error, jitter })
}

/// The outcomes of plain MPPI at some points of the grid, best first.
fn ranked(
    task: &Task,
    seeds: Range<u64>,
    points: impl Iterator<Item = [f64; 2]>,
) -> Result<Vec<([f64; 2], Outcome)>> {
    let plain = |point @ [noise, temperature]: [f64; 2]| {
        let outcome = drive(task, seeds.clone(), |seed| {
            let (mut controller, plant) =
                task.set_up_with(Backend::Cpu, seed, Sampling::white())?;
            let noises = task.bounds.iter().map(|(low, high)| noise * (high - low));
            controller.set_noise(Spread::Diagonal(noises.collect()))?;
            controller.set_temperature(temperature)?;
            controller.set_samples(4096)?;
            Ok((controller, plant))
        });
        Ok((point, outcome?))
    };
    let mut all = points.map(plain).collect::<Result<Vec<_>>>()?;
    // One failure in twenty is allowed, as it is for the defaults.
    let failures = |outcome: &Outcome| {
        (seeds.clone().count() * 19).div_ceil(20).saturating_sub(outcome.solved)
    };
    all.sort_by(|(_, a), (_, b)| failures(a).cmp(&failures(b)).then(a.cost.total_cmp(&b.cost)));
    Ok(all)
}

fn main() -> Result<()> {
    let cells = |Outcome { solved, cost, error, jitter }| {
        let digits = if cost < 100.0 { 2 } else { 0 };
        format!("{solved} | {cost:.digits$} ± {error:.digits$} | {:.0}%", 100.0 * jitter)
    };
    println!(
        "| Task | Defaults: solved | cost | jitter | Tuned MPPI: solved | cost | jitter | Cost ratio |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for task in TASKS {
        let own = drive(task, SEEDS, |seed| task.set_up(Backend::Cpu, seed))?;
        let grid = NOISES
            .into_iter()
            .flat_map(|noise| TEMPERATURES.map(|temperature| [noise, temperature]));
        let finalists = ranked(task, TUNING_SEEDS, grid)?.into_iter().take(FINALISTS);
        let (point, plain) = ranked(task, SEEDS, finalists.map(|(point, _)| point))?[0];
        eprintln!("{}: the best noise and temperature are {point:?}", task.name);
        println!(
            "| {} | {} | {} | {:.2} |",
            task.name,
            cells(own),
            cells(plain),
            own.cost / plain.cost
        );
    }
    Ok(())
}
