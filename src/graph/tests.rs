//! Rewriting a random graph keeps its values.

use std::f64::consts::TAU;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;

/// Traces some leaves and 30 random operations on them. The outputs are what `then` makes of all.
fn random_function(seed: u64, then: impl FnOnce(Vec<Expr>) -> Vec<Expr>) -> Function {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let trace = Trace::begin(Symbols::default());
    let p = declare(Role::Parameter, "p", Ok(Value::Numbers(vec![-1.7]))).number(0);
    let [x, y, step, a, b] =
        [Op::Argument(0), Op::Argument(1), Op::Step, Op::Anchor(0, true), Op::Anchor(1, false)]
            .map(Expr::leaf);
    let mut values = vec![x, y, x + a, y + b, step, p];
    values.extend([0.0, 1.0, -1.0, 4.3].map(Expr::from));
    for _ in 0..30 {
        let [a, b, c] = [0; 3].map(|_| values[random.random_range(0..values.len())]);
        // The odd constants keep a value from landing on a jump, where rounding would decide.
        values.push(match random.random_range(0..20) {
            0..4 => a + b,
            4..8 => a - b,
            8 | 9 => a * b,
            10 if seed.is_multiple_of(2) => a / (b.abs() + 0.5),
            10 => [1.0 - a / p, a / p - 1.0, 1.0 + a / 4.3][random.random_range(0..3)],
            11 => -a,
            12 => a.min(b),
            13 if seed.is_multiple_of(3) => a.hypot(b),
            13 => a.max(b),
            14 => a.sin(),
            15 => a.cos(),
            16 => a.wrap_angle(),
            17 => (a + 0.123_456_7).rem_euclid(p),
            18 => a.lt(b + 0.123_456_7).select(b, c),
            _ => (a + 0.123_456_7).le(b).select(c + 9.0, a + p),
        });
    }
    trace.finish(then(values)).unwrap()
}

fn evaluate(graph: &Graph, roots: &[Id], symbols: &Symbols) -> Vec<f64> {
    let mut interpreter = Interpreter::new(graph, roots.iter().copied());
    interpreter.set_anchors(&[TAU, -8.0]);
    interpreter.prepare(symbols.scope());
    interpreter.evaluate(symbols.scope(), 3, &[0.83, -1.21]);
    roots.iter().map(|&root| interpreter[root]).collect()
}

/// Each of 30 operations rounds by 1e-16 of the largest value, which a later one may multiply.
fn assert_same(found: &[f64], expected: &[f64], seed: u64) {
    let largest = expected.iter().fold(1.0, |largest, value| value.abs().max(largest));
    for (a, b) in found.iter().zip(expected) {
        assert!((a - b).abs() <= 1e-14 * largest * largest, "{a} is not {b} with seed {seed}");
    }
}

#[test]
fn simplifying_keeps_each_value() {
    for seed in 0..5000 {
        let Function { graph, symbols, outputs } = random_function(seed, |values| values);
        let (simple, roots) = simplify(&graph, &outputs);
        assert_same(
            &evaluate(&simple, &roots, &symbols),
            &evaluate(&graph, &outputs, &symbols),
            seed,
        );
    }
}

