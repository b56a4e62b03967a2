//! Evaluation in f64, which defines what a graph means.

use std::ops::Index;

use super::{Binary, Graph, Id, Op, Scope, Symbol, Unary, Variation};

/// A controller runs this on every cycle, so the commonest operations take one jump to find.
#[derive(Clone, Copy, Debug)]
enum Code {
    Add,
    Sub,
    Mul,
    Select,
    Unary(Unary),
    Binary(Binary),
    /// The first operand is the node's index in `rare`.
    Rare,
}

#[derive(Clone, Copy, Debug)]
struct Instruction {
    code: Code,
    operands: [u32; 3],
    place: u32,
}

/// Pairs of a place and the index of the value that is copied to it.
type Copies = Vec<(usize, usize)>;

/// Evaluates the nodes that some roots need. Index it by a node for the node's last value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Interpreter {
    per_run: Vec<Instruction>,
    per_step: Vec<Instruction>,
    /// Other operations, with the places of their operands.
    rare: Vec<(Op, Vec<usize>)>,
    arguments: Copies,
    anchors: Copies,
    inputs: Vec<(Symbol, Copies)>,
    places: Vec<usize>,
    values: Vec<f64>,
    gathered: Vec<f64>,
}

impl Interpreter {
    pub fn new(graph: &Graph, roots: impl IntoIterator<Item = Id>) -> Self {
        let mut own = Self { places: vec![usize::MAX; graph.len()], ..Self::default() };
        for id in graph.live(roots) {
            let (op, place) = (graph[id].op, own.values.len());
            own.places[id.index()] = place;
            let size = if let Op::Dense(_, dense) = op { dense.outputs } else { 1 };
            own.values.resize(place + size, graph.constant(id).unwrap_or_default());
            let args = graph[id].args.iter().map(|arg| own.places[arg.index()]);
            let mut operands = [0; 3];
            operands.iter_mut().zip(args.clone()).for_each(|(operand, at)| *operand = at as u32);
            let code = match op {
                Op::Constant(_) => continue,
                Op::Argument(index) => {
                    own.arguments.push((place, index));
                    continue;
                }
                Op::Anchor(index, _) => {
                    own.anchors.push((place, index));
                    continue;
                }
                Op::Input(at) => {
                    match own.inputs.iter_mut().find(|(symbol, _)| *symbol == at.symbol) {
                        Some((_, copies)) => copies.push((place, at.index)),
                        None => own.inputs.push((at.symbol, vec![(place, at.index)])),
                    }
                    continue;
                }
                Op::Binary(Binary::Add) => Code::Add,
                Op::Binary(Binary::Sub) => Code::Sub,
                Op::Binary(Binary::Mul) => Code::Mul,
                Op::Binary(op) => Code::Binary(op),
                Op::Unary(op) => Code::Unary(op),
                Op::Select => Code::Select,
                _ => {
                    operands = [own.rare.len() as u32, 0, 0];
                    own.gathered.reserve(args.len());
                    own.rare.push((op, args.collect()));
                    Code::Rare
                }
            };
            let is_fixed = graph.variation(id) <= Variation::ByRun;
            let list = if is_fixed { &mut own.per_run } else { &mut own.per_step };
            list.push(Instruction { code, operands, place: place as u32 });
        }
        own
    }

    /// Gives each carried value its anchor, ahead of [`Self::prepare`].
    pub fn set_anchors(&mut self, anchors: &[f64]) {
        self.anchors.iter().for_each(|&(place, index)| self.values[place] = anchors[index]);
    }

    /// Evaluates what depends on the symbols alone. Call it again whenever they change.
    pub fn prepare(&mut self, scope: Scope) {
        self.run(true, scope, 0);
    }

    /// Evaluates the rest.
    pub fn evaluate(&mut self, scope: Scope, step: usize, arguments: &[f64]) {
        let mut copy = |copies: &Copies, from: &[f64]| {
            copies.iter().for_each(|&(place, index)| self.values[place] = from[index]);
        };
        copy(&self.arguments, arguments);
        self.inputs.iter().for_each(|(symbol, copies)| copy(copies, scope.rows(*symbol).row(step)));
        self.run(false, scope, step);
    }

    fn run(&mut self, per_run: bool, scope: Scope, step: usize) {
        let values = &mut self.values[..];
        for Instruction { code, operands, place } in
            if per_run { &self.per_run } else { &self.per_step }
        {
            let operand = |index: usize| values[operands[index] as usize];
            let place = *place as usize;
            values[place] = match *code {
                Code::Add => operand(0) + operand(1),
                Code::Sub => operand(0) - operand(1),
                Code::Mul => operand(0) * operand(1),
                Code::Select => operand(if operand(0) != 0.0 { 1 } else { 2 }),
                Code::Unary(op) => op.apply(operand(0)),
                Code::Binary(op) => op.apply(operand(0), operand(1)),
                Code::Rare => {
                    let (op, args) = &self.rare[operands[0] as usize];
                    self.gathered.clear();
                    self.gathered.extend(args.iter().map(|&at| values[at]));
                    match *op {
                        Op::Step => step as f64,
                        Op::Parameter(at) => scope.numbers(at.symbol)[at.index],
                        Op::Lookup(grid, format) => {
                            scope.shared.cells(grid).lookup(format.linear, &self.gathered)
                        }
                        Op::Element(index) => values[args[0] + index],
                        Op::Dense(layer, dense) => {
                            let outputs = &mut values[place..][..dense.outputs];
                            scope.shared.layer(layer).apply(dense, &self.gathered, outputs);
                            continue;
                        }
                        other => unreachable!("{other:?} has a code of its own"),
                    }
                }
            };
        }
    }
}

impl Index<Id> for Interpreter {
    type Output = f64;

    fn index(&self, id: Id) -> &f64 {
        &self.values[self.places[id.index()]]
    }
}
