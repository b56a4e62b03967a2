"""Swings up a MuJoCo cart-pole. It cannot be traced, so it scores the controller's sequences."""

import mujoco
import numpy as np
from mujoco import rollout

import pathsum as ps

CARTPOLE = """
<mujoco>
  <option timestep="0.04" integrator="RK4"><flag contact="disable"/></option>
  <worldbody>
    <body name="cart">
      <joint name="rail" type="slide" axis="1 0 0"/>
      <geom type="box" size="0.2 0.1 0.05" mass="1"/>
      <body name="pole">
        <joint type="hinge" axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.8" size="0.02" mass="0.1"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="rail"/></actuator>
</mujoco>
"""


def costs(model: mujoco.MjModel, plant: mujoco.MjData, sequences: np.ndarray) -> np.ndarray:
    """The cost of each sequence of controls, from the plant's present state."""
    start = np.concatenate([[plant.time], plant.qpos, plant.qvel])
    states, _ = rollout.rollout(model, mujoco.MjData(model), start, sequences)
    _, position, angle, speed, spin = np.moveaxis(states, -1, 0)
    each_step = 10 * (1 + np.cos(angle)) + position**2 + 0.1 * speed**2 + 0.05 * spin**2
    return each_step.sum(axis=1)


def main() -> float:
    model = mujoco.MjModel.from_xml_string(CARTPOLE)
    plant = mujoco.MjData(model)
    controller = ps.Controller.without_model(1, dt=0.04, horizon=30, low=-10, high=10, samples=128)
    for _ in range(150):
        command = None
        while command is None:
            command = controller.tell(costs(model, plant, controller.ask()))
        plant.ctrl[:] = command.control
        mujoco.mj_step(model, plant)
    lean = abs(ps.wrap_angle(plant.qpos[1] - np.pi))
    print(f"The pole ends {lean:.3f} rad from upright.")
    return lean


if __name__ == "__main__":
    main()
