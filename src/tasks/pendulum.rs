//! A pendulum whose motor is too weak to lift it in one swing.

use super::Task;
use crate::Model;

const DT: f64 = 0.05;

/// The dynamics of Gymnasium's Pendulum-v1, with its reward as a cost. The state is the angle (0
/// when upright) and its rate; the control is a torque from −2 to 2, held for 0.05 s.
pub fn pendulum() -> Model<2, 1> {
    Model::new(|[angle, spin], [torque], _| {
        let spin = (spin + DT * (15.0 * angle.sin() + 3.0 * torque)).clamp(-8.0, 8.0);
        [angle + DT * spin, spin]
    })
    .cost(|[angle, spin], [torque], _| {
        angle.wrap_angle().square() + 0.1 * spin.square() + 0.001 * torque.square()
    })
}

pub(super) const TASK: Task = Task {
    name: "pendulum",
    title: "Pendulum swing-up",
    states: &[("angle", "rad"), ("spin", "rad/s")],
    controls: &[("torque", "N m")],
    bounds: &[(-2.0, 2.0)],
    start: &[std::f64::consts::PI, 0.0],
    dt: DT,
    horizon: 20,
    cycles: 200,
    is_solved: |state| state[0].cos() > 0.98 && state[1].abs() < 1.0,
    scene: None,
    model: || Box::new(pendulum()),
};
