//! Limits on the controls, and hard constraints on the path.

use pathsum::{Backend, Controller, Model, Parameter, Sampling, Status};

use super::{
    DT, RADIUS, ROUNDING, distance, drive, heading_for, largest_change, plant, robot, wheels,
};
use crate::support::assert_close;

on_cpu_and_gpu!(
    an_unavoidable_collision_brakes_at_the_limit,
    an_unsafe_mean_is_never_called_ok,
    the_rate_limit_holds_from_the_first_command,
    limits_hold_on_a_smooth_plan_that_overshoots,
    top_speed_is_reached_and_never_passed,
    a_turning_radius_holds_everywhere,
    a_speed_norm_holds_everywhere,
    a_limit_can_be_cut_while_moving,
    a_fallback_that_works_is_told_from_one_that_does_not,
    the_search_finds_its_way_into_a_narrow_feasible_set,
    it_slows_ahead_of_a_zone_with_a_lower_limit,
    rounding_at_a_wall_is_no_reason_to_give_up,
    a_command_is_checked_for_as_long_as_it_is_held,
    a_frozen_axis_outlasts_rate_limits_and_fallbacks,
);

const FREE: std::ops::RangeInclusive<f64> = f64::NEG_INFINITY..=f64::INFINITY;

fn an_unavoidable_collision_brakes_at_the_limit(backend: Backend) {
    let wall = Parameter::new("wall", 0.1 + RADIUS);
    let model =
        heading_for([9.0, 0.0]).constraints(|[x, ..], _| [("wall", wall.get() - RADIUS - x)]);
    let mut controller = robot(&model, backend).rate_limits([-0.5..=0.5, FREE]).build().unwrap();
    controller.set_previous_control(&[0.5, 0.0]).unwrap();
    controller.set_plan(&[[0.5, 0.0]]).unwrap();
    let command = controller.step(&[0.0; 3]).unwrap();
    assert_eq!(command.status, Status::Infeasible);
    assert_close("the speed", command.control[0], 0.475, ROUNDING);
    assert!(command.violations[0].0 == "wall" && command.violations[0].1 > 0.0);

    controller.data().set_parameter("wall", [100.0]).unwrap();
    let run = drive(&mut controller, &mut plant(&model, [0.0; 3]), 20);
    assert!(run.iter().all(|(command, _)| command.status == Status::Ok));
    assert!(run[2].0.control[0] > run[1].0.control[0].min(0.499), "{:?}", run[2].0.control);
    assert!(run[19].0.control[0] > 0.45);
}

fn an_unsafe_mean_is_never_called_ok(backend: Backend) {
    let reach = 0.3 + RADIUS;
    let model = heading_for([3.0, 0.0]).constraints(|state, _| distance(state, [1.0, 0.0]) - reach);
    // Mirrored pairs of paths have a mean that goes straight at the disc.
    let mirrored = Sampling::knots(3).antithetic(true);
    let mut unsafe_means = 0;
    for (sampling, noise) in [(Sampling::default(), [0.2, 0.4]), (mirrored, [0.0, 0.9])] {
        let mut controller =
            robot(&model, backend.clone()).sampling(sampling).noise(noise).build().unwrap();
        controller.set_plan(&[[0.5, 0.0]]).unwrap();
        let mut robot = plant(&model, [0.0; 3]);
        for _ in 0..120 {
            let command = controller.step(robot.state()).unwrap();
            let mut ahead = plant(&model, robot.state().try_into().unwrap());
            command.plan.iter().for_each(|control| _ = ahead.step(control).unwrap());
            assert!(command.status.is_feasible() && ahead.breaches() == 0, "{command:?}");
            unsafe_means += usize::from(command.status == Status::BestSample);
            robot.step(&command.control).unwrap();
        }
        assert!(robot.state()[0] > 2.0, "{:?}", robot.state());
    }
    assert!(unsafe_means > 0);
}

fn the_rate_limit_holds_from_the_first_command(backend: Backend) {
    let model = heading_for([9.0, 0.0]);
    let mut controller = robot(&model, backend).rate_limits([-0.1..=0.1, FREE]).build().unwrap();
    let run = drive(&mut controller, &mut plant(&model, [0.0; 3]), 130);
    assert!(
        largest_change(run.iter().map(|(command, _)| &command.control), 0, 0.0) <= 0.005 + ROUNDING
    );
    assert!(run[129].0.control[0] > 0.49);
    let before = run[128].0.control[0];
    for path in controller.diagnostics(2000).unwrap().best_paths {
        assert!(largest_change(&path.controls, 0, before) <= 0.005 + ROUNDING);
    }
}

