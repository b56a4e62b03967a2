//! Sizes just past their limits, and the deepest tree.

use std::iter::repeat_n;

use pathsum::decision::{ExplicitTree, MarkovProblem, Rejection, Transitions, solve};
use pathsum::limits::{STEPS, TRANSITIONS, TREE_DEPTH, TREE_NODES};
use pathsum::tasks::Maze;

use super::markov::corridor;
use crate::size_limits::assert_refused;
use crate::support::assert_fails;

#[test]
fn lists_that_are_too_long_are_refused_before_they_are_read() {
    let too_many = TRANSITIONS + 1;
    assert_refused("states", || Transitions::new(repeat_n([(0, 1.0)], too_many)));
    assert_refused("transitions", || Transitions::new([repeat_n((0, 0.0), too_many)]));
    let edges = repeat_n((0.0, 0.0, ExplicitTree::LEAF), TREE_NODES + 1);
    assert_refused("edges", || ExplicitTree::node(1.0, edges));
    assert_refused("maze", || Maze::new((1 << 14) + 1, 0));
    let walk = corridor(2);
    let problem = MarkovProblem::new(&walk, &[0.0; 2], 1.0).unwrap();
    assert_refused("steps", || problem.first_values(&[0.0; 2], STEPS + 1));
}

#[test]
fn the_deepest_tree_needs_little_stack() {
    let on_small_stack = std::thread::Builder::new().stack_size(256 << 10).spawn(|| {
        let above = |child| ExplicitTree::node(1.0, [(1.0, 1.0, child)]);
        let tree = (0..TREE_DEPTH).fold(ExplicitTree::LEAF, |child, _| above(child).unwrap());
        assert_eq!(solve(&tree.equivalent(|_| 2.0).unwrap(), &[]).unwrap().value, 1000.0);
        assert_eq!(Rejection::new(0).action(&tree, &[]).unwrap().trials, 1);
        assert!(format!("{tree:?}").contains("value: 1000.0"));
        assert_fails(above(tree), "the depth of the tree is 1001");
    });
    on_small_stack.unwrap().join().unwrap();
}

#[test]
fn shared_subtrees_are_never_written_out() {
    let twice = |child: ExplicitTree, _| {
        ExplicitTree::node(0.0, [(0.5, 0.0, child.clone()), (0.5, 1.0, child)]).unwrap()
    };
    let tree = (0..100).fold(ExplicitTree::LEAF, twice);
    assert!(format!("{tree:?}").contains("value: 50.0"));
    assert_refused("edges to copy", || tree.equivalent(|_| 1.0));
}
