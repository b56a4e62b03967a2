//! Kappen's double slit: a particle must pass a wall through one of two gaps, and end near 0.

use pathsum::{Diffusion, Sampler};
use pathsum_plot::Panel;

const SLITS: [[f64; 2]; 2] = [[-1.5, -1.0], [1.5, 2.0]];
const DT: f64 = 0.02;
const WALL_TIME: f64 = 1.0;

fn main() -> anyhow::Result<()> {
    let model = Diffusion::new(|[_], _t| [0.0], |_x, _t| [[1.0]])
        .cost(|[x], t| {
            let [lower, upper] = SLITS.map(|[from, to]| x.gt(from) & x.lt(to));
            let at_wall = (t - WALL_TIME).abs().lt(DT / 2.0);
            (at_wall & !(lower | upper)).select(f64::INFINITY, 0.0)
        })
        .terminal(|[x]| 4.0 * x * x);
    let mut sampler = Sampler::builder(&model).alpha(0.5).sigma(1.5).dt(DT).steps(100).build()?;

    let mut paths = Panel::new("Paths drawn from the posterior", "time (s)", "x");
    for path in sampler.draw(&[0.3], 100_000, 60)? {
        let points = path.states.iter().enumerate().map(|(step, x)| (step as f64 * DT, x[0]));
        paths = paths.path("", points);
    }
    for [from, to] in [[-3.0, SLITS[0][0]], [SLITS[0][1], SLITS[1][0]], [SLITS[1][1], 3.0]] {
        paths = paths.wall([(WALL_TIME, from), (WALL_TIME, to)]);
    }

    let starts: Vec<_> = (-10..=10).map(|i| [0.25 * f64::from(i)]).collect();
    let (mut values, mut by_noise, mut by_gradient) = (vec![], vec![], vec![]);
    for (&[x], estimate) in starts.iter().zip(sampler.estimate_many(&starts, 400_000)?) {
        let estimate = estimate?;
        values.push((x, estimate.value, estimate.value_error));
        by_noise.push((x, estimate.control[0], estimate.control_error[0]));
        // The wall makes the cost jump, so this takes differences instead of derivatives.
        let gradient = sampler.gradient(&[x], 200_000)?;
        by_gradient.push((x, gradient.control[0], gradient.control_error[0]));
    }
    let value = Panel::new("The value of each start", "start", "V").estimates("", values);
    let control = Panel::new("The first control", "start", "⟨u⟩")
        .estimates("by the gradient of log Z", by_gradient)
        .estimates("by weighted noise", by_noise);

    pathsum_plot::save("double_slit.png", "The double slit", 3, &[paths, value, control])?;
    println!("wrote double_slit.png");
    Ok(())
}
