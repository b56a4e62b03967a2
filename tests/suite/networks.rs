//! Dense networks: values, slopes, files and swaps.

use pathsum::{Activation, Backend, Expr, Model, Network};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::support::{assert_close, one_step, probe, read};

on_every_backend!(
    values_and_slopes_are_right,
    each_path_has_its_own_activations,
    a_recurrent_network_runs_past_the_loop_limit,
    weights_are_swapped_between_runs
);

type Layers = Vec<(Vec<f32>, Vec<f32>)>;

fn random_layers(seed: u64, widths: &[usize]) -> Layers {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut draw =
        |count, size: f32| (0..count).map(|_| random.random_range(-size..size)).collect();
    widths
        .windows(2)
        .map(|w| (draw(w[0] * w[1], 1.5 / (w[0] as f32).sqrt()), draw(w[1], 0.5)))
        .collect()
}

fn forward(layers: &Layers, activation: fn(f64) -> f64, inputs: &[f64]) -> Vec<f64> {
    layers.iter().enumerate().fold(inputs.to_vec(), |x, (index, (weights, bias))| {
        let sum = |(row, &bias): (&[f32], &f32)| {
            row.iter().zip(&x).map(|(&w, x)| f64::from(w) * x).sum::<f64>() + f64::from(bias)
        };
        weights
            .chunks(x.len())
            .zip(bias)
            .map(sum)
            .map(|y| if index + 1 < layers.len() { activation(y) } else { y })
            .collect()
    })
}

fn values_and_slopes_are_right(backend: Backend) {
    let functions: [fn(f64) -> f64; 4] =
        [f64::tanh, |x| x.max(0.0), |x| 1.0 / (1.0 + (-x).exp()), |x| x / (1.0 + (-x).exp())];
    let activations = [Activation::Tanh, Activation::Relu, Activation::Sigmoid, Activation::Silu];
    // The last is too large to unroll, or to hold as uniforms.
    let shapes: [&[usize]; 4] = [&[3, 9, 3], &[3, 6, 13, 3], &[3, 3], &[3, 130, 131, 3]];
    for (index, (activation, function)) in activations.into_iter().zip(functions).enumerate() {
        for widths in [shapes[index], &[3, 5, 3]] {
            let layers = random_layers(index as u64, widths);
            let network = Network::<3, 3>::new("net", &layers, activation).unwrap();
            // One input is the same on every path, and one output is unused.
            let model = Model::new(|x: [Expr; 2], [_], _| x).terminal(|[x, y]| {
                let [a, _, c] = network.apply([x, 0.25.into(), y]);
                a - 2.0 * c
            });
            let exact = |x: f64, y: f64| {
                forward(&layers, function, &[x, 0.25, y])
                    .iter()
                    .zip([1.0, 0.0, -2.0])
                    .map(|(y, w)| y * w)
                    .sum::<f64>()
            };
            let mut sampler = one_step(&model, backend.clone()).build().unwrap();
            for [x, y] in [[0.5, -1.25], [-3.0, 2.0]] {
                assert_close(
                    "a value",
                    sampler.estimate(&[x, y], 70).unwrap().cost.value,
                    exact(x, y),
                    1e-5,
                );
                let slope = (exact(x, y + 1e-6) - exact(x, y - 1e-6)) / 2e-6;
                assert_close(
                    "a slope",
                    -sampler.gradient(&[x, y], 1).unwrap().log_z[1],
                    slope,
                    1e-5,
                );
            }
        }
    }
}

/// On a GPU, the threads of a workgroup compute these layers together, for several paths at once.
fn each_path_has_its_own_activations(backend: Backend) {
    for widths in [&[2, 70, 33, 2][..], &[2, 130, 9, 257, 2], &[2, 1024, 2]] {
        let (large, small) = (random_layers(1, widths), random_layers(2, &[2, 3, 2]));
        let [first, second] = [("large", &large), ("small", &small)]
            .map(|(name, layers)| Network::<2, 2>::new(name, layers, Activation::Tanh).unwrap());
        // One network feeds another, and is used again after it.
        let model = Model::new(|_: [Expr; 2], u: [Expr; 2], _| u).terminal(|x| {
            let hidden = first.apply(x);
            let [a, b] = second.apply(hidden);
            first.apply([b, a])[0] + hidden[1]
        });
        let mut sampler = one_step(&model, backend.clone()).build().unwrap();
        for score in sampler.scores(&[0.0; 2], 75).unwrap() {
            let control = &sampler.replay(&[0.0; 2], score.id).unwrap().controls[0];
            let hidden = forward(&large, f64::tanh, control);
            let between = forward(&small, f64::tanh, &hidden);
            let exact = forward(&large, f64::tanh, &[between[1], between[0]])[0] + hidden[1];
            // Three networks in a row, each within the 10⁻⁵ that one is.
            assert_close("a path's cost", score.cost, exact, 3e-5);
        }
    }
}

