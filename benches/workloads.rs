//! One MPPI iteration of each workload on each back end, in path steps a second; the time to build
//! a sampler; and how both grow. Choose with a filter: `cargo bench --bench workloads cartpole/cpu`.

use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput};
use pathsum::tasks::{WORKLOADS, Workload};
use pathsum::{Backend, CpuOptions, Estimate, Model, Sampler, VectorLevel};

/// The most path steps in one iteration on the reference back end, and on the others.
const PATIENCE: (usize, usize) = (1 << 19, 1 << 27);

fn iterate(
    group: &mut BenchmarkGroup<WallTime>,
    workload: &Workload,
    name: &str,
    backend: &Backend,
    paths: usize,
) {
    let (mut built, mut estimate) = (None, Estimate::default());
    group.throughput(Throughput::Elements((paths * workload.steps) as u64));
    group.bench_function(BenchmarkId::new(name, paths), |bencher| {
        let sampler =
            built.get_or_insert_with(|| workload.samplers().unwrap()(backend.clone()).unwrap());
        bencher.iter(|| sampler.estimate_into(workload.start, paths, &mut estimate).unwrap());
        assert!(workload.agrees(estimate.log_z, paths), "log Z is {}", estimate.log_z);
    });
}

fn workloads(criterion: &mut Criterion) {
    let mut backends =
        vec![("cpu", Backend::Cpu, PATIENCE.1), ("reference", Backend::Reference, PATIENCE.0)];
    match WORKLOADS[1].samplers().unwrap()(Backend::Gpu) {
        Ok(sampler) => {
            println!("gpu rows run on {}", sampler.backend());
            backends.insert(0, ("gpu", Backend::Gpu, PATIENCE.1));
        }
        Err(error) => println!("no gpu rows: {error}"),
    }
    for workload in &WORKLOADS[..5] {
        let mut group = criterion.benchmark_group(workload.name);
        group.sampling_mode(SamplingMode::Flat);
        for (name, backend, patience) in &backends {
            for paths in [64, 256, 2048, 16_384, 131_072, 1 << 20] {
                if paths * workload.steps <= *patience {
                    iterate(&mut group, workload, name, backend, paths);
                }
            }
        }
        for level in VectorLevel::available() {
            let backend = Backend::CpuWith(CpuOptions::default().level(level).threads(1));
            iterate(&mut group, workload, &format!("one core {level}"), &backend, 16_384);
        }
        let build = workload.samplers().unwrap();
        group
            .throughput(Throughput::Elements(1))
            .bench_function("build", |b| b.iter(|| build(Backend::Cpu).unwrap()));
    }
}

/// Rates that stay level show time growing in proportion.
fn growth(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("growth");
    group.sampling_mode(SamplingMode::Flat);
    for size in [100, 1000, 10_000, 100_000] {
        let mut estimate = Estimate::default();
        let model = Model::new(|[x], [u], _| [(0..size / 2).fold(x, |y, _| (y * u).min(x))])
            .terminal(|[x]| x.abs().min(1.0));
        let wide = Sampler::builder(&model).noise(0.2).dt(1.0).steps(10).backend(Backend::Cpu);
        let long = Sampler::builder(
            &Model::new(|[x], [u], _| [0.9 * x + u]).cost(|[x], _, _| 1e-5 * x * x),
        );
        let long = long.noise(1.0).dt(1.0).steps(size).backend(Backend::Cpu);
        group.throughput(Throughput::Elements(size as u64));
        group.bench_function(BenchmarkId::new("build by nodes", size), |b| {
            b.iter(|| wide.clone().build().unwrap())
        });
        for (name, builder) in [("run by nodes", wide), ("run by steps", long)] {
            let mut sampler = builder.build().unwrap();
            let mut run = || sampler.estimate_into(&[1.0], 2048, &mut estimate).unwrap();
            group.bench_function(BenchmarkId::new(name, size), |bencher| bencher.iter(&mut run));
        }
    }
}

fn main() {
    let second = Duration::from_secs(1);
    let criterion =
        Criterion::default().sample_size(10).warm_up_time(second / 4).measurement_time(second);
    let mut criterion = criterion.configure_from_args();
    workloads(&mut criterion);
    growth(&mut criterion);
    criterion.final_summary();
}
