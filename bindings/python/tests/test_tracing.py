"""A traced function must give what NumPy gives on numbers."""

import math

import numpy as np
import pytest
import scipy.special

import pathsum as ps

POINTS = [[0.3, -0.7, 1.9], [-0.45, 0.23, 2.6], [0.0, 0.9, 1.25]]
MATRIX = np.array([[2.0, 0.5, 0.0], [0.1, 1.0, -1.0], [0.0, 0.3, 3.0]])

UNARY = """negative positive abs fabs square floor ceil rint trunc sign exp exp2 expm1 log1p cbrt
sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arctanh deg2rad degrees isfinite
logical_not"""
POSITIVE = "sqrt reciprocal log log2 log10 arccosh"
BINARY = """add subtract multiply divide floor_divide mod fmod hypot arctan2 minimum maximum fmin
fmax logaddexp copysign heaviside less less_equal greater greater_equal equal not_equal
logical_and logical_or logical_xor"""


def in_place(x):
    out = np.zeros_like(x)
    out[0] = x[1]
    out += 2 * x
    out[1:] *= x[:2]
    return out


FUNCTIONS = {
    **{name: lambda x, f=getattr(np, name): [f(x[0]), *f(x[:2])] for name in UNARY.split()},
    **{name: lambda x, f=getattr(np, name): [f(x[2]), *f(x[2:])] for name in POSITIVE.split()},
    **{
        name: lambda x, f=getattr(np, name): [f(x[0], x[1]), *f(x, 0.9), *f(MATRIX[1], x[1])]
        for name in BINARY.split()
    },
    "operators": lambda x: [
        1 - x[0],
        2 / x[2],
        x[1] % -0.4,
        7 // x[2],
        -x[0] + abs(x[1]),
        round(x[2], 1),
    ],
    "powers": lambda x: [
        x[1] ** 3,
        x[2] ** 0.5,
        x[2] ** x[1],
        2 ** x[0],
        np.float32(2) * x[1] ** -2,
    ],
    "logic": lambda x: [
        (x[0] > 0) & (x[1] < 0),
        (x[0] > 0) | (x[2] > 2),
        ~(x[0] >= 0),
        *((x > 0) & (x < 1)),
    ],
    "reductions": lambda x: [
        x.sum(),
        np.prod(x),
        x.max(),
        np.min(x),
        x.mean(),
        sum(x),
        (x > 0).all(),
        np.any(x > 2),
    ],
    "along an axis": lambda x: [
        *np.outer(x, x).sum(axis=0),
        *(MATRIX * x).max(axis=1),
        *np.cumsum(x),
        *np.diff(x),
    ],
    "products": lambda x: [
        *(MATRIX @ x),
        *(x @ MATRIX),
        x @ MATRIX @ x,
        np.dot(x, x),
        *np.cross(x, MATRIX[0]),
    ],
    "norms": lambda x: [
        *(np.linalg.norm(x, order) for order in (None, 1, np.inf)),
        *np.linalg.norm(MATRIX * x, axis=1),
    ],
    "solving": lambda x: [
        *np.linalg.solve(MATRIX + np.diag(x * x), x),
        *np.linalg.inv(MATRIX * x[2])[0],
    ],
    "clipping": lambda x: [
        np.clip(x[0], 0, 0.1),
        *np.clip(x, -0.5, [0.1, 0.5, 2]),
        *x.clip(max=0.5),
        *np.round(x, 1),
    ],
    "choosing": lambda x: [
        ps.where(x[0] > 0, 1, x[1]),
        *np.where(x > 0, x, -1),
        np.select([x[0] > 0, x[0] < 0], [x[1], 5], 9),
    ],
    "joining": lambda x: np.sin(
        np.concatenate([x, [1.0], np.stack([x[0], 2.0]), np.hstack([x[1], x])])
    ),
    "plain arrays": lambda x: [
        *np.cos(np.array([x[0], x[1]])),
        *(np.array([[x[0], 1], [0, x[1]]]) @ x[:2]),
    ],
    "own arrays": lambda x: np.maximum(ps.array([[x[0], 1], [0, x[1]]]), 0.1).T.ravel(),
    "tables": lambda x: [
        np.interp(x[0], [-0.4, 0.1, 0.2], [1, 3, -1]),
        np.polyval([2, 0, 1], x[1]),
    ],
    "einsum": lambda x: [*np.einsum("ij,j->i", MATRIX, x), np.trace(np.outer(x, x))],
    "helpers": lambda x: [ps.wrap_angle(3 * x[2]), *ps.sigmoid(x), scipy.special.expit(x[0])],
    "in place": in_place,
    "masks": lambda x: [
        *np.divide(1, x, out=np.zeros_like(x), where=x > 0),
        np.any(x[1:2]),
        np.sum(x > 0),
    ],
    "conversions": lambda x: [
        *(x > 0).astype(float),
        *x.astype(int),
        (x @ x).T.item(),
        x[0].clip(0, 0.1),
    ],
    "rare norms": lambda x: [
        np.linalg.norm(x, -np.inf),
        np.linalg.norm(x, 0),
        np.linalg.norm(x[1]),
    ],
    "determinants": lambda x: [
        np.linalg.det(MATRIX * x),
        np.interp(x[0], [0, 1], np.uint8([200, 9])),
    ],
    "a parameter as a power": lambda x: x[1] ** ps.Parameter("powers", [2, 3, -1]).get(),
}


