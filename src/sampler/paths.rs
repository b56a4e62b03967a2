//! Single paths: their scores, draws from the posterior, and replay from an index.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::{Extra, Sampler};
use crate::backend::{Job, Key, Walker};
use crate::common::{interrupt, spans};
use crate::error::{BYTES_PER_PATH_VALUE, Result, require_memory, require_within};
use crate::limits;
use crate::program::{Program, Purpose};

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
    fn new(id: PathId, [log_weight, cost]: [f64; 2], (baseline, temperature): (f64, f64)) -> Self {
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
        let partial = &self.dispatch(key, 0..samples, Extra::Scores)?.partials()[0];
        let score = |(index, &score)| {
            PathScore::new(
                PathId { round: key.round, index },
                score,
                (partial.baseline, temperature),
            )
        };
        Ok((0..).zip(partial.kept.as_chunks().0).map(score).collect())
    }

    /// Draws `count` paths from the posterior: rolls out `samples` paths, picks among them by
    /// weight, with replacement, and replays those picked.
    pub fn draw(&mut self, start: &[f64], samples: usize, count: usize) -> Result<Vec<Path>> {
        self.require_room_for(count)?;
        let key = self.begin_scoring(start, samples)?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(key.seed_for_choices());
        let (mut picks, mut seen) = (vec![0; count], crate::backend::Partial::default());

        // Each pick moves to a new slice with the chance that is the slice's share of all weight
        // so far, which is exact and needs only one slice in memory.
        for paths in spans(0..samples, SLICE) {
            let first = paths.start;
            let slice = &self.dispatch(key, paths, Extra::Scores)?.partials()[0];
            seen.add(&slice.weights, []);
            let mut total = 0.0;
            let accumulate = |&[log_weight, _]: &[f64; 2]| {
                total += if log_weight.is_finite() {
                    (log_weight - seen.weights.peak).exp()
                } else {
                    0.0
                };
                total
            };
            let cumulative: Vec<_> = slice.kept.as_chunks().0.iter().map(accumulate).collect();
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
        let values = (self.problem.steps + 1) * (self.problem.system.states + self.controls() + 8);
        let values = paths.saturating_mul(values);
        require_within("the size of the drawn paths", limits::RESULT_VALUES, values)?;
        require_memory("the drawn paths", values, BYTES_PER_PATH_VALUE)
    }

    pub(super) fn begin_scoring(&mut self, start: &[f64], samples: usize) -> Result<Key> {
        self.check(start, samples)?;
        self.engines
            .get(&self.problem, Purpose::Estimate.into())?
            .set_starts([(0, start.to_vec())]);
        Ok(self.take_round())
    }

    pub(super) fn replay_all(
        &mut self,
        start: &[f64],
        ids: impl IntoIterator<Item = PathId>,
    ) -> Result<Vec<Path>> {
        self.engines.get(&self.problem, Purpose::Estimate.into())?;
        let paths = self.walk(&self.engines.last().program, start, ids);
        paths.map(|path| interrupt::check().map(|()| path)).collect()
    }

    /// Walks paths of a Program whose first carried values are the state.
    pub(super) fn walk(
        &self,
        program: &Program,
        start: &[f64],
        ids: impl IntoIterator<Item = PathId>,
    ) -> impl Iterator<Item = Path> {
        let mut walker = Walker::new(program);
        ids.into_iter().map(move |id| {
            let key = Key { round: id.round, ..self.key };
            let job = Job { noise_ids: &[0], ..Job::new(&self.symbols, key, 0..0) };
            let mut states = vec![];
            let visit = |carried: &[f64]| states.push(carried[..start.len()].to_vec());
            let log_weight =
                walker.walk(&job, (0, id.index as usize), start.iter().copied(), visit);
            let outputs = walker.columns[program.results()..].chunks(program.roots.outputs.len());
            let controls = outputs.map(|outputs| outputs[..self.controls()].to_vec()).collect();
            let left_out = (walker.baseline(&job), self.temperature());
            Path {
                score: PathScore::new(id, [log_weight, walker.columns[0]], left_out),
                states,
                controls,
            }
        })
    }
}
