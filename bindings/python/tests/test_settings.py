"""Nothing is accepted and then ignored."""

from dataclasses import is_dataclass

import numpy as np
import pytest

import pathsum as ps
from pathsum import decision, world
from pathsum.wrappers import ReadOnly

SETTINGS = {"dt": 0.05, "horizon": 30, "low": [-2], "high": [2], "backend": "cpu"}


def first_plan(model, **more):
    return ps.Controller(model, **SETTINGS, **more).step([1.0, 0.0]).plan


def test_a_setting_cannot_be_assigned(slider, particle):
    controller = ps.Controller(slider, **SETTINGS)
    for target, name, remedy in [
        (controller, "horizon", "make a new one"),
        (controller, "samples", "call set_samples"),
        (controller, "low", "call set_bounds"),
        (controller, "backend", "call set_backend"),
        (controller, "lambda_", "make a new one"),
        (particle(), "steps", "make a new one"),
        (slider, "cost", "make a new one"),
        (slider, "states", "make a new one"),
        (ps.Simulator(slider, [0, 0], 0.05), "state", "call set_state"),
        (ps.Simulator(slider, [0, 0], 0.05), "dt", "make a new one"),
    ]:
        with pytest.raises(AttributeError, match=f"{name} cannot be assigned; {remedy}"):
            setattr(target, name, 10)
    assert controller.horizon == len(controller.step([0, 0]).plan) == 30


def test_only_plain_records_can_be_assigned_to():
    exported = [getattr(own, name) for own in (ps, world, decision) for name in own.__all__]
    classes = {own for own in exported if isinstance(own, type) and not is_dataclass(own)}
    open_ones = {own for own in classes if not issubclass(own, ReadOnly | BaseException)}
    # The first has slots, the second is an enum, and the third is for users to subclass.
    assert open_ones == {ps.Expr, ps.Status, decision.Tree}


def test_a_subclass_keeps_its_own_attributes(slider):
    class Logged(ps.Controller):
        def step(self, state, time=None):
            self.last = super().step(state, time)
            return self.last

    controller = Logged(slider, **SETTINGS)
    controller.step([0, 0])
    assert controller.step([1, 0]) is controller.last


def test_each_method_of_a_sampling_changes_one_part(slider):
    rest = lambda kind: kind.heavy_tails(0.65).low_discrepancy().taper(1.4).adapt(0.1)  # noqa: E731
    for chained, expected in [
        (ps.Sampling().knots(12), rest(ps.Sampling.knots(12))),
        (ps.Sampling().correlated(0.3), rest(ps.Sampling.correlated(0.3))),
        (ps.Sampling.white().taper(2).knots(3), ps.Sampling.knots(3).taper(2)),
    ]:
        np.testing.assert_array_equal(
            first_plan(slider, sampling=chained), first_plan(slider, sampling=expected)
        )


@pytest.mark.parametrize(
    "chain",
    [
        lambda: ps.Sampling().taper(2).white(),
        lambda: ps.Weights.elite(5).best(),
        lambda: ps.Temperature.ess(5).information(2),
        lambda: ps.Risk.cvar(0.5).worst(),
    ],
)
def test_a_chain_never_drops_its_start(chain):
    with pytest.raises(ps.InvalidError, match="would drop all before it"):
        chain()


def test_a_setting_without_effect_is_refused(slider):
    with pytest.raises(ps.InvalidError, match="temperature"):
        first_plan(slider, weights=ps.Weights.best(), temperature=0.1)
    with pytest.raises(ps.InvalidError, match="anneal"):
        first_plan(slider, sampling=ps.Sampling().anneal(0.5))


def test_a_model_that_knows_its_step_refuses_another():
    for model in [
        world.DifferentialDrive().model(0.05),
        ps.Model(3, 2, lambda x, u, t: x, dt=0.05),
    ]:
        with pytest.raises(ps.InvalidError, match="0.05"):
            ps.Simulator(model, [0, 0, 0], dt=0.2)
        with pytest.raises(ps.InvalidError, match="0.05"):
            ps.Controller(model, dt=0.2, horizon=5, noise=1)


def test_a_new_ensemble_keeps_the_risk(slider):
    members = [ps.Member(), ps.Member(offset=[1, 0])]
    first, second = (
        ps.Controller(slider, **SETTINGS, ensemble=members, risk=ps.Risk.worst()) for _ in "12"
    )
    second.set_ensemble(members)
    assert first.step([1, 0]).cost == second.step([1, 0]).cost


def test_a_law_replaces_a_saved_prior_mean(particle, tmp_path):
    particle(prior_mean=[[1]]).save(tmp_path / "saved")
    law = {"prior_mean": lambda x, t: [-x[0]]}
    loaded = ps.load(tmp_path / "saved").sampler(**law)
    assert loaded.estimate([1], 100).log_z == particle(**law).estimate([1], 100).log_z
