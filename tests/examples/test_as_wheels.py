"""Each example, built as a wheel and installed away from the checkout, as its users would have it."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT
from tests.web.conftest import browser  # noqa: F401
from tests.web.table import deal, finish, serving

pytestmark = [pytest.mark.slow, pytest.mark.exhaustive]
EXAMPLES = ["bridge", "schnapsen", "doppelkopf", "five_hundred"]
API_TEST = """import pettingzoo, pettingzoo.test, sys, trickgym
pettingzoo.test.api_test(pettingzoo.make("aec", f"trickgym/{sys.argv[1]}-v0", episode="hand"), num_cycles=200)"""


def python(*words, cwd):
    done = subprocess.run([sys.executable, *map(str, words)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    sources = [shutil.copytree(ROOT / "examples" / name, folder / "sources" / name) for name in EXAMPLES]
    python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", "wheels", *sources, cwd=folder)
    python("-m", "pip", "install", "--no-deps", "--target", "site", *folder.glob("wheels/*.whl"), cwd=folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder / "site"), prepend=os.pathsep)
        yield folder


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_passes_pettingzoos_test(folder, name):
    assert "Passed API test" in python("-c", API_TEST, name, cwd=folder)


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_is_played_on_a_phone_and_its_record_is_reviewed(folder, name, browser):  # noqa: F811
    with serving(folder / name, "--port", "0", cwd=folder) as link:
        page = browser.new_page(viewport={"width": 390, "height": 844})
        page.goto(f"{link}?pace=0")
        deal(page, name, episode="hand")
        finish(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        with page.expect_download() as download:
            page.click("text=Download record")
        download.value.save_as(record := folder / f"{name}.jsonl")
        page.close()
    assert "cost of mistakes" in python("-m", "trickgym", "review", record, "--agent", "search:worlds=8", cwd=folder)
