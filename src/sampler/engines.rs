//! A sampler's engines, each compiled when it is first needed.

use crate::backend::{Backend, Compiled};
use crate::error::{Result, require_memory, require_within};
use crate::limits;
use crate::program::{Column, PathColumns, PathProblem, Purpose, TwinColumns};

#[derive(Clone, Copy)]
enum Kind {
    Estimate,
    Iterate { whole: bool },
    Tangent,
    Twin,
}

pub(super) struct Engines {
    backend: Backend,
    pub estimate: Compiled<PathColumns>,
    /// By whether the sequence is whole.
    iterate: [Option<Compiled<PathColumns>>; 2],
    tangent: Option<Compiled<Column>>,
    twin: Option<Compiled<TwinColumns>>,
    last_used: Kind,
}

impl Engines {
    pub fn new(problem: &PathProblem, backend: Backend) -> Result<Self> {
        let (program, columns) = problem.lower(Purpose::Estimate)?;
        let values = program.steps * program.roots.outputs.len();
        require_within("steps × averaged values", limits::HORIZON_VALUES, values)?;
        let estimate = Compiled::new((program, columns), &backend)?;
        require_memory("the sampler", values, 8 * size_of::<f64>())?;
        let (iterate, tangent, twin) = Default::default();
        Ok(Self { backend, estimate, iterate, tangent, twin, last_used: Kind::Estimate })
    }

    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    /// The hardware of the engine that was last asked for.
    pub fn description(&self) -> &str {
        let engine = match self.last_used {
            Kind::Estimate => None,
            Kind::Iterate { whole } => {
                self.iterate[usize::from(whole)].as_ref().map(|own| &own.engine)
            }
            Kind::Tangent => self.tangent.as_ref().map(|own| &own.engine),
            Kind::Twin => self.twin.as_ref().map(|own| &own.engine),
        };
        engine.unwrap_or(&self.estimate.engine).description()
    }

    pub fn use_estimate(&mut self) -> &mut Compiled<PathColumns> {
        self.last_used = Kind::Estimate;
        &mut self.estimate
    }

    pub fn paths(
        &mut self,
        problem: &PathProblem,
        purpose: Purpose,
    ) -> Result<&mut Compiled<PathColumns>> {
        let Purpose::Iterate { whole } = purpose else { return Ok(self.use_estimate()) };
        self.last_used = Kind::Iterate { whole };
        Compiled::once(&mut self.iterate[usize::from(whole)], &self.backend, || {
            problem.lower(purpose)
        })
    }

    pub fn tangent(&mut self, problem: &PathProblem) -> Result<&mut Compiled<Column>> {
        self.last_used = Kind::Tangent;
        Compiled::once(&mut self.tangent, &self.backend, || {
            problem.lower_sensitivity()?.with_tangent()
        })
    }

    pub fn twin(&mut self, problem: &PathProblem) -> Result<&mut Compiled<TwinColumns>> {
        self.last_used = Kind::Twin;
        Compiled::once(&mut self.twin, &self.backend, || problem.lower_sensitivity()?.with_twin())
    }
}
