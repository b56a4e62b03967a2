//! A search for paths that hold part of Z, but that the proposal does not draw.
//!
//! A run's weights say nothing of what it never drew, so scouts go out with the prior's noise: once
//! from the prior's mean, and once from the side that the proposal turned its back on. They climb
//! to the nearest mode, and there estimate the part of Z that the run has not counted.

use super::Sampler;
use crate::backend::{Engine, Job, Key, TemperatureTarget, Tempering, WeightFunction};
use crate::error::Result;
use crate::graph::{Overrides, Rows, Symbols, Value};
use crate::program::{PathProblem, ScoutColumns, ScoutSymbols};

/// A round has one scout for this many paths of the run.
const PATHS_PER_SCOUT: usize = 32;
/// The fewest and the most in a round.
const SCOUTS: (usize, usize) = (256, 16_384);
/// Tempering leaves this share of them to choose the next mean, which then moves by about 2σ.
const ELITE: f64 = 0.1;
const CLIMBS: usize = 16;

pub(super) struct Scouts {
    engine: Engine,
    settings: ScoutSymbols,
    columns: ScoutColumns,
    data: [Overrides; 1],
    key: Key,
}

impl Scouts {
    fn mean(&mut self) -> &mut Vec<f64> {
        self.data[0].numbers_mut(self.settings.mean)
    }

    fn run(
        &mut self,
        symbols: &Symbols,
        count: usize,
        target: Option<TemperatureTarget>,
    ) -> Result<()> {
        let function = WeightFunction::Exponential;
        let reweighting = target.map(|target| Tempering { function, target }.into());
        self.key.round += 1;
        let job =
            Job { instances: &self.data, reweighting, ..Job::new(symbols, self.key, 0..count) };
        self.engine.run(job, None)
    }

    /// Climbs from the present mean, and gives the log of the uncounted part of Z around the top.
    fn search(&mut self, symbols: &Symbols, count: usize) -> Result<f64> {
        let (elite, mut best) = (ELITE * count as f64, f64::NEG_INFINITY);
        for _ in 0..CLIMBS {
            self.run(symbols, count, Some(TemperatureTarget::Ess(elite)))?;
            let sums = &self.engine.partials()[0];
            let has_arrived = sums.tempered.temperature <= 1.0 && sums.live() as f64 >= elite;
            if has_arrived || sums.require_usable(String::new).is_err() {
                break;
            }
            let mean = self.data[0].numbers_mut(self.settings.mean);
            for (mean, column) in mean.iter_mut().zip(self.columns.sequence.iter()) {
                *mean = sums.mean(column);
            }
            if sums.tempered.peak <= best {
                break;
            }
            best = sums.tempered.peak;
        }
        self.run(symbols, count, None)?;
        let sums = &self.engine.partials()[0];
        // A sum that is centred on 1 rounds to about 0 where no weight is uncounted.
        let uncounted = sums.mean(self.columns.is_uncounted);
        let is_found = sums.live() > 0 && uncounted > 1e-5;
        Ok(if is_found { sums.log_z() + uncounted.ln() } else { f64::NEG_INFINITY })
    }
}

impl Sampler {
    /// The log of the part of Z, less the baseline, in paths whose log-weight under the proposal is
    /// over `heaviest`. It is a low estimate, since scouts find only some of them.
    pub(super) fn scout(
        &mut self,
        start: &[f64],
        key: Key,
        paths: usize,
        heaviest: f64,
    ) -> Result<f64> {
        let is_shifted = self.shifts_prior();
        let Self { problem, symbols, cache, engines, .. } = self;
        let PathProblem { steps, settings: at, .. } = *problem;
        let controls = problem.system.controls;
        let scouts = match &mut cache.scouts {
            Some(scouts) => scouts,
            empty => {
                let (program, settings, columns) = problem.lower_scouts()?;
                let mut data = Overrides::default();
                data.set(settings.mean, Value::Rows(Rows::zeros(steps, controls)));
                data.set(settings.heaviest, Value::Numbers(vec![0.0]));
                let engine = Engine::new(program, engines.backend())?;
                empty.insert(Scouts { engine, settings, columns, data: [data], key })
            }
        };
        scouts.key = Key { seed: key.seed_for_choices(), round: 0 };
        scouts.data[0].numbers_mut(scouts.settings.heaviest)[0] = heaviest;
        scouts.engine.set_starts([(0, start.iter().copied())]);
        // An elite of fewer paths than there are controls to choose would move the mean at random.
        let enough = (paths / PATHS_PER_SCOUT).max(((steps * controls) as f64 / ELITE) as usize);
        let count = enough.min(paths).clamp(SCOUTS.0, SCOUTS.1);

        let symbols = &*symbols;
        let sequence = |symbol| (0..steps).flat_map(move |step| symbols.rows(symbol).row(step));
        scouts.mean().iter_mut().zip(sequence(at.prior_mean)).for_each(|(own, mu)| *own = *mu);
        let near_prior = scouts.search(symbols, count)?;

        // A proposal without a mean of its own has no far side, but the mode just found has.
        let means = sequence(at.prior_mean).zip(sequence(at.proposal_mean));
        for (own, (prior, proposal)) in scouts.mean().iter_mut().zip(means) {
            *own = 2.0 * prior - if is_shifted { *proposal } else { *own };
        }
        Ok(near_prior.max(scouts.search(symbols, count)?))
    }
}
