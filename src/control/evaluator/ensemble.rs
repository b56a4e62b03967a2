//! Several versions of the model, which all get the same controls.

use serde::{Deserialize, Serialize};

use super::Start;
use crate::backend::{Job, Risk};
use crate::error::{Result, require_count, require_positive, require_vector};
use crate::graph::{Overrides, Role, Rows, Symbols, Value};
use crate::limits;

/// One version of the world in an [ensemble](crate::ControllerBuilder::ensemble). The default is
/// the model as it is, with weight 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[must_use]
pub struct Member {
    pub(crate) weight: f64,
    pub(crate) parameters: Vec<(String, Vec<f64>)>,
    pub(crate) inputs: Vec<(String, Vec<Vec<f64>>)>,
    pub(crate) offset: Option<Vec<f64>>,
}

impl Default for Member {
    fn default() -> Self {
        Self { weight: 1.0, parameters: vec![], inputs: vec![], offset: None }
    }
}

impl Member {
    /// How likely this member is, relative to the others.
    pub fn weight(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    /// Gives a [`Parameter`](crate::Parameter) another value.
    pub fn parameter(mut self, name: &str, values: impl AsRef<[f64]>) -> Self {
        self.parameters.push((name.into(), values.as_ref().into()));
        self
    }

    /// Gives an [`Input`](crate::Input) other rows, such as a disturbance.
    pub fn input(mut self, name: &str, rows: &[impl AsRef<[f64]>]) -> Self {
        self.inputs.push((name.into(), rows.iter().map(|row| row.as_ref().into()).collect()));
        self
    }

    /// Starts this far from the measured state.
    pub fn offset(self, offset: impl AsRef<[f64]>) -> Self {
        Self { offset: Some(offset.as_ref().into()), ..self }
    }
}

pub(super) fn override_parameter(
    own: &mut Overrides,
    shared: &Symbols,
    name: &str,
    values: &[f64],
) -> Result<()> {
    let symbol = shared.find(Role::Parameter, name)?;
    shared.check_numbers(symbol, values)?;
    own.set(symbol, Value::Numbers(values.into()));
    Ok(())
}

pub(super) fn override_input(
    own: &mut Overrides,
    shared: &Symbols,
    name: &str,
    rows: &[impl AsRef<[f64]>],
) -> Result<()> {
    let symbol = shared.find(Role::Input, name)?;
    let mut value = Rows::zeros(0, shared.rows(symbol).width);
    value.assign(format_args!("input {name:?}"), rows)?;
    own.set(symbol, Value::Rows(value));
    Ok(())
}

/// Without an ensemble, this has one offset of zeros and no members.
#[derive(Clone, Debug)]
pub(in crate::control) struct Ensemble {
    pub members: Vec<Overrides>,
    pub offsets: Vec<Vec<f64>>,
    pub probabilities: Vec<f64>,
    pub risk: Risk,
}

impl Ensemble {
    pub fn none(states: usize) -> Self {
        Self {
            members: vec![],
            offsets: vec![vec![0.0; states]],
            probabilities: vec![],
            risk: Risk::Mean,
        }
    }

    pub fn new(members: &[Member], risk: Risk, shared: &Symbols, states: usize) -> Result<Self> {
        require_count("the number of members", limits::MEMBERS, members.len())?;
        let mut ensemble = Self { offsets: vec![], risk: risk.check()?, ..Self::none(states) };
        let heaviest = members.iter().map(|member| member.weight).fold(0.0, f64::max);
        let total: f64 = members.iter().map(|member| member.weight / heaviest).sum();
        for (index, member) in members.iter().enumerate() {
            require_positive(format_args!("the weight of member {index}"), member.weight)?;
            let offset = member.offset.clone().unwrap_or_else(|| vec![0.0; states]);
            require_vector(format_args!("the offset of member {index}"), states, &offset)?;
            let mut own = Overrides::default();
            for (name, values) in &member.parameters {
                override_parameter(&mut own, shared, name, values)?;
            }
            for (name, rows) in &member.inputs {
                override_input(&mut own, shared, name, rows)?;
            }
            ensemble.members.push(own);
            ensemble.offsets.push(offset);
            ensemble.probabilities.push(member.weight / heaviest / total);
        }
        Ok(ensemble)
    }

    /// The problems in one group.
    pub fn size(&self) -> usize {
        self.offsets.len()
    }

    /// Whether a plan may fail under some members, and in the model itself.
    pub fn is_optimistic(&self) -> bool {
        matches!(self.risk, Risk::FreeEnergy(beta) if beta > 0.0)
    }

    /// One log-weight from that under each member.
    pub fn combine(&self, log_weights: &[f64]) -> f64 {
        self.risk.combine(log_weights, &self.probabilities)
    }

    /// Where each member starts.
    fn starts(&self, state: &[f64]) -> impl Iterator<Item = impl Iterator<Item = f64>> {
        self.offsets.iter().map(move |offset| state.iter().zip(offset).map(|(x, by)| x + by))
    }

    /// An engine's problems for one start: the noise and the state of each member.
    pub fn problems(&self, start: Start) -> impl Iterator<Item = (u32, impl Iterator<Item = f64>)> {
        self.starts(start.state).map(move |state| (start.instance as u32, state))
    }

    /// A job of one path as each member runs it, with that member's state.
    pub fn member_jobs<'a>(
        &'a self,
        job: &Job<'a>,
        state: &[f64],
    ) -> impl Iterator<Item = (Job<'a>, impl Iterator<Item = f64>)> {
        let jobs = self.members.chunks(1).map(|members| Job { members, ..job.clone() });
        jobs.zip(self.starts(state))
    }
}
