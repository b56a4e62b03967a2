//! Markov problems.

use pathsum::decision::rand::RngExt;
use pathsum::decision::{MarkovProblem, Random, Transitions};
use pathsum::tasks::Maze;

use super::{assert_all_close, assert_law, random_prior, seeded, tally};
use crate::oracle_problems::{Case, case};
use crate::support::{assert_close, assert_fails};

const INFINITY: f64 = f64::INFINITY;

fn dense_policy(problem: &MarkovProblem, values: &[f64]) -> Vec<f64> {
    let mut all = vec![0.0; values.len().pow(2)];
    for state in 0..values.len() {
        problem
            .policy(state, values)
            .unwrap()
            .into_iter()
            .for_each(|(next, p)| all[state * values.len() + next] = p);
    }
    all
}

/// Calls `check` with a case's problem, and with its Bellman limit.
fn with_problem(name: &str, check: impl Fn(Case, MarkovProblem, MarkovProblem)) {
    let (case, costs) = (case(name), case(name).list("q"));
    let passive =
        Transitions::from_dense(&case.list("P").chunks(costs.len()).collect::<Vec<_>>()).unwrap();
    let [own, limit] =
        [case.get("alpha"), 0.0].map(|alpha| MarkovProblem::new(&passive, &costs, alpha).unwrap());
    check(case, own, limit);
}

#[test]
fn the_oracles_are_met() {
    for name in ["lmdp_finite", "lmdp_finite_cold"] {
        with_problem(name, |case, problem, limit| {
            let solve = |problem: &MarkovProblem| {
                problem.finite_horizon(&case.list("phi"), case.get("steps") as usize).unwrap()
            };
            assert_all_close(name, &solve(&problem).concat(), &case.expected("v"));
            assert_all_close(
                name,
                &dense_policy(&problem, &solve(&problem)[1]),
                &case.expected("policy0"),
            );
            assert_all_close(name, &solve(&limit)[0], &case.expected("bellman_v0"));
            assert_eq!(problem.first_values(&case.list("phi"), 6).unwrap(), solve(&problem)[0]);
        });
    }
    for name in ["lmdp_first_exit", "lmdp_first_exit_cold"] {
        with_problem(name, |case, problem, limit| {
            let exits = [case.get("terminal") as usize];
            let values = problem.first_exit(&exits).unwrap();
            assert_all_close(name, &values, &case.expected("v"));
            assert_all_close(name, &dense_policy(&problem, &values), &case.expected("policy"));
            assert_all_close(name, &limit.first_exit(&exits).unwrap(), &case.expected("bellman_v"));
        });
    }
    for name in ["lmdp_average", "lmdp_average_periodic"] {
        with_problem(name, |case, problem, limit| {
            let solution = problem.average_cost().unwrap();
            assert_all_close(name, &[solution.rate], &case.expected("average_cost"));
            assert_all_close(name, &solution.values, &case.expected("v"));
            assert_all_close(
                name,
                &dense_policy(&problem, &solution.values),
                &case.expected("policy"),
            );
            // The cheapest cycles stay at state 4, and go between states 1 and 2.
            assert_all_close(
                name,
                &[limit.average_cost().unwrap().rate],
                &[if name == "lmdp_average" { 0.1 } else { 0.65 }],
            );
        });
    }
}

/// Some states are walls, and some cannot reach state 0.
fn random_problem(random: &mut Random) -> (Transitions, Vec<f64>) {
    let states = random.random_range(1..40);
    let row = |_| {
        let size = random.random_range(1..4);
        random_prior(random, size)
            .into_iter()
            .map(|p| (random.random_range(0..states), p))
            .collect::<Vec<_>>()
    };
    let passive = Transitions::new((0..states).map(row)).unwrap();
    (
        passive,
        (0..states)
            .map(
                |_| {
                    if random.random_bool(0.05) { INFINITY } else { random.random_range(0.05..2.0) }
                },
            )
            .collect(),
    )
}

fn dijkstra(passive: &Transitions, costs: &[f64]) -> Vec<f64> {
    let (mut least, mut open) = (vec![INFINITY; costs.len()], Vec::from_iter(0..costs.len()));
    least[0] = costs[0];
    while let Some(nearest) =
        (0..open.len()).min_by(|&a, &b| least[open[a]].total_cmp(&least[open[b]]))
    {
        let done = open.swap_remove(nearest);
        for &state in open
            .iter()
            .filter(|&&state| state > 0 && passive.row(state).any(|(next, _)| next == done))
        {
            least[state] = least[state].min(costs[state] + least[done]);
        }
    }
    least
}

#[test]
fn the_cold_limit_is_dijkstra() {
    for mut random in seeded(300) {
        let (passive, costs) = random_problem(&mut random);
        for alpha in [0.0, 1e-13] {
            let values =
                MarkovProblem::new(&passive, &costs, alpha).unwrap().first_exit(&[0]).unwrap();
            assert_all_close("the least costs", &values, &dijkstra(&passive, &costs));
        }
    }
}

