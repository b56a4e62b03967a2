//! One choice among listed options.

use rand::RngExt;

use super::Random;
use super::checks::{check_beta, check_cost, check_prior};
use crate::common::{find_root, free_energy, interrupt};
use crate::error::{Result, require, require_memory, require_size, require_within};
use crate::limits;

/// The place that a uniform number from 0 to 1 falls on, among probabilities.
pub(super) fn pick(shares: impl Iterator<Item = f64>, mut point: f64) -> usize {
    let mut picked = 0;
    for (index, share) in shares.enumerate().filter(|&(_, share)| share > 0.0) {
        (picked, point) = (index, point - share);
        if point < 0.0 {
            break;
        }
    }
    picked
}

/// Options with a prior probability and a cost each.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    prior: Vec<f64>,
    costs: Vec<f64>,
}

/// The best use of information at one β.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Decision {
    /// The inverse temperature.
    pub beta: f64,
    /// The probability of each option, in proportion to prior × exp(−β·cost). If every option is a
    /// wall, it is the prior.
    pub posterior: Vec<f64>,
    /// The free energy V.
    pub value: f64,
    /// log Z, which is −βV.
    pub log_z: f64,
    /// The posterior mean of the cost.
    pub cost: f64,
    /// The KL divergence of the posterior from the prior, in nats.
    pub kl: f64,
    /// KL/β: what the search costs, in units of cost. With `cost`, it adds up to `value`.
    pub search_cost: f64,
}

impl Decision {
    /// The inputs must have been checked.
    pub(super) fn new(options: impl Iterator<Item = (f64, f64)> + Clone, beta: f64) -> Self {
        let beta = if beta.abs() < f64::MIN_POSITIVE { 0.0 } else { beta };
        let possible = options.clone().filter(|&(prior, _)| prior > 0.0);
        let value = free_energy(possible.clone(), beta);
        // Weights are taken from the leading cost, since at a large β the value is too coarse.
        let pivot = free_energy(possible.clone(), f64::INFINITY.copysign(beta));
        let log_ratio =
            |cost: f64| if cost == pivot || beta == 0.0 { 0.0 } else { beta * (pivot - cost) };
        let weight = |(prior, cost): (f64, f64)| {
            if prior > 0.0 { prior * log_ratio(cost).exp() } else { 0.0 }
        };
        let sum: f64 = options.clone().map(weight).sum();
        let posterior: Vec<_> = options.clone().map(|option| weight(option) / sum).collect();
        let held = posterior.iter().zip(options.clone()).filter(|(share, _)| **share > 0.0);
        let cost: f64 = held.map(|(share, (_, cost))| share * cost).sum();
        // Near 1, the logarithm keeps its digits only in the second form.
        let less_one = possible.map(|(prior, cost)| prior * log_ratio(cost).exp_m1());
        let log_sum = if sum < 0.9 { sum.ln() } else { less_one.sum::<f64>().ln_1p() };
        // No term of this form of the KL is negative, so nothing cancels when β is small.
        let divergence = |(&share, (prior, cost)): (&f64, (f64, f64))| match log_ratio(cost)
            - log_sum
        {
            _ if share == 0.0 => prior,
            l if l.abs() < 1e-3 => prior * l * l * (0.5 + l * (1.0 / 3.0 + l * (0.125 + l / 30.0))),
            l => share * (l - 1.0) + prior,
        };
        let kl: f64 = posterior.iter().zip(options).map(divergence).sum();
        let is_free = beta == 0.0 || beta.is_infinite() || value.is_infinite();
        let log_z = match (beta, value) {
            (0.0, _) => 0.0,
            // This is also the limit at β = ±∞, where the product has no value.
            (_, 0.0) if beta.is_infinite() => -kl,
            _ => -beta * value,
        };
        Self {
            beta,
            posterior,
            value,
            log_z,
            cost,
            kl,
            search_cost: if is_free { 0.0 } else { kl / beta },
        }
    }
}

impl Choice {
    /// From a prior, which must sum to 1, and a cost for each option. A cost of +∞ is a wall.
    pub fn new(prior: &[f64], costs: &[f64]) -> Result<Self> {
        require_size("the list of costs", prior.len(), costs.len())?;
        let sum = check_prior("the prior", prior.iter().copied())?;
        for (option, &cost) in costs.iter().enumerate() {
            check_cost(format_args!("the cost of option {option}"), cost)?;
        }
        // With the running sums of `proposals`.
        require_memory("the choice", costs.len(), 3 * size_of::<f64>())?;
        Ok(Self { prior: prior.iter().map(|share| share / sum).collect(), costs: costs.into() })
    }

