//! When no sampled path is feasible: finding the plan that does least harm.
//!
//! Full effort is rare among random plans, and is often the answer. So the host tries constant
//! plans first, a search improves on the best of them, and the host then tries each control alone.

use super::PlanSearch;
use super::deadline::Deadline;
use super::least_harm::{HarmTrials, LeastHarm};
use crate::backend::{Tempering, WeightFunction};
use crate::control::Temperature;
use crate::control::buffers::refill;
use crate::control::evaluator::{Batch, Evaluator, Proposal, Query, Samples, Score};
use crate::control::optimiser::Optimiser;
use crate::error::Result;

/// The most paths in a search, which takes about as long as five checks.
const MOST_PATHS: usize = 1024;

pub(super) struct Escape {
    /// Whether a plan that breaks a constraint may be sent. If not, harm only guides the search.
    may_escape: bool,
    /// One for each instance.
    least: Vec<LeastHarm>,
    /// The instances that have no feasible plan, and for each a proposal and its samples.
    stuck: Vec<usize>,
    proposals: Vec<Proposal>,
    samples: Vec<Samples>,
    /// Room for one plan.
    plan: Vec<f64>,
}

impl Escape {
    pub fn new(may_escape: bool, instances: usize) -> Self {
        let (least, stuck) = (vec![LeastHarm::default(); instances], Vec::with_capacity(instances));
        Self { may_escape, least, stuck, proposals: vec![], samples: vec![], plan: vec![] }
    }

    pub fn begin_cycle(&mut self) {
        self.least.iter_mut().for_each(|least| least.harm = None);
    }

    /// Ends a round for the instances that have no feasible plan.
    pub fn run(
        &mut self,
        evaluator: &mut Evaluator,
        optimiser: &Optimiser,
        searches: &mut [PlanSearch],
        batch: Batch,
        deadline: Option<&Deadline>,
    ) -> Result<()> {
        // A tube that fails from its nominal state searches again from the measured one.
        let is_stuck =
            |search: &&PlanSearch| search.found.is_none() && search.starts_from_measured_state();
        self.stuck.clear();
        self.stuck.extend(
            searches
                .iter()
                .filter(|search| search.is_active)
                .filter(is_stuck)
                .map(|search| search.instance),
        );
        if self.stuck.is_empty() {
            return Ok(());
        }
        let batch = Batch { paths: batch.paths.min(MOST_PATHS), ..batch };
        let has_time = || !deadline.is_some_and(Deadline::has_passed);
        let controls = evaluator.problem().system.controls;

        for &instance in &self.stuck {
            let search = &mut searches[instance];
            let least = &mut self.least[instance];
            least.cheap_plan.clear();
            if least.harm.is_none() {
                let mut trials = HarmTrials { evaluator, optimiser, search, least };
                trials.try_centre()?;
                if self.may_escape {
                    trials.try_constants()?;
                }
            }
        }
        if has_time() || !self.may_escape {
            self.search_by_harm(evaluator, optimiser, searches, batch)?;
        }
        if self.may_escape && controls > 1 && has_time() {
            self.search_by_cost(evaluator, optimiser, searches, batch)?;
        }
        for &instance in &self.stuck {
            let search = &mut searches[instance];
            let least = &mut self.least[instance];
            let mut trials = HarmTrials { evaluator, optimiser, search, least };
            for control in 0..controls {
                if self.may_escape && has_time() {
                    trials.try_control(control)?;
                }
            }
            trials.conclude(self.may_escape)?;
        }
        Ok(())
    }

    /// Samples around the least harmful plan, and tries the weighted mean and the best sample.
    fn search_by_harm(
        &mut self,
        evaluator: &mut Evaluator,
        optimiser: &Optimiser,
        searches: &mut [PlanSearch],
        batch: Batch,
    ) -> Result<()> {
        self.proposals.resize_with(self.proposals.len().max(self.stuck.len()), Proposal::default);
        for (&instance, proposal) in self.stuck.iter().zip(&mut self.proposals) {
            let least = &self.least[instance].rollout;
            let mean = if least.is_finite() { &least.plan } else { &searches[instance].centre };
            proposal.recentre(optimiser.proposal(instance), mean);
        }
        self.sample(evaluator, searches, batch, Score::Harm)?;
        for (slot, &instance) in self.stuck.iter().enumerate() {
            let Some(best_path) = self.samples[slot].best_path else { continue };
            let search = &mut searches[instance];
            let least = &mut self.least[instance];
            let query = Query { start: search.start(), proposal: &self.proposals[slot] };
            refill(&mut self.plan, &evaluator.check_sample(batch, query, best_path).plan);
            let mut trials = HarmTrials { evaluator, optimiser, search, least };
            trials.try_plan(&self.samples[slot].mean)?;
            trials.try_plan(&self.plan)?;
        }
        Ok(())
    }

    /// Harm says nothing about a control that cannot help, such as a drone's lift at a side wall.
    /// So this samples around the warm start by cost alone, for a plan to take such controls from.
    fn search_by_cost(
        &mut self,
        evaluator: &mut Evaluator,
        optimiser: &Optimiser,
        searches: &[PlanSearch],
        batch: Batch,
    ) -> Result<()> {
        for (&instance, proposal) in self.stuck.iter().zip(&mut self.proposals) {
            proposal.recentre(optimiser.proposal(instance), &searches[instance].warm_start);
        }
        self.sample(evaluator, searches, batch, Score::UnconstrainedCost)?;
        for (&instance, samples) in self.stuck.iter().zip(&self.samples) {
            if samples.best_path.is_some() {
                refill(&mut self.least[instance].cheap_plan, &samples.mean);
            }
        }
        Ok(())
    }

    /// Draws from each stuck instance's proposal. The user's temperature is for costs, so these
    /// searches tune their own.
    fn sample(
        &mut self,
        evaluator: &mut Evaluator,
        searches: &[PlanSearch],
        batch: Batch,
        score: Score,
    ) -> Result<()> {
        let target = Temperature::Auto.target(batch.paths);
        let tempering = Tempering { function: WeightFunction::Exponential, target };
        let pairs = self.stuck.iter().zip(&self.proposals);
        let queries = pairs
            .map(|(&instance, proposal)| Query { start: searches[instance].start(), proposal });
        evaluator.sample(batch, queries, score, tempering, &mut self.samples)
    }
}
