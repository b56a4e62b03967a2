//! A Program made ready for f32 hardware: simplified, with all that paths share moved to the host.

use super::{Anchors, Program};
use crate::error::{Result, require_within};
use crate::graph::{Id, Interpreter, Op, Scope, Variation};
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
    may_be_nan: Vec<bool>,
    places: Anchors,
    /// For each carried value, its anchor in the table in hand.
    anchors: Vec<f64>,
    host: Interpreter,
}

impl Kernel {
    pub fn new(program: &Program) -> Result<Self> {
        let places = Anchors::of(program);
        let program = program.anchored(&places)?.simplified();
        let graph = &program.graph;
        let roots = program.roots.all().collect::<Vec<_>>();
        let draws = program.draws.arguments();

        let mut sources = vec![Source::Computed; graph.len()];
        let (mut per_run, mut per_step) = (vec![], vec![]);
        let live = graph.live(roots.iter().copied());
        let computed = live.iter().filter(|&&id| graph.varies_by_path(id));
        for &id in computed.flat_map(|&id| &graph[id].args).chain(&roots) {
            let append_to = |list: &mut Vec<Id>| {
                list.push(id);
                list.len() - 1
            };
            sources[id.index()] = match (graph[id].op, graph.variation(id)) {
                _ if sources[id.index()] != Source::Computed => continue,
                (Op::Argument(index), _) if index < draws => Source::Draw(index),
                (Op::Argument(index), _) => Source::Carried(index - draws),
                (_, Variation::ByPath) => continue,
                (_, Variation::ByStep) => Source::PerStep(append_to(&mut per_step)),
                _ => Source::PerRun(append_to(&mut per_run)),
            };
        }
        let values = program.steps * per_step.len();
        require_within("steps × values that depend on time", limits::HORIZON_VALUES, values)?;
        let host = Interpreter::new(graph, per_run.iter().chain(&per_step).copied());
        let anchors = vec![0.0; program.carried()];
        let may_be_nan = graph.may_be_nan(roots);
        Ok(Self { program, per_run, per_step, sources, may_be_nan, places, anchors, host })
    }

    pub fn source(&self, id: Id) -> Source {
        self.sources[id.index()]
    }

    pub fn may_be_nan(&self, id: Id) -> bool {
        self.may_be_nan[id.index()]
    }

    /// The nodes that a back end must compute for `roots`, operands first.
    pub fn computed(&self, roots: impl IntoIterator<Item = Id>) -> Vec<Id> {
        let graph = &self.program.graph;
        let mut live = graph.live(roots);
        live.retain(|&id| graph.varies_by_path(id) && self.source(id) == Source::Computed);
        live
    }

    /// The nodes that a back end must compile.
    pub fn operations(&self) -> usize {
        self.computed(self.program.roots.all()).len()
    }

    /// Roughly the arithmetic instructions in one step of one path, noise included.
    pub fn work_per_step(&self) -> usize {
        use crate::graph::Unary::{Atan, Cos, Exp, Log, Log1p, Sin, Tanh};
        let graph = &self.program.graph;
        let work = |id: Id| match graph[id].op {
            Op::Unary(Sin | Cos | Exp | Log | Log1p | Tanh | Atan) => 12,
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
        let Self { program, host, anchors, .. } = self;
        tables.values.clear();
        tables.starts.clear();
        let mut append = |host: &Interpreter, nodes: &[Id]| {
            tables.values.extend(nodes.iter().map(|&id| host[id] as f32));
            tables.values.resize(tables.values.len().next_multiple_of(4), 0.0);
        };
        let per_table = if program.varied { program.carried() } else { starts.len() };
        for (problem, starts) in starts.chunks(per_table).enumerate() {
            self.places.set_anchors(starts, anchors);
            let relative = |(start, anchor): (&f64, &f64)| (start - anchor) as f32;
            tables.starts.extend(starts.iter().zip(anchors.iter().cycle()).map(relative));

            let scope = scope_of(problem);
            host.set_anchors(anchors);
            host.prepare(scope);
            append(host, &self.per_run);
            for step in 0..=program.steps {
                host.evaluate(scope, step, &[]);
                append(host, &self.per_step);
            }
        }
    }
}
