"""Two of Gymnasium's environments under the default controller, with the real ones as the plant."""

import gymnasium
import numpy as np

import pathsum as ps


def pendulum() -> ps.Model:
    """Pendulum-v1, with its reward as a cost."""

    def step(x: np.ndarray, u: np.ndarray, t: float) -> list[float]:
        spin = np.clip(x[1] + 0.05 * (15 * np.sin(x[0]) + 3 * u[0]), -8, 8)
        return [x[0] + 0.05 * spin, spin]

    return ps.Model(
        states=2,
        controls=1,
        step=step,
        cost=lambda x, u, t: ps.wrap_angle(x[0]) ** 2 + 0.1 * x[1] ** 2 + 0.001 * u[0] ** 2,
    )


def mountain_car() -> ps.Model:
    """MountainCarContinuous-v0. Time and effort cost until the goal."""

    def step(x: np.ndarray, u: np.ndarray, t: float) -> list[float]:
        speed = np.clip(x[1] + 0.0015 * u[0] - 0.0025 * np.cos(3 * x[0]), -0.07, 0.07)
        position = np.clip(x[0] + speed, -1.2, 0.6)
        return [position, ps.where(position <= -1.2, np.maximum(speed, 0), speed)]

    return ps.Model(
        states=2,
        controls=1,
        step=step,
        cost=lambda x, u, t: {"time": 0.1, "effort": 0.1 * u[0] ** 2},
        terminal=lambda x: 20 * np.maximum(0.45 - x[0], 0),
        ends_when=lambda x, t: x[0] >= 0.45,
    )


def episode(name: str, controller: ps.Controller, seed: int) -> float:
    """The return of one episode."""
    environment, total, is_over = gymnasium.make(name), 0.0, False
    seen, _ = environment.reset(seed=seed)
    while not is_over:
        # The pendulum is seen as the cosine and the sine of its angle, and its spin.
        state = [np.arctan2(seen[1], seen[0]), seen[2]] if len(seen) == 3 else seen
        action = controller.step(state).control.astype(np.float32)
        seen, reward, has_ended, is_late, _ = environment.step(action)
        total, is_over = total + float(reward), has_ended or is_late
    return total


def mean_return(name: str, model: ps.Model, horizon: int, limit: float, samples: int) -> float:
    """The mean return of the episodes with seeds 0 to 49."""

    def controller(seed: int) -> ps.Controller:
        return ps.Controller(
            model, dt=0.05, horizon=horizon, low=-limit, high=limit, samples=samples, seed=seed
        )

    return float(np.mean([episode(name, controller(seed), seed) for seed in range(50)]))


def main() -> list[float]:
    returns = [
        mean_return("Pendulum-v1", pendulum(), horizon=20, limit=2, samples=256),
        mean_return("MountainCarContinuous-v0", mountain_car(), horizon=100, limit=1, samples=1024),
    ]
    print("Pendulum-v1: {:.1f}, MountainCarContinuous-v0: {:.1f}".format(*returns))
    return returns


if __name__ == "__main__":
    main()
