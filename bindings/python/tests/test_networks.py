"""Which tensors a network takes, and in which order."""

import re

import numpy as np
import pytest

import pathsum as ps

POINT = np.array([0.3, -0.5])


def linear(*layers):
    """A state dict of layers with two inputs and two outputs, and numbers that follow the names."""
    tensors = {}
    for layer in layers:
        random = np.random.default_rng(list(layer.encode()))
        tensors[f"{layer}.weight"] = random.normal(size=(2, 2))
        tensors[f"{layer}.bias"] = random.normal(size=2)
    return tensors


def forward(*layers):
    tensors, hidden = linear(*layers), POINT
    for layer in layers:
        output = tensors[f"{layer}.weight"] @ hidden + tensors[f"{layer}.bias"]
        hidden = np.tanh(output)
    return output


@pytest.mark.parametrize(
    "meant, others, options",
    [
        (["net1.0", "net1.2"], ["net10.0", "net10.2"], {"prefix": "net1"}),
        (["q.fc1", "q.fc2"], ["q_target.fc1", "q_target.fc2"], {"prefix": "q"}),
        (["members.1.0", "members.1.2"], ["members.10.0"], {"prefix": "members.1"}),
        (["fc1", "fc2", "fc10"], ["head"], {"prefix": "fc"}),
        (["fc1"], ["fc10"], {"prefix": "fc1"}),
        (
            ["net.input", "net.head"],
            ["input", "head"],
            {"prefix": "net", "layers": ["input", "head"]},
        ),
        (["0.0", "1.0", "1.2"], [], {"layers": ["0.0", "1.0", "1.2"]}),
    ],
)
def test_only_the_layers_that_are_meant_are_taken(meant, others, options):
    network = ps.Network("net", linear(*others, *reversed(meant)), "tanh", **options)
    np.testing.assert_allclose(network(POINT), forward(*meant), atol=1e-6)


@pytest.mark.parametrize(
    "weights, options, words",
    [
        (linear("m.0.0", "m.0.2", "m.1.0", "m.1.2"), {}, "several networks"),
        (linear("q1.fc1", "q1.fc2", "q2.fc1", "q2.fc2"), {}, "several networks"),
        (linear("heads.0", "heads.1"), {}, "several networks"),
        (linear("0", "2", "3"), {}, "not between 2 and 3"),
        (linear("fc", "fc2"), {"prefix": "fc"}, "the start of fc2.bias too"),
        (linear("fc1") | {"fc_2.bias": [0, 0]}, {}, "fc_2.bias belongs to no weight"),
        ({"a.weight": np.eye(2), "b.bias": [0, 0]}, {"layers": ["a"]}, "b.bias belongs to no"),
        (linear("0") | {"input_mean": [0, 0]}, {}, "input_mean is no part"),
        (linear("0") | {"0.weight_mask": np.eye(2)}, {"layers": ["0"]}, "0.weight_mask is no part"),
        (linear("0", "3") | {"1.weight": [1, 1]}, {"layers": ["0", "3"]}, "1.weight lies between"),
        (linear("a", "b"), {"layers": {"a", "b"}}, "a list of names in order"),
        ([(np.ones((3, 8)), np.ones(8)), (np.ones((8, 2)), np.ones(2))], {}, "transpose"),
        ([(np.ones((3, 8)),), (np.ones((8, 2)), None)], {}, "transpose"),
        ([(np.ones((4, 2)), np.eye(2))], {}, "its bias has the shape [2, 2]"),
        ([(np.eye(2), np.ones(2), np.ones(2))], {}, "has 3 parts"),
        ([(np.eye(2) * 1j, np.ones(2))], {}, "0.weight must be real"),
    ],
)
def test_a_tensor_that_would_be_dropped_or_misread_is_named(weights, options, words):
    with pytest.raises(ps.InvalidError, match=re.escape(words)):
        ps.Network("net", weights, "tanh", **options)


def test_a_bias_and_an_input_may_be_columns_but_not_matrices():
    network = ps.Network("net", [(np.eye(4), np.ones((4, 1)))], "tanh")
    assert list(network(np.arange(4)[:, None])) == [1, 2, 3, 4]
    with pytest.raises(ps.InvalidError, match=r"the shape \(2, 2\)"):
        network(np.eye(2))


def test_numbered_heads_are_not_chained():
    with pytest.raises(ps.InvalidError, match="several networks"):
        ps.Network("net", linear("head1", "head2"), "tanh")
