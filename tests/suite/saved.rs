//! Saved models.

use std::time::Duration;

use ciborium::Value;
use pathsum::dynamic::ControllerSettings;
use pathsum::{
    Activation, Backend, Controller, Diffusion, Expr, Grid, Input, Integrator, Iteration, Member,
    Model, Network, Outside, Parameter, Risk, Sampler, Sampling, SavedModel, Simulator, Spread,
    Temperature, Weights, limits,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::support::{assert_close, assert_fails};

on_every_backend!(a_loaded_controller_and_sampler_give_the_same_bits);

/// It was written in format 1 from [`controller`] and [`sampler`], and must never be written again.
const FORMAT_1: &[u8] = include_bytes!("../saved/format_1.pathsum");

fn network(scale: f32) -> Network<2, 1> {
    let layers = [
        (vec![scale, -0.3, 0.2, 0.9, 0.4, 0.1], vec![0.1, 0.0, -0.2]),
        (vec![0.5, -0.4, 0.3], vec![0.05]),
    ];
    Network::new("drag", &layers, Activation::Silu).unwrap()
}

fn hill(height: f32) -> Grid<2> {
    let grid =
        Grid::new("hill", [3, 2], vec![0.0, height, 0.5, 1.0, 0.25, 0.0], Outside::Value(3.0));
    grid.unwrap().resolution(2.0).origin([-3.0, -2.0]).yaw(0.1).half_precision().unwrap()
}

/// It has every part, every kind of data and every operation.
fn model() -> Model<2, 2> {
    let (mass, goal) = (Parameter::new("mass", 2.0), Input::new("goal", &[[1.0], [1.5]]));
    let wall = Grid::new("wall", [2], vec![0.0, f32::INFINITY], Outside::Edge)
        .unwrap()
        .nearest()
        .resolution(9.0);
    let odd = |x: Expr| {
        let smooth = x.sin() * x.cos() + x.tanh() - x.atan()
            + (x.abs() + 1.0).ln().sqrt()
            + (-x).exp().min(2.0);
        smooth
            + x.floor()
            + x.round_ties_even()
            + (x.is_finite() & x.le(0.3) | x.eq(1.0)).select(1.0, x.max(0.0))
    };
    Model::continuous(
        |[x, v], [push, brake], _| [v, (push - brake) / mass.get() - network(0.7).apply([x, v])[0]],
        Integrator::Rk4(2),
    )
    .cost(|[x, v], [push, _], t| {
        [("hill", hill(2.0).at([x, v])), ("odd", 0.01 * odd(x + t) * push)]
    })
    .arrival_cost(|[x, _], _| (x - goal.get()[0]).square() + wall.at([x]))
    .terminal(|[x, v]| hill(2.0).at([v, x]))
    .change_cost(|[push, _]| 0.1 * push.square())
    .constraints(|[_, v], _| [("speed", 3.0 - v.abs())])
    .step_constraints(|[from, _], [to, _], _| (to - from).lt(1.0))
    .ends_when(|[x, _], _| x.gt(5.0))
    .prior_mean(|[_, v], _| [-0.1 * v, 0.0.into()])
}

fn controller(backend: Backend) -> Controller {
    let member =
        Member::default().parameter("mass", [2.5]).input("goal", &[[0.9]]).offset([0.1, 0.0]);
    let mut controller =
        (Controller::builder(&model()).dt(0.1).horizon(12).period(0.05).samples(200).rounds(2))
            .bounds([-1.0..=1.0, 0.0..=f64::INFINITY])
            .rate_limits([-9.0..=9.0, -5.0..=5.0])
            .noise([[0.5, 0.0], [0.1, 0.3]])
            .projection(|[push, brake], _| [push, brake.min(2.0)])
            .fallback(|[_, v], _| [-v, v.abs()])
            .delays([0.1, 0.0])
            .sampling(Sampling::correlated(0.4).antithetic(true).anneal(0.7))
            .ensemble(&[Member::default(), member.weight(2.0)], Risk::Cvar(0.5))
            .candidates(1)
            .control_cost(0.01)
            .escapes(true)
            .backend(backend)
            .seed(11)
            .build()
            .unwrap();
    controller.set_weights(Weights::Tsallis(0.8)).unwrap();
    controller.set_temperature(Temperature::Information(2.0)).unwrap();
    controller.set_bounds(&[-2.0..=2.0, 0.0..=3.0]).unwrap();
    change(&mut controller.data());
    controller
}

fn change(data: &mut pathsum::Data) {
    data.set_parameter("mass", [1.5]).unwrap();
    data.set_input("goal", &[[0.5], [0.7], [2.0]]).unwrap();
    data.set_network(&network(-0.2)).unwrap();
    data.set_grid(&hill(4.0)).unwrap();
    data.patch_grid("hill", [1, 1], [1, 1], &[0.75]).unwrap();
}

fn sampler(backend: Backend) -> Sampler {
    let builder =
        Sampler::builder(&model()).sigma([0.3, 0.1]).alpha(2.0).dt(0.1).steps(8).time(0.3).seed(4);
    let builder =
        builder.proposal_feedback(|[x, _], _| [-0.2 * x, 0.0.into()]).proposal_sigma([0.32, 0.1]);
    let builder =
        builder.observe_end("end", |[x, _]| x).observe_steps("push", |_, [push, _], _| push);
    let mut sampler = builder.bounds([-4.0..=4.0, -4.0..=4.0]).backend(backend).build().unwrap();
    change(&mut sampler.data());
    sampler.iterate(Iteration::PosteriorBecomesPrior, &[0.0; 2], 500).unwrap();
    sampler
}

fn both(backend: &Backend) -> SavedModel {
    let mut saved = SavedModel::from(&controller(backend.clone()));
    saved.sampler = Some(sampler(backend.clone()).settings());
    saved
}

fn a_loaded_controller_and_sampler_give_the_same_bits(backend: Backend) {
    let bytes = both(&backend).to_bytes().unwrap();
    let saved = SavedModel::from_bytes(&bytes).unwrap();
    assert_eq!(saved.to_bytes().unwrap(), bytes);
    let (mut first, mut second) =
        (controller(backend.clone()), saved.controller(backend.clone()).unwrap());
    for _ in 0..3 {
        assert_eq!(first.step(&[0.2, 0.1]).unwrap(), second.step(&[0.2, 0.1]).unwrap());
        for own in [&mut first, &mut second] {
            own.data().set_network(&network(0.1)).unwrap();
        }
    }
    let estimate = |mut sampler: Sampler| sampler.estimate(&[0.2, 0.1], 300).unwrap();
    assert_eq!(estimate(sampler(backend.clone())), estimate(saved.sampler(backend).unwrap()));
}

#[test]
fn a_sampler_alone_is_saved_with_its_data_as_it_is_now() {
    let saved = SavedModel::from(&sampler(Backend::Cpu));
    assert_eq!(saved.sampler(Backend::Cpu).unwrap().data().parameter("mass").unwrap(), [1.5]);
}

#[test]
fn a_file_of_format_1_opens_whole() {
    let saved = SavedModel::from_bytes(FORMAT_1).unwrap();
    let (mut old, mut new) =
        (saved.controller(Backend::Reference).unwrap(), controller(Backend::Reference));
    assert_eq!(old.step(&[0.2, 0.1]).unwrap(), new.step(&[0.2, 0.1]).unwrap());
    let log_z = |mut sampler: Sampler| sampler.estimate(&[0.2, 0.1], 300).unwrap().log_z;
    // The proposal mean is the result of an iteration, so it is the file's own.
    let mean = saved.sampler.as_ref().unwrap().proposal_mean.clone().unwrap();
    assert!(mean.len() == 8 && mean.iter().all(|row| row[0] != 0.0));
    let mut built = sampler(Backend::Reference);
    built.set_proposal_mean(&mean).unwrap();
    assert_close("log Z", log_z(saved.sampler(Backend::Reference).unwrap()), log_z(built), 1e-12);
}

#[test]
fn other_files_of_format_1_open_whole() {
    let open = |bytes: &[u8]| SavedModel::from_bytes(bytes).unwrap();
    let drifting = open(include_bytes!("../saved/format_1_diffusion.pathsum"));
    let settings = drifting.controller.as_ref().unwrap();
    assert_eq!(
        (settings.sampling, settings.deadline),
        (Sampling::default(), Some(Duration::from_millis(500)))
    );
    assert_eq!((&settings.tube, &settings.tube_gain), (&Some(vec![0.5]), &Some(vec![-1.0])));
    let discrete = open(include_bytes!("../saved/format_1_discrete.pathsum"));
    assert_eq!(discrete.controller.as_ref().unwrap().sampling, Sampling::white());
    // The first is dx/dt = -x + 2u, and the second x <- x + 3u.
    for (saved, next) in [(drifting, 1.5), (discrete, 4.0)] {
        assert_eq!(
            Simulator::of_system(&saved.system, &[1.0], 0.5).unwrap().step(&[1.0]).unwrap(),
            [next]
        );
    }
}

/// The entry of a CBOR map under some keys.
fn entry<'a>(contents: &'a mut Value, keys: &[&str]) -> &'a mut Value {
    keys.iter().fold(contents, |value, &key| {
        let mut pairs = value.as_map_mut().unwrap().iter_mut();
        &mut pairs.find(|(name, _)| name.as_text() == Some(key)).unwrap().1
    })
}

