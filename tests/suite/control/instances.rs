//! Many controllers in one call.

use pathsum::{Backend, Input, Member, Parameter, Risk, Sampling, Status};

use super::{integrator, one_step, plant, robot, wheels};
use crate::support::{assert_close, assert_fails, assert_within_4_errors};

on_cpu_and_gpu!(each_instance_reaches_its_own_goal, a_large_batch_is_cut_between_instances);

fn each_instance_reaches_its_own_goal(backend: Backend) {
    let (goal, wall) = (Parameter::new("goal", [1.0, 0.0]), Input::new("wall", &[[9.0]]));
    let model = wheels()
        .arrival_cost(|[x, y, _], _| (x - goal.get()[0]).hypot(y - goal.get()[1]))
        .constraints(|[x, ..], _| wall.get()[0] - x);
    let builder = robot(&model, backend).samples(300);
    let (mut fleet, mut alone) =
        (builder.clone().instances(4).build().unwrap(), builder.build().unwrap());
    let goals = [[1.0, 0.0], [0.5, 0.5], [-0.5, 0.2]];
    (1..3).for_each(|i| fleet.instance(i).unwrap().set_parameter("goal", goals[i]).unwrap());
    fleet.instance(3).unwrap().set_input("wall", &[[-5.0]]).unwrap();
    assert_fails(fleet.step(&[0.0; 3]), "4 entries");

    let mut robots = [0; 4].map(|_| plant(&model, [0.0; 3]));
    for cycle in 0..100 {
        let commands =
            fleet.step_many(&robots.each_ref().map(|robot| robot.state()), None).unwrap();
        let statuses: Vec<_> = commands.iter().map(|command| command.status).collect();
        assert_eq!(statuses, [Status::Ok, Status::Ok, Status::Ok, Status::Infeasible]);
        if cycle == 0 {
            assert_close(
                "the first instance",
                commands[0].control[0],
                alone.step(&[0.0; 3]).unwrap().control[0],
                1e-4,
            );
        }
        robots
            .iter_mut()
            .zip(commands)
            .for_each(|(robot, command)| _ = robot.step(&command.control).unwrap());
    }
    for (robot, [x, y]) in robots.iter().zip(goals) {
        assert!((robot.state()[0] - x).hypot(robot.state()[1] - y) < 0.05, "{:?}", robot.state());
    }
    // The last one starts behind its wall, and makes for it.
    assert!(robots[3].state()[0] < -1.5, "{:?}", robots[3].state());
}

/// These sizes take several slices, and on a GPU several tiles, with outputs too many to store.
fn a_large_batch_is_cut_between_instances(backend: Backend) {
    let model = integrator().cost(|[x], [u], t| t.lt(0.5).select(0.5 * (x + u).square(), 0.0));
    let members = [-1.0, 0.0, 1.0].map(|offset| Member::default().offset([offset]));
    for (instances, paths, steps) in [(300, 1500, 2), (3, 100_000, 70)] {
        let builder = one_step(&model, backend.clone())
            .horizon(steps)
            .temperature(1.0)
            .sampling(Sampling::white());
        let mut fleet = builder
            .ensemble(&members, Risk::Mean)
            .instances(instances)
            .samples(paths)
            .build()
            .unwrap();
        let starts: Vec<_> = (0..instances).map(|i| [(i % 5) as f64 / 2.0 - 1.0]).collect();
        for (command, [x]) in fleet.step_many(&starts, None).unwrap().iter().zip(&starts) {
            let error = command.search.ess.sqrt().recip();
            assert_within_4_errors("a command", command.control[0], error, -x / 2.0);
            assert_within_4_errors("a later step", command.plan[steps - 1][0], error, 0.0);
        }
    }
}
