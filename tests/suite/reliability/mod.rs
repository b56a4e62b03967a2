//! What `is_reliable` promises: error bars that cover the truth, or else the reason why not.

mod calibration;
mod problems;

use pathsum::{Backend, Doubt, Estimate, Expr, GradientMethod, Iteration, Model, Partial, Sampler};

use self::problems::{Function, Problem, brownian};
use crate::support::{assert_close, assert_within_4_errors, one_step};

on_every_backend!(
    each_fault_has_its_doubt,
    a_far_proposal_that_loses_nothing_is_reliable,
    a_mode_to_the_side_is_missed_by_no_seed,
    an_unseen_event_has_an_error,
    a_hidden_jump_is_in_the_gradient,
    parts_are_judged_as_the_whole_is,
);

const PATHS: usize = 10_000;

fn named(name: &str) -> Problem {
    problems::all().into_iter().find(|problem| problem.name == name).unwrap()
}

fn estimate(problem: Problem, backend: &Backend) -> Estimate {
    let mut sampler = problem.sampler(backend.clone());
    problem.prepare(&mut sampler, 0);
    sampler.estimate(&problem.start(), PATHS).unwrap()
}

fn faults() -> [(Problem, Doubt); 8] {
    let hard = |cost| Problem::hard("", cost);
    [
        (hard(|x| (x + 3.0).sqrt()), Doubt::InvalidPaths),
        (hard(|x| 5.0 * (x - 5.0).square()), Doubt::FewPaths),
        (hard(|x| (1e12 + x * x).sqrt()), Doubt::LargeCost),
        (hard(|x| -(0.45 * x * x).min(6.0)), Doubt::HeavyTail),
        (hard(|x| x.gt(9.0).select(0.0, 100.0)), Doubt::FlatCost),
        (hard(|x| 100.0 * (9.0 - x).tanh()), Doubt::FlatCost),
        (named("two rare events, one aimed at"), Doubt::LostMass),
        (hard(|x| 0.1 * x * x).observing(|x| (x - 6.0).max(0.0)), Doubt::RareQuantity),
    ]
}

fn each_fault_has_its_doubt(backend: Backend) {
    for (problem, doubt) in faults() {
        let e = estimate(problem, &backend);
        assert_eq!((e.doubt(), e.is_reliable()), (Some(doubt), false));
        if doubt != Doubt::RareQuantity {
            let g = problem.sampler(backend.clone()).gradient(&[0.0], PATHS).unwrap();
            assert_eq!((g.doubt(), g.is_reliable()), (Some(doubt), false));
        }
    }
    for name in ["two modes, adapted", "two unlike modes", "two modes under feedback"] {
        assert_eq!(estimate(named(name), &backend).doubt(), Some(Doubt::LostMass), "{name}");
    }
}

fn a_far_proposal_that_loses_nothing_is_reliable(backend: Backend) {
    for name in ["a rare event, aimed at", "a cold goal, adapted", "a goal under feedback"] {
        let e = estimate(named(name), &backend);
        assert_eq!(e.doubt(), None, "{name}");
        assert_within_4_errors(name, e.log_z, e.log_z_error, named(name).exact().log_z);
    }
}

fn a_mode_to_the_side_is_missed_by_no_seed(backend: Backend) {
    let goal = |along: Expr, across: Expr| (along - 8.0).square() + across.square();
    let builder = brownian(|[x, y]| goal(x, y).min(goal(y, x))).proposal_mean(&[[5.3, 0.0]]);
    let mut sampler = builder.backend(backend).build().unwrap();
    for e in sampler.estimate_many(&[[0.0; 2]; 10], 4000).unwrap() {
        assert_eq!(e.unwrap().doubt(), Some(Doubt::LostMass));
    }
}

fn an_unseen_event_has_an_error(backend: Backend) {
    let builder = brownian(|[x]| x.gt(6.0).select(f64::INFINITY, 0.0))
        .observe_end("crash", |[x]| 1000.0 * Expr::from(x.gt(5.0)))
        .observe_end("side", |[x]| Expr::from(x.gt(5.0)) - Expr::from(x.lt(-5.0)))
        .observe_total("time out", |[x], _, _| x.gt(5.0))
        .observe_steps("above", |[x], _, _| (x - 2.2).max(0.0))
        .backend(backend);
    let e = builder.clone().build().unwrap().estimate(&[0.0], PATHS).unwrap();
    assert_eq!(e.doubt(), None);
    let unseen = 3f64.sqrt() / PATHS as f64;
    assert_close("the error of log Z", e.log_z_error, unseen, 1e-7);
    // The start is known, so only three steps can be out.
    for (name, size) in [("crash", 1000.0), ("side", 1.0), ("time out", 3.0)] {
        assert_close(name, e.mean(name).unwrap().error, size * unseen, 1e-9);
    }
    let above = e.means("above").unwrap();
    assert_eq!([above[0].error, above[1].error], [0.0, f64::INFINITY]);

    let saturated = builder.bounds([-99.0..=-12.0]).build().unwrap().estimate(&[0.0], PATHS);
    assert_close("the control's error", saturated.unwrap().control_error[0], 2.0 * unseen, 1e-7);
}

fn a_hidden_jump_is_in_the_gradient(backend: Backend) {
    let jumps: [Function; 5] = [
        |x| x / x.abs(),
        |x| (1e7 * x).tanh(),
        |x| (1e7 * x).clamp(-1.0, 1.0),
        |x| x / (x * x + 1e-20).sqrt() + 0.3 * x * x,
        |x| 0.1 * (1e8 * (x - 1.0)).atan() - x,
    ];
    for cost in jumps {
        let problem = Problem::light("", cost);
        let g = problem.sampler(backend.clone()).gradient(&[0.0], 50_000).unwrap();
        assert_eq!((g.method, g.doubt()), (GradientMethod::Differences, None));
        assert_within_4_errors("the slope", g.log_z[0], g.log_z_error[0], problem.exact().end);
        assert!(g.log_z_error[0] < 0.03);
    }
}

