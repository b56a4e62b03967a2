//! The ready-made vehicles against their closed forms.

use pathsum::Simulator;
use pathsum::world::{DifferentialDrive, KinematicCar, Omnidirectional, RaceCar, Vehicle};

use crate::support::{assert_close, assert_fails};

fn after<const N: usize, const M: usize>(
    vehicle: impl Vehicle<N, M>,
    start: [f64; N],
    control: [f64; M],
    (dt, steps): (f64, usize),
) -> [f64; N] {
    let mut plant = Simulator::new(&vehicle.model(dt), &start, dt).unwrap();
    (0..steps).for_each(|_| _ = plant.step(&control).unwrap());
    plant.state().try_into().unwrap()
}

#[test]
fn steady_controls_drive_circles() {
    let ((sin, cos), run) = (1f64.sin_cos(), (0.05, 40));
    let car = KinematicCar { wheelbase: 0.4 };
    for (found, exact) in [
        (after(DifferentialDrive, [0.0; 3], [1.0, 0.5], run), [2.0 * sin, 2.0 - 2.0 * cos, 1.0]),
        (after(car, [0.0; 3], [1.0, 0.2f64.atan()], run), [2.0 * sin, 2.0 - 2.0 * cos, 1.0]),
        (after(Omnidirectional, [0.0; 3], [0.0, 1.0, 0.5], run), [2.0 * cos - 2.0, 2.0 * sin, 1.0]),
    ] {
        // The midpoint rule lengthens 2 m of arc by (ω dt)²/24.
        (0..3).for_each(|i| {
            assert_close("the pose", found[i], exact[i], 2.0 * 0.025f64.powi(2) / 24.0)
        });
    }
}

#[test]
fn a_race_car_turns_as_the_linear_single_track_model_while_its_slip_is_small() {
    for (speed, dt) in [(3.0, 0.05), (8.0, 0.05), (6.0, 0.005), (6.0, 0.2)] {
        let car = RaceCar { top_speed: speed, ..RaceCar::default() };
        let end =
            after(car, [0.0, 0.0, 0.0, speed, 0.0, 0.0], [1.0, 0.002], (dt, (4.0 / dt) as usize));
        let understeer = (1.0 / car.stiffness[0] - 1.0 / car.stiffness[1]) / (car.friction * 9.81);
        let exact = 0.002 * speed / (car.axles[0] + car.axles[1] + understeer * speed * speed);
        assert_close("the turn rate", end[5], exact, 1e-3 * exact);
    }
}

#[test]
fn a_race_car_keeps_within_its_grip_and_its_top_speed_and_stays_stopped() {
    let car = RaceCar::default();
    assert_close("the top speed", after(car, [0.0; 6], [9.0, 0.0], (0.05, 100))[3], 8.0, 1e-9);
    assert_eq!(after(car, [0.0; 6], [-5.0, 0.4], (0.05, 100)), [0.0; 6]);

    let mut plant =
        Simulator::new(&car.model(0.001), &[0.0, 0.0, 0.0, 8.0, 0.0, 0.0], 0.001).unwrap();
    let velocity =
        |x: &[f64]| [x[3] * x[2].cos() - x[4] * x[2].sin(), x[3] * x[2].sin() + x[4] * x[2].cos()];
    let mut most = 0f64;
    for _ in 0..600 {
        let (before, next) = (velocity(plant.state()), velocity(plant.step(&[0.0, 0.4]).unwrap()));
        most = most.max((next[0] - before[0]).hypot(next[1] - before[1]) / 0.001);
    }
    assert!((0.9..1.0).contains(&(most / (car.friction * 9.81))), "{most}");
}

#[test]
fn an_impossible_vehicle_or_step_is_refused() {
    let race = |car: RaceCar, dt| Simulator::new(&car.model(dt), &[0.0; 6], 0.05);
    for dt in [f64::NAN, 0.0, 26.0] {
        assert_fails(race(RaceCar::default(), dt), "a race car's dt");
    }
    assert_fails(race(RaceCar { inertia: 0.0, ..RaceCar::default() }, 0.05), "the car's inertia");
    let car = KinematicCar { wheelbase: 0.0 }.model(0.05);
    assert_fails(Simulator::new(&car, &[0.0; 3], 0.05), "the wheelbase");
}
