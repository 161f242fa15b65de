"""A game plays the code that is running: from an edited file, a zip, a notebook's cell or another package."""

import ast
import functools
import importlib
import inspect
import linecache
import os
import re
import subprocess
import sys
import types
import zipfile

import cloudpickle
import pytest

import trickgym as tg
from trickgym.envs.kit.compiler.source import definition_of
from trickgym.envs.kit.compiler.values import Unsupported
from trickgym.envs.tables.account import rules_in_words

START = """\
import trickgym as tg

class Small(tg.Rules):
    seats, hand_size = 2, 2
    deck = tg.deck("KA")
"""
SCORE = "    def score(self, seat):\n        return 10 * self.tricks[seat]\n"
HELPER = "def worth(tricks):\n    return 10 * tricks\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a module. Each version has another time, and the same size if its text has."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    times = iter(range(1_000_000_000, 2_000_000_000, 10))

    def write(name, text):
        (path := tmp_path / f"{name}.py").write_text(text, encoding="utf-8")
        os.utime(path, (time := next(times), time))
        importlib.invalidate_caches()
        return sys.modules.get(name) or importlib.import_module(name)

    yield write
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


def body_of(function, rules):
    return ast.unparse(definition_of(function, rules).body[-1])


def run_cells(names, *cells):
    """As IPython does: a statement at a time, with the source known only to `linecache`."""
    for cell in cells:
        file = f"<cell-{len(linecache.cache)}>"
        linecache.cache[file] = len(cell), None, cell.splitlines(keepends=True), file
        for statement in ast.parse(cell).body:
            exec(compile(ast.Module([statement], []), file, "exec"), names)
    return names


def in_a_fresh_process(program, given=b"", path=()):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([*map(str, path), *sys.path])}
    done = subprocess.run([sys.executable, "-c", program], input=given, capture_output=True, env=environment)
    assert done.returncode == 0, done.stderr.decode()
    return ast.literal_eval(done.stdout.decode())


def test_a_helper_that_was_edited_and_reloaded_is_read_anew(write):
    helpers = write("helpers", HELPER)
    rules, old = write("small", START + SCORE).Small, helpers.worth
    assert body_of(old, rules) == "return 10 * tricks"
    importlib.reload(write("helpers", HELPER.replace("10", "20")))
    assert (body_of(helpers.worth, rules), body_of(old, rules)) == ("return 20 * tricks", "return 10 * tricks")


@pytest.mark.parametrize("edited", [HELPER.replace("10", "20"), HELPER.replace("*", "+"), "\n" + HELPER, "def worth("])
def test_a_helper_that_was_edited_and_not_reloaded_is_read_as_it_was_or_refused(write, edited):
    worth = write("helpers", HELPER).worth
    rules = write("small", "from helpers import worth\n" + START + SCORE.replace("10 * ", "worth(1) * ")).Small
    write("helpers", edited)
    linecache.checkcache()
    assert body_of(worth, rules) == "return 10 * tricks"
    later = write("later", START + SCORE).Small
    with pytest.raises(Unsupported, match=r"helpers\.py .* import it again"):
        definition_of(worth, later)


@pytest.mark.parametrize("decorator", ["property", "staticmethod", "classmethod", "functools.cache", "wrapping"])
def test_a_decorated_method_is_read_as_it_was(write, decorator):
    write("tools", "import functools\ndef wrapping(f):\n    return functools.wraps(f)(lambda self: f(self))\n")
    text = f"import functools\nfrom tools import *\n{START}    @{decorator}\n    def worth(self):\n        return 10\n"
    rules = write("small", text).Small
    write("small", text.replace("10", "20"))
    linecache.checkcache()
    member = vars(rules)["worth"]
    assert body_of(inspect.unwrap(getattr(member, "fget", member)), rules) == "return 10"


def test_a_wrapper_is_read_as_itself_and_a_nested_function_whatever_its_strings():
    def inner(self):
        assert self, "pytest rewrites this"
        return """
not indented"""

    @functools.wraps(inner)
    def outer(self):
        return 2 * inner(self)

    assert (body_of(outer, tg.Rules), body_of(inner, tg.Rules)) == (
        "return 2 * inner(self)",
        r"return '\nnot indented'",
    )


