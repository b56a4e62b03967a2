//! Algebra that makes a graph cheaper to run on many paths.
//!
//! Besides dropping identities, it gathers whatever is *shared* (the same on every path) into as
//! few operands as it can, since the host computes those once, in f64. Each rule holds for finite
//! numbers up to rounding.

use super::{Binary, Graph, Id, Op, Unary, Variation};

/// Returns the simplified graph, and the place in it of each root.
pub(crate) fn simplify(graph: &Graph, roots: &[Id]) -> (Graph, Vec<Id>) {
    let live = graph.live(roots.iter().copied());
    let mut divisions = vec![0; graph.len()];
    for node in live.iter().map(|&id| &graph[id]) {
        if node.op == Op::Binary(Binary::Div) {
            divisions[node.args[1].index()] += 1;
        }
    }
    let mut builder = Builder::default();
    let mut renamed: Vec<Option<Id>> = vec![None; graph.len()];
    for id in live {
        let node = &graph[id];
        let args: Vec<_> = node.args.iter().filter_map(|arg| renamed[arg.index()]).collect();
        renamed[id.index()] = Some(match node.op {
            Op::Unary(op) => builder.unary(op, args[0]),
            Op::Binary(Binary::Div) if divisions[node.args[1].index()] > 1 => {
                builder.times_reciprocal(args[0], args[1])
            }
            Op::Binary(op) => builder.binary(op, args[0], args[1]),
            Op::Select => builder.select(args[0], args[1], args[2]),
            op => builder.insert(op, &args),
        });
    }
    (builder.graph, roots.iter().filter_map(|root| renamed[root.index()]).collect())
}

#[derive(Default)]
struct Builder {
    graph: Graph,
    /// For each node, whether it is a shared sum that includes a map's origin.
    holds_origin: Vec<bool>,
}

impl Builder {
    fn insert(&mut self, op: Op, args: &[Id]) -> Id {
        let id = self.graph.insert(op, args);
        if id.index() == self.holds_origin.len() {
            let sums = matches!(op, Op::Binary(Binary::Add | Binary::Sub) | Op::Unary(Unary::Neg));
            let inherits = sums && args.iter().any(|arg| self.holds_origin[arg.index()]);
            self.holds_origin.push(matches!(op, Op::Origin(_)) || (inherits && self.is_shared(id)));
        }
        id
    }

    fn constant(&mut self, value: f64) -> Id {
        self.insert(Op::constant(value), &[])
    }

    fn is_shared(&self, id: Id) -> bool {
        !self.graph.varies_by_path(id)
    }

    fn negated(&self, id: Id) -> Option<Id> {
        (self.graph[id].op == Op::Unary(Unary::Neg)).then(|| self.graph[id].args[0])
    }

    /// Reads `id` as `op(varying, shared)`.
    fn split(&self, op: Binary, id: Id) -> Option<(Id, Id)> {
        let node = &self.graph[id];
        (node.op == Op::Binary(op) && !self.is_shared(id) && self.is_shared(node.args[1]))
            .then(|| (node.args[0], node.args[1]))
    }

    fn split_origin(&self, id: Id) -> Option<(Id, Id)> {
        self.split(Binary::Add, id).filter(|(_, shared)| self.holds_origin[shared.index()])
    }

