"""Driving the browser table."""

import contextlib
import json
import re
import subprocess
import sys

import trickgym as tg

READY = "#controls button, #controls a"
FAULTS = """() => {
  const faults = [], texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const node = texts.currentNode.parentElement, size = parseFloat(getComputedStyle(node).fontSize);
    if (texts.currentNode.data.trim() && size < 12) faults.push(`${size} px: ${node.textContent}`);
  }
  const parts = "#trump, #facts div, .name, .standing, .tags span, .hint, #message, #hand b, .played b,"
    + "#controls button, #cheats button";
  for (const node of document.querySelectorAll(parts)) {
    const box = node.getBoundingClientRect(), whole = node.closest(".card") ?? node;
    const isOnTop = whole.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 3));
    if (!isOnTop || box.bottom > innerHeight || box.right > innerWidth) faults.push(`covered: ${node.textContent}`);
  }
  return faults;
}"""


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
    page.wait_for_selector("#setup", state="hidden")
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


def first(game, moves, holds=lambda table: True):
    """The first seed at which these moves are legal, leave the turn at seat 0, and give a table of which that holds.

    `*` is the first legal move, and `CALL` the last.
    """
    for seed in range(20_000):
        table, made = tg.Table(game, seed), []
        for move in moves.split():
            legal = table.legal_actions()
            made.append({"*": legal[0], "CALL": legal[-1]}.get(move, move))
            if made[-1] not in legal:
                break
            table.play(made[-1])
        else:
            if table.seat == 0 and holds(table):
                return game, seed, made
    raise AssertionError(f"no deal fits {moves}")


def tokens(page):
    return json.loads(page.evaluate("localStorage.getItem('trickgym.wallet')"))["tokens"]


def shown(page, selector):
    return " ".join(page.inner_text(selector).replace("\ufe0e", "").split())


def house_rules(page, game):
    page.check(f"[value={game}]")
    page.evaluate("document.querySelector('details').open = true")
    page.wait_for_selector("#seating[aria-busy=false] select")
