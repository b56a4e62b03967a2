//! Orders a step's nodes for the accumulator machine, fusing products into sums and bounds into
//! clamps on the way.
//!
//! A value with one user is computed right before that user, so that it never leaves the
//! registers. The carried values are updated last, each after its readers, so that most can be
//! overwritten in place.

use rustc_hash::FxHashMap;

use super::arithmetic::Operation;
use crate::graph::{Binary, Dense, Format, Id, Op, Symbol, Unary};
use crate::program::{Kernel, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Node(Id),
    Copy(usize),
}

/// Work that is too large for the accumulator machine, and goes from slots to slots.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    Function(Unary),
    SinCos,
    Lookup(Symbol, Format),
    Dense(Symbol, Dense),
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Arithmetic(Operation),
    Call(Call),
    /// Hands the arguments out, to be averaged.
    Emit,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub action: Action,
    pub args: Vec<Value>,
    pub results: Vec<Value>,
}

pub struct Schedule {
    pub tasks: Vec<Task>,
    /// A value of its own for each carried value that changes.
    pub next: Vec<Option<Value>>,
}

/// What is known of each node, by its index.
#[derive(Clone, Default)]
struct Facts {
    users: usize,
    /// A root or a call needs the value in a slot.
    needs_slot: bool,
    /// The node's operation and operands after fusing, if it is arithmetic.
    arithmetic: Option<(Operation, Vec<Id>)>,
    /// The instructions in the tree of single-use values that ends here.
    tree_size: usize,
}

struct Scheduler<'a> {
    kernel: &'a Kernel,
    facts: Vec<Facts>,
    tasks: Vec<Task>,
    copies: usize,
}

fn distinct(ids: &[Id]) -> Vec<Id> {
    let mut ids = ids.to_vec();
    ids.sort_unstable();
    ids.dedup();
    ids
}

pub fn schedule(kernel: &Kernel, outputs: &[Id], next: &[Id]) -> Schedule {
    let graph = &kernel.program.graph;
    let nodes = kernel.computed(outputs.iter().chain(next).copied());
    let facts = vec![Facts::default(); graph.len()];
    let mut scheduler = Scheduler { kernel, facts, tasks: vec![], copies: 0 };
    scheduler.study(&nodes, outputs, next);

    // Nodes that one call gives together: a layer's elements, and a sine with its cosine.
    let mut given: FxHashMap<(Op, Id), Id> = FxHashMap::default();
    given.extend(nodes.iter().map(|&id| ((graph[id].op, graph[id].args[0]), id)));
    for &id in &nodes {
        let facts = &scheduler.facts[id.index()];
        match facts.arithmetic {
            None => scheduler.call(id, &given),
            Some(_) if scheduler.is_inner(id) || facts.users == 0 => {}
            Some(_) => scheduler.tree(id),
        }
    }
    let args = outputs.iter().map(|&id| scheduler.in_slot(id)).collect();
    if !outputs.is_empty() {
        scheduler.tasks.push(Task { action: Action::Emit, args, results: vec![] });
    }
    let next = scheduler.update(next);
    Schedule { tasks: scheduler.tasks, next }
}

