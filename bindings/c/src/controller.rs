//! Loading a controller, stepping it, and asking about it.

use std::ffi::{CString, c_char};

use pathsum::dynamic::{ControllerSettings, Scalar, ScalarSettings};
use pathsum::{Controller, Result, SavedModel, limits};

use crate::arguments::{array, create, free, give, hardware, invalid, object, object_mut, text};
use crate::command::{PathsumCommand, Storage};
use crate::outcome::{PathsumResult, c_string, guard};

/// Far more than there are, even if some are given twice.
const MOST_SETTINGS: usize = 1024;

/// A controller.
pub struct PathsumController {
    controller: Controller,
    /// A copy, since the caller's state may be a row of the last command's path.
    state: Vec<f64>,
    command: Storage,
    backend: CString,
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

/// Builds the controller of a saved model, on "auto", "gpu", "cpu" or "reference". On the CPU it
/// uses at most `threads`, or with 0 all cores. `seed` may be null, to keep the saved one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_load(
    path: *const c_char,
    backend: *const c_char,
    threads: usize,
    seed: *const u64,
    controller: *mut *mut PathsumController,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        create(controller, || {
            load(path, backend, threads, |settings| {
                settings.seed = seed.as_ref().copied().unwrap_or(settings.seed);
                Ok(())
            })
        })
    }
}

/// A setting that is one number, such as "samples", "deadline" or "escapes".
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PathsumSetting {
    /// The name that it has in Rust and in Python.
    pub name: *const c_char,
    /// A time is in seconds, and a flag is 0 or 1.
    pub value: f64,
}

/// As `pathsum_controller_load`, with `count` settings in place of the saved ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_load_with(
    path: *const c_char,
    backend: *const c_char,
    threads: usize,
    settings: *const PathsumSetting,
    count: usize,
    controller: *mut *mut PathsumController,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        create(controller, || {
            let given = array("the list of settings", settings, &[count], MOST_SETTINGS)?;
            load(path, backend, threads, |settings| {
                given.iter().try_for_each(|setting| {
                    let name = text("the name of a setting", setting.name)?;
                    settings.set_scalar(name, Scalar::Number(setting.value))
                })
            })
        })
    }
}

/// Builds a saved controller with one instance, once `change` has seen its settings.
unsafe fn load(
    path: *const c_char,
    backend: *const c_char,
    threads: usize,
    change: impl FnOnce(&mut ControllerSettings) -> Result<()>,
) -> Result<PathsumController> {
    // SAFETY: by the contract at the crate's root.
    let (path, backend) = unsafe { (text("the path", path)?, hardware(backend, threads)?) };
    let mut saved = SavedModel::load(path)?;
    if let Some(settings) = &mut saved.controller {
        settings.instances = 1;
        change(settings)?;
        if settings.instances != 1 {
            return Err(invalid("instances", "1 in C", settings.instances));
        }
    }
    Ok(PathsumController {
        controller: saved.controller(backend)?,
        state: vec![],
        command: Storage::default(),
        backend: CString::default(),
    })
}

/// Writes the model with its data and the settings as they are now, but not what cycles have worked
/// out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_save(
    controller: *mut PathsumController,
    path: *const c_char,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe { with(controller, |own| own.save(text("the path", path)?)) }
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
        let horizon = settings.horizon.unwrap_or_default();
        let dt = settings.dt.unwrap_or_default();
        let states = system.states;
        let controls = system.controls;
        let period = settings.period.unwrap_or(dt);
        give("the place for the sizes", sizes, || {
            Ok(PathsumSizes { states, controls, horizon, dt, period })
        })
    })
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
        let own = object_mut("the controller", controller)?;
        array("the state", state, &[states], limits::STATES)?.clone_into(&mut own.state);
        give("the place for the command", command, || {
            let commands = own.controller.step_many(&[&own.state], time.as_ref().copied())?;
            Ok(own.command.keep(&commands[0]))
        })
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

/// Writes du/dx for the last command: a row of `states` for each of `controls`. It takes two cycles
/// for each entry of the state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pathsum_controller_gain(
    controller: *mut PathsumController,
    gain: *mut f64,
    controls: usize,
    states: usize,
) -> PathsumResult {
    // SAFETY: by the contract.
    unsafe {
        with(controller, |own| {
            if (controls, states) != (own.system().controls, own.system().states) {
                let shape = format_args!("{controls} by {states}");
                return Err(invalid("the gain", "the model's controls by its states", shape));
            }
            own.gain()?.concat().into_iter().enumerate().try_for_each(|(index, slope)| {
                give("the place for the gain", gain.wrapping_add(index), || Ok(slope))
            })
        })
    }
}
