"""What a class of rules needs of the place where it was defined: its files' texts, and its fields' annotations."""

import contextlib
import gc
import inspect
import linecache
import sys
import typing
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from trickgym.envs.kit.fields import Field
from trickgym.envs.support.errors import RulesError

if sys.version_info >= (3, 14):
    import annotationlib

DEFINED: list[Any] = []  # every subclass of `Rules`, in order
_ATTRIBUTE = "__rules_origin__"


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """It, and all that are nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def current_texts(function: Any) -> list[str]:
    """Of its file or cell, as it is now and as Python last read it. Neither need be the code that is running."""
    file = function.__code__.co_filename
    last_read = linecache.getlines(file, function.__globals__)
    linecache.checkcache(file)
    return ["".join(lines) for lines in (linecache.getlines(file, function.__globals__), last_read) if lines]


def _functions_of(rules: type) -> Iterator[FunctionType]:
    """Its methods, however they are wrapped, and the functions that those of its own module name."""
    found: list[Any] = [member for kind in rules.__mro__ for member in vars(kind).values()]
    seen = set(map(id, found))
    for thing in found:
        kind = type(thing)
        if kind is FunctionType:
            yield thing
            parts = [thing.__closure__, thing.__defaults__, thing.__kwdefaults__]
            if thing.__globals__.get("__name__") == rules.__module__:
                parts += [thing.__globals__.get(name) for code in codes_in(thing.__code__) for name in code.co_names]
        elif issubclass(kind, ModuleType) or (issubclass(kind, type) and thing.__module__ != rules.__module__):
            continue
        else:
            parts = gc.get_referents(thing)
        for part in filter(gc.is_tracked, parts):
            if id(part) not in seen:
                seen.add(id(part))
                found.append(part)


def _annotations(kind: type) -> dict[str, Any]:
    """A class's own. Those that only a type checker can resolve stay unresolved."""
    if sys.version_info >= (3, 14):
        return annotationlib.get_annotations(kind, format=annotationlib.Format.FORWARDREF)
    return inspect.get_annotations(kind)


def _resolved(kind: type, annotation: Any) -> Any:
    alone = type("Alone", (), {"__annotations__": {"field": annotation}})
    names = getattr(sys.modules.get(kind.__module__), "__dict__", {})
    try:
        return typing.get_type_hints(alone, dict(vars(kind)), names, include_extras=True)["field"]
    except Exception as error:  # an annotation is any expression
        raise RulesError(f"a field's annotation says what it holds, so it must work at run time: {error}") from None


class Origin:
    """It is an attribute of the class, so that it goes along when cloudpickle sends that to another process."""

    def __init__(self, rules: type) -> None:
        self.rules = rules
        self.texts: dict[str, list[str]] = {}  # by file
        self.hints: dict[tuple[type, str], Any] = {}  # by a field's class and name

    def keep(self, file: str, text: str) -> None:
        texts = self.texts.setdefault(file, [])
        if text not in texts:
            texts.append(text)

    def read_files(self) -> None:
        for function in {function.__code__.co_filename: function for function in _functions_of(self.rules)}.values():
            for text in current_texts(function):
                self.keep(function.__code__.co_filename, text)

    def __reduce__(self) -> tuple[Any, ...]:
        self.read_files()  # a helper may be in a later cell than the class
        for name in dir(self.rules):
            if isinstance(field := inspect.getattr_static(self.rules, name), Field) and field.role != "option":
                with contextlib.suppress(RulesError):  # the game is refused when it is made
                    hint_of(self.rules, name)
        mixins = (kind for kind in self.rules.__mro__ if not origins_of(kind))
        members = {kind: [name for name in vars(kind) if name[:2] != "__"] for kind in (self.rules, *mixins)}
        return _arrived, (self.rules, members, self.texts, self.hints)


def _put_in_order(kind: type, members: list[str]) -> None:
    """cloudpickle fills a class alphabetically, and the order of its fields and questions is part of a game."""
    if [name for name in vars(kind) if name in members] != members:
        for name in members:
            member = inspect.getattr_static(kind, name, None)
            if name in vars(kind):
                delattr(kind, name)
            setattr(kind, name, member)


def _arrived(
    rules: type, members: dict[type, list[str]], texts: dict[str, list[str]], hints: dict[tuple[type, str], Any]
) -> Origin:
    for kind, names in members.items():
        _put_in_order(kind, names)
    DEFINED.append(DEFINED.pop(DEFINED.index(rules)))  # a class that comes a second time leaves an empty twin
    origin: Origin = vars(rules)[_ATTRIBUTE]
    for file, versions in texts.items():
        for text in versions:
            origin.keep(file, text)
    origin.hints |= hints
    return origin


def note_origin(rules: type) -> None:
    """The source is read as the class is made, since its files may be edited before the game is first played."""
    origin = Origin(rules)
    origin.read_files()
    setattr(rules, _ATTRIBUTE, origin)
    DEFINED.append(rules)


def origins_of(rules: type) -> list[Origin]:
    """Its own, and then those of its bases."""
    return [vars(kind)[_ATTRIBUTE] for kind in rules.__mro__ if _ATTRIBUTE in vars(kind)]


def hint_of(rules: type, name: str) -> Any:
    """The annotation of a field, or None. No other annotation is resolved."""
    owner = next(kind for kind in rules.__mro__ if name in vars(kind))
    origins = origins_of(rules)
    for origin in origins:
        if (owner, name) in origin.hints:
            return origin.hints[owner, name]
    hints = (_resolved(kind, found[name]) for kind in owner.__mro__ if name in (found := _annotations(kind)))
    return origins[0].hints.setdefault((owner, name), next(hints, None))