impl Scheduler<'_> {
    fn study(&mut self, nodes: &[Id], outputs: &[Id], next: &[Id]) {
        let graph = &self.kernel.program.graph;
        outputs.iter().for_each(|id| self.facts[id.index()].users += 1);
        outputs.iter().chain(next).for_each(|id| self.facts[id.index()].needs_slot = true);
        for &id in nodes {
            let operation = operation(graph[id].op);
            for arg in distinct(&graph[id].args) {
                self.facts[arg.index()].users += 1;
                self.facts[arg.index()].needs_slot |= operation.is_none();
            }
            self.facts[id.index()].arithmetic =
                operation.map(|operation| self.minding_nan(operation, &graph[id].args));
        }
        for &id in nodes {
            self.fuse_product(id);
            self.fuse_clamp(id);
            let inner = self.inner_operands(id);
            let size: usize = inner.iter().map(|arg| self.facts[arg.index()].tree_size).sum();
            self.facts[id.index()].tree_size = size + 1;
        }
    }

    /// The processor's minimum and maximum pass on a NaN in one operand only. The other costs a
    /// test, unless it is shared or cannot be NaN.
    fn minding_nan(&self, operation: Operation, args: &[Id]) -> (Operation, Vec<Id>) {
        let of_any = match operation {
            Operation::Min => Operation::MinOfAny,
            Operation::Max => Operation::MaxOfAny,
            _ => return (operation, args.to_vec()),
        };
        let is_shared = |id: Id| !self.kernel.program.graph.varies_by_path(id);
        let (a, b) = if is_shared(args[0]) { (args[1], args[0]) } else { (args[0], args[1]) };
        if is_shared(b) || !self.kernel.may_be_nan(b) {
            (operation, vec![a, b])
        } else if !self.kernel.may_be_nan(a) {
            (operation, vec![b, a])
        } else {
            (of_any, vec![a, b])
        }
    }

    /// Whether a node is computed as part of its one user's tree.
    fn is_inner(&self, id: Id) -> bool {
        let facts = &self.facts[id.index()];
        facts.arithmetic.is_some() && facts.users == 1 && !facts.needs_slot
    }

    /// Largest first, which keeps the fewest values waiting.
    fn inner_operands(&self, id: Id) -> Vec<Id> {
        let Some((_, args)) = &self.facts[id.index()].arithmetic else { return vec![] };
        let mut inner = distinct(args);
        inner.retain(|&arg| self.is_inner(arg));
        inner.sort_by_key(|arg| std::cmp::Reverse(self.facts[arg.index()].tree_size));
        inner
    }

    fn fuse_clamp(&mut self, id: Id) {
        let Some((Operation::Min, upper)) = &self.facts[id.index()].arithmetic else { return };
        let Some((Operation::Max, lower)) = &self.facts[upper[0].index()].arithmetic else {
            return;
        };
        let is_shared = |id: Id| !self.kernel.program.graph.varies_by_path(id);
        if self.is_inner(upper[0]) && is_shared(lower[1]) && is_shared(upper[1]) {
            let args = vec![lower[0], lower[1], upper[1]];
            self.facts[id.index()].arithmetic = Some((Operation::Clamp, args));
        }
    }

    fn fuse_product(&mut self, id: Id) {
        use Operation::{Add, Mul, MulAdd, MulSub, Sub, SubMul};
        let Some((sum @ (Add | Sub), terms)) = &self.facts[id.index()].arithmetic else { return };
        let factors = |side: usize| match &self.facts[terms[side].index()] {
            Facts { arithmetic: Some((Mul, factors)), tree_size, .. }
                if self.is_inner(terms[side]) && terms[0] != terms[1] =>
            {
                Some((*tree_size, side, [factors[0], factors[1]]))
            }
            _ => None,
        };
        // The simpler product is fused, which leaves the accumulator to the other term.
        let Some((_, side, [a, b])) = [factors(0), factors(1)].into_iter().flatten().min() else {
            return;
        };
        let fused = if *sum == Add { MulAdd } else { [MulSub, SubMul][side] };
        self.facts[id.index()].arithmetic = Some((fused, vec![a, b, terms[1 - side]]));
    }

    /// The tasks of the tree that ends at `root`, operands first.
    fn tree_tasks(&self, root: Id) -> Vec<Task> {
        let (mut tasks, mut stack) = (vec![], vec![root]);
        while let Some(id) = stack.pop() {
            stack.extend(self.inner_operands(id));
            tasks.extend(self.facts[id.index()].arithmetic.iter().map(|(operation, args)| Task {
                action: Action::Arithmetic(*operation),
                args: args.iter().copied().map(Value::Node).collect(),
                results: vec![Value::Node(id)],
            }));
        }
        tasks.reverse();
        tasks
    }

    fn tree(&mut self, root: Id) {
        self.tasks.extend(self.tree_tasks(root));
    }

    fn fresh(&mut self) -> Value {
        self.copies += 1;
        Value::Copy(self.copies)
    }

    fn copy_of(&mut self, id: Id) -> Task {
        let (args, results) = (vec![Value::Node(id)], vec![self.fresh()]);
        Task { action: Action::Arithmetic(Operation::Copy), args, results }
    }

    fn in_slot(&mut self, id: Id) -> Value {
        if self.kernel.program.graph.varies_by_path(id) {
            return Value::Node(id);
        }
        let copy = self.copy_of(id);
        let value = copy.results[0];
        self.tasks.push(copy);
        value
    }

    fn call(&mut self, id: Id, given: &FxHashMap<(Op, Id), Id>) {
        let node = &self.kernel.program.graph[id];
        let of_same_angle = |op| given.get(&(Op::Unary(op), node.args[0])).copied();
        let (call, results) = match (node.op, of_same_angle(Unary::Sin), of_same_angle(Unary::Cos))
        {
            (Op::Unary(Unary::Sin | Unary::Cos), Some(sin), Some(cos)) if id == sin.min(cos) => {
                (Call::SinCos, vec![Some(sin), Some(cos)])
            }
            (Op::Unary(Unary::Sin | Unary::Cos), Some(_), Some(_)) => return,
            (Op::Unary(function), ..) => (Call::Function(function), vec![Some(id)]),
            (Op::Lookup(symbol, format), ..) => (Call::Lookup(symbol, format), vec![Some(id)]),
            (Op::Dense(symbol, dense), ..) => {
                let element = |index| given.get(&(Op::Element(index), id)).copied();
                (Call::Dense(symbol, dense), (0..dense.outputs).map(element).collect())
            }
            _ => return,
        };
        let args = node.args.iter().map(|&arg| self.in_slot(arg)).collect();
        let value = |id: Option<Id>| id.map_or_else(|| self.fresh(), Value::Node);
        let results = results.into_iter().map(value).collect();
        self.tasks.push(Task { action: Action::Call(call), args, results });
    }

    fn update(&mut self, next: &[Id]) -> Vec<Option<Value>> {
        let mut values = vec![None; next.len()];
        let mut owners = FxHashMap::default();
        let (mut waiting, mut copies) = (vec![], vec![]);
        for (index, &id) in next.iter().enumerate() {
            let source = self.kernel.source(id);
            if source == Source::Computed && *owners.entry(id).or_insert(index) == index {
                values[index] = Some(Value::Node(id));
                if self.facts[id.index()].users == 0 {
                    waiting.push((index, self.tree_tasks(id)));
                }
            } else if source != Source::Carried(index) {
                let copy = self.copy_of(id);
                values[index] = Some(copy.results[0]);
                match source {
                    Source::Computed => copies.push(copy),
                    _ => waiting.push((index, vec![copy])),
                }
            }
        }

        let kernel = self.kernel;
        let others_read = |(own, tasks): &(usize, Vec<Task>)| -> Vec<usize> {
            let carried = |arg: &Value| match arg {
                Value::Node(id) => match kernel.source(*id) {
                    Source::Carried(index) if index != *own => Some(index),
                    _ => None,
                },
                Value::Copy(_) => None,
            };
            tasks.iter().flat_map(|task| &task.args).filter_map(carried).collect()
        };
        let mut readers = vec![0usize; next.len()];
        waiting.iter().flat_map(others_read).for_each(|index| readers[index] += 1);
        while !waiting.is_empty() {
            let unread = waiting.iter().rposition(|(index, _)| readers[*index] == 0);
            let update = waiting.remove(unread.unwrap_or(waiting.len() - 1));
            others_read(&update).into_iter().for_each(|index| readers[index] -= 1);
            self.tasks.extend(update.1);
        }
        self.tasks.extend(copies);
        values
    }
}

fn operation(op: Op) -> Option<Operation> {
    Some(match op {
        Op::Unary(Unary::Neg) => Operation::Neg,
        Op::Unary(Unary::Abs) => Operation::Abs,
        Op::Unary(Unary::Floor) => Operation::Floor,
        Op::Unary(Unary::Round) => Operation::Round,
        Op::Unary(Unary::Sqrt) => Operation::Sqrt,
        Op::Unary(Unary::IsFinite) => Operation::IsFinite,
        Op::Binary(Binary::Add) => Operation::Add,
        Op::Binary(Binary::Sub) => Operation::Sub,
        Op::Binary(Binary::Mul) => Operation::Mul,
        Op::Binary(Binary::Div) => Operation::Div,
        Op::Binary(Binary::Min) => Operation::Min,
        Op::Binary(Binary::Max) => Operation::Max,
        Op::Binary(Binary::Less) => Operation::Less,
        Op::Binary(Binary::LessOrEqual) => Operation::LessOrEqual,
        Op::Binary(Binary::Equal) => Operation::Equal,
        Op::Binary(Binary::Hypot) => Operation::Hypot,
        Op::Binary(Binary::CopySign) => Operation::CopySign,
        Op::Select => Operation::Select,
        _ => return None,
    })
}
