//! Each allocation, shader build and submission fails in its turn.

use super::spy::{self, Event};
use crate::gpu::{Device, adapters};
use crate::{Backend, Controller, Error, Grid, Model, Outside, Result, Sampler};

const EVENTS: [Event; 3] = [Event::Allocation, Event::ShaderBuild, Event::Submission];
const START: [f64; 1] = [1.0];

/// A device that has yet to build its fixed stages.
fn fresh_device() -> Device {
    adapters()[0].open().unwrap()
}

fn model() -> Model<1, 1> {
    let valley = Grid::new("valley", [3], vec![1.0, 0.0, 1.0], Outside::Edge).unwrap();
    Model::new(|[x], [u], _| [0.9 * x + 0.1 * u]).cost(|[x], _, _| 1e-4 * valley.at([x]))
}

fn controller(backend: Backend) -> Result<Controller> {
    Controller::builder(&model()).dt(0.1).horizon(8).bounds([-1.0..=1.0]).backend(backend).build()
}

/// Two cycles, and whether the last says that the GPU failed.
fn commands(backend: Backend) -> Result<([f64; 2], bool)> {
    let mut controller = controller(backend)?;
    let first = controller.step(&START)?.control[0];
    let second = controller.step(&START)?;
    Ok(([first, second.control[0]], second.gpu_failed))
}

/// Calls `check` once for each time that an event happens in a sound run, with that one doomed.
fn each_fault(check: impl Fn(Device)) {
    for event in EVENTS {
        let count = spy::during(event, || _ = commands(Backend::GpuDevice(fresh_device())));
        assert!(count >= 2, "{event:?}");
        for spared in 0..count {
            println!("{event:?} number {spared}");
            let device = fresh_device();
            spy::doom(event, spared);
            check(device);
        }
    }
}

#[test]
fn gpu_gives_an_error_and_can_be_built_again() {
    let sound = commands(Backend::Gpu);
    each_fault(|device| {
        let outcome = commands(Backend::GpuDevice(device.clone()));
        assert!(matches!(outcome, Err(Error::Gpu(_))), "{outcome:?}");
        assert_eq!(commands(Backend::GpuDevice(device)), sound);
    });
}

#[test]
fn auto_goes_on_from_the_same_plan_and_says_so() {
    let (sound, _) = commands(Backend::Cpu).unwrap();
    each_fault(|device| {
        let (found, says_so) = commands(Backend::Auto.with_device(device)).unwrap();
        // Back ends agree on costs to 1e-4, and the controls have a range of 2.
        assert!(
            says_so && (0..2).all(|i| (found[i] - sound[i]).abs() < 2e-4),
            "{found:?} {sound:?}"
        );
    });
}

#[test]
fn an_interrupted_run_leaves_the_device_and_the_sampler_sound() {
    let builder = Sampler::builder(&model()).noise(1.0).dt(0.1).steps(500);
    let mut sampler = builder.backend(Backend::Auto.with_device(fresh_device())).build().unwrap();
    let sound = sampler.estimate(&START, 100).unwrap();
    let outcome = crate::interruptible(|| true, || sampler.estimate(&START, 4_000_000_000));
    assert_eq!(outcome, Err(Error::Interrupted));
    sampler.reseed(0, 0);
    assert_eq!(sampler.estimate(&START, 100), Ok(sound));
    assert!(sampler.backend().starts_with("gpu"));
}

/// The memory of the submission before holds a well-formed result of the same job.
#[test]
fn no_part_of_a_long_run_can_go_missing() {
    let run = |backend| {
        let builder = Sampler::builder(&model()).noise(1.0).dt(0.1).steps(400_000);
        builder.backend(backend).build()?.estimate(&START, 2)
    };
    let count = spy::during(Event::Submission, || assert!(run(Backend::Gpu).is_ok()));
    assert!(count >= 3, "{count} submissions");
    let on_the_cpu = run(Backend::Cpu);
    for spared in [0, 1] {
        spy::doom(Event::Submission, spared);
        assert!(matches!(run(Backend::Gpu), Err(Error::Gpu(_))));
        spy::doom(Event::Submission, spared);
        assert!(run(Backend::Auto.with_device(fresh_device())) == on_the_cpu);
    }
}
