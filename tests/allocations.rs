//! A steady cycle on the CPU allocates nothing. This is a program of its own, so that it can count
//! the allocations of every thread.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use pathsum::tasks::{TASKS, WORKLOADS, pendulum};
use pathsum::{Backend, Controller, Estimate, Member, Model, Risk, Sampling};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The allocations in later cycles, once the first have run and new helper threads have started.
fn when_steady(mut cycle: impl FnMut()) -> usize {
    cycle();
    std::thread::sleep(std::time::Duration::from_millis(100));
    let before = ALLOCATIONS.load(Ordering::Relaxed);
    (0..20).for_each(|_| cycle());
    ALLOCATIONS.load(Ordering::Relaxed) - before
}

#[test]
fn a_steady_cycle_allocates_nothing() {
    for workload in WORKLOADS {
        let (mut sampler, mut estimate) =
            (workload.samplers().unwrap()(Backend::Cpu).unwrap(), Estimate::default());
        assert_eq!(
            when_steady(|| sampler.estimate_into(workload.start, 700, &mut estimate).unwrap()),
            0,
            "{}",
            workload.name
        );
    }
    for task in TASKS {
        for sampling in [Sampling::default(), Sampling::white()] {
            let (mut controller, _) = task.set_up_with(Backend::Cpu, 0, sampling).unwrap();
            assert_eq!(
                when_steady(|| assert!(controller.step(task.start).is_ok())),
                0,
                "{}",
                task.name
            );
        }
    }
    let members = [-0.1, 0.1].map(|offset| Member::default().offset([offset, 0.0]));
    let limited = (Controller::builder(&pendulum()).dt(0.05).horizon(20).period(0.02))
        .bounds([-2.0..=2.0])
        .rate_limits([-9.0..=9.0])
        .delays([0.12])
        .ensemble(&members, Risk::Worst);
    let mut controller = limited.backend(Backend::Cpu).build().unwrap();
    assert_eq!(when_steady(|| assert!(controller.step(&[1.0, 0.0]).is_ok())), 0);

    let too_fast = pendulum().constraints(|[_, rate], _| 1.0 - rate);
    let builder = Controller::builder(&too_fast).dt(0.05).horizon(20).bounds([-2.0..=2.0]);
    let mut controller = builder.backend(Backend::Cpu).build().unwrap();
    let is_feasible = |own: &mut Controller| own.step(&[0.0, 7.0]).unwrap().status.is_feasible();
    assert_eq!(when_steady(|| assert!(!is_feasible(&mut controller))), 0);

    // The state is off the nominal path in every cycle but the first, so each one tracks it.
    let cart = Model::new(|[x], [u], _| [x + 0.05 * u]).cost(|[x], _, _| x * x);
    let tube = Controller::builder(&cart).dt(0.05).horizon(20).bounds([-2.0..=2.0]).tube([1.0]);
    for builder in [tube.clone().tube_gain([[-3.0]]), tube] {
        let mut controller = builder.backend(Backend::Cpu).build().unwrap();
        controller.step(&[0.0]).unwrap();
        assert_eq!(when_steady(|| assert!(controller.step(&[0.3]).unwrap().control[0] < 0.0)), 0);
    }
}
