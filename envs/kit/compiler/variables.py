"""The names of a function: those that it can see, those that it assigns, and the lists that are its alone."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from typing import Any

from trickgym.envs.kit.compiler.values import Unsupported

GROWING = ("append", "extend")
_MAKE_A_LIST = ("list", "sorted", "set")
_ONLY_READ = (*_MAKE_A_LIST, "tuple", "len", "sum", "min", "max", "any", "all", "next")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp)


def outer_value(function: Any, name: str) -> Any:
    """Of a name that is not one of the function's own variables."""
    code = function.__code__
    if name in code.co_freevars:
        try:
            return function.__closure__[code.co_freevars.index(name)].cell_contents
        except ValueError:
            raise Unsupported(f"{name} has no value yet") from None
    if name in code.co_varnames or name in code.co_cellvars:
        raise Unsupported(f"{name} has no value here; give it one beforehand")
    for names in (function.__globals__, vars(builtins)):
        if name in names:
            return names[name]
    raise Unsupported(f"{name} is not defined")


def _changed_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.MatchAs):
        return node.name
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    is_assigned = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    if is_assigned or (isinstance(node, ast.Attribute) and node.attr in GROWING):
        return getattr(node.value, "id", None)  # type: ignore[attr-defined]
    return None


def assigned_in(nodes: Iterable[ast.AST]) -> list[str]:
    """Lists that are changed in place count."""
    return list(dict.fromkeys(filter(None, (_changed_by(inner) for node in nodes for inner in ast.walk(node)))))


def _lineages(node: ast.AST, *outer: ast.AST) -> Iterator[tuple[Any, ...]]:
    """Every node within, each followed by those that it is part of."""
    yield node, *outer
    for child in ast.iter_child_nodes(node):
        yield from _lineages(child, node, *outer)


def _calls(node: ast.AST, names: Iterable[str]) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in names


def _is_new(node: ast.AST | None) -> bool:
    if isinstance(node, ast.IfExp):
        return _is_new(node.body) and _is_new(node.orelse)
    if isinstance(node, ast.Subscript):
        return isinstance(node.slice, ast.Slice)
    return isinstance(node, (ast.List, ast.Set, ast.BinOp, *_COMPREHENSIONS)) or _calls(
        node or ast.Pass(), _MAKE_A_LIST
    )


def _is_kept(node: ast.AST, parent: ast.AST, *outer: ast.AST) -> bool:
    """Whether something may go on holding the value of an expression."""
    if any(isinstance(each, ast.Return) for each in (parent, *outer)) or getattr(parent, "test", None) is node:
        return False
    if isinstance(parent, ast.BoolOp):
        return _is_kept(parent, *outer)
    if isinstance(parent, ast.comprehension):
        return not isinstance(outer[0], _COMPREHENSIONS) and not _calls(outer[1], _ONLY_READ)
    if isinstance(parent, ast.Attribute):
        return not isinstance(outer[0], ast.Call)
    is_read = _calls(parent, ["print"]) or isinstance(
        parent, ast.Subscript | ast.BinOp | ast.Compare | ast.UnaryOp | ast.Starred
    )
    return not is_read and not (_calls(parent, _ONLY_READ) and getattr(parent, "args", None) == [node])


def check_unshared(function: ast.FunctionDef | None, target: ast.expr) -> str:
    """The name of a list that nothing else can hold, so that changing it in place is the same as replacing it."""
    refusal = Unsupported(
        "a list, a set or a dict cannot be changed in place, unless this function made it and nothing else holds "
        "it; make a new one, as in `calls = [*calls, call]`, or keep a value for each seat with tg.BySeat"
    )
    if function is None or not isinstance(target, ast.Name):
        raise refusal
    lineages = list(_lineages(function))
    loops = {
        node for node in next(each for each in lineages if each[0] is target) if isinstance(node, ast.For | ast.While)
    }
    for node, *outer in lineages:
        if getattr(node, "arg", None) == target.id and isinstance(node, ast.arg) and outer[1] is function:
            raise refusal
        if isinstance(node, ast.MatchAs) and node.name == target.id:
            raise refusal
        if not isinstance(node, ast.Name) or node.id != target.id or isinstance(outer[0], ast.AugAssign):
            continue
        if isinstance(node.ctx, ast.Store):
            is_plain = isinstance(outer[0], ast.AnnAssign) or getattr(outer[0], "targets", None) == [node]
            if not (is_plain and _is_new(outer[0].value)):
                raise refusal
        elif _is_kept(node, *outer) and (node.lineno <= target.lineno or not loops.isdisjoint(outer)):
            raise refusal
    return target.id
