//! Priors with a mean, and proposals that differ from the prior.

use pathsum::{Backend, Diffusion, Input, Iteration, Matrix, Sampler, Vector};

use crate::oracle_problems::case;
use crate::support::{
    PARTICLE, assert_close, assert_fails, assert_within_4_errors, particle, particle_sampler,
};

on_every_backend!(
    the_optimal_proposal_gives_every_path_the_same_weight,
    any_proposal_gives_the_same_answer,
    a_prior_mean_is_a_drift,
    adapting_counts_a_feedback_law_once,
);

type Rows = Vec<Vec<f64>>;

fn product(a: &Rows, b: &Rows) -> Rows {
    let entry = |row: &[f64], j: usize| row.iter().zip(b).map(|(x, other)| x * other[j]).sum();
    a.iter().map(|row| (0..b[0].len()).map(|j| entry(row, j)).collect()).collect()
}

fn transpose(a: &Rows) -> Rows {
    (0..a[0].len()).map(|j| a.iter().map(|row| row[j]).collect()).collect()
}

fn combine(s: f64, a: &Rows, t: f64, b: &Rows) -> Rows {
    a.iter().zip(b).map(|(a, b)| a.iter().zip(b).map(|(a, b)| s * a + t * b).collect()).collect()
}

fn inverse(a: &Rows) -> Rows {
    let det = a[0][0] * a[1][1] - a[0][1] * a[1][0];
    vec![vec![a[1][1] / det, -a[0][1] / det], vec![-a[1][0] / det, a[0][0] / det]]
}

fn the_optimal_proposal_gives_every_path_the_same_weight(backend: Backend) {
    let case = case("lq_four_state");
    let matrix =
        |name, columns| -> Rows { case.list(name).chunks(columns).map(Vec::from).collect() };
    let (dt, sigma) = (case.get("dt"), matrix("sigma", 2));
    let identity: Rows = (0..4).map(|i| (0..4).map(|j| f64::from(i == j)).collect()).collect();
    let f = combine(1.0, &identity, dt, &matrix("A", 4));
    let g = combine(dt, &matrix("B", 2), 0.0, &matrix("B", 2));

    // The Riccati recursion, backward. Each step has a gain, and a root ρ of dt·H⁻¹.
    let (mut pi, mut gains, mut roots) = (matrix("Qf", 4), vec![], vec![]);
    for _ in 0..case.get("steps") as usize {
        let g_pi = product(&transpose(&g), &pi);
        let h =
            combine(dt, &inverse(&product(&sigma, &transpose(&sigma))), 1.0, &product(&g_pi, &g));
        let (c, minus_gain) = (inverse(&h), product(&inverse(&h), &product(&g_pi, &f)));
        let closed = combine(1.0, &f, -1.0, &product(&g, &minus_gain));
        pi = combine(dt, &matrix("Q", 4), 1.0, &product(&transpose(&f), &product(&pi, &closed)));
        let (first, shared) = (c[0][0].sqrt(), c[1][0] / c[0][0].sqrt());
        roots.insert(
            0,
            [first, 0.0, shared, (c[1][1] - shared * shared).sqrt()].map(|x| x * dt.sqrt()),
        );
        gains.insert(0, std::array::from_fn::<_, 8, _>(|i| -minus_gain[i / 4][i % 4]));
    }
    let (gain, root) = (Input::new("gain", &gains), Input::new("root", &roots));
    let mut sampler = (case.linear_quadratic::<4, 2>().backend(backend.clone()))
        .proposal_feedback(|x, _| {
            let [a, b, c, d, e, f, g, h] = gain.get();
            (Matrix([[a, b, c, d], [e, f, g, h]]) * Vector(x)).0
        })
        .proposal_sigma_with(|_, _| {
            let [a, b, c, d] = root.get();
            [[a, b], [c, d]]
        })
        .build()
        .unwrap();

    // Each of 20 steps rounds a few terms of up to about 10; the oracle has twelve digits.
    let tolerance =
        if matches!(backend, Backend::Reference) { 1e-10 } else { 20.0 * 10.0 * 1.2e-7 };
    let (start, log_z) = (case.list("x0"), case.expected("log_z")[0]);
    for score in sampler.scores(&start, 2000).unwrap() {
        assert_close("a log-weight", score.log_weight, log_z, tolerance);
    }
    assert_close("the ESS", sampler.estimate(&start, 2000).unwrap().ess, 2000.0, 2000.0 * 1e-6);
    for (found, exact) in
        sampler.gradient(&start, 16).unwrap().log_z.iter().zip(case.expected("grad_log_z"))
    {
        assert_close("the gradient", *found, exact, tolerance);
    }
}

