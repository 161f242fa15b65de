import functools
import re
from pathlib import Path

import gymnasium
import pytest

import trickgym as tg
from tests import generated
from tests.helpers import ROOT

pytestmark = pytest.mark.slow

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}


def tianshou_is_handed_every_point(names):
    paid, collector = names["game"].replace(reward="points").options, names["collector"]
    make = functools.partial(gymnasium.make, "trickgym/Scrunch-v0", **paid)
    collector.env = names["DummyVectorEnv"]([lambda: names["Masked"](make())] * 16)
    collector.env.seed(0)
    collector.policy.eps_training = 1.0  # an untrained network may never make a bid
    collector.policy.is_within_training_step = True
    collector.reset()
    collector.collect(n_episode=16)
    rows = collector.buffer[collector.buffer.sample_indices(0)]
    return rows.rew.sum() == rows.info.score[rows.done].sum() > 0


def play_alike(game, first, second):
    return not tg.evaluate(game, first, second, 50).per_deal.any()


# For each example, a pattern for all that it prints, and what holds of its variables afterwards.
NUMBER = r"[-+]?\d+\.\d+(e-?\d+)?"
SCORE = rf"{NUMBER} ± {NUMBER} .*\n"
OUTCOMES = {
    "README.md-0": (
        r"(?s)shipped .*club player .*mine .*",
        lambda n: n["step"].obs.shape == (4096, 451) and n["step"].mask.any(1).all(),
    ),
    "agents.md-0": (r"\{'pass': .*'order': .*\}\n\{.*'pass': .*\}\n", lambda n: n["view"].seat == n["table"].seat),
    "agents.md-1": (SCORE, lambda n: set(n["members"].ravel()) == {-1, 0, 1, 2}),
    "text.md-0": (r"(?s)You are playing.*Legal moves.*replies were unusable.*", lambda n: n["agent"].fallbacks > 0),
    "environments.md-0": ("", lambda n: n["stored"].shape == (256, 64) and (n["obs"] == n["batch"].views().obs).all()),
    "features.md-0": (r"\['.*'\]\n", lambda n: n["step"].obs.shape == (256, n["batch"].game.feature_size)),
    "gpu.md-0": ("", lambda n: (n["batch"].views().history()[:, 0] >= 0).any() and n["step"].obs.is_contiguous()),
    "judging.md-0": (
        f"(?s){SCORE}pick_rate .*\n{NUMBER} {NUMBER}\n",
        lambda n: n["shipped"].mean > 0 and n["gain"].shape == (64,),
    ),
    "judging.md-1": (r"(?s).*nil.*", lambda n: 0 < n["behaviour"]["nil/share"] < 0.5 < n["behaviour"]["nil/no_trick"]),
    "judging.md-2": (f"{SCORE}.*\n", lambda n: n["ladder"].results["lowest", "shipped"].mean < 0),
    "judging.md-3": (f"{NUMBER} {NUMBER}\n", lambda n: tg.exploitability(n["tiny"], "random") > 1),
    "judging.md-4": (SCORE, lambda n: n["bot"]._nodes),
    "judging.md-5": (
        r"\{'alone': Estimate.*'together': Estimate.*\}\n",
        lambda n: n["view"].history == ["order", "??"],
    ),
    "recipes.md-0": (SCORE, lambda n: n["model"].num_timesteps == 16 * 256),
    "recipes.md-1": (SCORE, lambda n: play_alike("scrunch", n["bot"], n["model"])),
    "recipes.md-2": (r"1\.0\n", lambda n: n["logits"].shape == (256, 32) and n["Net"].reads == ("features",)),
    "recipes.md-3": (
        r"\(100, 256, 4\)\n",
        lambda n: n["rewards"].any() and (n["last"][0] == n["batch"].current().obs).all(),
    ),
    "recipes.md-4": ("", lambda n: n["model"].num_timesteps == 2 * 16 * 64),
    "recipes.md-5": ("", lambda n: n["obs"] in n["envs"].observation_space and n["info"]["action_mask"].any(1).all()),
    "recipes.md-6": ("", lambda n: n["env"].table.done and not n["env"].agents),
    "recipes.md-7": (f"(?s).*{SCORE}", tianshou_is_handed_every_point),
    "recipes.md-8": (SCORE, lambda n: len({str(copy.par_env.table.deal) for copy in n["envs"].vec_envs}) == 16),
    "records.md-0": (
        r"(?s).*hand 3.*",
        lambda n: len(n["data"].action) == sum(len(hand.actions) for hand in n["table"].past_hands),
    ),
    "training.md-0": (rf"(\d+ {NUMBER}\n)+", lambda n: n["agent"].game == tg.Game("euchre")),
    "training.md-1": (
        rf"width .*\n( +\d+  {NUMBER} ± {NUMBER}\n){{2}}",
        lambda n: Path("study.png").stat().st_size > 5000,
    ),
    "your-own-game.md-1": ("", lambda n: len(tg.Table(n["Briscola"]).deal["stock"]) == 33),
    "your-own-game.md-2": ("", lambda n: "4R" in tg.Game(n["Mission"]).actions),
    "your-own-game.md-3": ("", lambda n: tg.Table(n["Wizard"]).legal_actions() == ["bid0", "bid1"]),
    "your-own-game.md-4": (f"{NUMBER} {NUMBER}\n", lambda n: tg.exploitability(n["Duel"], "random") > 0),
    "your-own-game.md-5": ("", lambda n: tg.Game(n["Cutthroat"]).num_seats == 3),
    "your-own-game.md-0": (r"(?s).*trump \w+.*", lambda n: tg.Game(n["Whist"]).options["target"] == 5),
    "your-own-network.md-0": (SCORE, lambda n: Path("runs/net/module.safetensors").exists()),
    "your-own-network.md-1": ("", lambda n: n["advantages"].shape == (32, 1024) and n["advantages"][n["known"]].any()),
    "your-own-network.md-2": (
        "",
        lambda n: n["history"].shape == (256, 38, 2) and not any((n["hand"] & cards).any() for cards in n["holders"]),
    ),
    "your-own-network.md-3": (f"pass {NUMBER}\norder {NUMBER}\n", lambda n: n["trial"].table(0).history == ["order"]),
}


@pytest.mark.filterwarnings("ignore::trickgym.NeverBids")
@pytest.mark.parametrize("name", BLOCKS)
def test_examples_do_what_their_pages_say(name, tmp_path, monkeypatch, capsys):
    """Every number that is written with an underscore is cut to 64."""
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "example.py").write_text(re.sub(r"\b\d+(_\d{3})+\b", "64", BLOCKS[name]))
    exec(compile(file.read_text(), file, "exec"), names := {"__name__": "__main__"})
    printed, holds = OUTCOMES[name]
    assert re.fullmatch(printed, capsys.readouterr().out)
    assert holds(names)


def test_generated_sections_are_current():
    for path, text in generated.pages():
        assert path.read_text() == text, "run: make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
