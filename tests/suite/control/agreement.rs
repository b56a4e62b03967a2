//! Every method gives the reference's command, on the GPU and at every vector level.

use pathsum::{
    Backend, ControllerBuilder, Grid, Member, Outside, Parameter, Risk, Sampling, Temperature,
    Weights,
};

use super::{distance, robot, wheels};
use crate::support::{assert_close, f32_backends};

#[test]
fn every_method_agrees_with_the_reference() {
    // The map is far from the origin, as maps in UTM coordinates are.
    let (far, pull) = (1e6, Parameter::new("pull", 1.0));
    let cells = (0..400).map(|i| (i as f32 * 0.7).sin()).collect();
    let map = Grid::new("map", [20, 20], cells, Outside::Edge)
        .unwrap()
        .resolution(0.5)
        .origin([far - 5.0, -5.0]);
    let model = wheels()
        .arrival_cost(|state @ [x, y, _], _| {
            0.1 * map.at([x, y]) + pull.get() * distance(state, [far + 2.0, 1.0])
        })
        .change_cost(|[dv, dw]| 0.1 * (dv * dv + dw * dw));
    let members = [0.5, 1.5]
        .map(|pull| Member::default().parameter("pull", [pull]).offset([0.0, pull / 10.0, 0.0]));
    let base = || {
        robot(&model, Backend::Reference)
            .horizon(20)
            .samples(333)
            .temperature(Temperature::Ess(60.0))
    };
    let correlated =
        Sampling::correlated(0.3).on_rate(true).heavy_tails(0.5).antithetic(true).adapt(0.3);
    let limited = base().rate_limits([-2.0..=1.0, -4.0..=4.0]).delays([0.07, 0.1]);
    let builders: [ControllerBuilder<3, 2>; 6] = [
        base(),
        base().delays([0.27, 0.6]),
        base()
            .sampling(correlated.anneal(0.7))
            .rounds(2)
            .weights(Weights::Tsallis(0.7))
            .candidates(1),
        base()
            .sampling(Sampling::white().low_discrepancy(true))
            .noise([[0.2, 0.0], [0.1, 0.3]])
            .control_cost(0.01),
        limited.projection(|[v, w], _| [v, w].map(|u| u / (2.0 * v).hypot(w).max(1.0))),
        base()
            .ensemble(&members, Risk::FreeEnergy(-0.5))
            .temperature(Temperature::Information(1.0)),
    ];
    for (number, builder) in builders.into_iter().enumerate() {
        let second_plan = |backend| {
            let mut controller = builder.clone().backend(backend).build().unwrap();
            controller.step(&[far, 0.0, 0.0]).unwrap();
            controller.step(&[far, 0.0, 0.1]).unwrap().plan.concat()
        };
        let expected = second_plan(Backend::Reference);
        assert!(expected.iter().any(|u| u.abs() > 0.05));
        for backend in f32_backends() {
            // Costs near 40 are rounded by 10⁻⁵, against temperatures of 0.1 or more.
            for (found, &expected) in second_plan(backend.clone()).into_iter().zip(&expected) {
                assert_close(&format!("method {number} on {backend:?}"), found, expected, 2e-4);
            }
        }
    }
}

#[test]
fn threads_change_no_bit() {
    let run = |threads| {
        let backend = Backend::CpuWith(pathsum::CpuOptions::default().threads(threads));
        let builder = robot(&super::heading_for([2.0, 1.0]), backend)
            .sampling(Sampling::white())
            .samples(9000);
        builder.rounds(2).build().unwrap().step(&[0.0; 3]).unwrap().clone()
    };
    assert_eq!(run(1), run(8));
}
