//! Estimates in parts, for work that is spread over machines.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHasher};
use serde::{Deserialize, Serialize};

use super::estimate::Report;
use super::{Estimate, Sampler};
use crate::backend::{self, Compiled, Key, Moments, Tail, WeightSums};
use crate::error::{Error, Result, require};
use crate::graph::{Rows, Symbol, Value};
use crate::program::{Program, Purpose};

/// What parts of one estimate have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Source {
    seed: u64,
    round: u64,
    /// The start's place in its batch.
    number: usize,
    start: Vec<f64>,
    sampler: u64,
}

/// The sums over some of an estimate's paths. Send it between machines with serde; both must have
/// the same version of pathsum.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Partial {
    source: Source,
    /// In order, and apart.
    paths: Vec<Range<usize>>,
    baseline: f64,
    weights: WeightSums,
    /// A part that was stored without one is judged by its sums alone.
    #[serde(default)]
    tail: Vec<f32>,
    moments: Vec<Moments>,
}

impl Partial {
    /// The number of paths that it covers.
    pub fn samples(&self) -> u64 {
        self.weights.paths
    }

    /// Adds other paths of the same estimate. Any order gives the same result, up to f64 rounding.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if self.source != other.source || self.moments.len() != other.moments.len() {
            return Err(Error::Misuse(
                "parts merge only if they are of one sampler, round and start",
            ));
        }
        let mut paths = [&self.paths[..], &other.paths].concat();
        paths.sort_by_key(|range| range.start);
        if paths.array_windows().any(|[before, after]| before.end > after.start) {
            return Err(Error::Misuse("the parts overlap, so some paths would count twice"));
        }
        paths.dedup_by(|after, before| {
            (before.end == after.start).then(|| before.end = after.end).is_some()
        });
        let mut sums = self.sums();
        sums.merge(&other.sums());
        self.paths = paths;
        self.weights = sums.weights;
        self.moments = sums.moments;
        self.tail = sums.tail.0.into();
        Ok(())
    }

    fn sums(&self) -> backend::Partial {
        let mut tail = Tail::default();
        tail.add(0, &self.tail);
        backend::Partial {
            baseline: self.baseline,
            weights: self.weights,
            tail,
            moments: self.moments.clone(),
            ..Default::default()
        }
    }
}

impl Sampler {
    /// The sums over a range of the paths that the next [`estimate`](Self::estimate) would draw. It
    /// uses up no round, so call [`next_round`](Self::next_round) when all parts are done.
    pub fn partial(&mut self, start: &[f64], paths: Range<usize>) -> Result<Partial> {
        Ok(self.partials(&[start], 0, paths)?.remove(0))
    }

    /// As [`partial`](Self::partial), for those starts of an [`estimate_many`](Self::estimate_many)
    /// that come from place `first` on.
    pub fn partials(
        &mut self,
        starts: &[impl AsRef<[f64]>],
        first: usize,
        paths: Range<usize>,
    ) -> Result<Vec<Partial>> {
        require(!paths.is_empty(), "the range of paths", "not empty", format_args!("{paths:?}"))?;
        self.set_starts(Purpose::Estimate, starts, first, paths.end)?;
        let key = self.key;
        self.run(Purpose::Estimate, key, paths.clone())?;
        let sums = self.engines.estimate.engine.partials();
        let sampler = self.fingerprint();
        let part = |(number, (start, sums)): (usize, (&[f64], &backend::Partial))| Partial {
            source: Source {
                seed: key.seed,
                round: key.round,
                number,
                start: start.into(),
                sampler,
            },
            paths: vec![paths.clone()],
            baseline: sums.baseline,
            weights: sums.weights,
            tail: sums.tail.0.into(),
            moments: sums.moments.clone(),
        };
        Ok((first..).zip(starts.iter().map(AsRef::as_ref).zip(sums)).map(part).collect())
    }

    /// Tells apart samplers that differ in their operations, settings or data. It leaves out the
    /// order of the data, which a file changes.
    fn fingerprint(&self) -> u64 {
        let Program { graph, roots, steps, .. } = &self.engines.estimate.engine.program;
        let mut hasher = FxHasher::default();
        for id in graph.live(roots.all()) {
            let mut op = graph[id].op;
            op.symbol_mut().into_iter().for_each(|symbol| *symbol = Symbol::default());
            op.hash(&mut hasher);
        }
        let of_datum = |(_, name, value): (_, &str, &Value)| match value {
            Value::Numbers(numbers) | Value::Rows(Rows { numbers, .. }) => {
                FxBuildHasher.hash_one((name, bytemuck::cast_slice::<_, u64>(numbers)))
            }
            Value::Cells(cells) => FxBuildHasher.hash_one((name, cells.size(), cells.bytes())),
            Value::Layer(layer) => {
                FxBuildHasher.hash_one((name, bytemuck::cast_slice::<_, u8>(&layer.packed)))
            }
        };
        let data = self.symbols.all().map(|symbol| of_datum(self.symbols.definition(symbol)));
        (steps, self.errors, data.fold(0, u64::wrapping_add)).hash(&mut hasher);
        hasher.finish()
    }

    /// The estimate from all paths of a part, which must be of this sampler or of a copy of it.
    pub fn finish(&mut self, partial: &Partial) -> Result<Estimate> {
        let Compiled { engine, columns } = &self.engines.estimate;
        let has_same_columns = partial.moments.len() == engine.program.columns();
        if !has_same_columns || partial.source.sampler != self.fingerprint() {
            return Err(Error::Misuse("the part is of a sampler with other settings"));
        }
        let mut estimate = Estimate::default();
        let Source { seed, round, ref start, .. } = partial.source;
        self.check(start, 1)?;
        let observations = &self.problem.observations;
        let temperature = self.temperature();
        let report = Report { columns, observations, temperature, errors: self.errors };
        let evidence = report.write(&partial.sums(), &mut estimate)?;
        self.judge(&evidence, start, Key { seed, round }, &mut estimate).map(|()| estimate)
    }
}
