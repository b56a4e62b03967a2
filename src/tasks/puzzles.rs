//! Discrete problems of any size, with known answers.

use rand::{RngExt, SeedableRng};

use crate::decision::{Edge, Random, Transitions, Tree};
use crate::error::{Result, require_count};
use crate::limits;

/// A square maze with exactly one way between any two cells, which are numbered row by row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Maze {
    /// The cells along each side.
    pub side: usize,
    /// Where each of the four moves leads from each cell. A move into a wall stays put.
    pub moves: Vec<[usize; 4]>,
}

impl Maze {
    /// Digs a maze depth first, which makes long winding corridors.
    pub fn new(side: usize, seed: u64) -> Result<Self> {
        require_count("the side of a maze", (limits::TRANSITIONS / 4).isqrt(), side)?;
        let mut maze = Self { side, moves: (0..side * side).map(|cell| [cell; 4]).collect() };
        let (mut random, mut trail) = (Random::seed_from_u64(seed), vec![0]);
        while let Some(&cell) = trail.last() {
            let is_solid = |next: usize| next != cell && maze.moves[next] == [next; 4];
            let ways: Vec<_> = (0..4).filter(|&way| is_solid(maze.beside(cell, way))).collect();
            if ways.is_empty() {
                trail.pop();
            } else {
                trail.push(maze.dig(cell, ways[random.random_range(0..ways.len())]));
            }
        }
        Ok(maze)
    }

    /// The next cell to the east, west, north or south, or at the border the same one.
    ///
    /// # Panics
    /// If `way` is above 3.
    pub fn beside(&self, cell: usize, way: usize) -> usize {
        let (x, y, last) = (cell % self.side, cell / self.side, self.side - 1);
        let places = [
            ((x + 1).min(last), y),
            (x.saturating_sub(1), y),
            (x, (y + 1).min(last)),
            (x, y.saturating_sub(1)),
        ];
        places[way].0 + self.side * places[way].1
    }

    /// Removes a wall, and gives the cell behind it.
    ///
    /// # Panics
    /// If there is no such cell or way.
    pub fn dig(&mut self, cell: usize, way: usize) -> usize {
        let next = self.beside(cell, way);
        if next != cell {
            (self.moves[cell][way], self.moves[next][way ^ 1]) = (next, cell);
        }
        next
    }

    /// A walk that tries each move equally often.
    pub fn random_walk(&self) -> Result<Transitions> {
        Transitions::new(self.moves.iter().map(|moves| moves.map(|next| (next, 0.25))))
    }
}

/// A tree in which every node has four equally likely edges that cost 0, ⅓, ⅔ and 1. A node is the
/// number of edges that lead to it.
#[derive(Clone, Copy, Debug)]
pub struct Staircase {
    /// The edges from the root to each leaf.
    pub depth: usize,
    /// The β of every node.
    pub beta: f64,
}

impl Tree for Staircase {
    type Node = usize;

    fn root(&self) -> usize {
        0
    }

    fn edges(&self, &level: &usize) -> impl IntoIterator<Item = Edge> {
        (0..if level < self.depth { 4 } else { 0 })
            .map(|step| Edge { prior: 0.25, cost: f64::from(step) / 3.0 })
    }

    fn child(&self, level: &usize, _: usize) -> usize {
        level + 1
    }

    fn beta(&self, _: &usize) -> f64 {
        self.beta
    }

    fn bounds(&self, level: &usize) -> [f64; 2] {
        [0.0, (self.depth - level) as f64]
    }
}