#[track_caller]
fn assert_stationary(
    passive: &Transitions,
    costs: &[f64],
    alpha: f64,
    values: &[f64],
    first: usize,
    rate: f64,
) {
    let earlier =
        &MarkovProblem::new(passive, costs, alpha).unwrap().finite_horizon(values, 1).unwrap()[0];
    let expected: Vec<_> = values[first..].iter().map(|value| value + rate).collect();
    assert_all_close("one more step", &earlier[first..], &expected);
}

#[test]
fn first_exit_values_are_stationary_at_any_temperature() {
    for mut random in seeded(200) {
        let (passive, costs) = random_problem(&mut random);
        for alpha in [1e-3, 1.0, 30.0, 1e6] {
            let values =
                MarkovProblem::new(&passive, &costs, alpha).unwrap().first_exit(&[0]).unwrap();
            assert_stationary(&passive, &costs, alpha, &values, 1, 0.0);
            let least = dijkstra(&passive, &costs);
            assert!(
                values
                    .iter()
                    .zip(least)
                    .all(|(v, least)| *v >= least - 1e-9 && v.is_finite() == least.is_finite())
            );
        }
    }
}

/// A walk on a line that steps either way, and stays put at the ends.
pub fn corridor(length: usize) -> Transitions {
    Transitions::new(
        (0..length).map(|x| [(x.saturating_sub(1), 0.5), ((x + 1).min(length - 1), 0.5)]),
    )
    .unwrap()
}

#[test]
fn a_corridor_has_its_closed_form_by_every_solver() {
    // In turn: sweeps; one linear solve; Newton's method, as exp(−v) underflows; no cost at all.
    for (length, cost) in [(3000, 5.0), (300, 0.01), (20_000, 0.01), (2000, 0.0)] {
        let values = MarkovProblem::new(&corridor(length), &vec![cost; length], 1.0)
            .unwrap()
            .first_exit(&[0])
            .unwrap();
        let log_cosh = |x: usize| {
            let angle = f64::exp(cost).acosh() * ((length - x) as f64 - 0.5);
            angle + (-2.0 * angle).exp().ln_1p()
        };
        assert_all_close(
            "a corridor",
            &values,
            &(0..length).map(|x| cost + log_cosh(0) - log_cosh(x)).collect::<Vec<_>>(),
        );
    }
}

#[test]
fn negative_costs_are_solved_or_said_to_diverge() {
    // State 1 stays with a chance of ½, so its z = e^(−q)(z + 1)/2 diverges at q = −log 2.
    let passive = Transitions::from_dense(&[[1.0, 0.0], [0.5, 0.5]]).unwrap();
    let solve = |cost: f64, alpha| {
        MarkovProblem::new(&passive, &[0.0, cost], alpha).unwrap().first_exit(&[0])
    };
    for cost in [-0.1f64, -0.69] {
        assert_all_close(
            "a reward",
            &solve(cost, 1.0).unwrap(),
            &[0.0, (2.0 * cost.exp() - 1.0).ln()],
        );
    }
    for (cost, alpha) in [(-0.7, 1.0), (-5.0, 1.0), (-1.0, 1e-3), (-0.1, 0.0)] {
        assert_fails(solve(cost, alpha), "state 1 diverges");
    }
}

#[test]
fn average_costs_settle_on_chains_that_mix_slowly() {
    let maze = Maze::new(20, 3).unwrap().random_walk().unwrap();
    for (passive, alpha) in
        [(&corridor(3000), 1.0), (&maze, 100.0), (&maze, 1.0), (&maze, 0.01), (&maze, 0.0)]
    {
        let costs: Vec<_> = (0..passive.states())
            .map(|x| (x as f64 * 0.01).sin().powi(2) + (x % 7) as f64 * 0.1)
            .collect();
        let solution = MarkovProblem::new(passive, &costs, alpha).unwrap().average_cost().unwrap();
        assert_stationary(passive, &costs, alpha, &solution.values, 0, solution.rate);
        assert_close("the first value", solution.values[0], 0.0, 0.0);
    }
}

#[test]
fn average_costs_settle_among_many_wells_that_lie_far_apart() {
    for (seed, mut random) in (0..).zip(seeded(4)) {
        let maze = Maze::new(50, seed).unwrap().random_walk().unwrap();
        let costs: Vec<f64> = (0..maze.states()).map(|_| random.random()).collect();
        let alpha = [0.002, 0.02, 0.2, 2.0][seed as usize];
        let solution = MarkovProblem::new(&maze, &costs, alpha).unwrap().average_cost().unwrap();
        assert_stationary(&maze, &costs, alpha, &solution.values, 0, solution.rate);
    }
}

