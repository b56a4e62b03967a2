//! The weights behind a dense node.

/// The function that follows a dense layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// Packs `weights`, which has one row for each bias.
    pub fn new(weights: &[f32], bias: &[f32]) -> Self {
        let (inputs, outputs) = (weights.len() / bias.len(), bias.len());
        let mut packed = vec![[0.0; 4]; outputs.div_ceil(4) * (inputs + 1)];
        for (output, row) in weights.chunks(inputs).enumerate() {
            let group = &mut packed[output / 4 * (inputs + 1)..];
            for (four, &weight) in group.iter_mut().zip([&bias[output]].into_iter().chain(row)) {
                four[output % 4] = weight;
            }
        }
        Self { inputs, outputs, packed }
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
