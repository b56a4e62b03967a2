//! The controller, in closed loop and a cycle at a time.

mod agreement;
mod ask_tell;
mod defaults;
mod harm;
mod instances;
mod limits;
mod noise;
mod numbers;
mod oracles;
mod random_cycles;
mod risk;
mod selection;
mod settings;
mod time;
mod tube;
mod weights;

use pathsum::{Backend, Command, Controller, ControllerBuilder, Expr, Model, Sampling, Simulator};

const DT: f64 = 0.05;
const RADIUS: f64 = 0.22;
/// What f64 may add to a limit on a change.
const ROUNDING: f64 = 1e-12;

/// A differential drive. The controls are the speed and the turn rate.
fn wheels() -> Model<3, 2> {
    Model::new(|[x, y, yaw], [v, w], _| {
        [x + DT * v * yaw.cos(), y + DT * v * yaw.sin(), yaw + DT * w]
    })
}

fn distance(state: [Expr; 3], [x, y]: [f64; 2]) -> Expr {
    (state[0] - x).hypot(state[1] - y)
}

fn heading_for(goal: [f64; 2]) -> Model<3, 2> {
    wheels().arrival_cost(|state, _| distance(state, goal))
}

/// The usual settings for a ground robot.
fn robot<const N: usize>(model: &Model<N, 2>, backend: Backend) -> ControllerBuilder<N, 2> {
    (Controller::builder(model).dt(DT).horizon(56).samples(2000).backend(backend))
        .bounds([-0.35..=0.5, -1.9..=1.9])
        .noise([0.2, 0.4])
}

fn integrator() -> Model<1, 1> {
    Model::new(|[x], [u], _| [x + u])
}

/// Plain MPPI with one step of length 1, whose perturbation is a standard normal.
fn one_step<const N: usize, const M: usize>(
    model: &Model<N, M>,
    backend: Backend,
) -> ControllerBuilder<N, M> {
    Controller::builder(model)
        .dt(1.0)
        .horizon(1)
        .noise(1.0)
        .sampling(Sampling::white())
        .backend(backend)
}

/// Closes the loop, and returns each cycle's command with the state that it led to.
fn drive(
    controller: &mut Controller,
    plant: &mut Simulator,
    cycles: usize,
) -> Vec<(Command, Vec<f64>)> {
    let cycle = |_| {
        let command = controller.step(plant.state()).unwrap().clone();
        let state = plant.step(&command.control).unwrap().to_vec();
        (command, state)
    };
    (0..cycles).map(cycle).collect()
}

fn plant<const N: usize, const M: usize>(model: &Model<N, M>, start: [f64; N]) -> Simulator {
    Simulator::new(model, &start, DT).unwrap()
}

/// The largest change of one control along a sequence, from `before` on.
fn largest_change<'a>(
    controls: impl IntoIterator<Item = &'a Vec<f64>>,
    index: usize,
    mut before: f64,
) -> f64 {
    let change = |control: &Vec<f64>| {
        (control[index] - std::mem::replace(&mut before, control[index])).abs()
    };
    controls.into_iter().map(change).fold(0.0, f64::max)
}
