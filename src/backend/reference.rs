//! The reference back end: one path at a time, in f64, on the graph as it was traced.

use super::partial::{Moments, WeightSums};
use super::{Job, Partial, Runner};
use crate::common::interrupt;
use crate::error::Result;
use crate::graph::{Id, Interpreter};
use crate::program::{Baseline, Draws, Program, Roots};

/// Rolls out single paths in f64.
pub(crate) struct PathInterpreter {
    roots: Roots<Id>,
    draws: Draws,
    steps: usize,
    start: Interpreter,
    step: Interpreter,
    ending: Interpreter,
    baseline: Option<Baseline>,
    arguments: Vec<f64>,
    /// The last path's results, then its outputs step by step.
    pub columns: Vec<f64>,
}

impl PathInterpreter {
    pub fn new(program: &Program) -> Self {
        let Program { graph, roots, draws, steps, .. } = program;
        Self {
            roots: roots.clone(),
            draws: *draws,
            steps: *steps,
            start: Interpreter::new(graph, roots.start.iter().copied()),
            step: Interpreter::new(graph, roots.of_step()),
            ending: Interpreter::new(graph, roots.ending.iter().copied()),
            baseline: program.baseline.clone(),
            arguments: vec![0.0; draws.arguments() + program.carried()],
            columns: Vec::with_capacity(program.columns()),
        }
    }

    /// The cost that the paths of a job's first problem leave out.
    pub fn baseline(&mut self, job: &Job) -> f64 {
        self.baseline.as_mut().map_or(0.0, |baseline| baseline.total(job.scope(0)))
    }

    /// Rolls out a path of one of the job's problems from a state, and returns its log-weight.
    /// `visit` is shown the carried values from first to last.
    pub fn roll_out(
        &mut self,
        job: &Job,
        problem: usize,
        path: usize,
        state: impl IntoIterator<Item = f64>,
        mut visit: impl FnMut(&[f64]),
    ) -> f64 {
        let Self { roots, draws, start, step, ending, arguments, columns, .. } = self;
        let (scope, stream) = (job.scope(problem), job.stream(problem, *draws));
        let (first, results) = (draws.arguments(), &roots.ending[1..]);
        let fill = |slots: &mut [f64], values: &mut dyn Iterator<Item = f64>| {
            slots.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
        };
        let normals =
            |stream: super::Stream| (0..).flat_map(move |group| stream.normals(path as u32, group));
        [&mut *start, step, ending].into_iter().for_each(|stage| stage.prepare(scope));
        columns.clear();
        columns.resize(results.len(), 0.0);

        arguments.fill(0.0);
        fill(&mut arguments[..draws.per_path], &mut normals(stream.per_path()));
        arguments[draws.index_argument()] = path as f64;
        fill(&mut arguments[first..], &mut state.into_iter());
        start.evaluate(scope, 0, arguments);
        fill(&mut arguments[first..], &mut roots.start.iter().map(|&id| start[id]));

        let mut noise = normals(stream);
        for number in 0..self.steps {
            visit(&arguments[first..]);
            fill(&mut arguments[..draws.per_step], &mut noise);
            step.evaluate(scope, number, arguments);
            columns.extend(roots.outputs.iter().map(|&id| step[id]));
            arguments[first..].iter_mut().zip(&roots.next).for_each(|(slot, &id)| *slot = step[id]);
        }
        visit(&arguments[first..]);
        ending.evaluate(scope, self.steps, arguments);
        columns.iter_mut().zip(results).for_each(|(column, &id)| *column = ending[id]);
        ending[roots.ending[0]]
    }
}

pub(super) struct Reference(PathInterpreter);

impl Reference {
    pub fn new(program: &Program) -> Self {
        Self(PathInterpreter::new(program))
    }

    fn roll_out(&mut self, job: &Job, problem: usize, path: usize) -> f64 {
        let carried = self.0.roots.next.len();
        let start = job.starts[problem * carried..][..carried].iter().copied();
        self.0.roll_out(job, problem, path, start, |_| {})
    }
}

impl Runner for Reference {
    fn run(&mut self, job: &Job, partials: &mut [Partial]) -> Result<()> {
        let group = if job.reweighting.is_some() { job.group() } else { 1 };
        for (problem, partial) in partials.iter_mut().enumerate().step_by(group) {
            let mut tempered = vec![];
            if let Some(reweighting) = &job.reweighting {
                for path in job.paths.clone() {
                    interrupt::check()?;
                    let members =
                        (problem..problem + group).map(|member| self.roll_out(job, member, path));
                    tempered.push(reweighting.combine(path, &members.collect::<Vec<_>>()));
                }
                partial.tempered = reweighting.tempering.temper(&mut tempered);
            }
            for path in job.paths.clone() {
                interrupt::check()?;
                let own = self.roll_out(job, problem, path);
                let log_weight = tempered.get(path).copied().unwrap_or(own);
                let one = WeightSums { paths: 1, ..WeightSums::default() };
                let weights = match log_weight {
                    f64::NEG_INFINITY => WeightSums { dead: 1, ..one },
                    _ if !log_weight.is_finite() => WeightSums { invalid: 1, ..one },
                    peak => WeightSums { peak, sum: 1.0, sum_of_squares: 1.0, ..one },
                };
                let moments = |&h: &f64| Moments { first: h, cross: h, second: h * h };
                partial.add(&weights, self.0.columns.iter().map(moments));
                partial.tail.add(path, &[(weights.peak as f32).min(f32::MAX)]);
                partial.kept.extend([log_weight].iter().chain(&self.0.columns).take(job.kept));
            }
        }
        Ok(())
    }

    fn description(&self) -> &str {
        "reference (f64, 1 thread)"
    }
}
