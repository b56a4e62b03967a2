//! What a model can say: parameters, inputs, time, walls, observed quantities and matrices.

use pathsum::{Backend, Expr, Input, Matrix, Model, Parameter, Simulator, Vector};

use crate::support::{
    assert_close, assert_within_4_errors, one_step, particle_sampler, probe, read,
};

on_every_backend!(
    parameters_change_between_runs,
    costs_read_their_own_row_and_time,
    time_is_exact_after_a_week,
    walls_and_nan_weigh_nothing_and_are_counted,
    observed_quantities_get_their_means,
    a_large_mean_keeps_its_error_bar,
    matrices_multiply_and_solve,
    settings_change_between_runs,
);

fn parameters_change_between_runs(backend: Backend) {
    // More values than fit among a shader's uniforms.
    let (scale, terms) = (Parameter::new("scale", 2.0), Parameter::new("terms", [0.0; 4200]));
    let mut probe = probe(backend, |[x]| {
        scale.get() * terms.get().map(|term| x * term).into_iter().sum::<Expr>()
    });
    assert_eq!(read(&mut probe, &[[3.0]]), [0.0]);
    let mut values = [0.0; 4200];
    (values[0], values[4199]) = (1.0, 5.0);
    probe.data().set_parameter("terms", values).unwrap();
    probe.data().set_parameter("scale", [0.5]).unwrap();
    assert_eq!(read(&mut probe, &[[3.0]]), [9.0]);
    assert_eq!(probe.data().parameter("scale"), Ok(&[0.5][..]));
}

fn costs_read_their_own_row_and_time(backend: Backend) {
    let weight = Input::new("weight", &[[1.0], [10.0], [100.0], [1000.0]]);
    let counter = Model::new(|[x], [_], _| [x + 1.0]);
    let charge = |[x]: [Expr; 1], t: Expr| weight.get()[0] * (x + t);
    for (model, first, second) in [
        (counter.clone().cost(|x, _, t| charge(x, t)), 531.0, 13.0),
        (counter.clone().arrival_cost(charge), 7530.0, 15.0),
        (counter.clone().terminal(|x| charge(x, Expr::ZERO)), 4000.0, 4.0),
    ] {
        let mut sampler = one_step(&model, backend.clone()).steps(3).build().unwrap();
        assert_eq!(sampler.estimate(&[1.0], 3).unwrap().cost.value, first);
        sampler.data().set_input("weight", &[[5.0], [1.0]]).unwrap();
        assert_eq!(sampler.estimate(&[1.0], 3).unwrap().cost.value, second);
    }
    let mut plant = Simulator::new(&counter.arrival_cost(charge), &[1.0], 1.0).unwrap();
    (0..3).for_each(|_| drop(plant.step(&[0.0]).unwrap().to_vec()));
    assert_eq!((plant.state(), plant.time(), plant.cost()), (&[4.0][..], 3.0, 7530.0));
}

fn time_is_exact_after_a_week(backend: Backend) {
    let model = Model::new(|[_], [_], t| [(30.0 * t).sin()]).terminal(|[x]| x);
    let mut sampler = one_step(&model, backend).dt(0.001).steps(8).time(604_800.0).build().unwrap();
    assert_close(
        "the phase",
        sampler.estimate(&[0.0], 2).unwrap().cost.value,
        (30.0 * 604_800.007f64).sin(),
        1e-7,
    );
}

fn walls_and_nan_weigh_nothing_and_are_counted(backend: Backend) {
    let height = Parameter::new("height", f64::INFINITY);
    let walls: [&dyn Fn(Expr) -> Expr; 3] = [
        &|x| 2.0 * x.gt(1.0).select(f64::INFINITY, 0.0) + x.gt(9.0).select(f64::INFINITY, 0.0),
        &|x| x.gt(1.0).select(height.get(), 0.0),
        &|x| x.le(1.0).select(0.0, f64::INFINITY).max(-x.abs()),
    ];
    // The normal's tail past 1, and its mean between −1 and 1.
    let (tail, paths) = (0.158_655_253_9, 50_000.0f64);
    for wall in walls {
        let model =
            Model::new(|[x], [u], _| [x + u]).terminal(|[x]| wall(x) + (x + 1.0).sqrt().min(0.0));
        let builder =
            one_step(&model, backend.clone()).observe_end("root", |[x]| (1.0 - x * x).sqrt());
        let e = builder.build().unwrap().estimate(&[0.0], paths as usize).unwrap();
        for count in [e.dead, e.invalid] {
            assert_within_4_errors(
                "a tail",
                count as f64,
                (paths * tail * (1.0 - tail)).sqrt(),
                paths * tail,
            );
        }
        assert_close("log Z", e.log_z, (1.0 - (e.dead + e.invalid) as f64 / paths).ln(), 1e-6);
        assert_within_4_errors("the control", e.control[0], e.control_error[0], 0.0);
        assert!(e.mean("root").unwrap().value > 0.5 && !e.is_reliable());
    }
}

