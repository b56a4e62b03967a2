//! Bad numbers, and numbers of any scale.

use pathsum::{
    Backend, Controller, Error, Expr, Member, Model, Parameter, Risk, Sampling, Status,
    Temperature, Weights,
};

use super::{distance, drive, heading_for, plant, robot, wheels};
use crate::support::{assert_close, assert_fails, assert_within_4_errors};

on_cpu_and_gpu!(
    a_frozen_axis_stays_at_its_plan,
    bad_settings_are_named,
    bad_costs_weigh_nothing_and_are_counted,
    with_no_good_path_the_fallback_is_sent,
    a_bad_state_leaves_the_plan_untouched,
    the_scale_of_the_cost_does_not_matter,
    clipping_shows_in_the_diagnostics,
    asking_why_changes_no_command,
);

fn a_frozen_axis_stays_at_its_plan(backend: Backend) {
    let model = heading_for([3.0, 1.0]);
    for sampling in [Sampling::default(), Sampling::white()] {
        let builder = robot(&model, backend.clone()).noise([0.2, 0.0]).control_cost(0.01);
        let mut controller = builder.sampling(sampling).build().unwrap();
        controller.set_plan(&[[0.0, 0.1]]).unwrap();
        for (command, _) in drive(&mut controller, &mut plant(&model, [0.0; 3]), 200) {
            assert!(command.control[0].is_finite() && command.status == Status::Ok);
            assert!(command.plan.iter().all(|row| row[1] == 0.1), "{command:?}");
        }
    }
}

fn bad_settings_are_named(backend: Backend) {
    let good = || robot(&wheels(), backend.clone());
    let member = Member::default;
    for (builder, words) in [
        (good().noise([-0.2, 0.4]), "noise"),
        (good().noise([f64::NAN, 0.4]), "noise"),
        (good().noise([0.2; 3]), "noise"),
        (good().temperature(0.0), "temperature"),
        (good().temperature(-1.0), "temperature"),
        (good().temperature(Temperature::Ess(0.5)), "ESS"),
        (good().temperature(Temperature::Information(f64::NAN)), "information"),
        (good().samples(0), "samples"),
        (good().samples(1 << 21), "samples"),
        (good().samples(4).candidates(2), "candidates"),
        (good().bounds([0.5..=-0.35, -1.0..=1.0]), "bounds of control 0"),
        (good().rate_limits([-1.0..=1.0, 0.1..=1.0]), "rate limits of control 1"),
        (good().delays([0.0, -0.1]), "delay of control 1"),
        (good().delays([2.8, 0.0]), "delay of control 0"),
        (good().horizon(0), "horizon"),
        (good().dt(0.0), "dt"),
        (good().period(f64::NAN), "period"),
        (good().rounds(0), "rounds"),
        (good().instances(0), "instances"),
        (good().control_cost(-1.0), "control cost"),
        (good().weights(Weights::Elite(0)), "elite"),
        (good().weights(Weights::Tsallis(f64::NAN)), "Tsallis"),
        (good().sampling(Sampling::knots(0)), "knots"),
        (good().sampling(Sampling::correlated(0.0)), "correlation"),
        (good().sampling(Sampling::white().heavy_tails(-1.0)), "heavy_tails"),
        (good().sampling(Sampling::white().anneal(0.0)), "anneal"),
        (good().sampling(Sampling::white().taper(f64::NAN)), "taper"),
        (good().sampling(Sampling::white().adapt(2.0)), "adapt"),
        (good().ensemble(&[], Risk::Mean), "members"),
        (good().ensemble(&[member()], Risk::Cvar(0.0)), "CVaR"),
        (good().ensemble(&[member().weight(-1.0)], Risk::Mean), "weight of member 0"),
        (good().ensemble(&[member().offset([1.0])], Risk::Mean), "offset of member 0"),
        (good().ensemble(&[member().parameter("mass", [1.0])], Risk::Mean), "mass"),
        (good().tube([1.0, 0.0, 1.0]), "tube"),
        (good().tube_gain([[0.0; 3]; 2]), "tube"),
        (Controller::builder(&wheels()).dt(0.1).horizon(5), "noise"),
    ] {
        assert_fails(builder.build(), words);
    }
    let mut controller = good().build().unwrap();
    assert_fails(controller.gain(), "call step first");
    assert_fails(controller.set_plan(&[[f64::NAN, 0.0]]), "plan");
    assert_fails(controller.set_candidate(0, &[[0.0, 0.0]]), "candidates");
    assert_fails(controller.instance(1), "instance");
    controller.step_at(&[0.0; 3], 5.0).unwrap();
    assert_fails(controller.step_at(&[0.0; 3], 4.0), "earlier");
    assert_fails(controller.step_at(&[0.0; 3], f64::NAN), "time");
    assert_fails(controller.step(&[0.0; 2]), "state");
}

