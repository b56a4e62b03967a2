//! The checks that all kinds of decision share.

use std::fmt::Display;

use crate::error::{Result, require, require_within};

/// How far from 1 a prior may sum: enough for one that was stored as f32.
const ROUNDING: f64 = 1e-6;

/// Checks a prior, and returns its sum to divide it by.
pub fn check_prior(name: impl Display, prior: impl Iterator<Item = f64>) -> Result<f64> {
    let mut sum = 0.0;
    for share in prior {
        require(share >= 0.0, format_args!("each probability of {name}"), "0 or more", share)?;
        sum += share;
    }
    require((sum - 1.0).abs() <= ROUNDING, format_args!("the sum of {name}"), "1", sum)
        .map(|()| sum)
}

pub fn check_cost(name: impl Display, cost: f64) -> Result<()> {
    require(
        cost.abs() <= 1e300 || cost == f64::INFINITY,
        name,
        "within ±1e300, or +inf for a wall",
        cost,
    )
}

pub fn check_beta(name: impl Display, beta: f64) -> Result<()> {
    require(!beta.is_nan(), name, "a number", beta)
}

/// The items up to the first past `limit`, so that a list without end is refused too. One that
/// says it is longer is refused at once.
pub fn bounded<T>(
    name: &'static str,
    limit: usize,
    items: impl IntoIterator<Item = T>,
) -> Result<impl Iterator<Item = T>> {
    let items = items.into_iter();
    require_within(name, limit, items.size_hint().0).map(|()| items.take(limit + 1))
}
