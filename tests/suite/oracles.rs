//! Estimates against exact values.

use pathsum::{Backend, Diffusion, Expr, GradientMethod, Iteration, Model, Sampler};

use crate::oracle_problems::{Case, case, numbers, path_cases};
use crate::support::{assert_close, assert_within_4_errors, one_step};

on_every_backend!(
    path_problems_are_met,
    gradients_are_met,
    intervals_cover_95_percent,
    one_step_problems_are_met,
    adapting_the_proposal_changes_only_the_errors,
    posterior_as_prior_lowers_the_temperature,
    mean_as_prior_descends_the_smoothed_cost,
);

#[track_caller]
fn assert_meets(case: Case, quantity: &str, found: &[f64], errors: &[f64]) {
    let exact = case.expected(quantity);
    assert_eq!(found.len(), exact.len());
    for (index, exact) in exact.into_iter().enumerate() {
        let what = format!("{} {quantity}[{index}]", case.name());
        assert_within_4_errors(&what, found[index], errors[index], exact);
    }
}

fn path_problems_are_met(backend: Backend) {
    for case in path_cases() {
        let e = case.sampler(backend.clone()).estimate(&case.list("x0"), 200_000).unwrap();
        assert_meets(case, "log_z", &[e.log_z], &[e.log_z_error]);
        assert_meets(case, "value", &[e.value], &[e.value_error]);
        assert_meets(case, "kl", &[e.kl], &[e.kl_error]);
        assert_meets(case, "mean_cost", &[e.cost.value], &[e.cost.error]);
        assert_meets(case, "u0", &e.control, &e.control_error);
        if case.name().starts_with("lq") {
            assert_meets(case, "u_mean", &e.plan.concat(), &e.plan_error.concat());
        }
        // The ESS is a ratio of two means, each known to a share of about 1/√ESS; one is squared.
        let ess = 200_000.0 * case.expected("ess_fraction")[0];
        assert_within_4_errors(case.name(), e.ess, 3.0 * ess.sqrt(), ess);
        assert!(e.is_reliable());
    }
}

fn gradients_are_met(backend: Backend) {
    for case in path_cases() {
        let g = case.sampler(backend.clone()).gradient(&case.list("x0"), 100_000).unwrap();
        assert_meets(case, "grad_log_z", &g.log_z, &g.log_z_error);
        assert_meets(case, "u0_gradient", &g.control, &g.control_error);
        assert_eq!(g.method == GradientMethod::Differences, case.name().starts_with("double_slit"));
        // The check has the power to see the gap between the two estimators, and the one that
        // derivatives would leave at a wall.
        for (name, gap) in [("lq_four_state", 0.16), ("double_slit_upper", 1.0)] {
            assert!(case.name() != name || 8.0 * g.control_error[0] < gap, "{name}: {g:?}");
        }
    }
}

fn intervals_cover_95_percent(backend: Backend) {
    let (mut covered, mut trials) = ([0; 3], 0);
    for (round, case) in (0..).zip(path_cases()) {
        let (mut sampler, paths) = (case.sampler(backend.clone()), case.paths_for(1200.0));
        for seed in 0..200 {
            sampler.reseed(seed, round);
            let e = sampler.estimate(&case.list("x0"), paths).unwrap();
            assert!(e.ess >= 1000.0);
            let found = [
                ("log_z", e.log_z, e.log_z_error),
                ("u0", e.control[0], e.control_error[0]),
                ("kl", e.kl, e.kl_error),
            ];
            for (count, (name, value, error)) in covered.iter_mut().zip(found) {
                *count += usize::from((value - case.expected(name)[0]).abs() <= 1.96 * error);
            }
            trials += 1;
        }
    }
    let shares = covered.map(|count| count as f64 / f64::from(trials));
    println!("coverage of log Z, u0 and KL: {shares:.4?}");
    assert!(shares.iter().all(|share| (0.93..=0.97).contains(share)), "{shares:?}");
}

