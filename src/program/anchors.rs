//! Carrying states relative to where they start.
//!
//! An f32 resolves only 6 cm at 10⁶ m, and 0.001 rad at 10⁴ rad, so small steps there would be
//! lost. A state's *anchor* is a whole number of turns near its start: a sine ignores it, and the
//! host takes it out of each goal and each map's origin in f64. So it costs a path nothing.

use std::f64::consts::TAU;

use super::{Program, Roots};
use crate::error::Result;
use crate::graph::{Binary, Condition, Expr, Graph, Id, Op, Replay, Unary};

/// A smaller start needs no anchor, and a smaller constant is no sign of a large state.
const LARGE: f64 = 64.0;
/// How many choices and clamps an anchor is taken out through.
const CHOICES: usize = 4;

/// Starts that are further apart than this do not share an anchor.
const FAR: f64 = 1024.0;

/// The indices, in order, of the carried values that have anchors.
#[derive(Clone, Debug)]
pub(crate) struct Places(Vec<usize>);

impl Places {
    /// The states that each step adds to, unless they are amounts such as speeds.
    pub fn of(program: &Program) -> Self {
        let (graph, roots) = (&program.graph, &program.roots);
        let (live, first) = (graph.live(roots.all()), program.draws.arguments());

        // The carried values in each sum, as bits. Two that share a bit at worst cost an addition.
        let bit = |argument: usize| 1u64 << (argument % 64);
        let mut terms = vec![0; graph.len()];
        for &id in &live {
            terms[id.index()] = match graph[id].op {
                Op::Argument(index) => bit(index),
                _ => passed_on(graph, id).iter().fold(0, |all, arg| all | terms[arg.index()]),
            };
        }

        let (mut uses, mut in_step) =
            (vec![Uses::default(); graph.len()], vec![false; graph.len()]);
        graph.live(roots.next.iter().copied()).iter().for_each(|id| in_step[id.index()] = true);
        let may_be_large = |&id: &Id| {
            !graph.varies_by_path(id) && graph.constant(id).is_none_or(|value| value.abs() >= LARGE)
        };
        for &id in live.iter().rev() {
            let (node, passed, own) = (&graph[id], passed_on(graph, id), uses[id.index()]);
            let compares = matches!(node.op, Op::Binary(op) if op.compares());
            let is_angle = matches!(node.op, Op::Unary(Unary::Sin | Unary::Cos))
                || graph.remainder(id).is_some();
            let shifts = (compares || node.op.is_sum()) && node.args.iter().any(may_be_large);
            for arg in &node.args {
                let (uses, is_passed) = (&mut uses[arg.index()], passed.contains(arg));
                uses.as_place |= is_angle || shifts || (is_passed && own.as_place);
                uses.as_amount |=
                    if is_passed { own.as_amount } else { in_step[id.index()] && !compares };
            }
        }

        let is_place = |&index: &usize| {
            let (start, next) = (roots.start[index], roots.next[index]);
            let Uses { as_place, as_amount } = uses[start.index()];
            graph[start].op == Op::Argument(first + index)
                && terms[next.index()] & bit(first + index) != 0
                && (as_place || !as_amount)
        };
        Self((0..program.carried()).filter(is_place).collect())
    }

    fn contains(&self, index: usize) -> bool {
        self.0.binary_search(&index).is_ok()
    }

    /// Sets the anchors for some problems that share them, from their starts.
    pub(super) fn set_anchors(&self, starts: &[f64], anchors: &mut [f64]) {
        for &index in &self.0 {
            let starts = starts[index..].iter().step_by(anchors.len()).copied();
            let least = starts.reduce(|a, b| 0f64.clamp(a.min(b), a.max(b))).unwrap_or(0.0);
            anchors[index] = if least.abs() < LARGE { 0.0 } else { TAU * (least / TAU).trunc() };
        }
    }

    /// Whether two starts can share their anchors.
    pub fn are_near(&self, a: &[f64], b: &[f64]) -> bool {
        self.0.iter().all(|&index| (a[index] - b[index]).abs() <= FAR)
    }

    /// About how large an entry of a start is once f32 holds it.
    pub fn size(&self, index: usize, value: f64) -> f64 {
        if self.contains(index) { value.abs().min(LARGE) } else { value.abs() }
    }
}

/// The operands that a node passes on, or adds up, without scaling them.
fn passed_on(graph: &Graph, id: Id) -> &[Id] {
    let node = &graph[id];
    match node.op {
        _ if graph.remainder(id).is_some() => &[],
        Op::Select => &node.args[1..],
        Op::Binary(Binary::Min | Binary::Max) => &node.args,
        op if op.is_sum() => &node.args,
        _ => &[],
    }
}

/// How a value is read, as far as its size matters.
#[derive(Clone, Copy, Default)]
struct Uses {
    /// As an angle, or against a shared number that may be large.
    as_place: bool,
    /// In a step's other arithmetic, which would need the anchor added back.
    as_amount: bool,
}

/// A node less an anchor, which is taken out of each side of a choice or a clamp.
fn relative(graph: &Graph, values: &Replay, (id, anchor): (Id, Expr), depth: usize) -> Expr {
    let args = &graph[id].args;
    let side = |index: usize| relative(graph, values, (args[index], anchor), depth - 1);
    match graph[id].op {
        Op::Select if depth > 0 => Condition(values[args[0]]).select(side(1), side(2)),
        op @ Op::Binary(Binary::Min | Binary::Max) if depth > 0 => {
            Expr::apply(op, &[side(0), side(1)])
        }
        _ => values[id] - anchor,
    }
}

impl Program {
    /// The same Program, carrying its places less their anchors.
    pub(super) fn anchored(&self, places: &Places) -> Result<Self> {
        self.derive(1, |carried| {
            let anchor = |index| places.contains(index).then(|| Expr::leaf(Op::Anchor(index)));
            let absolute = |(index, &x): (usize, &Expr)| anchor(index).map_or(x, |at| x + at);
            let values = self.replay(&carried.iter().enumerate().map(absolute).collect::<Vec<_>>());
            let carry = |(index, &id): (usize, &Id)| match anchor(index) {
                Some(anchor) => relative(&self.graph, &values, (id, anchor), CHOICES),
                None => values[id],
            };
            let carry_all = |roots: &[Id]| roots.iter().enumerate().map(carry).collect();
            let (start, next) = (carry_all(&self.roots.start), carry_all(&self.roots.next));
            Roots { start, next, ..self.roots.map(|id| values[id]) }
        })
    }
}
