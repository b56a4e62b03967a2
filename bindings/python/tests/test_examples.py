"""The examples that need no PyTorch."""


def test_gymnasium_itself_gives_the_returns(example):
    pendulum, mountain_car = example("gymnasium_tasks")
    assert pendulum >= -135 and mountain_car > 90


def test_the_mujoco_pole_ends_upright(example):
    assert example("mujoco_cartpole") < 0.1
