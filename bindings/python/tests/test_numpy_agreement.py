"""Every supported function against NumPy, on awkward values and types, on every back end."""

import itertools

import numpy as np
import pytest
import scipy.special

import pathsum as ps

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NAN, INF = np.nan, np.inf
#: All are exact in f32, so that every back end is on the same side of each jump.
ORDINARY = [0.0, -0.0, 1.0, -1.0, 0.5, -0.75, 2.0, 2.5, -1.5, -3.0, 6.0]
AWKWARD = [*ORDINARY, 41.0, -82.0, 2.0**-12, -(2.0**-12), 1 - 2.0**-10, INF, -INF, NAN]
TINY = [2.0**-30, -(2.0**-40)]

UNARY = """negative positive absolute fabs conjugate square reciprocal sqrt cbrt floor ceil rint
trunc sign signbit exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin arccos arctan sinh cosh
tanh arcsinh arccosh arctanh deg2rad rad2deg degrees radians isfinite isnan isinf logical_not
invert"""
BINARY = """add subtract multiply divide floor_divide remainder fmod power float_power hypot arctan2
minimum maximum fmin fmax logaddexp copysign heaviside less less_equal greater greater_equal equal
not_equal logical_and logical_or logical_xor bitwise_and bitwise_or bitwise_xor"""
MATRIX = np.array([[2.0, 0.5, 0.0], [0.25, 1.0, -1.0], [0.0, 0.5, 3.0]])


def whole(x):
    """NumPy leaves the integer of NaN and of infinity to the processor."""
    return np.nan_to_num(x, posinf=9, neginf=-9).astype(int)


def signed(x):
    """The sign of a NaN is left to the processor too."""
    return np.where(np.isnan(x), 1, x)


def in_place(x):
    out, flags, counts = np.zeros_like(x), x > 0, whole(x)
    view = out[1:]
    view += x[:2]
    out *= 2
    flags += x < -1
    flags[0] = x[1]
    counts[1] = 2.75
    counts //= 2
    np.minimum(out, 1, out=out)
    np.divide(1, x, out=out, where=x > 1)
    return [*out, *flags, *counts]


