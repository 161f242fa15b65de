import json
import secrets
import shutil

import pytest

from tests.helpers import ROOT
from tests.web.table import READY, serving

PATIENCE = 90_000  # milliseconds


@pytest.fixture(scope="module")
def saves(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture(scope="module")
def address(saves):
    """Five Hundred stands for a user's game."""
    flags = "python:five_hundred.FiveHundred", "--port", "0"
    with serving(saves, *flags, cwd=ROOT / "examples" / "five_hundred") as link:
        yield link


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert path, "the browser tests need Chromium on PATH; `make test` installs it where it can"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, address):
    context, faults = browser.new_context(viewport={"width": 390, "height": 800}, reduced_motion="reduce"), []
    context.set_default_timeout(PATIENCE)
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
    page.goto(f"{address}?pace=0")
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def sit(page, saves):
    def sit(game, seed, moves, choices=(), pause=None, hints=None):
        """Open a game in progress, with two of each token."""
        key = secrets.token_hex(12)
        about = {"format": 1, "game": game.name, "options": dict(game.options), "seed": seed, "version": len(moves)}
        progress = {"moves": moves, "choices": list(choices), "peeks": [], "hints": hints, "pause": pause}
        seating = {"seating": [None, *["random"] * (game.num_seats - 1)]}
        (saves / f"table-{key}.json").write_text(json.dumps(about | progress | seating))
        wallet = {"format": 1, "coins": 30, "tokens": {"hint": 2, "peek": 2, "undo": 2}, "won": []}
        for name, value in {"table": key, "wallet": json.dumps(wallet)}.items():
            page.evaluate("([name, value]) => localStorage.setItem(`trickgym.${name}`, value)", [name, value])
        page.reload()
        page.wait_for_selector(READY)

    return sit
