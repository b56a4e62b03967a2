"""All that needs PyTorch, which `scripts/test.sh --torch` installs."""

import numpy as np
import pytest
import torch
from manual import PAGES, needs_torch, run_python, snippets
from pytorch_mppi import MPPI

import pathsum as ps


def test_the_manual_runs(tmp_path):
    python = [code for page in PAGES for kind, code in snippets(page) if kind == "python"]
    assert any(map(needs_torch, python))
    for code in filter(needs_torch, python):
        run_python(code, tmp_path)


def test_the_pole_ends_upright_on_learned_dynamics(example):
    assert example("learned_dynamics") < 0.1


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
    network = ps.Network("net", first.state_dict(), name)
    plant = ps.Simulator(ps.Model(2, 3, lambda x, u, t: network(u)), [0, 0], 1)
    np.testing.assert_allclose(plant.step(point), first(point).detach(), atol=1e-6)
    plant.data.set_network(ps.Network("net", second, name))
    np.testing.assert_allclose(plant.step(point), second(point).detach(), atol=1e-6)
    with pytest.raises(ps.InvalidError, match="not Linear layers with sigmoid"):
        ps.Network("net", first, "sigmoid")
    with pytest.raises(ps.InvalidError, match="must have 3 entries"):
        ps.Network("net", first, name)([1.0])


def test_the_update_is_that_of_pytorch_mppi_from_the_same_samples(backend):
    paths, steps, temperature = 500, 12, 3.0
    covariance = np.array([[0.5, 0.1], [0.1, 0.3]])
    start, plan = np.array([0.8, -0.2]), np.linspace([0.3, -0.4], [-0.2, 0.1], steps)

    def dynamics(xp, x, u):
        return [x[0] + 0.1 * x[1] + 0.05 * u[1], x[1] + 0.1 * (u[0] - xp.sin(x[0]))]

    model = ps.Model(
        2,
        2,
        step=lambda x, u, t: dynamics(np, x, u),
        cost=lambda x, u, t: 0.1 * u @ u,
        arrival_cost=lambda x, t: x @ x,
        terminal=lambda x: 5 * x[0] ** 2,
    )
    ours = ps.Controller(
        model,
        dt=0.1,
        horizon=steps,
        samples=paths,
        low=-9,
        high=9,
        backend=backend,
        sampling=ps.Sampling.white(),
        noise=np.linalg.cholesky(covariance),
        temperature=temperature,
        control_cost=temperature,
    )
    ours.set_plan(plan)
    command = ours.step(start)
    samples = np.array([path.controls for path in ours.fan(paths)])

    theirs = MPPI(
        lambda x, u: torch.stack(dynamics(torch, x.T, u.T), dim=1),
        lambda x, u: (x * x).sum(1) + 0.1 * (u * u).sum(1),
        nx=2,
        noise_sigma=torch.tensor(covariance),
        num_samples=paths,
        horizon=steps,
        lambda_=temperature,
        terminal_state_cost=lambda x, u: 5 * x[..., -1, 0] ** 2,
        U_init=torch.tensor(plan),
        u_max=torch.full((2,), 9.0),
    )
    theirs._sample_noise = lambda shape: torch.tensor(samples - plan)
    theirs.command(torch.tensor(start), shift_nominal_trajectory=False)
    assert abs(samples).max() < 9 and abs(command.plan - plan).max() > 0.1
    # Scores of up to 100 temperatures round by 1e-5 in f32, and so do the weights.
    np.testing.assert_allclose(
        command.plan, theirs.U, atol=1e-12 if backend == "reference" else 1e-5
    )
