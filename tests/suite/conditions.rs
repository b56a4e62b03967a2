//! A constraint binds or is refused, however its conditions have become numbers.

use pathsum::{Expr, Model, Parameter, Simulator};

use crate::support::assert_fails;

type Constraint = fn(Expr, Expr) -> Expr;

/// Whether the constraint is broken with x and y each at −1 and at 1, y changing fastest.
fn breaches(constraint: Constraint) -> pathsum::Result<[bool; 4]> {
    let model = Model::new(|[_, _], [x, y], _| [x, y]).constraints(|[x, y], _| constraint(x, y));
    let plant = Simulator::new(&model, &[0.0; 2], 1.0)?;
    Ok([[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]].map(|state| {
        let mut plant = plant.clone();
        plant.step(&state).unwrap();
        plant.breaches() > 0
    }))
}

fn is_positive(x: Expr) -> Expr {
    x.gt(0.0).into()
}

#[test]
fn a_condition_as_a_number_still_has_to_hold() {
    // Each says that y must be positive where x is.
    let constraints: [Constraint; 9] = [
        |x, y| x.gt(0.0).select(y.gt(0.0), 1.0),
        |x, y| x.gt(0.0).select(y.gt(0.0), 5.0 - x),
        |x, y| (x.gt(0.0) & y.lt(0.0)).select(0.0, 1.0),
        |x, y| 1.0 - is_positive(x) * is_positive(-y),
        |x, y| is_positive(-x) + is_positive(y) - is_positive(-x) * is_positive(y),
        |x, y| 10.0 * is_positive(-x).max(is_positive(y)),
        |x, y| Parameter::new("weight", 3.0).get() * (x.lt(0.0) | y.gt(0.0)),
        |x, y| is_positive(y).max(-x),
        |x, y| (5.0 - x).min(x.lt(0.0) | y.gt(0.0)),
    ];
    for (index, constraint) in constraints.into_iter().enumerate() {
        assert_eq!(breaches(constraint), Ok([false, false, true, false]), "constraint {index}");
    }
}

#[test]
fn a_margin_stays_a_margin() {
    let binding: [Constraint; 6] = [
        |x, y| x.gt(0.0).select(y, 0.0),
        |x, y| x.gt(0.0).select(y, 1.0),
        |x, y| is_positive(x) * y,
        |x, y| (x.gt(0.0) & y.lt(0.0)).select(-1.0, 1.0),
        |x, y| 1.0 - is_positive(x) - is_positive(-y),
        |x, y| (y - x + 1.0).signum(),
    ];
    for (index, constraint) in binding.into_iter().enumerate() {
        assert_eq!(breaches(constraint), Ok([false, false, true, false]), "constraint {index}");
    }
    let slack: [Constraint; 4] =
        [|_, _| 0.0.into(), |x, _| 1.0 + x * x, |x, y| x.hypot(y) - 0.0, |x, _| 2.0 - x.min(2.0)];
    for (index, constraint) in slack.into_iter().enumerate() {
        assert_eq!(breaches(constraint), Ok([false; 4]), "constraint {index}");
    }
}

#[test]
fn a_constraint_that_could_never_bind_is_refused() {
    let constraints: [Constraint; 7] = [
        |x, y| is_positive(x) + is_positive(y),
        |x, y| x.gt(0.0).select(y.abs(), 0.0),
        |x, _| 0.5 * (x.signum() + 1.0),
        |x, _| (x - 1.0).max(0.0),
        |x, _| (x - 1.0).abs(),
        |x, y| (x - 1.0).hypot(y),
        |x, y| ((x - 1.0).square() + y.square()).sqrt(),
    ];
    for constraint in constraints {
        assert_fails(breaches(constraint), "is never negative");
    }
}
