//! The benchmark's large graphs. `benches/peers/workloads.py` has the same ones for the peers.

use std::array::from_fn;

use crate::{Expr, Model, Vector};

const DT: f64 = 0.02;
const LINKS: [f64; 7] = [0.34, 0.2, 0.2, 0.2, 0.2, 0.1, 0.1];
/// The centre and the radius of each.
const OBSTACLES: [([f64; 3], f64); 4] = [
    ([0.4, 0.0, 0.9], 0.15),
    ([0.3, 0.3, 0.6], 0.1),
    ([0.5, -0.3, 0.7], 0.12),
    ([0.0, 0.4, 1.0], 0.1),
];

/// Seven joints, alternately about the link and across it, with a collision sphere on each link.
/// The state is the angles and then their rates; the controls are their accelerations.
pub fn arm() -> Model<14, 7> {
    Model::new(|x: [Expr; 14], u: [Expr; 7], _| {
        from_fn(|i| x[i] + DT * if i < 7 { x[i + 7] } else { u[i - 7] })
    })
    .arrival_cost(|x, _| {
        let mut axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].map(Vector::new);
        let (mut tip, mut cost) = (Vector::new([0.0; 3]), Expr::ZERO);
        for (joint, length) in LINKS.into_iter().enumerate() {
            let ((sin, cos), (a, b)) = (x[joint].sin_cos(), [(0, 1), (2, 0)][joint % 2]);
            (axes[a], axes[b]) = (axes[a] * cos + axes[b] * sin, axes[b] * cos - axes[a] * sin);
            tip = tip + axes[2] * length;
            for (centre, radius) in OBSTACLES {
                cost +=
                    500.0 * (radius + 0.08 - (tip - Vector::new(centre)).norm()).max(0.0).square();
            }
            cost += 0.05 * x[joint + 7].square();
        }
        cost + 10.0 * (tip - Vector::new([0.6, 0.2, 0.5])).norm_squared()
    })
}

const PENDULUMS: usize = 80;

/// A row of pendulums joined by stiffening springs, driven at both ends: 2,000 operations a step.
/// The state is the angles and then their rates.
pub fn chain() -> Model<{ 2 * PENDULUMS }, 2> {
    Model::new(|x: [Expr; 2 * PENDULUMS], [first, last], _| {
        let (angles, rates) = x.split_at(PENDULUMS);
        let spring = |i: usize| {
            let stretch = angles[i + 1] - angles[i];
            stretch * (40.0 + 15.0 * stretch * stretch) + 0.3 * (rates[i + 1] - rates[i])
        };
        from_fn(|i| match i.checked_sub(PENDULUMS) {
            None => angles[i] + DT * rates[i],
            Some(i) => {
                let before = if i == 0 { -first } else { spring(i - 1) };
                let after = if i + 1 == PENDULUMS { last } else { spring(i) };
                rates[i]
                    + DT * (after
                        - before
                        - 9.81 * angles[i].sin()
                        - 0.2 * rates[i] * rates[i].abs())
            }
        })
    })
    .arrival_cost(|x, _| {
        (0..PENDULUMS)
            .map(|i| (x[i] - 0.3).square() + 0.1 * x[PENDULUMS + i].square())
            .sum::<Expr>()
    })
}
