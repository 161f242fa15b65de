"""The decorators that turn Python into machine code, and the disk cache behind them.

- `kernel`: called only from compiled code, and inlined there.
- `generic`: a kernel that each game implements; its first argument's record type picks the game.
- `Entry`: called from Python. Compiled and cached once for each game.
- `Callback`: called from compiled code through its address, so that loops need not know the agents.

Compiled code has no heap and no reference counts: Python allocates arrays, and scratch space is on the stack.
"""

import contextlib
import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numba
from numba import types
from numba.core.registry import CPUDispatcher

from trickgym.envs.core.state import State

F = TypeVar("F", bound=Callable[..., Any])
P = ParamSpec("P")
R = TypeVar("R")

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INNER = {**_OPTIONS, "nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_LAYERS = ("envs", "agents", "train")  # each may call the kernels of those before it
_WITHOUT_KERNELS = {"adapters", "records", "review"}


def _widen(argument: Any) -> Any:
    argument = types.unliteral(argument)
    return types.int64 if isinstance(argument, types.Integer) else argument


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Takes every integer as an int64, which gives one version of each function and no mixed arithmetic."""

    def get_call_template(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
        return super().get_call_template(tuple(map(_widen, args)), kws)

    def __call__(self, *args: object) -> None:
        raise TypeError(f"{self.py_func.__name__} can only be called from compiled code")


class _Generic(_Kernel):
    cases: dict[Any, _Kernel]

    def compile(self, args: tuple[Any, ...]) -> None:
        if args not in self.overloads:
            case = self.cases[args[0]]
            case.compile(args)
            self.add_overload(case.overloads[args])


def kernel(function: F) -> F:
    """Compile `function` into its callers.

    Inlining also keeps games apart: numba names record types by a counter, so a helper that kept its own
    symbol could be shared by two cached games with different layouts.
    """
    return cast(F, _Kernel(function, targetoptions={**_INNER, "forceinline": True}))


def routine(function: F) -> F:
    """Compile a large or recursive function once, and call it. It must not take the records of two games."""
    return cast(F, _Kernel(function, targetoptions=dict(_INNER)))


def generic(declaration: F) -> F:
    """Declare a kernel that each game supplies with `implements`."""
    dispatcher = _Generic(declaration, targetoptions=dict(_INNER))
    dispatcher.cases = {}
    return cast(F, dispatcher)


def implements(declaration: Callable[..., Any], state: type[State]) -> Callable[[F], F]:
    """Compile a function as one game's case of a `generic`."""

    def register(function: F) -> F:
        compiled = kernel(function)
        cast(_Generic, declaration).cases[numba.from_dtype(state.dtype)] = cast(_Kernel, compiled)
        return compiled

    return register


@functools.cache
def _digest(layer: str) -> str:
    """Names the sources that a layer's kernels can reach. numba's own check sees only one file."""
    envs = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for name in _LAYERS[: _LAYERS.index(layer) + 1] if layer in _LAYERS else _LAYERS:
        for path in sorted((envs.parent / name).rglob("*.py")):
            if path.parent.name not in _WITHOUT_KERNELS:
                digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _compile_cached(function: Any, state: type[State], build: Callable[[Any, bool], Any]) -> Any:
    """Build a copy of `function` whose name, and so whose cache file, belongs to one game and one digest."""
    stem = f"{function.__name__}_{state.__name__}_"
    copy = FunctionType(function.__code__, function.__globals__, function.__name__)
    copy.__qualname__ = stem + _digest(function.__module__.removeprefix("trickgym.").partition(".")[0])
    try:
        folder = Path(numba.njit(cache=True)(copy).stats.cache_path)
    except RuntimeError:  # no folder is writable
        return build(copy, False)
    for path in folder.glob(f"{Path(function.__code__.co_filename).stem}.{stem}*.nb[ic]"):
        if copy.__qualname__ not in path.name:
            with contextlib.suppress(OSError):
                path.unlink()
    return build(copy, True)


class Entry(dict[type[State], Callable[P, R]], Generic[P, R]):
    """A compiled function for Python to call, as `function[state](...)`. It releases the GIL."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function

    def __missing__(self, state: type[State]) -> Callable[P, R]:
        return self.setdefault(state, _compile_cached(self._function, state, self._build))

    @staticmethod
    def _build(function: Any, cache: bool) -> Any:
        return numba.njit(cache=cache, nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


class Callback:
    """A compiled function of a record and three integers; `function[state]` is its address."""

    def __init__(self, function: Callable[[Any, int, int, int], int]) -> None:
        self._function = function
        self._games: dict[type[State], Any] = {}

    def __getitem__(self, state: type[State]) -> int:
        if state not in self._games:
            signature = types.int64(numba.from_dtype(state.dtype), types.int64, types.int64, types.int64)
            compiled = _compile_cached(
                self._function, state, lambda f, cache: numba.cfunc(signature, cache=cache, **_OPTIONS)(f)
            )
            self._games.setdefault(state, compiled)
        return int(self._games[state].address)
