//! A quadrotor that flies through round gates in two walls.

use super::{Scene, Task};
use crate::{Expr, Model, Vector};

const DT: f64 = 0.02;
/// The centre of each gate, and then the goal.
const ROUTE: [[f64; 3]; 3] = [[3.0, 1.0, 0.5], [6.0, -1.0, 1.0], [9.0, 0.0, 0.5]];
/// A gate's radius and half its wall's thickness, for the quadrotor's centre.
const GATE: (f64, f64) = (0.35, 0.15);

/// A rigid body with a unit quaternion. The controls are extra thrust and three torques.
pub(super) fn body() -> Model<13, 4> {
    Model::new(
        |[px, py, pz, vx, vy, vz, qw, qx, qy, qz, wx, wy, wz], [thrust, roll, pitch, yaw], _| {
            let push = DT * (9.81 + thrust);
            let turned = Vector([
                qw - DT / 2.0 * (qx * wx + qy * wy + qz * wz),
                qx + DT / 2.0 * (qw * wx + qy * wz - qz * wy),
                qy + DT / 2.0 * (qw * wy + qz * wx - qx * wz),
                qz + DT / 2.0 * (qw * wz + qx * wy - qy * wx),
            ]);
            let unit = turned / turned.norm();
            [
                px + DT * vx,
                py + DT * vy,
                pz + DT * vz,
                vx + push * 2.0 * (qx * qz + qw * qy),
                vy + push * 2.0 * (qy * qz - qw * qx),
                vz + push * (1.0 - 2.0 * (qx * qx + qy * qy)) - DT * 9.81,
                unit[0],
                unit[1],
                unit[2],
                unit[3],
                wx + DT * (20.0 * roll - 0.8 * wy * wz),
                wy + DT * (20.0 * pitch + 0.8 * wx * wz),
                wz + DT * 10.0 * yaw,
            ]
        },
    )
}

/// The y and z, at some x, of the straight lines that join the start, the gates and the goal.
fn route_at(x: Expr) -> [Expr; 2] {
    let (mut from, mut point) = ([0.0; 3], [Expr::ZERO; 2]);
    for to in ROUTE {
        let share = ((x - from[0]) / (to[0] - from[0])).clamp(0.0, 1.0);
        point = [1, 2].map(|axis| point[axis - 1] + share * (to[axis] - from[axis]));
        from = to;
    }
    point
}

fn model() -> Model<13, 4> {
    body()
        .arrival_cost(|[x, y, z, vx, vy, vz, _, qx, qy, qz, wx, wy, wz], _| {
            let squared = |entries| Vector::<3>(entries).norm_squared();
            let [on_y, on_z] = route_at(x);
            [
                ("goal", 4.0 * (x - ROUTE[2][0]).hypot(0.5)),
                ("route", 20.0 * ((y - on_y).square() + (z - on_z).square())),
                ("motion", 0.2 * squared([vx, vy, vz]) + 0.1 * squared([wx, wy, wz])),
                ("tilt", 5.0 * squared([qx, qy, qz])),
            ]
        })
        .constraints(|[x, y, z, ..], _| {
            let margin = |[gx, gy, gz]: [f64; 3]| {
                ((x - gx).abs() - GATE.1).max(GATE.0 - (y - gy).hypot(z - gz))
            };
            [("first gate", margin(ROUTE[0])), ("second gate", margin(ROUTE[1]))]
        })
}

#[rustfmt::skip]
const STATES: &[(&str, &str)] = &[
    ("x", "m"), ("y", "m"), ("z", "m"), ("vx", "m/s"), ("vy", "m/s"), ("vz", "m/s"),
    ("qw", "quaternion"), ("qx", "quaternion"), ("qy", "quaternion"), ("qz", "quaternion"),
    ("wx", "rad/s"), ("wy", "rad/s"), ("wz", "rad/s"),
];

pub(super) const TASK: Task = Task {
    name: "quadrotor",
    title: "A quadrotor through gates",
    states: STATES,
    controls: &[("thrust", "m/s²"), ("roll", "torque"), ("pitch", "torque"), ("yaw", "torque")],
    bounds: &[(-9.81, 10.0), (-2.0, 2.0), (-2.0, 2.0), (-2.0, 2.0)],
    start: &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
    dt: DT,
    horizon: 50,
    cycles: 400,
    is_solved: |state| (0..3).all(|axis| (state[axis] - ROUTE[2][axis]).abs() < 0.3),
    scene: Some(Scene {
        axes: ["x", "y"],
        obstacles: || {
            let side =
                |[x, y, _]: [f64; 3], sign: f64| vec![[x, y + sign * GATE.0], [x, 2.5 * sign]];
            ROUTE[..2].iter().flat_map(|&gate| [side(gate, 1.0), side(gate, -1.0)]).collect()
        },
        body: |state| {
            let corners = [
                [0.15, 0.15],
                [-0.15, -0.15],
                [0.0, 0.0],
                [0.15, -0.15],
                [-0.15, 0.15],
                [0.0, 0.0],
            ];
            corners.map(|[x, y]| [state[0] + x, state[1] + y]).into()
        },
    }),
    model: || Box::new(model()),
};
