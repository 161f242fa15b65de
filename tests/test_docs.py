import functools
import re

import gymnasium
import pytest

from tests import generated
from tests.helpers import ROOT

pytestmark = pytest.mark.slow

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}


def check_tianshou_is_handed_every_point(names):
    paid, collector = names["game"].replace(reward="points").options, names["collector"]
    make = functools.partial(gymnasium.make, "trickgym/Scrunch-v0", **paid)
    collector.env = names["DummyVectorEnv"]([lambda: names["Masked"](make())] * 16)
    collector.env.seed(0)
    collector.policy.eps_training = 1.0  # an untrained network may never make a bid
    collector.policy.is_within_training_step = True
    collector.reset()
    collector.collect(n_episode=16)
    rows = collector.buffer[collector.buffer.sample_indices(0)]
    assert rows.rew.sum() == rows.info.score[rows.done].sum() > 0


def check_supersuits_copies_get_their_own_deals(names):
    assert len({str(copy.par_env.table.deal) for copy in names["envs"].vec_envs}) == 16


FURTHER_CHECKS = {
    "tianshou": check_tianshou_is_handed_every_point,
    "supersuit": check_supersuits_copies_get_their_own_deals,
}


@pytest.mark.filterwarnings("ignore::trickgym.NeverBids")
@pytest.mark.parametrize("name", BLOCKS)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.sub(r"\b\d+(_\d{3})+\b", "64", BLOCKS[name]), names)
    assert names.keys() & {"tg", "trickgym"}
    for word, check in FURTHER_CHECKS.items():
        if word in BLOCKS[name]:
            check(names)


def test_generated_sections_are_current():
    for path, text in generated.pages():
        assert path.read_text() == text, "run: make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
