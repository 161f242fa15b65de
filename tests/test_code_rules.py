"""The rules of the code's own layout that import-linter cannot state, and the limits on a new game."""

import ast
import re
from collections import namedtuple

import pytest

from tests.helpers import ROOT
from trickgym.agents import games as profiles
from trickgym.envs import games
from trickgym.envs.core.state import State
from trickgym.envs.games.euchre import EuchreDefinition
from trickgym.envs.jit.sources import SHARED_KERNELS

FOLDERS = ("envs", "agents", "train", "benchmarks", "trickgym/cli", "trickgym/web")
SOURCES = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_text()) for f in FOLDERS for path in (ROOT / f).rglob("*.py")
}
OF_OTHER_LIBRARIES = {"_replace", "_asdict", "_fields", "_getvalue"}
OVERRIDES_NUMBA = {"envs/jit/frontend.py"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__") and name not in OF_OTHER_LIBRARIES


def test_an_underscore_means_that_only_this_file_uses_it():
    strays = []
    for path in SOURCES.keys() - OVERRIDES_NUMBA:
        tree = SOURCES[path]
        nodes = list(ast.walk(tree))
        own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        own |= {node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)}
        own |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        for node in nodes:
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) not in ("self", "super()"):
                if is_private(node.attr) and node.attr not in own and not hasattr(namedtuple("Any", ""), node.attr):
                    strays.append((path, node.attr))
            elif isinstance(node, ast.ImportFrom):
                strays += [(path, alias.name) for alias in node.names if is_private(alias.name)]
    assert strays == []


def test_kernels_that_other_files_can_call_are_where_the_cache_watches_them():
    shared = [
        path
        for path, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef) and not is_private(node.name)
        if any(
            ast.unparse(mark).startswith(("kernel", "routine", "generic", "overridable", "implements"))
            for mark in node.decorator_list
        )
    ]
    assert len(shared) > 100 and [path for path in shared if not path.startswith(SHARED_KERNELS)] == []


GAME_WORDS = re.compile(
    r"(?<![a-z])(euchre|bower|loner|maker|dealer'?s? stuck|turned down|sheepshead|leaster|doubler|blind|picker"
    r"|schneider|crack|scrunch|oh.hell)(?!_game_notation| game notation)",
    re.IGNORECASE,
)
MAY_NAME_A_GAME = ("envs/games/", "agents/games/", "benchmarks/games/", "envs/records/egn.py", "train/examples/")


def test_shared_code_names_no_game():
    files = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.is_file()]
    code = [path for path in files if path.suffix in (".py", ".js", ".css", ".html")]
    shared = [path for path in code if not path.relative_to(ROOT).as_posix().startswith(MAY_NAME_A_GAME)]
    found = [(path.name, word[0]) for path in shared for word in GAME_WORDS.finditer(path.read_text())]
    assert len(shared) > 100 and found == []


def test_no_module_of_ours_is_imported_by_a_string_that_the_import_checker_cannot_see():
    hidden = [
        (path, ast.unparse(node))
        for path, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("require", "import_module", "__import__"))
        if "trickgym" in ast.unparse(node.args[0])
    ]
    assert hidden == []


class Crowded(State, seats=9, moves=64):
    pass


def nine_seats(self, t, options):
    t.seats = 9


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"calls": lambda self, t: ["pass"] * 40}, "64 actions, and the kernels take 32 to 63"),
        ({"calls": lambda self, t: ["pass"]}, "25 actions"),
        ({"state": Crowded, "configure": nine_seats}, "9 seats"),
        ({"most_moves": lambda self, t: 33}, "32 places in its history, and the kernels take 33"),
        ({"hand_sizes": lambda self, t: range(6, 7)}, "24 cards"),
        ({"suits": ("cups", "coins", "swords", "staves", "trumps")}, "5 suits"),
    ],
)
def test_a_game_past_the_kernels_limits_is_not_registered(changes, cause):
    with pytest.raises(ValueError, match=cause):
        games.register(type("New", (EuchreDefinition,), changes | {"name": "new"})())
    assert "new" not in games.DEFINITIONS


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sizes": lambda game: (110 * game.num_seats, 0)}, "770 bits of features"),
        ({"sizes": lambda game: (64, 385)}, "385 bits that a critic"),
        ({"most_choices": 12}, "12 choices"),
        ({"most_choices": 9}, "9 choices"),
    ],
)
def test_a_profile_past_the_kernels_limits_at_any_table_size_is_not_registered(changes, cause):
    before = profiles.PROFILES["scrunch"]
    with pytest.raises(ValueError, match=cause):
        profiles.register("scrunch", before._replace(**changes))
    assert profiles.PROFILES["scrunch"] is before