def traced(function, size):
    """Calls a function of three numbers through the graph."""
    model = ps.Model(size, 3, step=lambda x, u, t: function(u))
    return lambda point: ps.Simulator(model, np.zeros(size), 1.0).step(point)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_numpy_means_the_same_when_traced(name):
    expected = [np.array(FUNCTIONS[name](np.array(point)), float) for point in POINTS]
    function = traced(FUNCTIONS[name], len(expected[0]))
    np.testing.assert_allclose([function(point) for point in POINTS], expected, atol=1e-13)


def into_floats(x):
    out = np.zeros(1)
    out[0] = x[0]
    return out


@pytest.mark.parametrize(
    "function, words",
    [
        (lambda x: x[0] if x[0] > 0 else 0, r"pathsum\.where"),
        (lambda x: (x[0] > 0) and (x[1] > 0), "`&`"),
        (lambda x: max(x[0], 0), r"np\.maximum"),
        (lambda x: math.sin(x[0]), r"np\.sin for math\.sin"),
        (into_floats, r"np\.zeros_like"),
        (lambda x: np.sin(np.array([x[0], 1.0]))[0], r"pathsum\.array"),
        (lambda x: np.clip(np.array([x[0]]), 0, 1), r"pathsum\.array"),
        (lambda x: [1, 2][x[0]], "Grid"),
        (lambda x: scipy.special.erf(x[0]), "erf cannot be traced"),
        (lambda x: np.linalg.solve(np.array([[x[0]]]), np.array([x[1]])), r"pathsum\.array"),
        (lambda x: np.linalg.pinv(np.diag(x)), "pinv cannot be traced"),
        (lambda x: x[x > 0], r"np\.where"),
        (lambda x: np.sum(x, where=x > 0), r"np\.where"),
        (lambda x: np.diag(x) * MATRIX.view(np.matrix), r"np\.matrix"),
        (lambda x: (x[0] > 0) - (x[1] > 0), "not defined on bool"),
        (lambda x: x.astype(int)[0] & x.astype(int)[1], "one must be a constant"),
        (lambda x: np.interp(x[0], [1, 0], [1, 2]), "increasing"),
        (lambda x: None, "returned nothing"),
        (lambda x: "one", "expected a number"),
    ],
)
def test_what_cannot_be_traced_says_what_to_write(function, words):
    with pytest.raises(ps.TraceError, match=words):
        traced(function, 1)


