"""Time one MPPI iteration of each peer on the problems in workloads.py.

    pip install jax numba pytorch-mppi
    python peers.py                            # the first five workloads, on the CPU
    python peers.py --peers jax --workloads cartpole --samples 2048
    python peers.py --device cuda --peers jax pytorch_mppi
    python peers.py --peers numpy64 --samples 262144     # reference log Z

The workloads arm, chain and deep run on jax and numpy64 only.

Prints one JSON object a line. `log_z` is log mean exp(-total / temperature) around
a zero mean: a system that does the same work agrees to within sampling error.
"""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from workloads import WORKLOADS, Ops, Vector, Workload

Iteration = Callable[[], float]  # runs one iteration from a zero mean, returns log Z
Layers = list[tuple[np.ndarray, np.ndarray]]


def operations(xp: Any, clip: Any, constant: Any, index: Any, jit: Any = lambda f: f) -> Ops:
    """Build the map look-up and the network from an array library's primitives."""

    def grid(cells: np.ndarray, resolution: float) -> Any:
        """Bilinear between cell centres, clamped at the edges, origin at (0, 0)."""
        rows, cols = cells.shape
        flat = constant(cells.ravel())

        def lookup(x: Any, y: Any) -> Any:
            gx = clip(x / resolution - 0.5, 0.0, cols - 1.001)
            gy = clip(y / resolution - 0.5, 0.0, rows - 1.001)
            fx, fy = gx - xp.floor(gx), gy - xp.floor(gy)
            at = index(gy) * cols + index(gx)
            below = flat[at] + fx * (flat[at + 1] - flat[at])
            above = flat[at + cols] + fx * (flat[at + cols + 1] - flat[at + cols])
            return below + fy * (above - below)

        return jit(lookup)

    def mlp(layers: Layers) -> Any:
        stack = [(constant(w), constant(b[:, None])) for w, b in layers]

        def network(inputs: Vector) -> Any:
            hidden = xp.stack(inputs)
            for weights, bias in stack[:-1]:
                hidden = xp.tanh(weights @ hidden + bias)
            return stack[-1][0] @ hidden + stack[-1][1]

        return network

    return Ops(xp, clip, grid, mlp)


def numpy64(work: Workload, samples: int, _device: str) -> Iteration:
    """Plain float64 NumPy: the reference for log Z."""
    dynamics, cost = work.build(operations(np, np.clip, np.float64, lambda v: v.astype(int)))
    rng = np.random.default_rng(0)
    sigma, low, high = (np.array(v)[:, None] for v in (work.sigma, work.low, work.high))

    def iterate() -> float:
        noise = rng.standard_normal((work.horizon, len(sigma), samples))
        controls = np.clip(sigma * noise, low, high)
        x = tuple(np.multiply.outer(v, np.ones(samples)) for v in work.x0)
        total = np.zeros(samples)
        for u in controls:
            x = dynamics(x, u)
            total += cost(x)
        weights = np.exp((total.min() - total) / work.temperature)
        _mean = controls @ weights / weights.sum()
        return float(np.log(weights.mean()) - total.min() / work.temperature)

    return iterate


