//! Finding a chain of dense layers among the named tensors of a safetensors file.

use std::collections::{BTreeMap, BTreeSet};

use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::error::{Error, Result, require_count, require_memory};
use crate::graph::Activation;
use crate::limits;

/// The advice wherever names leave the chain in doubt.
const NAME_THE_LAYERS: &str = "list the layers by name (in Rust, to from_named_layers)";
/// What numbered modules are called when they stand side by side, and not in a chain.
const SIDE_BY_SIDE: [&str; 7] =
    ["member", "ensemble", "expert", "heads", "models", "nets", "networks"];

/// A layer's weights, with a row for each output, and its biases.
type Linear = (Vec<f32>, Vec<f32>);

pub(super) struct StateDict<'a>(SafeTensors<'a>);

fn refuse<T>(problem: String) -> Result<T> {
    Err(Error::Weights(problem))
}

/// A tensor's name as its layer and its part, such as `weight`.
fn split(tensor: &str) -> (&str, &str) {
    tensor.rsplit_once('.').unwrap_or(("", tensor))
}

/// What follows `module` in the name of something inside it.
fn inside<'a>(module: &str, name: &'a str) -> Option<&'a str> {
    name.strip_prefix(module)?.strip_prefix('.')
}

/// A layer's name, taken apart.
struct Numbered<'a> {
    name: &'a str,
    /// The name without its digits.
    letters: String,
    /// Each number, by the length of the letters before it.
    numbers: BTreeMap<usize, u64>,
}

impl<'a> Numbered<'a> {
    fn new(name: &'a str) -> Self {
        let (mut letters, mut numbers) = (String::new(), BTreeMap::new());
        for character in name.chars() {
            if let Some(digit) = character.to_digit(10) {
                let number: &mut u64 = numbers.entry(letters.len()).or_default();
                *number = number.saturating_mul(10).saturating_add(digit.into());
            } else {
                letters.push(character);
            }
        }
        Self { name, letters, numbers }
    }

    fn number(&self, place: usize) -> Option<u64> {
        self.numbers.get(&place).copied()
    }
}

