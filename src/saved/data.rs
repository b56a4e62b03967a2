//! A model's named data, as it is stored.

use std::sync::Arc;

use half::f16;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::wire;
use crate::error::{Error, Result, require, require_memory, require_size, require_within};
use crate::graph::{Cells, Layer, Role, Rows, Storage, Symbols, Value};
use crate::limits;
use crate::model::placement_length;

#[derive(Serialize, Deserialize)]
pub struct Datum {
    role: wire::Role,
    name: String,
    value: Stored,
}

/// Bytes are little-endian f32, or f16 in a grid of half precision.
#[derive(Serialize, Deserialize)]
enum Stored {
    Numbers(Vec<f64>),
    Rows(Vec<Vec<f64>>),
    Cells { size: Vec<usize>, half: bool, values: ByteBuf },
    Layer { inputs: usize, weights: ByteBuf, bias: ByteBuf },
}

fn to_bytes<T: Copy, const N: usize>(values: &[T], bytes: fn(T) -> [u8; N]) -> ByteBuf {
    values.iter().copied().map(bytes).collect::<Vec<_>>().into_flattened().into()
}

fn from_bytes<const N: usize>(bytes: &[u8], number: fn([u8; N]) -> f32) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(number).collect()
}

impl Stored {
    fn new(value: &Value) -> Self {
        match value {
            Value::Numbers(numbers) => Self::Numbers(numbers.clone()),
            Value::Rows(Rows { width: 0, .. }) => Self::Rows(vec![vec![]]),
            Value::Rows(Rows { width, numbers }) => {
                Self::Rows(numbers.chunks(*width).map(Vec::from).collect())
            }
            Value::Cells(cells) => {
                let count = cells.size().iter().product();
                let values = match cells.storage() {
                    Storage::Single(values) => to_bytes(&values[..count], f32::to_le_bytes),
                    Storage::Half(values) => to_bytes(&values[..count], f16::to_le_bytes),
                };
                Self::Cells { size: cells.size().into(), half: cells.is_half(), values }
            }
            Value::Layer(layer) => {
                let [weights, bias] = <[_; 2]>::from(layer.unpacked())
                    .map(|values| to_bytes(&values, f32::to_le_bytes));
                Self::Layer { inputs: layer.inputs, weights, bias }
            }
        }
    }

    /// Roughly what [`Self::new`] allocates.
    fn bytes(value: &Value) -> usize {
        match value {
            Value::Numbers(numbers) => size_of_val(&numbers[..]),
            Value::Rows(Rows { width, numbers }) => {
                size_of_val(&numbers[..]) + 48 * (numbers.len() / width.max(&1))
            }
            Value::Cells(cells) => cells.bytes().len(),
            Value::Layer(layer) => size_of_val(&layer.packed[..]),
        }
    }

    fn restore(self, role: Role, name: &str) -> Result<Value> {
        Ok(match (role, self) {
            (Role::Parameter | Role::GridPlacement | Role::Network, Self::Numbers(numbers)) => {
                require(!numbers.iter().any(|number| number.is_nan()), name, "a number", "NaN")?;
                Value::Numbers(numbers)
            }
            (Role::Input, Self::Rows(stored)) => {
                let mut rows = Rows::zeros(0, stored.first().map_or(0, Vec::len));
                rows.assign(name, &stored)?;
                Value::Rows(rows)
            }
            (Role::Grid, Self::Cells { size, half, values }) => {
                Value::Cells(Arc::new(match half {
                    true => Cells::new(
                        &size,
                        from_bytes(&values, |bytes| f16::from_le_bytes(bytes).into()),
                    )?
                    .to_half()?,
                    false => Cells::new(&size, from_bytes(&values, f32::from_le_bytes))?,
                }))
            }
            (Role::Layer(index), Self::Layer { inputs, weights, bias }) => {
                let [weights, bias] =
                    [weights, bias].map(|bytes| from_bytes(&bytes, f32::from_le_bytes));
                Value::Layer(Arc::new(Layer::new(index, inputs, &weights, &bias)?))
            }
            _ => return Err(Error::Model(format!("{name:?} holds the wrong kind of value"))),
        })
    }
}

fn require_few(count: usize) -> Result<()> {
    require_within("the number of a saved model's named data", limits::MODEL_DATA, count)
}

pub fn store(symbols: &Symbols) -> Result<Vec<Datum>> {
    require_few(symbols.len())?;
    let bytes = symbols.all().map(|symbol| Stored::bytes(symbols.definition(symbol).2));
    // The file grows beside them, by doubling.
    require_memory("saving the model's data", bytes.sum(), 3)?;
    let datum = |(role, name, value): (Role, &str, &Value)| Datum {
        role: role.into(),
        name: name.into(),
        value: Stored::new(value),
    };
    Ok(symbols.all().map(|symbol| datum(symbols.definition(symbol))).collect())
}

pub fn restore(data: Vec<Datum>) -> Result<Symbols> {
    require_few(data.len())?;
    let mut symbols = Symbols::default();
    for (index, Datum { role, name, value }) in data.into_iter().enumerate() {
        let role = role.into();
        let symbol = symbols.declare(role, &name, value.restore(role, &name)?)?;
        require(symbol.index() == index, &name, "stored once", "stored twice")?;
    }
    symbols.all().try_for_each(|symbol| match symbols.definition(symbol) {
        // Whatever replaces a grid or a network trusts that its parts agree.
        (Role::Grid, name, Value::Cells(cells)) => {
            let placement = symbols.numbers(symbols.find(Role::GridPlacement, name)?);
            require_size(name, placement_length(cells.size().len()), placement.len())
        }
        (Role::Layer(index), name, Value::Layer(layer)) => {
            let widths =
                symbols.numbers(symbols.find(Role::Network, name)?).get(1..).unwrap_or_default();
            let own = [layer.inputs, layer.outputs].map(|width| width as f64);
            require(
                widths.array_windows().nth(index) == Some(&own),
                name,
                "of its stated sizes",
                "not",
            )
        }
        _ => Ok(()),
    })?;
    Ok(symbols)
}

/// Counts the numbers that observed quantities hold. A file stores each datum once, but every
/// function that reads it has a copy, so a small file could otherwise fill the memory.
#[derive(Default)]
pub struct Copies(usize);

impl Copies {
    pub fn add(&mut self, symbols: &Symbols) -> Result<()> {
        for (_, name, value) in symbols.all().map(|symbol| symbols.definition(symbol)) {
            self.0 += name.len() / size_of::<f64>();
            if let Value::Numbers(numbers) | Value::Rows(Rows { numbers, .. }) = value {
                self.0 += numbers.len();
            }
        }
        require_within("the data that observed quantities read", limits::OBSERVED_DATA, self.0)
    }
}