def test_a_wrong_model_names_its_part():
    def step(x, u, t):
        return x

    kept = []
    ps.Model(2, 1, step=lambda x, u, t: kept.append(x[0]) or x)
    for parts, words in [
        ({"step": lambda x, u, t: x[:1]}, r"step must return the shape \(2,\)"),
        ({"step": step, "cost": lambda x, u, t: x**2}, "add them up"),
        ({"step": step, "cost": 3}, r"a function of \(x, u, t\)"),
        ({"step": step, "cost": lambda x, u, t: x[0] * math.nan}, "NaN"),
        ({"step": step, "cost": lambda x, u, t: kept[0]}, "outside the closure"),
        ({"step": step, "rates": step}, "either step"),
        ({"rates": step, "integrator": "rk45"}, "rk45"),
    ]:
        with pytest.raises(ps.InvalidError, match=words):
            ps.Model(2, 1, **parts)
    with pytest.raises(ps.InvalidError, match=r"gain must return the shape \(3, 2\)"):
        ps.Diffusion(3, 2, drift=lambda x, t: x, gain=lambda x, t: np.ones((2, 3)))
    with pytest.raises(ZeroDivisionError):
        ps.Model(2, 1, step=lambda x, u, t: 1 / 0)


def test_each_part_of_a_model_is_charged_where_it_says():
    model = ps.Model(
        1,
        1,
        rates=lambda x, u, t: u - x,
        integrator="rk4",
        substeps=20,
        cost=lambda x, u, t: x[0] + t,
        arrival_cost=lambda x, t: 10 * x,
        change_cost=lambda du: 100 * du[0],
        constraints=lambda x, t: [x[0] < 1.5, 5 - x[0]],
        step_constraints=lambda x, after, t: 1 - (after - x),
        ends_when=lambda x, t: x > 1.8,
    )
    plant = ps.Simulator(model, [0], 1.0)
    states = [plant.step([2])[0] for _ in range(4)]
    exact = 2 * (1 - np.exp(-np.array([1, 2, 3, 3])))
    np.testing.assert_allclose(states, exact, rtol=1e-7)
    assert plant.cost == pytest.approx(exact[:2].sum() + 3 + 10 * exact[:3].sum() + 200)
    assert (plant.breaches, plant.has_ended, plant.time) == (3, True, 4.0)


@pytest.mark.parametrize(
    "holds",
    [
        lambda x, t: (x[0] > 0) * (x[1] > 0),
        lambda x, t: (x > 0).min(),
        lambda x, t: (x[0] * x[1] > 0) + ps.array([False]),
        lambda x, t: ps.where(x[0] > 0, x[1] > 0, False),
        lambda x, t: np.where(x[0] > 0, x[1] > 0, 0),
        lambda x, t: np.where(x[0] > 0, x[1], False),
        lambda x, t: np.where((x > 0).all(), 1.0, 0.0),
        lambda x, t: (x > 0).astype(float),
        lambda x, t: (x > 0).astype(int).prod(),
        lambda x, t: np.heaviside(x, 1),
        lambda x, t: np.minimum(x[0] > 0, x[1]),
    ],
)
def test_a_condition_has_to_hold_whatever_its_type(holds):
    plant = ps.Simulator(ps.Model(2, 2, lambda x, u, t: u, constraints=holds), [0, 0], 1)
    for state in [[1, 1], [1, -1], [-1, 1]]:
        plant.step(state)
    assert plant.breaches == 2


@pytest.mark.parametrize(
    "margin",
    [lambda x: np.sum(x > 0), lambda x: np.maximum(x[0] - 1, 0), lambda x: np.linalg.norm(x - 1)],
)
def test_a_constraint_that_could_never_bind_is_refused(margin):
    with pytest.raises(ps.InvalidError, match='"limit".* is never negative'):
        ps.Model(2, 2, lambda x, u, t: u, constraints=lambda x, t: {"limit": margin(x)})


@pytest.mark.parametrize(
    "part, function, words",
    [
        ("constraints", lambda x, u, t: x, r"\(x, t\), but takes \(x, u, t\)"),
        ("terminal", lambda x, t: x[0], r"\(x\), but takes \(x, t\)"),
        ("cost", lambda x, u: x[0], r"\(x, u, t\), but takes \(x, u\)"),
        ("cost", lambda t, x, u: u[0], r"\(x, u, t\), but takes \(t, x, u\)"),
        ("step_constraints", lambda x, t: x, r"\(x, next_x, t\)"),
    ],
)
def test_wrong_arguments_name_the_part(part, function, words):
    with pytest.raises(ps.InvalidError, match=f"^{part} must be a function of {words}"):
        ps.Model(1, 1, lambda x, u, t: u, **{part: function})
