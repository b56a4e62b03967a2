//! Sampling from a posterior without summing over it.

mod coins;
mod recursive;

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::{RngExt, SeedableRng};

use self::coins::{Dice, cap_reached, equalise};
use super::choice::check_cost;
use super::tree::MARGIN;
use crate::common::{interrupt, pool};
use crate::error::{Result, require};

/// The generator that proposals draw from. Its methods come with [`rand::RngExt`].
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// The trials that share one generator and one thread.
const BLOCK: u64 = 256;
/// The most blocks that are under way at once.
const WAVE: usize = 256;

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
/// rounding in numbers of this `size`.
fn acceptance(beta: f64, gap: f64, size: f64) -> Option<f64> {
    let holds = gap * beta.signum() >= -1e-12 * size.min(f64::MAX);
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

    /// The most proposals and visits to nodes, of four edges each, for one pick, past which it is an error. The default is
    /// 10⁸, which takes some seconds.
    #[must_use]
    pub fn most_draws(self, most_draws: u64) -> Self {
        Self { most_draws, ..self }
    }

    /// Gives `merge` the outcome of each block of `trials` in order, until a block says that it has
    /// decided the matter. `block` takes the number of its trials.
    fn blocks<T: Send>(
        &mut self,
        trials: u64,
        block: impl Fn(&mut Dice, u64) -> Result<(T, bool)> + Sync,
        mut merge: impl FnMut(T),
    ) -> Result<()> {
        let (mut seeds, mut left) = (Random::seed_from_u64(self.seeds.random()), self.most_draws);
        let (mut sizes, mut wave) =
            ((0..trials).step_by(BLOCK as usize).map(|first| BLOCK.min(trials - first)), 1);
        loop {
            let mut seeded = |size| (size, seeds.random::<u64>(), None);
            let mut work: Vec<_> = sizes.by_ref().take(wave).map(&mut seeded).collect();
            let decided = AtomicUsize::new(usize::MAX);
            pool::for_each(work.iter_mut().enumerate(), |(index, (size, seed, outcome))| {
                if index < decided.load(Ordering::Relaxed) {
                    let mut dice =
                        Dice { random: Random::seed_from_u64(*seed), draws: 0, cap: left };
                    let result = block(&mut dice, *size);
                    if !matches!(result, Ok((_, false))) {
                        decided.fetch_min(index, Ordering::Relaxed);
                    }
                    *outcome = Some((result, dice.draws));
                }
            });
            interrupt::check()?;
            let is_last = work.len() < wave;
            let mut spent = 1;
            for (result, draws) in work.into_iter().filter_map(|(_, _, outcome)| outcome) {
                let (found, decides) = result?;
                left = left.checked_sub(draws).ok_or_else(|| cap_reached(&"the first node"))?;
                spent = spent.max(draws);
                merge(found);
                if decides {
                    return Ok(());
                }
            }
            if is_last {
                return Ok(());
            }
            // No wave runs far past the cap.
            wave = (2 * wave).min(WAVE).min((left / spent) as usize + 1);
        }
    }

    /// The first of up to `trials` that succeeds, if any, and the number tried.
    fn first<T: Send>(
        &mut self,
        trials: u64,
        trial: impl Fn(&mut Dice) -> Result<Option<T>> + Sync,
    ) -> Result<Accepted<Option<T>>> {
        let block = |dice: &mut Dice, size: u64| {
            for tried in 1..=size {
                if let Some(value) = trial(dice)? {
                    return Ok(((Some(value), tried), true));
                }
            }
            Ok(((None, size), false))
        };
        let mut all = Accepted { value: None, trials: 0 };
        self.blocks(trials, block, |(value, tried)| {
            all = Accepted { value, trials: all.trials + tried }
        })?;
        Ok(all)
    }

    fn until_accepted<T: Send>(
        &mut self,
        trial: impl Fn(&mut Dice) -> Result<Option<T>> + Sync,
    ) -> Result<Accepted<T>> {
        let Accepted { value, trials } = self.first(u64::MAX, trial)?;
        Ok(Accepted { value: value.ok_or_else(|| cap_reached(&"the first node"))?, trials })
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
        super::choice::check_beta("beta", beta)?;
        let better = |best: &mut Option<(f64, T)>, other: Option<(f64, T)>| {
            if other.as_ref().is_some_and(|other| best.as_ref().is_none_or(|best| other.0 > best.0))
            {
                *best = other;
            }
        };
        let block = |dice: &mut Dice, size: u64| {
            let mut best = None;
            for _ in 0..size {
                let (option, cost) = propose(dice, &proposal)?;
                let gumbel = -(-dice.random.random::<f64>().max(f64::MIN_POSITIVE).ln()).ln();
                // Dividing by a large |β| keeps the order, and makes ±∞ an ordinary case.
                let lean = if beta == 0.0 { 0.0 } else { beta.clamp(-1.0, 1.0) * cost };
                let score = gumbel / beta.abs().max(1.0) - lean;
                better(&mut best, Some((score, option)));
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
