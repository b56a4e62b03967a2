//! Recording: while a [`Trace`] is open, arithmetic on [`Expr`] values adds nodes to its graph.
//!
//! The graph is thread-local so that an `Expr` can be a plain `Copy` value. Operators cannot
//! return errors, so the first one is kept and comes out of [`Trace::finish`].

use std::cell::RefCell;
use std::ops::Index;
use std::sync::atomic::{AtomicU64, Ordering};

use smallvec::SmallVec;

use super::expr::Handle;
use super::{Expr, Graph, Id, Interpreter, Op, Role, Symbol, Symbols, Value};
use crate::error::{Error, Result, require_size, require_within};
use crate::limits;

struct Recording {
    serial: u64,
    graph: Graph,
    symbols: Symbols,
    error: Option<Error>,
    /// How many of the nodes are compound operations.
    compounds: usize,
    /// Whether the graph is new work, and not a rewriting of one that has passed the checks.
    is_checked: bool,
}

/// The most operations that a compound one is expanded to. It counts as so many toward the limit.
const EXPANDED_SIZE: usize = 32;

thread_local! {
    /// A stack, because a closure may itself build a model.
    static OPEN: RefCell<Vec<Recording>> = const { RefCell::new(Vec::new()) };
}

/// Runs `action` on the open recording, if there is one and it has not failed.
fn record<T>(action: impl FnOnce(&mut Recording) -> Result<T>) -> Option<T> {
    OPEN.with_borrow_mut(|open| {
        let recording = open.last_mut().filter(|recording| recording.error.is_none())?;
        action(recording).map_err(|error| recording.error = Some(error)).ok()
    })
}

impl Recording {
    fn id(&mut self, expr: Expr) -> Result<Id> {
        match expr.0 {
            Handle::Constant(value) if value.is_nan() && self.is_checked => {
                Err(Error::Model("one of its constants is NaN".into()))
            }
            Handle::Constant(value) => Ok(self.graph.insert(Op::constant(value), &[])),
            Handle::Node { trace, id } if trace == self.serial => Ok(id),
            Handle::Node { .. } | Handle::Stray => Err(Error::Model(
                "an Expr was made outside the closure that uses it; read parameters, inputs, \
                 grids and networks inside each closure"
                    .into(),
            )),
        }
    }
}

/// Adds a node to the open trace.
pub(super) fn node(op: Op, args: &[Expr]) -> Expr {
    let handle = record(|recording| {
        let args: SmallVec<Id, 4> =
            args.iter().map(|&arg| recording.id(arg)).collect::<Result<_>>()?;
        let size_before = recording.graph.len();
        let id = recording.graph.insert(op, &args);
        recording.compounds += usize::from(op.is_compound() && id.index() == size_before);
        if recording.is_checked {
            let size = id.index() + EXPANDED_SIZE * recording.compounds;
            require_within("the number of operations in a step", limits::NODES, size)?;
        }
        Ok(Handle::Node { trace: recording.serial, id })
    });
    Expr(handle.unwrap_or(Handle::Stray))
}

/// A node of the open trace.
pub(super) struct Traced {
    pub id: Id,
    pub op: Op,
    pub args: SmallVec<Expr, 4>,
    pub varies_by_path: bool,
}

/// How a value was made, unless it is a constant or the trace has failed.
pub(super) fn inspect(value: Expr) -> Option<Traced> {
    let Handle::Node { trace, id } = value.0 else { return None };
    record(|Recording { graph, .. }| {
        let handle = |id| graph.constant(id).map_or(Handle::Node { trace, id }, Handle::Constant);
        let args = graph[id].args.iter().map(|&arg| Expr(handle(arg))).collect();
        Ok(Traced { id, op: graph[id].op, args, varies_by_path: graph.varies_by_path(id) })
    })
}

/// Whether the open trace has met an error, after which further work on it is wasted.
pub(crate) fn has_failed() -> bool {
    OPEN.with_borrow(|open| open.last().is_some_and(|recording| recording.error.is_some()))
}

/// Names a value in the open trace, or fails the trace with the value's error.
pub(crate) fn declare(role: Role, name: &str, value: Result<Value>) -> Symbol {
    record(|recording| recording.symbols.declare(role, name, value?)).unwrap_or_default()
}

/// An open recording on this thread.
pub(crate) struct Trace(u64);

impl Trace {
    pub fn begin(symbols: Symbols) -> Self {
        Self::open(symbols, true)
    }

    /// For rewriting a finished graph, which cannot fail. It knows no symbols.
    pub(super) fn begin_rewriting() -> Self {
        Self::open(Symbols::default(), false)
    }

