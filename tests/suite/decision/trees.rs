//! Trees, solved exactly.

use pathsum::decision::rand::RngExt;
use pathsum::decision::{Edge, ExplicitTree, Rejection, Tree, solve};
use pathsum::limits;
use pathsum::tasks::Staircase;
use serde_json::Value;

use super::{assert_all_close, random_tree, seeded};
use crate::oracle_problems::{case, numbers};
use crate::support::assert_fails;

pub fn from_json(node: &Value) -> ExplicitTree {
    let Some(children) = node["child"].as_array() else { return ExplicitTree::LEAF };
    let (prior, costs) = (numbers(&node["prior"]), numbers(&node["cost"]));
    let edges =
        children.iter().enumerate().map(|(i, child)| (prior[i], costs[i], from_json(child)));
    ExplicitTree::node(numbers(&node["beta"])[0], edges).unwrap()
}

/// The edges to each leaf, with the posterior probability of ending there.
pub fn leaves(tree: &ExplicitTree) -> Vec<(Vec<usize>, f64)> {
    let Ok(decision) = solve(tree, &[]) else { return vec![(vec![], 1.0)] };
    let below = |(edge, share): (usize, f64)| {
        leaves(&tree.child(tree, edge))
            .into_iter()
            .map(move |(path, rest)| ([vec![edge], path].concat(), share * rest))
    };
    decision.posterior.into_iter().enumerate().flat_map(below).collect()
}

#[test]
fn the_oracles_are_met() {
    let path = |name: &str| -> Vec<usize> {
        name.split('.').skip(1).map(|edge| edge.parse().unwrap()).collect()
    };
    for case in ["tree_same_sign", "tree_mixed_sign", "tree_limits"].map(case) {
        let (tree, expected) = (from_json(&case.0["parameters"]["root"]), &case.0["expected"]);
        assert_all_close(case.name(), &[tree.root_value()], &case.expected("value"));
        for (name, node) in expected["nodes"].as_object().unwrap() {
            let decision = solve(&tree, &path(name)).unwrap();
            assert_all_close(name, &[decision.value], &numbers(&node["value"]));
            assert_all_close(name, &decision.posterior, &numbers(&node["posterior"]));
        }
        for ((name, exact), (edges, share)) in
            expected["leaf_probability"].as_object().unwrap().iter().zip(leaves(&tree))
        {
            assert_eq!(path(name), edges);
            assert_all_close(name, &[share], &numbers(exact));
        }
    }
}

fn expectimax(tree: &ExplicitTree) -> f64 {
    let edges = tree.edges(tree).into_iter().enumerate();
    let totals: Vec<_> =
        edges.map(|(i, edge)| (edge.prior, edge.cost + expectimax(&tree.child(tree, i)))).collect();
    match tree.beta(tree) {
        0.0 => totals.iter().map(|(prior, total)| prior * total).sum(),
        0.0.. => totals.iter().map(|pair| pair.1).fold(f64::INFINITY, f64::min),
        _ => totals.iter().map(|pair| pair.1).fold(f64::NEG_INFINITY, f64::max),
    }
}

#[test]
fn the_limits_are_minimax_and_expectimax() {
    for (mut random, kinds) in seeded(200).zip([2, 3].into_iter().cycle()) {
        for large in [f64::INFINITY, 1e13] {
            let tree = random_tree(&mut random, 5, &|random| {
                [large, -large, 0.0][random.random_range(0..kinds)]
            });
            assert_all_close(
                "a limit",
                &[solve(&tree, &[]).unwrap().value, tree.root_value()],
                &[expectimax(&tree); 2],
            );
        }
    }
}

#[test]
fn an_equivalent_tree_has_the_same_value_and_paths() {
    for mut random in seeded(100) {
        let tree = random_tree(&mut random, 4, &|random| random.random_range(-3.0..3.0));
        let other =
            tree.equivalent(|path| [0.7, -2.0, 5.0][path.iter().sum::<usize>() % 3]).unwrap();
        let law = |tree| {
            leaves(tree)
                .into_iter()
                .map(|leaf| leaf.1)
                .chain([tree.root_value()])
                .collect::<Vec<_>>()
        };
        assert_all_close("an equivalent tree", &law(&other), &law(&tree));
    }
}

/// One edge at each level, of the given prior at the level `odd`.
struct Chain {
    depth: usize,
    odd: (usize, f64),
}

impl Tree for Chain {
    type Node = usize;

    fn root(&self) -> usize {
        0
    }

    fn edges(&self, &level: &usize) -> impl IntoIterator<Item = Edge> {
        (level < self.depth).then_some(Edge {
            prior: if level == self.odd.0 { self.odd.1 } else { 1.0 },
            cost: 1.0,
        })
    }

    fn child(&self, level: &usize, _: usize) -> usize {
        level + 1
    }

    fn beta(&self, _: &usize) -> f64 {
        1.0
    }

    fn bounds(&self, level: &usize) -> [f64; 2] {
        [(self.depth - level) as f64; 2]
    }
}

#[test]
fn a_lazy_tree_is_solved_and_sampled_up_to_the_limit_of_depth() {
    let one_level =
        -((0..4).map(|i| (-0.5 * f64::from(i) / 3.0).exp()).sum::<f64>() / 4.0).ln() / 0.5;
    assert_all_close(
        "a staircase",
        &[solve(&Staircase { depth: 8, beta: 0.5 }, &[]).unwrap().value],
        &[8.0 * one_level],
    );

    let chain = |depth| Chain { depth, odd: (0, 1.0) };
    assert_eq!(solve(&chain(limits::TREE_DEPTH), &[]).unwrap().value, 1000.0);
    assert_eq!(Rejection::new(0).path(&chain(limits::TREE_DEPTH)).unwrap().trials, 1000);
    assert_fails(solve(&chain(limits::TREE_DEPTH + 1), &[]), "depth");
    assert_fails(Rejection::new(0).action(&chain(1 << 30), &[]), "depth");
}

#[test]
fn bad_trees_name_the_node() {
    assert_fails(
        solve(&Chain { depth: 5, odd: (2, 0.9) }, &[]),
        "sum of the prior of node root.0.0 ",
    );
    assert_fails(solve(&Staircase { depth: 2, beta: f64::NAN }, &[]), "beta of node root ");
    assert_fails(
        solve(&Staircase { depth: 2, beta: 1.0 }, &[3, 1]),
        "node root.3.1 must be a node with edges",
    );
    assert_fails(solve(&Staircase { depth: 2, beta: 1.0 }, &[3, 4]), "edge from node root.3 ");
    assert_fails(ExplicitTree::node(1.0, [(1.0, f64::NAN, ExplicitTree::LEAF)]), "cost");
}