fn limits_hold_on_a_smooth_plan_that_overshoots(backend: Backend) {
    let model = heading_for([9.0, 0.0]);
    let mut controller = robot(&model, backend).rate_limits([-1.0..=1.0, FREE]).build().unwrap();
    // What a polynomial filter makes of a step from 0 to the bound.
    let ringing = [0.0, -0.04, 0.13, 0.37, 0.54, 0.5, 0.5].map(|v| [v, 0.0]);
    controller.set_plan(&ringing).unwrap();
    let mut before = 0.0;
    for (command, _) in drive(&mut controller, &mut plant(&model, [0.0; 3]), 30) {
        assert!(command.plan.iter().all(|row| (-0.35..=0.5).contains(&row[0])));
        assert!(largest_change(&command.plan, 0, before) <= 0.05 + ROUNDING);
        before = command.control[0];
    }
    assert_eq!(before, 0.5);
}

fn top_speed_is_reached_and_never_passed(backend: Backend) {
    let model = wheels().arrival_cost(|[x, y, _], _| y * y - x);
    for sampling in [Sampling::default(), Sampling::correlated(0.5)] {
        let builder = robot(&model, backend.clone()).bounds([-0.35..=1.0, -1.9..=1.9]);
        let run = drive(
            &mut builder.sampling(sampling).build().unwrap(),
            &mut plant(&model, [0.0; 3]),
            420,
        );
        assert!(run.iter().all(|(command, _)| command.control[0] <= 1.0));
        let cruise = run[20..].iter().map(|(command, _)| command.control[0]).sum::<f64>() / 400.0;
        assert!(cruise >= 0.95 && run[419].1[0] > 20.0, "{cruise}");
    }
}

/// Checks every control of every command's plan, and of some cycles' rollouts.
fn holds_everywhere(
    controller: &mut Controller,
    model: &Model<3, 2>,
    holds: fn(&[f64]) -> bool,
) -> Vec<Vec<f64>> {
    let (mut robot, mut commands) = (plant(model, [0.0; 3]), vec![]);
    for cycle in 0..100 {
        let command = drive(controller, &mut robot, 1).remove(0).0;
        assert!(
            command.status == Status::Ok && command.plan.iter().all(|row| holds(row)),
            "{command:?}"
        );
        assert_eq!(command.search.dead, 0);
        if cycle % 25 == 0 {
            let paths = controller.diagnostics(2000).unwrap().best_paths;
            assert!(
                paths.len() == 2000
                    && paths.iter().flat_map(|path| &path.controls).all(|row| holds(row))
            );
        }
        commands.push(command.control);
    }
    commands
}

fn a_turning_radius_holds_everywhere(backend: Backend) {
    // The goal is behind and to the side, so the robot reverses on a curve.
    let model = heading_for([-1.0, 0.6]);
    let builder = robot(&model, backend).projection(|[v, w], _| [v, w.clamp(-v.abs(), v.abs())]);
    for (builder, step) in
        [(builder.clone(), 2.0), (builder.rate_limits([-1.0..=1.0, -1.0..=1.0]), DT)]
    {
        let commands = holds_everywhere(&mut builder.build().unwrap(), &model, |u| {
            u[1].abs() <= u[0].abs() + ROUNDING
        });
        assert!(commands.iter().any(|u| u[0] < -0.3 && u[1].abs() > 0.25));
        assert!((0..2).all(|j| largest_change(&commands, j, 0.0) <= step + ROUNDING));
    }
}

fn a_speed_norm_holds_everywhere(backend: Backend) {
    let model = Model::new(|[x, y, yaw], [vx, vy], _| [x + DT * vx, y + DT * vy, yaw]);
    let model = model.arrival_cost(|state, _| distance(state, [20.0, 20.0]));
    let builder = robot(&model, backend).bounds([-1.0..=1.0, -1.0..=1.0]);
    let builder = builder.projection(|[vx, vy], _| [vx, vy].map(|v| v / vx.hypot(vy).max(1.0)));
    for builder in [builder.clone(), builder.rate_limits([-2.0..=2.0, -1.0..=1.0])] {
        let commands = holds_everywhere(&mut builder.build().unwrap(), &model, |u| {
            u[0].hypot(u[1]) <= 1.0 + ROUNDING
        });
        assert!(commands[50..].iter().all(|u| u[0].hypot(u[1]) > 0.95 && u[0].min(u[1]) > 0.5));
    }
}

