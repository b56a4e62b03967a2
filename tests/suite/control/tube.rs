//! The tube.

use pathsum::{Backend, Controller, ControllerBuilder, Model, Simulator, Status};

use super::{DT, plant};
use crate::support::assert_close;

on_cpu_and_gpu!(a_tube_holds_the_state_near_the_nominal_one, a_tube_gives_way_to_the_real_state);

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
    let plain = offset_under_a_push(builder.clone());
    // The nominal cart rests at 0, so the feedback alone balances the push.
    let stiff = offset_under_a_push(builder.clone().tube([0.5, 1.0]).tube_gain([[-25.0, -9.0]]));
    let measured = offset_under_a_push(builder.tube([1.0, 2.0]));
    println!(
        "offsets: {plain:.3} plain, {stiff:.3} with a stiff tube, {measured:.3} with a measured gain"
    );
    assert_close("a stiff tube's offset", stiff, 1.0 / 25.0, 0.02);
    assert!(plain > 0.2 && (0.0..0.7).contains(&measured));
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
