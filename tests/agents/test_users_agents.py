"""Agents over `Views`: ours, torch modules, and anything with `act_many`."""

import sys

import gymnasium
import numpy as np
import pytest
import torch
from fastapi.testclient import TestClient

import trickgym as tg
from tests.helpers import each_name, positions, untrained
from trickgym.web.app import create_app

pytestmark = pytest.mark.filterwarnings("ignore::trickgym.NeverBids")


def linear(game):
    torch.manual_seed(0)
    return torch.nn.Linear(game.observation_size, len(game.actions))


class Copycat:
    """Plays as the heuristic does, and notes how many views it is given at once."""

    def __init__(self, game):
        self.bot, self.sizes = tg.agent("heuristic", game), []

    def act_many(self, views):
        assert isinstance(views, tg.Views) and views.mask.any(1).all()
        self.sizes.append(len(views))
        return self.bot.act(views)


@each_name
def test_many_views_get_the_answers_that_each_would(name):
    game = tg.Game(name)
    views = tg.Batch.of(positions(game, 30)).views()
    for spec in ("heuristic", "random", untrained(game), linear(game), Copycat(game), lambda obs, mask: mask.argmax(1)):
        many, each = tg.agent(spec, game), tg.agent(spec, game)
        assert [game.actions[action] for action in many.act(views)] == [each.act(view) for view in views]
        if hasattr(many, "probabilities"):
            chances = many.probabilities(views)
            assert np.allclose(chances.sum(1), 1, atol=1e-5) and not chances[~views.mask].any()
            singly = [chance for view in views for chance in each.probabilities(view).values()]
            assert chances[views.mask] == pytest.approx(singly, abs=1e-5)


def test_no_agent_is_asked_about_a_table_that_has_stopped():
    game = tg.Game("euchre")
    batch = tg.Batch(game, 2, restart=False)
    batch.reset()
    for move in range(8):
        batch.step([24, batch.current().mask[1].argmax() if move else 25])
    for spec in (Copycat(game), "policy", "search:worlds=2"):
        batch.copy().step(tg.agent(spec, game).act(batch.views()))
    assert tg.agent("policy", game).probabilities(batch.views()).sum(1) == pytest.approx([0, 1])


def test_an_object_plays_wherever_a_compiled_agent_does_and_is_asked_in_batches():
    game = tg.Game("euchre")

    def environment(spec):
        env = gymnasium.make_vec("trickgym/Euchre-v0", 500, opponents=spec)
        return env.step(env.reset(seed=0)[1]["action_mask"].argmax(1))[0]

    for use in (
        lambda spec: tg.simulate(game, spec, 500),
        lambda spec: tg.evaluate(game, spec, "random", 500).mean,
        lambda spec: tg.Batch(game, 500, seats=[None, spec, spec, spec]).reset().obs,
        lambda spec: tg.Table(game).view(0).worlds(500).play_out(spec),
        lambda spec: next(tg.dataset(game, spec, 500)).action,
        environment,
    ):
        assert np.array_equal(use(copycat := Copycat(game)), use("heuristic"))
        assert len(copycat.sizes) < 60 and max(copycat.sizes) > 200


def test_a_module_plays_its_best_legal_logit_in_eval_mode_and_follows_its_weights():
    class WithValue(torch.nn.Sequential):
        def forward(self, obs, mask=None):
            assert obs.dtype == torch.float64 and not torch.is_grad_enabled()
            return super().forward(obs), None

    game = tg.Game("euchre")
    module, views = WithValue(linear(game), torch.nn.Dropout()).double(), tg.Batch.of(positions(game, 50)).views()
    bot = tg.agent(module, game)
    for _ in range(2):
        logits = module[0](torch.from_numpy(views.obs).double()).detach().numpy()
        assert np.array_equal(bot.act(views), np.where(views.mask, logits, -np.inf).argmax(1)) and module[1].training
        module[0].weight.data.neg_()
    module[0].bias.data[:] = -torch.inf
    assert np.array_equal(bot.act(views), views.mask.argmax(1))


def test_a_module_that_takes_a_mask_and_gives_actions_is_still_a_function():
    class Lowest(torch.nn.Module):
        def forward(self, obs, mask):
            return mask.argmax(1)

    # From Python 3.14, this is what an annotation is when only a type checker imports its name.
    namespace = {}
    if sys.version_info >= (3, 14):
        exec("def forward(self, obs: Tensor, mask: Tensor): return mask.argmax(1)", namespace)
        Lowest.forward = namespace["forward"]

    assert np.array_equal(*(tg.simulate("euchre", spec, 9) for spec in (Lowest(), lambda obs, mask: mask.argmax(1))))


