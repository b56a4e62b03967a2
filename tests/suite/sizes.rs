//! One path, ragged blocks, long horizons and batches.

use pathsum::{Backend, Diffusion, Error, Estimate, Model, Sampler};

use crate::support::{
    assert_close, assert_within_4_errors, f32_backends, one_step, particle_sampler,
};

on_every_backend!(
    one_path_has_no_error_bar,
    a_hundred_thousand_steps_are_summed_right,
    a_batch_gives_each_start_its_own_answer,
    long_runs_report_progress,
);

/// Two estimates from the same paths, whose costs agree to 1e-4 and mostly far better.
#[track_caller]
pub fn assert_same_estimate(found: &Estimate, expected: &Estimate) {
    assert_eq!((found.samples, found.dead), (expected.samples, expected.dead));
    let all = |e: &Estimate| {
        [vec![e.log_z, e.kl, e.ess / e.samples as f64], e.plan.concat(), e.plan_error.concat()]
            .concat()
    };
    for (index, (a, b)) in all(found).into_iter().zip(all(expected)).enumerate() {
        assert_close(
            &format!("number {index} of {} paths", found.samples),
            a,
            b,
            1e-4 * b.abs().max(1.0),
        );
    }
}

fn one_path_has_no_error_bar(backend: Backend) {
    let mut sampler = particle_sampler(backend).build().unwrap();
    let e = sampler.estimate(&[1.0], 1).unwrap();
    let path = sampler.replay(&[1.0], Default::default()).unwrap();
    assert_close("log Z", e.log_z, path.score.log_weight, 1e-5);
    assert_close("the control", e.control[0], path.controls[0][0], 1e-5);
    assert_eq!((e.ess, e.is_reliable()), (1.0, false));
    assert_eq!([e.log_z_error, e.value_error, e.kl_error, e.control_error[0]], [f64::INFINITY; 4]);
}

#[test]
fn any_number_of_paths_gives_the_reference_estimate() {
    let sizes = [2, 3, 31, 33, 63, 65, 127, 129, 257, 4095, 4097, 16_385, 70_001, 5];
    let estimates = |backend| {
        let mut sampler = particle_sampler(backend).build().unwrap();
        sizes.map(|paths| sampler.estimate(&[1.0], paths).unwrap())
    };
    let expected = estimates(Backend::Reference);
    for backend in f32_backends() {
        estimates(backend).iter().zip(&expected).for_each(|(a, b)| assert_same_estimate(a, b));
    }
}

fn a_hundred_thousand_steps_are_summed_right(backend: Backend) {
    let model = Diffusion::new(|[x], _| [-20.0 * x], |_, _| [[1.0]]).cost(|[x], _| 1.1 + x * x);
    let builder = Sampler::builder(&model).sigma(1.0).dt(1e-3).steps(100_000);
    let mut sampler = builder
        .clone()
        .observe_total("steps", |[x], _, _| x.is_finite())
        .backend(backend)
        .build()
        .unwrap();
    let e = sampler.estimate(&[0.0], 300).unwrap();
    assert_close("the steps taken", e.mean("steps").unwrap().value, 100_000.0, 1e-6);

    // The scalar Riccati recursion.
    let (mut curvature, mut log_z) = (0.0f64, -110.0);
    for _ in 0..100_000 {
        log_z -= 0.5 * (1.0 + 1e-3 * curvature).ln();
        curvature = 2e-3 + 0.98 * 0.98 * curvature / (1.0 + 1e-3 * curvature);
    }
    assert_within_4_errors("log Z", e.log_z, e.log_z_error, log_z);

    // A plain f32 sum would be off by 0.08, and blocks of 256 by at most 256 × 6e-8 of the cost.
    let exact = builder.backend(Backend::Reference).build().unwrap().estimate(&[0.0], 300).unwrap();
    let tolerance = 256.0 * 6e-8 * 113.0;
    assert_close("log Z", e.log_z, exact.log_z, tolerance);
    for (found, exact) in e.plan.iter().zip(&exact.plan) {
        assert_close("a control", found[0], exact[0], tolerance * 1e3f64.sqrt());
    }
}

fn a_batch_gives_each_start_its_own_answer(backend: Backend) {
    let model = Model::new(|[x], [u], _| [x + u])
        .terminal(|[x]| x.gt(50.0).select(f64::INFINITY, 0.5 * x * x));
    let mut sampler = one_step(&model, backend).build().unwrap();
    let starts = [[0.0], [1.0], [99.0], [1.0], [-2.0]];
    let estimates = sampler.estimate_many(&starts, 9001).unwrap();
    assert_eq!(estimates[2], Err(Error::NoLivePath { dead: 9001, invalid: 0 }));
    assert_ne!(estimates[1], estimates[3]);
    for ([x], e) in starts.iter().zip(estimates).filter_map(|(start, e)| Some((start, e.ok()?))) {
        assert_within_4_errors("log Z", e.log_z, e.log_z_error, -0.5 * 2f64.ln() - x * x / 4.0);
        assert_within_4_errors("u", e.control[0], e.control_error[0], -x / 2.0);
    }
    assert_eq!(sampler.estimate_many(&[[0.0]; 0], 10), Ok(vec![]));

    // More starts than a dispatch has workgroups along one axis.
    let starts: Vec<_> = (0..70_000).map(|i| [f64::from(i) / 7e4]).collect();
    for ([x], e) in starts.iter().zip(sampler.estimate_many(&starts, 1).unwrap()) {
        let e = e.unwrap();
        assert_close("one of many", e.log_z, -0.5 * (x + e.control[0]).powi(2), 1e-5);
    }
}

fn long_runs_report_progress(backend: Backend) {
    let mut sampler = one_step(&Model::new(|[x], [_], _| [x]), backend).build().unwrap();
    let (send, receive) = std::sync::mpsc::channel();
    sampler.on_progress(move |share| send.send(share).unwrap());
    assert_eq!(sampler.estimate(&[0.0], 5_000_000).unwrap().samples, 5_000_000);
    let shares: Vec<_> = receive.try_iter().collect();
    assert!(shares.len() > 1 && shares.is_sorted() && shares.ends_with(&[1.0]), "{shares:?}");
}
