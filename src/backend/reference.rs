//! The reference back end: one path at a time, in f64, on the graph as it was traced.

use super::partial::{Moments, Weights};
use super::{Job, Partial, Runner};
use crate::error::Result;
use crate::graph::Evaluator;
use crate::program::{Program, Roots};

/// Walks single paths.
pub(crate) struct Walker {
    roots: Roots<crate::graph::Id>,
    normals: usize,
    steps: usize,
    step: Evaluator,
    ending: Evaluator,
    arguments: Vec<f64>,
    /// The last path's results, then its outputs step by step.
    pub columns: Vec<f64>,
}

impl Walker {
    pub fn new(program: &Program) -> Self {
        let Program { graph, roots, normals, steps } = program;
        Self {
            roots: roots.clone(),
            normals: *normals,
            steps: *steps,
            step: Evaluator::new(graph, roots.of_step()),
            ending: Evaluator::new(graph, roots.ending.iter().copied()),
            arguments: vec![0.0; normals + program.carried()],
            columns: vec![],
        }
    }

    /// Call this before walking a job's paths.
    pub fn prepare(&mut self, job: &Job) {
        self.step.prepare(job.symbols);
        self.ending.prepare(job.symbols);
    }

    /// Returns a path's log-weight, and shows `visit` its carried values from first to last.
    pub fn walk(
        &mut self,
        job: &Job,
        problem: usize,
        path: usize,
        mut visit: impl FnMut(&[f64]),
    ) -> f64 {
        let Self { roots, normals, arguments, columns, .. } = self;
        let (carried, results) = (roots.next.len(), &roots.ending[1..]);
        let mut noise =
            (0..).flat_map(|group| job.key.normals(job.noise_ids[problem], path as u32, group));
        arguments[*normals..].copy_from_slice(&job.starts[problem * carried..][..carried]);
        columns.clear();
        columns.resize(results.len(), 0.0);

        for step in 0..self.steps {
            visit(&arguments[*normals..]);
            arguments[..*normals].iter_mut().zip(&mut noise).for_each(|(slot, draw)| *slot = draw);
            self.step.evaluate(job.symbols, step, arguments);
            columns.extend(roots.outputs.iter().map(|&id| self.step[id]));
            for (value, &id) in arguments[*normals..].iter_mut().zip(&roots.next) {
                *value = self.step[id];
            }
        }
        visit(&arguments[*normals..]);
        self.ending.evaluate(job.symbols, self.steps, arguments);
        columns.iter_mut().zip(results).for_each(|(column, &id)| *column = self.ending[id]);
        self.ending[roots.ending[0]]
    }
}

pub(super) struct Reference(Walker);

impl Reference {
    pub fn new(program: &Program) -> Self {
        Self(Walker::new(program))
    }
}

impl Runner for Reference {
    fn run(&mut self, job: &Job, partials: &mut [Partial]) -> Result<()> {
        let walker = &mut self.0;
        walker.prepare(job);
        for (problem, partial) in partials.iter_mut().enumerate() {
            for path in job.paths.clone() {
                let log_weight = walker.walk(job, problem, path, |_| {});
                let one = Weights { paths: 1, ..Weights::default() };
                let weights = match log_weight {
                    f64::NEG_INFINITY => Weights { dead: 1, ..one },
                    _ if !log_weight.is_finite() => Weights { invalid: 1, ..one },
                    peak => Weights { peak, sum: 1.0, sum_of_squares: 1.0, ..one },
                };
                let moments = |&h: &f64| Moments { first: h, cross: h, second: h * h };
                partial.add(&weights, walker.columns.iter().map(moments));
                if job.scores {
                    partial.scores.push([log_weight, walker.columns[0]]);
                }
            }
        }
        Ok(())
    }

    fn description(&self) -> &str {
        "reference (f64, 1 thread)"
    }
}
