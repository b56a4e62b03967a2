"""Named data, and the files that hold it."""

import pickle

import numpy as np
import pytest

import pathsum as ps


def reader(function, size=1):
    """A simulator whose next state is a function of a control of three numbers."""
    return ps.Simulator(ps.Model(size, 3, lambda x, u, t: function(u)), np.zeros(size), 1.0)


def test_parameters_and_inputs_are_numbers_outside_a_model():
    gains, route = ps.Parameter("gains", [[1, 2], [3, 4]]), ps.Input("route", [[1, 0], [0, 1]])

    def function(u):
        return gains.get() @ route.get() + u[:2]

    np.testing.assert_array_equal(function(np.ones(3)), [2, 4])
    plant = reader(function, 2)
    assert [list(plant.step([1, 1, 1])) for _ in range(3)] == [[2, 4], [3, 5], [3, 5]]
    plant.data.set_parameter("gains", np.eye(2))
    plant.data.set_input("route", [[7, 8]])
    assert list(plant.step([0, 0, 0])) == [7, 8]
    with pytest.raises(ps.InvalidError, match=r'the names are \["gains"\]'):
        plant.data.set_parameter("gain", 1)


def test_a_grid_is_indexed_as_numpy_has_it():
    z, y, x = np.mgrid[:2, :3, :4]
    grid = ps.Grid(
        "g", x + 10 * y + 100 * z, resolution=[1, 2, 4], origin=[-0.5, -1, -2], outside=-1
    )
    plant = reader(grid.at)
    assert grid.at([2.5, 3, 1]) == plant.step([2.5, 3, 1])[0] == 2.5 + 15 + 25
    assert grid.at([9, 0, 0]) == -1
    plant.data.patch_grid("g", (2, 1, 0), [[[5, 6]]])
    assert plant.step([3, 2, 0]) == 6
    plant.data.set_grid(ps.Grid("g", np.full((1, 1, 1), 3), outside=0))
    assert plant.step([0.5] * 3) == 3
    assert ps.Grid("line", [0.1, np.inf], nearest=True, half_precision=True).at(0.9) == np.float16(
        0.1
    )


def test_a_matrix_keeps_its_shape_wherever_it_is_set(tmp_path):
    gains = ps.Parameter("gains", np.zeros((2, 3)))
    model = pickle.loads(pickle.dumps(ps.Model(2, 3, lambda x, u, t: gains.get() @ u)))
    controller = ps.Controller(model, dt=1, horizon=2, noise=1)
    sampler = pickle.loads(pickle.dumps(ps.Sampler(model, dt=1, steps=2, noise=1)))
    controller.save(tmp_path / "saved")
    saved = ps.load(tmp_path / "saved")
    for change in [
        saved.controller().data.set_parameter,
        ps.Simulator(saved.model, [0, 0], 1).data.set_parameter,
        controller.data.set_parameter,
        controller.instance(0).set_parameter,
        lambda name, values: controller.set_ensemble([ps.Member({name: values})]),
        sampler.data.set_parameter,
        ps.Simulator(model, [0, 0], 1).data.set_parameter,
    ]:
        change("gains", np.ones((2, 3)))
        change("gains", range(6))
        with pytest.raises(ps.InvalidError, match=r"the shape \(2, 3\), but has \(3, 2\)"):
            change("gains", np.ones((3, 2)))


@pytest.mark.parametrize(
    "name, activation",
    [("tanh", np.tanh), ("ReLU", lambda x: x.clip(0)), ("silu", lambda x: x / (1 + np.exp(-x)))],
)
def test_a_network_is_its_layers_in_the_order_of_their_numbers(name, activation):
    random, point = np.random.default_rng(0), np.array([0.5, -1.0, 2.0])
    layers = [(random.normal(size=(3, 3)) / 2, random.normal(size=3)) for _ in range(12)]
    expected = point
    for matrix, bias in layers[:-1]:
        expected = activation(matrix @ expected + bias)
    last = layers[-1][0] @ expected
    plant = reader(ps.Network("net", layers, name), 3)
    np.testing.assert_allclose(plant.step(point), last + layers[-1][1], rtol=1e-5)

    named = {f"f.{i}.weight": matrix for i, (matrix, _) in enumerate(layers)}
    named |= {f"f.{i}.bias": bias for i, (_, bias) in enumerate(layers[:-1])}
    plant.data.set_network(ps.Network("net", named | {"g.weight": [[1]]}, name, prefix="f."))
    np.testing.assert_allclose(plant.step(point), last, rtol=1e-5)
    with pytest.raises(ps.FileError, match="missing.safetensors"):
        ps.Network("net", "missing.safetensors", name)


def test_a_file_holds_the_data_and_the_settings_as_they_are_now(slider, tmp_path):
    controller = ps.Controller(slider, dt=0.05, horizon=9, low=-1, high=1, seed=3)
    controller.data.set_parameter("goal", 4)
    controller.set_samples(99)
    controller.save(tmp_path / "slider.pathsum")
    saved = ps.load(tmp_path / "slider.pathsum")
    np.testing.assert_array_equal(
        saved.controller().step([0, 0]).plan, controller.step([0, 0]).plan
    )
    assert saved.controller(horizon=5).step([0, 0]).plan.shape == (5, 1)

    model = pickle.loads(pickle.dumps(saved.model))
    assert (
        isinstance(model, ps.Model) and ps.Simulator(model, [0, 0], 1).data.parameter("goal") == 4
    )
    model.save(tmp_path / "bare.pathsum")
    with pytest.raises(ps.InvalidError, match="dt has no default"):
        ps.load(tmp_path / "bare.pathsum").controller()


def test_an_argument_replaces_only_its_own_saved_setting(root):
    saved = ps.load(root / "tests/saved/format_1.pathsum")
    plan = saved.controller(high=[0.5, 1], noise=50).step([4, 0]).plan
    assert -2 <= plan.min() < -0.5 and plan[:, 0].max() <= 0.5
    costs = [saved.controller(**own).step([0, 0]).cost for own in ({}, {"risk": ps.Risk.mean()})]
    assert costs[0] != costs[1]
    moved = [
        saved.sampler(noise=1, prior_mean=[[1, 1]], **own)
        for own in ({}, {"proposal_mean": [[1, 1]]})
    ]
    assert moved[0].estimate([0, 0], 1e3).log_z == moved[1].estimate([0, 0], 1000).log_z


def test_a_bad_file_says_so(root, tmp_path):
    whole = (root / "tests/saved/format_1.pathsum").read_bytes()
    for content, words in [
        (whole[:-1], "cut short"),
        (whole[:8] + b"\x7f" + whole[9:], "newer pathsum"),
        (pickle.dumps(print), "not a saved pathsum model"),
    ]:
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(ps.FileError, match=words):
            ps.load(tmp_path / "bad")
