//! Ensembles.

use pathsum::{Backend, Controller, Input, Member, Model, Parameter, Risk, Simulator, Status};

use super::{drive, one_step};
use crate::support::assert_close;

on_every_backend!(each_risk_scores_as_its_formula, only_an_optimist_ignores_a_member_that_fails);

/// A model whose cost is the sum of a parameter, an input and the start.
fn priced() -> Model<1, 1> {
    let (price, toll) = (Parameter::new("price", 0.0), Input::new("toll", &[[0.0]]));
    Model::new(|[x], [_], _| [x])
        .cost(|[x], _, _| x + price.get() + toll.get()[0])
        .constraints(|[x], _| 100.0 - x)
}

fn each_risk_scores_as_its_formula(backend: Backend) {
    let members = [
        Member::default().parameter("price", [4.0]).weight(2.0),
        Member::default().input("toll", &[[1.0]]).weight(5.0),
        Member::default().offset([9.0]),
        Member::default().parameter("price", [4.0]).weight(2.0),
    ];
    let free_energy = |beta: f64| {
        let terms = [(0.5, 1.0), (0.4, 4.0), (0.1, 9.0)]
            .map(|(share, cost): (f64, f64)| share * (-beta * cost).exp());
        (Risk::FreeEnergy(beta), -terms.iter().sum::<f64>().ln() / beta)
    };
    let mut controller = one_step(&priced(), backend).samples(70).build().unwrap();
    let limits =
        [(Risk::FreeEnergy(f64::INFINITY), 1.0), (Risk::FreeEnergy(f64::NEG_INFINITY), 9.0)];
    let others =
        [(Risk::Mean, 3.0), (Risk::Worst, 9.0), (Risk::Cvar(0.25), 6.0), (Risk::Cvar(1.0), 3.0)];
    for (risk, exact) in [-20.0, -0.7, -0.003, -1e-6, 0.002, 0.7]
        .map(free_energy)
        .into_iter()
        .chain(limits)
        .chain(others)
    {
        controller.set_ensemble(&members, risk).unwrap();
        let command = controller.step(&[0.0]).unwrap();
        assert_close(&format!("{risk:?} on the host"), command.cost, exact, 1e-9);
        // A shader's logarithm may be off by 2⁻²¹, and is divided by β only above 0.02/spread.
        assert_close(
            &format!("{risk:?}"),
            command.search.free_energy.unwrap(),
            exact,
            8.0 * 2.4e-5,
        );
    }
}

fn only_an_optimist_ignores_a_member_that_fails(backend: Backend) {
    let members = [Member::default(), Member::default().offset([200.0])];
    let mut controller = one_step(&priced(), backend).samples(70).build().unwrap();
    for risk in [Risk::Mean, Risk::Worst, Risk::Cvar(0.9), Risk::FreeEnergy(-1.0)] {
        controller.set_ensemble(&members, risk).unwrap();
        assert_eq!(controller.step(&[0.0]).unwrap().status, Status::Infeasible);
    }
    controller.set_ensemble(&members, Risk::FreeEnergy(2.0)).unwrap();
    let command = controller.step(&[0.0]).unwrap();
    assert_eq!(command.status, Status::Ok);
    assert_close("the risk", command.search.free_energy.unwrap(), 2f64.ln() / 2.0, 1e-6);
}

/// A puck that hurries round a post to a goal just short of a wall. Friction limits its push.
fn puck() -> Model<4, 2> {
    let (mass, friction) = (Parameter::new("mass", 1.0), Parameter::new("friction", 1.0));
    let rates = |[_, _, vx, vy]: [_; 4], [fx, fy]: [pathsum::Expr; 2], _| {
        let grip =
            (3.0 * friction.get() / (fx.hypot(fy) / mass.get()).max(1e-6)).min(1.0) / mass.get();
        [vx, vy, grip * fx, grip * fy]
    };
    Model::continuous(rates, pathsum::Integrator::Euler(1))
        .arrival_cost(|[x, y, ..], _| (x - 4.0).hypot(y))
        .constraints(|[x, y, ..], _| [("wall", 4.2 - x), ("post", (x - 2.0).hypot(y - 0.1) - 0.5)])
}

#[test]
fn a_cautious_ensemble_breaks_constraints_less_often() {
    let errors = [("mass", 0.7), ("mass", 1.3), ("friction", 0.7), ("friction", 1.3)];
    let members = errors.map(|(name, value)| Member::default().parameter(name, [value]));
    let builder =
        Controller::builder(&puck()).dt(0.05).horizon(30).bounds([-3.0..=3.0, -3.0..=3.0]);
    let builder = builder
        .fallback(|[_, _, vx, vy], _| [-10.0 * vx, -10.0 * vy])
        .escapes(true)
        .backend(Backend::Cpu);
    let failures = |builder: pathsum::ControllerBuilder<4, 2>| {
        let fails = |seed: u64| {
            let ((name, value), mut plant) =
                (errors[seed as usize % 4], Simulator::new(&puck(), &[0.0; 4], 0.05).unwrap());
            plant.data().set_parameter(name, [value]).unwrap();
            drive(&mut builder.clone().seed(seed).build().unwrap(), &mut plant, 160);
            assert!((plant.state()[0] - 4.0).hypot(plant.state()[1]) < 0.3, "{:?}", plant.state());
            plant.breaches() > 0
        };
        (0..40).filter(|&seed| fails(seed)).count()
    };
    let (nominal, cautious) =
        (failures(builder.clone()), failures(builder.ensemble(&members, Risk::Cvar(0.5))));
    println!("runs of 40 that break a constraint: {nominal} nominal, {cautious} cautious");
    assert!(2 * cautious < nominal, "{cautious} against {nominal}");
}

#[test]
fn the_model_and_every_member_count_toward_violations() {
    let model = Model::new(|[x], [u], _| [x + 0.1 * u]).constraints(|[x], _| x.abs() - 0.2);
    let builder = one_step(&model, Backend::Cpu).bounds([-1.0..=1.0]);
    let either_side = [-0.5, 0.5].map(|offset| Member::default().offset([offset]));
    let mut controller = builder.ensemble(&either_side, Risk::Worst).escapes(true).build().unwrap();
    assert_eq!(controller.step(&[0.0]).unwrap().status, Status::Infeasible);
    let command = controller.step(&[0.52]).unwrap();
    assert!(command.violations[0].1 > 0.0 && command.control[0] > 0.5, "{command:?}");
}
