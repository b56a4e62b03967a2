//! The benchmark's vehicles. `benches/peers/workloads.py` has the same ones for the peers.

use crate::{Activation, Expr, Grid, Model, Network, Outside, Result, Vector};

const DT: f64 = 0.02;

/// The task of the MPPI-Generic benchmark (Vlahov et al., 2024): two wheels among three blocks.
pub fn diffdrive() -> Result<Model<3, 2>> {
    let mut cells = vec![0.0; 110 * 110];
    for (column, row, side) in [(80, 80, 4), (40, 60, 5), (60, 50, 3)] {
        (row..row + side).for_each(|row| cells[row * 110 + column..][..side].fill(250.0));
    }
    let map = Grid::new("obstacles", [110, 110], cells, Outside::Edge)?.resolution(0.1);
    let model = Model::new(|[x, y, yaw], [right, left], _| {
        let travel = 0.01 * (right + left);
        [x + travel * yaw.cos(), y + travel * yaw.sin(), yaw + 0.02 * (right - left)]
    });
    Ok(model.arrival_cost(|[x, y, yaw], _| {
        let margin = 0.1 - (253.0 / map.at([x, y]).clamp(1.0, 253.0)).ln();
        5.0 * (x - 10.0).hypot(y - 10.0)
            + 5.0 * yaw.wrap_angle().abs()
            + 20.0 * margin.clamp(0.0, 0.1)
    }))
}

/// A quadrotor that flies to a point.
pub fn quadrotor() -> Model<13, 4> {
    crate::tasks::quadrotor::body().arrival_cost(
        |[px, py, pz, vx, vy, vz, _, qx, qy, qz, wx, wy, wz], _| {
            let squared = |entries| Vector::<3>(entries).norm_squared();
            10.0 * squared([px - 2.0, py - 1.0, pz - 1.0])
                + squared([vx, vy, vz])
                + 5.0 * squared([qx, qy, qz])
                + 0.1 * squared([wx, wy, wz])
        },
    )
}

/// The cost of leaving a circle of radius 20 m about (25, 25), or a speed of 6 m/s along it.
fn ring_track_cost() -> Result<impl Fn(&[Expr]) -> Expr> {
    let centre = |cell: usize| (cell as f64 + 0.5) * 0.05 - 25.0;
    let off_line = |i: usize| (centre(i % 1000).powi(2) + centre(i / 1000).powi(2)).sqrt() - 20.0;
    let cells = (0..1_000_000).map(|i| off_line(i).abs().min(3.0) as f32).collect();
    let map = Grid::new("track", [1000, 1000], cells, Outside::Edge)?.resolution(0.05);
    Ok(move |x: &[Expr]| {
        20.0 * map.at([x[0], x[1]]).square() + (x[3] - 6.0).square() + x[4].square()
    })
}

/// The next position and heading of a car with these velocities in its own frame.
fn travel([x, y, yaw, ahead, aside, spin]: [Expr; 6]) -> [Expr; 3] {
    let (sin, cos) = yaw.sin_cos();
    [x + DT * (ahead * cos - aside * sin), y + DT * (ahead * sin + aside * cos), yaw + DT * spin]
}

/// A single-track car with Pacejka tyres. The controls are acceleration and steering.
pub fn racecar() -> Result<Model<6, 2>> {
    let model = Model::new(|state @ [_, _, _, ahead, aside, spin], [throttle, steer], _| {
        let speed = ahead.clamp(1.0, 100.0);
        let tyre = |slip: Expr| 5.0 * (1.4 * slip.atan()).sin();
        let front = tyre(4.0 * (steer - ((aside + 0.16 * spin) / speed).atan()));
        let rear = tyre(-5.0 * ((aside - 0.17 * spin) / speed).atan());
        let ([x, y, yaw], across) = (travel(state), front * steer.cos());
        [
            x,
            y,
            yaw,
            ahead + DT * (throttle - front * steer.sin() + aside * spin),
            aside + DT * (rear + across - ahead * spin),
            spin + DT * 40.0 * (0.16 * across - 0.17 * rear),
        ]
    });
    let cost = ring_track_cost()?;
    Ok(model.arrival_cost(|state, _| cost(&state)))
}

/// A car whose accelerations come from a tanh network with made-up weights.
pub fn learned_car(hidden: &[usize]) -> Result<Model<7, 2>> {
    let widths = [&[6], hidden, &[4]].concat();
    let layer = |pair: &[usize]| -> (Vec<f32>, Vec<f32>) {
        let (inputs, outputs) = (pair[0] as f64, pair[1] as f64);
        let weight = |i: f64| (0.7 * i * i + outputs).sin() / inputs.sqrt();
        let weights = (0..pair[0] * pair[1]).map(|i| weight(i as f64) as f32).collect();
        (weights, (0..pair[1]).map(|i| (0.1 * (i as f64).cos()) as f32).collect())
    };
    let layers: Vec<_> = widths.windows(2).map(layer).collect();
    let network = Network::<6, 4>::new("dynamics", &layers, Activation::Tanh)?;
    let model = Model::new(|[x, y, yaw, ahead, aside, spin, roll], [throttle, steer], _| {
        let rate = network.apply([0.2 * ahead, aside, spin, roll, throttle, steer]);
        let [x, y, yaw] = travel([x, y, yaw, ahead, aside, spin]);
        [
            x,
            y,
            yaw,
            ahead + DT * rate[0],
            aside + DT * rate[1],
            spin + DT * rate[2],
            roll + DT * rate[3],
        ]
    });
    let cost = ring_track_cost()?;
    Ok(model.arrival_cost(|state, _| cost(&state)))
}
