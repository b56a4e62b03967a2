//! The control cost of Williams et al. (2017): ½γ uᵀΣ⁻¹u at each step, for the noise's covariance
//! Σ.

use super::covariance;
use crate::control::buffers::refill;
use crate::control::evaluator::Proposal;
use crate::limits;

pub(super) struct ControlCost {
    gamma: f64,
    /// What Σ is multiplied by at each step.
    step_variances: Vec<f64>,
}

impl ControlCost {
    pub fn new(gamma: f64, step_variances: Vec<f64>) -> Option<Self> {
        (gamma > 0.0).then_some(Self { gamma, step_variances })
    }

    /// Gives a proposal the gradient at its mean, by which each sample pays for its noise.
    pub fn set_gradient(&self, proposal: &mut Proposal) {
        let Proposal { mean, cholesky, control_cost_gradient: gradient, .. } = proposal;
        refill(gradient, mean);
        for (row, variance) in gradient.chunks_mut(cholesky.len().isqrt()).zip(&self.step_variances)
        {
            covariance::solve(cholesky, row);
            row.iter_mut().for_each(|entry| *entry *= self.gamma / variance);
        }
    }

    /// The part of the likelihood ratio that all samples share, in units of cost.
    pub fn shared_by_samples(&self, proposal: &Proposal, temperature: f64) -> f64 {
        0.5 * self.gamma / temperature * dot(&proposal.control_cost_gradient, &proposal.mean)
    }

    pub fn of_plan(&self, plan: &[f64], cholesky: &[f64]) -> f64 {
        let mut room = [0.0; limits::CONTROLS];
        let solved = &mut room[..cholesky.len().isqrt()];
        let mut squares = 0.0;
        for (row, variance) in plan.chunks(solved.len()).zip(&self.step_variances) {
            solved.copy_from_slice(row);
            covariance::solve(cholesky, solved);
            squares += dot(row, solved) / variance;
        }
        0.5 * self.gamma * squares
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_pays_half_gamma_times_its_squared_size_in_units_of_noise() {
        // The factor maps the normals (1, 2) and (0, 4) to these rows, and the second step has four
        // times the variance.
        let (cholesky, plan) = ([2.0, 0.0, 1.0, 0.5], [2.0, 2.0, 0.0, 2.0]);
        let control_cost = ControlCost::new(3.0, vec![1.0, 4.0]).unwrap();
        assert_eq!(control_cost.of_plan(&plan, &cholesky), 1.5 * (5.0 + 16.0 / 4.0));
    }
}
