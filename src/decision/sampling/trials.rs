//! Running trials on all cores, with the outcome that they would have in order on one.

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::{RngExt, SeedableRng};

use super::coins::{Dice, cap_reached};
use super::{Accepted, Random, Rejection};
use crate::common::{interrupt, pool};
use crate::error::Result;

/// The trials that share one generator and one thread.
const BLOCK: u64 = 256;
/// The most blocks that are under way at once.
const WAVE: usize = 256;

impl Rejection {
    /// Gives `merge` the outcome of each block of `trials` in order, until a block says that it has
    /// decided the matter. `block` takes the number of its trials.
    pub(super) fn blocks<T: Send>(
        &mut self,
        trials: u64,
        block: impl Fn(&mut Dice, u64) -> Result<(T, bool)> + Sync,
        mut merge: impl FnMut(T),
    ) -> Result<()> {
        let mut seeds = Random::seed_from_u64(self.seeds.random());
        let mut left = self.most_draws;
        let mut sizes = (0..trials).step_by(BLOCK as usize).map(|first| BLOCK.min(trials - first));
        let mut wave = 1;
        loop {
            let mut seeded = |size| (size, seeds.random::<u64>(), None);
            let mut work: Vec<_> = sizes.by_ref().take(wave).map(&mut seeded).collect();
            let decided = AtomicUsize::new(usize::MAX);
            pool::for_each(work.iter_mut().enumerate(), |(index, (size, seed, outcome))| {
                if index < decided.load(Ordering::Relaxed) {
                    let mut dice =
                        Dice { random: Random::seed_from_u64(*seed), draws: 0, cap: left };
                    let result = block(&mut dice, *size);
                    if !matches!(result, Ok((_, false))) {
                        decided.fetch_min(index, Ordering::Relaxed);
                    }
                    *outcome = Some((result, dice.draws));
                }
            });
            interrupt::check()?;
            let is_last = work.len() < wave;
            let mut spent = 1;
            for (result, draws) in work.into_iter().filter_map(|(_, _, outcome)| outcome) {
                let (found, decides) = result?;
                left = left.checked_sub(draws).ok_or_else(|| cap_reached(&"the first node"))?;
                spent = spent.max(draws);
                merge(found);
                if decides {
                    return Ok(());
                }
            }
            if is_last {
                return Ok(());
            }
            // No wave runs far past the cap.
            wave = (2 * wave).min(WAVE).min((left / spent).min(WAVE as u64) as usize + 1);
        }
    }

    /// The first of up to `trials` that succeeds, if any, and the number tried.
    pub(super) fn first<T: Send>(
        &mut self,
        trials: u64,
        trial: impl Fn(&mut Dice) -> Result<Option<T>> + Sync,
    ) -> Result<Accepted<Option<T>>> {
        let block = |dice: &mut Dice, size: u64| {
            for tried in 1..=size {
                if let Some(value) = trial(dice)? {
                    return Ok(((Some(value), tried), true));
                }
            }
            Ok(((None, size), false))
        };
        let mut all = Accepted { value: None, trials: 0 };
        self.blocks(trials, block, |(value, tried)| {
            all = Accepted { value, trials: all.trials + tried }
        })?;
        Ok(all)
    }

    pub(super) fn until_accepted<T: Send>(
        &mut self,
        trial: impl Fn(&mut Dice) -> Result<Option<T>> + Sync,
    ) -> Result<Accepted<T>> {
        let Accepted { value, trials } = self.first(u64::MAX, trial)?;
        Ok(Accepted { value: value.ok_or_else(|| cap_reached(&"the first node"))?, trials })
    }
}
