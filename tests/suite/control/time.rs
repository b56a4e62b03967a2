//! The warm start, delays and deadlines.

use std::time::Duration;

use pathsum::{Backend, Controller, Model, Sampling, Status, Temperature};

use super::{DT, RADIUS, distance, drive, heading_for, integrator, plant, robot, wheels};
use crate::support::{assert_close, mean_and_error};

on_every_backend!(
    the_plan_is_sent_in_order,
    the_plan_moves_by_the_time_that_passed,
    past_its_end_the_plan_holds,
    delayed_controls_are_predicted_exactly,
);
on_cpu_and_gpu!(
    declared_delays_cause_no_weaving,
    a_rate_limit_follows_the_last_command,
    a_straight_line_needs_no_jitter,
    a_deadline_keeps_the_best_plan_so_far,
);

fn following(plan: impl IntoIterator<Item = f64>, dt: f64, backend: &Backend) -> Controller {
    let plan: Vec<_> = plan.into_iter().map(|u| [u]).collect();
    let builder = Controller::builder(&integrator()).dt(dt).horizon(plan.len()).noise(0.0);
    let mut controller = builder.backend(backend.clone()).build().unwrap();
    controller.set_plan(&plan).unwrap();
    controller
}

fn the_plan_is_sent_in_order(backend: Backend) {
    let mut controller = following([0.1, 0.2, 0.3], 0.1, &backend);
    for expected in [0.1, 0.2, 0.3, 0.3] {
        assert_eq!(controller.step(&[0.0]).unwrap().control, [expected]);
    }

    let timed = Controller::builder(&integrator().prior_mean(|_, t| [10.0 * t])).dt(1.0).horizon(3);
    let mut controller = timed.noise(0.0).backend(backend).build().unwrap();
    controller.set_plan(&[[0.1], [0.2], [0.3]]).unwrap();
    for expected in [0.1, 10.2, 20.3, 30.3] {
        assert_close(
            "a plan beside feedback",
            controller.step(&[0.0]).unwrap().control[0],
            expected,
            1e-12,
        );
    }
}

fn the_plan_moves_by_the_time_that_passed(backend: Backend) {
    for period in [0.02, 0.1, 0.25] {
        let mut controller = following((0..30).map(|step| 0.1 * f64::from(step)), 0.1, &backend);
        for time in (0..4).map(|cycle| period * f64::from(cycle)) {
            let command = controller.step_at(&[0.0], 1000.0 + time).unwrap();
            assert_close("the command", command.control[0], time, 1e-9);
            assert_close("the plan", command.plan[10][0], time + 1.0, 1e-9);
        }
    }
}

fn past_its_end_the_plan_holds(backend: Backend) {
    for noise in [0.0, 1e-9] {
        let mut controller = following([0.0, 0.0, 0.5, 1.0], 1.0 / 3.0, &backend);
        controller.set_noise(noise).unwrap();
        for time in [0.0, 5.0, 1e300] {
            let plan = &controller.step_at(&[0.0], time).unwrap().plan;
            assert!(
                time == 0.0 || plan.iter().all(|row| (row[0] - 1.0).abs() <= 100.0 * noise),
                "{plan:?}"
            );
        }
    }
}

fn delayed_controls_are_predicted_exactly(backend: Backend) {
    // Commands of 1, 2, 3 … go out every half step, and arrive 1¼ steps later.
    let builder = Controller::builder(&integrator()).dt(1.0).period(0.5).horizon(4).noise(0.0);
    let mut controller = builder.delays([1.25]).backend(backend).build().unwrap();
    for command in 1..=5 {
        controller.set_plan(&[[f64::from(command)]]).unwrap();
        controller.step(&[0.0]).unwrap();
    }
    controller.set_plan(&[[10.0], [20.0]]).unwrap();
    // The last step's commands average 4.5, and those of the step before 2.5.
    let moves =
        [0.25 * 2.5 + 0.75 * 4.5, 0.25 * 4.5 + 0.75 * 10.0, 0.25 * 10.0 + 0.75 * 20.0, 20.0];
    for (pair, expected) in controller.step(&[0.0]).unwrap().path.windows(2).zip(moves) {
        assert_close("a step", pair[1][0] - pair[0][0], expected, 1e-12);
    }
}

#[test]
fn a_delayed_plant_follows_the_predicted_path() {
    let model = along_a_line(1.0).change_cost(|[dv, dw]| dv * dv + dw * dw);
    let (delays, previous) = ([0.03, 0.37], [0.2, -0.5]);
    let mut controller = robot(&model, Backend::Cpu).delays(delays).build().unwrap();
    controller.set_previous_control(&previous).unwrap();
    let mut robot = plant(&model, [0.0, 0.3, 0.0]);
    robot.set_delays(&delays, &controller.previous_control()).unwrap();
    crate::support::assert_fails(robot.set_delays(&[0.1, -0.1], &previous), "each delay");
    let command = controller.step(robot.state()).unwrap();
    for (control, predicted) in command.plan.iter().zip(&command.path[1..]) {
        assert_close("the offset", robot.step(control).unwrap()[1], predicted[1], 1e-12);
    }
    assert_close("the cost", robot.cost(), command.cost, 1e-12);
}