#: Functions of three numbers.
ON_ARRAYS = {
    "operators": lambda x: [x[0] % x[1], 7 // x[2], x[0] ** 3, x[1] ** -2, 2 ** x[2], x[0] * 0],
    "sums": lambda x: [x.sum(), np.prod(x), x.mean(), sum(x), *np.cumsum(x), *np.diff(x)],
    "extremes": lambda x: [x.max(), np.min(x), np.ptp(x), x.max(initial=1), *np.clip(x, x[0], 1)],
    "spreads": lambda x: [x.var(), np.std(x, ddof=1), np.average(x, weights=[1, 2, 5])],
    "logic": lambda x: [np.any(x), x.all(), *(~(x >= 0) ^ (x < 1)), np.count_nonzero(x)],
    "boolean sums": lambda x: [
        10 * ((x[0] > 0) + (x[1] > 0)),
        (x > 0) @ (x < 2),
        np.dot(x > 0, x < 2),
        *np.diff(x > 0),
        *((x > 0) * (x < 2) + (x < -1)),
    ],
    "boolean counts": lambda x: [
        np.sum(x > 0),
        sum(x > 0),
        np.sum([x[0] > 0, x[1] > 0]),
        np.mean([x[0] > 0, x[1] > 0]),
        np.array([x[0] > 0, x[1] > 0]).sum(),
        *np.cumsum(x > 0),
        (x > 0).sum(dtype=bool),
    ],
    "bits": lambda x: [*(whole(x) & 5), *(whole(x) | -6), *(whole(x) ^ 3), *~whole(x)],
    "integers": lambda x: [
        *(whole(x) >> 1),
        *(whole(x) << 2),
        *(whole(x) // whole(x)[0]),
        *(whole(x).astype(np.uint8) - np.uint8(3)),
        np.sum(whole(x) / 2, dtype=int),
    ],
    "rounding": lambda x: [*np.round(x), *np.round(x, 1), *np.fix(x), *np.round(whole(x), -1)],
    "guards": lambda x: [
        *np.nan_to_num(x, nan=3, posinf=4, neginf=-5),
        *np.nan_to_num(np.sqrt(x), posinf=0),
        *np.where(np.isnan(x), 1, x),
        *np.where(x > 0, x, NAN),
        *np.fmin(x, NAN),
        *(x != x),
    ],
    "without NaN": lambda x: [np.nansum(x), np.nanprod(x), np.nanmean(x), np.nanmax(x)],
    "closeness": lambda x: [*np.isclose(x, x[0], equal_nan=True), *np.isposinf(x)],
    "choosing": lambda x: [*np.where(x, x[0], 2), np.select([x[0] > 0, x[1] > 0], [x[2], 5], 9)],
    "products": lambda x: [*(MATRIX @ x), *np.cross(x, MATRIX[0]), np.einsum("i,i", x, x)],
    "norms": lambda x: [np.linalg.norm(x, order) for order in (None, 0, 1, 3, INF, -INF)],
    "tables": lambda x: [
        *np.interp(x, [-1, 0.5, 2], [1, 3, -1]),
        *np.interp(x, [-1, 0.5, 2], [1, 3, -1], left=7, right=-INF),
        *np.interp(x, [5, 0, 2], [1, 3, -1], period=4),
        np.interp(x[0], [0, 1], [x[1], x[2]]),
    ],
    "odd tables": lambda x: [
        *np.interp(x, [0, 1, 2], [1, 2, INF]),
        *np.interp(x, [-INF, 0, 1, INF], [1, 1, 2, 2]),
        *np.interp(x, [0, 0, 1, 1, 2, 2], [7, 0, 1, 5, 4, 9]),
        *np.interp(x, [1], [4], left=2),
    ],
    "in place": in_place,
}


def marked(values):
    """Finite stand-ins for NaN and infinity, since a path that ends in those gives no result."""
    return [np.nan_to_num(1.0 * value, nan=7777, posinf=8888, neginf=-8888) for value in values]


def results_on(backend, function, points):
    """A function's marked results at each point. A start is finite, so it holds fractions."""
    size, count = points.shape[1], len(function(points[0]))
    states = max(2 * size, count)

    def step(x, u, t):
        return marked(function(x[:size] / x[size : 2 * size])) + [0] * (states - count)

    ends = {str(i): lambda x, i=i: x[i] for i in range(count)}
    sampler = ps.Sampler(
        ps.Model(states, 1, step), noise=1, dt=1, steps=1, observe_end=ends, backend=backend
    )
    starts = np.zeros((len(points), states))
    starts[:, :size] = np.nan_to_num(points, posinf=1, neginf=-1)
    starts[:, size : 2 * size] = np.isfinite(points)
    return np.array([[e.observed[i][0, 0] for i in ends] for e in sampler.estimate_many(starts, 1)])


def assert_agrees(backend, functions, points, floor=0.0):
    """Each function gives a list. `floor` is the size below which errors are absolute."""

    def together(x):
        return [value for function in functions.values() for value in function(x.copy())]

    names = [f"{name} [{i}]" for name, f in functions.items() for i in range(len(f(points[0])))]
    expected = np.array([marked(together(point)) for point in points])
    found, size = results_on(backend, together, points), np.maximum(abs(expected), floor)
    if backend == "reference":
        is_right = abs(found - expected) <= 1e-13 * size
    else:
        # The bound of `powf` is the widest in docs/models.md. Results beyond f32 are left out.
        is_right = abs(found - expected) <= 2e-6 * (1 + abs(np.log(size + 1e-38))) * size
        is_right |= (size > 1e37) | (abs(found - expected) < 1e-37)
    wrong = {
        names[j]: f"at {points[i]} is {found[i, j]}, not {expected[i, j]}"
        for i, j in np.argwhere(~is_right)
    }
    assert not wrong, "\n".join(f"{name} {fault}" for name, fault in wrong.items())


def on_floats(names):
    return {
        name: getattr(np, name) for name in names.split() if not name.startswith(("bit", "inv"))
    }


def test_functions_of_one_float_keep_their_digits(backend):
    functions = on_floats(UNARY) | {
        "signbit": lambda x: np.signbit(signed(x)),
        "expit": scipy.special.expit,
        "sigmoid": ps.sigmoid,
        "log of sigmoid": lambda x: np.log(ps.sigmoid(-abs(x))),
        "softplus": lambda x: np.logaddexp(x, 0),
        "constant powers": lambda x: [*x**1.5, *x**-0.25, *x**5, *0.5**x],
    }
    points = np.array([*AWKWARD, *TINY])[:, None]
    assert_agrees(backend, functions, points)


def test_functions_of_two_floats(backend):
    functions = {name: lambda x, f=f: [f(*x)] for name, f in on_floats(BINARY).items()}
    functions["copysign"] = lambda x: [np.copysign(x[0], signed(x[1]))]
    # NumPy's own root of -inf depends on the path that it takes: inf as in C, or NaN.
    functions["power"] = lambda x: [np.where((x[0] == -INF) & (x[1] == 0.5), 0, np.power(*x))]
    # NaN passes through every function, where C's hypot lets an infinity hide it.
    functions["hypot"] = lambda x: [
        np.where(np.isnan(x).any() & np.isinf(x).any(), 0, np.hypot(*x))
    ]
    functions["by constants"] = lambda x: [*x // 41, *x % 41, *x % -2, *np.fmod(x, 0.75)]
    assert_agrees(backend, functions, np.array(list(itertools.product(AWKWARD, repeat=2))), 1)


def test_functions_of_arrays(backend):
    points = np.random.default_rng(0).choice([*ORDINARY, INF, -INF, NAN], (300, 3))
    assert_agrees(backend, ON_ARRAYS, points, floor=1)


TYPES = {
    "float": lambda x: x,
    "bool": lambda x: x > 0,
    "int": lambda x: x.astype(int),
    "int8": lambda x: (40 * x).astype(int).astype(np.int8),
    "uint8": lambda x: abs(x).astype(np.uint8),
    "Python's float": lambda x: x.item(),
    "Python's bool": lambda x: (x > 0).item(),
    "True": lambda x: True,
    "3": lambda x: 3,
    "-0.5": lambda x: -0.5,
}


@pytest.mark.parametrize("name", UNARY.split() + BINARY.split())
def test_each_type_gives_what_numpy_gives_or_a_trace_error(name):
    ufunc, traced = getattr(np, name), 0
    # The simulator adds the model's feedback to a control, which turns -0 into 0.
    points = np.random.default_rng(1).choice(ORDINARY, (12, 2)) + 0.0
    for kinds in itertools.product(TYPES, repeat=ufunc.nin):

        def step(x, u, t):
            result = ufunc(*(TYPES[kind](entry) for kind, entry in zip(kinds, u)))
            # Doubling shows the type: True stays True, and a small integer wraps around.
            return marked([result, result + result])

        try:
            plant = ps.Simulator(ps.Model(2, 2, step), [0, 0], dt=1)
        except (ps.TraceError, TypeError) as error:
            # An integer's 1/0, and a power past 64 bits, are left to the processor.
            assert name in ("power", "reciprocal") or "plain numbers where" not in str(error), kinds
            continue
        traced += 1
        for point in points:
            try:
                expected = step(None, point, 0)
            except ValueError:
                continue  # NumPy has no negative powers of integers.
            np.testing.assert_allclose(
                plant.step(point), expected, 1e-13, err_msg=f"{kinds} {point}"
            )
    assert traced >= 6