def for_a_trick(game):
    """As the prompt's examples of scoring have it."""
    took = re.findall(r"took ([1-9]) tricks?, and scored (\d+)", rules_in_words(game)[-1])
    return {int(points) // int(tricks) for tricks, points in took}


def test_a_prompt_states_the_scoring_that_is_played_after_its_file_is_edited(write):
    module = write("small", START + SCORE)
    game = tg.Game(module.Small)
    write("small", START + SCORE.replace("10", "20"))
    assert for_a_trick(game) == {10}
    again = tg.Game(importlib.reload(module).Small)
    assert for_a_trick(again) == {20}
    assert for_a_trick(game.replace(episode="hand")) == {10}


def test_a_game_may_be_in_a_zip(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "games.zip", "w") as archive:
        archive.writestr("zipped.py", START + SCORE)
    monkeypatch.syspath_prepend(tmp_path / "games.zip")
    game = tg.Game(importlib.import_module("zipped").Small)
    del sys.modules["zipped"]
    assert for_a_trick(game) == {10}


ANNOTATED = """\
from typing import TYPE_CHECKING
import trickgym as tg
if TYPE_CHECKING:
    from collections.abc import Sequence
    from trickgym import Card, Seat

class Annotated(tg.Rules):
    seats, hand_size = 2, 2
    deck: Sequence[Card] = tg.deck("KA")
    calls: tg.NoSuchName[str] = ["pass"]
    bonus: Sequence[int] = tg.option(3, values=range(5))
    caller: tg.Seat = tg.public()

    def on_bid(self, call: Sequence[str]) -> Seat:
        self.caller = self.seat
        self.lead(self.seat)

    def score(self, seat: Seat) -> Sequence[int]:
        total: Seat = self.tricks[seat]
        return self.bonus * total
"""


@pytest.mark.parametrize("first_line", ["from __future__ import annotations\n", ""])
def test_only_the_annotation_of_a_field_has_to_work_at_run_time(write, first_line):
    if not first_line and sys.version_info < (3, 14):
        pytest.skip("annotations are lazy from Python 3.14")
    assert tg.Game(write("typed", first_line + ANNOTATED).Annotated).options["bonus"] == 3
    with pytest.raises(tg.RulesError, match=r"Annotated\.caller: a field's annotation .*'Seat' is not defined"):
        tg.Game(write("untyped", first_line + ANNOTATED.replace("tg.Seat", "Seat")).Annotated)


CELL = """\
import trickgym as tg
from trickgym import HEARTS

class Mixin:
    second: "bool" = tg.public()
    first: "tg.Suit" = tg.public()

class Sent(Mixin, tg.Rules):
    seats, hand_size = 2, 2
    deck = tg.deck("KA")
    calls = ["low", "high"]
    wager: "int" = tg.public(range(3))
    bidder: tg.Seat = tg.public()

    def on_wager(self, call):
        self.wager = 1 + (call == "high")
        self.ask(self.left_of(self.seat), "answer")

    def on_answer(self, call):
        self.bidder = self.seat
        self.lead(self.seat)

    @property
    def stake(self):
        return self.wager + len(self.gone & tg.cards("A"))

    def rank_of(self, card):
        return (card.rank == "A") != (card.suit is HEARTS)

    def score(self, seat):
        return self.stake * worth(self.taken[seat])
"""
DESCRIBE = """
from trickgym.envs.kit.explaining import in_brief
from trickgym.envs.tables.game import engine_of

def described(game):
    return [list(game.fields), in_brief(game.rules, game.options), engine_of(game).state.edition]
"""


def test_a_game_from_a_notebook_is_the_same_game_in_a_fresh_worker(monkeypatch):
    """An edition is a digest of all that the game compiles to."""
    monkeypatch.setitem(sys.modules, "__main__", notebook := types.ModuleType("__main__"))
    helper = "def worth(cards):\n    return len(cards & HEARTS)\n"
    names = run_cells(vars(notebook), CELL, helper, "unrelated = 'not for workers'", DESCRIBE)
    sent = cloudpickle.dumps(lambda rules=names["Sent"]: tg.Game(rules))  # before any game is made
    here = names["described"](game := tg.Game(names["Sent"]))
    program = f"""import pickle, sys, trickgym as tg{DESCRIBE}
print([described(game) for game in (pickle.load(sys.stdin.buffer)(), pickle.load(sys.stdin.buffer), tg.Game("sent"))])
"""
    assert in_a_fresh_process(program, sent + cloudpickle.dumps(game)) == [here] * 3
    assert b"not for workers" not in sent


def test_the_entry_points_of_other_packages_do_no_harm_and_the_first_of_a_name_wins(tmp_path):
    packages = {"first": ["small", "Bid Whist", "a/b", "game", "x_1", "x1", "hearts"], "second": ["small"]}
    for package, names in packages.items():
        (about := tmp_path / package / f"{package}-1.dist-info").mkdir(parents=True)
        (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
        (about / "entry_points.txt").write_text(
            "[trickgym.games]\n" + "".join(f"{n} = {package}:Small\n" for n in names)
        )
        (tmp_path / package / f"{package}.py").write_text(START + SCORE)
    program = """
import warnings, gymnasium, pettingzoo
with warnings.catch_warnings(action="error"):
    import trickgym as tg
try:
    tg.Game("Bid Whist")
except tg.RulesError as error:
    ids = [gymnasium.spec(f"trickgym/{name}-v0").kwargs for name in ("Small", "X1", "Game")]
    print([str(error), tg.Game("small").rules.__module__, tg.Game("hearts").num_seats, ids])
"""
    assert in_a_fresh_process(program, path=[tmp_path / package for package in packages]) == [
        "the entry point 'Bid Whist' needs a name of lower-case letters, digits and underscores",
        "first",
        4,
        [{"game": "small"}, {"game": "x_1"}, {}],
    ]
