//! Coins made from other coins, whose own chances are never known.

use rand::RngExt;

use super::Random;
use crate::common::interrupt;
use crate::decision::tree::MARGIN;
use crate::error::{Error, Result};

/// Randomness, with a cap on how much of it may be used. A coin that is cut off is an error, since
/// counting it either way would bias the result.
pub(super) struct Dice {
    pub random: Random,
    pub draws: u64,
    pub cap: u64,
}

impl Dice {
    /// Counts one draw at the place named.
    pub fn spend(&mut self, place: &dyn std::fmt::Display) -> Result<()> {
        self.draws += 1;
        if self.draws.is_multiple_of(4096) {
            interrupt::check()?;
        }
        if self.draws > self.cap { Err(cap_reached(place)) } else { Ok(()) }
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        probability >= 1.0 || self.random.random::<f64>() < probability
    }

    /// The failures before a success of this probability.
    fn geometric(&mut self, probability: f64) -> f64 {
        ((1.0 - self.random.random::<f64>()).ln() / (-probability).ln_1p()).floor()
    }
}

#[cold]
pub(super) fn cap_reached(place: &dyn std::fmt::Display) -> Error {
    Error::Unsolved(format!(
        "the cap on draws was reached at {place}: tighten the bounds, bring the betas nearer to 0 and to each other, or raise most_draws"
    ))
}

/// A coin. Each flip must spend a draw, so that every loop here ends.
pub(super) type Coin<'a> = &'a mut dyn FnMut(&mut Dice) -> Result<bool>;

/// True with probability p to the power `exponent` (Mendo, 2019).
fn power(dice: &mut Dice, coin: Coin, exponent: f64) -> Result<bool> {
    for _ in 0..exponent as u64 {
        if !coin(dice)? {
            return Ok(false);
        }
    }
    let (fraction, mut turn) = (exponent.fract(), 1.0);
    while fraction > 0.0 && !coin(dice)? {
        if dice.chance(fraction / turn) {
            return Ok(false);
        }
        turn += 1.0;
    }
    Ok(true)
}

/// True with probability ε/p, for p ≥ ε·e^`MARGIN`, by Huber's (2016) linear factory on 1 − p.
fn reciprocal(dice: &mut Dice, coin: Coin, epsilon: f64) -> Result<bool> {
    // This keeps the factor less 1, which a tiny ε would otherwise round away.
    let mut owed = dice.geometric(epsilon);
    let mut excess = epsilon / (1.0 - epsilon);
    let mut slack = (excess * MARGIN.exp_m1()).min(0.644);
    dice.spend(&"a change of sign")?;
    while owed > 0.0 {
        if owed >= 4.6 / slack {
            if !dice.chance((-owed * (slack / 2.0).ln_1p()).exp()) {
                return Ok(false);
            }
            excess += (1.0 + excess) * slack / 2.0;
            slack /= 2.0;
        } else if coin(dice)? {
            owed += dice.geometric(excess / (1.0 + excess));
        } else {
            owed -= 1.0;
        }
    }
    Ok(true)
}

/// From a trial that succeeds with probability exp(−β(V − bound)), a coin for `other_beta` and the
/// bound on its side. `width` is the distance between the two bounds, and matters only if the signs
/// differ; it then includes the margin.
pub(super) fn equalise(
    dice: &mut Dice,
    trial: Coin,
    [beta, other_beta]: [f64; 2],
    width: f64,
) -> Result<bool> {
    let ratio = other_beta / beta;
    if ratio >= 0.0 {
        return power(dice, trial, ratio);
    }
    let epsilon = (-beta.abs() * width).exp().max(f64::MIN_POSITIVE);
    power(dice, &mut |dice| reciprocal(dice, trial, epsilon), -ratio)
}