fn one_step_problems_are_met(backend: Backend) {
    let check = |case: Case, sampler: pathsum::Result<Sampler>, start: f64| {
        let e = sampler.unwrap().estimate(&[start], 200_000).unwrap();
        assert_meets(case, "log_z", &[e.log_z], &[e.log_z_error]);
        assert_meets(case, "kl", &[e.kl], &[e.kl_error]);
        e
    };
    let shift = Model::new(|[x], [u], _| [x + u]);

    for well in ["toy_potential_well", "toy_potential_wall"].map(case) {
        let model = shift.clone().terminal(|[x]| x.gt(0.0).select(well.get("delta"), 0.0));
        let builder = one_step(&model, backend.clone()).alpha(well.get("alpha"));
        let high = check(well, builder.observe_end("high", |[x]| x.gt(0.0)).build(), 0.0)
            .mean("high")
            .unwrap();
        assert_within_4_errors(
            "the upper state",
            high.value,
            high.error,
            well.expected("posterior")[1],
        );
    }

    let precision = case("toy_precision");
    let model = shift.clone().terminal(|[x]| (precision.get("k") - 1.0) * x * x / 2.0);
    let builder = one_step(&model, backend.clone()).alpha(precision.get("alpha")).sigma(1.0);
    let square =
        check(precision, builder.observe_end("x²", |[x]| x * x).build(), 0.0).mean("x²").unwrap();
    assert_meets(precision, "variance", &[square.value], &[square.error]);

    let free = case("toy_one_step");
    let e = check(free, toy(free, backend.clone()).build(), free.get("x0"));
    assert_meets(free, "mean", &e.control, &e.control_error);
    assert_meets(case("toy_fixed_variance"), "mean", &e.control, &e.control_error);

    let bounded = case("one_step_bounded");
    let builder = toy(bounded, backend).bounds([bounded.get("lo")..=bounded.get("hi")]);
    let e = check(bounded, builder.clone().build(), bounded.get("x0"));
    assert_meets(bounded, "mean_clipped", &e.control, &e.control_error);
    let g = builder.build().unwrap().gradient(&[bounded.get("x0")], 200_000).unwrap();
    assert_meets(bounded, "mean", &g.control, &g.control_error);
}

fn toy(case: Case, backend: Backend) -> pathsum::SamplerBuilder<1, 1> {
    let model = Diffusion::new(|[_], _| [0.0], |_, _| [[1.0]])
        .terminal(|[x]: [Expr; 1]| case.get("k") * x * x / 2.0);
    one_step(&model, backend)
        .alpha(case.get("alpha"))
        .sigma(case.get("s") / case.get("alpha").sqrt())
}

fn rounds(
    case: Case,
    backend: Backend,
    iteration: Iteration,
    paths: usize,
) -> (Sampler, Vec<pathsum::Estimate>) {
    let mut sampler = case.sampler(backend);
    let estimates =
        (0..3).map(|_| sampler.iterate(iteration, &case.list("x0"), paths).unwrap()).collect();
    (sampler, estimates)
}

fn adapting_the_proposal_changes_only_the_errors(backend: Backend) {
    let case = case("lq_four_state");
    let (_, estimates) = rounds(case, backend, Iteration::AdaptProposal, 50_000);
    for e in &estimates {
        assert_meets(case, "log_z", &[e.log_z], &[e.log_z_error]);
        assert_meets(case, "kl", &[e.kl], &[e.kl_error]);
        assert_meets(case, "u0", &e.control, &e.control_error);
    }
    assert!(estimates[2].ess > 1.5 * estimates[0].ess);
}

fn posterior_as_prior_lowers_the_temperature(backend: Backend) {
    for case in ["lq_scalar_coarse", "lq_scalar", "lq_four_state"].map(case) {
        let (mut sampler, estimates) =
            rounds(case, backend.clone(), Iteration::PosteriorBecomesPrior, 50_000);
        for (e, exact) in
            estimates[1..].iter().zip(case.0["expected"]["iterated"].as_array().unwrap())
        {
            assert_within_4_errors("log Z", e.log_z, e.log_z_error, numbers(&exact["log_z"])[0]);
            assert_within_4_errors(
                "u0",
                e.control[0],
                e.control_error[0],
                numbers(&exact["u0"])[0],
            );
        }
        assert!(estimates.windows(2).all(|pair| pair[1].cost.value < pair[0].cost.value));

        sampler.restart_iterations();
        sampler.reseed(0, 0);
        // The first round's Program has more outputs, which may change how products are fused.
        assert_close(
            "the first round again",
            sampler.estimate(&case.list("x0"), 50_000).unwrap().log_z,
            estimates[0].log_z,
            1e-6,
        );
    }
}

fn mean_as_prior_descends_the_smoothed_cost(backend: Backend) {
    for case in ["lq_scalar_coarse", "lq_scalar", "lq_four_state"].map(case) {
        let (_, estimates) = rounds(case, backend.clone(), Iteration::MeanBecomesPrior, 50_000);
        for (round, exact) in (1..).zip(case.0["expected"]["mean_only"].as_array().unwrap()) {
            // Each round inherits the errors of those before it, shrunk.
            let error =
                estimates[..=round].iter().map(|e| e.control_error[0].powi(2)).sum::<f64>().sqrt();
            assert_within_4_errors(
                "u0",
                estimates[round].control[0],
                error,
                numbers(&exact["u0"])[0],
            );
        }
        assert!(estimates.windows(2).all(|pair| pair[1].value < pair[0].value));
    }
}
