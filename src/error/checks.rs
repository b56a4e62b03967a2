//! Checks of arguments, each of which names what it refuses.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::{Error, Result};

pub(crate) fn require(
    holds: bool,
    name: impl Display,
    rule: &'static str,
    value: impl Display,
) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::Invalid { name: name.to_string(), rule, value: value.to_string() })
}

pub(crate) fn require_positive(name: impl Display, value: f64) -> Result<()> {
    require(value > 0.0 && value.is_finite(), name, "positive and finite", value)
}

pub(crate) fn require_not_negative(name: impl Display, value: f64) -> Result<()> {
    require(value >= 0.0 && value.is_finite(), name, "finite and not negative", value)
}

pub(crate) fn require_finite(name: impl Display, values: &[f64]) -> Result<()> {
    values.iter().enumerate().try_for_each(|(index, value)| {
        require(value.is_finite(), format_args!("entry {index} of {name}"), "finite", value)
    })
}

/// Checks the size of each value against a bound, which comes with its wording.
pub(crate) fn require_at_most(
    name: &str,
    bound: f64,
    rule: &'static str,
    values: &[f64],
) -> Result<()> {
    values.iter().try_for_each(|value| require(value.abs() <= bound, name, rule, value))
}

pub(crate) fn require_size(name: impl Display, expected: usize, actual: usize) -> Result<()> {
    if expected == actual {
        return Ok(());
    }
    Err(Error::Size { name: name.to_string(), expected, actual })
}

/// Checks that `values` is `size` finite numbers.
pub(crate) fn require_vector(name: impl Display, size: usize, values: &[f64]) -> Result<()> {
    require_size(&name, size, values.len())?;
    require_finite(name, values)
}

/// Checks that there is a range for each control, and that each holds a number.
pub(crate) fn require_ranges(
    name: &str,
    controls: usize,
    ranges: &[RangeInclusive<f64>],
) -> Result<()> {
    require_size(format_args!("the list of {name}"), controls, ranges.len())?;
    ranges.iter().enumerate().try_for_each(|(index, range)| {
        let holds = !range.is_empty()
            && *range.start() <= f32::MAX.into()
            && *range.end() >= f32::MIN.into();
        let name = format_args!("the {name} of control {index}");
        require(holds, name, "a range from low to high", format_args!("{range:?}"))
    })
}

pub(crate) fn require_within(name: &'static str, limit: usize, actual: usize) -> Result<()> {
    if actual <= limit {
        return Ok(());
    }
    Err(Error::Limit { name, limit: limit as u64, actual: actual as u64 })
}

/// Checks that a count is between 1 and `limit`.
pub(crate) fn require_count(name: &'static str, limit: usize, actual: usize) -> Result<()> {
    require(actual > 0, name, "at least 1", actual)?;
    require_within(name, limit, actual)
}
