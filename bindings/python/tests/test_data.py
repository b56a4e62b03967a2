"""Named data, and the files that hold it."""

import pickle

import numpy as np
import pytest
import torch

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


@pytest.mark.parametrize(
    "name, layer", [("tanh", torch.nn.Tanh), ("ReLU", torch.nn.ReLU), ("silu", torch.nn.SiLU)]
)
def test_a_network_is_its_pytorch_module(name, layer):
    def module():
        hidden = [part for _ in range(6) for part in (layer(), torch.nn.Linear(5, 5))]
        return torch.nn.Sequential(
            torch.nn.Linear(3, 5), *hidden, layer(), torch.nn.Linear(5, 2, bias=False)
        )

    torch.manual_seed(0)
    first, second, point = module(), module(), torch.tensor([0.5, -1.0, 2.0])
    plant = reader(ps.Network("net", first.state_dict(), name), 2)
    np.testing.assert_allclose(plant.step(point), first(point).detach(), atol=1e-6)
    plant.data.set_network(ps.Network("net", second, name))
    np.testing.assert_allclose(plant.step(point), second(point).detach(), atol=1e-6)
    with pytest.raises(ps.InvalidError, match="not Linear layers with sigmoid"):
        ps.Network("net", first, "sigmoid")
    with pytest.raises(ps.InvalidError, match="must have 3 entries"):
        ps.Network("net", first, name)([1.0])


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
        (whole[:8] + b"\x02" + whole[9:], "newer pathsum"),
        (pickle.dumps(print), "not a saved pathsum model"),
    ]:
        (tmp_path / "bad").write_bytes(content)
        with pytest.raises(ps.FileError, match=words):
            ps.load(tmp_path / "bad")
