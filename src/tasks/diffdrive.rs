//! A round robot on two wheels, among discs.

use super::{Scene, Task, circle};
use crate::{Expr, Model};

const DT: f64 = 0.05;
const RADIUS: f64 = 0.22;
const GOAL: [f64; 2] = [5.0, 0.0];
/// The centre and the radius of each.
const DISCS: [([f64; 2], f64); 6] = [
    ([1.2, 0.0], 0.3),
    ([2.2, 0.9], 0.35),
    ([2.3, -0.8], 0.35),
    ([3.2, 0.1], 0.3),
    ([4.1, 0.9], 0.25),
    ([4.0, -0.8], 0.3),
];

fn clearance([x, y, _]: [Expr; 3]) -> Expr {
    let from = |([cx, cy], radius): ([f64; 2], f64)| (x - cx).hypot(y - cy) - (radius + RADIUS);
    DISCS.into_iter().map(from).fold(f64::INFINITY.into(), Expr::min)
}

fn model() -> Model<3, 2> {
    Model::new(|[x, y, yaw], [speed, turn], _| {
        [x + DT * speed * yaw.cos(), y + DT * speed * yaw.sin(), yaw + DT * turn]
    })
    .cost(|_, [_, turn], _| [("turning", 0.05 * turn.square())])
    .arrival_cost(|state @ [x, y, _], _| {
        let nearness = (0.15 - clearance(state)).max(0.0);
        [("goal", (x - GOAL[0]).hypot(y - GOAL[1])), ("nearness", 20.0 * nearness.square())]
    })
    .constraints(|state, _| [("discs", clearance(state))])
}

pub(super) const TASK: Task = Task {
    name: "diffdrive",
    title: "A differential drive among obstacles",
    states: &[("x", "m"), ("y", "m"), ("yaw", "rad")],
    controls: &[("speed", "m/s"), ("turn", "rad/s")],
    bounds: &[(-0.35, 0.5), (-1.9, 1.9)],
    start: &[0.0; 3],
    dt: DT,
    horizon: 56,
    cycles: 360,
    is_solved: |state| (state[0] - GOAL[0]).hypot(state[1] - GOAL[1]) < 0.1,
    scene: Some(Scene {
        axes: ["x", "y"],
        obstacles: || DISCS.map(|(centre, radius)| circle(centre, radius)).into(),
        body: |state| [circle([state[0], state[1]], RADIUS), vec![[state[0], state[1]]]].concat(),
    }),
    model: || Box::new(model()),
};
