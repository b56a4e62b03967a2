//! Whatever the limits, the states and the costs, a command is finite and within its limits.

use pathsum::{Backend, Controller, Model, Parameter, Sampling, Status, Temperature, Weights};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

#[test]
fn a_hundred_thousand_cycles_on_the_cpu() {
    check(Backend::Cpu, 100_000);
}

#[test]
fn ten_thousand_cycles_on_the_gpu() {
    check(Backend::Gpu, 10_000);
}

const PERIOD: f64 = 0.1;

/// Its parameter can make the cost, the motion, the constraint or the fallback overflow or be NaN.
fn treacherous(backend: Backend, sampling: Sampling, projects: bool) -> Controller {
    let p = Parameter::new("p", [1.0; 6]);
    let model = Model::new(|[x, y], [a, b], _| [x + a * p.get()[0], (y + b) / p.get()[1]])
        .cost(|[x, y], [a, _], _| {
            p.get()[2] * x * x + (y + p.get()[3] + 1.0).sqrt() - (a * p.get()[4]).exp()
        })
        .constraints(|[x, _], _| 8.0 + 4.0 * p.get()[5] - x.abs());
    let builder =
        Controller::builder(&model).dt(PERIOD).horizon(4).samples(24).noise(1.0).backend(backend);
    let builder =
        builder.rate_limits([-1.0..=1.0, -1.0..=1.0]).delays([0.0, 0.15]).sampling(sampling);
    let builder = builder.fallback(|[x, y], _| [x.ln(), y / p.get()[0]]).control_cost(0.01);
    let within_a_cone =
        builder.clone().projection(|[a, b], [x, _]| [a, b.clamp(-a.abs(), a.abs() + x.sqrt())]);
    if projects { within_a_cone } else { builder }.build().unwrap()
}

fn check(backend: Backend, cycles: usize) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    let number = |random: &mut Xoshiro256PlusPlus| {
        let wild =
            [0.0, 1e-30, -1e-30, 1e30, -1e30, 1e300, -1e300, f64::INFINITY, f64::NEG_INFINITY];
        wild.get(random.random_range(0..200)).copied().unwrap_or(random.random_range(-1.0..4.0))
    };
    let (mut statuses, mut refused) = ([0; 4], 0);
    for setup in 0..4 {
        let sampling = [Sampling::default(), Sampling::correlated(0.2).adapt(1.0)][setup % 2];
        let mut controller = treacherous(backend.clone(), sampling, setup >= 2);
        let (mut bounds, mut rates) = (vec![f64::MIN..=f64::MAX; 2], vec![-1.0..=1.0; 2]);
        let (mut last, mut time) = ([0.0; 2], 0.0);
        for cycle in 0..cycles / 4 {
            let [a, b, c, d] = [0; 4].map(|_| number(&mut random));
            match random.random_range(0..12) {
                0 if controller.set_bounds(&[a..=b, -c..=d]).is_ok() => {
                    bounds = vec![a..=b, -c..=d]
                }
                1 if controller.set_rate_limits(&[-a..=b, -c..=d]).is_ok() => {
                    rates = vec![-a..=b, -c..=d]
                }
                2 => _ = controller.set_noise([a, b]),
                3 => {
                    _ = controller.set_temperature(
                        [Temperature::Auto, a.into(), Temperature::Information(b)][cycle % 3],
                    )
                }
                4 => {
                    _ = controller.set_weights(
                        [Weights::Tsallis(a), Weights::Best, Weights::Elite(3)][cycle % 3],
                    )
                }
                5 => _ = controller.set_plan(&[[a, b], [c, d]]),
                6 => controller.reset(),
                7 if controller.set_previous_control(&[a, b]).is_ok() => last = [a, b],
                _ => controller
                    .data()
                    .set_parameter("p", [0; 6].map(|_| number(&mut random)))
                    .unwrap(),
            }
            let (state, elapsed) =
                ([0; 2].map(|_| number(&mut random)), PERIOD * random.random_range(0.0..3.0));
            let elapsed = (time + elapsed) - time;
            let Ok(command) = controller.step_at(&state, time + elapsed) else {
                assert!(state.iter().any(|x| x.is_infinite()));
                refused += 1;
                continue;
            };
            let interval = if time == 0.0 { PERIOD } else { elapsed.min(PERIOD) };
            for (j, &u) in command.control.iter().enumerate() {
                let [fall, rise] =
                    [rates[j].start(), rates[j].end()].map(|rate| last[j] + rate * interval);
                let slack = 1e-9 * (u.abs() + last[j].abs());
                assert!(
                    u.is_finite() && fall - slack <= u && u <= rise + slack,
                    "{u} after {last:?} in {rates:?}"
                );
                // Out of the bounds, it is on its way back as fast as it may be.
                let (low, high) = (bounds[j].start().min(rise), bounds[j].end().max(fall));
                assert!(low - slack <= u && u <= high + slack, "{u} after {last:?} in {bounds:?}");
            }
            let is_in_cone = |u: &[f64]| u[1] >= -u[0].abs() - 1e-4 * (u[0].abs() + u[1].abs());
            if setup >= 2
                && command.status.is_feasible()
                && is_in_cone(&last)
                && last[1] <= last[0].abs()
            {
                assert!(
                    is_in_cone(&command.control) || state[0] < 0.0,
                    "{last:?}, then {command:?}"
                );
            }
            assert!(!format!("{command:?}").contains("NaN"), "{command:?}");
            assert_eq!(command.status.is_feasible(), command.cost.is_finite());
            let all = [Status::Ok, Status::BestSample, Status::Fallback, Status::Infeasible];
            statuses[all.iter().position(|&status| status == command.status).unwrap()] += 1;
            (last, time) = ([command.control[0], command.control[1]], time + elapsed);
        }
    }
    println!("statuses: {statuses:?}, refused: {refused}");
    assert!(refused > 0 && statuses.iter().all(|&count| count > 0), "{statuses:?}");
}
