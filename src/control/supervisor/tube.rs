//! Tube mode (Williams et al., 2018): the search follows an undisturbed nominal state, and
//! feedback holds the real state near it.

use super::{GainMeter, PlanSearch};
use crate::control::buffers::refill;
use crate::control::evaluator::{Batch, Evaluator, Rollout};
use crate::control::optimiser::Optimiser;
use crate::error::{Result, require_finite, require_positive};
use crate::graph::Rows;

/// The share of a measured gain in the running mean, which smooths out its sampling noise.
const FRESH_GAIN: f64 = 0.1;

pub(super) struct Tube {
    /// How far each state may be from the nominal one.
    radii: Vec<f64>,
    /// The user's gain, row by row. Without one, it is measured over `gain_steps`.
    given_gain: Option<Vec<f64>>,
    gain_steps: Vec<f64>,
    meter: GainMeter,
    /// One for each instance.
    nominals: Vec<Nominal>,
}

#[derive(Clone, Debug, Default)]
struct Nominal {
    /// The nominal states from the last cycle on, or nothing.
    path: Rows,
    /// The running mean of the gain, or nothing.
    gain: Vec<f64>,
    /// The real state under the nominal plan and the feedback, and whether that is to be sent.
    tracking: Rollout,
    is_tracked: bool,
}

impl Tube {
    pub fn new(radii: &[f64], gain: Option<&[f64]>, instances: usize) -> Result<Self> {
        radii.iter().try_for_each(|&radius| require_positive("each radius of the tube", radius))?;
        require_finite("the tube's gain", gain.unwrap_or_default())?;
        let nominal = Nominal { path: Rows::zeros(0, radii.len()), ..Nominal::default() };
        Ok(Self {
            radii: radii.into(),
            given_gain: gain.map(Vec::from),
            gain_steps: radii.iter().map(|radius| radius / 2.0).collect(),
            meter: GainMeter::default(),
            nominals: vec![nominal; instances],
        })
    }

    /// Starts a search from the nominal state, `shift` steps after the last cycle, unless the real
    /// one has left the tube or does at least as well under the same plan.
    pub fn choose_start(&mut self, evaluator: &mut Evaluator, search: &mut PlanSearch, shift: f64) {
        let nominal = &mut self.nominals[search.instance];
        nominal.is_tracked = false;
        if !search.is_warm_start_from_last_cycle || nominal.path.numbers.is_empty() {
            return;
        }
        search.state.clear();
        search.state.extend(nominal.path.between(shift));
        let distances = search.measured.iter().zip(&search.state).map(|(a, b)| (a - b).abs());
        let is_inside = distances.zip(&self.radii).all(|(distance, radius)| distance <= *radius);
        let mut cost_from = |start| evaluator.check_plan(start, &search.centre).cost;
        if !(is_inside && cost_from(search.start()) < cost_from(search.measured_start())) {
            refill(&mut search.state, &search.measured);
        }
    }

    /// Rolls the real state out under feedback on a finished search's plan. Tells whether that is
    /// feasible; if not, the search must be done again from the real state.
    pub fn track(
        &mut self,
        evaluator: &mut Evaluator,
        optimiser: &Optimiser,
        search: &PlanSearch,
        batch: Batch,
    ) -> Result<bool> {
        let gain = match &self.given_gain {
            Some(gain) => gain,
            None => self.meter.measure(
                evaluator,
                optimiser,
                batch,
                search.query(optimiser),
                &self.gain_steps,
            )?,
        };
        let nominal = &mut self.nominals[search.instance];
        if nominal.gain.is_empty() {
            nominal.gain.extend(gain);
        }
        for (mean, now) in nominal.gain.iter_mut().zip(gain) {
            *mean += FRESH_GAIN * (now - *mean);
        }
        if search.found.is_some() {
            let rollout =
                evaluator.check_tracking(search.measured_start(), &search.best, &nominal.gain);
            nominal.tracking.copy_from(rollout);
            nominal.is_tracked = rollout.is_feasible();
        }
        Ok(nominal.is_tracked)
    }

    /// Remembers a cycle's nominal path, and gives what is to be sent in its place, if anything.
    pub fn end_cycle(&mut self, search: &PlanSearch) -> Option<&Rollout> {
        let nominal = &mut self.nominals[search.instance];
        let states = if search.found.is_some() { &search.best.states[..] } else { &[] };
        refill(&mut nominal.path.numbers, states);
        nominal.is_tracked.then_some(&nominal.tracking)
    }

    pub fn reset(&mut self, instance: usize) {
        self.nominals[instance].path.numbers.clear();
        self.nominals[instance].gain.clear();
    }
}
