"""Layers that skip zeros, against torch's own."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.autograd import forward_ad
from torch.utils.checkpoint import checkpoint

from trickgym.agents.networks.products import add_product
from trickgym.train import sparse

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(("rows", "terms", "width"), [(1, 1, 64), (128, 128, 64), (129, 63, 128), (300, 451, 192)])
def test_a_product_is_added_whatever_its_shape(rows, terms, width, order, threads):
    chance = np.random.default_rng(0)
    left = chance.integers(-9, 9, (rows, terms)) * (chance.random((rows, terms)) < chance.random((rows, 1)))
    left[0] = 1
    right, out = chance.integers(-9, 9, (terms, width)), np.ones((rows + 1, width), np.float32)
    add_product(out[:-1], np.array(left, np.float32, order=order), right.astype(np.float32), threads)
    assert np.array_equal(out[:-1], 1 + left @ right) and (out[-1] == 1).all()


def plain(net, inputs):
    return net(inputs).square().sum()


def with_a_penalty_on_the_gradient(net, inputs):
    inputs = inputs.clone().requires_grad_()
    return torch.autograd.grad(plain(net, inputs), inputs, create_graph=True)[0].square().sum()


def recomputed(net, inputs):
    return checkpoint(plain, net, inputs, use_reentrant=False)


def mapped(net, inputs):
    return torch.vmap(net)(inputs.view(2, 100, -1)).square().sum()


def strided(net, inputs):
    return plain(net, inputs.repeat(1, 2)[::2, 1::2])


def in_forward_mode(net, inputs):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(net(forward_ad.make_dual(inputs, inputs))).tangent.square().sum()


def compiled(net, inputs):
    return plain(torch.compile(net, backend="aot_eager", fullgraph=True), inputs)


LEFT_TO_TORCH = [recomputed, mapped, in_forward_mode, compiled]


@pytest.mark.parametrize("loss", [plain, with_a_penalty_on_the_gradient, strided, *LEFT_TO_TORCH])
def test_a_module_has_the_same_gradients(loss, monkeypatch):
    torch.manual_seed(0)
    layers = nn.Linear(70, 128), nn.ReLU(inplace=True), nn.Linear(128, 64, bias=False), nn.ReLU(), nn.Linear(64, 5)
    net, inputs, calls = nn.Sequential(*layers), (torch.rand(200, 70) < 0.2).float(), []
    loss(twin := copy.deepcopy(net), inputs).backward()
    monkeypatch.setattr(sparse, "add_product", lambda *arguments: calls.append(add_product(*arguments)))
    with sparse.skipping_zeros(inputs.device):
        total = loss(net, inputs)
    total.backward()
    for ours, theirs in zip(net.parameters(), twin.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, rtol=1e-5, atol=1e-4)
    assert bool(calls) == (loss not in LEFT_TO_TORCH)
