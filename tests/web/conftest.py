import shutil

import pytest

from tests.web.table import serving

PATIENCE = 90_000  # milliseconds


@pytest.fixture(scope="module")
def saves(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@pytest.fixture(scope="module")
def address(saves):
    with serving(saves, "--port", "0") as link:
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
