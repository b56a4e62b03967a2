//! Kappen's delayed choice. With two equal targets and much time left, it is best to steer between
//! them and let the noise choose. Only late does the value split into two valleys.

use pathsum::{Diffusion, Sampler};
use pathsum_plot::Panel;

const ALPHA: f64 = 0.8;
const SIGMA: f64 = 1.25;
const WIDTH: f64 = 0.25;
const DT: f64 = 0.1;

fn main() -> anyhow::Result<()> {
    let model = Diffusion::new(|[_], _t| [0.0], |_x, _t| [[1.0]]).terminal(|[x]| {
        let [left, right] = [-1.0, 1.0].map(|target| -0.5 * ((x - target) / WIDTH).square());
        -ALPHA * left.ln_add_exp(right)
    });
    let starts: Vec<_> = (-12..=12).map(|i| [f64::from(i) / 8.0]).collect();
    let mut values = Panel::new("The value: exact lines, sampled dots", "start", "V");
    let mut controls = Panel::new("The first control", "start", "⟨u⟩");

    for steps in [20, 7, 2] {
        let builder = Sampler::builder(&model).alpha(ALPHA).sigma(SIGMA).dt(DT).steps(steps);
        let estimates = builder.build()?.estimate_many(&starts, 100_000)?;
        let estimates = estimates.into_iter().collect::<Result<Vec<_>, _>>()?;
        let found = || starts.iter().zip(&estimates);

        // Z is the two targets, blurred by the noise still to come.
        let time_left = steps as f64 * DT;
        let variance = ALPHA * SIGMA * SIGMA * time_left + WIDTH * WIDTH;
        let bump = |x: f64| WIDTH / variance.sqrt() * (-x * x / (2.0 * variance)).exp();
        let value = |x: f64| -ALPHA * (bump(x - 1.0) + bump(x + 1.0)).ln();
        let control = |x: f64| ALPHA * SIGMA * SIGMA * ((x / variance).tanh() - x) / variance;
        let fine = || (-75..=75).map(|i| f64::from(i) / 50.0);

        let label = format!("{time_left:.1} s left");
        values = (values.line(&label, fine().map(|x| (x, value(x)))))
            .estimates(&label, found().map(|([x], e)| (*x, e.value, e.value_error)));
        controls = (controls.line(&label, fine().map(|x| (x, control(x)))))
            .estimates(&label, found().map(|([x], e)| (*x, e.control[0], e.control_error[0])));
    }

    pathsum_plot::save("delayed_choice.png", "The delayed choice", 2, &[values, controls])?;
    println!("wrote delayed_choice.png");
    Ok(())
}
