//! Dense neural networks as parts of a model.

use std::sync::Arc;

use super::state_dict::StateDict;
use crate::error::{Error, Result, require_count, require_size};
use crate::graph::{Activation, Dense, Expr, Layer, Op, Role, Symbols, Value, declare};
use crate::limits;

/// A named chain of dense layers from `I` inputs to `O` outputs, whose weights
/// [`Data::set_network`](crate::Data::set_network) swaps between runs.
///
/// One activation follows every layer but the last. Build anything else, such as a recurrent cell
/// or a residual block, from several networks and ordinary arithmetic.
#[derive(Clone, Debug)]
pub struct Network<const I: usize, const O: usize>(Layers);

impl<const I: usize, const O: usize> Network<I, O> {
    /// From each layer's weights, one row for each output, and its biases.
    pub fn new(
        name: impl Into<String>,
        layers: &[(impl AsRef<[f32]>, impl AsRef<[f32]>)],
        activation: Activation,
    ) -> Result<Self> {
        Self::sized(Layers::new(name, I, layers, activation)?)
    }

    /// From the bytes of a safetensors file that holds a PyTorch state dict of `Linear` layers.
    ///
    /// It takes the module named `prefix`, or else all tensors whose names start with it; it may be
    /// empty. Each of them must be a layer's `weight` or `bias`. The file keeps no order, so the
    /// layers' names must differ only in a number, as those of a `Sequential` or `fc1`, `fc2`, … do.
    /// Otherwise use [`from_named_layers`](Self::from_named_layers).
    pub fn from_safetensors(
        name: impl Into<String>,
        bytes: &[u8],
        prefix: &str,
        activation: Activation,
    ) -> Result<Self> {
        Self::sized(Layers::from_safetensors(name, bytes, prefix, activation)?)
    }

    /// From the `Linear` layers of a safetensors file with these names, in this order.
    pub fn from_named_layers(
        name: impl Into<String>,
        bytes: &[u8],
        layers: &[&str],
        activation: Activation,
    ) -> Result<Self> {
        Self::sized(Layers::from_named_layers(name, bytes, layers, activation)?)
    }

    fn sized(layers: Layers) -> Result<Self> {
        let [inputs, outputs] = layers.sizes();
        require_size("the network's input", I, inputs)?;
        require_size("the network's output", O, outputs).map(|()| Self(layers))
    }

    /// The outputs for some inputs, inside a model's closure.
    pub fn apply(&self, inputs: [Expr; I]) -> [Expr; O] {
        let outputs = self.0.apply(&inputs);
        std::array::from_fn(|i| outputs[i])
    }
}

impl<const I: usize, const O: usize> AsRef<Layers> for Network<I, O> {
    fn as_ref(&self) -> &Layers {
        &self.0
    }
}

impl AsRef<Self> for Layers {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// A [`Network`] whose sizes are plain numbers.
#[derive(Clone, Debug)]
pub struct Layers {
    name: String,
    layers: Vec<Arc<Layer>>,
    activation: Activation,
}

impl Layers {
    /// See [`Network::new`].
    pub fn new(
        name: impl Into<String>,
        mut inputs: usize,
        layers: &[(impl AsRef<[f32]>, impl AsRef<[f32]>)],
        activation: Activation,
    ) -> Result<Self> {
        require_count("the number of a network's layers", limits::NODES, layers.len())?;
        let mut packed = vec![];
        for (index, (weights, bias)) in layers.iter().enumerate() {
            packed.push(Arc::new(Layer::new(index, inputs, weights.as_ref(), bias.as_ref())?));
            inputs = bias.as_ref().len();
        }
        Ok(Self { name: name.into(), layers: packed, activation })
    }

    /// The numbers of inputs and of outputs.
    pub fn sizes(&self) -> [usize; 2] {
        [self.layers[0].inputs, self.layers[self.layers.len() - 1].outputs]
    }

    /// See [`Network::from_safetensors`].
    pub fn from_safetensors(
        name: impl Into<String>,
        bytes: &[u8],
        prefix: &str,
        activation: Activation,
    ) -> Result<Self> {
        let file = StateDict::open(bytes)?;
        let (inputs, layers) = file.read(&file.chain(prefix, activation)?)?;
        Self::new(name, inputs, &layers, activation)
    }

    /// See [`Network::from_named_layers`].
    pub fn from_named_layers(
        name: impl Into<String>,
        bytes: &[u8],
        layers: &[&str],
        activation: Activation,
    ) -> Result<Self> {
        let (inputs, layers) = StateDict::open(bytes)?.read(layers)?;
        Self::new(name, inputs, &layers, activation)
    }

    /// The outputs for some inputs, inside a model's closure.
    pub fn apply(&self, inputs: &[Expr]) -> Vec<Expr> {
        let fits = require_size(
            format_args!("the input of network {:?}", self.name),
            self.sizes()[0],
            inputs.len(),
        );
        // The activation is compiled in, so it is declared for `replace_in` to compare.
        declare(Role::Network, &self.name, fits.map(|()| Value::Numbers(self.structure())));
        let mut values = inputs.to_vec();
        for (index, layer) in self.layers.iter().enumerate() {
            let symbol = declare(Role::Layer(index), &self.name, Ok(Value::Layer(layer.clone())));
            let is_last = index + 1 == self.layers.len();
            let activation = if is_last { Activation::Identity } else { self.activation };
            let dense = Dense { outputs: layer.outputs, bias: true, activation };
            let vector = Expr::apply(Op::Dense(symbol, dense), &values);
            values = (0..layer.outputs).map(|i| Expr::apply(Op::Element(i), &[vector])).collect();
        }
        values
    }

    fn structure(&self) -> Vec<f64> {
        let widths = self.layers.iter().map(|layer| layer.outputs);
        [self.activation as usize, self.sizes()[0]]
            .into_iter()
            .chain(widths)
            .map(|n| n as f64)
            .collect()
    }

    pub(super) fn replace_in(&self, symbols: &mut Symbols) -> Result<()> {
        let name = &self.name;
        if symbols.numbers(symbols.find(Role::Network, name)?) != self.structure() {
            let problem = format!("the sizes and the activation of network {name:?} cannot change");
            return Err(Error::Model(problem));
        }
        for (index, layer) in self.layers.iter().enumerate() {
            *symbols.layer_mut(symbols.find(Role::Layer(index), name)?) = layer.clone();
        }
        Ok(())
    }
}
