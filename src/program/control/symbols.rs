//! A controller's own data, which its Programs read just as they read a model's parameters.

use super::ControlProblem;
use crate::error::Result;
use crate::graph::{Role, Rows, Symbol, Symbols, Value};

/// Where each of a controller's numbers is among the symbols. Matrices are stored row by row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ControlSymbols {
    pub start_time: Symbol,
    pub dt: Symbol,
    pub low: Symbol,
    pub high: Symbol,
    /// The least and the most that each control may change by in a second.
    pub fall: Symbol,
    pub rise: Symbol,
    /// The seconds that the first command has for its change.
    pub first_interval: Symbol,
    pub last_command: Symbol,
    /// For one step back, two steps back and so on, the mean of each control that was sent.
    pub past_commands: Symbol,
    /// The rows that a search perturbs.
    pub mean: Symbol,
    /// All candidates' rows, side by side.
    pub candidates: Symbol,
    /// The Cholesky factor of the noise's covariance.
    pub cholesky: Symbol,
    /// The factor for the paths from `first_exploring_path` on.
    pub exploration_cholesky: Symbol,
    pub first_exploring_path: Symbol,
    /// Rows of what a step's noise is mixed by. See [`Perturbation`](super::Perturbation).
    pub noise_shape: Symbol,
    /// Rows of what a unit of each control's perturbation adds to the score.
    pub control_cost_gradient: Symbol,
    /// 1 to score the paths of a search for least harm by their cost instead.
    pub ignores_constraints: Symbol,
    /// The rows that a check follows.
    pub plan: Symbol,
    /// A tube's rows of nominal states, and its gain.
    pub nominal_states: Symbol,
    pub tube_gain: Symbol,
}

impl ControlSymbols {
    pub(super) fn declare(problem: &ControlProblem, symbols: &mut Symbols) -> Result<Self> {
        let controls = problem.system.controls;
        let perturbation = &problem.perturbation;
        let tracked_states = if problem.has_tube { problem.system.states } else { 0 };
        let charged_controls = if perturbation.has_control_cost { controls } else { 0 };
        let steps_back = problem.actuator.steps_back();
        let mut declare = |name, value| symbols.declare(Role::Setting, name, value);
        let numbers = |count| Value::Numbers(vec![0.0; count]);
        let rows = |width| Value::Rows(Rows::zeros(1, width));
        Ok(Self {
            start_time: declare("start time", numbers(1))?,
            dt: declare("dt", numbers(1))?,
            low: declare("low", numbers(controls))?,
            high: declare("high", numbers(controls))?,
            fall: declare("fall", numbers(controls))?,
            rise: declare("rise", numbers(controls))?,
            first_interval: declare("first interval", numbers(1))?,
            last_command: declare("last command", numbers(controls))?,
            past_commands: declare("past commands", numbers(steps_back * controls))?,
            mean: declare("mean", rows(controls))?,
            candidates: declare("candidates", rows(perturbation.candidates * controls))?,
            cholesky: declare("cholesky", numbers(controls * controls))?,
            exploration_cholesky: declare("exploration cholesky", numbers(controls * controls))?,
            first_exploring_path: declare("first exploring path", numbers(1))?,
            noise_shape: declare("noise shape", rows(perturbation.shape_width()))?,
            control_cost_gradient: declare("control cost gradient", rows(charged_controls))?,
            ignores_constraints: declare("ignores constraints", numbers(1))?,
            plan: declare("plan", rows(controls))?,
            nominal_states: declare("nominal states", rows(tracked_states))?,
            tube_gain: declare("tube gain", numbers(tracked_states * controls))?,
        })
    }
}
