//! Costs from a simulator that is not traced.

use pathsum::{Backend, Command, Controller, Sampling, Status};

use super::{DT, ROUNDING, heading_for, robot};
use crate::support::{assert_close, assert_fails};

on_every_backend!(
    told_costs_give_the_traced_command,
    a_plan_between_walls_is_checked,
    misuse_is_named
);

/// Runs a cycle with a cost for each sequence, and counts the times that it asked.
pub fn cycle(controller: &mut Controller, cost: impl Fn(Vec<&[f64]>) -> f64) -> (Command, usize) {
    for asked in 1.. {
        let costs: Vec<_> =
            controller.ask(&[], None).unwrap().iter().map(|steps| cost(steps.collect())).collect();
        if let Some(command) = controller.tell(&costs).unwrap() {
            return (command.clone(), asked);
        }
    }
    unreachable!()
}

fn told_costs_give_the_traced_command(backend: Backend) {
    let simulate = |steps: Vec<&[f64]>| {
        let ([mut x, mut y, mut yaw], mut cost) = ([0f64; 3], 1e9);
        for (step, u) in steps.iter().enumerate() {
            assert!((u[0] - if step == 0 { u[0] } else { steps[step - 1][0] }).abs() <= 0.1 + 1e-7);
            [x, y, yaw] = [x + DT * u[0] * yaw.cos(), y + DT * u[0] * yaw.sin(), yaw + DT * u[1]];
            cost += (x - 3.0).hypot(y - 1.0);
        }
        cost
    };
    for (sampling, asks) in [(Sampling::default(), 3), (Sampling::white(), 2)] {
        let rates = [-2.0..=2.0, -9.0..=9.0];
        let traced = robot(&heading_for([3.0, 1.0]), backend.clone()).rate_limits(rates.clone());
        let mut traced = traced.sampling(sampling).samples(300).rounds(2).build().unwrap();
        let blind =
            Controller::without_model().dt(DT).horizon(56).bounds([-0.35..=0.5, -1.9..=1.9]);
        let blind =
            blind.noise([0.2, 0.4]).rate_limits(rates).sampling(sampling).samples(300).rounds(2);
        let (told, asked) = cycle(&mut blind.backend(backend.clone()).build().unwrap(), simulate);
        let expected = traced.step(&[0.0; 3]).unwrap();
        assert_eq!((told.status, asked), (Status::Ok, asks));
        // The traced cost of 170 is rounded by some 10⁻⁵, at temperatures near 1.
        for (found, expected) in told.plan.concat().into_iter().zip(expected.plan.concat()) {
            assert_close("the plan", found, expected, 1e-3);
        }
        let value = told.search.free_energy.unwrap() - 1e9;
        assert_close("the free energy", value, expected.search.free_energy.unwrap(), 1e-2);
    }
}

fn blind(backend: Backend) -> Controller {
    let builder = Controller::without_model().dt(1.0).horizon(1).bounds([-3.0..=3.0]).noise(1.0);
    builder
        .sampling(Sampling::white())
        .samples(200)
        .fallback(|_, _| [0.25])
        .backend(backend)
        .build()
        .unwrap()
}

fn a_plan_between_walls_is_checked(backend: Backend) {
    for bad in [f64::INFINITY, f64::NAN] {
        let run = |is_free: fn(f64) -> bool| {
            cycle(&mut blind(backend.clone()), |steps| if is_free(steps[0][0]) { 0.0 } else { bad })
        };
        let (one_side, asked) = run(|u| u > 1.0);
        assert!(one_side.status == Status::Ok && one_side.control[0] > 1.0 && asked == 2);
        let (both_sides, _) = run(|u| u.abs() > 1.0);
        assert!(both_sides.status == Status::BestSample && both_sides.control[0].abs() > 1.0);
        let (nowhere, _) = run(|_| false);
        assert_eq!(nowhere.status, Status::Infeasible);
        assert_close("the fallback", nowhere.control[0], 0.25, ROUNDING);
    }
}

fn misuse_is_named(backend: Backend) {
    let mut controller = blind(backend);
    assert_fails(controller.tell(&[]), "ask first");
    let sequences = controller.ask(&[], None).unwrap().clone();
    assert_eq!((sequences.shape(), sequences.as_slice().len()), ([200, 1, 1], 200));
    assert_fails(controller.tell(&[0.0; 199]), "200 entries");
    assert_eq!(controller.ask(&[], None).unwrap(), &sequences);
    let costs: Vec<_> = sequences.as_slice().iter().map(|u| (u - 1.0).abs()).collect();
    assert!(controller.tell(&costs).unwrap().is_some());
    let best = &controller.diagnostics(1).unwrap().best_paths[0];
    assert_close("the best path's score", best.score, (best.controls[0][0] - 1.0).abs(), 1e-6);
    assert_fails(controller.gain(), "told");

    controller.ask(&[], None).unwrap();
    controller.set_bounds(&[-0.1..=0.1]).unwrap();
    assert_fails(controller.tell(&costs), "ask first");
    assert!(controller.ask(&[], None).unwrap().as_slice().iter().all(|u| u.abs() <= 0.1));
}

#[test]
fn a_ruled_out_sequence_does_not_cut_a_falling_hoist_loose() {
    let hoist = pathsum::Model::new(|[v], [lift], _| [v + DT * (lift - 9.81)])
        .constraints(|[v], _| 1.0 - v.abs());
    let builder = Controller::builder(&hoist).dt(DT).horizon(30).bounds([0.0..=20.0]);
    let mut controller = builder.backend(Backend::Cpu).build().unwrap();
    let mut costs = vec![0.0; controller.ask(&[-1.8], None).unwrap().shape()[0]];
    costs[7] = f64::INFINITY;
    let command = controller.tell(&costs).unwrap().unwrap();
    assert_eq!((command.status, command.control[0]), (Status::Infeasible, 20.0));
}

#[test]
fn a_plan_that_only_full_effort_finds_is_sent_once_the_simulator_has_scored_it() {
    let model = pathsum::Model::new(|[x], [u], _| [x + u]).constraints(|[x], _| x - 0.9);
    let builder = Controller::builder(&model).dt(1.0).horizon(1).bounds([-1.0..=1.0]).noise(1e-3);
    let mut controller = builder.backend(Backend::Cpu).build().unwrap();
    let paths = controller.ask(&[0.0], None).unwrap().shape()[0];
    assert_eq!(controller.tell(&vec![0.0; paths]).unwrap(), None);
    assert_eq!(controller.ask(&[0.0], None).unwrap().as_slice(), [1.0]);
    let command = controller.tell(&[0.0]).unwrap().unwrap();
    assert_eq!((command.status, command.control[0]), (Status::Ok, 1.0));
}
