//! Single paths: their scores, draws from the posterior, and replay from an index.

use std::ops::Range;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Sampler;
use crate::backend::{Compiled, Job, Key, Partial, PathInterpreter};
use crate::common::{interrupt, spans};
use crate::error::{Result, require_memory, require_room_for_paths, require_within};
use crate::limits;

/// Scores held at once while drawing.
pub(super) const SLICE: usize = 1 << 20;

/// Names one path of one sampler's seed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PathId {
    /// The [round](Sampler::round) that drew it.
    pub round: u64,
    /// Its place among that round's paths.
    pub index: u32,
}

/// How one path fared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathScore {
    /// The path.
    pub id: PathId,
    /// Its cost S. It is infinite if the path met a wall or its cost was NaN.
    pub cost: f64,
    /// −S/α, plus the log of prior over proposal.
    pub log_weight: f64,
}

impl PathScore {
    /// From what a Program gives, and the baseline that it leaves out at this temperature.
    fn new(id: PathId, log_weight: f64, cost: f64, baseline: f64, temperature: f64) -> Self {
        match log_weight - baseline / temperature {
            log_weight if log_weight.is_finite() => Self { id, cost: cost + baseline, log_weight },
            _ => Self { id, cost: f64::INFINITY, log_weight: f64::NEG_INFINITY },
        }
    }
}

/// One path in full, computed in f64.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// Its name, cost and weight.
    pub score: PathScore,
    /// The state before each step, and after the last.
    pub states: Vec<Vec<f64>>,
    /// The control applied at each step.
    pub controls: Vec<Vec<f64>>,
}

impl Sampler {
    /// Rolls out `samples` paths on the back end, and gives the score of each.
    pub fn scores(&mut self, start: &[f64], samples: usize) -> Result<Vec<PathScore>> {
        require_within("the number of scores", limits::RESULT_VALUES / 4, samples)?;
        // They are held as the back end gave them, as scores, and as a caller's copy.
        require_memory("the scores", samples, 3 * size_of::<PathScore>())?;
        let key = self.begin_scoring(start, samples)?;
        let temperature = self.temperature();
        let cost = self.engines.estimate.columns.cost;
        let partial = self.score_paths(start, key, 0..samples)?;
        let scores = (0..).zip(partial.kept_paths()).map(|(index, path)| {
            let id = PathId { round: key.round, index };
            PathScore::new(
                id,
                path.log_weight,
                cost.of(path.columns),
                partial.baseline,
                temperature,
            )
        });
        Ok(scores.collect())
    }

    /// Draws `count` paths from the posterior: rolls out `samples` paths, picks among them by
    /// weight, with replacement, and replays those picked.
    pub fn draw(&mut self, start: &[f64], samples: usize, count: usize) -> Result<Vec<Path>> {
        self.require_room_for(count)?;
        let key = self.begin_scoring(start, samples)?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(key.seed_for_choices());
        let (mut picks, mut seen) = (vec![0; count], Partial::default());

        // Each pick moves to a new slice with the chance that is the slice's share of all weight
        // so far, which is exact and needs only one slice in memory.
        for paths in spans(0..samples, SLICE) {
            let first = paths.start;
            let slice = self.score_paths(start, key, paths)?;
            seen.add(&slice.weights, []);
            let mut total = 0.0;
            let accumulate = |log_weight: f64| {
                total += if log_weight.is_finite() {
                    (log_weight - seen.weights.peak).exp()
                } else {
                    0.0
                };
                total
            };
            let cumulative: Vec<_> =
                slice.kept_paths().map(|path| path.log_weight).map(accumulate).collect();
            // The first live slice must take every pick, whatever the rounding.
            let span = if seen.live() == slice.live() { total } else { seen.weights.sum };
            for pick in &mut picks {
                let point = random.random::<f64>() * span;
                if point < total {
                    *pick = first + cumulative.partition_point(|&below| below <= point);
                }
            }
        }
        seen.require_live()?;
        let ids = picks.into_iter().map(|index| PathId { round: key.round, index: index as u32 });
        self.replay_all(start, ids)
    }

    /// Computes one path again, under the sampler's present settings. It uses up no round.
    pub fn replay(&mut self, start: &[f64], id: PathId) -> Result<Path> {
        self.check(start, 1)?;
        Ok(self.replay_all(start, [id])?.remove(0))
    }

    pub(super) fn require_room_for(&self, paths: usize) -> Result<()> {
        let width = self.problem.system.states + self.controls();
        require_room_for_paths(paths, self.problem.steps, width)
    }

    /// Checks a call, and takes a round for it.
    pub(super) fn begin_scoring(&mut self, start: &[f64], samples: usize) -> Result<Key> {
        self.check(start, samples)?;
        Ok(self.take_round())
    }

    /// Rolls out some paths, and keeps the log-weight and the cost of each.
    pub(super) fn score_paths(
        &mut self,
        start: &[f64],
        key: Key,
        paths: Range<usize>,
    ) -> Result<&Partial> {
        let Compiled { engine, columns } = self.engines.use_estimate();
        engine.set_starts([(0, start.iter().copied())]);
        let job = Job::new(&self.symbols, key, paths).keeping(columns.cost);
        engine.run(job, self.progress.as_mut())?;
        Ok(&engine.partials()[0])
    }

    pub(super) fn replay_all(
        &self,
        start: &[f64],
        ids: impl IntoIterator<Item = PathId>,
    ) -> Result<Vec<Path>> {
        self.replay_each(start, ids).map(|path| interrupt::check().map(|()| path)).collect()
    }

    /// Rolls out single paths in f64.
    pub(super) fn replay_each(
        &self,
        start: &[f64],
        ids: impl IntoIterator<Item = PathId>,
    ) -> impl Iterator<Item = Path> {
        let Compiled { engine, columns } = &self.engines.estimate;
        let mut interpreter = PathInterpreter::new(&engine.program);
        ids.into_iter().map(move |id| {
            let key = Key { round: id.round, ..self.key };
            let job = Job { noise_ids: &[0], ..Job::new(&self.symbols, key, 0..0) };
            let mut states = vec![];
            let visit = |carried: &[f64]| states.push(carried[..start.len()].to_vec());
            let log_weight =
                interpreter.roll_out(&job, 0, id.index as usize, start.iter().copied(), visit);
            let cost = columns.cost.of(&interpreter.columns);
            let baseline = interpreter.baseline(&job);
            let score = PathScore::new(id, log_weight, cost, baseline, self.temperature());
            let controls = columns.controls.rows().map(|row| row.of(&interpreter.columns).to_vec());
            Path { score, states, controls: controls.collect() }
        })
    }
}
