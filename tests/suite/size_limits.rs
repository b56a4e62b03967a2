//! Past a limit, a call is refused before it takes the memory. Just within one, it runs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fmt::Debug;

use pathsum::dynamic::{self, Function, Motion};
use pathsum::{
    Activation, Backend, Controller, CpuOptions, Error, Expr, Grid, Integrator, Member, Model,
    Network, Outside, Risk, Sampling, limits,
};

use crate::support::{assert_close, one_step, particle, particle_sampler};

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(layout.size()));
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

/// Everything that the call allocates counts, freed or not, so this bounds its work too.
#[track_caller]
fn assert_refused_within<T: Debug>(
    megabytes: usize,
    words: &str,
    call: impl FnOnce() -> pathsum::Result<T>,
) {
    let before = ALLOCATED.get();
    let error = call().unwrap_err();
    assert!(matches!(error, Error::Limit { name, .. } if name.contains(words)), "{error}");
    let used = ALLOCATED.get().wrapping_sub(before) >> 20;
    assert!(used < megabytes, "{used} MB before: {error}");
}

#[track_caller]
pub fn assert_refused<T: Debug>(words: &str, call: impl FnOnce() -> pathsum::Result<T>) {
    assert_refused_within(2, words, call);
}

#[test]
fn a_sampler_refuses_at_once() {
    let builder = || particle_sampler(Backend::Cpu);
    assert_refused("steps", || builder().steps(limits::STEPS + 1).build());
    let wide = Model::new(|[x], u: [Expr; 20], _| [x + u[0]]);
    assert_refused("averaged", || one_step(&wide, Backend::Cpu).steps(limits::STEPS).build());
    let timed = particle().cost(|[x], t| (0..20).map(|i| x * (t + f64::from(i))).sum::<Expr>());
    assert_refused("on time", || one_step(&timed, Backend::Cpu).steps(limits::STEPS).build());
    let threads = Backend::CpuWith(CpuOptions::default().threads(limits::THREADS + 1));
    assert_refused("threads", || builder().backend(threads).build());

    let (mut sampler, starts) = (builder().steps(10_000).build().unwrap(), vec![[0.0]; 10_000]);
    assert_refused("samples", || sampler.estimate(&[0.0], limits::SAMPLES + 1));
    assert_refused("samples", || sampler.gradient(&[0.0], limits::SAMPLES + 1));
    assert_refused("samples", || sampler.partial(&[0.0], 0..limits::SAMPLES + 1));
    assert_refused("results", || sampler.estimate_many(&starts, 1));
    assert_refused("scores", || sampler.scores(&[0.0], limits::RESULT_VALUES));
    assert_refused("paths", || sampler.draw(&[0.0], 10, 10_000));
    assert_refused("paths", || sampler.draw_exactly(&[0.0], 0.0, 10_000, 10));
}

#[test]
fn a_controller_refuses_at_once() {
    let good =
        || Controller::builder(&particle()).dt(0.1).horizon(2000).noise(1.0).backend(Backend::Cpu);
    let members = vec![Member::default(); limits::MEMBERS + 1];
    for (builder, words) in [
        (good().horizon(limits::STEPS + 1), "horizon"),
        (good().horizon(limits::STEPS).samples(limits::CONTROLLER_SAMPLES + 1), "samples"),
        (good().horizon(limits::STEPS).sampling(Sampling::knots(limits::KNOTS)), "values"),
        (good().instances(limits::INSTANCES + 1), "instances"),
        (good().instances(limits::INSTANCES), "values"),
        (good().candidates(limits::KNOTS + 1), "candidates"),
        (good().sampling(Sampling::knots(limits::KNOTS + 1)), "knots"),
        (good().delays([100.2]), "delay"),
        (good().ensemble(&members, Risk::Mean), "members"),
        (good().ensemble(&members[1..], Risk::Mean).samples(10_000), "samples × members"),
    ] {
        assert_refused(words, || builder.build());
    }
    let mut controller = good().samples(limits::CONTROLLER_SAMPLES).build().unwrap();
    assert_refused("sequences", || controller.ask(&[0.0], None).map(drop));
}

#[test]
fn a_model_and_its_data_are_refused_at_once() {
    let still = Motion::Discrete(Function::trace(1, <[_]>::to_vec).unwrap());
    assert_refused("states", || dynamic::System::new(limits::STATES + 1, 1, still.clone()));
    assert_refused("controls", || dynamic::System::new(1, limits::CONTROLS + 1, still.clone()));
    let fine = particle().integrator(Integrator::Rk4(limits::SUBSTEPS + 1));
    assert_refused("substeps", || one_step(&fine, Backend::Cpu).build());
    assert_refused("side", || Grid::new("g", [limits::GRID_SIDE + 1], vec![], Outside::Edge));
    assert_refused("cells", || Grid::new("g", [1 << 20; 3], vec![], Outside::Edge));
    let bias = vec![0.0; limits::LAYER_WIDTH + 1];
    assert_refused("width", || Network::<1, 1>::new("n", &[(&bias, &bias)], Activation::Tanh));
}

fn chain(length: usize, x: Expr) -> Expr {
    (0..length).fold(x, |y, _| y * x)
}

/// A graph is refused when it reaches the limit, which takes the memory of that many nodes.
#[test]
fn a_graph_stops_growing_at_its_limit() {
    let multiplied =
        Model::continuous(|[x], [u], _| [u + chain(100_000, x)], Integrator::Rk4(1000));
    assert_refused_within(1000, "operations", || one_step(&multiplied, Backend::Cpu).build());
    let long = Model::new(|[x], [_], _| [chain(limits::GPU_NODES + 1, x)]);
    assert_refused_within(200, "on a GPU", || one_step(&long, Backend::Gpu).build());
}

#[test]
fn depth_takes_no_stack() {
    let depth = limits::NODES / 16;
    let nested = |x: Expr| (0..depth).fold(x, |y, _| x.gt(0.0).select(y + x, 1.0));
    let model = Model::new(|[x], [_], _| [nested(x)]).cost(|[x], _, _| nested(x));
    let run = move || one_step(&model, Backend::Cpu).build().unwrap().estimate(&[1.0], 1);
    let e = std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
    assert_close("the cost", e.unwrap().cost.value, depth as f64 + 1.0, 0.0);
}