fn along_a_line(weight: f64) -> Model<3, 2> {
    wheels().cost(|[x, y, yaw], [_, w], _| weight * (y * y + 0.03 * yaw * yaw) + 0.02 * w * w - x)
}

fn declared_delays_cause_no_weaving(backend: Backend) {
    let model = along_a_line(10.0);
    let offsets = |declared: [f64; 2]| -> Vec<f64> {
        let mut controller = robot(&model, backend.clone()).delays(declared).build().unwrap();
        let mut robot = plant(&model, [0.0, 0.3, 0.0]);
        robot.set_delays(&[0.1, 0.4], &[0.0; 2]).unwrap();
        let mut cycle =
            |_| robot.step(&controller.step(robot.state()).unwrap().control).unwrap()[1];
        (0..320).map(&mut cycle).collect()
    };
    let worst = |offsets: &[f64]| offsets[160..].iter().fold(0.0, |worst, y| y.abs().max(worst));
    let (declared, ignored) = (offsets([0.1, 0.4]), offsets([0.0; 2]));
    assert!(worst(&declared) < 0.05 && declared.iter().all(|&y| y > -0.05), "{}", worst(&declared));
    assert!(
        worst(&ignored) > 5.0 * worst(&declared),
        "{} against {}",
        worst(&ignored),
        worst(&declared)
    );
}

fn a_rate_limit_follows_the_last_command(backend: Backend) {
    let mut controller =
        robot(&along_a_line(10.0), backend).rate_limits([-0.5..=0.5, -3.0..=3.0]).build().unwrap();
    let (mut robot, mut speed) = (plant(&wheels(), [0.0; 3]), 0.0);
    for _ in 0..60 {
        let command = &controller.step(robot.state()).unwrap().control;
        speed += (command[0] - speed) * DT / 0.3;
        robot.step(&[speed, command[1]]).unwrap();
    }
    assert!(speed >= 0.45, "{speed}");
}

fn a_straight_line_needs_no_jitter(backend: Backend) {
    let model =
        along_a_line(0.5).constraints(|state, _| distance(state, [9.0, 0.05]) - 0.3 - RADIUS);
    for steps in [56, 100] {
        let builder =
            robot(&model, backend.clone()).horizon(steps).temperature(Temperature::Ess(100.0));
        let mut robot = plant(&model, [0.0; 3]);
        let run = drive(&mut builder.build().unwrap(), &mut robot, 480);
        let turns: Vec<_> = run[..200].iter().map(|(command, _)| command.control[1]).collect();
        let jitter =
            mean_and_error(turns.windows(2).map(|pair| (pair[1] - pair[0]).powi(2))).0.sqrt();
        println!("jitter with {steps} steps: {jitter:.4} rad/s");
        assert!(jitter < 0.02, "{jitter}");
        assert!(robot.breaches() == 0 && robot.state()[0] > 10.0, "{:?}", robot.state());
    }
}

fn a_deadline_keeps_the_best_plan_so_far(backend: Backend) {
    // At this temperature each round's mean is nearly a random step, which may well be worse.
    let wandering =
        robot(&heading_for([0.0, 0.0]), backend).sampling(Sampling::white()).samples(200);
    let wandering = wandering.temperature(Temperature::Ess(199.0));
    let first = |builder: pathsum::ControllerBuilder<3, 2>| {
        builder.build().unwrap().step(&[0.0; 3]).unwrap().clone()
    };
    let costs: Vec<_> =
        (1..=8).map(|rounds| first(wandering.clone().rounds(rounds)).cost).collect();
    let best = costs.iter().copied().fold(f64::INFINITY, f64::min);
    let unhurried = first(wandering.clone().rounds(8).deadline(Duration::from_secs(3600)));
    assert!(best < costs[7] && (unhurried.cost, unhurried.search.rounds) == (best, 8));

    let mut hurried = wandering.deadline(Duration::ZERO).build().unwrap();
    for samples in [200, 64] {
        let command = hurried.step(&[0.0; 3]).unwrap();
        assert_eq!(
            (command.status, command.search.rounds, command.search.samples),
            (Status::Ok, 1, samples)
        );
    }
}

#[test]
fn a_few_new_steps_get_the_mean_of_the_plan_and_many_get_its_end() {
    for (shift, last) in [(1.0, 4.5), (2.0, 4.5), (3.0, 8.0)] {
        let mut controller = following((1..=8).map(f64::from), 1.0, &Backend::Cpu);
        controller.set_noise(1e-9).unwrap();
        controller.step_at(&[0.0], 0.0).unwrap();
        let plan = &controller.step_at(&[0.0], shift).unwrap().plan;
        assert_close("the last step", plan[7][0], last, 1e-7);
    }
}