fn a_limit_can_be_cut_while_moving(backend: Backend) {
    let model = heading_for([9.0, 0.0]);
    let mut controller = robot(&model, backend).rate_limits([-1.0..=1.0, FREE]).build().unwrap();
    let mut robot = plant(&model, [0.0; 3]);
    let mut speeds = |controller: &mut Controller, cycles| -> Vec<_> {
        drive(controller, &mut robot, cycles)
            .iter()
            .map(|(command, _)| command.control[0])
            .collect()
    };
    assert_eq!(speeds(&mut controller, 30)[29], 0.5);
    controller.set_bounds(&[-0.35..=0.2, -1.9..=1.9]).unwrap();
    for (speed, expected) in
        speeds(&mut controller, 6).into_iter().zip([0.45, 0.4, 0.35, 0.3, 0.25, 0.2])
    {
        assert_close("the slowing", speed, expected, ROUNDING);
    }
    controller.reset();
    let after = speeds(&mut controller, 30);
    assert!(
        after.iter().all(|&speed| speed <= 0.2) && after[0] >= 0.15 - ROUNDING && after[29] == 0.2
    );
}

fn a_fallback_that_works_is_told_from_one_that_does_not(backend: Backend) {
    let model = heading_for([9.0, 0.0]).constraints(|[x, ..], _| x.le(0.001));
    let mut controller = robot(&model, backend).noise([0.01, 0.0]).build().unwrap();
    controller.set_plan(&[[0.5, 0.0]]).unwrap();
    let command = controller.step(&[0.0; 3]).unwrap();
    assert_eq!((command.status, &command.control[..]), (Status::Fallback, &[0.0, 0.0][..]));
    assert_eq!(controller.step(&[0.0; 3]).unwrap().status, Status::Ok);
    assert_eq!(controller.step(&[0.1, 0.0, 0.0]).unwrap().status, Status::Infeasible);
}

fn the_search_finds_its_way_into_a_narrow_feasible_set(backend: Backend) {
    // The robot must follow a moving spot of 2 cm, which no path of the first round does.
    let model = wheels().constraints(|[x, y, _], t| 0.02 - (x - 0.4 * t).hypot(y));
    let first = |rounds| {
        robot(&model, backend.clone())
            .rounds(rounds)
            .build()
            .unwrap()
            .step(&[0.0; 3])
            .unwrap()
            .clone()
    };
    assert_eq!((first(1).status, first(1).search.dead), (Status::Infeasible, 2000));
    assert_eq!(first(60).status, Status::Ok);
}

fn it_slows_ahead_of_a_zone_with_a_lower_limit(backend: Backend) {
    let model = heading_for([9.0, 0.0]);
    let builder = robot(&model, backend).noise([0.2, 0.0]).rate_limits([-0.5..=0.5, FREE]);
    let builder = builder.projection(|[v, w], [x, ..]| [v.min(x.gt(1.0).select(0.1, 1.0)), w]);
    let run = drive(&mut builder.build().unwrap(), &mut plant(&model, [0.0; 3]), 120);
    assert!(
        run.iter()
            .all(|(command, _)| command.path[0][0] <= 1.0 || command.control[0] <= 0.1 + 1e-5)
    );
    assert!(run.iter().any(|(command, _)| command.control[0] > 0.4) && run[119].1[0] > 1.1);
}

fn rounding_at_a_wall_is_no_reason_to_give_up(backend: Backend) {
    // Three full steps end on the wall in f32, and just past it in f64.
    let model =
        Model::new(|[x], [v], _| [x + 0.1 * v]).terminal(|[x]| -x).constraints(|[x], _| 0.3 - x);
    let builder =
        Controller::builder(&model).dt(0.1).horizon(3).bounds([-1.0..=1.0]).backend(backend);
    let mut controller =
        builder.weights(pathsum::Weights::Best).fallback(|_, _| [9.0]).build().unwrap();
    assert!(matches!(controller.step(&[0.0]).unwrap().status, Status::Ok | Status::BestSample));
}

fn a_command_is_checked_for_as_long_as_it_is_held(backend: Backend) {
    let model = heading_for([9.0, 0.0]).constraints(|[x, ..], _| 0.4 - x);
    let mut controller = robot(&model, backend).period(3.0 * DT).build().unwrap();
    let mut robot = plant(&model, [0.0; 3]);
    for _ in 0..30 {
        let command = controller.step(robot.state()).unwrap();
        (0..3).for_each(|_| _ = robot.step(&command.control).unwrap());
        assert!(command.status.is_feasible() && robot.breaches() == 0);
    }
    assert!(robot.state()[0] > 0.35);
}

fn a_frozen_axis_outlasts_rate_limits_and_fallbacks(backend: Backend) {
    let model = wheels().constraints(|[x, ..], _| 100.0 - x);
    let builder =
        robot(&model, backend).horizon(10).noise([0.2, 0.0]).rate_limits([FREE, -0.5..=0.5]);
    let mut controller = builder.build().unwrap();
    controller.set_plan(&[[0.0, 0.8]]).unwrap();
    assert_eq!(controller.step(&[200.0, 0.0, 0.0]).unwrap().status, Status::Infeasible);
    assert_eq!(drive(&mut controller, &mut plant(&model, [0.0; 3]), 40)[39].0.control[1], 0.8);
}
