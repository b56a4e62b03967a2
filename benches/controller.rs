//! The time of one control cycle: with the defaults on each task, beside a plain MPPI iteration of
//! the same size, and with each method on one model. `BACKEND=gpu` chooses the back end.

use std::time::Duration;

use criterion::Criterion;
use pathsum::tasks::TASKS;
use pathsum::{
    Backend, Controller, Estimate, Integrator, Member, Model, Parameter, Risk, Sampling,
    Temperature, Weights,
};

const START: [f64; 3] = [0.0; 3];

fn tasks(criterion: &mut Criterion, backend: &Backend) {
    for task in TASKS {
        let mut group = criterion.benchmark_group(task.name);
        for paths in [256, 1024, 16_384] {
            let (mut sampler, mut estimate) =
                (task.sampler(backend.clone()).unwrap(), Estimate::default());
            group.bench_function(format!("plain/{paths}"), |bencher| {
                bencher.iter(|| sampler.estimate_into(task.start, paths, &mut estimate).unwrap())
            });
            // The cycles go round a whole run, so that they are typical ones.
            let (mut controller, mut plant) = task.set_up(backend.clone(), 0).unwrap();
            controller.set_samples(paths).unwrap();
            let mut advance = || {
                let state = plant.state().to_vec();
                plant.step(&controller.step(&state).unwrap().control).unwrap();
                state
            };
            let states: Vec<_> = (0..task.cycles).map(|_| advance()).collect();
            let mut states = states.iter().cycle();
            group.bench_function(format!("default/{paths}"), |bencher| {
                bencher.iter(|| controller.step(states.next().unwrap()).unwrap().cost)
            });
        }
    }
}

fn robot(integrator: Integrator) -> Model<3, 2> {
    let grip = Parameter::new("grip", 1.0);
    Model::continuous(
        |[_, _, yaw], [v, w], _| [v * yaw.cos(), v * yaw.sin(), grip.get() * w],
        integrator,
    )
    .arrival_cost(|[x, y, _], _| (x - 3.0).hypot(y - 1.0))
    .constraints(|[x, y, _], _| (x - 1.0).hypot(y) - 0.4)
}

fn methods(criterion: &mut Criterion, backend: &Backend) {
    let builder = |integrator| {
        let builder = Controller::builder(&robot(integrator)).dt(0.05).horizon(56);
        builder.bounds([-0.35..=0.5, -1.9..=1.9]).backend(backend.clone())
    };
    let base = || builder(Integrator::Euler(1));
    let (white, knots) = (Sampling::white(), Sampling::knots(6));
    let members: Vec<_> =
        (0..8).map(|i| Member::default().parameter("grip", [0.7 + 0.1 * f64::from(i)])).collect();
    let rows = [
        ("default", base()),
        ("white", base().sampling(white)),
        ("white, full covariance", base().sampling(white).noise([[0.2, 0.0], [0.1, 0.4]])),
        ("white, on the rate", base().sampling(white.on_rate(true))),
        ("white, heavy tails", base().sampling(white.heavy_tails(0.65))),
        ("white, antithetic", base().sampling(white.antithetic(true))),
        ("white, low discrepancy", base().sampling(white.low_discrepancy(true))),
        ("white, adapting", base().sampling(white.adapt(0.1))),
        ("correlated", base().sampling(Sampling::correlated(0.5))),
        ("6 knots", base().sampling(knots)),
        ("4 candidates", base().candidates(4)),
        ("4 annealed rounds", base().sampling(knots.anneal(0.5).taper(0.5)).rounds(4)),
        ("elite", base().weights(Weights::Elite(32))),
        ("best sample", base().weights(Weights::Best)),
        ("Tsallis", base().weights(Weights::Tsallis(0.5))),
        ("fixed temperature", base().temperature(0.3)),
        ("information budget", base().temperature(Temperature::Information(3.0))),
        ("control cost", base().control_cost(0.01)),
        ("rate limits", base().rate_limits([-1.0..=0.5, -3.0..=3.0])),
        ("projection", base().projection(|[v, w], _| [v, w.clamp(-2.0 * v.abs(), 2.0 * v.abs())])),
        ("delays", base().delays([0.1, 0.4])),
        ("RK4", builder(Integrator::Rk4(1))),
        ("deadline of 1 ms", base().deadline(Duration::from_millis(1))),
        ("8 members, free energy", base().ensemble(&members, Risk::FreeEnergy(-1.0))),
        ("8 members, CVaR", base().ensemble(&members, Risk::Cvar(0.25))),
        (
            "tube, given gain",
            base().tube([0.5; 3]).tube_gain([[-1.0, 0.0, 0.0], [0.0, -1.0, -1.0]]),
        ),
        ("tube, measured gain", base().tube([0.5; 3])),
    ];
    let mut group = criterion.benchmark_group("methods");
    for (name, builder) in rows {
        let mut controller = builder.build().unwrap();
        group
            .bench_function(name, |bencher| bencher.iter(|| controller.step(&START).unwrap().cost));
    }

    let mut controller = base().build().unwrap();
    controller.step(&START).unwrap();
    group.bench_function("gain", |bencher| bencher.iter(|| controller.gain().unwrap()));
    group.bench_function("diagnostics", |bencher| {
        bencher.iter(|| controller.diagnostics(10).unwrap())
    });
    let costs: Vec<_> = (0..1024).map(f64::from).collect();
    group.bench_function("ask and tell", |bencher| {
        bencher.iter(|| {
            controller.ask(&START, None).is_ok() && controller.tell(&costs).unwrap().is_some()
        })
    });
    let mut fleet = base().instances(64).build().unwrap();
    group.bench_function("64 instances", |bencher| {
        bencher.iter(|| fleet.step_many(&[START; 64], None).unwrap().len())
    });
}

fn main() {
    let backend = std::env::var("BACKEND").map_or(Backend::Cpu, |name| name.parse().unwrap());
    let second = Duration::from_secs(1);
    let criterion =
        Criterion::default().sample_size(10).warm_up_time(second / 8).measurement_time(second / 2);
    let mut criterion = criterion.configure_from_args();
    tasks(&mut criterion, &backend);
    methods(&mut criterion, &backend);
    criterion.final_summary();
}
