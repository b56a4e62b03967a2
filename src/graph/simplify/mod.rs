//! Algebra that makes a graph cheaper to run on many paths.
//!
//! Besides dropping identities, it gathers whatever is *shared* (the same on every path) into as
//! few operands as it can, since the host computes those once, in f64. Each rule holds up to
//! rounding, and none drops a NaN that an operation has made.

pub(super) mod expand;
mod large;

use self::large::Anchoring;
use super::{Binary, Graph, Id, Op, Unary, Variation};

/// Returns the simplified graph, and the place in it of each root.
pub(crate) fn simplify(graph: &Graph, roots: &[Id]) -> (Graph, Vec<Id>) {
    let expanded = expand::expand(graph, roots);
    let (graph, roots) = expanded.as_ref().map_or((graph, roots), |new| (&new.graph, &new.outputs));
    let live = graph.live(roots.iter().copied());
    let is_verbatim = verbatim_nodes(graph, &live);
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
        // The host's own remainder is exact as it stands.
        let remainder = graph.remainder(id).filter(|_| !node.op.is_compound()).and_then(
            |(value, period, rounding)| {
                Some((renamed[value.index()]?, renamed[period.index()]?, rounding))
            },
        );
        renamed[id.index()] = Some(match (node.op, remainder) {
            (_, Some((value, period, rounding))) => builder.remainder(value, period, rounding),
            (Op::Unary(op @ (Unary::Sin | Unary::Cos)), _) => {
                let angle = builder.reduced_angle(args[0]);
                builder.unary(op, angle)
            }
            (Op::Unary(op), _) => builder.unary(op, args[0]),
            (op, _) if is_verbatim[id.index()] => builder.insert(op, &args),
            (Op::Binary(Binary::Div), _) if divisions[node.args[1].index()] > 1 => {
                builder.times_reciprocal(args[0], args[1])
            }
            (Op::Binary(op), _) => match share_beside_one(graph, id) {
                Some((side, operands)) => {
                    let [value, unit] =
                        operands.map(|id| renamed[id.index()].expect("operands come first"));
                    let mut terms = args;
                    terms[side] = value;
                    builder.in_units(op, terms, 1 - side, unit)
                }
                None => builder.binary(op, args[0], args[1]),
            },
            (Op::Select, _) => builder.select(args[0], args[1], args[2]),
            (op, _) => builder.insert(op, &args),
        });
    }
    (builder.graph, roots.iter().filter_map(|root| renamed[root.index()]).collect())
}

/// Marks the nodes whose last bit matters. A quotient that is rounded down must not become a
/// product with a reciprocal, since 41 × (1/41) is below 1. And 0 − x is not −x where the sign of
/// the result is read, since it is +0 at 0.
fn verbatim_nodes(graph: &Graph, live: &[Id]) -> Vec<bool> {
    let (mut is_floored, mut is_verbatim) = (vec![false; graph.len()], vec![false; graph.len()]);
    for &id in live.iter().rev() {
        let args = &graph[id].args;
        match graph[id].op {
            Op::Unary(Unary::Floor) => is_floored[args[0].index()] = true,
            Op::Unary(Unary::Neg | Unary::Abs) if is_floored[id.index()] => {
                is_floored[args[0].index()] = true;
            }
            Op::Binary(Binary::Div) => {
                is_verbatim[id.index()] = is_floored[id.index()] && graph.varies_by_path(id);
            }
            Op::Binary(Binary::CopySign) => {
                let sign = &graph[args[1]];
                let has_zero = sign.args.iter().any(|&arg| graph.constant(arg) == Some(0.0));
                is_verbatim[args[1].index()] |=
                    sign.op.is_sum() && has_zero && graph.varies_by_path(args[1]);
            }
            _ => {}
        }
    }
    is_verbatim
}

/// Reads a sum as that of ±1 and a varying value over a shared one. Gives the side of the quotient,
/// and its operands.
fn share_beside_one(graph: &Graph, sum: Id) -> Option<(usize, [Id; 2])> {
    let args = &graph[sum].args;
    let side = 1 - args.iter().position(|&arg| graph.constant(arg).map(f64::abs) == Some(1.0))?;
    let quotient = &graph[args[side]];
    let &[value, unit] = &quotient.args[..] else { return None };
    let is_share = graph[sum].op.is_sum()
        && quotient.op == Op::Binary(Binary::Div)
        && graph.varies_by_path(value)
        && !graph.varies_by_path(unit);
    is_share.then_some((side, [value, unit]))
}

#[derive(Default)]
struct Builder {
    graph: Graph,
    /// One entry for each node.
    anchoring: Vec<Anchoring>,
    /// For each node, the result of [`Self::stays_finite`].
    is_finite: Vec<bool>,
}

