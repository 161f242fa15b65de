"""Ordinary torch modules train rightly under `tg.learn`."""

import pytest
import safetensors.torch
import torch
from torch import nn

import trickgym as tg

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::trickgym.NeverBids")]

GAME = tg.Game("euchre")
TINY = {"steps": 1024, "round_size": 512, "batch_size": 256}


class Net(nn.Module):
    def __init__(self, game, middle=None):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(game.observation_size, 64), middle or nn.Identity(), nn.ReLU())
        self.heads = nn.Linear(64, len(game.actions) + 1)

    def forward(self, obs):
        outputs = self.heads(self.body(obs))
        return outputs[:, 1:], outputs[:, 0]


@pytest.mark.parametrize("middle", [nn.Dropout(0.5), nn.BatchNorm1d(64)], ids=["dropout", "batch norm"])
def test_ppo_sees_no_change_in_the_policy_at_a_learning_rate_of_zero(middle):
    told, net = [], Net(GAME, middle)
    with torch.no_grad():
        net.heads.weight.mul_(20)
    tg.learn(GAME, callback=told.append, network=lambda game: net, teacher=0, critic=0, learning_rate=0, **TINY)
    assert max(figures["policy/kl"] for figures in told) < 1e-8
    assert all(part.training for part in net.modules())


@pytest.mark.parametrize("frozen", [True, False])
def test_a_batch_norm_follows_the_data_unless_it_is_frozen(frozen):
    norm = nn.BatchNorm1d(64).train(not frozen)
    tg.learn(GAME, network=lambda game: Net(game, norm), **TINY)
    assert norm.training != frozen and bool(norm.running_mean.any()) != frozen


class Noise(nn.Module):
    def forward(self, x):
        return nn.functional.dropout(x, 0.5, training=True)


@pytest.mark.parametrize("middle", [Noise(), nn.BatchNorm1d(64, track_running_stats=False)], ids=["noise", "batch"])
def test_a_module_that_is_no_fixed_function_even_in_eval_mode_is_refused(middle):
    with pytest.raises(ValueError, match="random or depend on the other rows"):
        tg.learn(GAME, network=lambda game: Net(game, middle), **TINY)


@pytest.mark.parametrize("optimizer", ["muon", "soap"])
@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16, torch.float16], ids=str)
def test_a_module_of_any_float_type_trains_resumes_and_is_saved_in_that_type(dtype, optimizer, tmp_path):
    def network(game):
        return Net(game).to(dtype)

    def weights(folder):
        return safetensors.torch.load_file(tmp_path / folder / "module.safetensors")

    settings = TINY | {"network": network, "optimizer": optimizer}
    tg.learn(GAME, tmp_path / "whole", **settings)
    tg.learn(GAME, tmp_path / "parts", lambda figures: False, **settings)
    early = weights("parts")
    tg.learn(GAME, tmp_path / "parts", network=network, resume=True)
    for name, weight in weights("whole").items():
        assert weight.dtype == dtype and weight.isfinite().all() and torch.equal(weight, weights("parts")[name])
    assert not torch.equal(early["heads.weight"], weights("whole")["heads.weight"])


def test_steps_too_small_for_bfloat16_still_add_up():
    net = Net(GAME).bfloat16()
    nn.init.ones_(net.heads.bias)  # its neighbours in bfloat16 are 0.004 and 0.008 away
    settings = {"steps": 4096, "round_size": 512, "batch_size": 32, "optimizer": "adam", "learning_rate": 5e-4}
    settings |= {"teacher": 0, "critic": 0}
    tg.learn(GAME, network=lambda game: net, **settings)
    assert net.heads.bias[0] < 1


def with_a_compiled_body(game):
    net = Net(game)
    net.body = torch.compile(net.body, backend="eager")
    return net


WRAPPED = {
    "compiled": lambda game: torch.compile(Net(game), backend="eager"),
    "parallel": lambda game: nn.DataParallel(Net(game)),
    "partly compiled": with_a_compiled_body,
}


@pytest.mark.parametrize("how", WRAPPED)
def test_saved_weights_load_into_the_users_own_class(how, tmp_path):
    agent, plain = tg.learn(GAME, tmp_path, network=WRAPPED[how], **TINY), Net(GAME)
    plain.load_state_dict(safetensors.torch.load_file(tmp_path / "module.safetensors"))
    assert tg.evaluate(GAME, plain, "random", 50) == tg.evaluate(GAME, agent, "random", 50)
