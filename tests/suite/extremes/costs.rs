//! Costs and temperatures of any size, and costs with a constant.

use pathsum::{Backend, Error, Expr, Member, Model, Parameter, Risk};

use super::{
    PATHS, STEPS, assert_alike, assert_same_plan, command, controller, estimate, sampler, slider,
};
use crate::sizes::assert_same_estimate;
use crate::support::{
    assert_close, assert_fails, assert_within_4_errors, one_step, particle_sampler,
};

on_every_backend!(
    costs_in_any_unit,
    a_constant_cost_changes_only_the_value,
    a_constant_counts_in_every_score,
    members_may_have_constants_of_their_own,
    a_constant_that_cancels_stays_where_it_is,
    a_penalty_that_is_off_costs_no_digits,
    any_temperature,
    an_estimate_of_one_heavy_path_says_so,
);

#[track_caller]
fn assert_same_number(what: &str, found: f64, expected: f64) {
    assert_close(what, found, expected, 1e-4 * expected.abs());
}

fn costs_in_any_unit(backend: Backend) {
    let in_units = |unit: f64| {
        let model = slider().arrival_cost(|[x], _| unit * 0.1 * x * x);
        let mut sampler = sampler(&model, &backend);
        sampler.set_alpha(unit).unwrap();
        (sampler.estimate(&[1.0], PATHS).unwrap(), command(&model, [1.0], &backend))
    };
    let (usual, usual_command) = in_units(1.0);
    for unit in [1e-30, 1e-17, 1e17, 1e30] {
        let (e, command) = in_units(unit);
        assert_same_estimate(&e, &usual);
        assert!(e.is_reliable());
        assert_same_number("V", e.value / unit, usual.value);
        assert_same_number("the error of the cost", e.cost.error / unit, usual.cost.error);
        assert_same_number("the error of KL", e.kl_error, usual.kl_error);
        assert_same_plan(&command, &usual_command);
    }
    let overflowing = slider().arrival_cost(|[x], _| 1e39 * (1.0 + x * x)).terminal(|_| 1e308);
    let mut sampler = sampler(&overflowing, &backend);
    sampler.set_alpha(0.1).unwrap();
    assert!(matches!(
        sampler.estimate(&[1.0], 10),
        Err(Error::NoLivePath { .. } | Error::NotFinite(_))
    ));
}

/// The ways to write a constant `c` into a cost, each with how often a path pays it.
fn with_constant(c: f64) -> [(Model<1, 1>, usize); 7] {
    let q = |x: Expr| 0.1 * x * x + 0.1 * (1.0 - x.cos());
    let wall = |x: Expr, cost: Expr| x.gt(1.5).select(f64::INFINITY, cost);
    let parameter = Parameter::new("constant", c / 4.0);
    [
        (slider().cost(|[x], _, _| c + q(x)), STEPS),
        (slider().cost(|[x], _, t| (4.0 * parameter.get() + t + 3.0 * q(x)) / 2.0), STEPS / 2),
        (slider().arrival_cost(|[x], _| [("living", c.into()), ("distance", q(x))]), STEPS),
        (slider().arrival_cost(|[x], _| wall(x, q(x) + c)), STEPS),
        (slider().arrival_cost(|[x], _| x.gt(1.0).select(c + 0.25, q(x) + c)), STEPS),
        (slider().change_cost(|[du]| 0.01 * du * du + c).terminal(|[x]| c + q(x)), STEPS + 1),
        (slider().ends_when(|[x], _| x.lt(0.7)).terminal(|[x]| -(-c - 10.0 * q(x))), 1),
    ]
}

