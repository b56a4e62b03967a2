//! Evaluation in f64, which defines what a graph means.

use std::ops::{Index, Range};

use super::{Graph, Id, Op, Scope, Variation};

#[derive(Clone, Debug)]
struct Instruction {
    op: Op,
    /// Where in `operands` the places of this node's operands are.
    operands: Range<usize>,
    place: usize,
}

/// Evaluates the nodes that some roots need. Index it by a node for the node's last value.
#[derive(Clone, Debug)]
pub(crate) struct Evaluator {
    /// What is the same at every step comes first.
    instructions: Vec<Instruction>,
    per_run: usize,
    operands: Vec<usize>,
    places: Vec<usize>,
    values: Vec<f64>,
    gathered: Vec<f64>,
}

impl Evaluator {
    pub fn new(graph: &Graph, roots: impl IntoIterator<Item = Id>) -> Self {
        let mut order = graph.live(roots);
        order.sort_by_key(|&id| graph.variation(id));
        let per_run = order.partition_point(|&id| graph.variation(id) <= Variation::ByRun);
        let (mut instructions, mut operands) = (vec![], vec![]);
        let (mut places, mut place) = (vec![usize::MAX; graph.len()], 0);
        for id in order {
            let (op, first) = (graph[id].op, operands.len());
            operands.extend(graph[id].args.iter().map(|arg| places[arg.index()]));
            instructions.push(Instruction { op, operands: first..operands.len(), place });
            places[id.index()] = place;
            place += if let Op::Dense(_, dense) = op { dense.outputs } else { 1 };
        }
        Self { instructions, per_run, operands, places, values: vec![0.0; place], gathered: vec![] }
    }

    /// Evaluates what depends on the symbols alone. Call it again whenever they change.
    pub fn prepare(&mut self, scope: Scope) {
        self.run(0..self.per_run, scope, 0, &[]);
    }

    /// Evaluates the rest.
    pub fn evaluate(&mut self, scope: Scope, step: usize, arguments: &[f64]) {
        self.run(self.per_run..self.instructions.len(), scope, step, arguments);
    }

    fn run(&mut self, part: Range<usize>, scope: Scope, step: usize, arguments: &[f64]) {
        let Self { values, gathered, .. } = self;
        for Instruction { op, operands, place } in &self.instructions[part] {
            let operands = &self.operands[operands.clone()];
            let operand = |index: usize| values[operands[index]];
            if let Op::Lookup(..) | Op::Dense(..) = op {
                gathered.clear();
                gathered.extend((0..operands.len()).map(operand));
            }
            values[*place] = match *op {
                Op::Constant(bits) => f64::from_bits(bits),
                Op::Argument(index) => arguments[index],
                Op::Step => step as f64,
                Op::Parameter(at) | Op::Origin(at) => scope.numbers(at.symbol)[at.index],
                Op::Input(at) => scope.rows(at.symbol).row(step)[at.index],
                Op::Unary(op) => op.apply(operand(0)),
                Op::Binary(op) => op.apply(operand(0), operand(1)),
                Op::Select => operand(if operand(0) != 0.0 { 1 } else { 2 }),
                Op::Lookup(symbol, format) => {
                    scope.shared.cells(symbol).lookup(format.linear, gathered)
                }
                Op::Element(index) => values[operands[0] + index],
                Op::Dense(symbol, dense) => {
                    let outputs = &mut values[*place..][..dense.outputs];
                    scope.shared.layer(symbol).apply(dense, gathered, outputs);
                    continue;
                }
            };
        }
    }
}

impl Index<Id> for Evaluator {
    type Output = f64;

    fn index(&self, id: Id) -> &f64 {
        &self.values[self.places[id.index()]]
    }
}
