//! Data that differs between the problems of one run, laid over the data that they share.

use super::{Rows, Symbol, Symbols, Value};

/// Numbers and rows that stand in for the shared ones. Grids and networks are always shared.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides(Vec<Option<Value>>);

impl Overrides {
    pub const NONE: &Self = &Self(Vec::new());

    pub fn set(&mut self, symbol: Symbol, value: Value) {
        self.0.resize(self.0.len().max(symbol.index() + 1), None);
        self.0[symbol.index()] = Some(value);
    }

    pub fn get(&self, symbol: Symbol) -> Option<&Value> {
        self.0.get(symbol.index())?.as_ref()
    }

    /// The numbers of a symbol that was [`set`](Self::set), or its rows one after another.
    pub fn numbers(&self, symbol: Symbol) -> &[f64] {
        match self.get(symbol) {
            Some(Value::Numbers(numbers) | Value::Rows(Rows { numbers, .. })) => numbers,
            _ => unreachable!("the symbol was given numbers of its own"),
        }
    }

    pub fn numbers_mut(&mut self, symbol: Symbol) -> &mut Vec<f64> {
        match &mut self.0[symbol.index()] {
            Some(Value::Numbers(numbers) | Value::Rows(Rows { numbers, .. })) => numbers,
            _ => unreachable!("the symbol was given numbers of its own"),
        }
    }
}

/// What one problem reads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope<'a> {
    pub shared: &'a Symbols,
    /// The first that has a symbol gives its value.
    pub layers: [&'a Overrides; 2],
}

impl<'a> Scope<'a> {
    fn own(self, symbol: Symbol) -> Option<&'a Value> {
        self.layers[0].get(symbol).or_else(|| self.layers[1].get(symbol))
    }

    pub fn numbers(self, symbol: Symbol) -> &'a [f64] {
        match self.own(symbol) {
            Some(Value::Numbers(numbers)) => numbers,
            _ => self.shared.numbers(symbol),
        }
    }

    pub fn rows(self, symbol: Symbol) -> &'a Rows {
        match self.own(symbol) {
            Some(Value::Rows(rows)) => rows,
            _ => self.shared.rows(symbol),
        }
    }
}

impl Symbols {
    /// These symbols, with nothing laid over them.
    pub fn scope(&self) -> Scope<'_> {
        Scope { shared: self, layers: [Overrides::NONE; 2] }
    }
}
