"""Ordinary torch modules train rightly under `tg.learn`."""

import copy
import threading

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn
from torch.autograd import forward_ad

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
    agent.save(tmp_path / "again")
    assert (tmp_path / "again/module.safetensors").read_bytes() == (tmp_path / "module.safetensors").read_bytes()


def chances(agent):
    (batch := tg.Batch(GAME, 16)).reset()
    return agent.probabilities(batch.views())


def test_the_agent_that_learn_returned_stays_as_it_is_when_its_module_trains_on():
    net = Net(GAME)
    net.lock = threading.Lock()  # it has no copy
    first = tg.learn(GAME, network=lambda game: net, **TINY)
    before = chances(first)
    assert np.array_equal(before, chances(tg.agent(net, GAME)))
    second = tg.learn(GAME, network=lambda game: net, against=tg.Population([first]), **TINY)
    assert np.array_equal(before, chances(first)) and not np.array_equal(before, chances(second))


@pytest.mark.parametrize("name", ["mine", "some/where/mine.safetensors"])
def test_a_saved_module_is_a_start_for_another_run(name, tmp_path):
    first = tg.learn(GAME, network=Net, **TINY)
    first.save(tmp_path / name)
    second = tg.learn(GAME, network=Net, start=tmp_path / name, seed=1, teacher=0, critic=1, **TINY)
    assert np.array_equal(chances(first), chances(second))
    with pytest.raises(ValueError, match=r"weights of a torch module|not a trickgym checkpoint"):
        tg.agent(tmp_path / name, GAME)


class Normed(Net):
    def __init__(self, game):
        super().__init__(game, nn.utils.weight_norm(nn.Linear(64, 64)))


class Remembering(Net):
    def forward(self, obs):
        self.last = {"outputs": super().forward(obs)}
        return self.last["outputs"]


class SparseEmbedding(Net):
    def __init__(self, game):
        super().__init__(game)
        self.counts = nn.Embedding(game.observation_size + 1, game.observation_size, sparse=True)

    def forward(self, obs):
        return super().forward(obs + self.counts(obs.sum(1).long()))


class Telling(Net):
    def get_extra_state(self):
        return {"version": 2}


class Extra(Net):
    notes = None

    def get_extra_state(self):
        return self.notes

    def set_extra_state(self, state):
        self.notes = state


@pytest.mark.filterwarnings("ignore:.*weight_norm")
@pytest.mark.parametrize("network", [Normed, Remembering, SparseEmbedding, Telling])
def test_a_less_usual_module_trains_with_a_pool_and_resumes_to_the_same_end(network, tmp_path):
    settings = TINY | {"network": network, "teacher": 0, "critic": 0, "pool_tables": 0.3, "judge_deals": 2}
    whole = tg.learn(GAME, **settings)
    early = tg.learn(GAME, tmp_path, lambda figures: False, **settings)
    resumed = tg.learn(GAME, tmp_path, network=network, resume=True)
    assert np.array_equal(chances(whole), chances(resumed))
    assert not any(map(torch.equal, early.module.parameters(), resumed.module.parameters()))


def test_extra_state_comes_back_exactly_on_resuming_and_on_starting(tmp_path):
    net, notes = Extra(GAME), {1: (2.5, None), "seen": [{"a"}, torch.tensor([[3]], dtype=torch.int8)]}
    tg.learn(GAME, tmp_path, lambda figures: net.set_extra_state(notes), lambda game: net, **TINY)
    for how in ({"out": tmp_path, "resume": True}, {"start": tmp_path, **TINY}):
        assert repr(tg.learn(GAME, network=Extra, **how).module.notes) == repr(notes)


def test_extra_state_that_only_pickle_could_save_is_refused_before_the_run(tmp_path):
    net = Extra(GAME)
    net.notes = [object()]
    with pytest.raises(ValueError, match="extra state is saved without pickle"):
        tg.learn(GAME, tmp_path / "run", network=lambda game: net, **TINY)
    assert not (tmp_path / "run").exists()


def test_a_loss_may_take_forward_mode_gradients():
    net, slopes = Net(GAME), []

    def loss(batch, output):
        with forward_ad.dual_level():
            slopes.append(forward_ad.unpack_dual(net(forward_ad.make_dual(batch.obs, batch.obs))[0]).tangent)
        return slopes[-1].square().mean()

    tg.learn(GAME, network=lambda game: net, loss=loss, **TINY)
    assert len(slopes[-1]) == TINY["batch_size"] and slopes[-1].any()


def test_a_modules_layers_keep_their_class_while_it_learns():
    net, copies = Net(GAME), []

    def loss(batch, output):
        copies.append(copy.deepcopy(net))
        return output[0].mean()

    tg.learn(GAME, network=lambda game: net, loss=loss, **TINY)
    assert type(copies[-1].heads) is nn.Linear
