//! Rules that keep large shared numbers, such as an anchor or a late time, out of f32 arithmetic.
//!
//! An anchor moves to the end of each sum that it is in. There it meets a goal, a map's origin or
//! a period, and the host cancels them in f64.

use std::f64::consts::TAU;

use super::Builder;
use crate::graph::{Binary, Graph, Id, Op, Unary};

/// How deep in an angle a shared part is looked for.
const ANGLE_DEPTH: usize = 3;

/// What a shared node holds of the anchors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Anchoring {
    None,
    /// A sum of anchors alone that are whole numbers of turns.
    Turns,
    /// Any other anchor alone.
    Plain,
    /// A sum of anchors and other numbers.
    Shifted,
}

impl Graph {
    /// Reads a node as what is left of a value after whole periods, as `wrap_angle` and
    /// `modulo` write it. Gives the value, the period, and how periods are counted.
    pub fn remainder(&self, id: Id) -> Option<(Id, Id, Unary)> {
        let operands = |id: Id, op| (self[id].op == op).then(|| &self[id].args[..]);
        if let Some(&[value, period]) = operands(id, Op::Binary(Binary::Modulo)) {
            return (!self.varies_by_path(period)).then_some((value, period, Unary::Floor));
        }
        let &[value, whole] = operands(id, Op::Binary(Binary::Sub))? else { return None };
        let &[period, count] = operands(whole, Op::Binary(Binary::Mul))? else { return None };
        let Op::Unary(rounding @ (Unary::Floor | Unary::Round)) = self[count].op else {
            return None;
        };
        let divides = operands(self[count].args[0], Op::Binary(Binary::Div))? == [value, period];
        (divides && !self.varies_by_path(period)).then_some((value, period, rounding))
    }
}

impl Builder {
    pub(super) fn anchoring_of(&self, id: Id) -> Anchoring {
        let node = &self.graph[id];
        let all_are = |kind| node.args.iter().all(|arg| self.anchoring[arg.index()] == kind);
        match node.op {
            Op::Anchor(_, true) => Anchoring::Turns,
            Op::Anchor(_, false) => Anchoring::Plain,
            _ if !node.op.is_sum() || !self.is_shared(id) || all_are(Anchoring::None) => {
                Anchoring::None
            }
            _ if all_are(Anchoring::Turns) => Anchoring::Turns,
            _ => Anchoring::Shifted,
        }
    }

    pub(super) fn holds_anchor(&self, id: Id) -> bool {
        self.anchoring[id.index()] != Anchoring::None
    }

    /// Reads `id` as `varying + shared`, where the shared part holds an anchor.
    pub(super) fn split_anchor(&mut self, id: Id) -> Option<(Id, Id)> {
        self.split_sum(id).filter(|&(_, shared)| self.holds_anchor(shared))
    }

    /// Adds, subtracts or compares two values with their anchors taken out.
    pub(super) fn lift_anchor(&mut self, op: Binary, a: Id, b: Id) -> Option<Id> {
        let compares = op.compares();
        if !compares && !matches!(op, Binary::Add | Binary::Sub) {
            return None;
        }
        let (a, b) = match (self.split_anchor(a), self.split_anchor(b)) {
            (None, None) => return None,
            (Some((a, shared)), _) if compares => (a, self.binary(Binary::Sub, b, shared)),
            (_, Some((b, shared))) if compares => (self.binary(Binary::Sub, a, shared), b),
            (left, right) => {
                let parts = [left.unwrap_or(self.whole(a)), right.unwrap_or(self.whole(b))];
                let (varying, shared) = self.part_by_part(op, parts);
                return Some(self.binary(Binary::Add, varying, shared));
            }
        };
        Some(self.insert(Op::Binary(op), &[a, b]))
    }

    /// Bounds a state without adding its anchor back. A bound of 0 is left alone, since sums of
    /// violations count on an exact 0.
    pub(super) fn bound_anchored(&mut self, op: Binary, value: Id, bound: Id) -> Option<Id> {
        let (varying, anchor) = self.split_anchor(value)?;
        if self.anchoring[anchor.index()] == Anchoring::Shifted
            || self.graph.constant(bound) == Some(0.0)
        {
            return None;
        }
        let bound = self.binary(Binary::Sub, bound, anchor);
        let bounded = self.binary(op, varying, bound);
        Some(self.binary(Binary::Add, bounded, anchor))
    }

    /// A node as a varying and a shared part, one of which is 0.
    fn whole(&mut self, id: Id) -> (Id, Id) {
        let zero = self.constant(0.0);
        if self.is_shared(id) { (zero, id) } else { (id, zero) }
    }

    fn part_by_part(&mut self, op: Binary, [a, b]: [(Id, Id); 2]) -> (Id, Id) {
        (self.binary(op, a.0, b.0), self.binary(op, a.1, b.1))
    }

    /// As [`Self::split_sum`], through sums and shared factors.
    fn split_deeply(&mut self, id: Id, depth: usize) -> Option<(Id, Id)> {
        if depth == 0 || self.is_shared(id) {
            return None;
        }
        let (op, args) = (self.graph[id].op, self.graph[id].args.clone());
        match op {
            Op::Binary(Binary::Mul) if self.is_shared(args[1]) => {
                let parts = self.split_deeply(args[0], depth - 1)?;
                Some(self.part_by_part(Binary::Mul, [parts, (args[1], args[1])]))
            }
            Op::Binary(sum @ (Binary::Add | Binary::Sub)) => {
                let found = [0, 1].map(|side| self.split_deeply(args[side], depth - 1));
                if found == [None; 2] && !args.iter().any(|&arg| self.is_shared(arg)) {
                    return None;
                }
                let parts = [0, 1].map(|side| found[side].unwrap_or(self.whole(args[side])));
                Some(self.part_by_part(sum, parts))
            }
            _ => None,
        }
    }

    /// The same value but for whole periods, with its shared part within half a period of 0.
    fn reduced(&mut self, value: Id, period: Id) -> Id {
        let Some((varying, shared)) = self.split_deeply(value, ANGLE_DEPTH) else { return value };
        let is_turn = self.graph.constant(period) == Some(TAU);
        if is_turn && self.anchoring[shared.index()] == Anchoring::Turns {
            return varying;
        }
        match self.less_periods(shared, period, Unary::Round) {
            same if same == shared => value,
            rest => self.binary(Binary::Add, varying, rest),
        }
    }

    fn less_periods(&mut self, value: Id, period: Id, rounding: Unary) -> Id {
        let ratio = self.binary(Binary::Div, value, period);
        let count = self.unary(rounding, ratio);
        let whole = self.binary(Binary::Mul, count, period);
        self.binary(Binary::Sub, value, whole)
    }

    pub(super) fn reduced_angle(&mut self, angle: Id) -> Id {
        let turn = self.constant(TAU);
        self.reduced(angle, turn)
    }

    /// See [`Graph::remainder`].
    pub(super) fn remainder(&mut self, value: Id, period: Id, rounding: Unary) -> Id {
        let value = self.reduced(value, period);
        self.less_periods(value, period, rounding)
    }
}
