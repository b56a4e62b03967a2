//! Tests that count what a thread asks of its device.

use std::cell::Cell;

use crate::tasks::TASKS;
use crate::{Backend, Temperature, Weights};

thread_local! {
    pub static SUBMISSIONS: Cell<usize> = const { Cell::new(0) };
    pub static PIPELINES: Cell<usize> = const { Cell::new(0) };
}

#[test]
fn a_default_cycle_is_one_submission_and_settings_compile_nothing() {
    for task in TASKS {
        let (mut controller, _) = task.set_up(Backend::Gpu, 0).unwrap();
        let rates = vec![-50.0..=50.0; task.bounds.len()];
        controller.set_rate_limits(&rates).unwrap();
        controller.step(task.start).unwrap();
        let before = (SUBMISSIONS.get(), PIPELINES.get());
        controller.step(task.start).unwrap();

        controller.set_bounds(&vec![-0.2..=0.2; rates.len()]).unwrap();
        controller.set_rate_limits(&rates).unwrap();
        controller.set_noise(0.1).unwrap();
        controller.set_temperature(Temperature::Information(2.0)).unwrap();
        controller.set_weights(Weights::Tsallis(0.5)).unwrap();
        controller.set_samples(5000).unwrap();
        controller.reset();
        controller.step(task.start).unwrap();
        assert_eq!((SUBMISSIONS.get(), PIPELINES.get()), (before.0 + 2, before.1), "{}", task.name);
    }
}