    fn select(&mut self, condition: Id, then: Id, otherwise: Id) -> Id {
        match self.graph.constant(condition) {
            Some(0.0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None => self.insert(Op::Select, &[condition, then, otherwise]),
        }
    }

    fn unary(&mut self, op: Unary, x: Id) -> Id {
        if let Some(value) = self.graph.constant(x) {
            return self.constant(op.apply(value));
        }
        match (op, self.negated(x), self.split(Binary::Mul, x), self.split_origin(x)) {
            (Unary::Neg, Some(inner), ..) => inner,
            (Unary::Abs | Unary::Cos, Some(inner), ..) => self.insert(Op::Unary(op), &[inner]),
            (Unary::Neg, _, Some((varying, factor)), _) => {
                let factor = self.unary(op, factor);
                self.binary(Binary::Mul, varying, factor)
            }
            (Unary::Neg, .., Some((varying, origin))) => {
                let (varying, origin) = (self.unary(op, varying), self.unary(op, origin));
                self.insert(Op::Binary(Binary::Add), &[varying, origin])
            }
            _ => self.insert(Op::Unary(op), &[x]),
        }
    }

    fn times_reciprocal(&mut self, a: Id, b: Id) -> Id {
        // The host keeps true division, which is exact where a test for a whole number needs it.
        if self.is_shared(a) && self.is_shared(b) {
            return self.binary(Binary::Div, a, b);
        }
        let one = self.constant(1.0);
        let reciprocal = self.binary(Binary::Div, one, b);
        self.binary(Binary::Mul, a, reciprocal)
    }

    fn binary(&mut self, op: Binary, a: Id, b: Id) -> Id {
        use Binary::{Add, Div, Max, Min, Mul, Sub};

        // One order merges a + b with b + a, and puts a shared operand second.
        let rank = |id| (std::cmp::Reverse(self.graph.variation(id)), id);
        let (a, b) = if op.commutes() && rank(b) < rank(a) { (b, a) } else { (a, b) };
        match (op, self.graph.constant(a), self.graph.constant(b)) {
            (_, Some(a), Some(b)) => return self.constant(op.apply(a, b)),
            (Add | Sub, _, Some(0.0)) | (Mul | Div, _, Some(1.0)) => return a,
            (Min, _, Some(f64::INFINITY)) | (Max, _, Some(f64::NEG_INFINITY)) => return a,
            (Min | Max, ..) if a == b => return a,
            (Sub, ..) if a == b && self.holds_origin[a.index()] => return self.constant(0.0),
            (Mul, _, Some(0.0)) => return b,
            (Mul, _, Some(-1.0)) => return self.unary(Unary::Neg, a),
            (Sub, Some(0.0), _) => return self.unary(Unary::Neg, b),
            _ => {}
        }
        let rewritten = if self.graph.variation(a) == Variation::ByPath && self.is_shared(b) {
            self.gather_shared(op, a, b)
        } else {
            self.lift_origin(op, a, b).or_else(|| self.absorb_sign(op, a, b))
        };
        rewritten.unwrap_or_else(|| self.insert(Op::Binary(op), &[a, b]))
    }

    /// Folds a shared operand into one that the varying operand already has.
    fn gather_shared(&mut self, op: Binary, varying: Id, shared: Id) -> Option<Id> {
        Some(match (op, self.negated(varying)) {
            (Binary::Sub, _) => {
                let shared = self.unary(Unary::Neg, shared);
                self.binary(Binary::Add, varying, shared)
            }
            (Binary::Div, _) => self.times_reciprocal(varying, shared),
            (Binary::Mul, Some(inner)) => {
                let shared = self.unary(Unary::Neg, shared);
                self.binary(op, inner, shared)
            }
            (Binary::Add | Binary::Mul, _) => {
                let (inner, earlier) = self.split(op, varying)?;
                let shared = self.binary(op, earlier, shared);
                self.binary(op, inner, shared)
            }
            _ => return None,
        })
    }

    /// Moves a map's origin to the end of a sum, where it cancels before f32 ever sees it.
    fn lift_origin(&mut self, op: Binary, a: Id, b: Id) -> Option<Id> {
        let (left, right) = (self.split_origin(a), self.split_origin(b));
        if !matches!(op, Binary::Add | Binary::Sub) || (left.is_none() && right.is_none()) {
            return None;
        }
        let zero = self.constant(0.0);
        let left = left.unwrap_or(if self.is_shared(a) { (zero, a) } else { (a, zero) });
        let right = right.unwrap_or((b, zero));
        let (varying, shared) =
            (self.binary(op, left.0, right.0), self.binary(op, left.1, right.1));
        Some(self.binary(Binary::Add, varying, shared))
    }

    fn absorb_sign(&mut self, op: Binary, a: Id, b: Id) -> Option<Id> {
        Some(match (op, self.negated(a), self.negated(b)) {
            (Binary::Add, _, Some(b)) => self.binary(Binary::Sub, a, b),
            (Binary::Add, Some(a), _) => self.binary(Binary::Sub, b, a),
            (Binary::Sub, _, Some(b)) => self.binary(Binary::Add, a, b),
            (Binary::Mul | Binary::Div, Some(a), Some(b)) => self.binary(op, a, b),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::graph::{Entry, Evaluator, Role, Symbols, Value};

    fn evaluate(graph: &Graph, roots: &[Id], symbols: &Symbols) -> Vec<f64> {
        let mut evaluator = Evaluator::new(graph, roots.iter().copied());
        evaluator.prepare(symbols.scope());
        evaluator.evaluate(symbols.scope(), 3, &[0.83, -1.21]);
        roots.iter().map(|&root| evaluator[root]).collect()
    }

    #[test]
    fn random_graphs_keep_their_values() {
        use Binary::{Add, Div, Max, Min, Mul, Sub};
        let mut symbols = Symbols::default();
        let symbol =
            symbols.declare(Role::Parameter, "p", Value::Numbers(vec![0.6, -1.7])).unwrap();
        let [first, second] = [0, 1].map(|index| Entry { symbol, index });
        let leaves =
            [Op::Argument(0), Op::Argument(1), Op::Step, Op::Parameter(first), Op::Origin(second)];
        let unary = [Unary::Neg, Unary::Neg, Unary::Abs, Unary::Cos, Unary::Sin].map(Op::Unary);
        let binary = [Add, Add, Sub, Sub, Mul, Mul, Div, Min, Max].map(Op::Binary);
        let (mut before, mut after) = (0, 0);

        for seed in 0..2000 {
            let (mut random, mut graph) =
                (Xoshiro256PlusPlus::seed_from_u64(seed), Graph::default());
            let constants = [0.0, 1.0, -1.0, 2.5].map(Op::constant);
            let mut nodes: Vec<_> =
                leaves.iter().chain(&constants).map(|&op| graph.insert(op, &[])).collect();
            while nodes.len() < 40 {
                let [a, b, c] = [0; 3].map(|_| nodes[random.random_range(0..nodes.len())]);
                let node = match random.random_range(0..8) {
                    0 => graph.insert(Op::Select, &[nodes[random.random_range(0..9)], b, c]),
                    1 | 2 => graph.insert(unary[random.random_range(0..unary.len())], &[a]),
                    _ => graph.insert(binary[random.random_range(0..binary.len())], &[a, b]),
                };
                // Values near 1 keep rounding from growing, and leave out division by zero.
                let size = evaluate(&graph, &[node], &symbols)[0].abs();
                nodes.extend((size == 0.0 || (0.05..20.0).contains(&size)).then_some(node));
            }
            let (simple, roots) = simplify(&graph, &nodes);
            for (a, b) in evaluate(&graph, &nodes, &symbols)
                .into_iter()
                .zip(evaluate(&simple, &roots, &symbols))
            {
                approx::assert_abs_diff_eq!(a, b, epsilon = 1e-9);
            }
            let varying = |graph: &Graph, roots| {
                graph.live(roots).into_iter().filter(|&id| graph.varies_by_path(id)).count()
            };
            before += varying(&graph, nodes);
            after += varying(&simple, roots);
        }
        assert!(after < before);
    }
}