/// A robot whose cost is `bad` on the paths that end further ahead than the parameter "edge".
fn bad_beyond_an_edge(bad: fn(Expr) -> Expr) -> Model<3, 2> {
    let edge = Parameter::new("edge", 100.0);
    heading_for([3.0, 0.0]).terminal(|[x, ..]| x.gt(edge.get()).select(bad(x), 0.0))
}

const BAD_COSTS: [fn(Expr) -> Expr; 2] = [|_| f64::INFINITY.into(), |x| (-1.0 - x * x).sqrt()];

fn bad_costs_weigh_nothing_and_are_counted(backend: Backend) {
    for (kind, bad) in BAD_COSTS.into_iter().enumerate() {
        let build = || robot(&bad_beyond_an_edge(bad), backend.clone()).build().unwrap();
        let mut first = build();
        first.step(&[0.0; 3]).unwrap();
        let paths = first.diagnostics(2000).unwrap().best_paths;
        let mut ends: Vec<_> = paths.iter().map(|path| path.states[56][0]).collect();
        ends.sort_by(|a, b| b.total_cmp(a));
        for count in [1, 1000] {
            // The same seed draws the same paths, so this edge spoils exactly the best of them.
            let (mut controller, edge) = (build(), (ends[count - 1] + ends[count]) / 2.0);
            controller.data().set_parameter("edge", [edge]).unwrap();
            let command = controller.step(&[0.0; 3]).unwrap();
            let counted = [command.search.dead, command.search.invalid];
            assert_eq!((counted[kind], counted[1 - kind]), (count as u64, 0));
            assert_eq!(command.search.dead_share(), count as f64 / 2000.0);
            assert!(command.status.is_feasible() && command.path[56][0] <= edge, "{command:?}");
        }
    }
}

fn with_no_good_path_the_fallback_is_sent(backend: Backend) {
    for bad in BAD_COSTS {
        let builder = robot(&bad_beyond_an_edge(bad), backend.clone());
        let mut controller = builder.fallback(|[_, y, _], _| [y, 9.0.into()]).build().unwrap();
        controller.data().set_parameter("edge", [-100.0]).unwrap();
        let command = controller.step(&[0.0, -0.1, 0.0]).unwrap();
        assert_eq!((command.status, &command.control[..]), (Status::Infeasible, &[-0.1, 1.9][..]));
        assert!(command.cost == f64::INFINITY && !format!("{command:?}").contains("NaN"));
        controller.data().set_parameter("edge", [100.0]).unwrap();
        let command = controller.step(&[0.0; 3]).unwrap();
        assert!(command.status == Status::Ok && command.control[0] > 0.0);
    }
}

fn a_bad_state_leaves_the_plan_untouched(backend: Backend) {
    let [mut upset, mut calm] =
        [0; 2].map(|_| robot(&heading_for([3.0, 1.0]), backend.clone()).build().unwrap());
    for _ in 0..3 {
        assert!(matches!(upset.step(&[0.0, f64::NAN, 0.0]), Err(Error::Invalid { .. })));
        assert_eq!(upset.step(&[0.0; 3]), calm.step(&[0.0; 3]));
    }
}

