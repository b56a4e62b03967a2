//! The tube.

use pathsum::{Backend, Controller, ControllerBuilder, Model, Simulator, Status};

use super::{DT, plant};
use crate::support::assert_close;

on_cpu_and_gpu!(
    a_tube_holds_the_state_near_the_nominal_one,
    a_tube_adds_its_gain_times_the_error,
    a_measured_gain_is_the_controllers_own,
    a_tube_gives_way_to_the_real_state
);

fn cart() -> Model<2, 1> {
    Model::new(|[x, v], [u], _| [x + DT * v, v + DT * u])
        .cost(|[x, v], [u], _| 4.0 * x * x + v * v + 0.3 * u * u)
}

fn steering(model: &Model<2, 1>, backend: Backend) -> ControllerBuilder<2, 1> {
    Controller::builder(model).dt(DT).horizon(30).bounds([-8.0..=8.0]).backend(backend)
}

/// Pushes the cart with a steady force for ten seconds, and gives where it ends up on average.
fn offset_under_a_push(builder: ControllerBuilder<2, 1>) -> f64 {
    let (mut controller, mut cart) = (builder.build().unwrap(), plant(&cart(), [0.0; 2]));
    let mut cycle = |cart: &mut Simulator| {
        let command = controller.step(cart.state()).unwrap();
        assert!(command.status == Status::Ok && command.path[0] == cart.state());
        cart.step(&[command.control[0] + 1.0]).unwrap()[0]
    };
    (0..200).map(|_| cycle(&mut cart)).skip(100).sum::<f64>() / 100.0
}

fn a_tube_holds_the_state_near_the_nominal_one(backend: Backend) {
    let builder = steering(&cart(), backend);
    assert!(offset_under_a_push(builder.clone()) > 0.2);
    // The nominal cart rests at 0, so the feedback alone balances the push.
    let stiff = offset_under_a_push(builder.tube([0.5, 1.0]).tube_gain([[-25.0, -9.0]]));
    assert_close("a stiff tube's offset", stiff, 1.0 / 25.0, 0.02);
}

fn a_tube_adds_its_gain_times_the_error(backend: Backend) {
    let builder = steering(&cart(), backend).noise(0.0).tube([1.0, 1.0]).tube_gain([[-3.0, -2.0]]);
    let mut controller = builder.build().unwrap();
    controller.set_plan(&[[0.1]]).unwrap();
    let nominal = controller.step(&[0.0; 2]).unwrap().path[1].clone();
    let command = controller.step(&[nominal[0] + 0.25, nominal[1] + 0.5]).unwrap();
    assert_close("the command", command.control[0], 0.1 - 3.0 * 0.25 - 2.0 * 0.5, 1e-12);
    // The feedback is no part of the plan, so the nominal state goes on as if undisturbed.
    let nominal = [nominal[0] + DT * nominal[1], nominal[1] + DT * 0.1];
    assert_close("the next", controller.step(&nominal).unwrap().control[0], 0.1, 1e-12);
}

/// A tube's feedback is a running mean of what `gain_over` gives, over half of each radius. Its
/// nominal search is that of a controller with no tube whose plant follows the model.
fn a_measured_gain_is_the_controllers_own(backend: Backend) {
    let builder = steering(&cart(), backend);
    let mut tube = builder.clone().tube([1.0, 2.0]).build().unwrap();
    let mut undisturbed = builder.build().unwrap();
    tube.step(&[0.1, 0.0]).unwrap();
    let mut nominal = undisturbed.step(&[0.1, 0.0]).unwrap().path[1].clone();
    let (error, mut mean_gain) = ([0.4, 0.3], None);
    for _ in 0..5 {
        let sent = tube.step(&[nominal[0] + error[0], nominal[1] + error[1]]).unwrap().control[0];
        let command = undisturbed.step(&nominal).unwrap().clone();
        let gain = undisturbed.gain_over(&[0.5, 1.0]).unwrap().remove(0);
        let feedback = gain[0] * error[0] + gain[1] * error[1];
        let mean = mean_gain.get_or_insert(feedback);
        *mean += 0.1 * (feedback - *mean);
        assert!(*mean < -0.1, "the feedback must push back, but is {mean}");
        assert_close("the command", sent, command.control[0] + *mean, 1e-12);
        nominal.clone_from(&command.path[1]);
    }
}

fn a_tube_gives_way_to_the_real_state(backend: Backend) {
    // With no feedback at all, only leaving the nominal state behind can save the cart.
    let model = cart().constraints(|[x, _], _| 1.0 - x);
    for (radii, kick) in [([0.1, 0.1], [0.5, 0.0]), ([9.0, 9.0], [0.3, 1.0])] {
        let mut controller =
            steering(&model, backend.clone()).tube(radii).tube_gain([[0.0; 2]]).build().unwrap();
        (0..20).for_each(|_| _ = controller.step(&[0.0; 2]).unwrap());
        let command = controller.step(&kick).unwrap();
        assert!(command.status.is_feasible() && command.path.iter().all(|state| state[0] <= 1.0));
        assert!(command.plan[..10].iter().map(|u| u[0]).sum::<f64>() < -2.0, "{:?}", command.plan);
    }
}
