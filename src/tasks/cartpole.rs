//! A pole hinged on a cart.

use super::Task;
use crate::Model;

const DT: f64 = 0.02;

/// A 1 kg cart with 0.1 kg on a pole of 0.5 m, in steps of 0.02 s. The state is the position, the
/// angle (0 when the pole hangs) and their rates; the control is the force on the cart. The cost is
/// least with the pole upright over the origin.
pub fn cartpole() -> Model<4, 1> {
    Model::new(|[position, angle, speed, spin], [force], _| {
        let (sin, cos) = angle.sin_cos();
        let mass = 1.0 + 0.1 * sin * sin;
        let push = (force + 0.1 * sin * (0.5 * spin * spin + 9.81 * cos)) / mass;
        let twist = -2.0 * (force * cos + 0.05 * spin * spin * cos * sin + 10.791 * sin) / mass;
        [position + DT * speed, angle + DT * spin, speed + DT * push, spin + DT * twist]
    })
    .arrival_cost(|[position, angle, speed, spin], _| {
        position.square()
            + 50.0 * (1.0 + angle.cos()).square()
            + 0.1 * (speed.square() + spin.square())
    })
}

/// On a rail, and with a cost that still tells a slight lean from none.
fn on_a_rail() -> Model<4, 1> {
    cartpole()
        .arrival_cost(|[position, angle, speed, spin], _| {
            [
                ("height", 50.0 * (1.0 + angle.cos())),
                ("position", 5.0 * position.square()),
                ("motion", 0.5 * speed.square() + 0.1 * spin.square()),
            ]
        })
        .constraints(|[position, ..], _| [("rail", 2.4 - position.abs())])
}

pub(super) const TASK: Task = Task {
    name: "cartpole",
    title: "Cart-pole swing-up",
    states: &[("position", "m"), ("angle", "rad"), ("speed", "m/s"), ("spin", "rad/s")],
    controls: &[("force", "N")],
    bounds: &[(-10.0, 10.0)],
    start: &[0.0; 4],
    dt: DT,
    horizon: 60,
    cycles: 400,
    is_solved: |state| state[1].cos() < -0.98 && state[3].abs() < 1.0,
    scene: None,
    model: || Box::new(on_a_rail()),
};
