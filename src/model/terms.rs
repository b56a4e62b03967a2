//! What a cost or a constraint returns: one value, or several with names.

use super::Point;
use crate::error::Result;
use crate::graph::{Condition, Expr, Function};

/// One cost or one constraint: an [`Expr`], a number or a [`Condition`].
///
/// As a constraint, a number is a margin that must not be negative, and a condition must hold. A
/// margin is better, since it tells the search which way is out. A condition that has been turned
/// into a number still has to hold: see [`Named::into_constraints`].
pub trait Term: Into<Expr> {
    /// As a constraint: a number that is negative where it is broken.
    fn margin(self) -> Expr {
        self.into()
    }
}

impl Term for Expr {}

impl Term for f64 {}

impl Term for Condition {
    fn margin(self) -> Expr {
        Expr::from(self) - 1.0
    }
}

/// A [`Term`], or an array of named ones such as `[("goal", a), ("effort", b)]`. Costs are added
/// up, and a controller reports each name's share.
pub trait Terms {
    #[doc(hidden)]
    fn named(self, default: &str) -> Vec<(String, impl Term + use<Self>)>;
}

impl<T: Term> Terms for T {
    fn named(self, default: &str) -> Vec<(String, impl Term + use<T>)> {
        vec![(default.to_owned(), self)]
    }
}

impl<S: Into<String>, T: Term, const COUNT: usize> Terms for [(S, T); COUNT] {
    fn named(self, _: &str) -> Vec<(String, impl Term + use<S, T, COUNT>)> {
        self.map(|(name, term)| (name.into(), term)).into()
    }
}

/// A traced closure with a name for each output.
#[derive(Clone, Debug)]
pub struct Named {
    /// The names. Those that are alike are added up.
    pub names: Vec<String>,
    /// The closure.
    pub function: Function,
}

impl Named {
    /// Makes margins of the conditions in a function's results, which as 0 and 1 would both pass.
    ///
    /// A result that can only be 0 or 1 becomes a condition. So does a condition that is one side
    /// of a choice, a minimum or a maximum whose other side is a margin. It is an error if any other
    /// result is built from conditions and is never negative, or is a bare size such as `x.abs()`.
    pub fn into_constraints(self) -> Result<Self> {
        Ok(Self { function: self.function.with_conditions_as_margins(&self.names)?, ..self })
    }

    pub(super) fn costs<const N: usize, const M: usize, T: Terms>(
        default: &str,
        body: impl FnOnce([Expr; N], [Expr; M], Expr) -> T,
    ) -> Result<Self> {
        Self::trace(|x, u, t| body(x, u, t).named(default), Into::into)
    }

    pub(super) fn margins<const N: usize, const M: usize, T: Terms>(
        body: impl FnOnce([Expr; N], [Expr; M], Expr) -> T,
    ) -> Result<Self> {
        Self::trace(|x, u, t| body(x, u, t).named("constraints"), Term::margin)?.into_constraints()
    }

    fn trace<const N: usize, const M: usize, T>(
        body: impl FnOnce([Expr; N], [Expr; M], Expr) -> Vec<(String, T)>,
        value: fn(T) -> Expr,
    ) -> Result<Self> {
        let mut names = vec![];
        let function = Point::trace(|x, u, t| {
            let terms: Vec<_>;
            (names, terms) = body(x, u, t).into_iter().unzip();
            terms.into_iter().map(value)
        })?;
        Ok(Self { names, function })
    }
}
