//! Looking at each path of a batch, by rolling it out again.

use std::ops::Range;

use super::{Batch, Evaluator, Query};
use crate::backend::{Compiled, Job, Partial};
use crate::common::spans;
use crate::error::{Result, require_memory, require_within, reserve};
use crate::limits;
use crate::program::Column;
use crate::program::control::InspectionColumns;

/// Commands are rolled out about this many values at a time, so that no second copy is needed.
const VALUES_AT_ONCE: usize = 1 << 20;

pub(in crate::control) struct Ranking {
    /// The share of all sampled controls that a limit changed.
    pub clipped: f64,
    /// Each live path with its score, best first.
    pub paths: Vec<(usize, f64)>,
}

impl Evaluator {
    /// Ranks a batch's paths by their cost, plus any `external` one for each.
    pub fn rank(&mut self, batch: Batch, query: Query, external: &[f64]) -> Result<Ranking> {
        // Two values of each path are held as they come and as a copy, and then ranked.
        require_memory("the scores", batch.paths, 32 * self.data.ensemble.size() + 48)?;
        let (members, columns) =
            self.inspect(batch, query, 0..batch.paths, |columns| columns.clipped)?;
        let baseline = members[0].baseline;
        let clipped: f64 =
            members[0].kept_paths().map(|path| columns.clipped.of(path.columns)).sum();
        let log_weights_of =
            |member: &Partial| member.kept_paths().map(|path| path.log_weight).collect();
        let by_member: Vec<Vec<f64>> = members.iter().map(log_weights_of).collect();

        let mut paths = vec![];
        for path in 0..batch.paths {
            let log_weights: Vec<_> = by_member.iter().map(|member| member[path]).collect();
            let score =
                external.get(path).unwrap_or(&0.0) - self.data.ensemble.combine(&log_weights);
            if score.is_finite() {
                paths.push((path, score));
            }
        }
        // The baseline comes last, since it could round the differences away.
        paths.sort_by(|a, b| a.1.total_cmp(&b.1));
        paths.iter_mut().for_each(|(_, score)| *score += baseline);
        Ok(Ranking { clipped: clipped / batch.paths as f64, paths })
    }

    /// Checks that the commands of this many paths are not too many to hand out.
    pub fn require_commands_fit(&self, paths: usize) -> Result<()> {
        let values = (paths * self.data.ensemble.size()).saturating_mul(self.values_per_path());
        require_within("the size of the sequences", limits::RESULT_VALUES, values)
    }

    /// Replaces `values` by the commands of each of a batch's paths.
    pub fn sampled_commands(
        &mut self,
        batch: Batch,
        query: Query,
        values: &mut Vec<f64>,
    ) -> Result<()> {
        values.clear();
        let plan_length = query.proposal.mean.len();
        reserve("the sequences", values, batch.paths * plan_length)?;
        let at_once = VALUES_AT_ONCE / self.values_per_path() / self.data.ensemble.size();
        for paths in spans(0..batch.paths, at_once.next_power_of_two()) {
            let (members, columns) =
                self.inspect(batch, query, paths, |columns| columns.commands.last())?;
            for path in members[0].kept_paths() {
                values.extend_from_slice(columns.commands.of(path.columns));
            }
        }
        self.restore_bounds(values);
        Ok(())
    }

    /// A path's commands, its log-weight and its share of clipped controls.
    fn values_per_path(&self) -> usize {
        self.problem.steps * self.problem.system.controls + 2
    }

    /// Puts the user's bounds in place of their f32 values, which may be a little wider.
    fn restore_bounds(&self, commands: &mut [f64]) {
        let controls = self.problem.system.controls;
        for control in 0..controls {
            for exact in self.data.bounds(control) {
                let rounded = f64::from(exact as f32);
                if rounded != exact {
                    let column = commands[control..].iter_mut().step_by(controls);
                    column.for_each(|u| *u = if *u == rounded { exact } else { *u });
                }
            }
        }
    }

    /// Rolls out some of a batch's paths under each member, and keeps their columns up to `last`.
    fn inspect(
        &mut self,
        batch: Batch,
        query: Query,
        paths: Range<usize>,
        last: fn(&InspectionColumns) -> Column,
    ) -> Result<(&[Partial], InspectionColumns)> {
        let lower = || self.problem.lower_inspection();
        let Compiled { engine, columns } =
            Compiled::once(&mut self.inspection, &self.backend, lower)?;
        self.data.load_proposal(query.start.instance, query.proposal, batch);
        engine.set_starts(self.data.ensemble.problems(query.start));
        engine.run(Job { paths, ..self.data.job(batch) }.keeping(last(columns)), None)?;
        Ok((engine.partials(), *columns))
    }
}