impl<'a> StateDict<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        match SafeTensors::deserialize(bytes) {
            Ok(file) => Ok(Self(file)),
            Err(error) => refuse(format!("this is not a safetensors file ({error})")),
        }
    }

    fn names(&self) -> Vec<&str> {
        let mut names = self.0.names();
        names.sort_unstable();
        names
    }

    fn part(&self, layer: &str, part: &str) -> Option<TensorView<'a>> {
        let name = if layer.is_empty() { part.into() } else { format!("{layer}.{part}") };
        self.0.tensor(&name).ok()
    }

    fn is_orphan_bias(&self, tensor: &str) -> bool {
        matches!(split(tensor), (layer, "bias") if self.part(layer, "weight").is_none())
    }

    /// The tensors that a prefix means: `net1` takes neither `net10` nor `net1_target`.
    fn select(&self, prefix: &str) -> Result<Vec<&str>> {
        let is_digit = |character: char| character.is_ascii_digit();
        let cuts_a_number = |rest: &str| prefix.ends_with(is_digit) && rest.starts_with(is_digit);
        let mut tensors = self.names();
        tensors.retain(|name| name.strip_prefix(prefix).is_some_and(|rest| !cuts_a_number(rest)));
        let (own, others): (Vec<&str>, Vec<&str>) =
            tensors.iter().partition(|name| inside(prefix, name).is_some());
        if own.is_empty() {
            return Ok(tensors);
        }
        if let Some(other) = others.first()
            && self.part(prefix, "weight").is_some()
        {
            return refuse(format!(
                "the prefix {prefix:?} is a layer's name, and the start of {other} too; \
                 {NAME_THE_LAYERS}"
            ));
        }
        Ok(own)
    }

    /// The layers under a prefix, in the order of their numbers, if their names leave no doubt.
    pub fn chain(&self, prefix: &str, activation: Activation) -> Result<Vec<&str>> {
        let mut layers = vec![];
        for tensor in self.select(prefix)? {
            match split(tensor) {
                (layer, "weight") => layers.push(Numbered::new(layer)),
                (_, "bias") if self.is_orphan_bias(tensor) => {
                    return refuse(format!("{tensor} belongs to no weight"));
                }
                (_, "bias") => {}
                _ => return refuse(format!("{tensor} is no part of a Linear layer")),
            }
        }
        let Some(first) = layers.first() else {
            let names = self.names();
            return refuse(format!("no weight has the prefix {prefix:?} among {names:?}"));
        };
        let names = |layers: &[Numbered<'_>]| {
            format!("{:?}", layers.iter().map(|layer| layer.name).collect::<Vec<_>>())
        };
        if layers.iter().any(|layer| layer.letters != first.letters) {
            let layers = names(&layers);
            return refuse(format!("the order of {layers} is unknown; {NAME_THE_LAYERS}"));
        }
        let mut places: BTreeSet<_> =
            layers.iter().flat_map(|layer| layer.numbers.keys().copied()).collect();
        places.retain(|&place| layers.iter().any(|own| own.number(place) != first.number(place)));
        let places = Vec::from_iter(places);
        layers.sort_by_cached_key(|layer| {
            places.iter().map(|&place| layer.number(place)).collect::<Vec<_>>()
        });
        if self.may_be_side_by_side(&layers, &places) {
            return refuse(format!(
                "{} may be several networks, such as the members of an ensemble; give the prefix \
                 of the one that is meant, or if they are one chain, {NAME_THE_LAYERS}",
                names(&layers)
            ));
        }
        if activation != Activation::Identity
            && let Some([one, next]) = without_activation(&layers)
        {
            return refuse(format!(
                "the numbering leaves room for an activation between some layers, but not between \
                 {one} and {next}; if one belongs there, {NAME_THE_LAYERS}"
            ));
        }
        Ok(layers.into_iter().map(|layer| layer.name).collect())
    }

    /// Whether the layers fall into numbered groups, of which a later one could take the first one's
    /// inputs. `places` are those of the numbers that differ.
    fn may_be_side_by_side(&self, layers: &[Numbered], places: &[usize]) -> bool {
        let Some(&outermost) = places.first() else { return false };
        let before = &layers[0].letters[..outermost];
        // `head.0` is a layer of one head, but `head1` is one of several.
        let is_numbered_head = before.trim_end_matches('_').to_lowercase().ends_with("head");
        let before = before.strip_suffix(['.', '_']).unwrap_or(before);
        let module = split(before).1.to_lowercase();
        if places.len() == 1
            && !is_numbered_head
            && !SIDE_BY_SIDE.iter().any(|word| module.contains(word))
        {
            return false;
        }
        let inputs = |layer: &Numbered| self.part(layer.name, "weight")?.shape().last().copied();
        let groups = layers.chunk_by(|a, b| a.number(outermost) == b.number(outermost));
        groups.skip(1).any(|group| inputs(&group[0]) == inputs(&layers[0]))
    }

    /// The number of inputs, and the numbers of these layers.
    pub fn read(&self, layers: &[&str]) -> Result<(usize, Vec<Linear>)> {
        self.require_whole(layers)?;
        let weights = layers.iter().filter_map(|layer| self.part(layer, "weight"));
        let count = weights.map(|weights| weights.shape().iter().product::<usize>());
        // They are held as they are read, and again as they are packed.
        require_memory("the weights", count.fold(0, usize::saturating_add), 2 * size_of::<f32>())?;
        let (mut read, mut first_inputs) = (Vec::<Linear>::new(), None);
        for &layer in layers {
            let Some(weights) = self.part(layer, "weight") else {
                let names = self.names();
                return refuse(format!("there is no {layer}.weight among {names:?}"));
            };
            let shape = weights.shape();
            let &[outputs, inputs] = shape else {
                return refuse(format!("{layer} has shape {shape:?}, not a matrix's"));
            };
            require_count("the width of a layer", limits::LAYER_WIDTH, outputs)?;
            require_count("the inputs of a layer", limits::LAYER_WIDTH, inputs)?;
            let misfit = |with: String| {
                refuse(format!(
                    "the weights of layer {layer:?} have the shape {shape:?}, but {with}; a matrix \
                     must be [outputs, inputs], so transpose those of Keras, Flax or scikit-learn"
                ))
            };
            let bias = self.part(layer, "bias");
            if let Some(found) = bias.as_ref().map(TensorView::shape)
                && !found
                    .iter()
                    .filter(|&&side| side != 1)
                    .eq([outputs].iter().filter(|&&n| n != 1))
            {
                return misfit(format!("its bias has the shape {found:?}"));
            }
            if let Some((_, before)) = read.last().filter(|(_, bias)| bias.len() != inputs) {
                return misfit(format!("the layer before it has {} outputs", before.len()));
            }
            let bias = bias.map_or(Ok(vec![0.0; outputs]), |bias| floats(&bias))?;
            read.push((floats(&weights)?, bias));
            first_inputs.get_or_insert(inputs);
        }
        Ok((first_inputs.unwrap_or(0), read))
    }

    /// Refuses a tensor that these layers would leave out, though it is or may be a part of one.
    fn require_whole(&self, layers: &[&str]) -> Result<()> {
        let unbiased = layers.iter().find(|layer| self.part(layer, "bias").is_none());
        for tensor in self.names() {
            let (owner, part) = split(tensor);
            let is_used = layers.contains(&owner) && matches!(part, "weight" | "bias");
            if !is_used && layers.iter().any(|layer| inside(layer, tensor).is_some()) {
                return refuse(format!("{tensor} is no part of a Linear layer"));
            }
            let lies_between = |[one, next]: &&[&str; 2]| is_between(tensor, one, next);
            if let Some([one, next]) =
                layers.array_windows().find(lies_between).filter(|_| !is_used)
            {
                return refuse(format!("{tensor} lies between {one} and {next}, and is left out"));
            }
            if let Some(layer) = unbiased.filter(|_| !is_used && self.is_orphan_bias(tensor)) {
                return refuse(format!("{tensor} belongs to no weight, and {layer} has no bias"));
            }
        }
        Ok(())
    }
}

