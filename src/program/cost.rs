//! Walls that need no arithmetic on infinity.

use crate::graph::{Binary, Condition, Expr, Function, Id, Op, Unary};

/// A cost as a finite part and a flag for +∞. Shader compilers may assume that infinity never
/// occurs, so a wall is best kept out of the arithmetic.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub finite: Expr,
    pub wall: Expr,
}

/// Whether a cost may be infinite other than by an infinite constant: by a barrier, or by data that
/// can be replaced.
pub(super) fn may_compute_infinity(function: &Function) -> bool {
    use Unary::{Atanh, Log, Log1p, Log2, Log10};
    let graph = &function.graph;
    let is_data = |&id: &Id| !graph.varies_by_path(id) && graph.constant(id).is_none();
    graph.live(function.outputs.iter().copied()).into_iter().any(|id| match graph[id].op {
        Op::Lookup(..) | Op::Unary(Log | Log1p | Log2 | Log10 | Atanh) => true,
        Op::Binary(Binary::Div) => graph.varies_by_path(graph[id].args[1]),
        Op::Select => graph[id].args[1..].iter().any(is_data),
        _ => false,
    })
}

impl Cost {
    /// Calls a cost function, following its infinite constants through choices, sums and positive
    /// constant factors. Any other infinity stays in the finite part, as IEEE arithmetic.
    pub fn call(function: &Function, arguments: &[Expr]) -> Vec<Self> {
        let (graph, values) = (&function.graph, function.replay(arguments));
        let mut costs = vec![Self::default(); graph.len()];
        for &id in &values.order {
            let args = &graph[id].args;
            let arg = |index: usize| costs[args[index].index()];
            let is_positive = |index| graph.constant(args[index]).is_some_and(|c| c > 0.0);
            let has_wall = (0..args.len()).any(|index| !arg(index).wall.is_zero());
            costs[id.index()] = match graph[id].op {
                _ if graph.constant(id) == Some(f64::INFINITY) => {
                    Self { finite: Expr::ZERO, wall: Expr::ONE }
                }
                Op::Select if has_wall => Self::select(Condition(values[args[0]]), arg(1), arg(2)),
                Op::Binary(Binary::Add) if has_wall => arg(0).plus(arg(1)),
                Op::Binary(Binary::Mul) if has_wall && is_positive(0) => {
                    arg(1).times(values[args[0]])
                }
                Op::Binary(Binary::Mul) if has_wall && is_positive(1) => {
                    arg(0).times(values[args[1]])
                }
                _ => Self { finite: values[id], wall: Expr::ZERO },
            };
        }
        function.outputs.iter().map(|id| costs[id.index()]).collect()
    }

    pub fn without_wall(finite: Expr) -> Self {
        Self { finite, wall: Expr::ZERO }
    }

    /// 1 at a wall, also at one that was left in the finite part, or where that is NaN.
    pub fn any_wall(self) -> Expr {
        (Condition(self.wall) | !self.finite.is_finite()).into()
    }

    pub fn select(condition: Condition, then: Self, otherwise: Self) -> Self {
        let choose = |a: Expr, b: Expr| {
            if a.is_zero() && b.is_zero() { a } else { condition.select(a, b) }
        };
        // Behind a wall, the finite part is never read.
        let finite = match [then, otherwise].map(|side| side.wall.constant() == Some(1.0)) {
            [true, _] => otherwise.finite,
            [_, true] => then.finite,
            _ => choose(then.finite, otherwise.finite),
        };
        Self { finite, wall: choose(then.wall, otherwise.wall) }
    }

    pub fn plus(self, other: Self) -> Self {
        let wall = if other.wall.is_zero() { self.wall } else { self.wall.max(other.wall) };
        let finite = if other.finite.is_zero() { self.finite } else { self.finite + other.finite };
        Self { finite, wall }
    }

    pub fn times(self, factor: Expr) -> Self {
        Self { finite: crate::graph::dot(&[self.finite], &[factor]), ..self }
    }

    /// Nothing where `condition` holds.
    pub fn unless(self, condition: Condition) -> Self {
        Self::select(condition, Self::default(), self)
    }

    /// `value` where there is no wall, and `at_wall` where there is.
    pub fn or_wall(self, value: Expr, at_wall: f64) -> Expr {
        Condition(self.wall).select(at_wall, value)
    }
}
