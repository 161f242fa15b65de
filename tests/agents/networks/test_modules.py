"""A module says what it reads, and is then an agent like any other."""

import numpy as np
import pytest
import torch
from torch import nn

import trickgym as tg
from tests.helpers import GAMES, positions

pytestmark = pytest.mark.slow
GAME = tg.Game("euchre")


class Reader(nn.Module):
    def __init__(self, reads, outputs=32):
        super().__init__()
        torch.manual_seed(0)
        self.reads, self.shown = reads, None
        self.layer = nn.LazyLinear(outputs)

    def forward(self, *tensors):
        self.shown = tensors
        return self.layer(torch.cat([tensor.flatten(1).float() for tensor in tensors], 1))


@pytest.mark.parametrize("reads", [("features",), ("history", "features", "mask"), ("obs", "history"), ("history",)])
def test_a_module_is_given_what_it_reads_and_its_logits_are_in_that_numbering(reads):
    module = Reader(reads)
    views = tg.Batch.of(positions(GAME, 50), features="features" in reads).views()
    agent = tg.agent(module, GAME)
    actions = agent.act(views)
    wanted = {"history": views.history(), "mask": views.mask}
    assert all(np.array_equal(got, wanted.get(name, views.obs)) for name, got in zip(reads, module.shown, strict=True))
    assert np.array_equal(actions, np.where(views.mask, module(*module.shown).detach(), -np.inf).argmax(1))
    assert all(map(torch.equal, agent.inputs(views), module.shown))


def test_a_module_on_features_is_seated_searched_with_and_saved(tmp_path):
    module = Reader(("features", "history"))
    result = tg.evaluate(GAME, module, "random", 30)
    torch.save(module, tmp_path / "net.pt")
    assert tg.evaluate(GAME, torch.load(tmp_path / "net.pt", weights_only=False), "random", 30) == result
    assert tg.evaluate(GAME, tg.agent("search", GAME, rollout=module, worlds=8), module, 30).mean > 0


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (Reader("features"), "reads must be a tuple"),
        (Reader(()), "reads must be a tuple"),
        (Reader(("feature",)), "it may read obs, features, history"),
        (Reader(("features", "hidden")), "a player never sees"),
        (Reader(("own_hidden",)), "a player never sees"),
        (Reader(("features",), 33), r"logits of shape \(2, 32\)"),
    ],
)
def test_a_module_that_cannot_play_is_refused_with_the_cause(module, cause):
    with pytest.raises(ValueError, match=cause):
        tg.agent(module, GAME)


@pytest.mark.parametrize("game", [GAMES[0], GAMES[4]], ids=["euchre", "sheepshead"])
def test_a_shipped_network_plays_alike_in_torch(game):
    ours = tg.agent("policy", game)
    theirs, views = tg.agent(ours.to_torch(), game), tg.Batch.of(positions(game, 400)).views()
    assert np.allclose(ours.probabilities(views), theirs.probabilities(views), atol=2e-3)
    assert (ours.act(views) == theirs.act(views)).mean() > 0.99


def test_a_stable_baselines_model_on_features_is_recognised_after_loading_too(tmp_path):
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", tg.sb3_vec_env(GAME, 2, features=True), seed=0)
    model.save(tmp_path / "mine.zip")
    views = tg.Batch.of(positions(GAME, 50), features=True).views()
    expected = model.predict(views.obs, action_masks=views.mask, deterministic=True)[0]
    assert all(np.array_equal(tg.agent(spec, GAME).act(views), expected) for spec in (model, tmp_path / "mine.zip"))