fn observed_quantities_get_their_means(backend: Backend) {
    let builder = (particle_sampler(backend).observe_end("terminal", |[x]| x * x))
        .observe_steps("x", |[x], _, _| x)
        .observe_total("running", |[x], _, _| 0.1 * x * x)
        .observe_steps("twice", |_, [u], _| 2.0 * u);
    let e = builder.build().unwrap().estimate(&[1.0], 5000).unwrap();
    let parts = e.mean("terminal").unwrap().value + e.mean("running").unwrap().value;
    assert_close("the parts of the cost", parts, e.cost.value, 1e-6);
    // The dynamics are linear, so the means obey them too.
    let (x, twice) = (e.means("x").unwrap(), e.means("twice").unwrap());
    for step in 0..4 {
        assert_close("x", x[step + 1].value, 0.94 * x[step].value + 0.16 * e.plan[step][0], 1e-6);
        assert_close("an error", twice[step].error, 2.0 * e.plan_error[step][0], 1e-6);
    }
}

fn a_large_mean_keeps_its_error_bar(backend: Backend) {
    let builder =
        particle_sampler(backend).observe_end("x", |[x]| x).observe_end("far", |[x]| x + 1e4);
    let e = builder.build().unwrap().estimate(&[1.0], 20_000).unwrap();
    let (near, far) = (e.mean("x").unwrap(), e.mean("far").unwrap());
    // An f32 resolves 0.001 at 10⁴.
    assert_close("the mean", far.value, near.value + 1e4, 1e-3);
    assert_close("the error", far.error, near.error.hypot(6e-8 * 1e4), 2e-3 * near.error);
}

fn matrices_multiply_and_solve(backend: Backend) {
    let mut probe = probe(backend, |[a, b, c]| {
        // Elimination would need to pivot here.
        let matrix = Matrix([[Expr::ZERO, a, b], [c, Expr::ONE, a], [b, -c, Expr::ZERO]]);
        let v = Vector([a, b, c]).cross(Vector::new([0.0, 0.0, 2.0]));
        let gram = matrix.transpose() * matrix + Matrix::diagonal([1.0; 3]);
        let residuals = (matrix * matrix.solve(v) - v).norm()
            + (gram * v - matrix.transpose() * (matrix * v) + -v).norm();
        residuals + (v / 2.0).dot(Vector::new([10.0, 1.0, 5.0]))
    });
    assert_close("the sum", read(&mut probe, &[[1.0, 2.0, 3.0]])[0], 19.0, 1e-4);
}

fn settings_change_between_runs(backend: Backend) {
    let model =
        Model::new(|[x, y], [u, v], t| [x + u * t, y + v]).terminal(|[x, y]| x * x + x * y + y * y);
    let (full, bounds) = ([[1.0, 0.4], [-0.3, 0.8]], [-0.5..=f64::INFINITY, -1.0..=0.7]);
    let mut changed = one_step(&model, backend.clone()).build().unwrap();
    changed.set_alpha(0.7).unwrap();
    changed.set_sigma(full).unwrap();
    changed.set_bounds(&bounds).unwrap();
    changed.set_time(2.0).unwrap();
    changed.set_prior_mean(&[[0.1, 0.2]]).unwrap();
    let built = one_step(&model, backend)
        .alpha(0.7)
        .noise(full)
        .bounds(bounds)
        .time(2.0)
        .prior_mean(&[[0.1, 0.2]]);
    assert_eq!(
        changed.estimate(&[1.0, 0.0], 500).unwrap(),
        built.build().unwrap().estimate(&[1.0, 0.0], 500).unwrap()
    );
}

#[test]
fn a_very_deep_expression_needs_no_stack() {
    let mut probe = probe(Backend::Cpu, |[x]| (0..100_000).fold(x, |y, _| (y * x).abs()));
    assert_eq!(read(&mut probe, &[[-1.0]]), [1.0]);
}
