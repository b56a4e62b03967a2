//! A controller's own data, which its Programs read just as they read a model's parameters.

use super::Steering;
use crate::error::Result;
use crate::graph::{Role, Rows, Symbol, Symbols, Value};

/// Where each of a controller's numbers is among the symbols.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dials {
    pub start_time: Symbol,
    pub dt: Symbol,
    pub low: Symbol,
    pub high: Symbol,
    /// The least and the most that each control may change by in a second.
    pub fall: Symbol,
    pub rise: Symbol,
    /// The seconds that the first command has for its change.
    pub first_interval: Symbol,
    /// The last command.
    pub previous: Symbol,
    /// For one step back, two steps back and so on, the mean of each control that was sent.
    pub sent: Symbol,
    /// The rows that a search perturbs.
    pub plan: Symbol,
    /// All candidates' rows, side by side.
    pub candidates: Symbol,
    /// A lower triangular root of the noise's covariance, row by row.
    pub spread: Symbol,
    /// The root for the paths from `first_scout` on, which does not adapt.
    pub scout_spread: Symbol,
    pub first_scout: Symbol,
    /// Rows of what a step's noise is mixed by. See [`Perturbation`](super::Perturbation).
    pub shape: Symbol,
    /// Rows of what a unit of each control's perturbation adds to the score.
    pub pull: Symbol,
    /// 1 while an escape's paths are scored by their cost, and not by their harm.
    pub ignores_constraints: Symbol,
    /// The rows that a trial follows.
    pub trial: Symbol,
    /// A tube's rows of nominal states, and its gain row by row.
    pub reference: Symbol,
    pub gain: Symbol,
}

impl Dials {
    pub(super) fn declare(steering: &Steering, symbols: &mut Symbols) -> Result<Self> {
        let (states, controls) = (steering.system.states, steering.system.controls);
        let (perturbation, tracked) =
            (&steering.perturbation, usize::from(steering.tracks) * states);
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
            previous: declare("previous", numbers(controls))?,
            sent: declare("sent", numbers(steering.actuator.steps_back() * controls))?,
            plan: declare("plan", rows(controls))?,
            candidates: declare("candidates", rows(perturbation.candidates * controls))?,
            spread: declare("spread", numbers(controls * controls))?,
            scout_spread: declare("scout spread", numbers(controls * controls))?,
            first_scout: declare("first scout", numbers(1))?,
            shape: declare("shape", rows(perturbation.shape_width()))?,
            pull: declare("pull", rows(controls))?,
            ignores_constraints: declare("ignores constraints", numbers(1))?,
            trial: declare("trial", rows(controls))?,
            reference: declare("reference", rows(tracked))?,
            gain: declare("gain", numbers(tracked * controls))?,
        })
    }
}
