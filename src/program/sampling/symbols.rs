//! A sampler's own data, which Programs read just as they read a model's parameters.

use crate::error::Result;
use crate::graph::{Role, Rows, Symbol, Symbols, Value};

/// Where each setting is among the symbols.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PathSymbols {
    pub alpha: Symbol,
    /// How many times over the cost counts: j, in round j of posterior-becomes-prior.
    pub sharpness: Symbol,
    pub start_time: Symbol,
    pub dt: Symbol,
    /// A matrix, row by row.
    pub sigma: Symbol,
    pub low: Symbol,
    pub high: Symbol,
    pub prior_mean: Symbol,
    pub proposal_mean: Symbol,
}

impl PathSymbols {
    pub fn declare(symbols: &mut Symbols, controls: usize) -> Result<Self> {
        let mut declare = |name, value| symbols.declare(Role::Setting, name, value);
        let numbers = |value, count| Value::Numbers(vec![value; count]);
        Ok(Self {
            alpha: declare("alpha", numbers(1.0, 1))?,
            sharpness: declare("sharpness", numbers(1.0, 1))?,
            start_time: declare("start time", numbers(0.0, 1))?,
            dt: declare("dt", numbers(1.0, 1))?,
            sigma: declare("sigma", numbers(0.0, controls * controls))?,
            low: declare("low", numbers(f64::NEG_INFINITY, controls))?,
            high: declare("high", numbers(f64::INFINITY, controls))?,
            prior_mean: declare("prior mean", Value::Rows(Rows::zeros(1, controls)))?,
            proposal_mean: declare("proposal mean", Value::Rows(Rows::zeros(1, controls)))?,
        })
    }
}

/// What a scout's Program reads besides. These come after all other symbols, and a job lays their
/// values over the sampler's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScoutSymbols {
    /// The sequence that scouts are drawn around.
    pub mean: Symbol,
    /// The largest log-weight under the proposal that a run has counted.
    pub heaviest: Symbol,
}

impl ScoutSymbols {
    pub fn declare(symbols: &mut Symbols, controls: usize) -> Result<Self> {
        let mut declare = |name, value| symbols.declare(Role::Setting, name, value);
        Ok(Self {
            mean: declare("scouts' mean", Value::Rows(Rows::zeros(1, controls)))?,
            heaviest: declare("heaviest counted", Value::Numbers(vec![0.0]))?,
        })
    }
}
