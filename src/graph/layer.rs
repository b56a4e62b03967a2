//! The weights behind a dense node.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, require_count, require_size};
use crate::limits;

/// The function that follows a dense layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Activation {
    /// x
    Identity,
    /// tanh x
    Tanh,
    /// max(x, 0)
    Relu,
    /// 1 / (1 + e⁻ˣ)
    Sigmoid,
    /// x / (1 + e⁻ˣ)
    Silu,
}

impl Activation {
    fn apply(self, x: f64) -> f64 {
        match self {
            Self::Identity => x,
            Self::Tanh => x.tanh(),
            Self::Relu => super::Binary::Max.apply(x, 0.0),
            Self::Sigmoid => 1.0 / (1.0 + (-x).exp()),
            Self::Silu => x / (1.0 + (-x).exp()),
        }
    }
}

/// What a back end must know of a layer to compile it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dense {
    pub outputs: usize,
    /// A tangent passes through the weights without the bias.
    pub bias: bool,
    pub activation: Activation,
}

/// Weights as the CPU and the GPU both read them: for each group of four outputs, the four biases
/// and then four weights for each input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    pub packed: Vec<[f32; 4]>,
}

impl Layer {
    /// Checks and packs layer number `index`, whose `weights` have one row for each bias.
    pub fn new(index: usize, inputs: usize, weights: &[f32], bias: &[f32]) -> Result<Self> {
        let outputs = bias.len();
        require_count("the inputs of a layer", limits::LAYER_WIDTH, inputs)?;
        require_count("the width of a layer", limits::LAYER_WIDTH, outputs)?;
        let matrix = format_args!("the {outputs} × {inputs} weights of layer {index}");
        require_size(matrix, outputs * inputs, weights.len())?;
        if let Some(bad) = weights.iter().chain(bias).find(|value| !value.is_finite()) {
            return Err(Error::Weights(format!("layer {index} holds {bad}")));
        }
        let mut packed = vec![[0.0; 4]; outputs.div_ceil(4) * (inputs + 1)];
        for (output, row) in weights.chunks(inputs).enumerate() {
            let group = &mut packed[output / 4 * (inputs + 1)..];
            for (four, &weight) in group.iter_mut().zip([&bias[output]].into_iter().chain(row)) {
                four[output % 4] = weight;
            }
        }
        Ok(Self { inputs, outputs, packed })
    }

    /// The weights and the biases, as [`Self::new`] takes them.
    pub fn unpacked(&self) -> (Vec<f32>, Vec<f32>) {
        let group = |output: usize| &self.packed[output / 4 * (self.inputs + 1)..][..=self.inputs];
        let row = |output: usize| group(output)[1..].iter().map(move |four| four[output % 4]);
        let bias = (0..self.outputs).map(|output| group(output)[0][output % 4]);
        ((0..self.outputs).flat_map(row).collect(), bias.collect())
    }

    /// The biases and the weights of each group of four outputs.
    #[inline]
    pub fn groups(&self) -> impl Iterator<Item = (&[f32; 4], &[[f32; 4]])> {
        self.packed.chunks_exact(self.inputs + 1).map(|group| (&group[0], &group[1..]))
    }

    pub fn apply(&self, dense: Dense, inputs: &[f64], outputs: &mut [f64]) {
        for ((bias, weights), outputs) in self.groups().zip(outputs.chunks_mut(4)) {
            let mut sums = if dense.bias { bias.map(f64::from) } else { [0.0; 4] };
            for (four, input) in weights.iter().zip(inputs) {
                sums = std::array::from_fn(|i| sums[i] + f64::from(four[i]) * input);
            }
            outputs.iter_mut().zip(sums).for_each(|(y, sum)| *y = dense.activation.apply(sum));
        }
    }
}
