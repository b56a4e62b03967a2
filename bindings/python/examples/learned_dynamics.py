"""Learns a pendulum's dynamics in PyTorch, and swings it up on what it learned."""

import numpy as np
import torch

import pathsum as ps

DT = 0.05


def true_acceleration(angle: np.ndarray, spin: np.ndarray, torque: np.ndarray) -> np.ndarray:
    """The plant, which the controller never sees."""
    return 15 * np.sin(angle) - 0.2 * spin + 3 * torque


def features(angle: np.ndarray, spin: np.ndarray, torque: np.ndarray) -> list[np.ndarray]:
    """The network's inputs, for training and for tracing alike."""
    return [np.sin(angle), np.cos(angle), spin / 8, torque / 2]


def learn() -> torch.nn.Module:
    torch.manual_seed(0)
    seen = np.random.default_rng(0).uniform([-np.pi, -8, -2], [np.pi, 8, 2], (2000, 3)).T
    inputs = torch.tensor(np.stack(features(*seen), axis=1), dtype=torch.float32)
    targets = torch.tensor(true_acceleration(*seen)[:, None] / 20, dtype=torch.float32)
    net = torch.nn.Sequential(torch.nn.Linear(4, 32), torch.nn.Tanh(), torch.nn.Linear(32, 1))
    optimiser = torch.optim.Adam(net.parameters(), lr=0.01)
    for _ in range(500):
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(net(inputs), targets).backward()
        optimiser.step()
    return net


def main() -> float:
    network = ps.Network("dynamics", learn().state_dict(), "tanh")

    def step(x: np.ndarray, u: np.ndarray, t: float) -> list[float]:
        spin = x[1] + DT * 20 * network(features(x[0], x[1], u[0]))[0]
        return [x[0] + DT * spin, spin]

    model = ps.Model(2, 1, step, cost=lambda x, u, t: ps.wrap_angle(x[0]) ** 2 + 0.1 * x[1] ** 2)
    controller = ps.Controller(model, dt=DT, horizon=25, low=-2, high=2)
    # After more training, controller.data.set_network(...) swaps the weights in as it runs.
    angle, spin = np.array([np.pi, 0.0])
    for _ in range(200):
        spin = spin + DT * true_acceleration(angle, spin, controller.step([angle, spin]).control[0])
        angle = angle + DT * spin
    print(f"The pendulum ends {abs(ps.wrap_angle(angle)):.3f} rad from upright.")
    return abs(ps.wrap_angle(angle))


if __name__ == "__main__":
    main()
