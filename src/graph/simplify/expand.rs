//! Writes the compound operations in terms of those that f32 hardware has.
//!
//! Only nodes that vary by path are expanded. The host computes the others in f64, with the
//! standard library. Each formula keeps the digits of a small result, and passes NaN on.

use std::f64::consts::{FRAC_PI_2, LOG2_E, LOG10_E, PI};

use crate::graph::{Binary, Expr, Function, Graph, Id, Op, Trace, Unary};

const LARGEST: f64 = f32::MAX as f64;

/// The graph without compound operations on the paths, or nothing if it needs no change.
pub(in crate::graph) fn expand(graph: &Graph, roots: &[Id]) -> Option<Function> {
    let live = graph.live(roots.iter().copied());
    let needs_change = |id: Id| {
        graph.varies_by_path(id) && (graph[id].op.is_compound() || has_huge_bound(graph, id))
    };
    if !live.iter().any(|&id| needs_change(id)) {
        return None;
    }
    let trace = Trace::begin_rewriting();
    let mut values = vec![Expr::ZERO; graph.len()];
    for id in live {
        let node = &graph[id];
        let args: Vec<_> = node.args.iter().map(|arg| values[arg.index()]).collect();
        values[id.index()] = match node.op {
            Op::Unary(Unary::Log)
                if graph[node.args[0]].op == Op::Unary(Unary::Sigmoid)
                    && graph.varies_by_path(id) =>
            {
                // The sigmoid itself would underflow at one end, and round to 1 at the other.
                let x = values[graph[node.args[0]].args[0].index()];
                -(-x).ln_add_exp(0.0)
            }
            Op::Unary(op) if needs_change(id) => unary(op, args[0]),
            Op::Binary(op) if needs_change(id) => binary(op, args[0], args[1]),
            op => Expr::apply(op, &args),
        };
    }
    let outputs = roots.iter().map(|root| values[root.index()]);
    Some(trace.finish(outputs).expect("rewriting checks nothing"))
}

/// Whether a node clamps to a finite constant that f32 would turn into infinity.
fn has_huge_bound(graph: &Graph, id: Id) -> bool {
    let is_huge = |&arg: &Id| graph.constant(arg).is_some_and(is_beyond_f32);
    matches!(graph[id].op, Op::Binary(Binary::Min | Binary::Max))
        && graph[id].args.iter().any(is_huge)
}

fn is_beyond_f32(value: f64) -> bool {
    value.is_finite() && value.abs() > LARGEST
}

fn unary(op: Unary, x: Expr) -> Expr {
    match op {
        Unary::Expm1 => (0.5 * x).tanh() * (x.exp() + 1.0),
        Unary::Log2 => x.ln() * LOG2_E,
        Unary::Log10 => x.ln() * LOG10_E,
        Unary::Cbrt => power_of_size(x.abs(), (1.0 / 3.0).into()).copysign(x),
        // A shader may assume that nothing overflows.
        Unary::Sigmoid => (1.0 + (-x).min(88.0).exp()).recip(),
        Unary::Asinh => asinh_of_size(x.abs()).copysign(x),
        Unary::Acosh => 2.0 * asinh_of_size((0.5 * (x - 1.0)).sqrt()),
        Unary::Atanh => 0.5 * (x.ln_1p() - (-x).ln_1p()),
        other => unreachable!("{other:?} is not compound"),
    }
}

fn binary(op: Binary, a: Expr, b: Expr) -> Expr {
    match op {
        Binary::Modulo => modulo(a, b),
        Binary::Pow => power(a, b),
        Binary::Atan2 => atan2(a, b),
        _ => {
            let fitted = |x: Expr| match x.constant() {
                Some(bound) if is_beyond_f32(bound) => LARGEST.copysign(bound).into(),
                _ => x,
            };
            fitted(a).binary(op, fitted(b))
        }
    }
}

/// ln(x + √(1 + x²)), for x ≥ 0, with the 1 taken out of the logarithm's argument.
fn asinh_of_size(x: Expr) -> Expr {
    let modest = x.min(1e18);
    (x + x * (modest / (1.0 + (1.0 + modest.square()).sqrt()))).ln_1p()
}

/// The nearest multiple is taken away first. That is exact for whole numbers, even if the quotient
/// is off by a rounding.
fn modulo(value: Expr, divisor: Expr) -> Expr {
    if divisor.constant().is_some_and(|size| size.is_normal() && size == size.log2().round().exp2())
    {
        // Dividing by a power of two does not round.
        return value - divisor * (value / divisor).floor();
    }
    let period = divisor.clamp(-LARGEST, LARGEST);
    let rest = value - period * (value / period).round_ties_even();
    let has_other_sign = (rest * Expr::ONE.copysign(divisor)).lt(0.0);
    has_other_sign.select(rest + divisor, rest)
}

/// A power of a base that is not negative. Shaders have no logarithm of 0, so 0 takes the limit.
fn power_of_size(base: Expr, exponent: Expr) -> Expr {
    let is_zero = base.eq(0.0);
    let limit = exponent.lt(0.0).select(f64::INFINITY, exponent.min(0.0));
    is_zero.select(limit, (exponent * is_zero.select(1.0, base).ln()).exp())
}

fn power(base: Expr, exponent: Expr) -> Expr {
    let is_signed = match base.constant() {
        Some(base) if base > 0.0 => Expr::ZERO.lt(0.0),
        _ => exponent.floor().eq(exponent) | base.eq(f64::NEG_INFINITY),
    };
    // Any other negative base stays negative, and gives NaN.
    let size = is_signed.select(base.abs(), base);
    let mut result = power_of_size(size, exponent);
    if exponent.constant().is_none_or(|exponent| !exponent.is_normal()) {
        result = (exponent.eq(0.0) | size.eq(1.0)).select(1.0, result);
    }
    let is_odd = (exponent - 2.0 * (0.5 * exponent).floor()).eq(1.0);
    (is_signed & is_odd).select(result.copysign(base), result)
}

fn atan2(y: Expr, x: Expr) -> Expr {
    let (across, along) = (y.abs(), x.abs());
    let (short, long) = (across.min(along), across.max(along));
    // Equal sides may both be 0, or both infinite.
    let angle = short.eq(long).select(long.gt(0.0), short / long).atan();
    let angle = along.lt(across).select(FRAC_PI_2 - angle, angle);
    Expr::ONE.copysign(x).lt(0.0).select(PI - angle, angle).copysign(y)
}
