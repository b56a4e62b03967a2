//! Forward derivatives, and the test for when they cannot be trusted.

use std::f64::consts::{LOG2_E, LOG10_E};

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
        Unary::Abs => x.lt(0.0).select(-1.0, 1.0),
        Unary::Floor | Unary::Round | Unary::IsFinite => Expr::ZERO,
        // The length of a zero vector gets the slope 0, not 0/0.
        Unary::Sqrt => y.gt(0.0).select(0.5 / y, 0.0),
        Unary::Exp => y,
        Unary::Log => x.recip(),
        Unary::Sin => x.cos(),
        Unary::Cos => -x.sin(),
        Unary::Tanh => 1.0 - y.square(),
        Unary::Atan => (1.0 + x.square()).recip(),
        Unary::Log1p => (1.0 + x).recip(),
        Unary::Expm1 => x.exp(),
        Unary::Log2 => LOG2_E / x,
        Unary::Log10 => LOG10_E / x,
        Unary::Cbrt => y.eq(0.0).select(0.0, (3.0 * y.square()).recip()),
        Unary::Sigmoid => y * (-x).sigmoid(),
        Unary::Asinh => x.hypot(1.0).recip(),
        Unary::Acosh => y.gt(0.0).select(((x - 1.0) * (x + 1.0)).sqrt().recip(), 0.0),
        Unary::Atanh => ((1.0 - x) * (1.0 + x)).recip(),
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
        Binary::Hypot => y.gt(0.0).select(dot(x, dx) / y, 0.0),
        Binary::CopySign => dot(&[Expr::ONE.copysign(x[0]) * Expr::ONE.copysign(x[1])], &dx[..1]),
        Binary::Modulo => dot(&[Expr::ONE, ((y - x[0]) / x[1]).round_ties_even()], dx),
        Binary::Pow => {
            // At a base of 0 the slopes are taken as 0, as for a square root.
            let base = x[0].eq(0.0).select(1.0, x[0]);
            dot(&[x[1] * y / base, y * base.abs().ln()], dx)
        }
        Binary::Atan2 => {
            let length = x[0].hypot(x[1]);
            length.gt(0.0).select(dot(&[x[1] / length, -x[0] / length], dx) / length, 0.0)
        }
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
    let args = &graph[id].args[..];
    let operands = match graph[id].op {
        op if op.is_test() => args,
        Op::Unary(Unary::Floor | Unary::Round) | Op::Binary(Binary::Modulo | Binary::Atan2) => args,
        Op::Binary(Binary::CopySign) => &args[1..],
        // A root is continuous, but so steep at 0 that the mean of its slope has no error bar.
        Op::Unary(Unary::Cbrt) => args,
        Op::Binary(Binary::Pow) if graph.constant(args[1]).is_none_or(|power| power < 1.0) => {
            &args[..1]
        }
        Op::Lookup(_, format) if !format.linear => args,
        _ => &[],
    };
    operands.iter().copied().any(moves)
}
