//! What information buys in one choice: the two-state well, and the cost of precision.

use pathsum::decision::Choice;
use pathsum_plot::Panel;

const ALPHA: f64 = 0.5;

fn main() -> anyhow::Result<()> {
    // However deep the well, the value never exceeds α log 2, the price of one bit.
    let (mut values, mut costs) = (vec![], vec![]);
    for depth in (0..=100).map(|i| 0.04 * f64::from(i)) {
        let decision = Choice::uniform(&[0.0, depth])?.solve(1.0 / ALPHA)?;
        values.push((depth, decision.value));
        costs.push((depth, decision.cost));
    }
    let well = Panel::new("Two states, one Δ dearer", "Δ", "cost")
        .line("value", values)
        .line("mean cost", costs);

    // Aiming at 0 from a standard normal prior, on a fine grid.
    let grid: Vec<f64> = (-400..=400).map(|i| 0.0125 * f64::from(i)).collect();
    let density: Vec<_> = grid.iter().map(|x| (-x * x / 2.0).exp()).collect();
    let prior: Vec<_> = density.iter().map(|share| share / density.iter().sum::<f64>()).collect();
    let aim = Choice::new(&prior, &grid.iter().map(|x| x * x).collect::<Vec<_>>())?;

    let mut posteriors = Panel::new("Aiming at 0", "x", "density");
    for nats in [0.0, 0.3, 1.0] {
        let posterior = aim.solve(aim.beta_for_information(nats)?)?.posterior;
        let points = grid.iter().zip(posterior).map(|(&x, share)| (x, share / 0.0125));
        posteriors =
            posteriors.line(&format!("KL = {nats}"), points.filter(|(x, _)| x.abs() < 3.0));
    }
    let frontier = aim.frontier(40)?.into_iter().filter(|decision| decision.kl < 3.5);
    let precision = Panel::new("The cost of precision", "information (nats)", "mean square error")
        .logarithmic(false, true)
        .curve("", frontier.map(|decision| (decision.kl, decision.cost)));

    pathsum_plot::save("bounded_choice.png", "One choice", 3, &[well, posteriors, precision])?;
    println!("wrote bounded_choice.png");
    Ok(())
}
