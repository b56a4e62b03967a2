//! A traced function, as it is stored.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::wire;
use crate::error::{Error, Result, require_within};
use crate::graph::{Function, Graph, Id, Op, Role, Symbol, Symbols, Value};
use crate::limits;

/// Each operation with the places of its operands, which come before it. Symbols are places in the
/// file's one list of data.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    nodes: Vec<(wire::Op, Vec<usize>)>,
    outputs: Vec<usize>,
    /// The names of a cost's or a constraint's terms.
    pub names: Vec<String>,
}

impl Listing {
    /// Adds the function's data to `all`.
    pub fn new(function: &Function, names: &[String], all: &mut Symbols) -> Result<Self> {
        let Function { graph, symbols, outputs } = function;
        let renamed =
            symbols.all().map(|symbol| all.import(symbols, symbol)).collect::<Result<Vec<_>>>()?;
        let live = graph.live(outputs.iter().copied());
        let places =
            |ids: &[Id]| ids.iter().map(|id| live.partition_point(|other| other < id)).collect();
        let node = |&id: &Id| {
            let mut op = graph[id].op;
            op.symbol_mut().into_iter().for_each(|symbol| *symbol = renamed[symbol.index()]);
            Ok((wire::Op::new(op)?, places(&graph[id].args)))
        };
        Ok(Self {
            nodes: live.iter().map(node).collect::<Result<_>>()?,
            outputs: places(outputs),
            names: names.into(),
        })
    }

    /// Checks all that tracing would have guaranteed, since back ends rely on it. The function
    /// starts with `symbols`, and takes from `all` whatever else it reads.
    pub fn restore(&self, all: &Symbols, mut symbols: Symbols) -> Result<Function> {
        require_within("the number of operations", limits::NODES + 1, self.nodes.len())?;
        let (mut graph, mut ids) = (Graph::default(), vec![]);
        let mut renamed = FxHashMap::<Symbol, Symbol>::default();
        let find = |ids: &[Id], places: &[usize]| -> Option<Vec<Id>> {
            places.iter().map(|&place| ids.get(place).copied()).collect()
        };
        for (place, (stored, operands)) in self.nodes.iter().enumerate() {
            let mut op = stored.restore();
            let args = find(&ids, operands).filter(|args| is_sound(op, args, &graph, all));
            let args =
                args.ok_or_else(|| Error::Model(format!("operation {place} is impossible")))?;
            if let Some(symbol) = op.symbol_mut() {
                let own = renamed
                    .get(symbol)
                    .copied()
                    .map_or_else(|| symbols.import(all, *symbol), Ok)?;
                renamed.insert(std::mem::replace(symbol, own), own);
            }
            ids.push(graph.insert(op, &args));
        }
        let outputs = find(&ids, &self.outputs).filter(|outputs| are_numbers(outputs, &graph));
        let outputs = outputs.ok_or_else(|| Error::Model("a result is impossible".into()))?;
        Ok(Function { graph, symbols, outputs })
    }
}

fn are_numbers(ids: &[Id], graph: &Graph) -> bool {
    ids.iter().all(|&id| !matches!(graph[id].op, Op::Dense(..)))
}

fn is_sound(mut op: Op, args: &[Id], graph: &Graph, all: &Symbols) -> bool {
    let symbol = op.symbol_mut().copied().filter(|symbol| symbol.index() < all.len());
    let data = symbol.map(|symbol| all.definition(symbol)).map(|(role, _, value)| (role, value));
    let operands = match (op, data) {
        (Op::Element(index), _) => {
            return matches!(args, &[layer] if matches!(graph[layer].op, Op::Dense(_, dense) if index < dense.outputs));
        }
        (Op::Constant(bits), _) if !f64::from_bits(bits).is_nan() => 0,
        (Op::Argument(_), _) => 0,
        (
            Op::Parameter(at),
            Some((Role::Parameter | Role::GridPlacement, Value::Numbers(numbers))),
        ) if at.index < numbers.len() => 0,
        (Op::Input(at), Some((_, Value::Rows(rows)))) if at.index < rows.width => 0,
        (Op::Unary(_), _) => 1,
        (Op::Binary(_), _) => 2,
        (Op::Select, _) => 3,
        (Op::Lookup(_, format), Some((_, Value::Cells(cells))))
            if format.half == cells.is_half() =>
        {
            cells.size().len()
        }
        (Op::Dense(_, dense), Some((_, Value::Layer(layer)))) if dense.outputs == layer.outputs => {
            layer.inputs
        }
        _ => return false,
    };
    args.len() == operands && are_numbers(args, graph)
}
