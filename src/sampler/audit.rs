//! The checks of log Z that its weights alone cannot make: of a flat cost, and of the proposal.

use super::estimate::FreeEnergy;
use super::trust::{doubt_of_weights, has_many_heavy_paths};
use super::unseen::unseen_error;
use super::{Doubt, Mean, Sampler};
use crate::backend::{Key, Partial, Tail};
use crate::error::Result;
use crate::program::Column;

/// A cost is not flat if its squared deviations, in units of α, add up to this over many paths.
const VARIED: f64 = 100.0;
/// Log-weights that are closer than this are alike.
const ALIKE: f64 = 0.01;
/// An error of log Z from unseen paths alone may be this large, as it may at the least ESS.
const MOST_UNSEEN: f64 = 0.1;
/// Within this many nats of the prior, a proposal that only shifts it leaves nothing behind.
const NEAR_PRIOR: f64 = 0.5;
/// The proposal may leave out this many standard errors of Z.
const MOST_LOST: f64 = 2.0;

/// What the checks need of a run. Costs and log-weights leave out the baseline.
#[derive(Clone, Copy)]
pub(super) struct Evidence {
    pub free_energy: FreeEnergy,
    pub cost: Mean,
    pub ess: f64,
    peak: f64,
    tail: Tail,
    paths: usize,
    /// Whether most live paths have a share in the weight.
    is_even: bool,
    has_many_heavy: bool,
    has_dead: bool,
    /// The total weight, in units of the heaviest path's.
    pub total_weight: f64,
    doubt: Option<Doubt>,
}

impl Evidence {
    pub fn new(partial: &Partial, cost: Column, temperature: f64) -> Self {
        Self {
            free_energy: FreeEnergy::new(partial, cost, temperature),
            cost: Mean { value: partial.mean(cost), error: partial.variance(cost).sqrt() },
            ess: partial.ess(),
            peak: partial.weights.peak,
            tail: partial.tail,
            paths: partial.weights.paths as usize,
            is_even: partial.ess() > 0.5 * partial.live() as f64,
            has_many_heavy: has_many_heavy_paths(partial),
            has_dead: partial.weights.dead > 0,
            total_weight: partial.weights.sum,
            doubt: doubt_of_weights(partial, partial.mean(cost) / temperature),
        }
    }

    /// Whether the costs differ among ordinary paths, and not just on a few.
    fn surely_varies(&self, temperature: f64, is_from_prior: bool) -> bool {
        let is_varied = (self.cost.error * self.ess / temperature).powi(2) > VARIED;
        if !is_from_prior {
            return is_varied && self.has_many_heavy;
        }
        // The log-weights are then costs alone. A few unusual paths move only the highest maxima.
        let maxima = self.tail.sorted().map(f64::from);
        let [top, middle, low] =
            [0, maxima.len() / 2, maxima.len() * 7 / 8].map(|rank| maxima[rank]);
        (low > f32::MIN.into() && middle - low > ALIKE) || (is_varied && top - middle < ALIKE)
    }
}

/// The errors that paths which were not drawn add, if the cost was flat or has walls.
#[derive(Clone, Copy, Default)]
pub(super) struct Unseen {
    pub log_z: f64,
    /// Of the mean cost over α, and of the KL divergence.
    pub nats: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub doubt: Option<Doubt>,
    pub unseen: Unseen,
}

impl Sampler {
    /// Judges a run under the present settings. Scouts go out only if `may_scout`.
    pub(super) fn audit(
        &mut self,
        evidence: &Evidence,
        start: &[f64],
        key: Key,
        may_scout: bool,
    ) -> Result<Verdict> {
        // The first run makes the ranges, so that no later one allocates for them.
        let has_walls = self.has_walls();
        if evidence.doubt.is_some() {
            return Ok(Verdict { doubt: evidence.doubt, unseen: Unseen::default() });
        }
        let mut unseen = self.unseen_paths(evidence, start);
        let FreeEnergy { log_z, kl } = evidence.free_energy;
        // However the cost varies, a few more paths could have met a wall.
        if evidence.has_dead || has_walls {
            unseen.log_z = unseen.log_z.max(unseen_error(1.0, evidence.ess).ln_1p());
        }
        let doubt = if unseen.log_z > MOST_UNSEEN {
            Some(Doubt::FlatCost)
        } else if !(self.reshapes_prior() || (kl.value > NEAR_PRIOR && self.shifts_prior())) {
            None
        } else if may_scout {
            // A path that is e times as heavy as any drawn is not one that the run has counted.
            let lost = self.scout(start, key, evidence.paths, evidence.peak + 1.0)?;
            let allowed = MOST_LOST * log_z.error.hypot(unseen.log_z);
            ((lost - log_z.value).exp() > allowed).then_some(Doubt::LostMass)
        } else {
            Some(Doubt::UncheckedProposal)
        };
        Ok(Verdict { doubt, unseen })
    }

    fn unseen_paths(&mut self, evidence: &Evidence, start: &[f64]) -> Unseen {
        let &Evidence { cost, ess, .. } = evidence;
        let temperature = self.temperature();
        let is_from_prior = !(self.reshapes_prior() || self.shifts_prior());
        // The ranges take longer than a small run does.
        if evidence.surely_varies(temperature, is_from_prior) {
            return Unseen::default();
        }
        // Many heavy paths among light ones have found the cheap places, if they are the prior's.
        let may_be_dear = evidence.is_even || !evidence.has_many_heavy || !is_from_prior;
        let (ranges, columns) = self.ranges_from(start);
        let range = columns.cost.of(&ranges.columns);
        if !(cost.is_constant(ess) || cost.rests_on_few_within(range)) {
            return Unseen::default();
        }
        let varies = |gap: f64| if range.is_point() { 0.0 } else { (gap / temperature).max(0.0) };
        let cheaper = if may_be_dear { varies(cost.value - range.low) } else { 0.0 };
        let may_die = ranges.log_weight.low == f64::NEG_INFINITY;
        let dearer = if may_die { f64::INFINITY } else { varies(range.high - cost.value) };
        let share = unseen_error(cheaper.exp_m1().max(-(-dearer).exp_m1()), ess);
        Unseen { log_z: share.ln_1p(), nats: share.min(1.0) * cheaper.max(1.0) }
    }

    fn reshapes_prior(&self) -> bool {
        self.problem.proposal_feedback.is_some() || self.problem.proposal_sigma.is_some()
    }

    pub(super) fn shifts_prior(&self) -> bool {
        let at = self.problem.settings;
        let prior = self.symbols.rows(at.prior_mean);
        let proposal = self.symbols.rows(at.proposal_mean);
        prior != proposal && (0..self.problem.steps).any(|t| prior.row(t) != proposal.row(t))
    }
}