fn any_proposal_gives_the_same_answer(backend: Backend) {
    let plain = || particle_sampler(backend.clone());
    let kl = case("lq_scalar_coarse").expected("kl")[0];
    for (name, builder) in [
        ("mean", plain().proposal_mean(&[[-1.0], [-0.5], [0.3]])),
        ("scale", plain().proposal_sigma(1.4)),
        ("feedback", plain().proposal_feedback(|[x], t| [-0.6 * x * (1.0 + t)])),
        (
            "all",
            plain()
                .proposal_mean(&[[0.2]])
                .proposal_feedback(|[x], _| [-x])
                .proposal_sigma_with(|[x], _| [[1.3 + 0.1 * x.tanh()]]),
        ),
    ] {
        let e = builder.build().unwrap().estimate(&[1.0], 100_000).unwrap();
        assert_within_4_errors(name, e.log_z, e.log_z_error, PARTICLE.0);
        assert_within_4_errors(name, e.control[0], e.control_error[0], PARTICLE.1);
        assert_within_4_errors(name, e.kl, e.kl_error, kl);
    }
}

fn a_prior_mean_is_a_drift(backend: Backend) {
    let builder = |model: &Diffusion<1, 1>| {
        Sampler::builder(model).alpha(0.5).sigma(1.2).dt(0.2).steps(5).backend(backend.clone())
    };
    let drifting =
        Diffusion::new(|[x], t| [-0.3 * x + 0.8 * (0.4 - 0.5 * x * t.cos())], |_, _| [[0.8]]);
    let mut plain =
        builder(&drifting.cost(|[x], _| 0.5 * x * x).terminal(|[x]| x * x)).build().unwrap();
    let with_law = particle().prior_mean(|[x], t| [-0.5 * x * t.cos()]);
    let mut with_mean = builder(&with_law).prior_mean(&[[0.4]]).build().unwrap();

    // The same seed gives the same paths, so only rounding differs.
    let (a, b) = (plain.estimate(&[1.0], 5000).unwrap(), with_mean.estimate(&[1.0], 5000).unwrap());
    assert_close("log Z", b.log_z, a.log_z, 1e-5);
    assert_close("the control", b.control[0], a.control[0] - 0.1, 1e-5);
    let (a, b) = (plain.gradient(&[1.0], 5000).unwrap(), with_mean.gradient(&[1.0], 5000).unwrap());
    assert_close("the gradient's control", b.control[0], a.control[0] - 0.1, 1e-5);
}

fn adapting_counts_a_feedback_law_once(backend: Backend) {
    let adapted = |push: f64| {
        let builder = particle_sampler(backend.clone()).proposal_feedback(|_, _| [push]);
        let mut sampler = builder.proposal_mean(&[[-push]]).build().unwrap();
        [(); 2].map(|()| sampler.iterate(Iteration::AdaptProposal, &[1.0], 5000).unwrap())[1].ess
    };
    assert_close("the ESS", adapted(2.0), adapted(0.0), 0.5);
}

#[test]
fn rows_past_the_last_step_are_refused() {
    let (builder, rows) = (particle_sampler(Backend::Cpu), [[0.1]; 6]);
    assert_fails(builder.clone().prior_mean(&rows).build(), "6 rows for 5 steps");
    assert_fails(builder.clone().proposal_mean(&rows).build(), "6 rows for 5 steps");
    let mut sampler = builder.prior_mean(&rows[..5]).build().unwrap();
    assert_fails(sampler.set_prior_mean(&rows), "the prior mean");
    assert_fails(sampler.set_proposal_mean(&rows), "the proposal mean");

    let mut shorter = sampler.settings();
    shorter.steps = Some(2);
    let settings = shorter.build(sampler.system()).unwrap().settings();
    assert_eq!(settings.prior_mean.unwrap(), [[0.1]; 2]);
}
