//! A small game against an opponent that goes from hostile to helpful.

use pathsum::decision::{ExplicitTree, Rejection, solve};
use pathsum_plot::Panel;

/// Each of our moves, with what it costs us under each of the opponent's three replies.
const MOVES: [(&str, [f64; 3]); 3] =
    [("guard", [0.5, 0.5, 0.6]), ("trade", [0.1, 0.3, 0.8]), ("trust", [-0.3, 0.9, 1.2])];
const OUR_BETA: f64 = 4.0;
const DRAWS: u32 = 400;

fn game(their_beta: f64) -> pathsum::Result<ExplicitTree> {
    let mut moves = vec![];
    for (_, costs) in MOVES {
        let replies = costs.map(|cost| (1.0 / 3.0, cost, ExplicitTree::LEAF));
        moves.push((1.0 / 3.0, 0.0, ExplicitTree::node(their_beta, replies)?));
    }
    ExplicitTree::node(OUR_BETA, moves)
}

fn main() -> anyhow::Result<()> {
    let betas = || (-100..=100).map(|i| 0.1 * f64::from(i));
    let solved = betas().map(|beta| solve(&game(beta)?, &[])).collect::<Result<Vec<_>, _>>()?;
    let axis = "the opponent's β: hostile to helpful";

    // The sampler never sums over the replies.
    let (mut sampler, mut sampled) = (Rejection::new(0), vec![]);
    for beta in [-4.0, -2.0, 0.0, 2.0, 4.0, 6.0, 8.0] {
        let (tree, mut counts) = (game(beta)?, [0.0; 3]);
        for _ in 0..DRAWS {
            counts[sampler.action(&tree, &[])?.value] += 1.0;
        }
        sampled.push((beta, counts.map(|count| count / f64::from(DRAWS))));
    }

    let mut moves = Panel::new("Our move, exact and sampled", axis, "probability");
    for (index, (name, _)) in MOVES.into_iter().enumerate() {
        let error = |share: f64| (share * (1.0 - share) / f64::from(DRAWS)).sqrt();
        let dots =
            sampled.iter().map(|(beta, shares)| (*beta, shares[index], error(shares[index])));
        moves = moves
            .line(name, betas().zip(solved.iter().map(|d| d.posterior[index])))
            .estimates(name, dots);
    }
    let values = betas().zip(solved.iter().map(|decision| decision.value));
    let value = Panel::new("The value of the game", axis, "cost").line("", values);
    pathsum_plot::save("game.png", "A game of two moves", 2, &[moves, value])?;
    println!("wrote game.png");
    Ok(())
}
