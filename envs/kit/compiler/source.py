"""Finding the text of a function, and the names that it can see."""

import __future__

import ast
import contextlib
import functools
import textwrap
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any

from trickgym.envs.kit.compiler.values import Unsupported
from trickgym.envs.kit.origin import codes_in, current_texts, origins_of


def _meaning(code: CodeType) -> CodeType:
    """Without its lines and columns, which one release of Python places otherwise than the next."""
    constants = tuple(_meaning(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_consts=constants, co_linetable=b"")


@functools.lru_cache(maxsize=128)
def _compiled(text: str, flags: int, alone: int | None, pytest: Any) -> list[CodeType]:
    """The code in a text or, as a notebook compiles it, in just the statement that has the line `alone`."""
    tree = ast.parse(text)
    if alone:
        tree.body = [statement for statement in tree.body if (statement.end_lineno or 0) >= alone][:1]
    if pytest:
        pytest.rewrite_asserts(tree, text.encode())
    return list(codes_in(compile(tree, "<source>", "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)))


@functools.lru_cache(maxsize=128)
def _definitions(text: str) -> dict[int, ast.FunctionDef]:
    """By their first lines, which are those of their decorators."""
    nodes = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef))
    return {node.decorator_list[0].lineno if node.decorator_list else node.lineno: node for node in nodes}


@functools.lru_cache(maxsize=4096)
def _definition_in(text: str, code: CodeType, pytest: Any) -> ast.FunctionDef | None:
    """If the text, which may be half edited, compiles to this very code."""
    line, flags = code.co_firstlineno, code.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(SyntaxError, ValueError):
        if node := _definitions(text).get(line):
            made = (other for alone in (None, line) for other in _compiled(text, flags, alone, pytest))
            if any(other.co_firstlineno == line and _meaning(other) == _meaning(code) for other in made):
                return node
    return None


def _texts(function: Any, rules: type) -> Iterator[str]:
    """That may hold the function. Those of other files come last: cloudpickle drops the name of a function's file."""
    kept = [origin.texts for origin in origins_of(rules)]
    yield from (text for texts in kept for text in texts.get(function.__code__.co_filename, ()))
    yield from current_texts(function)
    yield from (text for texts in kept for versions in texts.values() for text in versions)


def _source(function: Any, rules: type) -> tuple[str, ast.FunctionDef]:
    code = function.__code__
    if code.co_name == "<lambda>":
        raise Unsupported("a lambda that is kept in a name cannot take cards or large numbers; write it with def")
    pytest = function.__globals__.get("@pytest_ar")  # it rewrites the asserts of a test's module
    for text in _texts(function, rules):
        if node := _definition_in(text, code, pytest):
            for origin in origins_of(rules)[:1]:
                origin.keep(code.co_filename, text)
            return text, node
    if not current_texts(function):
        raise Unsupported(
            f"the source of {code.co_qualname} cannot be read; define the game in a file, or in a notebook's cell"
        )
    raise Unsupported(
        f"the {code.co_qualname} that is running is not the plain def that {code.co_filename} holds; "
        "if the file has changed since it was imported, import it again"
    )


def definition_of(function: Any, rules: type) -> ast.FunctionDef:
    """The definition that compiles to a function's running code.

    Defaults, decorators and annotations are no part of that code, so take those from the function and not from here.
    """
    return _source(function, rules)[1]


def text_of(function: Any, rules: type) -> str:
    """The same, as it was written."""
    text, node = _source(function, rules)
    return textwrap.dedent("\n".join(text.split("\n")[function.__code__.co_firstlineno - 1 : node.end_lineno]))
