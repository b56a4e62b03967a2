//! The default settings, in closed loop. `benches/defaults.rs` compares them with tuned MPPI.

use pathsum::tasks::{TASKS, pendulum};
use pathsum::{Backend, Controller};

use super::{drive, plant};
use crate::oracle_problems::numbers;

on_cpu_and_gpu!(every_task_is_solved);

fn every_task_is_solved(backend: Backend) {
    for task in TASKS {
        let (mut controller, mut plant) = task.set_up(backend.clone(), 0).unwrap();
        drive(&mut controller, &mut plant, task.cycles);
        assert!(
            (task.is_solved)(plant.state()) && plant.breaches() == 0,
            "{}: {:?}",
            task.name,
            plant.state()
        );
    }
}

#[test]
fn the_pendulum_of_gymnasium_returns_minus_135_or_better() {
    let starts: serde_json::Value =
        serde_json::from_str(include_str!("../../oracles/pendulum_starts.json")).unwrap();
    let builder =
        Controller::builder(&pendulum()).dt(0.05).horizon(20).bounds([-2.0..=2.0]).samples(256);
    let mut total = 0.0;
    for (seed, &start) in (0..).zip(numbers(&starts["starts"]).as_chunks().0) {
        let mut plant = plant(&pendulum(), start);
        drive(&mut builder.clone().seed(seed).build().unwrap(), &mut plant, 200);
        total -= plant.cost();
    }
    println!("mean return: {:.2}", total / 50.0);
    assert!(total / 50.0 >= -135.0, "{}", total / 50.0);
}
