//! Swinging up a pole on a cart in closed loop, and then moving the cart while it balances.

use pathsum::{Controller, Model, Parameter, Simulator};
use pathsum_plot::Panel;

const DT: f64 = 0.02;

fn main() -> anyhow::Result<()> {
    // The built-in cart-pole, with a cost of our own: a goal that can move, and ends to the rail.
    let goal = Parameter::new("goal", 0.0);
    let model: Model<4, 1> = pathsum::tasks::cartpole()
        .arrival_cost(|[x, angle, speed, spin], _t| {
            let effort = 0.5 * speed.square() + 0.1 * spin.square();
            5.0 * (x - goal.get()).square() + 50.0 * (1.0 + angle.cos()) + effort
        })
        .constraints(|[x, ..], _t| 2.4 - x.abs());
    let builder = Controller::builder(&model).dt(DT).horizon(60).bounds([-10.0..=10.0]);
    let mut controller = builder.rate_limits([-200.0..=200.0]).build()?;

    let mut plant = Simulator::new(&model, &[0.0; 4], DT)?;
    let (mut position, mut height, mut force) = (vec![], vec![], vec![]);
    for cycle in 0..500 {
        if cycle == 250 {
            controller.data().set_parameter("goal", [1.0])?;
        }
        let (time, state) = (plant.time(), plant.state());
        let command = controller.step(state)?;
        position.push((time, state[0]));
        height.push((time, -state[1].cos()));
        force.push((time, command.control[0]));
        plant.step(&command.control)?;
    }

    let goals = [(0.0, 0.0), (5.0, 0.0), (5.0, 1.0), (10.0, 1.0)];
    let panels = [
        Panel::new("The pole's height", "time (s)", "share of its length").line("", height),
        Panel::new("The cart", "time (s)", "m").line("position", position).line("goal", goals),
        Panel::new("The command", "time (s)", "N").line("", force),
    ];
    pathsum_plot::save("swing_up.png", "Cart-pole swing-up", 3, &panels)?;
    println!("ran on {}, and wrote swing_up.png", controller.backend());
    Ok(())
}
