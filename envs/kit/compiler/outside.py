"""All that rules can reach outside the table: globals, class attributes, helpers, and whatever those hold.

Compiled rules take these as constants. So they must not draw on chance or the clock, and a game is compiled again
once one of them has changed.
"""

import builtins
import collections
import contextlib
import dis
import functools
import gc
import sys
import types
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from trickgym.envs.kit.cards import Card, Suit
from trickgym.envs.kit.fields import Field
from trickgym.envs.kit.rules import Rules

ATOMS = frozenset((type(None), bool, int, float, complex, str, bytes, range, Card, Suit, types.CodeType))
_PURE_MODULES = {
    *("builtins", "math", "operator", "itertools", "functools", "collections", "bisect", "heapq", "string", "re"),
    *("enum", "dataclasses", "typing", "types", "abc", "reprlib", "fractions", "statistics", "numbers", "copy"),
    "numpy",
}
_PURE_PACKAGES = tuple(f"trickgym.envs.{name}." for name in ("kit", "core", "jit", "support"))
_NOT_PURE = {
    "builtins": {"open", "input", "eval", "exec", "globals", "locals", "id", "hash", "breakpoint", "__import__"},
    "numpy": {"empty", "empty_like", "load", "loadtxt", "genfromtxt", "fromfile", "memmap", "datetime64", "numpy"},
}
_CACHED: Any = type(functools.cache(len))
_CHANGES = {"STORE_GLOBAL", "DELETE_GLOBAL"}
_MOST_STEPS = 100_000  # lines of Python, for one call


class Endless(BaseException):
    """A call ran for too long. The rules' own `except Exception` lets it by."""


class _Effect(str):
    """Something that a function does, which compiled code could not."""


def _home(thing: Any) -> str:
    if isinstance(thing, types.ModuleType):
        return thing.__name__
    if isinstance(thing, types.FunctionType):
        return str(thing.__globals__.get("__name__"))
    if isinstance(thing, type | types.BuiltinFunctionType):
        return str(thing.__module__ or "builtins")
    return type(thing).__module__


@functools.cache
def _is_ours(home: str) -> bool:
    return f"{home}.".startswith("trickgym.") and not home.startswith("trickgym.envs.games")


@functools.cache
def _is_a_library(home: str) -> bool:
    package = home.partition(".")[0]
    return package in sys.stdlib_module_names or package == "numpy" or _is_ours(home)


def is_a_librarys(function: Any) -> bool:
    return _is_a_library(_home(getattr(function, "__func__", function)))


@functools.lru_cache(maxsize=4096)
def _mentions(code: types.CodeType) -> tuple[list[str], list[str], list[_Effect]]:
    """The globals that some code reads, every name in it, and its effects."""
    steps = list(dis.get_instructions(code))
    read = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    names = [*code.co_names, *(word for word in code.co_consts if isinstance(word, str))]
    effects = [
        _Effect(f"{step.opname.lower()} {step.argval}")
        for step in steps
        if step.opname in _CHANGES
        or (step.opname == "STORE_DEREF" and step.argval in code.co_freevars)
        or (step.opname == "IMPORT_NAME" and step.argval not in _PURE_MODULES)
    ]
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            more = _mentions(inner)
            read, names, effects = read + more[0], names + more[1], effects + more[2]
    return list(dict.fromkeys(read)), list(dict.fromkeys(names)), effects


def _is_namespace(thing: Any) -> bool:
    """Of these, a function reaches only the parts that it names."""
    return isinstance(thing, types.ModuleType) or (isinstance(thing, type) and issubclass(thing, Rules))


def _members_of(rules: type) -> list[Mapping[str, Any]]:
    return [vars(kind) for kind in rules.__mro__ if kind not in Rules.__mro__]


def _named_in(space: Any, names: Iterable[str]) -> list[Any]:
    if isinstance(space, types.ModuleType):
        found = [vars(space)[name] for name in names if name in vars(space)]
        return found or [space]
    return [members[name] for members in _members_of(space) for name in names if name in members]


def _parts_of_function(function: types.FunctionType, rules: type) -> list[Any]:
    read, names, effects = _mentions(function.__code__)
    scope, built_in = function.__globals__, vars(builtins)
    held = [scope.get(name, built_in.get(name)) for name in read] + gc.get_referents(*function.__closure__ or ())
    held += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values(), *vars(function).values()]
    parts = [function.__code__, *effects, *(thing for thing in held if not _is_namespace(thing))]
    spaces = list(dict.fromkeys([rules, *filter(_is_namespace, held)]))
    for space in spaces:
        for thing in _named_in(space, names):
            if thing is space or not _is_namespace(thing):
                parts.append(thing)
            elif thing not in spaces:
                spaces.append(thing)
    return parts


