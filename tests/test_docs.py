import re

import pytest

from tests import generated
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}


@pytest.mark.filterwarnings("ignore::trickgym.NeverBids")
@pytest.mark.parametrize("name", BLOCKS)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.sub(r"\b\d+(_\d{3})+\b", "64", BLOCKS[name]), names)
    assert names.keys() & {"tg", "trickgym"}


def test_generated_sections_are_current():
    for path, text in generated.pages():
        assert path.read_text() == text, "run: make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
