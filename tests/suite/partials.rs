//! Estimates in parts, and stopping long work.

use pathsum::{
    Activation, Backend, Error, Grid, Model, Network, Outside, Partial, Sampler, interruptible,
};

use crate::support::{assert_close, assert_fails, one_step, particle, particle_sampler};

on_every_backend!(
    any_ranges_merge_into_the_whole_estimate,
    the_tail_holds_the_heaviest_live_path_of_each_class,
    long_work_stops_when_asked
);

fn any_ranges_merge_into_the_whole_estimate(backend: Backend) {
    let builder = particle_sampler(backend).observe_steps("x", |[x], _, _| x).seed(3);
    let (mut sampler, starts) = (builder.clone().build().unwrap(), [[1.0], [-2.0], [0.5]]);
    let part = |paths| -> Partial {
        let part =
            builder.clone().build().unwrap().partials(&starts[1..], 1, paths).unwrap().remove(1);
        serde_json::from_str(&serde_json::to_string(&part).unwrap()).unwrap()
    };
    let mut merged = part(5001..20_000);
    for paths in [0..1, 130..5001, 1..130] {
        merged.merge(&part(paths)).unwrap();
    }
    assert_fails(merged.merge(&part(19_999..20_001)), "overlap");
    assert_fails(
        merged.merge(&sampler.partial(&[0.5], 20_000..20_001).unwrap()),
        "one sampler, round and start",
    );
    assert_fails(sampler.partial(&[0.5], 5..5), "not empty");

    let mut noisier = builder.clone().sigma(2.0).build().unwrap();
    assert_fails(
        merged.merge(&noisier.partials(&starts[2..], 2, 20_000..20_001).unwrap()[0]),
        "one sampler",
    );

    let found = sampler.finish(&merged).unwrap();
    let whole = sampler.estimate_many(&starts, 20_000).unwrap().remove(2).unwrap();
    assert_eq!(found.samples, 20_000);
    // The paths are the same, and only the order of the f32 sums differs.
    for (what, found, whole) in [
        ("log Z", found.log_z, whole.log_z),
        ("the control", found.plan[4][0], whole.plan[4][0]),
        ("its error", found.control_error[0], whole.control_error[0]),
        (
            "the observed mean",
            found.means("x").unwrap()[3].value,
            whole.means("x").unwrap()[3].value,
        ),
    ] {
        assert_close(what, found, whole, 1e-6);
    }
    sampler.set_alpha(1.0).unwrap();
    assert_fails(sampler.finish(&merged), "other settings");
}

fn the_tail_holds_the_heaviest_live_path_of_each_class(backend: Backend) {
    // Some paths are dead, and some are invalid.
    let model = particle().terminal(|[x]| x.gt(1.5).select(f64::INFINITY, (x + 0.5).sqrt()));
    let mut sampler = one_step(&model, backend).build().unwrap();
    let scores = sampler.scores(&[1.0], 10_000).unwrap();
    sampler.reseed(0, 0);
    for edges in [[0, 1, 30], [7, 70, 333], [3, 4099, 10_000]] {
        let mut part = sampler.partial(&[1.0], edges[1]..edges[2]).unwrap();
        part.merge(&sampler.partial(&[1.0], edges[0]..edges[1]).unwrap()).unwrap();
        let stored = serde_json::to_value(&part).unwrap();
        let mut expected = [f64::from(f32::MIN); 64];
        for path in edges[0]..edges[2] {
            let own = scores[path].log_weight + stored["baseline"].as_f64().unwrap();
            expected[path % 64] = expected[path % 64].max(own);
        }
        for (class, expected) in expected.into_iter().enumerate() {
            assert_close("a maximum", stored["tail"][class].as_f64().unwrap(), expected, 1e-6);
        }
    }
}

#[test]
fn parts_over_other_grids_or_weights_do_not_merge() {
    let part = |cell: f32, weight: f32, paths| {
        let grid = Grid::new("hill", [2], vec![0.0, cell], Outside::Edge).unwrap();
        let layers = [(vec![weight], vec![0.0])];
        let network = Network::<1, 1>::new("drag", &layers, Activation::Tanh).unwrap();
        let model =
            Model::new(|[x], [u], _| [network.apply([x])[0] + u]).arrival_cost(|x, _| grid.at(x));
        let builder = Sampler::builder(&model).sigma(1.0).alpha(1.0).dt(0.1).steps(2);
        builder.backend(Backend::Cpu).build().unwrap().partial(&[0.5], paths).unwrap()
    };
    let mut first = part(1.0, 1.0, 0..10);
    assert_fails(first.merge(&part(2.0, 1.0, 10..20)), "one sampler");
    assert_fails(first.merge(&part(1.0, 2.0, 10..20)), "one sampler");
    first.merge(&part(1.0, 1.0, 10..20)).unwrap();
    assert_eq!(first.samples(), 20);
}

fn long_work_stops_when_asked(backend: Backend) {
    let mut sampler = particle_sampler(backend).build().unwrap();
    let before = sampler.estimate(&[1.0], 1000).unwrap();
    let outcome = interruptible(|| true, || sampler.estimate(&[1.0], 4_000_000_000));
    assert_eq!(outcome, Err(Error::Interrupted));
    sampler.reseed(0, 0);
    assert_eq!(interruptible(|| false, || sampler.estimate(&[1.0], 1000)), Ok(before));
}
