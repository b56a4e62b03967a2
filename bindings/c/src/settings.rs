//! Changing a controller's settings and its plan.

use std::ffi::c_char;
use std::ops::RangeInclusive;

use pathsum::{Controller, Result, Spread, limits};

use crate::arguments::{array, hardware, rows};
use crate::controller::{PathsumController, with};
use crate::outcome::PathsumResult;

unsafe fn each<'a>(values: *const f64, controls: usize) -> Result<&'a [f64]> {
    // SAFETY: by the contract at the crate's root.
    unsafe { array("the list for the controls", values, &[controls], limits::CONTROLS) }
}

fn ranges(low: &[f64], high: &[f64]) -> Vec<RangeInclusive<f64>> {
    low.iter().zip(high).map(|(&low, &high)| low..=high).collect()
}

/// Moves to another back end, with the plan, the settings and the data. The arguments are those of
/// `pathsum_controller_load`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_backend(
    controller: *mut PathsumController,
    backend: *const c_char,
    threads: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { with(controller, |own| own.set_backend(hardware(backend, threads)?)) }
}

/// Sets the time that the model sees in the next cycle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_time(
    controller: *mut PathsumController,
    time: f64,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { with(controller, |own| own.set_time(time)) }
}

/// Sets the lowest and the highest value of each control.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_bounds(
    controller: *mut PathsumController,
    low: *const f64,
    high: *const f64,
    controls: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        with(controller, |own| own.set_bounds(&ranges(each(low, controls)?, each(high, controls)?)))
    }
}

/// Sets how far each control may fall, which is negative, and rise in a second.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_rate_limits(
    controller: *mut PathsumController,
    fall: *const f64,
    rise: *const f64,
    controls: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        with(controller, |own| {
            own.set_rate_limits(&ranges(each(fall, controls)?, each(rise, controls)?))
        })
    }
}

/// Sets each control's standard deviation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_noise(
    controller: *mut PathsumController,
    noise: *const f64,
    controls: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        with(controller, |own| own.set_noise(Spread::Diagonal(each(noise, controls)?.into())))
    }
}

/// Sets a fixed temperature, in units of cost.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_temperature(
    controller: *mut PathsumController,
    temperature: f64,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { with(controller, |own| own.set_temperature(temperature)) }
}

/// Sets the paths in each round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_samples(
    controller: *mut PathsumController,
    samples: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { with(controller, |own| own.set_samples(samples)) }
}

/// Sets the plan that the next cycle starts from, as `count` rows of `controls`. The last row holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_plan(
    controller: *mut PathsumController,
    plan: *const f64,
    count: usize,
    controls: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { with(controller, |own| own.set_plan(&rows(plan, count, controls)?)) }
}

/// Says what the plant has been getting, as when taking over a moving robot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_previous_control(
    controller: *mut PathsumController,
    control: *const f64,
    controls: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { with(controller, |own| own.set_previous_control(each(control, controls)?)) }
}

/// Forgets the plan. Settings stay, and so do the commands already sent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_reset(
    controller: *mut PathsumController,
) -> PathsumResult {
    let reset = |own: &mut Controller| {
        own.reset();
        Ok(())
    };
    // SAFETY: by the contract.
    unsafe { with(controller, reset) }
}
