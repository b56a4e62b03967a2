import pickle

import numpy as np
import pytest

import pathsum as ps
from pathsum import world


def test_a_robot_leaves_a_dead_end_on_a_map_from_a_file(tmp_path):
    pixels = np.full((80, 120), 254, np.uint8)
    pixels[30:, 60] = 0
    (tmp_path / "room.pgm").write_bytes(b"P5 120 80 255\n" + pixels.tobytes())
    yaml = "image: room.pgm\nresolution: 0.05\norigin: [0, 0, 0]\nnegate: 0\n"
    (tmp_path / "room.yaml").write_text(yaml + "occupied_thresh: 0.65\nfree_thresh: 0.2")
    room = pickle.loads(pickle.dumps(world.Map.load(tmp_path / "room.yaml")))
    assert room.cells[0, 60] == room.subdivided(2).cell_at(room.point([60.5, 0.5])) == 100
    assert room.grid("costs", lambda cells: cells / 10, nearest=True).at([3.02, 1]) == 10

    walls, body = world.DistanceField("walls", room), world.Footprint.circle(0.22)
    way = world.CostToGo("way", walls, [5, 1], body.radius)
    model = world.DifferentialDrive().model(
        0.05,
        arrival_cost=lambda x, t: way.at(x[:2]),
        step_constraints=lambda x, after, t: walls.swept_clearance(body, x, after),
    )
    controller = ps.Controller(model, dt=0.05, horizon=56, low=[-0.35, -1.9], high=[0.5, 1.9])
    plant = ps.Simulator(model, [2, 1, 0], 0.05)
    for _ in range(320):
        assert not walls.touches(body, plant.step(controller.step(plant.state).control))
    assert way.at(plant.state[:2]) < 0.15 and way.is_reachable_from([1, 1])

    walls.patch(controller.data, (90, 10), np.ones((20, 20), bool))
    assert walls.at([5, 1]) < 0 and walls.clearance(body, [5, 1, 0]) < 0
    assert controller.step(plant.state).status == "infeasible"
    world.DistanceField("walls", room, off_map=False).send(controller.data)
    world.CostToGo("way", walls, [1, 1], 0.22).send(controller.data)
    assert controller.step(plant.state).status.is_feasible
    with pytest.raises(ps.InvalidError, match="inside a wall"):
        world.CostToGo("way", walls, [5, 1], 0.22)
    with pytest.raises(ps.InvalidError, match="whole number"):
        world.Map([[256]], 1)


def test_a_track_reads_the_same_in_a_model_and_outside(tmp_path):
    angles = np.linspace(0, 2 * np.pi, 720, endpoint=False)
    rows = np.c_[4 * np.cos(angles), 4 * np.sin(angles), np.ones(720), np.full(720, 2)]
    np.savetxt(
        tmp_path / "ring.csv", rows, delimiter=",", header="x_m,y_m,w_tr_right_m,w_tr_left_m"
    )
    ring = world.Track.load("line", tmp_path / "ring.csv").limit_speeds(8, 4, 2, 4)
    assert (
        ring.is_closed and ring.has_widths and ring.duration == pytest.approx(2 * np.pi, abs=1e-3)
    )
    assert ring.smoothed(0.2).length == pytest.approx(8 * np.pi, abs=1e-2)
    found = ring.locate(ring.pose(3.0, 0.5)[:2], last=2.9)
    assert found.is_on_track and ring.advance(3.0, found.progress) == pytest.approx(0, abs=3e-3)

    def facts(track, pose):
        here, dot = track.at(0.0), world.Footprint.circle(0.1)
        return [
            here.lateral(pose[:2]),
            here.progress_at(pose[:2]),
            here.heading_error(pose[2]),
            here.curvature,
            here.speed,
            here.clearance(dot, pose),
        ]

    other = world.Track("line", [[0, 0], [1, 0]], widths=np.ones((2, 2)), speeds=[1, 1])
    plant = ps.Simulator(ps.Model(6, 3, lambda x, u, t: facts(other, u)), np.zeros(6), 1)
    ring.send(plant.data)
    expected, pose = [0.5, 0.04, 0.1, 0.25, 4, 1.4], np.array([3.5, 0.035, np.pi / 2 + 0.1])
    np.testing.assert_allclose([plant.step(pose), facts(ring, pose)], [expected] * 2, atol=2e-4)


