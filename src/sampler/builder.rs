//! Setting up a sampler.

use std::ops::RangeInclusive;

use super::Sampler;
use super::engines::Engines;
use crate::backend::{Backend, Key};
use crate::error::{Error, Result, require_count, require_positive, require_within};
use crate::graph::{Expr, Function, Symbols};
use crate::limits;
use crate::model::{Dynamics, Point, System};
use crate::program::{Observation, Problem, Purpose, Settings, Span, Spread};

/// The settings of a [`Sampler`] for a model with `N` states and `M` controls.
///
/// [`dt`](Self::dt), [`steps`](Self::steps), and one of [`sigma`](Self::sigma) and
/// [`noise`](Self::noise) have no default. All errors come out of [`build`](Self::build).
#[derive(Clone, Debug)]
#[must_use]
pub struct SamplerBuilder<const N: usize, const M: usize> {
    system: Result<System>,
    alpha: f64,
    /// With whether it is the noise of one step.
    sigma: Option<(Spread, bool)>,
    dt: Option<f64>,
    steps: Option<usize>,
    time: f64,
    bounds: Option<[RangeInclusive<f64>; M]>,
    prior_mean: Option<Vec<Vec<f64>>>,
    proposal_mean: Option<Vec<Vec<f64>>>,
    proposal_feedback: Option<Result<Function>>,
    proposal_sigma: Option<Result<Function>>,
    observations: Vec<Result<Observation>>,
    errors: bool,
    backend: Backend,
    seed: u64,
}

fn owned(rows: &[impl AsRef<[f64]>]) -> Option<Vec<Vec<f64>>> {
    Some(rows.iter().map(|row| row.as_ref().to_vec()).collect())
}

impl<const N: usize, const M: usize> SamplerBuilder<N, M> {
    pub(super) fn new(model: &impl Dynamics<N, M>) -> Self {
        Self {
            system: model.system().cloned(),
            alpha: 1.0,
            sigma: None,
            dt: None,
            steps: None,
            time: 0.0,
            bounds: None,
            prior_mean: None,
            proposal_mean: None,
            proposal_feedback: None,
            proposal_sigma: None,
            observations: vec![],
            errors: true,
            backend: Backend::Auto,
            seed: 0,
        }
    }

    /// The temperature α, in units of cost. Lower is greedier. The default is 1.
    pub fn alpha(self, alpha: f64) -> Self {
        Self { alpha, ..self }
    }

    /// The prior's σ: each step's control is μ + √(α/dt) σ ε, with ε standard normal.
    pub fn sigma(self, sigma: impl Into<Spread>) -> Self {
        Self { sigma: Some((sigma.into(), false)), ..self }
    }

    /// In place of [`sigma`](Self::sigma), the noise as MPPI states it: each step's control is
    /// μ + noise·ε, whatever α and dt are.
    pub fn noise(self, noise: impl Into<Spread>) -> Self {
        Self { sigma: Some((noise.into(), true)), ..self }
    }

    /// The length of a step, in seconds.
    pub fn dt(self, dt: f64) -> Self {
        Self { dt: Some(dt), ..self }
    }

    /// The number of steps in a path.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// The time at which paths start, in seconds. The default is 0.
    pub fn time(self, time: f64) -> Self {
        Self { time, ..self }
    }

    /// Clamps each control before the model sees it. The mean control is that of the clamped ones.
    pub fn bounds(self, bounds: [RangeInclusive<f64>; M]) -> Self {
        Self { bounds: Some(bounds), ..self }
    }

    /// See [`Sampler::set_prior_mean`]. The default is 0.
    pub fn prior_mean(self, rows: &[impl AsRef<[f64]>]) -> Self {
        Self { prior_mean: owned(rows), ..self }
    }

    /// See [`Sampler::set_proposal_mean`]. The default is the prior's.
    pub fn proposal_mean(self, rows: &[impl AsRef<[f64]>]) -> Self {
        Self { proposal_mean: owned(rows), ..self }
    }

    /// Adds a function of the state and the time to the mean that paths are drawn around.
    pub fn proposal_feedback<T: Into<Expr>>(
        self,
        law: impl FnOnce([Expr; N], Expr) -> [T; M],
    ) -> Self {
        Self { proposal_feedback: Some(Point::trace(|x, _: [_; M], t| law(x, t))), ..self }
    }

    /// Draws paths with this in place of `sigma` or `noise`. Over many steps, even a small
    /// mismatch with the posterior's spread ruins the ESS.
    pub fn proposal_sigma(self, rho: impl Into<Spread>) -> Self {
        let matrix = rho.into().invertible("the proposal's sigma", M);
        let function =
            matrix.and_then(|(matrix, _)| Point::trace(|_: [_; N], _: [_; M], _| matrix));
        Self { proposal_sigma: Some(function), ..self }
    }