fn a_constant_cost_changes_only_the_value(backend: Backend) {
    for c in [1e9, -1e9] {
        for ((model, times), (plain, _)) in with_constant(c).iter().zip(with_constant(0.0)) {
            let (mut e, usual) =
                (estimate(model, [1.0], &backend), estimate(&plain, [1.0], &backend));
            let paid = c * *times as f64;
            assert_close("V", e.value - paid, usual.value, 1e-4);
            assert_close("the cost", e.cost.value - paid, usual.cost.value, 1e-4);
            assert_same_number("its error", e.cost.error, usual.cost.error);
            e.log_z += paid;
            assert_same_estimate(&e, &usual);
            assert!(e.is_reliable());

            let (found, usual) =
                (command(model, [1.0], &backend), command(&plain, [1.0], &backend));
            assert_same_plan(&found, &usual);
            let [found, usual] = [found, usual].map(|command| command.search.free_energy.unwrap());
            assert_close("the free energy", found - paid, usual, 1e-4 * usual.max(1.0));
        }
    }
}

fn a_constant_counts_in_every_score(backend: Backend) {
    let scores = |c: f64| {
        let model = slider().terminal(|[x]| x * x + Parameter::new("constant", c).get());
        let (mut sampler, mut controller) =
            (sampler(&model, &backend), controller(&model, &backend));
        let score = sampler.scores(&[1.0], 10).unwrap()[3];
        let replayed = sampler.replay(&[1.0], score.id).unwrap().score;
        let mut part = sampler.partial(&[1.0], 0..300).unwrap();
        part.merge(&sampler.partial(&[1.0], 300..500).unwrap()).unwrap();
        let (value, slope) =
            (sampler.finish(&part).unwrap().value, sampler.gradient(&[1.0], PATHS).unwrap());
        assert!(slope.is_reliable());
        let trials = sampler.draw_exactly(&[1.0], c, 20, 10_000).unwrap().trials as f64;
        controller.step(&[1.0]).unwrap();
        let (best, any) =
            (controller.diagnostics(1).unwrap().best_paths, controller.fan(1).unwrap());

        sampler.data().set_parameter("constant", [f64::INFINITY]).unwrap();
        assert_fails(sampler.estimate(&[1.0], 10), "10 had infinite cost");
        let costs =
            [score.cost, -score.log_weight, replayed.cost, value, best[0].score, any[0].score];
        costs.map(|cost| cost - c).into_iter().chain([slope.log_z[0], trials])
    };
    scores(1e9).zip(scores(0.0)).for_each(|(a, b)| assert_close("a score", a, b, 1e-4));
}

fn members_may_have_constants_of_their_own(backend: Backend) {
    let plan = |c: f64, head_start: f64, risk| {
        let p = Parameter::new("p", [0.0, c]);
        let model = slider().terminal(|[x]| (x - p.get()[0]).square() + p.get()[1]);
        let members =
            [[-1.0, c], [1.0, c + head_start]].map(|p| Member::default().parameter("p", p));
        let mut controller = controller(&model, &backend);
        controller.set_ensemble(&members, risk).unwrap();
        controller.step(&[0.0]).unwrap().clone()
    };
    for risk in [Risk::Mean, Risk::Worst] {
        assert_same_plan(&plan(0.0, 1e9, risk), &plan(0.0, 100.0, risk));
    }
    // The two costs are equal where x is a quarter of the head start.
    for head_start in [-1.0, 1.0] {
        let found = plan(1e9, head_start, Risk::Worst);
        assert_same_plan(&found, &plan(0.0, head_start, Risk::Worst));
        assert_close("the end", found.path[STEPS][0], head_start / 4.0, 0.1);
    }
}

fn a_constant_that_cancels_stays_where_it_is(backend: Backend) {
    let weight = Parameter::new("weight", 1e4);
    let model = slider().cost(|[x], _, _| weight.get() - weight.get() * (0.01 * x).cos());
    let mut sampler = sampler(&model, &backend);
    assert!(sampler.estimate(&[0.0], PATHS).unwrap().is_reliable());
    for score in sampler.scores(&[0.0], 50).unwrap() {
        // Each cosine is right to 1e-7 here. A sum near 2e5 would round by 0.008 in each step.
        let exact = sampler.replay(&[0.0], score.id).unwrap().score.cost;
        assert_close("a cost", score.cost, exact, STEPS as f64 * 1e4 * 1e-7);
    }
}