def jax_scan(work: Workload, samples: int, device: str) -> Iteration:
    """One jitted scan over time, the way hydrax, DIAL-MPC and jax_mppi roll out."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_platforms", device)
    dynamics, cost = work.build(operations(jnp, jnp.clip, jnp.asarray, lambda v: v.astype(int)))
    sigma, low, high = (jnp.array(v)[:, None] for v in (work.sigma, work.low, work.high))

    def advance(carry: Any, u: Any) -> Any:
        x = dynamics(carry[0], u)
        return (x, carry[1] + cost(x)), None

    @jax.jit
    def update(key: Any, x0: Any, mean: Any) -> Any:
        key, draw = jax.random.split(key)
        noise = jax.random.normal(draw, (*mean.shape, samples))
        controls = jnp.clip(mean[..., None] + sigma * noise, low, high)
        start = tuple(v[..., None] * jnp.ones(samples) for v in x0), jnp.zeros(samples)
        (_, total), _ = jax.lax.scan(advance, start, controls)
        score = -total / work.temperature
        log_z = jax.nn.logsumexp(score) - np.log(samples)
        return key, jnp.append(controls @ jax.nn.softmax(score), log_z)

    key = jax.random.key(0)
    x0, mean = np.array(work.x0, np.float32), jnp.zeros((work.horizon, len(work.sigma)))

    def iterate() -> float:
        nonlocal key
        key, result = update(key, x0, mean)
        return float(np.asarray(result)[-1])

    return iterate


def pytorch_mppi(work: Workload, samples: int, device: str, compiled: bool = False) -> Iteration:
    import torch
    from pytorch_mppi import MPPI

    def tensor(values: Any) -> Any:
        return torch.tensor(values, dtype=torch.float32, device=device)

    dynamics, cost = work.build(operations(torch, torch.clamp, tensor, lambda v: v.long()))
    zeros = tensor(np.zeros((work.horizon, len(work.sigma))))
    mppi = MPPI(
        lambda x, u: torch.stack(dynamics(x.unbind(1), u.unbind(1)), 1),
        lambda x, _: cost(x.unbind(1)),
        len(work.x0),
        torch.diag(tensor(work.sigma) ** 2),
        num_samples=samples,
        horizon=work.horizon,
        device=device,
        lambda_=work.temperature,
        u_min=tensor(work.low),
        u_max=tensor(work.high),
    )
    if compiled:
        torch.compiler.reset()
        mppi.compile(dynamic=False)
    x0 = tensor(work.x0)

    def iterate() -> float:
        mppi.U = zeros.clone()
        with torch.no_grad():
            mppi.command(x0, shift_nominal_trajectory=False)
        return float(torch.logsumexp(-mppi.cost_total / work.temperature, 0)) - np.log(samples)

    return iterate


def numba_fused(work: Workload, samples: int, _device: str) -> Iteration:
    """A compiled loop per path on every core, the usual hand-written CPU kernel."""
    import numba

    jit: Any = numba.njit(fastmath=True)
    clip = jit(lambda v, low, high: min(max(v, low), high))
    base = operations(np, clip, np.asarray, jit(lambda v: int(v)), jit)

    @jit
    def dense(weights: Any, bias: Any, inputs: Any) -> Any:
        out = bias.copy()
        for row in range(weights.shape[0]):
            for col in range(weights.shape[1]):
                out[row] += weights[row, col] * inputs[col]
        return out

    def mlp(layers: Layers) -> Any:
        (w1, b1), (w2, b2), (w3, b3) = layers

        def network(inputs: Vector) -> Any:
            hidden = np.tanh(dense(w1, b1, np.array(inputs, np.float32)))
            return dense(w3, b3, np.tanh(dense(w2, b2, hidden)))

        return jit(network)

    dynamics, cost = map(jit, work.build(Ops(np, clip, base.grid, mlp)))
    sigma, low, high = (np.array(v, np.float32) for v in (work.sigma, work.low, work.high))
    temperature = work.temperature

    @numba.njit(fastmath=True, parallel=True)
    def update(x0: Any, mean: Any, noise: Any) -> Any:
        total = np.zeros(samples, np.float32)
        for path in numba.prange(samples):
            x, running = x0, 0.0
            for t in range(mean.shape[0]):
                u = noise[path, t]
                for j in range(len(u)):
                    u[j] = clip(mean[t, j] + sigma[j] * u[j], low[j], high[j])
                x = dynamics(x, u)
                running += cost(x)
            total[path] = running
        return total

    rng = np.random.Generator(np.random.SFC64(0))
    mean = np.zeros((work.horizon, len(sigma)), np.float32)
    controls = np.empty((samples, *mean.shape), np.float32)

    def iterate() -> float:
        rng.standard_normal(dtype=np.float32, out=controls)
        total = update(work.x0, mean, controls)
        weights = np.exp((total.min() - total) / temperature)
        _mean = np.einsum("k,ktm->tm", weights, controls) / weights.sum()
        return float(np.log(weights.mean()) - total.min() / temperature)

    return iterate


PEERS: dict[str, Callable[[Workload, int, str], Iteration]] = {
    "jax": jax_scan,
    "numba": numba_fused,
    "pytorch_mppi": pytorch_mppi,
    "pytorch_mppi_compiled": partial(pytorch_mppi, compiled=True),
    "numpy64": numpy64,
}


def measure(iterate: Iteration, seconds: float) -> tuple[float, float]:
    """Median seconds and median log Z, after two warm-up calls."""
    iterate()
    iterate()
    times: list[float] = []
    values: list[float] = []
    while len(times) < 5 or sum(times) < seconds:
        start = time.perf_counter()
        values.append(iterate())
        times.append(time.perf_counter() - start)
    return median(times), median(values)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS)[:4])
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS)[:5])
    parser.add_argument("--samples", nargs="+", type=int, default=[256, 2048, 16384])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--seconds", type=float, default=0.5)
    args = parser.parse_args()
    for name in args.workloads:
        for samples in args.samples:
            for peer in args.peers:
                iterate = PEERS[peer](WORKLOADS[name], samples, args.device)
                seconds, log_z = measure(iterate, args.seconds)
                row = {"workload": name, "samples": samples, "system": peer, "device": args.device}
                row |= {"microseconds": round(seconds * 1e6, 1), "log_z": round(log_z, 4)}
                print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
