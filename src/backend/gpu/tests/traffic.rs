//! Tests that count what a thread asks of its device.

use super::spy::{self, Event};

use crate::tasks::TASKS;
use crate::{Backend, Temperature, Weights};

#[test]
fn a_default_cycle_is_one_submission_and_settings_compile_nothing() {
    for task in TASKS {
        let (mut controller, _) = task.set_up(Backend::Gpu, 0).unwrap();
        let rates = vec![-50.0..=50.0; task.bounds.len()];
        controller.set_rate_limits(&rates).unwrap();
        controller.step(task.start).unwrap();
        let counts = || [Event::Submission, Event::ShaderBuild].map(|event| spy::count(event, 0));
        let before = counts();
        controller.step(task.start).unwrap();

        controller.set_bounds(&vec![-0.2..=0.2; rates.len()]).unwrap();
        controller.set_rate_limits(&rates).unwrap();
        controller.set_noise(0.1).unwrap();
        controller.set_temperature(Temperature::Information(2.0)).unwrap();
        controller.set_weights(Weights::Tsallis(0.5)).unwrap();
        controller.set_samples(5000).unwrap();
        controller.reset();
        controller.step(task.start).unwrap();
        assert_eq!(counts(), [before[0] + 2, before[1]], "{}", task.name);
    }
}

#[cfg(feature = "world")]
#[test]
fn a_map_is_sent_once_and_then_only_the_rows_of_a_patch() {
    use crate::world::{DifferentialDrive, DistanceField, Map, Vehicle};

    let field = |side| {
        let map = Map::new([side; 2], 0.05, [0.0; 3], vec![0; side * side]).unwrap();
        DistanceField::new("walls", &map).unwrap()
    };
    let (small, mut large) = (field(200), field(2000));
    let model = DifferentialDrive.model(0.05).arrival_cost(|[x, y, _], _| -small.at([x, y]));
    let builder = crate::Controller::builder(&model).dt(0.05).horizon(5).noise(0.2);
    let mut controller = builder.backend(Backend::Gpu).build().unwrap();
    let bytes_of_cycle = |controller: &mut crate::Controller| {
        spy::during(Event::GridByte, || _ = controller.step(&[5.0, 5.0, 0.0]).unwrap())
    };
    assert!(bytes_of_cycle(&mut controller) >= 4 * 200 * 200);
    let pipelines = spy::count(Event::ShaderBuild, 0);
    large.send(&mut controller.data()).unwrap();
    assert!(bytes_of_cycle(&mut controller) >= 4 * 2000 * 2000);
    large.send(&mut controller.data()).unwrap();
    assert_eq!(bytes_of_cycle(&mut controller), 0);

    // The patch changes distances within the reach of 60 cells. A row has a border of 32 on each
    // side.
    large.patch(&mut controller.data(), [900, 900], [2, 2], &[100; 4]).unwrap();
    assert!((1..=4 * 2064 * 122).contains(&bytes_of_cycle(&mut controller)));
    assert_eq!(spy::count(Event::ShaderBuild, 0), pipelines);
}