fn a_penalty_that_is_off_costs_no_digits(backend: Backend) {
    let penalties: [fn(Expr, Expr) -> Expr; 6] = [
        |x, w| w * (1.0 - Expr::from(x.abs().lt(9.0))),
        |x, w| w + x.abs().lt(9.0).select(-w, 0.0),
        |x, w| w * (x.max(35_200.0) - 35_200.0),
        |x, w| w * (1.0 - (20.0 - x).clamp(0.0, 1.0)),
        |x, w| w - w / (1.0 + (x - 9.0).max(0.0).square()),
        |x, w| w * (x.hypot(0.0).max(9.0) - 9.0),
    ];
    let near = |x: Expr| 0.1 * (x - 0.5).square();
    let plain = slider().cost(|[x], _, _| near(x));
    let (parameter, constant) = (Parameter::new("weight", 1_048_576.0), 1e13);
    for penalty in penalties {
        let fixed = slider().cost(|[x], _, _| penalty(x, 1_048_576.0.into()) + near(x));
        let tuned = slider().cost(|[x], _, _| penalty(x, parameter.get()) + near(x));
        [fixed, tuned]
            .iter()
            .for_each(|model| assert_alike((model, [0.0], 0.0), (&plain, [0.0]), &backend));
    }
    let walled = slider().cost(|[x], _, _| x.gt(9.0).select(constant, 0.0) + near(x) + 1e9);
    assert_same_plan(&command(&walled, [0.0], &backend), &command(&plain, [0.0], &backend));
}

fn any_temperature(backend: Backend) {
    let alphas = [1e-6, 1e-3, 1.0, 30.0, 100.0, 1e3, 1e4, 1e6].map(|alpha| (alpha, 1.0));
    for (alpha, k) in alphas.into_iter().chain([(1.0, 1e-30), (1e6, 1e-30)]) {
        let (x, r): (f64, f64) = (0.5, k / alpha);
        let model = Model::new(|[x], [u], _| [x + u]).terminal(|[x]| 0.5 * k * x * x);
        let mut sampler = one_step(&model, backend.clone()).alpha(alpha).build().unwrap();
        let e = sampler.estimate(&[x], 200_000).unwrap();
        let value = 0.5 * alpha * r.ln_1p() + 0.5 * k * x * x / (1.0 + r);
        let (mean, variance) = (-x * r / (1.0 + r), 1.0 / (1.0 + r));
        // r/(1 + r) is 1 − variance, whose series keeps the digits of a small KL.
        let d = r / (1.0 + r);
        let kl = 0.5 * (mean * mean + if d < 1e-4 { d * d / 2.0 } else { -d - variance.ln() });

        let what = |name| format!("{name} at alpha {alpha} and scale {k}");
        assert!(e.is_reliable() && e.value_error < 0.1 * value, "{e:?}");
        assert_within_4_errors(&what("V"), e.value, e.value_error, value);
        assert_within_4_errors(&what("u"), e.control[0], e.control_error[0], mean);
        assert_within_4_errors(&what("KL"), e.kl, e.kl_error, kl);
    }
}

fn an_estimate_of_one_heavy_path_says_so(backend: Backend) {
    let mut sampler = particle_sampler(backend).alpha(1e-6).build().unwrap();
    let (e, slope) =
        (sampler.estimate(&[1.0], PATHS).unwrap(), sampler.gradient(&[1.0], PATHS).unwrap());
    assert!(!e.is_reliable() && !slope.is_reliable() && e.ess.max(slope.ess) < 1.5);
    let errors = [e.value_error, e.control_error[0], e.kl_error, slope.control_error[0]];
    assert_eq!(errors, [f64::INFINITY; 4]);
}