/// 2,500 steps of over 30 loop passes are more than lavapipe allows one dispatch.
fn a_recurrent_network_runs_past_the_loop_limit(backend: Backend) {
    let layers = random_layers(7, &[2, 40, 128, 2]);
    let network = Network::<2, 2>::new("cell", &layers, Activation::Tanh).unwrap();
    let model =
        Model::new(|hidden, [_], _| network.apply(hidden).map(|h| 0.3 * h)).cost(|[h, _], _, _| h);
    let (mut hidden, mut cost) = (vec![1.0, -1.0], 0.0);
    for _ in 0..2500 {
        cost += hidden[0];
        hidden = forward(&layers, f64::tanh, &hidden).iter().map(|h| 0.3 * h).collect();
    }
    let e =
        one_step(&model, backend).steps(2500).build().unwrap().estimate(&[1.0, -1.0], 2).unwrap();
    assert_close("the cost", e.cost.value, cost, 1e-4 * cost.abs());
}

fn weights_are_swapped_between_runs(backend: Backend) {
    let network = |seed, widths: &[usize], activation| {
        Network::<1, 1>::new("net", &random_layers(seed, widths), activation).unwrap()
    };
    let first = network(0, &[1, 8, 1], Activation::Tanh);
    let mut probe = probe(backend, |x| first.apply(x)[0]);
    for seed in [0, 1, 2] {
        probe.data().set_network(&network(seed, &[1, 8, 1], Activation::Tanh)).unwrap();
        assert!(probe.data().set_network(&network(9, &[1, 9, 1], Activation::Tanh)).is_err());
        assert!(probe.data().set_network(&network(9, &[1, 8, 1], Activation::Relu)).is_err());
        let exact = forward(&random_layers(seed, &[1, 8, 1]), f64::tanh, &[0.5])[0];
        assert_close("the output", read(&mut probe, &[[0.5]])[0], exact, 1e-5);
    }
}

fn file(dtype: Dtype, tensors: &[(&str, &[usize], &[f32])]) -> Vec<u8> {
    let encode = |&value: &f32| match dtype {
        Dtype::F16 => half::f16::from_f32(value).to_le_bytes().to_vec(),
        Dtype::BF16 => half::bf16::from_f32(value).to_le_bytes().to_vec(),
        Dtype::F64 => f64::from(value).to_le_bytes().to_vec(),
        _ => value.to_le_bytes().to_vec(),
    };
    let bytes: Vec<Vec<u8>> =
        tensors.iter().map(|tensor| tensor.2.iter().flat_map(encode).collect()).collect();
    let views = tensors
        .iter()
        .zip(&bytes)
        .map(|(t, bytes)| (t.0, TensorView::new(dtype, t.1.to_vec(), bytes).unwrap()));
    safetensors::serialize(views, None).unwrap()
}

#[test]
fn a_state_dict_loads_in_numeric_order_from_any_float_type() {
    for dtype in [Dtype::F32, Dtype::F64, Dtype::F16, Dtype::BF16] {
        let bytes = file(
            dtype,
            &[
                ("net.10.weight", &[1, 2], &[2.0, -1.0]),
                ("net.2.weight", &[2, 3], &[1.0, 2.0, 3.0, -4.0, 5.0, 0.5]),
                ("net.2.bias", &[2], &[0.5, -8.0]),
                ("critic.weight", &[1, 1], &[9.0]),
            ],
        );
        let network =
            Network::<3, 1>::from_safetensors("net", &bytes, "net.", Activation::Relu).unwrap();
        assert_eq!(
            read(&mut probe(Backend::Cpu, |x| network.apply(x)[0]), &[[1.0, 2.0, 2.0]]),
            [23.0]
        );
    }
}

#[test]
fn a_file_that_is_not_such_a_network_says_why() {
    let load = |bytes: &[u8], prefix| {
        Network::<1, 1>::from_safetensors("net", bytes, prefix, Activation::Tanh)
            .unwrap_err()
            .to_string()
    };
    let one = |name| (name, &[1usize, 1][..], &[1.0f32][..]);
    assert!(load(b"PK\x03\x04 a pickle", "").contains("not a safetensors file"));
    assert!(load(&file(Dtype::F32, &[one("0.weight")]), "model.").contains("[\"0.weight\"]"));
    assert!(
        load(&file(Dtype::F32, &[one("0.weight"), one("1.running_mean")]), "")
            .contains("1.running_mean")
    );
    assert!(load(&file(Dtype::F32, &[("0.weight", &[1], &[1.0])]), "").contains("shape [1]"));
    assert!(
        load(&file(Dtype::F32, &[("0.weight", &[1, 2], &[1.0; 2])]), "")
            .contains("the network's input")
    );
    assert!(load(&file(Dtype::F32, &[("0.weight", &[1, 1], &[f32::NAN])]), "").contains("NaN"));
    assert!(load(&file(Dtype::I32, &[one("0.weight")]), "").contains("I32"));

    let unordered = file(Dtype::F32, &[one("input.weight"), one("head.weight")]);
    assert!(load(&unordered, "").contains("from_named_layers"));
    assert!(
        Network::<1, 1>::from_named_layers("net", &unordered, &["input", "head"], Activation::Tanh)
            .is_ok()
    );
}
