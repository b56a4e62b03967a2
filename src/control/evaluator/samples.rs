//! Drawing a batch of paths on the back end, and reading what their weights say.

use super::data::ProgramData;
use super::harm::HarmPrograms;
use super::{Batch, Evaluator, Query};
use crate::backend::{Compiled, Job, Partial, Reweighting, Tempering};
use crate::control::buffers::refill;
use crate::error::Result;
use crate::program::control::{Perturbation, SearchColumns};

/// The distribution that a round's plans are drawn from: a mean, plus noise. How the noise is
/// spread along the horizon is fixed by the controller's [`Sampling`](crate::Sampling).
#[derive(Clone, Debug, Default)]
pub(in crate::control) struct Proposal {
    /// The plan that is perturbed.
    pub mean: Vec<f64>,
    /// The Cholesky factor of the noise's covariance between the controls, row by row.
    pub cholesky: Vec<f64>,
    /// If the noise adapts, the last quarter of the paths have this factor instead.
    pub exploration_cholesky: Vec<f64>,
    /// What a unit of noise on each entry of the plan adds to a path's cost. It is empty without a
    /// control cost.
    pub control_cost_gradient: Vec<f64>,
}

impl Proposal {
    /// The path of a batch that follows the mean as it is.
    pub const UNPERTURBED: usize = Perturbation::UNPERTURBED;

    /// Becomes `other` with another mean, in the memory that is there.
    pub fn recentre(&mut self, other: &Self, mean: &[f64]) {
        refill(&mut self.mean, mean);
        refill(&mut self.cholesky, &other.cholesky);
        refill(&mut self.exploration_cholesky, &other.exploration_cholesky);
        refill(&mut self.control_cost_gradient, &other.control_cost_gradient);
    }
}

/// What paths are ranked by.
#[derive(Clone, Copy, Debug)]
pub(in crate::control) enum Score<'a> {
    /// The cost, plus an external one for each path if there are any. A path that breaks a
    /// constraint is dead.
    Cost { external: &'a [f64] },
    /// How badly the constraints are broken.
    Harm,
    /// The cost, as if there were no constraints.
    UnconstrainedCost,
}

/// A batch of paths, once they are weighed. The best path has a weight of 1.
#[derive(Clone, Debug, Default)]
pub(in crate::control) struct Samples {
    pub paths: u64,
    pub dead: u64,
    pub invalid: u64,
    /// The cheapest live path. If there is none, the fields below have no meaning.
    pub best_path: Option<usize>,
    pub best_cost: f64,
    pub temperature: f64,
    pub total_weight: f64,
    /// The log of the mean weight.
    pub log_z: f64,
    /// The effective sample size.
    pub ess: f64,
    /// The entropy of the weights, in nats.
    pub entropy: f64,
    /// The weighted mean of the sampled plans, before the limits.
    pub mean: Vec<f64>,
    /// The weighted second moments of the noise between the controls, as a lower triangle. They are
    /// about the proposal's mean, and averaged along the horizon. It is empty unless the noise
    /// adapts.
    pub noise_moments: Vec<f64>,
    /// The weighted mean of the noise at each knot.
    knots: Vec<f64>,
}

impl Evaluator {
    /// Rolls out a batch for each query, in one job. The first entries of `results` then describe
    /// them, in the same order.
    pub fn sample<'a>(
        &mut self,
        batch: Batch,
        queries: impl Iterator<Item = Query<'a>> + Clone,
        score: Score,
        tempering: Tempering,
        results: &mut Vec<Samples>,
    ) -> Result<()> {
        let (Compiled { engine, columns }, offsets) = match score {
            Score::Cost { external } => (&mut self.search, external),
            Score::Harm | Score::UnconstrainedCost => {
                let programs = HarmPrograms::once(&mut self.harm, &self.problem, &self.backend)?;
                (&mut programs.search, &[][..])
            }
        };
        let data = &mut self.data;
        data.shared.numbers_mut(data.symbols.ignores_constraints)[0] =
            matches!(score, Score::UnconstrainedCost).into();
        for query in queries.clone() {
            data.load_proposal(query.start.instance, query.proposal, batch);
        }

        let ensemble = &data.ensemble;
        engine.set_starts(queries.clone().flat_map(|query| ensemble.problems(query.start)));
        let (risk, probabilities) = (ensemble.risk, &ensemble.probabilities);
        let reweighting = Some(Reweighting { risk, probabilities, offsets, tempering });
        engine.run(Job { reweighting, ..data.job(batch) }, None)?;

        let partials = engine.partials().iter().step_by(ensemble.size());
        results.resize_with(results.len().max(partials.len()), Samples::default);
        for ((samples, partial), query) in results.iter_mut().zip(partials).zip(queries) {
            samples.read_weights(partial, columns);
            if samples.best_path.is_some() {
                samples.read_mean(partial, columns, query, data, &self.problem.perturbation);
            }
        }
        Ok(())
    }
}

impl Samples {
    fn read_weights(&mut self, partial: &Partial, columns: &SearchColumns) {
        let (weights, tempered) = (&partial.weights, &partial.tempered);
        self.paths = weights.paths;
        self.dead = weights.dead;
        self.invalid = weights.invalid;
        self.best_path = (partial.live() > 0).then_some(tempered.best);
        self.best_cost = partial.baseline - tempered.peak;
        self.temperature = tempered.temperature;
        self.total_weight = weights.sum;
        self.log_z = partial.log_z();
        self.ess = partial.ess();
        self.entropy = tempered.entropy;
        self.noise_moments.clear();
        self.noise_moments.extend(columns.noise_products.iter().map(|column| partial.mean(column)));
    }

    fn read_mean(
        &mut self,
        partial: &Partial,
        columns: &SearchColumns,
        query: Query,
        data: &ProgramData,
        perturbation: &Perturbation,
    ) {
        let centre = &query.proposal.mean;
        let controls = query.proposal.cholesky.len().isqrt();
        refill(&mut self.mean, centre);
        if perturbation.knots.is_some() {
            self.knots.clear();
            self.knots.extend(partial.means(columns.noise.iter()));
            let shape = data.shared.rows(data.symbols.noise_shape);
            for (step, row) in self.mean.chunks_exact_mut(controls).enumerate() {
                for (control, u) in row.iter_mut().enumerate() {
                    let terms = shape.row(step).iter().zip(self.knots.chunks_exact(controls));
                    *u += terms.map(|(share, knot)| share * knot[control]).sum::<f64>();
                }
            }
        } else {
            for (u, noise) in self.mean.iter_mut().zip(partial.means(columns.noise.iter())) {
                *u += noise;
            }
        }
        // A candidate's path has no noise, and moves the mean toward the candidate by its weight.
        for (number, weight) in partial.means(columns.candidates.iter()).enumerate() {
            let candidate = data.candidate(query.start.instance, number).flatten();
            for ((u, centre), candidate) in self.mean.iter_mut().zip(centre).zip(candidate) {
                *u += weight * (candidate - centre);
            }
        }
    }
}
