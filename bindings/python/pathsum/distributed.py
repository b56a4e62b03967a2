"""One large estimate, or a batch of starts, spread over a Dask cluster.

The paths are the ones that the sampler would draw by itself, so the result is the same up to
rounding, whichever workers take part. If one stops, Dask does its share again elsewhere. Every
worker needs the same version of pathsum.
"""

from __future__ import annotations

import functools
import hashlib
import threading
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from .arguments import expect, numbers
from .errors import InvalidError, NumericalError, PathsumError
from .results import Estimate
from .sampler import Partial, Sampler, sampler_from_bytes

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["estimate", "estimate_many"]

#: Enough for fast workers to take more than slow ones, and for a lost task to be a small one.
TASKS_PER_THREAD = 16
#: Fewer paths than this take less time than Dask does to hand them out.
FEWEST_PATHS = 1 << 16

_of_thread = threading.local()


def _unpack(packed: bytes, backend: str) -> tuple[bytes, bytes, str]:
    return hashlib.sha256(packed + backend.encode()).digest(), packed, backend


def _part(job: tuple[bytes, bytes, str], starts: Any, first: int, paths: range) -> list[Partial]:
    key, packed, backend = job
    if getattr(_of_thread, "key", None) != key:
        # Dask runs a task on each of a worker's threads, so each takes one core.
        _of_thread.sampler, _of_thread.key = sampler_from_bytes(packed, {}, backend, 1, None), key
    return _of_thread.sampler.partials(starts, first, paths)


def _merged_parts(
    client: Client, sampler: Sampler, starts: Any, samples: int, backend: str
) -> list[Partial]:
    # The sampler checks the starts and the number of paths, before any worker is troubled.
    if (samples := _native.count("samples", samples)) < 1:
        raise InvalidError("the number of samples must be at least 1")
    starts = np.atleast_1d(numbers("the starts", starts, _native.HORIZON_VALUES))
    expect("the sampler", sampler, Sampler).partials(starts[:1], 0, range(samples - 1, samples))
    tasks = TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))
    share = max(FEWEST_PATHS, -(-len(starts) * samples // tasks))
    together, length = max(1, share // samples), -(-share // FEWEST_PATHS) * FEWEST_PATHS

    # As a task, and not as scattered data, the model outlives the worker that holds it.
    job = client.submit(_unpack, sampler._native.saved().to_bytes(), backend, pure=False)
    groups = [
        [
            client.submit(
                _part,
                job,
                starts[first : first + together],
                first,
                range(at, min(at + length, samples)),
                pure=False,
            )
            for at in range(0, samples, length)
        ]
        for first in range(0, len(starts), together)
    ]
    try:
        done = client.gather(groups)
    finally:
        client.cancel([job, *(future for group in groups for future in group)])
    sampler.next_round()
    return [functools.reduce(Partial.merge, parts) for group in done for parts in zip(*group)]


def estimate(
    client: Client, sampler: Sampler, start: ArrayLike, samples: int, backend: str = "auto"
) -> Estimate:
    """As `sampler.estimate`, on the cluster. By default each worker picks its own best back end."""
    return sampler.finish(_merged_parts(client, sampler, [start], samples, backend)[0])


def estimate_many(
    client: Client, sampler: Sampler, starts: ArrayLike, samples: int, backend: str = "auto"
) -> list[Estimate | PathsumError]:
    """As `sampler.estimate_many`, on the cluster."""

    def finish(partial: Partial) -> Estimate | PathsumError:
        try:
            return sampler.finish(partial)
        except NumericalError as error:
            return error

    return [finish(part) for part in _merged_parts(client, sampler, starts, samples, backend)]