    /// With the same prior probability for each option.
    pub fn uniform(costs: &[f64]) -> Result<Self> {
        require_memory("the choice", costs.len(), size_of::<f64>())?;
        Self::new(&vec![1.0 / costs.len() as f64; costs.len()], costs)
    }

    /// The prior.
    pub fn prior(&self) -> &[f64] {
        &self.prior
    }

    /// The costs.
    pub fn costs(&self) -> &[f64] {
        &self.costs
    }

    fn decide(&self, beta: f64) -> Decision {
        Decision::new(self.prior.iter().copied().zip(self.costs.iter().copied()), beta)
    }

    /// Checks for the memory of this many lists with a number for each option.
    fn require_room(&self, lists: usize) -> Result<()> {
        require_memory("solving the choice", lists, (self.costs.len() + 8) * size_of::<f64>())
    }

    /// Solves the choice at any β, including 0 and ±∞.
    pub fn solve(&self, beta: f64) -> Result<Decision> {
        check_beta("beta", beta)?;
        self.require_room(1).map(|()| self.decide(beta))
    }

    /// The choice that has, at `other_beta`, the posterior and the value that this has at `beta`.
    pub fn equivalent(&self, beta: f64, other_beta: f64) -> Result<Self> {
        for beta in [beta, other_beta] {
            require(beta.is_normal(), "each beta of an equivalence", "finite and not 0", beta)?;
        }
        let value = self.solve(beta)?.value;
        require(value.is_finite(), "the value of an equivalence", "finite", value)?;
        let costs: Vec<_> =
            self.costs.iter().map(|cost| value + beta / other_beta * (cost - value)).collect();
        Self::new(&self.prior, &costs)
    }

    /// The same costs under the posterior as the prior. Doing this j times is one choice at jβ.
    pub fn posterior_as_prior(&self, beta: f64) -> Result<Self> {
        self.require_room(3)?;
        Ok(Self { prior: self.solve(beta)?.posterior, costs: self.costs.clone() })
    }

    /// The β whose posterior is `nats` from the prior. It is +∞ if the best options take no more
    /// than that. A negative budget gives an adversary's β.
    pub fn beta_for_information(&self, nats: f64) -> Result<f64> {
        check_beta("the information budget", nats)?;
        self.require_room(1)?;
        let (budget, sign) = (nats.abs(), nats.signum());
        let costs = || self.costs.iter().copied().filter(|cost| cost.is_finite());
        let spread = costs().fold(f64::MIN, f64::max) - costs().fold(f64::MAX, f64::min);
        // With a wall, even the least β spends what it takes to rule the wall out.
        if budget < self.decide(sign * f64::MIN_POSITIVE).kl.max(f64::MIN_POSITIVE) {
            return Ok(0.0);
        }
        if budget >= self.decide(sign * f64::INFINITY).kl {
            return Ok(sign * f64::INFINITY);
        }
        // No excess ends the search.
        let mut excess = |log_beta: f64| {
            if interrupt::is_requested() {
                0.0
            } else {
                self.decide(sign * log_beta.exp()).kl - budget
            }
        };
        let guess = -spread.ln().clamp(-700.0, 700.0);
        let log_beta = find_root(&mut excess, guess, [-700.0, 700.0], 0.0..1e-13 * budget, 1e-13);
        interrupt::check().map(|()| sign * log_beta.exp())
    }

    /// The least cost that each amount of information buys, at `points` evenly spaced budgets from
    /// none to all that a perfect agent uses.
    pub fn frontier(&self, points: usize) -> Result<Vec<Decision>> {
        require(points >= 2, "the number of points", "at least 2", points)?;
        require_within(
            "points × options",
            limits::RESULT_VALUES,
            points.saturating_mul(self.costs.len() + 8),
        )?;
        self.require_room(points + 1)?;
        let most = self.decide(f64::INFINITY).kl;
        let at = |point: usize| {
            interrupt::check().and_then(|()| {
                self.beta_for_information(most * (point as f64 / (points - 1) as f64))
            })
        };
        (0..points).map(|point| at(point).map(|beta| self.decide(beta))).collect()
    }

    /// A function that draws an option from the prior, with its cost, for
    /// [`Rejection`](super::Rejection).
    pub fn proposals(&self) -> impl Fn(&mut Random) -> (usize, f64) + Sync {
        let running = |sum: &mut f64, share: &f64| Some(*sum + share).inspect(|next| *sum = *next);
        let sums: Vec<_> = self.prior.iter().scan(0.0, running).collect();
        move |random| {
            let point = random.random::<f64>() * sums[sums.len() - 1];
            let option = sums.partition_point(|&sum| sum <= point).min(sums.len() - 1);
            (option, self.costs[option])
        }
    }
}
