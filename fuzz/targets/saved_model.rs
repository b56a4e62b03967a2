//! A saved model's CBOR, in a sound envelope. Whatever loads must save again, and run or refuse to.
#![no_main]

use ciborium::Value;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use pathsum::{Backend, CpuOptions, Data, Result, SavedModel, Simulator};
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const FILES: [&[u8]; 4] = [
    include_bytes!("../../tests/saved/format_1.pathsum"),
    include_bytes!("../../tests/saved/format_1_diffusion.pathsum"),
    include_bytes!("../../tests/saved/format_1_discrete.pathsum"),
    include_bytes!("../../tests/saved/format_2.pathsum"),
];
/// A longer run is a true wish, and a long wait.
const MOST_STEPS: usize = 64;

fuzz_target!(init: pathsum_fuzz::sow("saved_model", FILES.map(|file| &file[24..])), |body: &[u8]| {
    let (length, sum) = ((body.len() as u64).to_le_bytes(), crc32fast::hash(body).to_le_bytes());
    if let Ok(saved) = SavedModel::from_bytes(&[&FILES[3][..12], &length, &sum, body].concat()) {
        SavedModel::from_bytes(&saved.to_bytes().unwrap()).unwrap();
        let state = vec![0.2; saved.system.states];
        _ = (simulate(&saved, &state), sample(&saved, &state), control(saved, &state));
    }
});

fn cpu() -> Backend {
    Backend::CpuWith(CpuOptions::default().threads(1))
}

fn simulate(saved: &SavedModel, state: &[f64]) -> Result<()> {
    let mut plant = Simulator::of_system(&saved.system, state, 0.1)?;
    _ = replace_grid(&mut plant.data());
    assert!(plant.step(&vec![0.1; saved.system.controls])?.iter().all(|x| x.is_finite()));
    Ok(())
}

fn replace_grid(data: &mut Data) -> Result<()> {
    data.patch_grid("hill", [0, 0], [1, 1], &[0.5])?;
    data.set_grid(&data.grid_like("hill", [2, 1], vec![0.0, 1.0])?)
}

fn sample(saved: &SavedModel, state: &[f64]) -> Result<()> {
    let mut sampler = saved.sampler(cpu())?;
    if sampler.settings().steps <= Some(MOST_STEPS) {
        let estimate = sampler.estimate(state, 10)?;
        assert!(!format!("{:?}", (estimate.value, estimate.kl, &estimate.plan)).contains("NaN"));
    }
    Ok(())
}

fn control(mut saved: SavedModel, state: &[f64]) -> Result<()> {
    let Some(settings) = &mut saved.controller else { return Ok(()) };
    settings.rounds = Some(settings.rounds.unwrap_or(1).min(2));
    let (instances, steps) = (settings.instances, settings.horizon.unwrap_or(0));
    let is_small = steps <= MOST_STEPS && settings.samples.saturating_mul(instances) <= 2048;
    let mut controller = saved.controller(cpu())?;
    for _ in 0..if is_small { 2 } else { 0 } {
        for command in controller.step_many(&vec![state; instances], None)? {
            assert!(command.control.iter().all(|u| u.is_finite()) && !command.cost.is_nan());
        }
    }
    Ok(())
}

// Most changes of bytes break the CBOR, so most changes are made to its tree.
fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = Random::seed_from_u64(seed.into());
    if let Ok(mut tree) = ciborium::from_reader::<Value, _>(&bytes[..size])
        && random.random_bool(0.8)
    {
        let (all, mut changed) = (tree.clone(), vec![]);
        let parts = parts(&all);
        change(
            nth(&mut tree, &mut random.random_range(0..parts.len())).unwrap(),
            &parts,
            &mut random,
        );
        ciborium::into_writer(&tree, &mut changed).unwrap();
        if changed.len() <= most {
            bytes[..changed.len()].copy_from_slice(&changed);
            return changed.len();
        }
    }
    fuzzer_mutate(bytes, size, most)
});

/// A value and all within it, but for keys.
fn parts(value: &Value) -> Vec<&Value> {
    let mut all = vec![value];
    match value {
        Value::Array(items) => all.extend(items.iter().flat_map(parts)),
        Value::Map(pairs) => all.extend(pairs.iter().flat_map(|(_, value)| parts(value))),
        _ => {}
    }
    all
}

/// The one of [`parts`] that comes after `skip` others.
fn nth<'a>(value: &'a mut Value, skip: &mut usize) -> Option<&'a mut Value> {
    let Some(fewer) = skip.checked_sub(1) else { return Some(value) };
    *skip = fewer;
    match value {
        Value::Array(items) => items.iter_mut().find_map(|item| nth(item, skip)),
        Value::Map(pairs) => pairs.iter_mut().find_map(|(_, value)| nth(value, skip)),
        _ => None,
    }
}

fn change(value: &mut Value, others: &[&Value], random: &mut Random) {
    let sizes = [0.0, 5e-324, 1e-300, 1e-30, 1e-6, 1.0, 1e6, 1e30, 1e39, 1e300, f64::INFINITY];
    match (random.random_range(0..4), value) {
        (1.., value @ Value::Integer(_)) => {
            let large = u64::MAX >> random.random_range(0..64);
            *value = (*[random.random_range(0..20), large].choose(random).unwrap()).into();
        }
        (1.., Value::Float(number)) => {
            let factor = [1.0, 1.0, 0.3, -1.0, f64::NAN].choose(random).unwrap();
            *number = factor * sizes.choose(random).unwrap();
        }
        (1.., Value::Bool(flag)) => *flag = !*flag,
        (1, Value::Array(items)) if !items.is_empty() => {
            items.remove(random.random_range(0..items.len()));
        }
        (2, Value::Array(items)) => items.extend(items.choose(random).cloned()),
        (1, value) => *value = Value::Null,
        (_, value) => {
            let kind = std::mem::discriminant(value);
            let fits = |other: &&&Value| value.is_null() || std::mem::discriminant(**other) == kind;
            let fitting: Vec<_> = others.iter().filter(fits).collect();
            *value = (**fitting.choose(random).unwrap()).clone();
        }
    }
}