def _parts(thing: Any, rules: type) -> list[Any]:
    kind = type(thing)
    if isinstance(thing, dict):
        return [kind, *dict.keys(thing), *dict.values(thing)]
    if isinstance(thing, np.ndarray | np.generic):
        return [thing.tobytes()]
    if isinstance(thing, types.BuiltinMethodType) and not isinstance(thing.__self__, types.ModuleType):
        return [thing.__self__]
    if isinstance(thing, Field):
        return [thing.values, thing.start]
    if _is_ours(_home(thing)) or _is_namespace(thing) or isinstance(thing, Iterator):
        return []
    if isinstance(thing, type | types.FunctionType | types.BuiltinFunctionType) and _is_a_library(_home(thing)):
        return (
            [vars(thing)["__wrapped__"]]
            if isinstance(thing, types.FunctionType) and "__wrapped__" in vars(thing)
            else []
        )
    if isinstance(thing, types.FunctionType):
        return _parts_of_function(thing, rules)
    if isinstance(thing, type):
        members = vars(thing).items()
        return [*thing.__bases__, *(part for name, part in members if _is_behaviour(name, part))]
    if isinstance(thing, _CACHED):
        return [thing.__wrapped__]
    if _is_a_library(kind.__module__) and not _is_pure(thing):
        return []
    own = getattr(thing, "__dict__", None)  # first, since asking for it can move its contents
    attributes = [part for name, part in (own or {}).items() if _is_behaviour(name, part)]
    return [kind, *(part for part in gc.get_referents(thing) if part is not own), *attributes]


def _is_behaviour(name: str, member: Any) -> bool:
    """Python adds other things to a class as they are needed."""
    if name.startswith(("__annotat", "_abc_", "__hash__")):
        return False
    return not name.startswith("__") or isinstance(member, types.FunctionType | staticmethod | classmethod)


def reach(roots: Iterable[Any], rules: type) -> list[Any]:
    """Each thing that they lead to, and after each the number of its parts."""
    found = []
    seen = set()
    waiting = list(roots)
    while waiting:
        found.append(thing := waiting.pop())
        if type(thing) not in ATOMS and id(thing) not in seen:
            seen.add(id(thing))
            parts = _parts(thing, rules)
            found.append(len(parts))
            waiting += parts
    return found


def reach_of_class(rules: type[Rules]) -> list[Any]:
    items = (item for members in _members_of(rules) for item in members.items() if _is_behaviour(*item))
    return reach((part for item in items for part in item), rules)


def is_unchanged(before: list[Any], after: list[Any]) -> bool:
    """For two results of `reach`."""
    return len(before) == len(after) and all(
        a is b or (type(a) in (int, bytes) and type(a) is type(b) and a == b)
        for a, b in zip(before, after, strict=True)
    )


def _is_pure(thing: Any) -> bool:
    if isinstance(thing, _Effect | Iterator | collections.defaultdict):
        return False
    home = _home(thing)
    if type(thing) in ATOMS or not _is_a_library(home):
        return True
    if getattr(thing, "__name__", "") in _NOT_PURE.get(home, ()) or home.startswith("numpy.random"):
        return False
    return home.partition(".")[0].lstrip("_") in _PURE_MODULES or home.startswith(_PURE_PACKAGES)


def fault_among(reached: Iterable[Any]) -> str | None:
    """Why some of these cannot be taken as constants."""
    for thing in reached:
        if type(thing) in ATOMS or _is_pure(thing):
            continue
        if isinstance(thing, Iterator):
            return "an iterator changes as it is read; make it a list"
        if isinstance(thing, collections.defaultdict):
            return "a defaultdict changes as it is read; use a dict, and .get"
        name = (
            thing
            if isinstance(thing, _Effect)
            else f"{_home(thing)}.{getattr(thing, '__name__', type(thing).__name__)}"
        )
        return (
            "rules may not draw on chance, the clock or anything else outside the table, since a hand follows from its "
            f"deal and moves; this reaches {name}"
        )
    return None


@contextlib.contextmanager
def limited() -> Iterator[None]:
    """Stop a helper that does not end, as one may on values that no hand has."""
    steps = 0

    def count(frame: types.FrameType, event: str, argument: Any) -> Any:
        nonlocal steps
        steps += 1
        if steps > _MOST_STEPS:
            raise Endless
        return count

    before = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(before)
