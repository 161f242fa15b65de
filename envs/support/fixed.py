"""Attributes that cannot change: those that kernels trust, and settings that are read only once."""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

T = TypeVar("T", bound=type)


class _Fixed:
    """It has no `__get__`, so a read goes straight to the instance's dictionary, at no cost."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, value: object) -> None:
        held = vars(instance).setdefault(self._name, value)
        if held is not value and not (type(held) is type(value) and held == value):
            self.__delete__(instance)

    def __delete__(self, instance: object) -> None:
        raise AttributeError(f"{self._name} is read-only; make a new {type(instance).__name__} to change it")


def fixed() -> Any:
    """Declares an attribute that is set once."""
    return _Fixed()


def _refused(name: str) -> property:
    def refuse(instance: object, *_: object) -> NoReturn:
        raise AttributeError(f"{name} is set only when a {type(instance).__name__} is made; make another to change it")

    return property(refuse, refuse)


def only_when_made(*names: str) -> Callable[[T], T]:
    """Declares settings that only the constructor takes. Assigning one would do nothing, so it is refused."""

    def declare(kind: T) -> T:
        for name in names:
            setattr(kind, name, _refused(name))
        return kind

    return declare
