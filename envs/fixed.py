"""Attributes that kernels trust, and that therefore cannot change."""

from typing import Any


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