fn the_scale_of_the_cost_does_not_matter(backend: Backend) {
    let scale = Parameter::new("scale", 1.0);
    let model = wheels().arrival_cost(|state, _| scale.get() * distance(state, [3.0, 1.0]));
    let command = |factor: f64| {
        let mut controller =
            robot(&model, backend.clone()).temperature(Temperature::Ess(200.0)).build().unwrap();
        controller.data().set_parameter("scale", [factor]).unwrap();
        controller.step(&[0.0; 3]).unwrap().clone()
    };
    let usual = command(1.0);
    for factor in [1e-20, 1e-3, 1.0, 1e6, 1e20] {
        let scaled = command(factor);
        assert_close("the ESS", scaled.search.ess, 200.0, 0.2);
        assert_close(
            "the temperature",
            scaled.search.temperature / factor / usual.search.temperature,
            1.0,
            1e-3,
        );
        (0..2).for_each(|j| assert_close("the command", scaled.control[j], usual.control[j], 1e-3));
    }
    let flat = command(0.0);
    assert_close("the ESS of equal costs", flat.search.ess, 2000.0, 1e-3);
    assert_eq!(flat.status, Status::Ok);
}

fn clipping_shows_in_the_diagnostics(backend: Backend) {
    let narrow = Controller::builder(&wheels()).dt(0.05).horizon(56).samples(2000).backend(backend);
    let narrow = narrow.bounds([-0.2..=0.2, -0.2..=0.2]).sampling(Sampling::white());
    // The default noise is half the range. These are P(|z| > 0.2) and P(|z| > 1).
    for (builder, share) in [(narrow.clone().noise(1.0), 0.841_480_6), (narrow, 0.317_310_5)] {
        let mut controller = builder.build().unwrap();
        controller.step(&[0.0; 3]).unwrap();
        let error = f64::sqrt(share * (1.0 - share) / (2000.0 * 112.0));
        // One path has no noise.
        assert_within_4_errors(
            "the clipped share",
            controller.diagnostics(0).unwrap().clipped,
            error,
            share * 0.9995,
        );
    }
}

fn asking_why_changes_no_command(backend: Backend) {
    let model = wheels()
        .cost(|_, [v, w], _| [("speed", 0.1 * v * v), ("turning", 0.2 * w * w)])
        .arrival_cost(|state, _| [("goal", distance(state, [3.0, 1.0]))]);
    let [mut asked, mut quiet] = [0; 2].map(|_| robot(&model, backend.clone()).build().unwrap());
    for _ in 0..3 {
        let command = asked.step(&[0.0; 3]).unwrap().clone();
        assert_eq!(&command, quiet.step(&[0.0; 3]).unwrap());
        let names: Vec<_> = command.costs.iter().map(|(name, _)| &name[..]).collect();
        assert_eq!(names, ["speed", "turning", "goal"]);
        let turning = command.plan.iter().map(|u| 0.2 * u[1] * u[1]).sum();
        assert_close("a term", command.costs[1].1, turning, 1e-9);
        assert_close(
            "their sum",
            command.costs.iter().map(|(_, cost)| cost).sum(),
            command.cost,
            1e-9,
        );

        let best = asked.diagnostics(5).unwrap().best_paths;
        assert!(best.len() == 5 && best.is_sorted_by_key(|path| path.score));
        let mut replay = plant(&model, [0.0; 3]);
        best[0].controls.iter().for_each(|control| _ = replay.step(control).unwrap());
        assert_close("the best path's cost", best[0].score, replay.cost(), 1e-4 * replay.cost());
        assert_close("its end", best[0].states[56][0], replay.state()[0], 1e-9);
        asked.gain().unwrap();
    }
}
