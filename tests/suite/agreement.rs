//! The back ends against each other, under one seed.

use pathsum::tasks::WORKLOADS;
use pathsum::{Backend, CpuOptions, Expr, Model, PathId};

use crate::oracle_problems::{Case, path_cases};
use crate::support::{assert_close, f32_backends, one_step, particle_sampler};

/// Whether a path meets the wall of a double slit so near an edge that f32 may put it on the other
/// side. Each of its ten steps adds a normal that is within 10⁻⁵ of the reference's.
fn grazes_a_slit(case: Case, id: PathId) -> bool {
    if !case.name().starts_with("double_slit") {
        return false;
    }
    let path = case.sampler(Backend::Reference).replay(&case.list("x0"), id).unwrap();
    let at_wall = path.states[case.get("wall_step") as usize][0];
    case.list("slits").iter().any(|edge| (at_wall - edge).abs() < 1e-4)
}

#[test]
fn each_path_costs_what_the_reference_says() {
    let (mut worst, mut dead) = (0.0f64, 0);
    for case in path_cases() {
        let scores = |backend| case.sampler(backend).scores(&case.list("x0"), 3000).unwrap();
        let expected = scores(Backend::Reference);
        for backend in f32_backends() {
            for (found, expected) in scores(backend).iter().zip(&expected) {
                match (found.cost.is_finite(), expected.cost.is_finite()) {
                    (true, true) => {
                        let scale = expected.cost.abs().max(case.get("alpha"));
                        assert_close(case.name(), found.cost, expected.cost, 1e-4 * scale);
                        worst = worst.max((found.cost - expected.cost).abs() / scale);
                    }
                    (false, false) => dead += 1,
                    _ => assert!(grazes_a_slit(case, found.id), "{found:?}, but {expected:?}"),
                }
            }
        }
    }
    assert!(dead > 3000, "most paths should die at the slits, but {dead} did");
    println!("largest difference in cost: {worst:.1e} of max(|S|, α)");
}

#[test]
fn any_number_of_controls_draws_the_reference_normals() {
    fn check<const M: usize>() {
        let model = Model::new(|[x], _: [Expr; M], _| [x]);
        let normals = |backend| {
            let builder = one_step(&model, backend).steps(7).seed(0xfeed_f00d_dead_beef);
            let mut sampler = builder.build().unwrap();
            sampler.reseed(0xfeed_f00d_dead_beef, 0x1_0000_0003);
            let estimates = sampler.estimate_many(&[[0.0]; 3], 1).unwrap();
            estimates
                .into_iter()
                .flat_map(|estimate| estimate.unwrap().plan.concat())
                .collect::<Vec<_>>()
        };
        let expected = normals(Backend::Reference);
        for backend in f32_backends() {
            // A shader's logarithm may be off by 2⁻²¹, which a radius of 0.05 makes 1e-5.
            normals(backend)
                .iter()
                .zip(&expected)
                .for_each(|(a, b)| assert_close("a normal", *a, *b, 1e-5));
        }
    }
    [check::<1>, check::<2>, check::<3>, check::<4>, check::<6>, check::<7>]
        .iter()
        .for_each(|check| check());
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let estimates = |threads| {
        let backend = Backend::CpuWith(CpuOptions::default().threads(threads));
        let mut sampler = particle_sampler(backend).steps(40).build().unwrap();
        (
            sampler.estimate(&[1.0], 100_003).unwrap(),
            sampler.estimate_many(&[[0.5], [-2.0], [3.0]], 5000).unwrap(),
        )
    };
    let alone = estimates(1);
    for threads in [2, 3, 8, 33] {
        assert!(estimates(threads) == alone, "{threads} threads");
    }
}

#[test]
fn samplers_on_many_threads_do_not_disturb_each_other() {
    for backend in [Backend::Cpu, Backend::Gpu] {
        let run = || {
            let mut sampler = particle_sampler(backend.clone()).steps(30).build().unwrap();
            (0..40).map(|_| sampler.estimate(&[1.0], 2000).unwrap()).collect::<Vec<_>>()
        };
        let alone = run();
        std::thread::scope(|scope| {
            (0..4).for_each(|_| drop(scope.spawn(|| assert!(run() == alone))))
        });
    }
}

#[test]
fn each_workload_gives_its_published_log_z() {
    for workload in WORKLOADS {
        let build = workload.samplers().unwrap();
        for (backend, paths) in
            [(Backend::Cpu, 16_384), (Backend::Gpu, 1024), (Backend::Reference, 256)]
        {
            let mut sampler = build(backend).unwrap();
            let log_z = sampler.estimate(workload.start, paths).unwrap().log_z;
            assert!(
                workload.agrees(log_z, paths),
                "{} on {}: {log_z}",
                workload.name,
                sampler.backend()
            );
            assert!(!workload.agrees(log_z + 100.0 * workload.spread.max(1e-4), paths));
        }
    }
}