/// A member of a `Sequential`, as that module's name and its place there.
fn place(layer: &str) -> Option<(&str, u64)> {
    let (module, index) = split(layer);
    Some((module, index.parse().ok()?))
}

/// Whether a tensor is of a member of a `Sequential` that comes between two others.
fn is_between(tensor: &str, one: &str, next: &str) -> bool {
    let [Some(one), Some(own), Some(next)] = [one, split(tensor).0, next].map(place) else {
        return false;
    };
    one.0 == next.0 && one < own && own < next
}

/// Two layers that are neighbours in a `Sequential` which has something between others.
fn without_activation<'a>(layers: &[Numbered<'a>]) -> Option<[&'a str; 2]> {
    let gap = |[one, next]: &[Numbered; 2]| {
        let (module, one) = place(one.name)?;
        let (other_module, next) = place(next.name)?;
        next.checked_sub(one).filter(|_| module == other_module)
    };
    layers.array_windows().find(|pair| gap(pair) > Some(1))?;
    let [one, next] = layers.array_windows().find(|pair| gap(pair) == Some(1))?;
    Some([one.name, next.name])
}

fn floats(tensor: &TensorView) -> Result<Vec<f32>> {
    fn decode<const N: usize>(bytes: &[u8], number: fn([u8; N]) -> f32) -> Vec<f32> {
        bytes.as_chunks().0.iter().copied().map(number).collect()
    }
    Ok(match tensor.dtype() {
        Dtype::F16 => decode(tensor.data(), |bytes| f16::from_le_bytes(bytes).into()),
        Dtype::BF16 => decode(tensor.data(), |bytes| bf16::from_le_bytes(bytes).into()),
        Dtype::F32 => decode(tensor.data(), f32::from_le_bytes),
        Dtype::F64 => decode(tensor.data(), |bytes| f64::from_le_bytes(bytes) as f32),
        other => return refuse(format!("{other:?} is not a floating-point type")),
    })
}
