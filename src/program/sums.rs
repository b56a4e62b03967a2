//! Sums along a path that stay accurate in f32, and walls that need no arithmetic on infinity.

use crate::graph::{Binary, Condition, Expr, Function, Op};

/// A plain f32 sum of 100,000 equal terms is off by 0.07%; one in blocks of this size, by 0.0003%.
const BLOCK: usize = 256;

/// Hands out a Program's carried values.
pub(super) struct Carried {
    first_argument: usize,
    steps: usize,
    pub next: Vec<Expr>,
}

impl Carried {
    pub fn new(first_argument: usize, steps: usize) -> Self {
        Self { first_argument, steps, next: vec![] }
    }

    /// Adds a carried value that each step replaces by `update` of it, and returns it.
    pub fn carry(&mut self, update: impl FnOnce(Expr) -> Expr) -> Expr {
        let value = Expr::leaf(Op::Argument(self.first_argument + self.next.len()));
        self.next.push(update(value));
        value
    }

    /// The sum of `term` over all steps, for the ending.
    pub fn sum(&mut self, term: Expr) -> Expr {
        if term.is_zero() {
            return term;
        }
        if self.steps <= BLOCK {
            return self.carry(|total| total + term);
        }
        let starts_block = Expr::leaf(Op::Step).rem_euclid(BLOCK as f64).eq(0.0);
        let block = self.carry(|block| starts_block.select(0.0, block) + term);
        block + self.carry(|total| total + starts_block.select(block, 0.0))
    }

    /// Whether `flag` was 1 at any step, for the ending.
    pub fn any(&mut self, flag: Expr) -> Expr {
        if flag.is_zero() { flag } else { self.carry(|seen| seen.max(flag)) }
    }
}

/// A cost as a finite part and a flag for +∞. Shader compilers may assume that infinity never
/// occurs, so a wall is best kept out of the arithmetic.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub finite: Expr,
    pub wall: Expr,
}

impl Cost {
    /// Calls a cost function, following its infinite constants through choices, sums and positive
    /// constant factors. Any other infinity stays in the finite part, as IEEE arithmetic.
    pub fn call(function: Option<&Function>, arguments: &[Expr]) -> Self {
        let Some(function) = function else { return Self::default() };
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
        costs[function.outputs[0].index()]
    }

    pub fn select(condition: Condition, then: Self, otherwise: Self) -> Self {
        let choose = |a: Expr, b: Expr| {
            if a.is_zero() && b.is_zero() { a } else { condition.select(a, b) }
        };
        let finite = choose(then.finite, otherwise.finite);
        Self { finite, wall: choose(then.wall, otherwise.wall) }
    }

    pub fn plus(self, other: Self) -> Self {
        let wall = if other.wall.is_zero() { self.wall } else { self.wall.max(other.wall) };
        Self { finite: self.finite + other.finite, wall }
    }

    pub fn times(self, factor: Expr) -> Self {
        Self { finite: self.finite * factor, ..self }
    }
}