#[test]
fn sampled_paths_follow_the_posterior() {
    with_problem("lmdp_finite", |case, problem, _| {
        let (values, [p, q, phi]) = (
            problem.finite_horizon(&case.list("phi"), 2).unwrap(),
            ["P", "q", "phi"].map(|name| case.list(name)),
        );
        let weight = |(y, z): (usize, usize)| {
            p[5 + y]
                * p[5 * y + z]
                * ((values[0][1] - q[1] - q[y] - phi[z]) / case.get("alpha")).exp()
        };
        let mut seeds = 0..;
        let counts = tally(25, 20_000, || {
            let path = problem.sample_path(1, &values[1..], &[], seeds.next().unwrap()).unwrap();
            5 * path[1] + path[2]
        });
        assert_law("paths", &counts, &(0..25).map(|i| weight((i / 5, i % 5))).collect::<Vec<_>>());
        let to_exit = problem.first_exit(&[4]).unwrap();
        let path = problem.sample_path(0, std::iter::repeat_n(&to_exit, 1000), &[4], 0).unwrap();
        assert_eq!(path.iter().position(|&state| state == 4), Some(path.len() - 1));
    });
}

#[test]
fn bad_problems_name_the_row_or_the_state() {
    assert_fails(Transitions::from_dense(&[[1.0, 0.0], [0.5, 0.4]]), "sum of row 1");
    assert_fails(Transitions::from_dense(&[[f64::NAN, 1.0], [0.5, 0.5]]), "row 0");
    assert_fails(Transitions::from_dense(&[[1.0], [1.0]]), "must have 2 entries");
    assert_fails(Transitions::new([[(0, 1.0)], [(2, 1.0)]]), "row 1");
    assert_fails(Transitions::from_dense(&[[0.0; 0]; 0]), "states");
    let one_way = Transitions::from_dense(&[[1.0, 0.0], [0.5, 0.5]]).unwrap();
    assert_fails(MarkovProblem::new(&one_way, &[0.0, f64::NAN], 1.0), "state 1");
    assert_fails(MarkovProblem::new(&one_way, &[0.0], 1.0), "costs");
    assert_fails(MarkovProblem::new(&one_way, &[0.0; 2], -1.0), "alpha");
    let problem = MarkovProblem::new(&one_way, &[0.0; 2], 1.0).unwrap();
    assert_fails(problem.average_cost(), "states 0 and 1");
    assert_fails(problem.first_exit(&[2]), "exit");
    assert_fails(problem.first_exit(&[]), "exits");
    assert_fails(problem.finite_horizon(&[0.0; 2], usize::MAX), "limit");
    assert_fails(problem.policy(2, &[0.0; 2]), "state");
    assert_eq!(problem.first_exit(&[1]).unwrap(), [INFINITY, 0.0]);
}

#[test]
fn rare_exits_give_the_right_value_or_an_error() {
    let away = |length: usize| {
        Transitions::new(
            (0..length).map(|x| [(x.saturating_sub(1), 0.3), ((x + 1).min(length - 1), 0.7)]),
        )
    };
    let solve = |length| {
        MarkovProblem::new(&away(length).unwrap(), &vec![0.0; length], 1.0)
            .unwrap()
            .first_exit(&[0])
    };
    assert_all_close("a walk that does get out", &solve(12).unwrap(), &[0.0; 12]);
    [40, 50, 200].into_iter().for_each(|length| assert_fails(solve(length), "too rarely"));
}

#[test]
fn heat_and_large_costs_leave_the_digits_alone() {
    let (walk, uneven) = (corridor(10), Transitions::from_dense(&[[0.9, 0.1]; 2]).unwrap());
    for alpha in [1e15, 1e20, 1e100] {
        // These are the plain expectations.
        let values =
            MarkovProblem::new(&walk, &[1.0; 10], alpha).unwrap().first_exit(&[0]).unwrap();
        let rate =
            MarkovProblem::new(&uneven, &[0.0, 1.0], alpha).unwrap().average_cost().unwrap().rate;
        assert_all_close("no steering", &[values[9], rate], &[91.0, 0.1]);
    }
    for (wall, alpha) in [(0, 1.0), (9, 1.0), (9, 0.0)] {
        let rate = |height: f64| {
            let mut costs = [0.3, 1.0, 0.5, 0.2, 0.9, 0.4, 0.7, 0.1, 0.6, 0.8];
            costs[wall] = height;
            MarkovProblem::new(&walk, &costs, alpha).unwrap().average_cost().unwrap().rate
        };
        assert_all_close("beside a wall", &[rate(1e15), rate(1e30)], &[rate(1e3); 2]);
    }
    let mut costs = [-1.0; 10];
    costs[0] = 1e15;
    assert_fails(MarkovProblem::new(&walk, &costs, 1.0).unwrap().first_exit(&[0]), "diverges");

    let (long, mut costs) = (corridor(3000), vec![1.0; 3000]);
    costs[1500] = -1e-9;
    assert_stationary(
        &long,
        &costs,
        10.0,
        &MarkovProblem::new(&long, &costs, 10.0).unwrap().first_exit(&[0]).unwrap(),
        1,
        0.0,
    );
}
