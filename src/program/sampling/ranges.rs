//! What a Program could give under any noise, to set beside what its paths gave.

use crate::graph::{Interval, IntervalInterpreter, Scope};
use crate::program::Program;

/// Propagates intervals through a Program that draws nothing at its start.
pub(crate) struct Ranges {
    program: Program,
    /// The start, the step and the ending.
    stages: [IntervalInterpreter; 3],
    arguments: Vec<Interval>,
    /// Whether the Program has an infinite cost or a constraint.
    pub has_walls: bool,
    pub log_weight: Interval,
    /// The results, then the outputs step by step.
    pub columns: Vec<Interval>,
}

impl Ranges {
    pub fn new(program: Program) -> Self {
        let Program { graph, roots, .. } = &program;
        let arguments = program.draws.arguments() + program.carried();
        let stages = [roots.start.clone(), roots.of_step().collect(), roots.ending.clone()]
            .map(|roots| IntervalInterpreter::new(graph, roots, arguments));
        let is_wall = |id| graph.constant(id) == Some(f64::NEG_INFINITY);
        Self {
            has_walls: graph.live([roots.ending[0]]).into_iter().any(is_wall),
            arguments: Vec::with_capacity(arguments),
            log_weight: Interval::ALL,
            columns: Vec::with_capacity(program.columns()),
            program,
            stages,
        }
    }

    /// Bounds all paths that leave a state.
    pub fn propagate(&mut self, scope: Scope, state: &[f64]) {
        let Self { program, stages, arguments, columns, .. } = self;
        let Program { graph, roots, .. } = &*program;
        let draws = program.draws.arguments();
        stages.iter_mut().for_each(|stage| stage.prepare(scope));
        let [start, step, ending] = stages;

        arguments.clear();
        arguments.resize(draws, Interval::ALL);
        arguments.extend(state.iter().copied().map(Interval::point));
        arguments.resize(draws + program.carried(), Interval::point(0.0));
        start.evaluate(graph, scope, 0, arguments);
        arguments.truncate(draws);
        arguments.extend(roots.start.iter().map(|&id| start[id]));

        columns.clear();
        columns.resize(program.results(), Interval::ALL);
        for number in 0..program.steps {
            step.evaluate(graph, scope, number, arguments);
            columns.extend(roots.outputs.iter().map(|&id| step[id]));
            arguments.truncate(draws);
            arguments.extend(roots.next.iter().map(|&id| step[id]));
        }
        ending.evaluate(graph, scope, program.steps, arguments);
        columns.iter_mut().zip(&roots.ending[1..]).for_each(|(column, &id)| *column = ending[id]);
        self.log_weight = ending[roots.ending[0]];
    }
}
