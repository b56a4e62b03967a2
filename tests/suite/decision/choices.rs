//! One choice.

use pathsum::decision::Choice;
use pathsum::decision::rand::RngExt;

use super::{assert_all_close, random_prior, seeded};
use crate::oracle_problems::case;
use crate::support::{assert_close, assert_fails};

#[test]
fn the_oracles_are_met() {
    for name in ["gibbs_positive", "gibbs_negative", "toy_potential_well", "toy_potential_wall"] {
        let case = case(name);
        let (choice, beta) = match name.starts_with("gibbs") {
            true => {
                (Choice::new(&case.list("prior"), &case.list("cost")).unwrap(), case.get("beta"))
            }
            false => (Choice::uniform(&[0.0, case.get("delta")]).unwrap(), 1.0 / case.get("alpha")),
        };
        let d = choice.solve(beta).unwrap();
        for (quantity, found) in [
            ("log_z", &[d.log_z][..]),
            ("value", &[d.value]),
            ("kl", &[d.kl]),
            ("posterior", &d.posterior),
        ] {
            assert_all_close(name, found, &case.expected(quantity));
        }
        if name.starts_with("gibbs") {
            let other = choice.equivalent(beta, case.get("other_beta")).unwrap();
            assert_all_close(name, other.costs(), &case.expected("equivalent_cost"));
            assert_all_close(
                name,
                &[(beta * (d.value - case.get("bound"))).exp()],
                &case.expected("mean_trials"),
            );
        }
    }
}

#[test]
fn random_choices_obey_the_theory() {
    for mut random in seeded(500) {
        let size = random.random_range(1..8);
        let (prior, other) = (random_prior(&mut random, size), random_prior(&mut random, size));
        let costs: Vec<f64> = (0..size).map(|_| random.random_range(-3.0..3.0)).collect();
        let [beta, other_beta]: [f64; 2] = [0; 2].map(|_| random.random_range(-3.0..3.0));
        let choice = Choice::new(&prior, &costs).unwrap();
        let best = choice.solve(beta).unwrap();

        // No other law has a better free energy, and the posterior's is the value.
        let free_energy = |law: &[f64]| {
            (0..size).map(|i| law[i] * (costs[i] + (law[i] / prior[i]).ln() / beta)).sum::<f64>()
        };
        assert!(beta * (free_energy(&other) - best.value) >= -1e-12);
        assert_all_close(
            "the value",
            &[free_energy(&best.posterior), best.cost + best.search_cost],
            &[best.value; 2],
        );
        assert_all_close("the search cost", &[beta * best.search_cost], &[best.kl]);
        assert!(
            (choice.solve(other_beta).unwrap().value - best.value) * (other_beta - beta) <= 1e-12
        );

        let equivalent = choice.equivalent(beta, other_beta).unwrap().solve(other_beta).unwrap();
        assert_all_close("an equivalent posterior", &equivalent.posterior, &best.posterior);
        assert_all_close("an equivalent value", &[equivalent.value], &[best.value]);
        let twice = choice.posterior_as_prior(beta).unwrap().solve(beta).unwrap();
        assert_all_close(
            "two rounds",
            &twice.posterior,
            &choice.solve(2.0 * beta).unwrap().posterior,
        );
        if size > 1 {
            let found = choice.beta_for_information(best.kl.copysign(beta)).unwrap();
            assert_all_close("the budget", &[choice.solve(found).unwrap().kl], &[best.kl]);
            assert_eq!(found.signum(), beta.signum());
        }
    }
}

#[test]
fn the_limits_are_exact_and_are_approached_smoothly() {
    let choice = Choice::new(&[0.1, 0.3, 0.6, 0.0], &[1.0, 1.0, 6.0, -9.0]).unwrap();
    let at = |beta| choice.solve(beta).unwrap();
    for (betas, value, posterior) in [
        ([f64::INFINITY, 1e300], 1.0, [0.25, 0.75, 0.0, 0.0]),
        ([0.0, 1e-300], 4.0, [0.1, 0.3, 0.6, 0.0]),
        ([f64::NEG_INFINITY, -1e15], 6.0, [0.0, 0.0, 1.0, 0.0]),
    ] {
        for beta in betas {
            assert_all_close(
                "a limit",
                &[&[at(beta).value], &at(beta).posterior[..]].concat(),
                &[&[value], &posterior[..]].concat(),
            );
        }
    }
    // The cost's variance is 6.
    assert_close("the first order in β", at(1e-9).value, 4.0 - 3e-9, 1e-14);
    assert_close("a small KL", at(1e-8).kl / 3e-16, 1.0, 1e-6);
    assert_eq!(
        [0.0, 5.0, -5.0].map(|nats| choice.beta_for_information(nats).unwrap()),
        [0.0, f64::INFINITY, f64::NEG_INFINITY]
    );

    let frontier = choice.frontier(5).unwrap();
    assert_all_close(
        "the budgets",
        &frontier.iter().map(|d| d.kl / 2.5f64.ln()).collect::<Vec<_>>(),
        &[0.0, 0.25, 0.5, 0.75, 1.0],
    );
    assert!(frontier.windows(2).all(|pair| pair[1].cost < pair[0].cost));
    assert_all_close("the last cost", &[frontier[4].cost], &[1.0]);

    let walled = Choice::uniform(&[2.0, f64::INFINITY]).unwrap();
    assert_all_close(
        "beside a wall",
        &[1.0, 0.0, -1.0].map(|beta| walled.solve(beta).unwrap().value),
        &[2.0 + 2f64.ln(), f64::INFINITY, f64::INFINITY],
    );
    for beta in [f64::INFINITY, 1.0, 0.0, -1.0] {
        let trapped = Choice::uniform(&[f64::INFINITY; 2]).unwrap().solve(beta).unwrap();
        assert!(!format!("{trapped:?} {:?}", walled.solve(beta)).contains("NaN"));
    }
}

#[test]
fn bad_choices_are_named() {
    assert_fails(Choice::new(&[0.5, 0.4], &[0.0; 2]), "sum of the prior");
    assert_fails(Choice::new(&[1.5, -0.5], &[0.0; 2]), "probability");
    assert_fails(Choice::new(&[f64::NAN], &[0.0]), "NaN");
    assert_fails(Choice::new(&[1.0], &[0.0; 2]), "costs");
    assert_fails(Choice::uniform(&[0.0, f64::NAN]), "option 1");
    assert_fails(Choice::uniform(&[]), "prior");
    let good = Choice::uniform(&[0.0, 1.0]).unwrap();
    assert_fails(good.solve(f64::NAN), "beta");
    assert_fails(good.equivalent(1.0, 0.0), "beta");
    assert_fails(good.frontier(usize::MAX), "limit");
}
