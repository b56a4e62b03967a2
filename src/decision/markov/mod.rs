//! Linearly solvable Markov problems (Todorov, 2009).

mod average;
mod cycle;
mod first_exit;
mod linear;
mod policy;
mod sweep;
mod transitions;

pub use average::AverageCost;
pub use transitions::Transitions;

use rand::{RngExt, SeedableRng};

use super::checks::check_cost;
use super::choice::pick;
use super::{Decision, Random};
use crate::common::{free_energy, interrupt};
use crate::error::{Result, require, require_memory, require_size, require_within};
use crate::limits;

/// A controller may bend the transitions in any way, and pays each state's cost q plus α times the
/// KL divergence of its bend. The values then obey v(x) = q(x) − α log ∑ P(y|x) exp(−v(y)/α).
///
/// A state from which every way meets a wall, or none reaches an exit, has the value +∞.
#[derive(Clone, Debug)]
pub struct MarkovProblem<'a> {
    transitions: &'a Transitions,
    costs: &'a [f64],
    alpha: f64,
    /// A size of cost that is not negligible: α, or the largest cost if that is less.
    scale: f64,
}

impl<'a> MarkovProblem<'a> {
    /// From the passive transitions, each state's cost (+∞ for a wall) and the temperature. At
    /// α = 0 this is Bellman's problem of choosing any next state that is possible.
    pub fn new(transitions: &'a Transitions, costs: &'a [f64], alpha: f64) -> Result<Self> {
        require(
            alpha == 0.0 || (1e-100..=1e100).contains(&alpha),
            "alpha",
            "0, or from 1e-100 to 1e100",
            alpha,
        )?;
        let largest = costs
            .iter()
            .filter(|cost| cost.is_finite())
            .fold(0.0, |most, cost| cost.abs().max(most));
        let scale = if largest > 0.0 { largest.min(alpha) } else { alpha };
        let problem = Self { transitions, costs, alpha: alpha.abs(), scale };
        problem.check("cost", costs).map(|()| problem)
    }

    fn check(&self, kind: &str, values: &[f64]) -> Result<()> {
        require_size(format_args!("the list of {kind}s"), self.states(), values.len())?;
        let is_fine = |value: &f64| value.abs() <= 1e150 || *value == f64::INFINITY;
        let Some(state) = values.iter().position(|value| !is_fine(value)) else { return Ok(()) };
        let name = format_args!("the {kind} of state {state}");
        require(false, name, "within ±1e150, or +inf", values[state])
    }

    fn check_state(&self, name: &str, state: usize) -> Result<()> {
        require(state < self.states(), name, "below the number of states", state)
    }

    fn check_exits(&self, exits: &[usize]) -> Result<()> {
        let is_mask =
            exits.len() == self.states() && exits.len() > 2 && exits.iter().all(|&exit| exit < 2);
        require(!is_mask, "the exits", "a list of states", "a 0 or a 1 for each state")?;
        exits.iter().try_for_each(|&exit| self.check_state("each exit", exit))
    }

    /// Checks for the memory that a solver works in.
    fn require_room(&self, bytes_per_state: usize, bytes_per_transition: usize) -> Result<()> {
        let bytes = (self.states().saturating_mul(bytes_per_state))
            .saturating_add(self.transitions.count().saturating_mul(bytes_per_transition));
        require_memory("solving the Markov problem", bytes, 1)
    }

    fn states(&self) -> usize {
        self.transitions.states()
    }

    /// The choice that a state faces, as pairs of a prior and a cost.
    fn options(&self, state: usize, values: &[f64]) -> impl Iterator<Item = (f64, f64)> + Clone {
        self.transitions.row(state).map(move |(next, prior)| (prior, values[next]))
    }

    /// A state's value, from the values of the next step.
    fn backup(&self, state: usize, values: &[f64]) -> f64 {
        self.costs[state] + free_energy(self.options(state, values), self.alpha.recip())
    }

    /// By how much rounding may move a state's value in a backup.
    fn rounding(&self, state: usize, value: f64) -> f64 {
        4e-15 * (self.scale + self.costs[state].abs() + value.abs())
    }

    /// The values at each time from 0 to `steps`, of which the last are the `terminal` costs. A
    /// state's cost is charged before each step. It runs on all cores.
    pub fn finite_horizon(&self, terminal: &[f64], steps: usize) -> Result<Vec<Vec<f64>>> {
        self.check("terminal cost", terminal)?;
        let size = steps.saturating_add(1).saturating_mul(self.states() + 3);
        require_within("steps × states", 4 * limits::RESULT_VALUES, size)?;
        let with_sweeper = size.saturating_add(self.states().saturating_mul(6));
        require_memory("the values at each time", with_sweeper, size_of::<f64>())?;
        let mut sweeper = sweep::Sweeper::new(self, terminal);
        let mut values = vec![terminal.to_vec()];
        for step in 0..steps {
            interrupt::check()?;
            let mut earlier = vec![0.0; self.states()];
            sweeper.sweep(&values[step], &mut earlier);
            values.push(earlier);
        }
        values.reverse();
        Ok(values)
    }

    /// The first of the lists that [`finite_horizon`](Self::finite_horizon) gives, in memory that
    /// does not grow with the steps.
    pub fn first_values(&self, terminal: &[f64], steps: usize) -> Result<Vec<f64>> {
        self.check("terminal cost", terminal)?;
        require_within("the number of steps", limits::STEPS, steps)?;
        self.require_room(64, 0)?;
        let mut sweeper = sweep::Sweeper::new(self, terminal);
        let (mut values, mut earlier) = (terminal.to_vec(), vec![0.0; self.states()]);
        for _ in 0..steps {
            interrupt::check()?;
            sweeper.sweep(&values, &mut earlier);
            std::mem::swap(&mut values, &mut earlier);
        }
        Ok(values)
    }

    /// The best transitions from a state, as pairs of a next state and its probability, given the
    /// values of the next step.
    pub fn policy(&self, state: usize, values: &[f64]) -> Result<Vec<(usize, f64)>> {
        self.check_state("the state", state)?;
        require_size("the list of values", self.states(), values.len())?;
        let nexts = || self.transitions.row(state).map(|(next, _)| next);
        nexts().try_for_each(|next| {
            check_cost(format_args!("the value of state {next}"), values[next])
        })?;
        Ok(nexts()
            .zip(Decision::new(self.options(state, values), self.alpha.recip()).posterior)
            .collect())
    }

    /// Follows the policy from `start`, with one step for each list of next values, and stops early
    /// at any of the `exits`.
    ///
    /// Pass `&values[1..]` for a finite horizon, and `std::iter::repeat_n(&values, most_steps)` for
    /// the other two problems.
    pub fn sample_path(
        &self,
        start: usize,
        values: impl IntoIterator<Item = impl AsRef<[f64]>>,
        exits: &[usize],
        seed: u64,
    ) -> Result<Vec<usize>> {
        self.check_state("the start", start)?;
        self.check_exits(exits)?;
        let exits: rustc_hash::FxHashSet<_> = exits.iter().collect();
        let mut random = Random::seed_from_u64(seed);
        let mut path = vec![start];
        let mut state = start;
        for values in values {
            if exits.contains(&state) {
                break;
            }
            require_within("the length of the path", limits::RESULT_VALUES, path.len())?;
            if path.len() == path.capacity() {
                require_memory("the path", path.len(), 2 * size_of::<usize>())?;
            }
            interrupt::check()?;
            let policy = self.policy(state, values.as_ref())?;
            state = policy[pick(policy.iter().map(|pair| pair.1), random.random())].0;
            path.push(state);
        }
        Ok(path)
    }
}
