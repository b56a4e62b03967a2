//! Carrying states relative to where they start.
//!
//! An f32 resolves only 6 cm at 10⁶ m, and 0.001 rad at 10⁴ rad, so small steps there would be
//! lost. A state's *anchor* is a round number near its start, or for an angle whole turns. The host
//! takes it out of each goal and each map's origin in f64, so it costs a path nothing.
//!
//! Only *places* get one: states whose differences alone matter. An *amount*, such as a stock or a
//! speed, needs its digits near 0, where an anchor would take them away.

use std::f64::consts::TAU;

use crate::error::Result;
use crate::graph::{Binary, Condition, Expr, Graph, Id, Op, Replay, Unary};
use crate::program::{Program, Roots};

/// A smaller start needs no anchor, a smaller constant is no sign of a place, and starts that are
/// further apart than this do not share an anchor.
const LARGE: f64 = 1024.0;
/// What an anchor is a multiple of, so that a state of whole numbers stays exact.
const ROUND: f64 = 16.0;
/// How many choices and clamps an anchor is taken out through.
const CHOICES: usize = 4;
/// How many offsets may be added to a state that is still read as one, as for a corner of a robot.
const OFFSETS: usize = 3;

fn adds_to_state(graph: &Graph, id: Id, depth: usize) -> bool {
    match graph[id].op {
        Op::Argument(_) => true,
        Op::Binary(Binary::Add) if depth > 0 => {
            graph[id].args.iter().any(|&arg| adds_to_state(graph, arg, depth - 1))
        }
        _ => false,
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
    as_amount: bool,
    /// In any way but as a phase.
    in_full: bool,
    /// As an angle in radians.
    as_angle: bool,
    on_map: bool,
}

impl Uses {
    const PLACE: Self = Self { as_amount: false, in_full: true, as_angle: false, on_map: false };

    fn add(&mut self, more: Self) {
        self.as_amount |= more.as_amount;
        self.in_full |= more.in_full;
        self.as_angle |= more.as_angle;
        self.on_map |= more.on_map;
    }

    /// What a node with these uses does with an operand.
    fn of_operand(self, graph: &Graph, id: Id, operand: Id) -> Self {
        let (op, args) = (graph[id].op, &graph[id].args);
        if let Some((_, period, _)) = graph.remainder(id) {
            return Self { as_angle: graph.constant(period) == Some(TAU), ..Self::default() };
        }
        let may_be_large = |&id: &Id| {
            !graph.varies_by_path(id) && graph.constant(id).is_none_or(|value| value.abs() >= LARGE)
        };
        let is_state = |&id: &Id| adds_to_state(graph, id, OFFSETS);
        let is_distance = (op.is_sum() && args.iter().any(may_be_large))
            || (op == Op::Binary(Binary::Sub) && args.iter().all(is_state));
        match op {
            _ if passed_on(graph, id).contains(&operand) => {
                Self { as_amount: self.as_amount && !is_distance, ..self }
            }
            Op::Unary(Unary::Sin | Unary::Cos) => Self { as_angle: true, ..Self::default() },
            Op::Unary(Unary::IsFinite) => Self::PLACE,
            Op::Binary(op) if op.compares() => Self::PLACE,
            Op::Binary(scaling @ (Binary::Mul | Binary::Div))
                if !graph.varies_by_path(args[1])
                    || (scaling == Binary::Mul && !graph.varies_by_path(args[0])) =>
            {
                Self { as_amount: self.in_full, as_angle: false, ..self }
            }
            _ => Self {
                as_amount: true,
                on_map: matches!(op, Op::Lookup(..)) && args.len() > 1,
                ..Self::PLACE
            },
        }
    }
}

/// The carried values that have anchors, in order, each with whether it is an angle.
#[derive(Clone, Debug)]
pub(crate) struct Anchors(Vec<(usize, bool)>);

impl Anchors {
    /// The states that each step adds to, and that are on a map or else never read as amounts.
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

        let mut uses: Vec<Option<Uses>> = vec![None; graph.len()];
        roots.all().for_each(|root| uses[root.index()] = Some(Uses::PLACE));
        for &id in live.iter().rev() {
            let Some(own) = uses[id.index()] else { continue };
            // The second operand of a remainder only counts its periods.
            let read = if graph.remainder(id).is_some() { 1 } else { graph[id].args.len() };
            for &arg in &graph[id].args[..read] {
                uses[arg.index()].get_or_insert_default().add(own.of_operand(graph, id, arg));
            }
        }

        let place = |index: usize| {
            let (start, next) = (roots.start[index], roots.next[index]);
            let Uses { as_amount, as_angle, on_map, .. } = uses[start.index()]?;
            let is_place = graph[start].op == Op::Argument(first + index)
                && terms[next.index()] & bit(first + index) != 0
                && (on_map || !as_amount);
            is_place.then_some((index, as_angle))
        };
        Self((0..program.carried()).filter_map(place).collect())
    }

    /// Nothing if the carried value is no place.
    fn is_angle(&self, index: usize) -> Option<bool> {
        self.0.binary_search_by_key(&index, |place| place.0).ok().map(|at| self.0[at].1)
    }

    /// Sets the anchors for some problems that share them, from their starts.
    pub fn set_anchors(&self, starts: &[f64], anchors: &mut [f64]) {
        for &(index, is_angle) in &self.0 {
            let starts = starts[index..].iter().step_by(anchors.len()).copied();
            let least = starts.reduce(|a, b| 0f64.clamp(a.min(b), a.max(b))).unwrap_or(0.0);
            let unit = if is_angle { TAU } else { ROUND };
            anchors[index] = if least.abs() < LARGE { 0.0 } else { unit * (least / unit).trunc() };
        }
    }

    /// Whether two starts can share their anchors.
    pub fn are_near(&self, a: &[f64], b: &[f64]) -> bool {
        self.0.iter().all(|&(index, _)| (a[index] - b[index]).abs() <= LARGE)
    }

    /// About how large an entry of a start is once f32 holds it.
    pub fn size(&self, index: usize, value: f64) -> f64 {
        if value.abs() >= LARGE && self.is_angle(index).is_some() { ROUND } else { value.abs() }
    }
}

/// A node less an anchor, which is taken out of each side of a choice or a clamp.
fn relative(graph: &Graph, values: &Replay, id: Id, anchor: Expr, depth: usize) -> Expr {
    let args = &graph[id].args;
    let side = |index: usize| relative(graph, values, args[index], anchor, depth - 1);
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
    pub fn anchored(&self, places: &Anchors) -> Result<Self> {
        self.derive(1, |carried| {
            let anchor =
                |index| places.is_angle(index).map(|turns| Expr::leaf(Op::Anchor(index, turns)));
            let absolute = |(index, &x): (usize, &Expr)| anchor(index).map_or(x, |at| x + at);
            let values = self.replay(&carried.iter().enumerate().map(absolute).collect::<Vec<_>>());
            let carry = |(index, &id): (usize, &Id)| match anchor(index) {
                Some(anchor) => relative(&self.graph, &values, id, anchor, CHOICES),
                None => values[id],
            };
            let carry_all = |roots: &[Id]| roots.iter().enumerate().map(carry).collect();
            let start = carry_all(&self.roots.start);
            let next = carry_all(&self.roots.next);
            Roots { start, next, ..self.roots.map(|id| values[id]) }
        })
    }
}
