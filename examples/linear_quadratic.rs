//! A linear-quadratic problem against its Riccati solution, and the two estimators of the control.

use pathsum::{Diffusion, Sampler};
use pathsum_plot::Panel;

// dx = (A x + B u) dt, with the costs Q x²/2 and FINAL x²/2, for one second from x = 1.
const A: f64 = -0.3;
const B: f64 = 0.8;
const Q: f64 = 1.0;
const FINAL: f64 = 2.0;
const ALPHA: f64 = 0.5;
const SIGMA: f64 = 1.2;

/// The exact log Z and mean controls.
fn riccati(steps: usize) -> (f64, Vec<f64>) {
    let dt = 1.0 / steps as f64;
    let (f, g, r) = (1.0 + A * dt, B * dt, dt / (SIGMA * SIGMA));
    let (mut curvature, mut log_z, mut gains) = (FINAL, 0.0, vec![0.0; steps]);
    for gain in gains.iter_mut().rev() {
        let h = r + g * curvature * g;
        *gain = -g * curvature * f / h;
        log_z -= (h / r).ln() / 2.0;
        curvature = Q * dt + f * curvature * (f + g * *gain);
    }
    let (mut x, mut controls) = (1.0, vec![]);
    for gain in gains {
        controls.push(gain * x);
        x *= f + g * gain;
    }
    (log_z - curvature / (2.0 * ALPHA), controls)
}

fn main() -> anyhow::Result<()> {
    let model = Diffusion::new(|[x], _t| [A * x], |_x, _t| [[B]])
        .cost(|[x], _t| Q * x * x / 2.0)
        .terminal(|[x]| FINAL * x * x / 2.0);
    let sampler = |steps: usize| {
        Sampler::builder(&model)
            .alpha(ALPHA)
            .sigma(SIGMA)
            .dt(1.0 / steps as f64)
            .steps(steps)
            .build()
    };

    let (estimate, (log_z, controls)) = (sampler(25)?.estimate(&[1.0], 100_000)?, riccati(25));
    println!("log Z = {:.4} ± {:.4}, exactly {log_z:.4}", estimate.log_z, estimate.log_z_error);
    let time = |step: usize| step as f64 / 25.0;
    let sampled = (0..25).map(|t| (time(t), estimate.plan[t][0], estimate.plan_error[t][0]));
    let plan = Panel::new("The mean control", "time (s)", "⟨u⟩")
        .line("Riccati", (0..25).map(|t| (time(t), controls[t])))
        .estimates("sampled", sampled);

    // Weighted noise gets worse as the step shrinks, and the gradient does not.
    let (mut by_noise, mut by_gradient) = (vec![], vec![]);
    for steps in [10, 30, 100, 300, 1000] {
        let (mut sampler, dt) = (sampler(steps)?, 1.0 / steps as f64);
        by_noise.push((dt, sampler.estimate(&[1.0], 20_000)?.control_error[0]));
        by_gradient.push((dt, sampler.gradient(&[1.0], 20_000)?.control_error[0]));
    }
    let errors = Panel::new("The error of the first control", "dt (s)", "standard error")
        .logarithmic(true, true)
        .curve("by weighted noise", by_noise)
        .curve("by σ²gα∇log Z", by_gradient);

    pathsum_plot::save("linear_quadratic.png", "Linear-quadratic control", 2, &[plan, errors])?;
    println!("wrote linear_quadratic.png");
    Ok(())
}
