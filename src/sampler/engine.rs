//! A Program with its back end, and the cutting of a long run into slices.

use std::ops::Range;

use crate::backend::{Backend, Job, Key, Partial, Runner};
use crate::error::Result;
use crate::graph::Symbols;
use crate::program::{Problem, Program, Purpose};

/// A slice is about this many path steps: a fraction of a second on a CPU.
const SLICE_STEPS: usize = 1 << 28;
/// The fewest and the most paths in a slice. The most also bounds its start values.
const SLICE_PATHS: (usize, usize) = (1 << 14, 1 << 22);

pub(super) type Progress = Box<dyn FnMut(f64) + Send>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Plain(Purpose),
    Tangent,
    Twin,
}

impl From<Purpose> for Kind {
    fn from(purpose: Purpose) -> Self {
        Self::Plain(purpose)
    }
}

pub(super) struct Request {
    pub key: Key,
    pub paths: Range<usize>,
    pub errors: bool,
    pub scores: bool,
}

pub(super) struct Engine {
    kind: Kind,
    pub program: Program,
    runner: Box<dyn Runner>,
    starts: Vec<f64>,
    noise_ids: Vec<u32>,
    /// The outcome of the last run, for each start.
    pub partials: Vec<Partial>,
}

impl Engine {
    pub fn new(kind: Kind, program: Program, backend: &Backend) -> Result<Self> {
        let runner = backend.compile(&program)?;
        Ok(Self { kind, program, runner, starts: vec![], noise_ids: vec![], partials: vec![] })
    }

    fn lower(kind: Kind, problem: &Problem, backend: &Backend) -> Result<Self> {
        let program = match kind {
            Kind::Plain(purpose) => problem.lower(purpose)?.0,
            Kind::Tangent => problem.lower(Purpose::Sensitivity)?.0.with_tangent()?,
            Kind::Twin => problem.lower(Purpose::Sensitivity)?.0.with_twin()?,
        };
        Self::new(kind, program, backend)
    }

    pub fn description(&self) -> &str {
        self.runner.description()
    }

    /// Sets each problem's noise and its first carried values. The other values start at 0.
    pub fn set_starts(&mut self, starts: impl IntoIterator<Item = (u32, impl AsRef<[f64]>)>) {
        self.starts.clear();
        self.noise_ids.clear();
        for (noise_id, start) in starts {
            self.noise_ids.push(noise_id);
            self.starts.extend(start.as_ref());
            self.starts.resize(self.noise_ids.len() * self.program.carried(), 0.0);
        }
    }

    pub fn run(
        &mut self,
        symbols: &Symbols,
        request: Request,
        mut progress: Option<&mut Progress>,
    ) -> Result<()> {
        let Self { program, runner, starts, noise_ids, partials, .. } = self;
        let Request { key, paths, errors, scores } = request;
        partials.resize_with(noise_ids.len(), Partial::default);
        partials.iter_mut().for_each(|partial| partial.reset(program.columns()));
        let whole = Job { symbols, key, paths, starts, noise_ids, errors, scores };
        runner.prepare(&whole)?;

        // A power of two keeps the slices' edges on those of the back ends' own pieces.
        let length =
            (SLICE_STEPS / program.steps).next_power_of_two().clamp(SLICE_PATHS.0, SLICE_PATHS.1);
        let together = (length / whole.paths.len()).min(SLICE_PATHS.1 / program.carried()).max(1);
        let groups = starts.chunks(together * program.carried()).zip(noise_ids.chunks(together));
        let mut done = 0;
        for ((starts, noise_ids), partials) in groups.zip(partials.chunks_mut(together)) {
            for first in whole.paths.clone().step_by(length) {
                let paths = first..whole.paths.end.min(first.saturating_add(length));
                let slice = Job { paths, starts, noise_ids, ..whole.clone() };
                runner.run(&slice, partials)?;
                done += slice.total_paths();
                if let Some(report) = &mut progress {
                    report(done as f64 / whole.total_paths() as f64);
                }
            }
        }
        Ok(())
    }
}

/// A sampler's engines, each compiled when it is first needed. The last is the one in use.
pub(super) struct Engines {
    backend: Backend,
    engines: Vec<Engine>,
}

impl Engines {
    pub fn new(first: Engine, backend: Backend) -> Self {
        Self { backend, engines: vec![first] }
    }

    pub fn get(&mut self, problem: &Problem, kind: Kind) -> Result<&mut Engine> {
        match self.engines.iter().position(|engine| engine.kind == kind) {
            Some(index) => self.engines[index..].rotate_left(1),
            None => self.engines.push(Engine::lower(kind, problem, &self.backend)?),
        }
        Ok(self.last_mut())
    }

    pub fn last(&self) -> &Engine {
        &self.engines[self.engines.len() - 1]
    }

    pub fn last_mut(&mut self) -> &mut Engine {
        self.engines.last_mut().expect("there is always an engine")
    }

    /// Replaces all engines by one for a problem of another structure, or for another back end.
    pub fn recompile(&mut self, problem: &Problem, backend: Option<Backend>) -> Result<()> {
        let backend = backend.unwrap_or_else(|| self.backend.clone());
        *self = Self::new(Engine::lower(self.last().kind, problem, &backend)?, backend);
        Ok(())
    }
}
