import pickle

import numpy as np
import pytest

import pathsum as ps

SETTINGS = {"dt": 0.05, "horizon": 30, "low": [-2], "high": [2]}


def settle(model, controller, cycles=120):
    plant = ps.Simulator(model, [1.0, 0.0], 0.05)
    for _ in range(cycles):
        plant.step(controller.step(plant.state).control)
    return plant


def test_a_command_has_its_plan_its_path_and_its_terms(slider, backend):
    controller = ps.Controller(slider, **SETTINGS, samples=128, backend=backend)
    command = pickle.loads(pickle.dumps(controller.step([1.0, 0.0])))
    assert command.status == "ok" and command.status is ps.Status.OK and command.status.is_feasible
    assert command.plan.shape == (30, 1) and command.control == command.plan[0] < 0
    plant = ps.Simulator(slider, [1.0, 0.0], 0.05)
    np.testing.assert_allclose([plant.step(u) for u in command.plan], command.path[1:])
    assert command.cost == pytest.approx(sum(command.costs.values())) == pytest.approx(plant.cost)
    assert command.violations == {"speed": 0} and command.search.samples == 128
    assert controller.backend.startswith(backend)
    assert (controller.horizon, controller.dt, controller.period) == (30, 0.05, 0.05)
    hopeless = controller.step([0, 9])
    assert hopeless.status == ps.Status.INFEASIBLE and hopeless.search.dead_share == 1


@pytest.mark.parametrize(
    "method",
    [
        {"sampling": ps.Sampling.white().on_rate().antithetic(), "temperature": 0.1},
        {"sampling": ps.Sampling.correlated(0.3).heavy_tails(0.5).anneal(0.5), "rounds": 2},
        {"sampling": ps.Sampling.knots(4).low_discrepancy().taper(2).adapt(0.2)},
        {"weights": ps.Weights.elite(20), "noise": [[0.5]]},
        {"weights": ps.Weights.best(), "candidates": 1},
        {"weights": ps.Weights.tsallis(0.5), "temperature": ps.Temperature.information(3)},
        {"temperature": ps.Temperature.ess(30), "control_cost": 0.001},
        {"rate_limits": [(-20, 20)], "projection": lambda u, x: np.clip(u, -1.5, 1.5)},
        {
            "ensemble": [ps.Member(), ps.Member({"goal": 0.02}, offset=[0, 0.01])],
            "risk": ps.Risk.cvar(0.5),
        },
        {"tube": 0.5, "tube_gain": [[-2, -2]]},
        {"deadline": 0.001, "delays": 0.01, "period": 0.05},
    ],
)
def test_each_method_is_used_and_reaches_the_goal(slider, method):
    plant = settle(slider, ps.Controller(slider, **SETTINGS, **method))
    usual = settle(slider, ps.Controller(slider, **SETTINGS))
    assert abs(plant.state[0]) < 0.1 and plant.breaches == 0
    assert (plant.cost != usual.cost) or "tube" in method


def test_setters_equal_arguments_and_questions_are_answered(slider):
    changed, members = (
        ps.Controller(slider, **SETTINGS),
        [ps.Member(weight=2), ps.Member({"goal": [1]})],
    )
    changed.set_bounds(-1, 1)
    changed.set_rate_limits([(-9, 9)])
    changed.set_noise(0.3)
    changed.set_temperature(0.5)
    changed.set_weights(ps.Weights.tsallis(0.9))
    changed.set_samples(300)
    changed.set_ensemble(members, ps.Risk.worst())
    changed.set_backend("cpu")
    changed.set_time(4)
    built = ps.Controller(
        slider,
        dt=0.05,
        horizon=30,
        low=-1,
        high=1,
        rate_limits=[(-9, 9)],
        noise=0.3,
        temperature=0.5,
        weights=ps.Weights.tsallis(0.9),
        samples=300,
        ensemble=members,
        risk=ps.Risk.worst(),
    )
    np.testing.assert_array_equal(changed.step([2, 0]).plan, built.step([2, 0], time=4).plan)
    best = built.diagnostics(3).best_paths
    assert best[0].score <= best[2].score and best[0].states.shape == (31, 2)
    assert len(built.fan(7)) == 7 and built.gain().shape == built.gain([0.1, 0.1]).shape == (1, 2)

    stuck = ps.Controller(slider, **SETTINGS, fallback=lambda x, t: -0.1 * x[1:])
    assert stuck.step([0, 9]).control == pytest.approx(-0.9)


def test_instances_have_their_own_data_and_plans(slider):
    fleet = ps.Controller(slider, **SETTINGS, instances=3, noise=[0.5])
    fleet.data.set_parameter("goal", 5)
    fleet.instance(-1).set_parameter("goal", -5)
    assert [np.sign(own.control[0]) for own in fleet.step_many(np.zeros((3, 2)))] == [1, 1, -1]
    assert fleet.data.parameter("goal") == [5]

    fleet.set_noise(0)
    fleet.reset()
    fleet.set_previous_control([0])
    fleet.instance(1).set_plan([[0.25]])
    assert [own.control[0] for own in fleet.step_many(np.zeros((3, 2)))] == [0, 0.25, 0]


def test_ask_and_tell():
    controller = ps.Controller.without_model(2, dt=0.1, horizon=4, low=-1, high=1, rounds=8)
    command, shapes = None, []
    while command is None:
        sequences = controller.ask()
        shapes.append(sequences.shape)
        command = controller.tell(((sequences - [0.5, -0.25]) ** 2).sum(axis=(1, 2)))
    assert shapes == [(1024, 4, 2)] * 8 + [(1, 4, 2)]
    np.testing.assert_allclose(command.control, [0.5, -0.25], atol=0.05)
    with pytest.raises(ps.InvalidError, match="call ask first"):
        controller.tell([0.0])


def test_auto_says_when_it_cannot_use_its_gpu():
    def step(x, u, t):
        return [sum(k * x[0] + u[0] for k in np.linspace(0, 1e-4, 11_000)) / 11_000]

    model = ps.Model(1, 1, step, arrival_cost=lambda x, t: (x[0] - 1) ** 2)
    settings = {"dt": 1, "horizon": 2, "noise": 1, "samples": 64, "adapter": 0}
    controller = ps.Controller(model, **settings, backend="auto")
    command = controller.step([0])
    assert command.gpu_failed and command.status == "ok" and "operations" in controller.backend
    with pytest.raises(ps.PathsumError, match="operations in a step on a GPU"):
        ps.Controller(model, **settings, backend="gpu")


def test_a_plant_can_be_as_late_as_its_controller_expects(slider):
    command = ps.Controller(slider, **SETTINGS, delays=[0.12]).step([1.0, 0.0])
    plant = ps.Simulator(slider, [1.0, 0.0], 0.05)
    plant.set_delays([0.12], [0])
    np.testing.assert_allclose([plant.step(u) for u in command.plan], command.path[1:], atol=1e-12)
    assert not command.gpu_failed
