import dataclasses
import math
import pickle

import numpy as np
import pytest

import pathsum as ps

# The oracle lq_scalar_coarse.
LOG_Z, CONTROL = -1.50338628851, -0.914966169961


def assert_same(first, second):
    np.testing.assert_equal(dataclasses.asdict(first), dataclasses.asdict(second))


@pytest.mark.parametrize(
    "proposal",
    [
        {},
        {"proposal_mean": [[-0.5]], "proposal_sigma": 1.1},
        {"proposal_feedback": lambda x, t: -0.6 * x, "proposal_sigma": lambda x, t: 1.1 + 0.1 * t},
    ],
)
def test_an_estimate_meets_the_oracle(particle, backend, proposal):
    e = particle(backend=backend, **proposal).estimate([1.0], samples=40_000, time=0.0)
    assert abs(e.log_z - LOG_Z) < 4 * e.log_z_error < 0.03
    assert abs(e.control[0] - CONTROL) < 4 * e.control_error[0] < 0.1
    assert e.value == pytest.approx(-0.5 * e.log_z) and e.kl == pytest.approx(
        (e.value - e.cost) / 0.5
    )
    assert e.is_reliable and e.plan.shape == (5, 1) and 100 < e.ess < e.samples == 40_000


def test_an_unreliable_result_says_why_and_what_to_do(particle):
    sampler = particle()
    assert sampler.estimate([1], 10_000).doubt is None
    assert sampler.gradient([1], 10_000).doubt is None
    few = sampler.finish(pickle.loads(pickle.dumps(sampler.partial([1], range(50)))))
    for result in [few, sampler.estimate([1], 50), sampler.gradient([1], 50)]:
        assert not result.is_reliable and "below 100: draw more paths" in result.doubt


def test_nothing_can_be_assigned(particle):
    sampler = particle()
    for own, name in [(sampler, "alpha"), (sampler.partial([1], range(9)), "paths")]:
        with pytest.raises(AttributeError, match="cannot be assigned"):
            setattr(own, name, 2)


def test_a_prior_mean_is_a_sequence_or_a_function_and_a_wall_is_infinite(backend):
    walker = ps.Model(
        1, 1, lambda x, u, t: x + u + t, terminal=lambda x: ps.where(x[0] < 1, float("inf"), 0)
    )
    for mean in [[[0.5]], lambda x, t: [0.5 + x[0]]]:
        sampler = ps.Sampler(walker, noise=1, dt=1, steps=1, prior_mean=mean, backend=backend)
        for time, share in [(0.5, 0.5), (None, 0.5 * math.erfc(0.5 / 2**0.5))]:
            e = sampler.estimate([0], 20_000, time=time)
            assert abs(e.log_z - math.log(share)) < 4 * e.log_z_error
    alive, dead = sampler.estimate_many([[0], [-99]], 100)
    assert alive.dead > 0 and isinstance(dead, ps.NumericalError)


def test_lists_and_arrays_of_any_type_and_strides_are_the_same(particle):
    wide = np.arange(12.0).reshape(3, 4) / 4
    for starts in [wide[::-1, 2:3], np.asfortranarray(wide)[::-1, 2:3].astype(np.float32)]:
        found, expected = (
            particle().estimate_many(own, 64) for own in (starts, [[2.5], [1.5], [0.5]])
        )
        assert_same(found[2], expected[2])
    unaligned = np.frombuffer(b"." + np.float64(1).tobytes(), offset=1)
    for start in [unaligned, (1,), np.array([1]), wide[1, ::9], memoryview(b"\1")]:
        assert_same(particle().estimate(start, np.int64(64)), particle().estimate([1.0], 64))


def test_gradients_iterations_observations_and_paths(particle):
    sampler = particle(
        observe_end={"end": lambda x: x[0]},
        observe_steps={"u": lambda x, u, t: u},
        observe_total={"sum": lambda x, u, t: u[0]},
    )
    e = sampler.estimate([1], 10_000)
    np.testing.assert_allclose(e.observed["u"][:, :1], e.plan, atol=1e-5)
    assert e.observed["sum"][0, 0] == pytest.approx(e.plan.sum(), abs=1e-5)

    exact, rough = sampler.gradient([1], 40_000), sampler.gradient([1], 40_000, step=0.01)
    assert (exact.method, rough.method) == ("derivatives", "differences")
    assert abs(exact.log_z - rough.log_z) < 4 * np.hypot(exact.log_z_error, rough.log_z_error)
    assert [sampler.iterate("adapt_proposal", [1], 10_000) for _ in range(2)][1].ess > e.ess
    sampler.restart_iterations()

    scores = sampler.scores([1], 10)
    assert sampler.replay([1], scores.round, 3).cost == pytest.approx(scores.costs[3], rel=1e-4)
    (path,) = sampler.draw([1], 100, 1)
    assert_same(sampler.replay([1], path.round, path.index), path)
    ends = [own.states[-1, 0] for own in sampler.draw_exactly([1], 0, 400, 100_000).paths]
    assert abs(np.mean(ends) - e.observed["end"][0, 0]) < 4 * np.std(ends) / 20


def test_setters_equal_arguments(particle):
    changed = particle()
    changed.set_alpha(2)
    changed.set_sigma([0.7])
    changed.set_bounds(-1, [2])
    changed.set_prior_mean([[0.1]])
    changed.set_proposal_mean([[0.2]])
    changed.set_time(3)
    changed.set_backend("cpu", threads=1)
    changed.reseed(9)
    built = particle(
        alpha=2,
        sigma=0.7,
        low=[-1],
        high=2,
        prior_mean=[[0.1]],
        proposal_mean=[[0.2]],
        time=3,
        seed=9,
    )
    assert_same(changed.estimate([1], 500), built.estimate([1], 500))
    assert "1 thread" in changed.backend and (changed.round, changed.time) == (1, 3)


def test_samplers_parts_and_results_pickle(particle):
    sampler = particle(seed=2)
    first = sampler.estimate([1], 100)
    assert_same(pickle.loads(pickle.dumps(first)), first)
    copy = pickle.loads(pickle.dumps(sampler))
    part = pickle.loads(pickle.dumps(copy.partial([1], range(300, 1000))))
    merged = sampler.finish(part.merge(sampler.partial([1], range(300))))
    whole = sampler.estimate([1], 1000)
    assert merged.log_z == pytest.approx(whole.log_z, abs=1e-6)
    assert_same(copy.estimate([1], 1000), whole)


def test_bad_arguments_name_their_cause(particle):
    for call, words in [
        (lambda: particle(alpha=-1), "alpha must be positive"),
        (lambda: particle(steps=2.5), "steps must be a whole number"),
        (lambda: particle(noise=1), "not both"),
        (lambda: particle(prior_mean=np.zeros((6, 1))), "6 rows for 5 steps"),
        (lambda: particle(backend="cuda"), "no back end named"),
        (lambda: particle(adapter=99), "no adapter"),
        (lambda: particle(low=[0, 0]), "1 entries"),
        (lambda: particle().estimate([1, 2], 10), "must have 1 entries"),
        (lambda: particle().estimate([[1, 2], [3, 4]], 10), "a list of numbers"),
        (lambda: particle().estimate([math.nan], 10), "finite"),
        (lambda: particle().estimate([1], 0), "at least 1"),
        (lambda: particle().iterate("again", [1], 10), "adapt_proposal"),
        (lambda: ps.Sampler(None), "expected a Model"),
    ]:
        with pytest.raises(ps.InvalidError, match=words):
            call()
    assert ps.adapters()[0].name in particle(adapter=0).backend
