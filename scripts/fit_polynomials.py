"""Fit the coefficients in src/backend/polynomials.rs, and print each fit's largest error."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def minimax(system: Callable[[Array], Array], target: Array, size: int) -> tuple[Array, float]:
    """Lawson's iteration: least squares, reweighted until the error ripples evenly.

    `system` maps the last solution to the next design matrix, whose last column scales the rows.
    """
    weights, solution = np.ones(len(target)), np.zeros(size)
    for _ in range(400):
        matrix = system(solution)
        basis, scale = matrix[:, :-1], matrix[:, -1]
        rows = scale * np.sqrt(weights)
        norms = np.linalg.norm(basis * rows[:, None], axis=0)
        solution = np.linalg.lstsq(basis * rows[:, None] / norms, target * rows)[0] / norms
        error = np.abs(basis @ solution - target) * scale
        weights = weights * np.sqrt(error / error.max()) + 1e-12
    return solution, float(error.max())


def report(name: str, coefficients: Array, error: float) -> None:
    print(name, [str(c) for c in coefficients.astype(np.float32)], f"error {error:.1e}")


def polynomial(name: str, x: Array, target: Array, scale: Array, terms: int) -> None:
    """Fit target = 1 + c1 x + c2 x^2 + ..., with the error multiplied by `scale`."""
    matrix = np.column_stack([x**i for i in range(1, terms)] + [np.abs(scale)])
    solution, error = minimax(lambda _: matrix, target - 1, terms - 1)
    report(name, np.append(1, solution), error)


def tanh(x: Array, terms: int) -> None:
    """Fit tanh(x) = x P(x^2) / Q(x^2), both with the constant term 1."""
    powers = np.column_stack([x ** (2 * i) for i in range(1, terms)])
    ratio = np.tanh(x) / x

    def system(last: Array) -> Array:
        denominator = 1 + powers @ last[terms - 1 :]
        return np.column_stack([powers, -ratio[:, None] * powers, 1 / (ratio * denominator)])

    solution, error = minimax(system, ratio - 1, 2 * terms - 2)
    report("TANH_ABOVE", np.append(1, solution[: terms - 1]), error)
    report("TANH_BELOW", np.append(1, solution[terms - 1 :]), error)


def main() -> None:
    unit = (1 - np.cos(np.pi * (np.arange(2000) + 0.5) / 2000)) / 2
    r = 1.58 * unit
    polynomial("SIN", r * r, np.sin(r) / r, r / np.sin(r), 5)
    polynomial("COS", r * r, np.cos(r), np.ones_like(r), 5)
    polynomial("ATAN", unit * unit, np.arctan(unit) / unit, unit / np.arctan(unit), 8)
    r = np.log(2) * (unit - 0.5)
    polynomial("EXP", r, np.exp(r), np.exp(-r), 6)
    f = np.sqrt(0.5) * (1 + unit) - 1
    polynomial("LOG", f, np.log1p(f) / f, f / np.log1p(f), 8)
    tanh(8 * unit, 5)


if __name__ == "__main__":
    main()
