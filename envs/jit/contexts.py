"""numba's tables of types and of operations, as kernels use them.

These are our own, so that a program's other uses of numba neither change them nor are changed. They hold only numbers,
tuples, ranges, records and arrays. Loading the rest would take longer than most translations do.
"""

import functools
from typing import Any

from numba.core import callconv, cpu, typing
from numba.core.typing import arraydecl, mathdecl, npydecl, templates  # noqa: F401
from numba.cpython import builtins, iterators, mathimpl, numbers, rangeobj, slicing, tupleobj  # noqa: F401
from numba.np import arrayobj  # noqa: F401 - importing these registers them

from trickgym.envs.jit import lane_generators, pile_generators  # noqa: F401


def _is_written_out(template: Any) -> bool:
    """An overload is a Python function, which numba would compile apart, with all of its own tables loaded.

    Templates are abstract classes, for which `issubclass` fills caches that take Python seconds to free at its exit.
    """
    return {templates._OverloadFunctionTemplate, templates._TemplateTargetHelperMixin}.isdisjoint(template.__mro__)


class _Types(typing.BaseContext):  # type: ignore[misc]
    def refresh(self) -> None:
        """There is nothing to take in later."""

    def load(self) -> None:
        ours = templates.Registry()
        for registry in (templates.builtin_registry, mathdecl.registry, npydecl.registry):
            ours.functions += filter(_is_written_out, registry.functions)
            ours.attributes += filter(_is_written_out, registry.attributes)
            ours.globals += [
                (value, kind)
                for value, kind in registry.globals
                if all(map(_is_written_out, getattr(kind, "templates", ())))
            ]
        self.install_registry(ours)


class _AsTheyAre:
    """numba would pass an array as its seven members."""

    def __init__(self, argument_types: list[Any]) -> None:
        self.argument_types = argument_types

    def from_arguments(self, builder: Any, arguments: Any) -> Any:
        return arguments

    def assign_names(self, arguments: Any, names: Any) -> None:
        pass


class _Operations(cpu.CPUContext):  # type: ignore[misc]
    """A function returns a status, and writes its value through its first argument."""

    enable_nrt = False
    allow_dynamic_globals = False

    def load_additional_registries(self) -> None:
        self.install_registry(mathimpl.registry)

    @functools.cached_property
    def call_conv(self) -> Any:
        return callconv.MinimalCallConv(self)

    def get_arg_packer(self, kinds: Any) -> _AsTheyAre:
        return _AsTheyAre(list(map(self.get_value_type, kinds)))

    def add_linking_libs(self, libraries: object) -> None:
        """Only what was compiled apart has any."""

    def compile_subroutine(self, builder: Any, function: Any, *_: object, **__: object) -> None:
        raise TypeError(f"a kernel cannot use {function.__qualname__}, which numba would have to compile apart")


TYPES = _Types()
TYPES.load()
OPERATIONS = _Operations(TYPES, "cpu")
OPERATIONS.error_model = callconv.create_error_model("numpy", OPERATIONS)
OPERATIONS.refresh()
