//! A maze from hot to cold: as information gets cheaper, a random walk becomes the shortest path.

use pathsum::decision::MarkovProblem;
use pathsum::tasks::Maze;
use pathsum_plot::Panel;

const SIDE: usize = 12;
const EXIT: usize = SIDE * SIDE - 1;

fn centre(cell: usize) -> (f64, f64) {
    ((cell % SIDE) as f64, (cell / SIDE) as f64)
}

fn with_walls(mut panel: Panel, maze: &Maze) -> Panel {
    let towards = [(0.5, 0.0), (-0.5, 0.0), (0.0, 0.5), (0.0, -0.5)];
    for (cell, moves) in maze.moves.iter().enumerate() {
        let (x, y) = centre(cell);
        for (_, (dx, dy)) in moves.iter().zip(towards).filter(|(next, _)| **next == cell) {
            panel = panel.outline([(x + dx - dy, y + dy - dx), (x + dx + dy, y + dy + dx)]);
        }
    }
    panel
}

fn main() -> anyhow::Result<()> {
    // Some more gaps give it several ways through.
    let mut maze = Maze::new(SIDE, 2)?;
    (0..SIDE * SIDE).step_by(5).for_each(|cell| _ = maze.dig(cell, cell % 4));
    let (walk, costs) = (maze.random_walk()?, vec![1.0; SIDE * SIDE]);

    let mut panels = vec![];
    for alpha in [300.0, 10.0, 0.1] {
        let problem = MarkovProblem::new(&walk, &costs, alpha)?;
        let values = problem.first_exit(&[EXIT])?;
        let walk =
            |seed| problem.sample_path(0, std::iter::repeat_n(&values, 100_000), &[EXIT], seed);
        let paths = (0..12).map(walk).collect::<Result<Vec<_>, _>>()?;
        let steps = paths.iter().map(|path| path.len() - 1).sum::<usize>() / paths.len();

        let mut panel = Panel::new(&format!("α = {alpha}: {steps} steps"), "", "").to_scale();
        for (number, path) in (0..).zip(paths) {
            // Each path gets a lane of its own.
            let lane = 0.045 * (f64::from(number) - 5.5);
            panel = panel.path("", path.into_iter().map(centre).map(|(x, y)| (x + lane, y + lane)));
        }
        panels.push(with_walls(panel, &maze));
    }
    pathsum_plot::save(
        "maze.png",
        "Twelve paths from the lower left to the upper right",
        3,
        &panels,
    )?;
    println!("wrote maze.png");
    Ok(())
}
