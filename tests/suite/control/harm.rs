//! What is sent when no plan is feasible.

use std::ops::RangeInclusive;

use pathsum::{
    Backend, Controller, ControllerBuilder, Expr, Member, Model, Parameter, Risk, Sampling,
    Simulator, Status,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{DT, ROUNDING, drive, heading_for, plant, robot};
use crate::support::assert_close;

on_cpu_and_gpu!(
    it_does_as_well_as_full_effort_where_zero_is_unsafe,
    it_brakes_before_a_thin_wall_that_it_could_rush_through,
    a_wall_with_no_margin_is_met_as_late_as_can_be,
    a_control_that_cannot_help_goes_on_with_its_work,
    it_turns_back_before_a_second_constraint,
    a_tie_goes_to_zero,
    a_fallback_law_is_sent_unless_escapes_are_asked_for,
    the_worst_member_decides_under_the_worst_risk,
    with_no_finite_path_the_fallback_is_sent,
);

/// A plant whose first state must stay at or below zero, and whose first control can bring it back.
/// The other state and control are an axis that has nothing to do with that.
struct Unsafe {
    model: Model<3, 2>,
    start: [f64; 3],
    bounds: RangeInclusive<f64>,
    full_effort: f64,
}

impl Unsafe {
    fn random(kind: usize, random: &mut Xoshiro256PlusPlus) -> Self {
        let mut draw = |range| -> f64 { random.random_range::<f64, std::ops::Range<f64>>(range) };
        let (size, strength, drag) = (draw(0.1..50.0), draw(1.1..2.5), draw(0.0..0.5));
        type Push = fn(Expr, Expr, f64, f64) -> Expr;
        let (bounds, full_effort, push): (_, _, Push) = match kind {
            // Falling, as depth and speed under a thrust.
            0 => (0.0..=size, size, |v, u, strength, drag| 9.81 * (1.0 - strength * u) - drag * v),
            // Coasting down a slope, with a brake that is stronger than the motor.
            1 => (-size..=0.4 * size, -size, |v, u, strength, drag| {
                drag + 3.0 * strength * u - drag * v
            }),
            // Heating, through a coolant that lags.
            _ => (0.0..=size, size, |flow, u, strength, lag| {
                (4.0 * (1.0 - strength * u) - flow) / (0.2 + lag)
            }),
        };
        let (goal, effort) = (draw(-2.0..-0.5), draw(0.0..2.0));
        let model = Model::new(|[x, v, side], [u, w], _| {
            [x + DT * v, v + DT * push(v, u / size, strength, drag), side + DT * w]
        })
        .cost(|[x, v, side], [u, _], _| {
            (x - goal).square() + 0.1 * v * v + effort * (u / size).square() + (side - 1.0).square()
        })
        .constraints(|[x, ..], _| -x);
        Self { model, start: [draw(0.01..1.0), draw(0.0..4.0), 0.0], bounds, full_effort }
    }

    /// The highest violation, and the step from which there is none.
    fn outcome(path: impl IntoIterator<Item = f64>) -> (f64, usize) {
        let path: Vec<_> = path.into_iter().collect();
        let last = path.iter().rposition(|&x| x > 0.0).unwrap();
        (path.into_iter().fold(0.0, f64::max), last + 1)
    }
}

fn it_does_as_well_as_full_effort_where_zero_is_unsafe(backend: Backend) {
    const CYCLES: usize = 100;
    let plants = if matches!(backend, Backend::Cpu) { 90 } else { 6 };
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let (mut worst, mut latest, mut recoveries) = (0f64, 0, 0);
    for index in 0..plants {
        let own = Unsafe::random(index % 3, &mut random);
        let mut builder = (Controller::builder(&own.model).dt(DT).seed(index as u64))
            .horizon(random.random_range(15..60))
            .bounds([own.bounds.clone(), -1.0..=1.0])
            .backend(backend.clone());
        let (mut delay, mut rate) = (0.0, f64::INFINITY);
        match index / 3 % 3 {
            0 => {}
            1 => delay = 2.0 * DT,
            _ => rate = own.full_effort.abs() * random.random_range(2.0..8.0),
        }
        builder = builder.delays([delay, 0.0]).rate_limits([-rate..=rate, -9.0..=9.0]);
        let new_plant = || {
            let mut plant = plant(&own.model, own.start);
            plant.set_delays(&[delay, 0.0], &[0.0; 2]).unwrap();
            plant
        };

        // These plants are monotone, so nothing can do better than full effort from the start.
        let mut ideal = new_plant();
        let (least, soonest) = Unsafe::outcome((1..=CYCLES).map(|step| {
            let reach = rate * DT * step as f64;
            ideal.step(&[own.full_effort.clamp(-reach, reach), 0.0]).unwrap()[0]
        }));
        let run = drive(&mut builder.build().unwrap(), &mut new_plant(), CYCLES);
        assert_eq!(run[0].0.status, Status::Infeasible);
        let (peak, recovered) = Unsafe::outcome(run.iter().map(|(_, state)| state[0]));
        assert!(peak <= 1.1 * least, "plant {index}: {peak} against {least}");
        assert!(recovered <= soonest + 1, "plant {index}: step {recovered} against {soonest}");
        let side = run[CYCLES - 1].1[2];
        assert!((side - 1.0).abs() < 0.3, "plant {index} left its other axis at {side}");
        (worst, latest) = (worst.max(peak / least), latest.max(recovered.saturating_sub(soonest)));
        recoveries += usize::from(soonest < CYCLES);
    }
    assert!(recoveries > plants / 2);
    println!(
        "{recoveries} recover, at most {latest} steps late; the worst peak is {worst} of the least"
    );
}

fn car() -> Model<2, 1> {
    Model::new(|[x, v], [push], _| [x + DT * v, (v + DT * push).max(0.0)]).cost(|[x, _], _, _| -x)
}

fn driver(model: &Model<2, 1>, backend: Backend) -> ControllerBuilder<2, 1> {
    Controller::builder(model).dt(DT).horizon(60).bounds([-2.0..=6.0]).backend(backend)
}

fn it_brakes_before_a_thin_wall_that_it_could_rush_through(backend: Backend) {
    // From 2 m/s it stops at 1.05 m, which is 5 cm into a wall of 40.
    let model = car().constraints(|[x, _], _| (x - 1.2).abs() - 0.2);
    let run =
        drive(&mut driver(&model, backend).build().unwrap(), &mut plant(&model, [0.0, 2.0]), 40);
    assert!(run[..20].iter().all(|(command, _)| command.control == [-2.0]));
    assert_close("where it stops", run[39].1[0], 1.05, 1e-9);
}

fn a_wall_with_no_margin_is_met_as_late_as_can_be(backend: Backend) {
    let as_cost = car().arrival_cost(|[x, _], _| x.gt(2.0).select(f64::INFINITY, 0.0));
    for model in [car().constraints(|[x, _], _| x.le(2.0)), as_cost] {
        let mut controller = driver(&model, backend.clone()).build().unwrap();
        let mut braking = plant(&model, [0.0, 3.0]);
        let latest = (0..60).position(|_| braking.step(&[-2.0]).unwrap()[0] > 2.0);
        let mut state = [0.0, 3.0];
        let met = (0..60).position(|_| {
            let command = controller.step(&state).unwrap();
            assert_eq!(command.status, Status::Infeasible);
            state = command.path[1][..].try_into().unwrap();
            state[0] > 2.0
        });
        assert!(met == latest && met.is_some(), "{met:?} against {latest:?}");
    }
}

fn a_control_that_cannot_help_goes_on_with_its_work(backend: Backend) {
    let drone = Model::new(|[x, v, z, climb], [push, lift], _| {
        [x + DT * v, v + DT * push, z + DT * climb, climb + DT * (lift - 9.81)]
    })
    .cost(|[x, v, z, climb], _, _| (x + 1.0).square() + z * z + 0.1 * (v * v + climb * climb))
    .constraints(|[x, ..], _| -x);
    let builder = Controller::builder(&drone).dt(DT).horizon(30).bounds([-1.0..=1.0, 0.0..=20.0]);
    let mut controller = builder.backend(backend).build().unwrap();
    controller.set_plan(&[[0.0, 9.81]]).unwrap();
    let run = drive(&mut controller, &mut plant(&drone, [0.5, 1.5, 0.0, 0.0]), 60);
    assert!(run.iter().all(|(command, _)| command.status == Status::Infeasible));
    assert!(run[..30].iter().all(|(command, _)| command.control[0] == -1.0));
    // With no lift it would fall 44 m.
    assert!(run.iter().all(|(_, state)| state[2].abs() < 0.5), "{:?}", run[59].1);
}

fn it_turns_back_before_a_second_constraint(backend: Backend) {
    let lift = Model::new(|[z, v], [u], _| [z + DT * v, v + DT * (u - 9.81)])
        .constraints(|[z, _], _| [("floor", z), ("ceiling", 0.5 - z)]);
    let builder = Controller::builder(&lift).dt(DT).horizon(40).bounds([0.0..=25.0]);
    let mut controller = builder.backend(backend).build().unwrap();
    let run = drive(&mut controller, &mut plant(&lift, [-0.1, -1.0]), 80);
    let mut ideal = plant(&lift, [-0.1, -1.0]);
    let lowest = (0..10).map(|_| ideal.step(&[25.0]).unwrap()[0]).fold(0.0, f64::min);
    assert!(run.iter().all(|(_, state)| (1.1 * lowest..=0.5).contains(&state[0])));
    assert!(run[30..].iter().all(|(_, state)| state[0] >= 0.0));
}

fn a_tie_goes_to_zero(backend: Backend) {
    let model = heading_for([9.0, 0.0]).constraints(|_, t| t - 100.0);
    let command = robot(&model, backend).build().unwrap().step(&[0.0; 3]).unwrap().clone();
    assert_eq!((command.status, command.control), (Status::Infeasible, vec![0.0; 2]));
}

fn a_fallback_law_is_sent_unless_escapes_are_asked_for(backend: Backend) {
    let model = heading_for([9.0, 0.0]).constraints(|[x, ..], _| -0.1 - x);
    let plain = robot(&model, backend);
    let with_law = plain.clone().fallback(|_, _| [0.0, 0.25]);
    for (builder, expected) in [
        (plain.clone(), None),
        (plain.escapes(false), Some([0.0, 0.0])),
        (with_law.clone(), Some([0.0, 0.25])),
        (with_law.escapes(true), None),
    ] {
        let run = drive(&mut builder.build().unwrap(), &mut plant(&model, [0.0; 3]), 30);
        assert_eq!(run[0].0.status, Status::Infeasible);
        match expected {
            Some(law) => assert!(run.iter().all(|(command, _)| command.control == law)),
            None => assert!(run[0].0.control[0] == -0.35 && run[29].0.status.is_feasible()),
        }
    }
}

fn the_worst_member_decides_under_the_worst_risk(backend: Backend) {
    // The model itself is safe at rest, but one member drifts out whatever is done.
    let wind = Parameter::new("wind", 0.0);
    let model = Model::new(|[x], [u], _| [x + DT * (u + wind.get())]).constraints(|[x], _| 0.1 - x);
    let members = [Member::default(), Member::default().parameter("wind", [1.5])];
    for sampling in [Sampling::default(), Sampling::white()] {
        let builder = Controller::builder(&model).dt(DT).horizon(20).bounds([-1.0..=1.0]);
        let builder = builder.sampling(sampling).ensemble(&members, Risk::Worst);
        let mut controller = builder.backend(backend.clone()).build().unwrap();
        let command = controller.step(&[0.0]).unwrap();
        assert_eq!((command.status, command.control[0]), (Status::Infeasible, -1.0));
        assert!(command.violations[0].1 > 0.0);
    }
}

fn with_no_finite_path_the_fallback_is_sent(backend: Backend) {
    let model = Model::new(|[x], [u], _| [(x - 10.0 + u).ln()]).constraints(|[x], _| x);
    let builder = Controller::builder(&model).dt(DT).horizon(5).bounds([0.5..=1.0]);
    let mut controller = builder.backend(backend).build().unwrap();
    let command = controller.step(&[0.0]).unwrap();
    assert_eq!(command.status, Status::Infeasible);
    assert_close("zero, within the bounds", command.control[0], 0.5, ROUNDING);
    assert!(Simulator::new(&model, &[0.0], DT).unwrap().step(&command.control).is_err());
}

#[test]
fn a_control_that_changes_neither_harm_nor_cost_goes_to_zero() {
    let model = Model::new(|[x], [push, _], _| [x + DT * push]).constraints(|[x], _| -x);
    let builder = Controller::builder(&model).dt(DT).horizon(5).bounds([-1.0..=1.0, -1.0..=1.0]);
    let mut controller = builder.backend(Backend::Cpu).build().unwrap();
    controller.set_plan(&[[0.0, 0.7]]).unwrap();
    assert_eq!(controller.step(&[9.0]).unwrap().control, [-1.0, 0.0]);
}
