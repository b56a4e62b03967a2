//! Sampling from a posterior without summing over it.

mod coins;
mod recursive;
mod trials;

use rand::{RngExt, SeedableRng};

use self::coins::{Dice, cap_reached, equalise};
use super::checks::{check_beta, check_cost};
use super::tree::MARGIN;
use crate::error::{Result, require};

/// The generator that proposals draw from. Its methods come with [`rand::RngExt`].
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// What a sampler picked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Accepted<T> {
    /// The option, the edge or the path.
    pub value: T,
    /// The trials up to and including the accepted ones.
    pub trials: u64,
}

/// Rejection samplers. They run on all cores, and take the accepted trial of the lowest index, so a
/// seed gives the same results on any machine.
///
/// A *proposal* is a function that draws an option from the prior, and gives it with its cost. A
/// *bound* is a lower one on the cost if β > 0, and an upper one if β < 0.
#[derive(Clone, Debug)]
pub struct Rejection {
    seeds: Random,
    most_draws: u64,
}

/// The probability of accepting a cost that is `gap` above its bound. A bound may be off by
/// rounding in numbers of this `size`: by a few roundings, or by many where that biases next to nothing.
fn acceptance(beta: f64, gap: f64, size: f64) -> Option<f64> {
    let size = size.min(f64::MAX);
    let slack = (1e-4 / beta.abs()).clamp(4.0 * f64::EPSILON * size, 1e-12 * size);
    let holds = gap * beta.signum() >= -slack;
    holds.then(|| (-beta * gap).exp())
}

fn check_finite_beta(beta: f64) -> Result<()> {
    require(beta.is_finite(), "the beta of a sampler", "finite", beta)
}

fn propose<T>(dice: &mut Dice, proposal: &impl Fn(&mut Random) -> (T, f64)) -> Result<(T, f64)> {
    dice.spend(&"a proposal")?;
    let (option, cost) = proposal(&mut dice.random);
    check_cost("the cost of a proposal", cost).map(|()| (option, cost))
}

fn trial<T>(
    dice: &mut Dice,
    proposal: &impl Fn(&mut Random) -> (T, f64),
    beta: f64,
    bound: f64,
) -> Result<Option<T>> {
    let (option, cost) = propose(dice, proposal)?;
    let chance = if beta == 0.0 { Some(1.0) } else { acceptance(beta, cost - bound, bound.abs()) };
    let rule = if beta > 0.0 { "no lower than the bound" } else { "no higher than the bound" };
    require(chance.is_some(), "the cost of a proposal", rule, cost)?;
    Ok(dice.chance(chance.unwrap_or(0.0)).then_some(option))
}

impl Rejection {
    /// A sampler with a seed. Each call moves on to fresh randomness.
    pub fn new(seed: u64) -> Self {
        Self { seeds: Random::seed_from_u64(seed), most_draws: 100_000_000 }
    }

    /// The most proposals and visits to nodes, of four edges each, for one pick, past which it is an
    /// error. The default is 10⁸, which takes some seconds.
    #[must_use]
    pub fn most_draws(self, most_draws: u64) -> Self {
        Self { most_draws, ..self }
    }

    fn dice(&mut self) -> Dice {
        Dice { random: Random::seed_from_u64(self.seeds.random()), draws: 0, cap: self.most_draws }
    }

    /// Draws from the posterior exactly. It takes exp(β(V − bound)) trials on average.
    pub fn choose<T: Send>(
        &mut self,
        proposal: impl Fn(&mut Random) -> (T, f64) + Sync,
        beta: f64,
        bound: f64,
    ) -> Result<Accepted<T>> {
        check_finite_beta(beta)?;
        require(bound.is_finite(), "the bound", "finite", bound)?;
        self.until_accepted(|dice| trial(dice, &proposal, beta, bound))
    }

    /// As [`choose`](Self::choose), but after `trials` failures it takes a fresh draw from the
    /// prior. Its law is a mix of the posterior and the prior.
    pub fn choose_within<T: Send>(
        &mut self,
        proposal: impl Fn(&mut Random) -> (T, f64) + Sync,
        beta: f64,
        bound: f64,
        trials: u64,
    ) -> Result<Accepted<T>> {
        check_finite_beta(beta)?;
        require(bound.is_finite(), "the bound", "finite", bound)?;
        let Accepted { value, trials } =
            self.first(trials, |dice| trial(dice, &proposal, beta, bound))?;
        Ok(Accepted {
            value: value
                .map_or_else(|| propose(&mut self.dice(), &proposal).map(|own| own.0), Ok)?,
            trials,
        })
    }

    /// Keeps the best of `draws` proposals, by −β·cost plus Gumbel noise. It needs no bound, and its
    /// law is within O(1/`draws`) of the posterior. At β = +∞ it simply keeps the cheapest.
    pub fn best_of<T: Send>(
        &mut self,
        proposal: impl Fn(&mut Random) -> (T, f64) + Sync,
        beta: f64,
        draws: u64,
    ) -> Result<T> {
        check_beta("beta", beta)?;
        // Only differences of costs count, so that a large part that they share hides no noise.
        let beats = |[cost, noise]: [f64; 2], [other_cost, other_noise]: [f64; 2]| {
            let is_level = beta == 0.0 || cost == other_cost;
            other_noise - noise < if is_level { 0.0 } else { beta * (other_cost - cost) }
        };
        let better = |best: &mut Option<([f64; 2], T)>, other: Option<([f64; 2], T)>| {
            if other
                .as_ref()
                .is_some_and(|other| best.as_ref().is_none_or(|best| beats(other.0, best.0)))
            {
                *best = other;
            }
        };
        let block = |dice: &mut Dice, size: u64| {
            let mut best = None;
            for _ in 0..size {
                let (option, cost) = propose(dice, &proposal)?;
                let gumbel = -(-dice.random.random::<f64>().max(f64::MIN_POSITIVE).ln()).ln();
                better(&mut best, Some(([cost, gumbel], option)));
            }
            Ok((best, false))
        };
        let mut best = None;
        self.blocks(draws, block, |other| better(&mut best, other))?;
        require(draws > 0, "the number of draws", "at least 1", draws)?;
        best.map(|(_, option)| option).ok_or_else(|| cap_reached(&"a proposal"))
    }

    /// Equalisation: from trials at `beta`, a coin that is true with probability
    /// exp(−`other_beta`·(V − B)), where V is the value at `beta` and B is the one of the lower and
    /// upper `bounds` that `other_beta` needs. If the signs differ, B lies a further 0.5/|β| out.
    pub fn coin<T>(
        &mut self,
        proposal: impl Fn(&mut Random) -> (T, f64),
        beta: f64,
        bounds: [f64; 2],
        other_beta: f64,
    ) -> Result<bool> {
        require(beta.is_normal(), "the beta of a trial", "finite and not 0", beta)?;
        check_finite_beta(other_beta)?;
        let [own, other] = [beta, other_beta].map(|beta| bounds[usize::from(beta < 0.0)]);
        require(
            own.is_finite() && other.is_finite(),
            "each bound that is needed",
            "finite",
            format_args!("{bounds:?}"),
        )?;
        let mut flip = |dice: &mut Dice| {
            let (_, cost) = propose(dice, &proposal)?;
            require(
                (bounds[0]..=bounds[1]).contains(&cost),
                "the cost of a proposal",
                "within the bounds",
                cost,
            )?;
            Ok(dice.chance((-beta * (cost - own)).exp()))
        };
        equalise(
            &mut self.dice(),
            &mut flip,
            [beta, other_beta],
            (own - other).abs() + MARGIN / beta.abs(),
        )
    }
}