def test_bad_modules_and_bad_answers_are_named():
    class Wrong:
        def __init__(self, answer):
            self.act_many = answer

    game = tg.Game("euchre")
    (broken := linear(game)).bias.data[25] = torch.nan
    batch = tg.Batch(game, 3)
    batch.reset()
    for spec, cause in (
        (linear(tg.Game("scrunch")), r"cannot take the 451 observations of Game\('euchre'\)"),
        (torch.nn.Linear(451, 36), r"logits of shape \(2, 32\)"),
        (broken, "row 0: its logits hold NaN"),
        (Wrong(lambda views: views.mask.argmin(1)), "agent Wrong, row 0: .*legal: pass, order"),
        (Wrong(lambda views: [24]), r"agent Wrong: actions must have shape \(3,\)"),
        (tg.agent("random", "scrunch"), "cannot play"),
    ):
        for use in (lambda spec: tg.agent(spec, game).act(batch.views()), batch.play_out):
            with pytest.raises(ValueError, match=cause):
                use(spec)


def test_search_with_a_python_rollout_player_beats_it():
    game = tg.Game("scrunch", schedule=(3,))
    module = linear(game)
    result = tg.evaluate(game, tg.agent("search", game, rollout=module, worlds=16), module, 100)
    assert result.mean > result.ci95


def test_search_values_agree_whether_its_rollout_player_is_compiled_or_not():
    view = (table := tg.Table("euchre", 2)).view(table.seat)  # nobody has moved, so there is nothing to weigh
    ours, theirs = (
        tg.agent("search", "euchre", worlds=5000, rollout=r).values(view) for r in ("heuristic", Copycat("euchre"))
    )
    for action, (value, error) in ours.items():
        assert abs(theirs[action].value - value) < 5 * error and theirs[action].error == pytest.approx(error, 0.2)


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "my_bots.py").write_text(
        "import torch\ntorch.manual_seed(0)\nnet = torch.nn.Linear(451, 32)\nnumber = 3\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield "python:my_bots.net"
    sys.modules.pop("my_bots", None)


def test_the_commands_and_the_browser_take_an_agent_by_its_python_name(trickgym, mine):
    expected = tg.evaluate("euchre", linear(tg.Game("euchre")), "random", 50).mean
    assert trickgym(f"eval euchre {mine} random --deals 50 --json").json()["mean"] == expected
    assert trickgym(f"ladder euchre {mine} random --deals 50 --json").json()["results"][0]["mean"] == expected
    assert trickgym(f"eval euchre search:worlds=2,rollout={mine} --deals 5").status == 0
    for name, cause in (
        ("my_bots.nothing", "no attribute"),
        ("nowhere.net", "No module"),
        ("my_bots.number", "not an agent"),
    ):
        assert cause in trickgym(f"eval euchre python:{name}").mistake()

    client = TestClient(create_app({"mine": mine}, tg.Game("euchre"), "mine", 0), "http://127.0.0.1")
    scene = client.post("/api/tables", json={"game": "euchre", "agents": ["mine"] * 4}).json()
    scene = client.post(f"/api/tables/{scene['id']}/advance", json={"version": 0}).json()
    assert scene["version"] == 1 and any(seat["tags"] for seat in scene["seats"])


def test_an_agent_that_writes_into_its_arrays_leaves_the_callers_alone():
    def scribble(obs, mask):
        actions = mask.argmax(1)
        obs[:], mask[:] = 7, True
        return actions

    class Scribbler:
        def act_many(self, views):
            return scribble(views.obs, views.mask)

    class Subclass(Scribbler, tg.Agent):
        act = None

    batch = tg.Batch("euchre", 4)
    step, views = batch.reset(), batch.views()
    for spec in (scribble, Scribbler(), tg.agent("search", "euchre", rollout=Subclass("euchre", "mine"), worlds=2)):
        tg.agent(spec, "euchre").act(views)
        assert np.array_equal(views.obs, step.obs) and np.array_equal(views.mask, step.mask)


def test_a_module_with_a_temperature_plays_its_probabilities():
    game = tg.Game("scrunch", schedule=(3,))
    module = torch.nn.Linear(game.observation_size, len(game.actions))
    torch.nn.init.zeros_(module.weight)
    module.bias.data = torch.arange(len(game.actions)) / 2
    views = tg.Batch.of([tg.Table(game)] * 4000).views()
    odds = np.exp(np.arange(len(game.actions)) / 4) * views.mask[0]
    agent = tg.agent(module, game, seed=1, temperature=2)
    assert agent.probabilities(views)[0] == pytest.approx(odds / odds.sum(), abs=1e-6)
    actions = agent.act(views)
    assert np.bincount(actions, minlength=len(odds)) / 4000 == pytest.approx(odds / odds.sum(), abs=0.03)
    assert np.array_equal(actions, tg.agent(module, game, seed=1, temperature=2).act(views))
    assert not np.array_equal(actions, agent.act(views))
