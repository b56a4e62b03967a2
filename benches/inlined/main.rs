//! The limit for the CPU back end: the cart-pole workload written by hand as one vector loop, with
//! the library's own noise, sine and reduction, beside the library on one core.

#[allow(dead_code, reason = "only parts of the library's files are used here")]
mod backend;
#[allow(unused, reason = "only parts of the library's files are used here")]
#[path = "../../src/error/mod.rs"]
mod error;
#[allow(unused, reason = "only parts of the library's files are used here")]
#[path = "../../src/program/columns.rs"]
mod program;

use criterion::{Criterion, Throughput};
use fearless_simd::{Level, dispatch};
use pathsum::tasks::WORKLOADS;
use pathsum::{Backend, CpuOptions, Estimate, limits};

const PATHS: usize = 16_384;

fn main() {
    let workload = WORKLOADS.iter().find(|workload| workload.name == "cartpole").unwrap();
    let one_core = Backend::CpuWith(CpuOptions::default().threads(1));
    let (mut sampler, mut estimate) =
        (workload.samplers().unwrap()(one_core).unwrap(), Estimate::default());
    let plan = vec![0.0; workload.steps];
    let by_hand = || dispatch!(Level::new(), simd => backend::cartpole(simd, std::hint::black_box(&plan), PATHS));
    sampler.estimate_into(workload.start, PATHS, &mut estimate).unwrap();
    assert!((by_hand() - estimate.log_z).abs() < 1e-4, "the two do not do the same work");

    let mut criterion = Criterion::default().configure_from_args();
    (criterion.benchmark_group("cartpole on one core"))
        .throughput(Throughput::Elements((PATHS * workload.steps) as u64))
        .bench_function("by hand", |bencher| bencher.iter(by_hand))
        .bench_function("pathsum", |b| {
            b.iter(|| sampler.estimate_into(workload.start, PATHS, &mut estimate))
        });
    criterion.final_summary();
}
