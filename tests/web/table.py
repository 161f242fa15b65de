"""Driving the browser table."""

import contextlib
import json
import re
import subprocess
import sys

READY = "#controls button, #controls a"


@contextlib.contextmanager
def serving(folder, *flags, cwd=None):
    command = [
        sys.executable,
        "-m",
        "trickgym",
        *["play", "--no-browser", "--seed", "3", "--opponents", "random"],
        *flags,
    ]
    with subprocess.Popen([*command, "--saves", folder], cwd=cwd, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.kill()


def deal(page, game, **fields):
    page.check(f"[value={game}]")
    page.evaluate("document.querySelector('details').open = true")
    for name, value in fields.items():
        page.wait_for_selector("#seating[aria-busy=false] select")
        if value is True:
            page.check(f"[name={name}]")
        else:
            enter = page.fill if page.locator(f"input[name={name}]").count() else page.select_option
            enter(f"[name={name}]", json.dumps(value))
    page.click("text=Deal >> nth=-1")
    page.wait_for_selector(READY)


def press(page, key):
    """Click a control, and wait until the game wants the person again."""
    version = page.get_attribute("body", "data-version")
    page.locator(f"[data-key='{key}']").dispatch_event("click")
    page.wait_for_selector(f"body:not([data-version='{version}']) :is({READY})")


def keys(page, selector):
    return page.eval_on_selector_all(selector, "nodes => nodes.map(node => node.dataset.key)")


def tap(page, card):
    page.click(f"#hand [data-key='{card}']", position={"x": 8, "y": 30}, force=True)


def step(page):
    """Make a plain move: pass, bid low, or play the best card shown."""
    controls = keys(page, "#controls button")
    if controls == ["submit"]:
        bidding, message = "bid" in page.inner_text("#controls"), page.inner_text("#message")
        if not bidding or "may not bid 0" in message:
            page.locator("#hand .card:not(.barred)").first.dispatch_event("click")
    press(page, "together" if "together" in controls else controls[0])


def finish(page):
    while not page.locator("[data-key=again]").count():
        step(page)
