//! The size of the noise, as a number, a diagonal or a matrix.

use serde::{Deserialize, Serialize};

use crate::error::{
    Error, Result, require_count, require_not_negative, require_size, require_vector,
};
use crate::graph::{Expr, Factors, Function, Symbol, dot};

/// A matrix that scales standard normals, so that their covariance is the matrix times its
/// transpose. It converts from a number, an array and an array of rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Spread {
    /// The same for every control.
    Scalar(f64),
    /// One entry for each control.
    Diagonal(Vec<f64>),
    /// Any matrix, as rows. A sampler needs an invertible one.
    Full(Vec<Vec<f64>>),
}

impl From<f64> for Spread {
    fn from(value: f64) -> Self {
        Self::Scalar(value)
    }
}

impl<const M: usize> From<[f64; M]> for Spread {
    fn from(diagonal: [f64; M]) -> Self {
        Self::Diagonal(diagonal.into())
    }
}

impl<const M: usize> From<[[f64; M]; M]> for Spread {
    fn from(rows: [[f64; M]; M]) -> Self {
        Self::Full(rows.map(Vec::from).into())
    }
}

impl Spread {
    /// As a constant function, for a sampler's proposal with this many controls.
    pub fn into_function(self, controls: usize) -> Result<Function> {
        require_count("the number of controls", crate::limits::CONTROLS, controls)?;
        let (matrix, _) = self.invertible("the proposal's sigma", controls)?;
        Function::trace(0, |_| matrix.into_iter().map(Expr::from).collect())
    }

    /// The checked matrix, row by row, and whether it is diagonal.
    pub(crate) fn matrix(self, name: &'static str, size: usize) -> Result<(Vec<f64>, bool)> {
        let mut matrix = vec![0.0; size * size];
        match self {
            Self::Scalar(value) => return Self::Diagonal(vec![value; size]).matrix(name, size),
            Self::Diagonal(diagonal) => {
                require_size(name, size, diagonal.len())?;
                for (index, value) in diagonal.into_iter().enumerate() {
                    require_not_negative(name, value)?;
                    matrix[index * (size + 1)] = value;
                }
            }
            Self::Full(rows) => {
                require_size(format_args!("the list of the rows of {name}"), size, rows.len())?;
                for (index, row) in rows.iter().enumerate() {
                    require_vector(format_args!("row {index} of {name}"), size, row)?;
                }
                matrix = rows.concat();
            }
        }

        let is_diagonal = (0..size * size).all(|i| matrix[i] == 0.0 || i.is_multiple_of(size + 1));
        Ok((matrix, is_diagonal))
    }

    /// As [`Self::matrix`], for a likelihood ratio, which needs the inverse.
    pub(crate) fn invertible(self, name: &'static str, size: usize) -> Result<(Vec<f64>, bool)> {
        let (matrix, is_diagonal) = self.matrix(name, size)?;
        // A row that is within f32 rounding of the span of the others adds no noise of its own.
        let constants =
            |row: &[f64]| row.iter().map(|&entry| Expr::from(entry)).collect::<Vec<_>>();
        let rows: Vec<_> = matrix.chunks(size).map(constants).collect();
        let is_own =
            |(&left, row): (&Expr, &Vec<Expr>)| (left / dot(row, row)).constant() > Some(1e-13);
        if !Factors::new(&rows).lengths.iter().zip(&rows).all(is_own) {
            return Err(Error::Singular(name));
        }
        Ok((matrix, is_diagonal))
    }
}

/// A square matrix that a symbol holds row by row, with constant zeros off a diagonal one.
pub(super) fn traced_matrix(symbol: Symbol, size: usize, is_diagonal: bool) -> Vec<Expr> {
    let entry = |index: usize| {
        if is_diagonal && !index.is_multiple_of(size + 1) {
            Expr::ZERO
        } else {
            symbol.number(index)
        }
    };
    (0..size * size).map(entry).collect()
}
