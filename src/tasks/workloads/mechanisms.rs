//! The benchmark's large graphs. `benches/peers/workloads.py` has the same ones for the peers.

use std::array::from_fn;

use crate::tasks::arm::{THICKNESS, joints, link_ends};
use crate::{Expr, Model, Vector};

const DT: f64 = 0.02;
/// The centre and the radius of each.
const OBSTACLES: [([f64; 3], f64); 4] = [
    ([0.4, 0.0, 0.9], 0.15),
    ([0.3, 0.3, 0.6], 0.1),
    ([0.5, -0.3, 0.7], 0.12),
    ([0.0, 0.4, 1.0], 0.1),
];

/// Seven joints, with a collision sphere on each link.
pub fn arm() -> Model<14, 7> {
    joints().arrival_cost(|x, _| {
        let (ends, mut cost) = (link_ends(&x), Expr::ZERO);
        for (end, rate) in ends.into_iter().zip(&x[7..]) {
            for (centre, radius) in OBSTACLES {
                let depth = radius + THICKNESS - (end - Vector::new(centre)).norm();
                cost += 500.0 * depth.max(0.0).square();
            }
            cost += 0.05 * rate.square();
        }
        cost + 10.0 * (ends[6] - Vector::new([0.6, 0.2, 0.5])).norm_squared()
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