    /// As [`proposal_sigma`](Self::proposal_sigma), with an invertible matrix that depends on the
    /// state and the time.
    pub fn proposal_sigma_with<T: Into<Expr>>(
        self,
        rho: impl FnOnce([Expr; N], Expr) -> [[T; M]; M],
    ) -> Self {
        let function = Point::trace(|x, _: [_; M], t| rho(x, t).into_iter().flatten());
        Self { proposal_sigma: Some(function), ..self }
    }

    /// Asks for the posterior mean of a function of the last state.
    /// [`Estimate::mean`](super::Estimate::mean) gives it.
    pub fn observe_end<T: Into<Expr>>(
        self,
        name: &str,
        quantity: impl FnOnce([Expr; N]) -> T,
    ) -> Self {
        self.observe(name, Span::End, |x, _, _| quantity(x))
    }

    /// Asks for the posterior mean of the sum, over all steps, of a function of the state, the
    /// control and the time. [`Estimate::mean`](super::Estimate::mean) gives it.
    pub fn observe_total<T: Into<Expr>>(
        self,
        name: &str,
        quantity: impl FnOnce([Expr; N], [Expr; M], Expr) -> T,
    ) -> Self {
        self.observe(name, Span::Total, quantity)
    }

    /// Asks for the posterior mean, at each step, of a function of the state, the control and the
    /// time. [`Estimate::means`](super::Estimate::means) gives them.
    pub fn observe_steps<T: Into<Expr>>(
        self,
        name: &str,
        quantity: impl FnOnce([Expr; N], [Expr; M], Expr) -> T,
    ) -> Self {
        self.observe(name, Span::EachStep, quantity)
    }

    fn observe<T: Into<Expr>>(
        mut self,
        name: &str,
        span: Span,
        quantity: impl FnOnce([Expr; N], [Expr; M], Expr) -> T,
    ) -> Self {
        let observation = match self.observations.iter().flatten().any(|known| known.name == name) {
            true => Err(Error::Model(format!("two observed quantities are both named {name:?}"))),
            false => Point::trace(|x, u, t| [quantity(x, u, t)]),
        };
        self.observations.push(observation.map(|function| Observation {
            name: name.into(),
            span,
            function,
        }));
        self
    }

    /// Whether to compute the standard errors of means, which costs a few percent. The default is
    /// to; without them they are reported as infinite.
    pub fn standard_errors(self, errors: bool) -> Self {
        Self { errors, ..self }
    }

    /// Where to run. The default is [`Backend::Auto`].
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// The seed of all noise. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Checks the settings and compiles the model.
    pub fn build(self) -> Result<Sampler> {
        let system = self.system?;
        require_count("the number of states", limits::STATES, N)?;
        let (sigma, sigma_is_per_step) = self.sigma.ok_or(Error::Missing("sigma (or noise)"))?;
        let (dt, steps) =
            (self.dt.ok_or(Error::Missing("dt"))?, self.steps.ok_or(Error::Missing("steps"))?);
        require_positive("dt", dt)?;
        require_count("the number of steps", limits::STEPS, steps)?;
        let name = if sigma_is_per_step { "noise" } else { "sigma" };
        let (sigma, sigma_is_diagonal) = sigma.invertible(name, M)?;
        let problem = Problem {
            system,
            settings: Settings::declare(&mut Symbols::default(), M)?,
            steps,
            sigma_is_per_step,
            sigma_is_diagonal,
            bounded: self.bounds.is_some(),
            proposal_feedback: self.proposal_feedback.transpose()?,
            proposal_sigma: self.proposal_sigma.transpose()?,
            observations: self.observations.into_iter().collect::<Result<_>>()?,
        };
        let (program, mut symbols) = (problem.lower(Purpose::Estimate)?, problem.symbols()?);
        let values = steps * program.roots.outputs.len();
        require_within("steps × averaged values", limits::HORIZON_VALUES, values)?;
        symbols.set_numbers(problem.settings.dt, &[dt])?;
        symbols.set_numbers(problem.settings.sigma, &sigma)?;

        let engines = Engines::new(Purpose::Estimate.into(), program, self.backend)?;
        let key = Key { seed: self.seed, round: 0 };
        let mut sampler =
            Sampler { problem, symbols, engines, key, errors: self.errors, progress: None };
        sampler.set_alpha(self.alpha)?;
        sampler.set_time(self.time)?;
        self.bounds.map_or(Ok(()), |bounds| sampler.set_bounds(&bounds))?;
        self.prior_mean.map_or(Ok(()), |rows| sampler.set_prior_mean(&rows))?;
        self.proposal_mean.map_or(Ok(()), |rows| sampler.set_proposal_mean(&rows))?;
        Ok(sampler)
    }
}
