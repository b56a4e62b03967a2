//! A car that must back away from a hill to get up it.

use super::Task;
use crate::Model;

const GOAL: f64 = 0.45;

/// The dynamics of Gymnasium's MountainCarContinuous-v0. Time and effort cost until the goal.
fn model() -> Model<2, 1> {
    Model::new(|[x, speed], [push], _| {
        let speed = (speed + 0.0015 * push - 0.0025 * (3.0 * x).cos()).clamp(-0.07, 0.07);
        let x = (x + speed).clamp(-1.2, 0.6);
        [x, x.le(-1.2).select(speed.max(0.0), speed)]
    })
    .cost(|_, [push], _| [("time", 0.1.into()), ("effort", 0.1 * push.square())])
    .terminal(|[x, _]| [("distance", 20.0 * (GOAL - x).max(0.0))])
    .ends_when(|[x, _], _| x.ge(GOAL))
}

pub(super) const TASK: Task = Task {
    name: "mountain-car",
    title: "Mountain car",
    states: &[("position", "m"), ("speed", "m/step")],
    controls: &[("push", "share of the most")],
    bounds: &[(-1.0, 1.0)],
    start: &[-0.5, 0.0],
    dt: 0.05,
    horizon: 100,
    cycles: 200,
    is_solved: |state| state[0] >= GOAL,
    scene: None,
    model: || Box::new(model()),
};
