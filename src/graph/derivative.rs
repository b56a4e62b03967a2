//! Forward derivatives, and the test for when they cannot be trusted.

use super::{Activation, Binary, Condition, Dense, Expr, Graph, Id, Op, Replay, Unary, dot};

/// The rate of change of each replayed node, by index, when the arguments change at `rates`.
pub(crate) fn tangents(graph: &Graph, values: &Replay, rates: &[Expr]) -> Vec<Expr> {
    let mut tangents = vec![Expr::ZERO; graph.len()];
    for &id in &values.order {
        let node = &graph[id];
        let x: Vec<_> = node.args.iter().map(|&arg| values[arg]).collect();
        let dx: Vec<_> = node.args.iter().map(|arg| tangents[arg.index()]).collect();
        let y = values[id];
        tangents[id.index()] = match node.op {
            Op::Argument(index) => rates[index],
            _ if dx.iter().all(|rate| rate.is_zero()) => Expr::ZERO,
            Op::Unary(op) => dot(&[unary_slope(op, x[0], y)], &dx),
            Op::Binary(op) => binary_tangent(op, &x, &dx, y),
            Op::Select => Condition(x[0]).select(dx[1], dx[2]),
            Op::Lookup(_, format) if format.linear => {
                let slopes: Vec<_> = (0..x.len()).map(|axis| slope(node.op, &x, axis)).collect();
                dot(&slopes, &dx)
            }
            // This is the tangent before the activation; `Element` applies the rest.
            Op::Dense(symbol, dense) => {
                let linear = Dense { bias: false, activation: Activation::Identity, ..dense };
                Expr::apply(Op::Dense(symbol, linear), &dx)
            }
            Op::Element(index) => {
                activation_slope(graph, values, node.args[0], index) * Expr::apply(node.op, &dx)
            }
            _ => Expr::ZERO,
        };
    }
    tangents
}

fn unary_slope(op: Unary, x: Expr, y: Expr) -> Expr {
    match op {
        Unary::Neg => -Expr::ONE,
        Unary::Abs => x.signum(),
        Unary::Floor | Unary::Round | Unary::IsFinite => Expr::ZERO,
        // The length of a zero vector gets the slope 0, not 0/0.
        Unary::Sqrt => y.gt(0.0).select(0.5 / y, 0.0),
        Unary::Exp => y,
        Unary::Log => x.recip(),
        Unary::Sin => x.cos(),
        Unary::Cos => -x.sin(),
        Unary::Tanh => 1.0 - y.square(),
        Unary::Atan => (1.0 + x.square()).recip(),
    }
}

fn binary_tangent(op: Binary, x: &[Expr], dx: &[Expr], y: Expr) -> Expr {
    match op {
        Binary::Add => dx[0] + dx[1],
        Binary::Sub => dx[0] - dx[1],
        Binary::Mul => dot(&[x[1], x[0]], dx),
        Binary::Div => dot(&[Expr::ONE, -y], dx) / x[1],
        // At a tie, min and max follow different operands, so that min + max stays a + b.
        Binary::Min => x[0].lt(x[1]).select(dx[0], dx[1]),
        Binary::Max => x[0].lt(x[1]).select(dx[1], dx[0]),
        Binary::Less | Binary::LessOrEqual | Binary::Equal => Expr::ZERO,
    }
}

/// Linear interpolation is straight along each axis, so its slope is the rise across the cell.
fn slope(lookup: Op, coordinates: &[Expr], axis: usize) -> Expr {
    let at_side = |offset: f64| {
        let mut moved = coordinates.to_vec();
        moved[axis] = moved[axis].floor() + offset;
        Expr::apply(lookup, &moved)
    };
    at_side(1.0) - at_side(0.0)
}

fn activation_slope(graph: &Graph, values: &Replay, layer: Id, index: usize) -> Expr {
    let Op::Dense(symbol, dense) = graph[layer].op else { unreachable!("only layers are vectors") };
    let element = |vector| Expr::apply(Op::Element(index), &[vector]);
    let y = element(values[layer]);
    match dense.activation {
        Activation::Identity => Expr::ONE,
        Activation::Tanh => 1.0 - y.square(),
        Activation::Relu => y.gt(0.0).into(),
        Activation::Sigmoid => y * (1.0 - y),
        Activation::Silu => {
            let inputs: Vec<_> = graph[layer].args.iter().map(|&arg| values[arg]).collect();
            let gates = Op::Dense(symbol, Dense { activation: Activation::Sigmoid, ..dense });
            let gate = element(Expr::apply(gates, &inputs));
            gate + y * (1.0 - gate)
        }
    }
}

/// Whether a node can be discontinuous in an operand for which `moves` holds. The mean of a
/// derivative misses every jump, so such a node rules derivatives out.
pub(crate) fn can_jump(graph: &Graph, id: Id, moves: impl Fn(Id) -> bool) -> bool {
    let steps = match graph[id].op {
        Op::Unary(op) => matches!(op, Unary::Floor | Unary::Round | Unary::IsFinite),
        Op::Binary(op) => op.compares(),
        Op::Lookup(_, format) => !format.linear,
        _ => false,
    };
    steps && graph[id].args.iter().copied().any(moves)
}
