//! What the tests share.

use pathsum::{Backend, Diffusion, Dynamics, Expr, Model, Sampler, SamplerBuilder};

pub use crate::platform::f32_backends;

/// Makes each function of a back end into three tests, such as `name::gpu`. With no adapter, the
/// GPU's fails.
macro_rules! on_every_backend {
    ($($name:ident),* $(,)?) => { on_backends!([reference, cpu, gpu] $($name)*); };
}

/// The same for closed loops, which would take the reference minutes.
macro_rules! on_cpu_and_gpu {
    ($($name:ident),* $(,)?) => { on_backends!([cpu, gpu] $($name)*); };
}

macro_rules! on_backends {
    (@one $name:ident [$($backend:ident),*]) => {
        mod $name {$(
            #[test]
            fn $backend() {
                super::$name(crate::platform::$backend());
            }
        )*}
    };
    ($backends:tt $($name:ident)*) => { $(on_backends!(@one $name $backends);)* };
}

#[track_caller]
pub fn assert_within_4_errors(what: &str, found: f64, error: f64, exact: f64) {
    assert!(error.is_finite(), "{what} has no error bar");
    assert!((found - exact).abs() <= 4.0 * error, "{what}: {found} ± {error}, but exactly {exact}");
}

#[track_caller]
pub fn assert_close(what: &str, found: f64, exact: f64, tolerance: f64) {
    let is_close = found == exact || (tolerance.is_finite() && (found - exact).abs() <= tolerance);
    assert!(is_close, "{what}: {found}, but {exact} ± {tolerance:e}");
}

/// One step of length 1, whose control is a standard normal.
pub fn one_step<const N: usize, const M: usize>(
    model: &impl Dynamics<N, M>,
    backend: Backend,
) -> SamplerBuilder<N, M> {
    Sampler::builder(model).noise(1.0).dt(1.0).steps(1).backend(backend)
}

/// A sampler whose observed quantity "y" is `function` of the start.
pub fn probe<const N: usize>(
    backend: Backend,
    function: impl FnOnce([Expr; N]) -> Expr,
) -> Sampler {
    let still = Model::new(|x: [Expr; N], [_], _| x);
    one_step(&still, backend).observe_end("y", function).build().unwrap()
}

/// What a [`probe`] computes at each point.
pub fn read<const N: usize>(probe: &mut Sampler, points: &[[f64; N]]) -> Vec<f64> {
    let estimates = probe.estimate_many(points, 1).unwrap();
    estimates.into_iter().map(|estimate| estimate.unwrap().mean("y").unwrap().value).collect()
}

/// A damped particle that is pulled to the origin by its cost.
pub fn particle() -> Diffusion<1, 1> {
    Diffusion::new(|[x], _| [-0.3 * x], |_, _| [[0.8]])
        .cost(|[x], _| 0.5 * x * x)
        .terminal(|[x]| x * x)
}

pub fn particle_sampler(backend: Backend) -> SamplerBuilder<1, 1> {
    Sampler::builder(&particle()).alpha(0.5).sigma(1.2).dt(0.2).steps(5).backend(backend)
}

/// The exact log Z and ⟨u₀⟩ of [`particle_sampler`] from 1, the oracle `lq_scalar_coarse`.
pub const PARTICLE: (f64, f64) = (-1.50338628851, -0.914966169961);

/// The mean of independent values, and its standard error.
pub fn mean_and_error(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let values: Vec<_> = values.into_iter().collect();
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (mean, (variance / count).sqrt())
}

#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(outcome: pathsum::Result<T>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}