def test_vehicles_footprints_and_movers():
    np.testing.assert_allclose(world.Omnidirectional().step([0, 0, 0], [1, 2, 0], 0.5), [0.5, 1, 0])
    assert world.KinematicCar(0.5).step([0, 0, 0], [1, np.pi / 4], 0.1)[2] == pytest.approx(0.2)
    assert world.RaceCar(top_speed=3).step([0, 0, 0, 3, 0, 0], [5, 0], 0.1)[3] == 3
    assert world.RaceCar().friction == 1.05

    body = world.Footprint.rectangle(2, 1)
    np.testing.assert_array_equal(body.outline([0, 0, 0])[0], [1, 0.5])
    assert world.Footprint.polygon(body.outline([0, 0, 0])[:4]).radius == body.radius

    people, dot = world.MovingObstacles("people", 2), world.Footprint.circle(0.25)
    model = ps.Model(
        2, 3, lambda x, u, t: [people.clearance(dot, u), people.swept_clearance(dot, u, u)]
    )
    plant = ps.Simulator(model, [0, 0], 1)
    people.send(plant.data, [world.Mover.steady(0.25, [-3, 4], [6, 0], dt=1, steps=3)])
    np.testing.assert_allclose(plant.step([0, 0, 0]), [4.5, 3.5])


def test_a_log_is_read_as_the_caller_describes_it(tmp_path):
    file = tmp_path / "log.csv"
    file.write_text("T,E,N,V\n0,0,0,18\n1,4,0,18\n2,4,4,18\n3,0,4,18\n")
    with pytest.raises(ps.PathsumError, match="name the columns"):
        world.Track.load("line", file)
    for columns in ["_,x,y,speed", [None, "x", "y", "speed"], {"y": "N", "x": "E", "speed": "V"}]:
        line = world.Track.load("line", file, columns=columns, speed_unit="km/h", is_closed=False)
        assert line.length == 12 and line.duration == pytest.approx(12 / 5)
    assert world.Track.load("line", file, columns="_,x,y").length == 16
    with pytest.raises(ps.InvalidError, match="each column's name"):
        world.Track.load("line", file, columns=[1, 2])


def test_a_path_reverses_and_ends():
    path = world.Track("path", [[0, 0], [3, 0], [1, 0]], speeds=[-1, -1, 1])
    path = pickle.loads(pickle.dumps(path))
    assert list(path.reversals) == [3] and path.locate([2.9, 0], last=3).progress == 3.1
    assert [path.at(progress).direction for progress in (1, 4)] == [-1, 1]
    end = path.at(5)
    found = end.overshoot([0.6, -0.3]), end.lateral([0.6, -0.3]), end.speed
    np.testing.assert_allclose(found, [0.4, 0.5, 0], atol=1e-6)


def test_an_array_of_zeros_and_ones_is_not_taken_for_percentages():
    cells = np.array([[0, 1, 0]])
    with pytest.raises(ps.InvalidError, match="threshold"):
        world.DistanceField("walls", world.Map(cells, 1))
    for walls in [cells == 1, 97 * cells]:
        assert world.DistanceField("walls", world.Map(walls, 1)).at([1.5, 0.5]) == -0.5


def test_nothing_can_be_assigned_that_a_model_would_not_see():
    floor = world.Map(np.zeros((8, 8)), 1)
    walls, path = world.DistanceField("walls", floor), world.Track("path", [[0, 0], [3, 0]])
    for owner, name in [
        (floor, "resolution"),
        (floor, "cells"),
        (walls, "threshold"),
        (walls, "map"),
        (world.CostToGo("way", walls, [4, 4], 0.2), "goal"),
        (world.Footprint.circle(1), "radius"),
        (world.MovingObstacles("people", 1), "capacity"),
        (world.Mover(1, [[0, 0]]), "velocity"),
        (path, "is_closed"),
        (path, "speeds"),
        (path.at(1), "speed"),
        (world.DifferentialDrive(), "top_speed"),
        (world.KinematicCar(0.3), "wheelbase"),
        (world.RaceCar(), "friction"),
    ]:
        with pytest.raises(AttributeError, match=name):
            setattr(owner, name, 2)