    fn open(symbols: Symbols, is_checked: bool) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let graph = Graph::default();
        let recording = Recording { serial, graph, symbols, error: None, compounds: 0, is_checked };
        OPEN.with_borrow_mut(|open| open.push(recording));
        Self(serial)
    }

    pub fn finish(self, outputs: impl IntoIterator<Item = Expr>) -> Result<Function> {
        let outputs: Vec<_> = outputs.into_iter().collect();
        let mut recording = OPEN.with_borrow_mut(Vec::pop).expect("this trace is open");
        if let Some(error) = recording.error {
            return Err(error);
        }
        let outputs = outputs.into_iter().map(|x| recording.id(x)).collect::<Result<_>>()?;
        Ok(Function { graph: recording.graph, symbols: recording.symbols, outputs })
    }
}

impl Drop for Trace {
    /// Closes a trace that was left unfinished, as when the user's closure panics.
    fn drop(&mut self) {
        OPEN.with_borrow_mut(|open| open.retain(|recording| recording.serial != self.0));
    }
}

/// Whether arithmetic on [`Expr`] values is being recorded on this thread.
pub fn is_tracing() -> bool {
    OPEN.with_borrow(|open| !open.is_empty())
}

/// Works out now, in f64, what `body` would give inside a model. It may read parameters, grids and
/// networks, and its numbers may be NaN.
pub fn evaluate(body: impl FnOnce() -> Vec<Expr>) -> Result<Vec<f64>> {
    let trace = Trace::open(Symbols::default(), false);
    trace.finish(body())?.evaluate(&[])
}

/// A traced closure, with the data that it reads.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) graph: Graph,
    pub(crate) symbols: Symbols,
    pub(crate) outputs: Vec<Id>,
}

impl Function {
    /// Runs `body` once on this many arguments, and records its arithmetic.
    pub fn trace(arguments: usize, body: impl FnOnce(&[Expr]) -> Vec<Expr>) -> Result<Self> {
        require_within("the number of arguments", limits::NODES, arguments)?;
        let trace = Trace::begin(Symbols::default());
        let outputs = body(&Expr::arguments(0..arguments));
        trace.finish(outputs)
    }

    /// The closure's results for some numbers, in f64.
    pub fn evaluate(&self, arguments: &[f64]) -> Result<Vec<f64>> {
        self.check("the function", arguments.len(), self.outputs.len())?;
        let mut interpreter = Interpreter::new(&self.graph, self.outputs.iter().copied());
        interpreter.prepare(self.symbols.scope());
        interpreter.evaluate(self.symbols.scope(), 0, arguments);
        Ok(self.outputs.iter().map(|&id| interpreter[id]).collect())
    }

    /// Checks that it needs no more than these arguments, and has this many results.
    pub(crate) fn check(&self, name: &str, arguments: usize, results: usize) -> Result<()> {
        require_size(format_args!("the result of {name}"), results, self.outputs.len())?;
        let is_beyond = |&id: &Id| matches!(self.graph[id].op, Op::Argument(at) if at >= arguments);
        if self.graph.live(self.outputs.iter().copied()).iter().any(is_beyond) {
            Err(Error::Model(format!("{name} takes more than {arguments} arguments")))
        } else {
            Ok(())
        }
    }

    /// Repeats the closure's work in the open trace, matching symbols by name.
    pub(crate) fn replay(&self, arguments: &[Expr]) -> Replay {
        let import = |symbol| record(|open| open.symbols.import(&self.symbols, symbol));
        let symbols: Vec<_> = self.symbols.all().map(|s| import(s).unwrap_or_default()).collect();
        Replay::renaming(&self.graph, self.outputs.iter().copied(), arguments, |symbol| {
            symbols[symbol.index()]
        })
    }

    pub(crate) fn call(&self, arguments: &[Expr]) -> Vec<Expr> {
        let replay = self.replay(arguments);
        self.outputs.iter().map(|&id| replay[id]).collect()
    }
}

/// The value, in the open trace, of each live node of another graph.
pub(crate) struct Replay {
    pub order: Vec<Id>,
    values: Vec<Expr>,
}

impl Replay {
    /// Replays a graph that shares its symbols with the trace.
    pub fn new(graph: &Graph, roots: impl IntoIterator<Item = Id>, arguments: &[Expr]) -> Self {
        Self::renaming(graph, roots, arguments, |symbol| symbol)
    }

    fn renaming(
        graph: &Graph,
        roots: impl IntoIterator<Item = Id>,
        arguments: &[Expr],
        rename: impl Fn(Symbol) -> Symbol,
    ) -> Self {
        let order = graph.live(roots);
        let mut values = vec![Expr::ZERO; graph.len()];
        for &id in &order {
            let mut op = graph[id].op;
            if let Some(symbol) = op.symbol_mut() {
                *symbol = rename(*symbol);
            }
            let args: SmallVec<Expr, 4> =
                graph[id].args.iter().map(|arg| values[arg.index()]).collect();
            values[id.index()] = match op {
                Op::Argument(index) => arguments[index],
                _ => Expr::apply(op, &args),
            };
        }
        Self { order, values }
    }
}

impl Index<Id> for Replay {
    type Output = Expr;

    fn index(&self, id: Id) -> &Expr {
        &self.values[id.index()]
    }
}
