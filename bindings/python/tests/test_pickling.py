"""Plain data pickles and copies. Everything else says what to do in its place."""

import copy
import pickle

import numpy as np
import pytest
from manual import provide_files

import pathsum as ps
from pathsum import decision, world


@pytest.fixture(params=["pickle", "deepcopy"])
def again(request):
    return copy.deepcopy if request.param == "deepcopy" else lambda x: pickle.loads(pickle.dumps(x))


def test_grids_networks_and_shapes(again):
    cells, origin = np.arange(6.0).reshape(2, 3) / 7, [1.0, 2.0]
    grid = ps.Grid(
        "g", cells, resolution=[1, 2], origin=origin, yaw=0.1, outside=9, half_precision=True
    )
    origin[0] = cells[0, 0] = 5
    for point in ([2.2, 4.1], [0, 0]):
        assert again(grid).at(point) == grid.at(point)
    network = ps.Network("n", [([[1, 2], [3, 4]], [0, -9]), ([[1, 1]], [5])], "relu")
    assert again(network)([1, 1]) == network([1, 1]) == 8
    for body in (world.Footprint.circle(1), world.Footprint.polygon([[0, 0], [2, 0], [0, 1]])):
        np.testing.assert_array_equal(again(body).outline([1, 2, 3]), body.outline([1, 2, 3]))
    assert again(world.MovingObstacles("people", 2)).clearance(body, [0, 0, 0]) > 100
    assert again(world.RaceCar(friction=0.5)).grip == pytest.approx(0.5 * 9.81)


def test_a_field_keeps_its_patches_and_a_cost_to_go_does_not_gain_them(again):
    walls = world.DistanceField("w", world.Map(np.zeros((40, 50)), 0.1), off_map=False, reach=2)
    plant = ps.Simulator(ps.Model(1, 2, lambda x, u, t: walls.at(u)), [0], 1)
    before = world.CostToGo("way", walls, [1, 1], 0.2)
    walls.patch(plant.data, (20, 5), np.ones((12, 3), bool))
    after = world.CostToGo("way", walls, [1, 1], 0.2)
    assert after.at([3, 1]) > before.at([3, 1]) + 0.1 and walls.map.cells.sum() == 3600
    for own in (walls, before, after):
        assert again(own).at([3, 1]) == own.at([3, 1])


def test_tracks_need_no_file(again, tmp_path):
    provide_files("ring.csv", tmp_path)
    ring = world.Track.load("line", tmp_path / "ring.csv")
    (tmp_path / "ring.csv").unlink()
    plain = world.Track("line", [[0, 0], [3, 0], [3, 3]], speeds=[1, 2, 1])
    for track in (ring, ring.smoothed(0.5).limit_speeds(8, 4, 2, 4), plain):
        twin = again(track)
        for fact in ("length", "duration", "is_closed", "has_widths", "points", "edges"):
            np.testing.assert_equal(getattr(twin, fact), getattr(track, fact))
        assert again(track.at(2.0)).progress_at([4, 2]) == track.at(2.0).progress_at([4, 2])


def test_markov_problems_and_trees(again):
    problem = decision.MarkovProblem([[0.5, 0.5], [0, 1]], [1, 0], 2)
    np.testing.assert_array_equal(again(problem).first_exit([1]), problem.first_exit([1]))
    below = decision.ExplicitTree(2, [(0.5, 0, None), (0.5, 1, None)])
    tree = decision.ExplicitTree(1, iter([(0.3, 0, below), (0.7, 2, below)]))
    for own in (tree, tree.equivalent(lambda path: 3 + sum(path))):
        found, expected = (decision.solve(each, [1]) for each in (again(own), own))
        assert (found.beta, found.value) == (expected.beta, expected.value)


def test_a_copy_of_a_simulator_or_a_rejection_sampler_goes_its_own_way(slider):
    plant = ps.Simulator(slider, [1, 0], 0.05)
    plant.step([1])
    twin = copy.deepcopy(plant)
    twin.data.set_parameter("goal", 9)
    np.testing.assert_array_equal(twin.step([1]), plant.step([1]))
    assert twin.time == plant.time == 0.1 and twin.cost > plant.cost

    choice, picker = decision.Choice.uniform(np.zeros(1000)), decision.Rejection(3)
    assert copy.deepcopy(picker).choose(choice, 1, 0) == picker.choose(choice, 1, 0)


def test_what_does_not_pickle_says_what_to_do(slider):
    controller = ps.Controller(slider, dt=0.05, horizon=9, noise=1)
    for own, words in [
        (controller, "`save`"),
        (controller.instance(0), "`save`"),
        (controller.data, "what it belongs to"),
        (ps.Simulator(slider, [0, 0], 1), "`state`"),
        (decision.Rejection(), "seed"),
    ]:
        with pytest.raises(TypeError, match=words):
            pickle.dumps(own)
