//! Loading a controller, stepping it, and reading its command.

use std::ffi::{CString, c_char};

use pathsum::{Command, Controller, Result, SavedModel, Status};

use crate::arguments::{array, boxed, free, give, object, object_mut, text};
use crate::outcome::{PathsumResult, c_string, guard};

/// A controller.
pub struct PathsumController {
    controller: Controller,
    /// A copy, since the caller's state may be a row of `path`.
    state: Vec<f64>,
    /// What the last `PathsumCommand` points into.
    plan: Vec<f64>,
    path: Vec<f64>,
    backend: CString,
}

/// Where a command came from.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub enum PathsumStatus {
    /// The search's plan meets every constraint.
    Ok,
    /// It did not, so this is the best sampled path, which does.
    BestSample,
    /// No sampled path did, so this is the fallback, which does.
    Fallback,
    /// Nothing did. This is the fallback, and it is expected to fail.
    Infeasible,
}

/// What one cycle decided. Its arrays belong to the controller, and last until its next step.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PathsumCommand {
    /// What to send now: finite, within the limits, and `controls` long.
    pub control: *const f64,
    /// Where it came from.
    pub status: PathsumStatus,
    /// A row of controls for each of `plan_rows` steps.
    pub plan: *const f64,
    /// The horizon.
    pub plan_rows: usize,
    /// The predicted states, a row each, from the measured one on.
    pub path: *const f64,
    /// One more than the horizon, unless a state is not finite.
    pub path_rows: usize,
    /// The plan's cost, which is infinite if it is infeasible.
    pub cost: f64,
    /// The effective sample size of the last round.
    pub ess: f64,
}

/// A controller's sizes and times.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PathsumSizes {
    /// The entries of a state.
    pub states: usize,
    /// The entries of a control.
    pub controls: usize,
    /// The steps of a plan.
    pub horizon: usize,
    /// The seconds of a step.
    pub dt: f64,
    /// The seconds between cycles.
    pub period: f64,
}

/// Runs the body of a function that takes a controller.
pub unsafe fn with(
    controller: *mut PathsumController,
    body: impl FnOnce(&mut Controller) -> Result<()>,
) -> PathsumResult {
    // SAFETY: by the contract at the crate's root.
    guard(|| body(&mut unsafe { object_mut("the controller", controller) }?.controller))
}

/// Builds the controller of a saved model, on "auto", "gpu", "cpu" or "reference". `seed` may be
/// null, to keep the saved one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_load(
    path: *const c_char,
    backend: *const c_char,
    seed: *const u64,
    controller: *mut *mut PathsumController,
) -> PathsumResult {
    // SAFETY: by the contract.
    guard(|| unsafe {
        give("the place for the controller", controller, || {
            let mut saved = SavedModel::load(text("the path", path)?)?;
            if let Some(settings) = &mut saved.controller {
                (settings.seed, settings.instances) = (*seed.as_ref().unwrap_or(&settings.seed), 1);
            }
            let controller = saved.controller(text("the back end", backend)?.parse()?)?;
            Ok(boxed(PathsumController {
                controller,
                state: vec![],
                plan: vec![],
                path: vec![],
                backend: CString::default(),
            }))
        })
    })
}

/// Frees a controller. Null is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_free(controller: *mut PathsumController) {
    // SAFETY: by the contract.
    unsafe { free(controller) }
}

/// Gives the controller's sizes and times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_sizes(
    controller: *const PathsumController,
    sizes: *mut PathsumSizes,
) -> PathsumResult {
    // SAFETY: by the contract.
    guard(|| unsafe {
        let own = &object("the controller", controller)?.controller;
        let (system, settings) = (own.system(), own.settings());
        let (horizon, dt) = (settings.horizon.unwrap_or_default(), settings.dt.unwrap_or_default());
        let (states, controls, period) =
            (system.states, system.controls, settings.period.unwrap_or(dt));
        give("the place for the sizes", sizes, || {
            Ok(PathsumSizes { states, controls, horizon, dt, period })
        })
    })
}

impl PathsumController {
    /// Plans from `self.state`.
    fn step(&mut self, time: Option<f64>) -> Result<PathsumCommand> {
        let Command { status, plan, path, cost, search, .. } =
            &self.controller.step_many(&[&self.state], time)?[0];
        for (flat, rows) in [(&mut self.plan, plan), (&mut self.path, path)] {
            flat.clear();
            flat.extend(rows.iter().flatten());
        }
        Ok(PathsumCommand {
            control: self.plan.as_ptr(),
            status: match status {
                Status::Ok => PathsumStatus::Ok,
                Status::BestSample => PathsumStatus::BestSample,
                Status::Fallback => PathsumStatus::Fallback,
                _ => PathsumStatus::Infeasible,
            },
            plan: self.plan.as_ptr(),
            plan_rows: plan.len(),
            path: self.path.as_ptr(),
            path_rows: path.len(),
            cost: *cost,
            ess: search.ess,
        })
    }
}

/// Runs one cycle from the measured state. `time` is in seconds on the caller's clock, or null for
/// one period after the last cycle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_step(
    controller: *mut PathsumController,
    state: *const f64,
    states: usize,
    time: *const f64,
    command: *mut PathsumCommand,
) -> PathsumResult {
    // SAFETY: by the contract.
    guard(|| unsafe {
        let (own, state) =
            (object_mut("the controller", controller)?, array("the state", state, &[states])?);
        state.clone_into(&mut own.state);
        give("the place for the command", command, || own.step(time.as_ref().copied()))
    })
}

/// Describes the back end and its hardware. The text lasts until the next call of this function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_backend(
    controller: *mut PathsumController,
    description: *mut *const c_char,
) -> PathsumResult {
    // SAFETY: by the contract.
    guard(|| unsafe {
        let own = object_mut("the controller", controller)?;
        own.backend = c_string(own.controller.backend());
        give("the place for the description", description, || Ok(own.backend.as_ptr()))
    })
}

/// Moves to another back end, as after a lost device, with the plan, the settings and the data.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_backend(
    controller: *mut PathsumController,
    backend: *const c_char,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { with(controller, |own| own.set_backend(text("the back end", backend)?.parse()?)) }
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
        with(controller, |own| {
            let pairs =
                array("low", low, &[controls])?.iter().zip(array("high", high, &[controls])?);
            own.set_bounds(&pairs.map(|(&low, &high)| low..=high).collect::<Vec<_>>())
        })
    }
}

/// Says what the plant has been getting, as when taking over a moving robot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_set_previous_control(
    controller: *mut PathsumController,
    control: *const f64,
    controls: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        with(controller, |own| {
            own.set_previous_control(array("the control", control, &[controls])?)
        })
    }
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
