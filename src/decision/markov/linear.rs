//! Sparse linear systems on the transitions' own pattern, through faer.

use faer::sparse::linalg::cholesky::factorize_symbolic_cholesky;
use faer::sparse::linalg::solvers::{Lu, SymbolicLu};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{MatMut, Side, prelude::Solve};

use super::MarkovProblem;
use crate::common::interrupt;
use crate::error::{Result, require_memory};

/// A factor may have this many entries for each transition. Planar problems need about ten, and
/// those that need far more are so well connected that sweeps settle quickly.
const FILL: usize = 48;

/// Systems (I − W)y = b among some of the states, where W has an entry for each transition.
pub(super) struct System<'a> {
    problem: &'a MarkovProblem<'a>,
    states: &'a [usize],
    /// Our rows are its columns. They are diagonally dominant, so no pivot is swapped, and even the
    /// smallest entries of a solution keep their digits.
    pattern: SymbolicSparseColMat<usize>,
    symbolic: SymbolicLu<usize>,
}

impl<'a> System<'a> {
    /// The states must be in order. Gives nothing if factors would be too large.
    pub fn new(problem: &'a MarkovProblem, states: &'a [usize]) -> Result<Option<Self>> {
        problem.require_room(256, 64)?;
        let mut places = vec![None; problem.states()];
        states.iter().enumerate().for_each(|(place, &state)| places[state] = Some(place));
        let mut both_ways = vec![vec![]; states.len()];
        let mut one_way = both_ways.clone();
        for (place, &state) in states.iter().enumerate() {
            interrupt::check_at(place)?;
            for other in
                problem.transitions.row(state).filter_map(|(next, _)| places[next]).chain([place])
            {
                one_way[place].push(other);
                both_ways[place.max(other)].push(place.min(other));
            }
        }
        let [pattern, upper] = [one_way, both_ways].map(compress);
        let fill = factorize_symbolic_cholesky(
            upper.as_ref(),
            Side::Upper,
            Default::default(),
            Default::default(),
        );
        interrupt::check()?;
        let most = problem.transitions.count().saturating_mul(FILL).saturating_add(1 << 20);
        let Some(entries) = fill.ok().map(|fill| fill.len_val()).filter(|&entries| entries <= most)
        else {
            return Ok(None);
        };
        // There are two factors, and faer works in as much again.
        require_memory("the factors of the Markov problem", entries, 4 * size_of::<f64>())?;
        let symbolic = SymbolicLu::try_new(pattern.as_ref()).ok();
        interrupt::check()?;
        Ok(symbolic.map(|symbolic| Self { problem, states, pattern, symbolic }))
    }

    /// Factors the system with the entries `weight(state, next, probability)`, unless it is
    /// singular.
    pub fn factor(&self, weight: impl Fn(usize, usize, f64) -> f64) -> Option<Factors> {
        let mut entries = Vec::with_capacity(self.pattern.row_idx().len());
        for (place, &state) in self.states.iter().enumerate() {
            let mut row = self.problem.transitions.row(state).peekable();
            for other in self.pattern.row_idx_of_col(place).map(|other| self.states[other]) {
                while row.next_if(|&(next, _)| next < other).is_some() {}
                let own = row
                    .next_if(|&(next, _)| next == other)
                    .map_or(0.0, |(_, p)| weight(state, other, p));
                entries.push(f64::from(other == state) - own);
            }
        }
        let matrix = SparseColMatRef::new(self.pattern.as_ref(), &entries);
        Lu::try_new_with_symbolic(self.symbolic.clone(), matrix).ok().map(Factors)
    }
}

pub(super) struct Factors(Lu<usize, f64>);

impl Factors {
    /// Gives nothing unless the solution is finite.
    pub fn solve(&self, mut right: Vec<f64>) -> Option<Vec<f64>> {
        let size = right.len();
        self.0.solve_transpose_in_place(MatMut::from_column_major_slice_mut(&mut right, size, 1));
        right.iter().all(|y| y.is_finite()).then_some(right)
    }
}

fn compress(columns: Vec<Vec<usize>>) -> SymbolicSparseColMat<usize> {
    let (size, mut starts, mut rows) = (columns.len(), vec![0], vec![]);
    for mut column in columns {
        column.sort_unstable();
        column.dedup();
        rows.extend(column);
        starts.push(rows.len());
    }
    SymbolicSparseColMat::new_checked(size, size, starts, None, rows)
}
