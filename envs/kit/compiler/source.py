"""Finding the text of a function, and the names that it can see."""

import ast
import builtins
import functools
import inspect
import linecache
from typing import Any

from trickgym.envs.kit.compiler.values import Unsupported
from trickgym.envs.kit.rules import SOURCES


@functools.cache
def _parsed(text: str, first_line: int) -> ast.stmt:
    is_indented = text[0].isspace()
    tree = ast.parse("if True:\n" * is_indented + text)
    ast.increment_lineno(tree, first_line - 1 - is_indented)
    return tree.body[0].body[0] if is_indented else tree.body[0]  # type: ignore[attr-defined]


def definition_of(function: Any, rules: type) -> ast.FunctionDef:
    code = function.__code__
    pinned = (SOURCES[kind].get(code.co_filename) for kind in rules.__mro__ if kind in SOURCES)
    lines = next(filter(None, pinned), None) or linecache.getlines(code.co_filename)
    if len(lines) < code.co_firstlineno:
        raise Unsupported(
            f"the source of {function.__qualname__} cannot be read; define the game in a file, or in a notebook's cell"
        )
    if function.__name__ == "<lambda>":
        raise Unsupported("a lambda that is kept in a name cannot take cards or large numbers; write it with def")
    node = _parsed("".join(inspect.getblock(lines[code.co_firstlineno - 1 :])), code.co_firstlineno)
    if not isinstance(node, ast.FunctionDef) or node.name != code.co_name:
        raise Unsupported(f"the file of {function.__qualname__} has changed since it was imported; import it again")
    return node


def outer_value(function: Any, name: str) -> Any:
    """Of a name that is not one of the function's own variables."""
    code = function.__code__
    if name in code.co_freevars:
        return function.__closure__[code.co_freevars.index(name)].cell_contents
    if name in code.co_varnames or name in code.co_cellvars:
        raise Unsupported(f"{name} has no value here; give it one beforehand")
    for names in (function.__globals__, vars(builtins)):
        if name in names:
            return names[name]
    raise Unsupported(f"{name} is not defined")


def assigned_in(statements: list[ast.stmt]) -> list[str]:
    nodes = (node for statement in statements for node in ast.walk(statement))
    return list(dict.fromkeys(n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)))
