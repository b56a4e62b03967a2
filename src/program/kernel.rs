//! A Program made ready for f32 hardware: simplified, with all that paths share moved to the host.

use super::{Program, Roots};
use crate::error::{Result, require_within};
use crate::graph::{Binary, Entry, Evaluator, Expr, Id, Op, Scope, Variation};
use crate::limits;

/// Where a back end finds a node's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    /// One of a table's first values.
    PerRun(usize),
    /// An entry of this step's row of a table.
    PerStep(usize),
    Draw(usize),
    Carried(usize),
    Computed,
}

/// What the host computes for a run.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    /// One table, or one for each problem if the Program is varied. A table is the per-run values,
    /// then a row for each step and one for the ending, each padded to fours as a GPU reads it.
    pub values: Vec<f32>,
    /// The carried values that each problem starts with.
    pub starts: Vec<f32>,
}

#[derive(Debug)]
pub(crate) struct Kernel {
    pub program: Program,
    pub per_run: Vec<Id>,
    pub per_step: Vec<Id>,
    sources: Vec<Source>,
    /// For each carried value, the map origin that it is kept relative to.
    origins: Vec<Option<Entry>>,
    host: Evaluator,
}

impl Kernel {
    pub fn new(program: &Program) -> Result<Self> {
        let origins = find_origins(program);
        let program = relative_to(program, &origins)?.simplified();
        let (graph, roots) = (&program.graph, program.roots.all().collect::<Vec<_>>());
        let draws = program.draws.arguments();

        let mut sources = vec![Source::Computed; graph.len()];
        let (mut per_run, mut per_step) = (vec![], vec![]);
        let live = graph.live(roots.iter().copied());
        let computed = live.iter().filter(|&&id| graph.varies_by_path(id));
        for &id in computed.flat_map(|&id| &graph[id].args).chain(&roots) {
            let next_of = |list: &mut Vec<Id>| (list.len(), list.push(id)).0;
            sources[id.index()] = match (graph[id].op, graph.variation(id)) {
                _ if sources[id.index()] != Source::Computed => continue,
                (Op::Argument(index), _) if index < draws => Source::Draw(index),
                (Op::Argument(index), _) => Source::Carried(index - draws),
                (_, Variation::ByPath) => continue,
                (_, Variation::ByStep) => Source::PerStep(next_of(&mut per_step)),
                _ => Source::PerRun(next_of(&mut per_run)),
            };
        }
        let values = program.steps * per_step.len();
        require_within("steps × values that depend on time", limits::HORIZON_VALUES, values)?;
        let host = Evaluator::new(graph, per_run.iter().chain(&per_step).copied());
        Ok(Self { program, per_run, per_step, sources, origins, host })
    }

    pub fn source(&self, id: Id) -> Source {
        self.sources[id.index()]
    }

    /// The nodes that a back end must compute for `roots`, operands first.
    pub fn computed(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let graph = &self.program.graph;
        let mut live = graph.live(roots);
        live.retain(|&id| graph.varies_by_path(id) && self.source(id) == Source::Computed);
        live
    }

    /// Roughly the arithmetic instructions in one step of one path, noise included.
    pub fn work_per_step(&self) -> usize {
        use crate::graph::Unary::{Atan, Cos, Exp, Log, Sin, Tanh};
        let graph = &self.program.graph;
        let work = |id: Id| match graph[id].op {
            Op::Unary(Sin | Cos | Exp | Log | Tanh | Atan) => 12,
            Op::Lookup(..) => 8 << graph[id].args.len(),
            Op::Dense(_, dense) => dense.outputs * (graph[id].args.len() + 12),
            _ => 1,
        };
        let nodes = self.computed(self.program.roots.of_step());
        1 + 40 * self.program.draws.per_step + nodes.into_iter().map(work).sum::<usize>()
    }

    /// Where in a table a step's row starts.
    pub fn row_at(&self, step: usize) -> usize {
        self.per_run.len().next_multiple_of(4) + step * self.per_step.len().next_multiple_of(4)
    }

    /// How far apart the problems' tables are.
    pub fn table_stride(&self) -> usize {
        if self.program.varied { self.row_at(self.program.steps + 1) } else { 0 }
    }

    /// Fills `tables` from what each problem reads, and from the problems' starts.
    pub fn tabulate<'a>(
        &mut self,
        scope_of: impl Fn(usize) -> Scope<'a>,
        starts: &[f64],
        tables: &mut Tables,
    ) {
        let Self { program, host, .. } = self;
        tables.values.clear();
        let mut append = |host: &Evaluator, nodes: &[Id]| {
            tables.values.extend(nodes.iter().map(|&id| host[id] as f32));
            tables.values.resize(tables.values.len().next_multiple_of(4), 0.0);
        };
        let problems = if program.varied { starts.len() / program.carried() } else { 1 };
        for scope in (0..problems).map(&scope_of) {
            host.prepare(scope);
            append(host, &self.per_run);
            for step in 0..=program.steps {
                host.evaluate(scope, step, &[]);
                append(host, &self.per_step);
            }
        }
        let shared = scope_of(0).shared;
        let relative = |(start, origin): (&f64, &Option<Entry>)| {
            (start - origin.map_or(0.0, |at| shared.numbers(at.symbol)[at.index])) as f32
        };
        tables.starts.clear();
        tables.starts.extend(starts.iter().zip(self.origins.iter().cycle()).map(relative));
    }
}

/// Finds the carried values that are positions on a map: those that a sum has as its first such
/// term when the map's origin is subtracted from it.
fn find_origins(program: &Program) -> Vec<Option<Entry>> {
    let graph = &program.graph;
    let mut origins = vec![None; program.carried()];
    let mut leading_term = vec![None; graph.len()];
    for id in graph.live(program.roots.all()) {
        let term = |operand: usize| leading_term[graph[id].args[operand].index()];
        leading_term[id.index()] = match graph[id].op {
            Op::Argument(index) => index.checked_sub(program.draws.arguments()),
            Op::Binary(Binary::Add) => term(0).or(term(1)),
            Op::Binary(Binary::Sub) => match (term(0), graph[graph[id].args[1]].op) {
                (Some(carried), Op::Origin(entry)) => {
                    origins[carried].get_or_insert(entry);
                    None
                }
                (term, _) => term,
            },
            _ => None,
        };
    }
    origins
}

/// The same Program, carrying positions less their origins. An f32 resolves only 6 cm at 10⁶ m.
fn relative_to(program: &Program, origins: &[Option<Entry>]) -> Result<Program> {
    program.derive(1, |carried| {
        let origin = |i: usize| origins[i].map_or(Expr::ZERO, |at| Expr::leaf(Op::Origin(at)));
        let absolute: Vec<_> = carried.iter().enumerate().map(|(i, &x)| x + origin(i)).collect();
        let values = program.replay(&absolute);
        let roots = program.roots.map(|id| values[id]);
        let relative = |all: &[Expr]| all.iter().enumerate().map(|(i, &x)| x - origin(i)).collect();
        Roots { start: relative(&roots.start), next: relative(&roots.next), ..roots }
    })
}
