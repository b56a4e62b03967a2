//! A sampler's engines, each compiled when it is first needed.

use crate::backend::{Backend, Engine};
use crate::error::Result;
use crate::program::{Problem, Program, Purpose};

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

impl Kind {
    fn lower(self, problem: &Problem) -> Result<Program> {
        match self {
            Self::Plain(purpose) => problem.lower(purpose),
            Self::Tangent => problem.lower(Purpose::Sensitivity)?.with_tangent(),
            Self::Twin => problem.lower(Purpose::Sensitivity)?.with_twin(),
        }
    }
}

/// The last is the one in use.
pub(super) struct Engines {
    backend: Backend,
    engines: Vec<(Kind, Engine)>,
}

impl Engines {
    pub fn new(kind: Kind, program: Program, backend: Backend) -> Result<Self> {
        Ok(Self { engines: vec![(kind, Engine::new(program, &backend)?)], backend })
    }

    pub fn get(&mut self, problem: &Problem, kind: Kind) -> Result<&mut Engine> {
        match self.engines.iter().position(|(known, _)| *known == kind) {
            Some(index) => self.engines[index..].rotate_left(1),
            None => self.engines.push((kind, Engine::new(kind.lower(problem)?, &self.backend)?)),
        }
        Ok(self.last_mut())
    }

    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    pub fn last(&self) -> &Engine {
        &self.engines[self.engines.len() - 1].1
    }

    pub fn last_mut(&mut self) -> &mut Engine {
        &mut self.engines.last_mut().expect("there is always an engine").1
    }

    /// Replaces all engines by one for a problem of another structure, or for another back end.
    pub fn recompile(&mut self, problem: &Problem, backend: Option<Backend>) -> Result<()> {
        let (kind, backend) = (
            self.engines[self.engines.len() - 1].0,
            backend.unwrap_or_else(|| self.backend.clone()),
        );
        *self = Self::new(kind, kind.lower(problem)?, backend)?;
        Ok(())
    }
}
