//! Large discrete problems. With `PYTHON` set to an interpreter that has SciPy, sweeps are timed
//! beside `peers/sweeps.py` on the same transitions.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use pathsum::decision::{MarkovProblem, Rejection, Transitions};
use pathsum::tasks::{Maze, Staircase};

const SWEEPS: usize = 20;

fn timed<T>(action: impl FnOnce() -> pathsum::Result<T>) -> Result<(T, f64)> {
    let start = Instant::now();
    Ok((action()?, start.elapsed().as_secs_f64()))
}

/// An independent solve, where the moves form a tree rooted at the exit, cell 0: each cell's
/// exp(−v) is a ratio times its parent's, and the ratios follow from the leaves in. α is 1.
fn by_elimination(moves: &[[usize; 4]], cost: f64) -> Vec<f64> {
    let (mut order, mut parents) = (vec![0], vec![0; moves.len()]);
    for index in 0..moves.len() {
        let (cell, parent) = (order[index], parents[order[index]]);
        for child in moves[cell].into_iter().filter(|&next| next != cell && next != parent) {
            parents[child] = cell;
            order.push(child);
        }
    }
    let (mut ratios, mut values) = (vec![1.0; moves.len()], vec![cost; moves.len()]);
    for &cell in order[1..].iter().rev() {
        let others: f64 = moves[cell]
            .iter()
            .filter(|&&next| next != parents[cell])
            .map(|&next| ratios[next])
            .sum();
        ratios[cell] = 1.0 / (4.0 * cost.exp() - others);
    }
    order[1..].iter().for_each(|&cell| values[cell] = values[parents[cell]] - ratios[cell].ln());
    values
}

fn first_exits() -> Result<()> {
    for (side, cost) in [(1000, 10.0), (317, 0.01), (317, 1.0), (1000, 0.01)] {
        let maze = Maze::new(side, 1)?;
        let mut room = maze.clone();
        (0..4 * side * side).for_each(|wall| _ = room.dig(wall / 4, wall % 4));
        // A room that is left by a whole side is one corridor, many times over.
        let corridor: Vec<_> =
            (0..side).map(|y| [y, y, (y + 1).min(side - 1), y.saturating_sub(1)]).collect();
        let of_room = by_elimination(&corridor, cost)
            .into_iter()
            .flat_map(|value| vec![value; side])
            .collect();
        for (name, maze, exits, exact) in
            [("maze", &maze, 1, by_elimination(&maze.moves, cost)), ("room", &room, side, of_room)]
        {
            let (walk, costs, exits) =
                (maze.random_walk()?, vec![cost; side * side], Vec::from_iter(0..exits));
            let (values, seconds) =
                timed(|| MarkovProblem::new(&walk, &costs, 1.0)?.first_exit(&exits))?;
            let error = values
                .iter()
                .zip(exact)
                .map(|(v, exact)| (v / exact - 1.0).abs())
                .fold(0.0, f64::max);
            println!(
                "first exit, {name} of {} states, q/α = {cost}: {seconds:.2} s, off by {error:.0e}",
                side * side
            );
            ensure!(error < 1e-9, "the two solves differ");
        }
    }
    Ok(())
}

/// SciPy's seconds for a sweep, and its sum of the last values.
fn scipy(python: &str, walk: &Transitions, costs: &[f64]) -> Result<(f64, f64)> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/sweeps.py");
    let mut peer = Command::new(python)
        .args([script, &SWEEPS.to_string()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let rows = (0..walk.states()).flat_map(|state| {
        walk.row(state).map(move |(next, p)| [state as f64, next as f64, p, costs[state]])
    });
    peer.stdin.take().map_or(Ok(()), |mut input| {
        input.write_all(bytemuck::cast_slice(&rows.collect::<Vec<_>>()))
    })?;
    Ok(serde_json::from_slice(&peer.wait_with_output()?.stdout)?)
}

fn sweeps() -> Result<()> {
    for side in [317, 1000, 3163] {
        let walk = Maze::new(side, 1)?.random_walk()?;
        let costs: Vec<_> =
            (0..side * side).map(|state| (state * 7919 % 1000) as f64 / 100.0).collect();
        let problem = MarkovProblem::new(&walk, &costs, 1.0)?;
        let (values, seconds) = timed(|| problem.first_values(&costs, SWEEPS))?;
        let (each, count) = (seconds / SWEEPS as f64, walk.count());
        print!(
            "sweep of {count} transitions: {:.2} ms, {:.2} ns each",
            1e3 * each,
            1e9 * each / count as f64
        );
        if let Ok(python) = std::env::var("PYTHON") {
            let (theirs, sum) = scipy(&python, &walk, &costs)?;
            ensure!((values.iter().sum::<f64>() / sum - 1.0).abs() < 1e-9, "SciPy's values differ");
            print!("; SciPy {:.2} ms, a lead of {:.1}×", 1e3 * theirs, theirs / each);
        }
        println!();
    }
    Ok(())
}

fn main() -> Result<()> {
    let (tree, mut sampler) = (Staircase { depth: 120, beta: 0.2 }, Rejection::new(0));
    let picks =
        (0..50).map(|_| timed(|| sampler.action(&tree, &[]))).collect::<Result<Vec<_>>>()?;
    let trials = picks.iter().map(|(pick, _)| pick.trials).sum::<u64>() / 50;
    let seconds = || picks.iter().map(|(_, seconds)| *seconds);
    let (mean, most) = (seconds().sum::<f64>() / 50.0, seconds().fold(0.0, f64::max));
    println!(
        "an action at depth 120 and β = 0.2: {trials} trials and {mean:.3} s on average, {most:.3} s at most"
    );
    first_exits()?;
    sweeps()
}
