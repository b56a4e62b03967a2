//! The choice of a gradient's method, and the honesty of its errors.

use pathsum::{Backend, Diffusion, Expr, GradientMethod, Model, Sampler};

use crate::oracle_problems::case;
use crate::support::{PARTICLE, assert_within_4_errors, one_step, particle, particle_sampler};

on_every_backend!(
    a_general_model_gets_the_exact_first_control,
    differences_agree_with_derivatives,
    a_near_wall_shrinks_the_step
);

fn a_general_model_gets_the_exact_first_control(backend: Backend) {
    let model = Model::new(|[x], [u], _| [x + 0.2 * (0.8 * u - 0.3 * x)])
        .cost(|[x], _, _| 0.1 * x * x)
        .terminal(|[x]| x * x);
    let mut sampler = Sampler::builder(&model)
        .alpha(0.5)
        .sigma(1.2)
        .dt(0.2)
        .steps(5)
        .backend(backend)
        .build()
        .unwrap();
    let g = sampler.gradient(&[1.0], 100_000).unwrap();
    assert_within_4_errors("u0", g.control[0], g.control_error[0], PARTICLE.1);
}

fn differences_agree_with_derivatives(backend: Backend) {
    let g = particle_sampler(backend)
        .build()
        .unwrap()
        .gradient_by_differences(&[1.0], 100_000, 0.01)
        .unwrap();
    let exact = case("lq_scalar_coarse").expected("grad_log_z")[0];
    assert_within_4_errors("the slope", g.log_z[0], g.log_z_error[0], exact);
    assert!(g.log_z_error[0] < 0.01);
}

/// Z = Φ(x/s) for a wall after the first step, of spread s, however far later steps spread.
fn a_near_wall_shrinks_the_step(backend: Backend) {
    let model = Diffusion::new(|[_], _| [0.0], |_, t| [[t.lt(0.5).select(0.01, 1.0)]])
        .cost(|[x], t| (t.eq(1.0) & x.lt(0.0)).select(f64::INFINITY, 0.0));
    let g = one_step(&model, backend).steps(10).build().unwrap().gradient(&[0.0], 100_000).unwrap();
    let exact = 2.0 / (0.01 * std::f64::consts::TAU.sqrt());
    assert_within_4_errors("the slope", g.log_z[0], g.log_z_error[0], exact);
    assert!(g.log_z_error[0] < 0.03 * exact);
}

#[test]
fn only_a_jump_along_the_path_rules_out_derivatives() {
    let method = |cost: fn(Expr, Expr) -> Expr| {
        let mut sampler =
            one_step(&particle().cost(|[x], t| cost(x, t)), Backend::Cpu).steps(3).build().unwrap();
        sampler.gradient(&[0.3], 100).unwrap().method
    };
    assert_eq!(method(|x, _| x.abs().clamp(0.1, 2.0)), GradientMethod::Derivatives);
    assert_eq!(method(|x, t| t.lt(1.5).select(x, x * t.floor())), GradientMethod::Derivatives);
    assert_eq!(method(|x, _| x.gt(0.0).into()), GradientMethod::Differences);
    assert_eq!(method(|x, _| x.floor()), GradientMethod::Differences);
    assert_eq!(method(|x, _| x.wrap_angle()), GradientMethod::Differences);
}

#[test]
fn gradient_intervals_cover_95_percent() {
    for case in ["double_slit_upper", "nonlinear_scalar"].map(case) {
        let (mut sampler, exact) = (case.sampler(Backend::Cpu), case.expected("grad_log_z")[0]);
        let covers = |_: &u32| {
            let g = sampler.gradient(&case.list("x0"), case.paths_for(2000.0)).unwrap();
            (g.log_z[0] - exact).abs() <= 1.96 * g.log_z_error[0]
        };
        let share = (0..600).filter(covers).count() as f64 / 600.0;
        assert_within_4_errors(case.name(), share, (0.95 * 0.05 / 600.0f64).sqrt(), 0.95);
    }
}
