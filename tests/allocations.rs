//! A steady cycle on the CPU allocates nothing. This is a program of its own, so that it can count
//! the allocations of every thread.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use pathsum::tasks::{TASKS, WORKLOADS};
use pathsum::{Backend, Estimate};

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
    let (mut controller, plant) = (TASKS[0].set_up)(Backend::Cpu, 0).unwrap();
    assert_eq!(when_steady(|| assert!(controller.step(plant.state()).is_ok())), 0);
}
