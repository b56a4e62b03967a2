//! An arm of seven joints that reaches round a ball.

use std::array::from_fn;

use super::{Outline, Scene, Task, circle};
use crate::{Expr, Model, Vector};

const DT: f64 = 0.02;
const LINKS: [f64; 7] = [0.34, 0.2, 0.2, 0.2, 0.2, 0.1, 0.1];
/// The radius of the sphere at the end of each link.
pub(super) const THICKNESS: f64 = 0.08;
const BALL: ([f64; 3], f64) = ([0.6, 0.0, 0.8], 0.15);
const GOAL: [f64; 3] = [0.6, 0.0, 0.35];

/// The state is the angles and then their rates; the controls are their accelerations.
pub(super) fn joints() -> Model<14, 7> {
    Model::new(|x: [Expr; 14], u: [Expr; 7], _| {
        from_fn(|i| x[i] + DT * if i < 7 { x[i + 7] } else { u[i - 7] })
    })
}

/// Where each link ends. The joints turn alternately about the link and across it.
pub(super) fn link_ends(angles: &[Expr]) -> [Vector<3>; 7] {
    let mut axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(Vector::new);
    let mut tip = Vector::new([0.0; 3]);
    from_fn(|joint| {
        let (sin, cos) = angles[joint].sin_cos();
        let (a, b) = [(0, 1), (2, 0)][joint % 2];
        (axes[a], axes[b]) = (axes[a] * cos + axes[b] * sin, axes[b] * cos - axes[a] * sin);
        tip = tip + axes[2] * LINKS[joint];
        tip
    })
}

fn clearance(state: &[Expr]) -> Expr {
    let distances = link_ends(state).map(|end| (end - Vector::new(BALL.0)).norm_squared());
    distances.into_iter().fold(f64::INFINITY.into(), Expr::min).sqrt() - (BALL.1 + THICKNESS)
}

fn model() -> Model<14, 7> {
    joints()
        .arrival_cost(|x, _| {
            [
                ("goal", 10.0 * (link_ends(&x)[6] - Vector::new(GOAL)).norm()),
                ("nearness", 500.0 * (0.05 - clearance(&x)).max(0.0).square()),
                ("motion", 0.1 * x[7..].iter().map(|rate| rate.square()).sum::<Expr>()),
            ]
        })
        .constraints(|x, _| [("ball", clearance(&x))])
}

/// Arithmetic on constants is carried out at once, so the traced kinematics serve here too.
fn pose(state: &[f64]) -> [[f64; 3]; 7] {
    let angles: Vec<Expr> = state.iter().map(|&angle| angle.into()).collect();
    link_ends(&angles).map(|end| end.0.map(|coordinate| coordinate.constant().unwrap_or_default()))
}

fn front_view(state: &[f64]) -> Outline {
    [[0.0; 3]].into_iter().chain(pose(state)).map(|[_, y, z]| [y, z]).collect()
}

#[rustfmt::skip]
const STATES: &[(&str, &str)] = &[
    ("q1", "rad"), ("q2", "rad"), ("q3", "rad"), ("q4", "rad"), ("q5", "rad"), ("q6", "rad"), ("q7", "rad"),
    ("v1", "rad/s"), ("v2", "rad/s"), ("v3", "rad/s"), ("v4", "rad/s"), ("v5", "rad/s"), ("v6", "rad/s"), ("v7", "rad/s"),
];

#[rustfmt::skip]
const CONTROLS: &[(&str, &str)] = &[
    ("a1", "rad/s²"), ("a2", "rad/s²"), ("a3", "rad/s²"), ("a4", "rad/s²"), ("a5", "rad/s²"), ("a6", "rad/s²"), ("a7", "rad/s²"),
];

pub(super) const TASK: Task = Task {
    name: "arm",
    title: "A seven-joint arm reaches round a ball",
    states: STATES,
    controls: CONTROLS,
    bounds: &[(-8.0, 8.0); 7],
    start: &[0.0, 0.1, 0.0, 0.6, 0.0, 0.4, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    dt: DT,
    horizon: 50,
    cycles: 200,
    is_solved: |state| pose(state)[6].iter().zip(GOAL).all(|(at, goal)| (at - goal).abs() < 0.03),
    scene: Some(Scene {
        axes: ["y", "z"],
        obstacles: || vec![circle([BALL.0[1], BALL.0[2]], BALL.1)],
        body: front_view,
    }),
    model: || Box::new(model()),
};
