//! The single decisions of Braun et al. (2011), each as a path of one step.

use std::sync::atomic::{AtomicU64, Ordering};

use pathsum::{Dynamics, Estimate, Model, Result, Sampler};
use pathsum_plot::Panel;

const ALPHA: f64 = 0.5;
/// Each point gets noise of its own, so that the points' errors are independent.
static SEEDS: AtomicU64 = AtomicU64::new(0);

/// Chooses u from the prior N(0, spread²), and moves from `start` to `start + u`.
fn decide(model: &impl Dynamics<1, 1>, spread: f64, start: f64) -> Result<Estimate> {
    let builder = Sampler::builder(model).alpha(ALPHA).noise(spread).dt(1.0).steps(1);
    builder.seed(SEEDS.fetch_add(1, Ordering::Relaxed)).build()?.estimate(&[start], 5000)
}

/// Draws an exact curve, and estimates at some of its points.
fn compare(
    panel: Panel,
    (from, to): (f64, f64),
    exact: impl Fn(f64) -> f64,
    estimate: impl Fn(f64) -> Result<(f64, f64)>,
) -> Result<Panel> {
    let points =
        |count: u32| (0..=count).map(move |i| from + (to - from) * f64::from(i) / f64::from(count));
    let sampled = points(12).map(|x| estimate(x).map(|(value, error)| (x, value, error)));
    let sampled = sampled.collect::<Result<Vec<_>>>()?;
    Ok(panel.line("exact", points(100).map(|x| (x, exact(x)))).estimates("sampled", sampled))
}

fn main() -> anyhow::Result<()> {
    let shift = || Model::new(|[x], [u], _t| [x + u]);

    // However deep the well, leaving it costs at most one bit: α log 2.
    let well = compare(
        Panel::new("Two states, one Δ dearer", "Δ", "value V"),
        (0.0, 3.0),
        |depth| -ALPHA * ((1.0 + (-depth / ALPHA).exp()) / 2.0).ln(),
        |depth| {
            let e = decide(&shift().terminal(|[x]| x.gt(0.0).select(depth, 0.0)), 1.0, 0.0)?;
            Ok((e.value, e.value_error))
        },
    )?;

    let precision = compare(
        Panel::new("Making a normal k times as precise", "k", "KL (nats)"),
        (1.0, 13.0),
        |k| (1.0 / k - 1.0 + k.ln()) / 2.0,
        |k| {
            let e = decide(&shift().terminal(|[x]| (k - 1.0) * x * x / 2.0), ALPHA.sqrt(), 0.0)?;
            Ok((e.kl, e.kl_error))
        },
    )?;

    // With a quadratic cost this is also the best mean for a posterior of fixed variance.
    let (k, spread) = (2.0, 0.8);
    let r = k * spread * spread / ALPHA;
    let reach = compare(
        Panel::new("One step toward the origin", "start", "mean control"),
        (-2.0, 2.0),
        |start| -start * r / (1.0 + r),
        |start| {
            let e = decide(&shift().terminal(|[x]| k * x * x / 2.0), spread, start)?;
            Ok((e.control[0], e.control_error[0]))
        },
    )?;

    pathsum_plot::save("one_step.png", "One decision", 3, &[well, precision, reach])?;
    println!("wrote one_step.png");
    Ok(())
}
