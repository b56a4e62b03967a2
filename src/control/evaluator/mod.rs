//! The evaluator turns plans and proposals into costs. It alone knows symbols and engines.
//!
//! It works in two ways. [`Evaluator::sample`] rolls out many paths on the back end, in f32. The
//! `check_` methods roll out one path on the host, in f64, where a GPU would take as long as for
//! thousands. A plan is a row of controls for each step, one row after another.

mod check;
mod data;
mod ensemble;
mod harm;
mod inspection;
mod samples;

pub(super) use check::Rollout;
pub use ensemble::Member;
pub(super) use harm::Harm;
pub(super) use samples::{Proposal, Samples, Score};

use self::check::Checks;
use self::data::ProgramData;
use self::harm::HarmPrograms;
use crate::backend::{Backend, Compiled, Key};
use crate::error::Result;
use crate::graph::Rows;
use crate::program::control::{ControlProblem, InspectionColumns, SearchColumns};

/// Where a path starts, and whose data it reads.
#[derive(Clone, Copy, Debug)]
pub(super) struct Start<'a> {
    pub instance: usize,
    pub state: &'a [f64],
}

/// The paths of one round. With a proposal, this fixes the controls of each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Batch {
    pub key: Key,
    pub paths: usize,
}

/// A proposal to draw from, and where its paths start.
#[derive(Clone, Copy, Debug)]
pub(super) struct Query<'a> {
    pub start: Start<'a>,
    pub proposal: &'a Proposal,
}

pub(super) struct Evaluator {
    problem: ControlProblem,
    backend: Backend,
    /// The limits, the time and the model's data.
    pub data: ProgramData,
    search: Compiled<SearchColumns>,
    checks: Checks,
    /// Compiled at once for a model with constraints, and otherwise when first needed.
    harm: Option<HarmPrograms>,
    /// Compiled when first needed.
    inspection: Option<Compiled<InspectionColumns>>,
}

impl Evaluator {
    pub fn new(
        problem: ControlProblem,
        backend: Backend,
        dt: f64,
        noise_shape: Rows,
        instances: usize,
    ) -> Result<Self> {
        let harm = || HarmPrograms::new(&problem, &backend);
        Ok(Self {
            data: ProgramData::new(&problem, dt, noise_shape, instances)?,
            checks: Checks::new(&problem)?,
            search: Compiled::new(problem.lower_search()?, &backend)?,
            harm: problem.system.is_constrained().then(harm).transpose()?,
            inspection: None,
            problem,
            backend,
        })
    }

    pub fn problem(&self) -> &ControlProblem {
        &self.problem
    }

    /// The back end and its hardware, for people to read.
    pub fn description(&self) -> &str {
        self.search.engine.description()
    }

    pub fn gpu_failed(&self) -> bool {
        self.search.engine.gpu_failed()
    }

    pub fn set_backend(&mut self, backend: Backend) -> Result<()> {
        self.recompile(self.problem.clone(), backend)
    }

    /// Changes the problem in a way that needs new Programs, but no new symbols.
    pub fn restructure(&mut self, change: impl FnOnce(&mut ControlProblem)) -> Result<()> {
        let mut problem = self.problem.clone();
        change(&mut problem);
        self.recompile(problem, self.backend.clone())
    }

    /// Replaces all Programs, or none.
    fn recompile(&mut self, problem: ControlProblem, backend: Backend) -> Result<()> {
        let search = Compiled::new(problem.lower_search()?, &backend)?;
        let harm = self.harm.as_ref().map(|_| HarmPrograms::new(&problem, &backend)).transpose()?;
        self.checks = Checks::new(&problem)?;
        self.search = search;
        self.harm = harm;
        self.inspection = None;
        self.problem = problem;
        self.backend = backend;
        Ok(())
    }
}
