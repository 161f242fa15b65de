"""The rules of the code's own layout that import-linter cannot state."""

import ast
import re
from collections import namedtuple

from tests.helpers import ROOT
from trickgym.envs.jit.sources import SHARED_KERNELS

FOLDERS = ("envs", "agents", "train", "benchmarks", "trickgym/cli", "trickgym/web")
SOURCES = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_text()) for f in FOLDERS for path in (ROOT / f).rglob("*.py")
}
OF_OTHER_LIBRARIES = {"_replace", "_asdict", "_fields", "_getvalue", "_C", "_are_functorch_transforms_active"}
OVERRIDES_NUMBA = {"envs/jit/contexts.py", "envs/jit/inference.py"}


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
