//! Three ways to feed an estimate into the next, which solve three different problems.

use super::{Estimate, Sampler};
use crate::backend::Compiled;
use crate::error::Result;
use crate::program::Purpose;

/// What one round of [`Sampler::iterate`] hands to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Iteration {
    /// Adaptive importance sampling. Paths are drawn around the last posterior mean, and the prior
    /// stays. Every round estimates the same Z and ⟨u⟩, with smaller errors.
    AdaptProposal,
    /// The whole posterior becomes the prior. Round j has temperature α/j under the first prior,
    /// and reports log E exp(−jS/α). The paths close in on the cheapest.
    PosteriorBecomesPrior,
    /// Only the posterior mean becomes the prior mean, and the noise stays. This descends the
    /// noise-smoothed cost, and forgets what the control costs.
    MeanBecomesPrior,
}

impl Sampler {
    /// Makes an estimate, and then updates the sampler for the next round.
    pub fn iterate(
        &mut self,
        iteration: Iteration,
        start: &[f64],
        samples: usize,
    ) -> Result<Estimate> {
        let mut estimate = Estimate::default();
        let whole =
            iteration == Iteration::MeanBecomesPrior || self.problem.proposal_feedback.is_none();
        let purpose = Purpose::Iterate { whole };
        self.estimate_for(purpose, start, samples, &mut estimate)?;

        // A mean of too few paths makes a worse proposal than the last, so it is only approached.
        let unknowns = (self.problem.steps * self.controls()) as f64;
        let share = match iteration {
            Iteration::MeanBecomesPrior => 1.0,
            _ => (estimate.ess / unknowns).min(1.0),
        };
        self.move_proposal(purpose, share)?;
        match iteration {
            Iteration::AdaptProposal => {}
            Iteration::PosteriorBecomesPrior => {
                self.symbols.numbers_mut(self.problem.settings.sharpness)[0] += 1.0
            }
            Iteration::MeanBecomesPrior => {
                let settings = self.problem.settings;
                *self.symbols.rows_mut(settings.prior_mean) =
                    self.symbols.rows(settings.proposal_mean).clone();
            }
        }
        Ok(estimate)
    }

    /// Returns to temperature α after [`Iteration::PosteriorBecomesPrior`], and draws paths around
    /// the prior mean again. [`set_prior_mean`](Self::set_prior_mean) undoes the third iteration.
    pub fn restart_iterations(&mut self) {
        let settings = self.problem.settings;
        self.symbols.numbers_mut(settings.sharpness)[0] = 1.0;
        *self.symbols.rows_mut(settings.proposal_mean) =
            self.symbols.rows(settings.prior_mean).clone();
    }

    /// Moves the proposal mean a share of the way to the last run's mean control sequence.
    fn move_proposal(&mut self, purpose: Purpose, share: f64) -> Result<()> {
        let Compiled { engine, columns } = self.engines.paths(&self.problem, purpose)?;
        let partial = &engine.partials()[0];
        let rows = self.symbols.rows_mut(self.problem.settings.proposal_mean);
        rows.resize(self.problem.steps);
        for (mean, column) in rows.numbers.iter_mut().zip(columns.sequence.iter()) {
            *mean += share * (partial.mean(column) - *mean);
        }
        Ok(())
    }
}
