//! Tube mode (Williams et al., 2018): the search follows an undisturbed nominal state, and
//! feedback holds the real state near it.

use super::Controller;
use super::agent::refill;
use super::trial::Rollout;
use crate::error::Result;
use crate::graph::Rows;

/// The share of a measured gain in the running mean, which smooths out its sampling noise.
const FRESH_GAIN: f64 = 0.1;

#[derive(Clone, Debug)]
pub(super) struct Tube {
    /// How far each state may be from the nominal one.
    pub radii: Vec<f64>,
    /// The user's gain, row by row.
    pub gain: Option<Vec<f64>>,
}

/// One agent's side of a tube.
#[derive(Clone, Debug, Default)]
pub(super) struct Nominal {
    /// The nominal states from the last cycle on, or nothing.
    pub path: Rows,
    pub gain: Vec<f64>,
    /// Whether this cycle's command comes from `tracking`.
    pub is_tracked: bool,
    /// The real state under the nominal plan and the feedback.
    pub tracking: Rollout,
}

impl Controller {
    /// Starts each search from the nominal state, unless the real one has left the tube or does at
    /// least as well under the same plan.
    pub(super) fn choose_nominal_states(&mut self) {
        let Self { tube: Some(tube), world, host, .. } = self else { return };
        for (index, agent) in self.agents.iter_mut().enumerate() {
            agent.nominal.path.width = tube.radii.len();
            if !agent.plan_is_old || agent.nominal.path.numbers.is_empty() {
                continue;
            }
            let nominal: Vec<_> = agent.nominal.path.between(self.clock.shift()).collect();
            let is_inside =
                (0..nominal.len()).all(|i| (agent.measured[i] - nominal[i]).abs() <= tube.radii[i]);
            world.own[index].numbers_mut(world.dials.trial).copy_from_slice(&agent.next);
            let mut cost = |state: &[f64]| host.try_plan(world, index, state).cost;
            if is_inside && cost(&nominal) < cost(&agent.measured) {
                agent.start = nominal;
            }
        }
    }

    /// Rolls out the real states under feedback. Tells whether any failed: those are then the
    /// active ones, to be searched for again from where they really are.
    pub(super) fn track(&mut self) -> Result<bool> {
        let Some(tube) = self.tube.clone() else { return Ok(false) };
        self.active.clear();
        for index in 0..self.agents.len() {
            if self.agents[index].start == self.agents[index].measured {
                continue;
            }
            let gain = match &tube.gain {
                Some(gain) => gain.clone(),
                None => self
                    .measure_gain(index, &tube.radii.iter().map(|r| r / 2.0).collect::<Vec<_>>())?,
            };
            let (agent, dials) = (&mut self.agents[index], self.world.dials);
            let fresh = if agent.nominal.gain.is_empty() { 1.0 } else { FRESH_GAIN };
            agent.nominal.gain.resize(gain.len(), 0.0);
            agent
                .nominal
                .gain
                .iter_mut()
                .zip(gain)
                .for_each(|(mean, now)| *mean += fresh * (now - *mean));
            if agent.found.is_some() {
                let own = &mut self.world.own[index];
                refill(own.numbers_mut(dials.trial), &agent.best.sequence);
                refill(own.numbers_mut(dials.reference), &agent.best.states);
                refill(own.numbers_mut(dials.gain), &agent.nominal.gain);
                agent.nominal.tracking.copy_from(self.host.try_plan(
                    &self.world,
                    index,
                    &agent.measured,
                ));
                agent.nominal.is_tracked = agent.nominal.tracking.is_feasible();
                self.world.own[index].numbers_mut(dials.gain).fill(0.0);
            }
            if !agent.nominal.is_tracked {
                refill(&mut agent.start, &agent.measured);
                agent.found = None;
                self.active.push(index);
            }
        }
        Ok(!self.active.is_empty())
    }
}
