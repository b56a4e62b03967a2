//! Recursive rejection sampling of a tree, which is exact for any signs and ratios of its βs.

use rand::RngExt;

use super::coins::{Dice, equalise};
use super::{Accepted, Rejection, acceptance};
use crate::decision::choice::pick;
use crate::decision::tree::{Fork, MARGIN, Place, Solver, Tree, deeper, descend, known_value};
use crate::error::{Error, Result};
use crate::limits;

/// A node that is not a leaf.
struct Visit<'a, T: Tree> {
    tree: &'a T,
    node: &'a T::Node,
    fork: &'a Fork,
}

#[cold]
fn broken(place: &Place, beta: f64, rule: &'static str, bound: f64) -> Error {
    let side = if beta > 0.0 { "lower" } else { "upper" };
    Error::Invalid { name: format!("the {side} bound of {place}"), rule, value: bound.to_string() }
}

impl<T: Tree> Visit<'_, T> {
    /// The bound that a coin for this β needs.
    fn bound(&self, place: &Place, beta: f64) -> Result<f64> {
        let bound = self.tree.bounds(self.node)[usize::from(beta < 0.0)];
        if bound.is_finite() {
            Ok(bound)
        } else {
            Err(broken(place, beta, "finite, for sampling", bound))
        }
    }

    /// Calls `body` with a child, unless its value is known, and with the probability of passing
    /// its edge. The bounds must leave `margin` to spare.
    #[inline]
    fn with_child(
        &self,
        place: &mut Place,
        (edge, beta, margin): (usize, f64, f64),
        body: impl FnOnce(&mut Place, Option<Visit<T>>, f64) -> Result<bool>,
    ) -> Result<bool> {
        let (own, cost) = (self.bound(place, beta)?, self.fork.edges[edge].cost);
        let node = self.tree.child(self.node, edge);
        place.0.push(edge);
        let known = known_value(self.tree, &node, place)?;
        let fork = if known.is_some() { None } else { Fork::at(self.tree, &node, place)? };
        let child = fork.as_ref().map(|fork| Visit { tree: self.tree, node: &node, fork });
        let below =
            child.as_ref().map_or(Ok(known.unwrap_or(0.0)), |child| child.bound(place, beta))?;
        let size = own.abs() + cost.abs() + below.abs();
        let Some(chance) = acceptance(beta, cost + below - own - margin.copysign(beta), size)
        else {
            place.0.pop();
            let rule = if margin > 0.0 {
                "0.5/|beta| beyond each edge's cost plus that child's bound"
            } else {
                "beyond each edge's cost plus that child's bound"
            };
            return Err(broken(place, beta, rule, own));
        };
        let outcome = body(place, child, chance)?;
        place.0.pop();
        Ok(outcome)
    }

    /// True with probability exp(−β(cost + the child's value − this node's bound)).
    fn branch(&self, dice: &mut Dice, place: &mut Place, edge: usize, beta: f64) -> Result<bool> {
        dice.spend(place)?;
        self.with_child(place, (edge, beta, 0.0), |place, child, chance| {
            dice.draws += child.as_ref().map_or(0, |child| child.fork.edges.len() as u64 / 5);
            Ok(dice.chance(chance)
                && child.map_or(Ok(true), |child| deeper(|| child.coin(dice, place, beta)))?)
        })
    }

    /// An edge from the prior, if it is accepted.
    fn trial(&self, dice: &mut Dice, place: &mut Place) -> Result<Option<usize>> {
        let edge = pick(self.fork.edges.iter().map(|edge| edge.prior), dice.random.random());
        Ok((self.fork.beta == 0.0 || self.branch(dice, place, edge, self.fork.beta)?)
            .then_some(edge))
    }

    /// True with probability exp(−β(value − bound)), for the β of a node above.
    fn coin(&self, dice: &mut Dice, place: &mut Place, beta: f64) -> Result<bool> {
        let own = self.fork.beta;
        if own.is_infinite() {
            return self.coin_by_value(dice, place, beta);
        }
        if own == 0.0 {
            for (index, edge) in self.fork.possible() {
                if !self.branch(dice, place, index, beta * edge.prior)? {
                    return Ok(false);
                }
            }
            return Ok(true);
        }
        let width = if (own < 0.0) == (beta < 0.0) { 0.0 } else { self.width(place, beta)? };
        equalise(dice, &mut |dice| Ok(self.trial(dice, place)?.is_some()), [own, beta], width)
    }

    /// The distance between the bounds, of which that for a β of the other sign must have its
    /// margin.
    #[inline(never)]
    fn width(&self, place: &mut Place, beta: f64) -> Result<f64> {
        for (edge, _) in self.fork.possible() {
            self.with_child(place, (edge, beta, MARGIN / self.fork.beta.abs()), |_, _, _| {
                Ok(true)
            })?;
        }
        Ok((self.bound(place, beta)? - self.bound(place, self.fork.beta)?).abs())
    }

    #[inline(never)]
    fn coin_by_value(&self, dice: &mut Dice, place: &mut Place, beta: f64) -> Result<bool> {
        let most = dice.cap.saturating_sub(dice.draws).min(limits::TREE_NODES as u64) as usize;
        let mut solver = Solver { most, ..Solver::new(self.tree, place) };
        let value = solver.value(self.node)?;
        dice.draws += solver.visits as u64;
        let bound = self.bound(place, beta)?;
        let chance = acceptance(beta, value - bound, value.abs() + bound.abs());
        Ok(dice.chance(chance.ok_or_else(|| broken(place, beta, "beyond its value", bound))?))
    }
}

impl Rejection {
    /// Draws an edge from the posterior of the node that the edges in `path` lead to, or with none
    /// of the root, without solving the tree. Only below a perfect player is a subtree solved.
    ///
    /// The work grows exponentially with |β| times the distance from a bound to the value, and
    /// multiplies at each change of sign.
    pub fn action<T: Tree>(&mut self, tree: &T, path: &[usize]) -> Result<Accepted<usize>> {
        let (node, fork, place) = descend(tree, path)?;
        self.action_at(tree, &node, fork, place)
    }

    fn action_at<T: Tree>(
        &mut self,
        tree: &T,
        node: &T::Node,
        fork: Fork,
        mut place: Place,
    ) -> Result<Accepted<usize>> {
        if fork.beta.is_infinite() {
            let most = self.most_draws.min(limits::TREE_NODES as u64) as usize;
            let mut solver = Solver { most, ..Solver::new(tree, &mut place) };
            let posterior = solver.decide(node, fork)?.posterior;
            return Ok(Accepted {
                value: pick(posterior.into_iter(), self.seeds.random()),
                trials: 1,
            });
        }
        self.until_accepted(|dice| {
            Visit { tree, node, fork: &fork }.trial(dice, &mut place.clone())
        })
    }

    /// Draws the edges of a whole path from the root to a leaf, each from its node's posterior.
    pub fn path<T: Tree>(&mut self, tree: &T) -> Result<Accepted<Vec<usize>>> {
        let (mut node, mut place, mut trials) = (tree.root(), Place::default(), 0);
        while let Some(fork) = Fork::at(tree, &node, &place)? {
            let action = self.action_at(tree, &node, fork, place.clone())?;
            (node, trials) = (tree.child(&node, action.value), trials + action.trials);
            place.0.push(action.value);
        }
        Ok(Accepted { value: place.0, trials })
    }
}