fn parts_are_judged_as_the_whole_is(backend: Backend) {
    for (problem, doubt) in faults() {
        let mut sampler = problem.sampler(backend.clone());
        let mut merged = sampler.partial(&[0.0], 3333..PATHS).unwrap();
        merged.merge(&sampler.partial(&[0.0], 0..3333).unwrap()).unwrap();
        assert_eq!(sampler.finish(&merged).unwrap().doubt(), Some(doubt));
    }
}

#[test]
fn a_part_without_a_tail_is_reliable_only_if_many_paths_are_heavy() {
    for (name, doubt) in [("a far goal", None), ("a gentle slope", Some(Doubt::HeavyTail))] {
        let (mut sampler, paths) =
            (named(name).sampler(Backend::Cpu), if doubt.is_some() { 3000 } else { 100_000 });
        let part = sampler.partial(&[0.0], 0..paths).unwrap();
        let mut stored = serde_json::to_value(&part).unwrap();
        stored.as_object_mut().unwrap().remove("tail").unwrap();
        let old: Partial = serde_json::from_value(stored).unwrap();
        let [old, new] = [old, part].map(|part| sampler.finish(&part).unwrap());
        assert_eq!((old.log_z, old.doubt(), new.doubt()), (new.log_z, doubt, None));
    }
}

#[test]
fn a_narrow_proposal_is_reliable_on_no_seed() {
    let model = Model::new(|[x], [u], _| [x + u]);
    let mut sampler = one_step(&model, Backend::Cpu).proposal_sigma(0.1).build().unwrap();
    let estimates = sampler.estimate_many(&[[0.0]; 40], 100_000).unwrap();
    assert!(estimates.into_iter().all(|e| !e.unwrap().is_reliable()));
}

#[test]
fn a_mode_that_adapting_loses_is_missed_by_no_seed() {
    let model = pathsum::Diffusion::new(|[_], _| [0.0], |_, _| [[1.0]])
        .terminal(|[x]| 5.0 * (x * x - 1.0).square());
    let builder = Sampler::builder(&model).alpha(0.03).sigma(1.0).dt(0.02).steps(50);
    // The same problem, with x in units of its spread.
    let exact = Problem::hard("", |x| 5.0 / 0.03 * (0.03 * x * x - 1.0).square()).exact().log_z;
    let mut sampler = builder.backend(Backend::Cpu).build().unwrap();
    for _ in 0..20 {
        sampler.restart_iterations();
        for _ in 0..30 {
            let e = sampler.iterate(Iteration::AdaptProposal, &[0.0], 10_000).unwrap();
            assert!(!e.is_reliable() || (e.log_z - exact).abs() < 4.0 * e.log_z_error, "{e:?}");
        }
    }
}

#[test]
fn without_standard_errors_a_far_proposal_is_not_vouched_for() {
    let doubt = |builder: pathsum::SamplerBuilder<1, 1>| {
        let builder = builder.standard_errors(false).backend(Backend::Cpu);
        builder.build().unwrap().estimate(&[0.0], PATHS).unwrap().doubt()
    };
    let goal = brownian(|[x]| 0.5 * (x - 3.0).square());
    assert_eq!(doubt(goal.clone()), None);
    assert_eq!(doubt(goal.proposal_mean(&[[1.5]])), Some(Doubt::UncheckedProposal));
    assert_eq!(doubt(brownian(|[x]| x.gt(9.0).select(0.0, 100.0))), Some(Doubt::FlatCost));
}

#[test]
fn a_cost_that_cannot_be_lower_is_not_doubted() {
    let costs: [Function; 4] =
        [|_| 7.0.into(), |x| 0.0 * x, |x| x.gt(9.0).select(1e6, 3.0), |x| 1e-6 * x];
    for cost in costs {
        let problem = Problem::light("", cost);
        let e = estimate(problem, &Backend::Cpu);
        assert!(e.is_reliable() && e.log_z_error < 2e-4, "{e:?}");
    }
}

/// The second state has no noise, so a difference along it has a bias and no other error.
#[test]
fn curvature_is_not_taken_for_a_jump_and_its_bias_is_in_the_error() {
    let slope = |cost: fn(Expr) -> Expr, step: Option<f64>| {
        let model = Model::new(|[x, y], [u], _| [x + u, y]).terminal(|[_, y]| cost(y));
        let mut sampler = one_step(&model, Backend::Cpu).build().unwrap();
        let g = match step {
            Some(step) => sampler.gradient_by_differences(&[0.0, 0.01], PATHS, step),
            None => sampler.gradient(&[0.0, 0.01], PATHS),
        };
        g.map(|g| (g.log_z[1], g.log_z_error[1], g.method)).unwrap()
    };
    let exact = -3.0 / 0.03f64.cosh().powi(2);
    let (value, _, method) = slope(|y| (3.0 * y).tanh(), None);
    assert_eq!(method, GradientMethod::Derivatives);
    assert_close("the slope", value, exact, 1e-5);
    assert_close("the slope beside a kink", slope(|y| y.abs(), None).0, -1.0, 1e-6);

    for step in [None, Some(0.3)] {
        let (value, error, _) = slope(|y| (3.0 * y).tanh() + Expr::from(y.gt(5.0)), step);
        assert_within_4_errors("the difference", value, error, exact);
    }
}