#[test]
fn each_rule_leaves_the_fewest_operations_for_a_path() {
    /// A function of two values that vary by path, two that do not, and an anchor of whole turns.
    type Rule = fn([Expr; 2], [Expr; 2], Expr) -> Expr;
    let rules: [(&str, Rule, usize); 12] = [
        ("identities", |[x, _], _, _| ((x + 0.0) * 1.0 / 1.0).min(f64::INFINITY), 0),
        ("a product with zero", |[x, y], _, _| x + y.sin() * 0.0, 0),
        ("shared terms", |[x, _], [p, q], _| x + p - q + 2.0, 1),
        ("shared factors", |[x, _], [p, q], _| p * x / q * 3.0, 1),
        ("either order", |[x, y], _, _| (x + y).max(y + x), 1),
        ("two signs", |[x, y], _, _| -x * -y, 1),
        ("a sign in a sum", |[x, y], _, _| x - -y, 1),
        ("a sign in a factor", |[x, _], [p, _], _| -(x * p), 1),
        ("an even function", |[x, _], _, _| (-x).cos(), 1),
        ("an anchor and a goal", |[x, y], [p, _], anchor| x + anchor + y - p, 2),
        ("anchors that cancel", |[x, y], _, anchor| (x + anchor) - (y + anchor), 1),
        ("whole turns", |[x, _], _, anchor| (x + anchor).sin(), 1),
    ];
    for (name, rule, expected) in rules {
        let trace = Trace::begin(Symbols::default());
        let shared = declare(Role::Parameter, "p", Ok(Value::Numbers(vec![-1.7, 0.6])));
        let varying = [0, 1].map(|index| Expr::leaf(Op::Argument(index)));
        let anchor = Expr::leaf(Op::Anchor(0, true));
        let value = rule(varying, [0, 1].map(|index| shared.number(index)), anchor);
        let Function { graph, outputs, .. } = trace.finish([value]).unwrap();
        let (simple, roots) = simplify(&graph, &outputs);
        let is_work = |&id: &Id| simple.varies_by_path(id) && !simple[id].args.is_empty();
        assert_eq!(simple.live(roots).into_iter().filter(is_work).count(), expected, "{name}");
    }
}

#[test]
fn an_addend_is_shared_and_adds_up() {
    let mut found = 0;
    for seed in 0..5000 {
        let Function { graph, symbols, outputs } = random_function(seed, |values| {
            let (rests, addends): (Vec<_>, Vec<_>) =
                values.iter().copied().map(split_addend).unzip();
            [values, rests, addends].concat()
        });
        let all = evaluate(&graph, &outputs, &symbols);
        let count = outputs.len() / 3;
        let sums: Vec<_> = (count..2 * count).map(|i| all[i] + all[i + count]).collect();
        assert_same(&sums, &all[..count], seed);
        assert!(!outputs[2 * count..].iter().any(|&id| graph.varies_by_path(id)));
        found += (0..count)
            .filter(|&i| graph.varies_by_path(outputs[i]) && all[i + 2 * count] != 0.0)
            .count();
    }
    assert!(found > 2000, "{found}");
}

#[test]
fn each_slope_agrees_with_a_difference() {
    let functions: [fn(Expr, Expr) -> Expr; 15] = [
        |x, y| (x * y).ln_1p(),
        |x, y| (x * y).exp_m1(),
        |x, y| (x - y).log2(),
        |x, y| (x - y).log10(),
        |x, y| (x * y).cbrt(),
        |x, y| (x * y).sigmoid(),
        |x, y| (x * y).asinh(),
        |x, y| (x - y).acosh(),
        |x, y| (x * y).atanh(),
        |x, y| x.hypot(y),
        |x, y| x.copysign(y),
        |x, y| y.modulo(x),
        |x, y| x.powf(y),
        |x, y| x.atan2(y),
        |x, y| x.ln_add_exp(y),
    ];
    let (point, direction, step) = ([0.43, -1.21], [0.6, -0.8], 1e-5);
    for (index, function) in functions.into_iter().enumerate() {
        let function = Function::trace(2, |x| vec![function(x[0], x[1])]).unwrap();
        let slope = Function::trace(2, |x| {
            let all = tangents(&function.graph, &function.replay(x), &direction.map(Expr::from));
            vec![all[function.outputs[0].index()]]
        });
        let moved = |by: f64| function.evaluate(&[0, 1].map(|i| point[i] + by * direction[i]));
        let difference = (moved(step).unwrap()[0] - moved(-step).unwrap()[0]) / (2.0 * step);
        let slope = slope.unwrap().evaluate(&point).unwrap()[0];
        // A central difference is off by step² times a sixth of the third derivative.
        assert!((slope - difference).abs() < 1e-8, "function {index}: {slope}, not {difference}");
    }
}
