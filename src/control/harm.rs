//! Measuring, on the host, how badly a plan breaks the constraints.

use std::cmp::Ordering;

use super::World;
use super::trial::Rollout;
use crate::backend::{Job, Walker};
use crate::error::Result;
use crate::program::{Drive, Steering};

/// Figures that differ by less than this share are a tie.
const ROUNDING: f64 = 1e-12;

/// What ranks plans when none may be feasible. A figure that would be NaN is infinite.
#[derive(Clone, Copy, Debug)]
pub(super) struct Harm {
    /// The sum over the steps of each constraint's worst violation so far.
    lasting: f64,
    /// The plain sum of the violations.
    sum: f64,
    /// The cost, as if there were no constraints or walls.
    cost: f64,
}

fn compare(a: f64, b: f64) -> Ordering {
    let is_tie = (a - b).abs() <= ROUNDING * a.abs().min(b.abs());
    if is_tie { Ordering::Equal } else { a.total_cmp(&b) }
}

impl Harm {
    /// That of a path which is not finite.
    pub const WORST: Self =
        Self { lasting: f64::INFINITY, sum: f64::INFINITY, cost: f64::INFINITY };

    pub fn has_cost(self) -> bool {
        self.cost.is_finite()
    }

    fn by_violations(self, other: Self) -> Ordering {
        compare(self.lasting, other.lasting).then(compare(self.sum, other.sum))
    }

    /// The cost decides ties, so that controls which cannot help still do their usual work.
    pub fn beats(self, other: Self) -> bool {
        self.by_violations(other).then(compare(self.cost, other.cost)).is_lt()
    }

    /// A low cost is no reason to go on through a constraint, so the fallback wins those ties.
    pub fn beats_fallback(self, fallback: Self) -> bool {
        match self.sum == 0.0 {
            true => self.beats(fallback),
            false => self.by_violations(fallback).is_lt(),
        }
    }
}

pub(super) struct HarmCheck {
    walker: Walker,
    /// The numbers of steps and of controls.
    size: (usize, usize),
    /// Each figure of the harm under each member, with its sign changed.
    by_member: [Vec<f64>; 3],
    /// The last path that was followed, without its cost.
    pub rollout: Rollout,
}

impl HarmCheck {
    pub fn new(steering: &Steering) -> Result<Self> {
        Ok(Self {
            walker: Walker::new(&steering.lower(Drive::Harm)?.simplified()),
            size: (steering.steps, steering.system.controls),
            by_member: Default::default(),
            rollout: Rollout::default(),
        })
    }

    /// Follows the agent's `trial` rows. An ensemble's figures are combined by its risk.
    pub fn measure(&mut self, world: &World, agent: usize, state: &[f64]) -> Harm {
        let Self { walker, by_member, rollout, .. } = self;
        let job = Job { noise_ids: &[agent as u32], members: &[], ..world.job() };
        let log_weight = rollout.record(walker, &job, 0, state, self.size);
        let own = [-log_weight, rollout.results[0], rollout.results[1]];
        let known = |figure: f64| if figure.is_finite() { figure + 0.0 } else { f64::INFINITY };
        let [mut lasting, mut sum, mut cost] = own.map(known);

        let ensemble = &world.ensemble;
        if !ensemble.members.is_empty() {
            by_member.iter_mut().for_each(Vec::clear);
            for (members, start) in ensemble.members.chunks(1).zip(ensemble.starts(state)) {
                let log_weight =
                    walker.walk(&Job { members, ..job.clone() }, (0, 0), start, |_| {});
                let figures = [-log_weight, walker.columns[0], walker.columns[1]];
                for (list, figure) in by_member.iter_mut().zip(figures) {
                    list.push(-known(figure));
                }
            }
            let risk =
                |figure: usize| known(-ensemble.risk.combine(&by_member[figure], &ensemble.shares));
            // The constraints must hold in the model itself too, unless the risk is optimistic.
            if ensemble.is_optimistic() {
                (lasting, sum) = (0.0, 0.0);
            }
            (lasting, sum, cost) = (lasting + risk(0), sum + risk(1), risk(2));
        }
        if rollout.is_finite() && lasting.is_finite() {
            Harm { lasting, sum, cost }
        } else {
            Harm::WORST
        }
    }
}