impl Builder {
    fn insert(&mut self, op: Op, args: &[Id]) -> Id {
        let id = self.graph.insert(op, args);
        if id.index() == self.anchoring.len() {
            self.anchoring.push(self.anchoring_of(id));
            self.is_finite.push(self.stays_finite(id));
        }
        id
    }

    /// Whether a node is finite as long as the state and the data are, short of overflow. Only
    /// then is its product with 0 dropped, which is what makes a sparse matrix cheap.
    fn stays_finite(&self, id: Id) -> bool {
        use Binary::{Add, CopySign, Div, Hypot, Max, Min, Mul, Sub};
        use Unary::{Abs, Atan, Cos, Floor, Neg, Round, Sin, Tanh};

        let args = &self.graph[id].args[..];
        let are_finite = |ids: &[Id]| ids.iter().all(|id| self.is_finite[id.index()]);
        match self.graph[id].op {
            op if op.is_test() => true,
            Op::Constant(bits) => f64::from_bits(bits).is_finite(),
            Op::Select => are_finite(&args[1..]),
            Op::Binary(Div) => self.is_shared(args[1]) && are_finite(args),
            Op::Unary(Neg | Abs | Floor | Round | Sin | Cos | Tanh | Atan)
            | Op::Binary(Add | Sub | Mul | Min | Max | Hypot | CopySign) => are_finite(args),
            Op::Unary(_) | Op::Binary(_) | Op::Lookup(..) => false,
            _ => are_finite(args),
        }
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

    /// Reads `id` as `varying + shared`.
    fn split_sum(&mut self, id: Id) -> Option<(Id, Id)> {
        match (self.graph[id].op, &self.graph[id].args[..]) {
            (Op::Binary(Binary::Sub), &[a, b]) if self.is_shared(a) && !self.is_shared(b) => {
                Some((self.unary(Unary::Neg, b), a))
            }
            _ => self.split(Binary::Add, id),
        }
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
        let anchored = if op == Unary::Neg { self.split_anchor(x) } else { None };
        match (op, self.negated(x), self.split(Binary::Mul, x), anchored) {
            (Unary::Neg, Some(inner), ..) => inner,
            (Unary::Abs | Unary::Cos, Some(inner), ..) => self.insert(Op::Unary(op), &[inner]),
            (Unary::Neg, _, Some((varying, factor)), _) => {
                let factor = self.unary(op, factor);
                self.binary(Binary::Mul, varying, factor)
            }
            (.., Some((varying, shared))) => {
                let varying = self.unary(op, varying);
                let shared = self.unary(op, shared);
                self.binary(Binary::Add, varying, shared)
            }
            _ => self.insert(Op::Unary(op), &[x]),
        }
    }

    /// Writes 1 − x/c as (c − x)/c. With a rounded 1/c, the first may be negative where x is c.
    fn in_units(&mut self, op: Binary, mut terms: Vec<Id>, one: usize, unit: Id) -> Id {
        // An infinite unit still gives 1.
        let [low, high] = [f32::MIN, f32::MAX].map(|end| self.constant(f64::from(end) / 8.0));
        let unit = self.binary(Binary::Max, unit, low);
        let unit = self.binary(Binary::Min, unit, high);
        terms[one] = self.binary(Binary::Mul, terms[one], unit);
        let sum = self.binary(op, terms[0], terms[1]);
        self.binary(Binary::Div, sum, unit)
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
            (Sub, ..) if a == b && self.holds_anchor(a) => return self.constant(0.0),
            (Mul, _, Some(0.0)) if self.is_finite[a.index()] => return b,
            (Mul, _, Some(-1.0)) => return self.unary(Unary::Neg, a),
            (Sub, Some(0.0), _) => return self.unary(Unary::Neg, b),
            _ => {}
        }
        let is_mixed = self.graph.variation(a) == Variation::ByPath && self.is_shared(b);
        let rewritten = if is_mixed && !op.compares() {
            self.gather_shared(op, a, b)
        } else {
            self.lift_anchor(op, a, b).or_else(|| self.absorb_sign(op, a, b))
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
            (Binary::Min | Binary::Max, _) => self.bound_anchored(op, varying, shared)?,
            (Binary::Div, _) => self.times_reciprocal(varying, shared),
            (Binary::Mul, Some(inner)) => {
                let shared = self.unary(Unary::Neg, shared);
                self.binary(op, inner, shared)
            }
            (Binary::Add, Some(inner)) => self.insert(Op::Binary(Binary::Sub), &[shared, inner]),
            (Binary::Add | Binary::Mul, _) => {
                let (inner, earlier) = if op == Binary::Add {
                    self.split_sum(varying)
                } else {
                    self.split(op, varying)
                }?;
                let shared = self.binary(op, earlier, shared);
                self.binary(op, inner, shared)
            }
            _ => return None,
        })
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