/// The controller's settings from a file in which one of them is stored as this JSON.
fn with_setting(name: &str, json: &str) -> pathsum::Result<ControllerSettings> {
    let mut contents = contents(FORMAT_1);
    *entry(&mut contents, &["controller", name]) = serde_json::from_str(json).unwrap();
    Ok(load(&contents)?.controller.unwrap())
}

#[test]
fn each_stored_name_keeps_its_meaning() {
    let methods = [
        (r#""Exponential""#, Weights::Exponential),
        (r#"{"Tsallis": 0.5}"#, Weights::Tsallis(0.5)),
        (r#"{"Elite": 7}"#, Weights::Elite(7)),
        (r#""Best""#, Weights::Best),
    ];
    for (json, weights) in methods {
        assert_eq!(with_setting("weights", json).unwrap().weights, weights);
    }
    let temperatures = [
        (r#""Auto""#, Temperature::Auto),
        (r#"{"Fixed": 2.0}"#, Temperature::Fixed(2.0)),
        (r#"{"Ess": 9.0}"#, Temperature::Ess(9.0)),
    ];
    for (json, temperature) in temperatures {
        assert_eq!(with_setting("temperature", json).unwrap().temperature, temperature);
    }
    let risks = [
        (r#"[[], "Mean"]"#, Risk::Mean),
        (r#"[[], "Worst"]"#, Risk::Worst),
        (r#"[[], {"FreeEnergy": 1.0}]"#, Risk::FreeEnergy(1.0)),
    ];
    for (json, risk) in risks {
        assert_eq!(with_setting("ensemble", json).unwrap().ensemble.unwrap().1, risk);
    }
    let noises = [
        (r#"{"Scalar": 1.0}"#, Spread::Scalar(1.0)),
        (r#"{"Diagonal": [1.0, 2.0]}"#, Spread::Diagonal(vec![1.0, 2.0])),
    ];
    for (json, noise) in noises {
        assert_eq!(with_setting("noise", json).unwrap().noise, Some(noise));
    }
    assert_fails(with_setting("weights", r#""Annealing""#), "no method named \"Annealing\"");
    assert_fails(with_setting("samples", "-3"), "samples must be a whole number");
}

#[test]
fn a_missing_setting_has_its_default_and_an_unknown_one_is_refused() {
    let mut contents = contents(FORMAT_1);
    let settings = entry(&mut contents, &["controller"]).as_map_mut().unwrap();
    settings.retain(|(name, _)| name.as_text() != Some("samples"));
    assert_eq!(load(&contents).unwrap().controller.unwrap().samples, 1024);
    entry(&mut contents, &["controller"]).as_map_mut().unwrap().push(("haste".into(), 2.into()));
    assert_fails(load(&contents), "newer pathsum: there is no setting named \"haste\"");
}

#[test]
fn a_file_of_format_2_is_written_again_as_it_was() {
    /// The order of a map's keys means nothing.
    fn sort_keys(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(sort_keys),
            Value::Map(pairs) => {
                pairs.sort_by(|a, b| a.0.as_text().cmp(&b.0.as_text()));
                pairs.iter_mut().for_each(|(_, value)| sort_keys(value));
            }
            _ => {}
        }
    }
    let stored = include_bytes!("../saved/format_2.pathsum");
    let again = SavedModel::from_bytes(stored).unwrap().to_bytes().unwrap();
    let [mut stored, mut again] = [&stored[..], &again].map(contents);
    sort_keys(&mut stored);
    sort_keys(&mut again);
    assert_eq!(again, stored);
}

/// It has all that format 2 added.
fn fleet() -> Controller {
    let (goal, lane) = (Parameter::new("goal", 1.0), Input::new("lane", &[[0.0]]));
    let model = Model::new(|[x], [u], _| [x + 0.1 * u])
        .cost(|[x], _, t| (x - goal.get() - lane.get()[0] - t).square())
        .dt(0.1);
    let builder = Controller::builder(&model).dt(0.1).horizon(6).bounds([-9.0..=9.0]).samples(8);
    let builder = builder.rate_limits([-20.0..=20.0]).instances(2).candidates(1);
    let mut fleet = builder.backend(Backend::Reference).build().unwrap();
    fleet.set_time(0.5).unwrap();
    fleet.set_candidate(0, &[[2.0], [4.0], [3.0]]).unwrap();
    let mut second = fleet.instance(1).unwrap();
    second.set_parameter("goal", [-3.0]).unwrap();
    second.set_input("lane", &[[0.1], [0.2]]).unwrap();
    second.set_plan(&[[-5.0], [-6.0]]).unwrap();
    second.set_previous_control(&[-4.0]).unwrap();
    fleet
}

#[test]
fn all_that_a_controller_was_given_is_saved() {
    let stored = include_bytes!("../saved/format_2.pathsum");
    for bytes in [&SavedModel::from(&fleet()).to_bytes().unwrap()[..], stored] {
        let saved = SavedModel::from_bytes(bytes).unwrap();
        assert_eq!(saved.system.dt, Some(0.1));
        let mut loaded = saved.controller(Backend::Reference).unwrap();
        assert_eq!(loaded.step_many(&[[0.0]; 2], None), fleet().step_many(&[[0.0]; 2], None));
    }
}

#[test]
fn the_defaults_in_a_file_of_format_1_are_still_defaults() {
    let saved = SavedModel::from_bytes(include_bytes!("../saved/format_1_discrete.pathsum"));
    assert_eq!(saved.unwrap().controller.unwrap().escapes, None);
}

#[test]
fn the_other_motions_and_settings_come_back() {
    let drifting =
        Diffusion::new(|[x], _| [-x], |[x], _| [[1.0 + x * x]]).integrator(Integrator::Euler(3));
    let builder = Controller::builder(&drifting.cost(|[x], _| x * x)).dt(0.1).horizon(5).noise(0.4);
    let mut first =
        builder.clone().tube([0.5]).tube_gain([[-1.0]]).weights(Weights::Elite(9)).build().unwrap();
    let reload = |own: &Controller| {
        SavedModel::from_bytes(&SavedModel::from(own).to_bytes().unwrap()).unwrap()
    };
    assert_eq!(reload(&first).controller(Backend::Auto).unwrap().step(&[1.0]), first.step(&[1.0]));
    assert_fails(reload(&first).sampler(Backend::Auto), "without a sampler's settings");

    let deadline = Duration::from_micros(1500);
    assert_eq!(
        reload(&builder.deadline(deadline).build().unwrap()).controller.unwrap().deadline,
        Some(deadline)
    );
}

#[test]
fn saving_replaces_a_file_whole_or_not_at_all() {
    let (folder, mut saved) = (tempfile::tempdir().unwrap(), both(&Backend::Cpu));
    let file = folder.path().join("robot.pathsum");
    std::fs::write(&file, "old").unwrap();
    saved.save(&file).unwrap();
    saved.system.states = 3;
    assert_fails(saved.save(&file), "must have 3 entries");
    assert_eq!(SavedModel::load(&file).unwrap().system.states, 2);
    assert_fails(both(&Backend::Cpu).save(folder.path().join("no/such")), "no/such");
    assert_fails(SavedModel::load(folder.path().join("missing")), "missing");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_damaged_oversized_or_newer_file_says_so() {
    let changed = |at: usize, byte: u8| {
        let mut bytes = FORMAT_1.to_vec();
        bytes[at] ^= byte;
        SavedModel::from_bytes(&bytes)
    };
    assert_fails(changed(0, 1), "not a saved pathsum model");
    assert_fails(changed(8, 2), "format 3 by a newer pathsum");
    assert_fails(changed(18, 1), "above the limit");
    assert_fails(SavedModel::from_bytes(&[FORMAT_1, b"\n"].concat()), "past its end");
    for at in 8..FORMAT_1.len() {
        assert!(changed(at, 1 << (at % 8)).is_err());
        assert_fails(SavedModel::from_bytes(&FORMAT_1[..at]), "cut short");
    }
}

#[test]
fn a_long_file_is_refused_before_it_is_read() {
    let (file, most) = (tempfile::NamedTempFile::new().unwrap(), limits::MODEL_BYTES as u64);
    for (claim, words) in [(most + 1, "above the limit"), (most, "past its end")] {
        std::fs::write(&file, [&FORMAT_1[..12], &claim.to_le_bytes(), &[0; 4]].concat()).unwrap();
        file.as_file().set_len(24 + most + 1).unwrap();
        assert_fails(SavedModel::load(&file), words);
    }
}

fn contents(file: &[u8]) -> Value {
    ciborium::from_reader(&file[24..]).unwrap()
}

/// Loads any contents, under a right checksum.
fn load(contents: &Value) -> pathsum::Result<SavedModel> {
    let mut body = vec![];
    ciborium::into_writer(contents, &mut body).unwrap();
    let (length, sum) = ((body.len() as u64).to_le_bytes(), crc32fast::hash(&body).to_le_bytes());
    SavedModel::from_bytes(&[&FORMAT_1[..12], &length, &sum, &body].concat())
}

/// Loads a file in which the list under some keys is `count` copies of its first item.
fn with_copies(file: &[u8], keys: &[&str], count: usize) -> pathsum::Result<SavedModel> {
    let mut contents = contents(file);
    let list = entry(&mut contents, keys);
    *list = vec![list.as_array().unwrap()[0].clone(); count].into();
    load(&contents)
}

#[test]
fn a_file_has_limits_on_its_operations_and_its_data() {
    let nodes = with_copies(FORMAT_1, &["parts", "cost", "nodes"], limits::NODES + 2);
    assert_fails(nodes, "the number of operations");
    assert_fails(with_copies(FORMAT_1, &["data"], limits::MODEL_DATA + 1), "named data is 8193");

    // Each observed quantity has its own copy of the rows.
    let rows = Input::new("rows", &vec![[0.0]; limits::OBSERVED_DATA / 256]);
    let sampler = crate::support::probe(Backend::Reference, |[x]| x + rows.get()[0]);
    let file = SavedModel::from(&sampler).to_bytes().unwrap();
    assert_fails(
        with_copies(&file, &["observations"], 257),
        "the data that observed quantities read",
    );
}

/// Every integer, float and flag in some CBOR.
fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Map(pairs) => pairs.iter_mut().flat_map(|(_, value)| leaves(value)).collect(),
        Value::Integer(_) | Value::Float(_) | Value::Bool(_) => vec![value],
        _ => vec![],
    }
}

#[test]
fn a_wrong_file_with_a_right_checksum_is_refused_or_runs() {
    let original = contents(FORMAT_1);
    let (mut random, mut refused) = (Xoshiro256PlusPlus::seed_from_u64(0), 0);
    for _ in 0..1500 {
        let mut contents = original.clone();
        let mut leaves = leaves(&mut contents);
        let (leaf, pick) =
            (leaves.swap_remove(random.random_range(0..leaves.len())), random.random_range(0..5));
        *leaf = match leaf {
            Value::Integer(_) => [0u64, 1, 2, 7, 1 << 62][pick].into(),
            Value::Float(_) => [0.0, -1.0, 1e300, f64::INFINITY, f64::NAN][pick].into(),
            _ => (leaf.as_bool() == Some(false)).into(),
        };
        let outcome = load(&contents).and_then(|mut saved| {
            // As many rounds as that would be a true wish, and a long wait.
            saved.controller.iter_mut().for_each(|settings| settings.rounds = Some(1));
            saved.sampler(Backend::Cpu)?.estimate(&[0.2, 0.1], 10)?;
            Ok(saved.controller(Backend::Cpu)?.step(&[0.2, 0.1])?.control.clone())
        });
        refused += usize::from(outcome.is_err());
        assert!(outcome.unwrap_or_default().iter().all(|control| control.is_finite()));
    }
    assert!((300..1200).contains(&refused), "{refused}");
}
