"""The decorators that turn Python into machine code.

- `kernel`: called only from compiled code, and inlined there.
- `generic`: a kernel that each game implements; its first argument's record type picks the game.
- `Entry`: called from Python. Compiled and cached once for each game. One whose last two parameters are
  `start` and `stop` can also run on a GPU, a row to a thread; see `ptx`.
- `Callback`: called from compiled code through its address, so that loops need not know the agents.

Compiled code has no heap and no reference counts: Python allocates arrays, and scratch space is on the stack.
"""

from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numba
from numba import types
from numba.core import config
from numba.core.ccallback import CFunc
from numba.core.registry import CPUDispatcher

from trickgym.envs.errors import SetupError
from trickgym.envs.jit.cache import cached_copy
from trickgym.envs.jit.linking import ForLinking
from trickgym.envs.jit.record import Record
from trickgym.envs.jit.target import is_portable

F = TypeVar("F", bound=Callable[..., Any])
P = ParamSpec("P")
R = TypeVar("R")

_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INNER = {**_OPTIONS, "nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def _widen(argument: Any) -> Any:
    argument = types.unliteral(argument)
    return types.int64 if isinstance(argument, types.Integer) else argument


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    """Takes every integer as an int64, which gives one version of each function and no mixed arithmetic."""

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        self._by_target: dict[bool, dict[Any, Any]] = {False: {}, True: {}}
        super().__init__(function, targetoptions=_INNER | options, pipeline_class=ForLinking)

    @property
    def overloads(self) -> dict[Any, Any]:
        """numba's compiled versions. Each target has its own."""
        return self._by_target[is_portable()]

    @overloads.setter
    def overloads(self, _: object) -> None:
        pass

    def get_call_template(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
        return super().get_call_template(tuple(map(_widen, args)), kws)

    def compile(self, args: tuple[Any, ...]) -> None:
        if args not in self.overloads:
            result, handle = self._compiler.compile(args, None), object()  # numba finds a callee by its entry point
            self.targetctx.insert_user_function(handle, result.fndesc, [result.library])
            self.overloads[args] = result._replace(entry_point=handle)

    def __call__(self, *args: object) -> None:
        raise TypeError(f"{self.py_func.__name__} can only be called from compiled code")


class _Generic(_Kernel):
    """Stands for one of several kernels."""

    cases: dict[Any, _Kernel]
    key: Callable[[tuple[Any, ...]], Any]

    def compile(self, args: tuple[Any, ...]) -> None:
        case = self.cases[self.key(args)]
        case.compile(args)
        self.overloads[args] = case.overloads[args]


def kernel(function: F) -> F:
    """Compile `function` into its callers.

    Inlining also keeps games apart: numba names record types by a counter, so a helper that kept its own
    symbol could be shared by two cached games with different layouts.
    """
    return cast(F, _Kernel(function, forceinline=True))


def routine(function: F) -> F:
    """Compile a large function once, and call it. It must not take the records of two games."""
    return cast(F, _Kernel(function))


def generic(declaration: F) -> F:
    """Declare a kernel that each game supplies with `implements`."""
    dispatcher = _Generic(declaration)
    dispatcher.cases, dispatcher.key = {}, lambda args: args[0]
    return cast(F, dispatcher)


def by_target(on_processor: F, on_device: F) -> F:
    """One of two kernels. The other is not even compiled."""
    cases = {False: cast(_Kernel, on_processor), True: cast(_Kernel, on_device)}
    dispatcher = _Generic(cases[False].py_func)
    dispatcher.cases, dispatcher.key = cases, lambda _: is_portable()
    return cast(F, dispatcher)


def compiled_for_linking(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """numba's result for a function of these types, as LLVM code for the current target."""
    _check_compiler()
    dispatcher = _Kernel(function, forceinline=True)
    dispatcher.compile(args)
    return dispatcher.overloads[args]


def implements(declaration: Callable[..., Any], record: type[Record]) -> Callable[[F], F]:
    """Compile a function as one game's case of a `generic`."""

    def register(function: F) -> F:
        compiled = kernel(function)
        cast(_Generic, declaration).cases[numba.from_dtype(record.dtype)] = cast(_Kernel, compiled)
        return compiled

    return register


def _check_compiler() -> None:
    if config.DISABLE_JIT:
        raise SetupError("NUMBA_DISABLE_JIT is set, but trickgym's games run only as compiled code: unset it")


class Entry(dict[type[Record], Callable[P, R]], Generic[P, R]):
    """A compiled function for Python to call, as `function[record](...)`. It releases the GIL."""

    releases_gil = True

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function

    def __missing__(self, record: type[Record]) -> Callable[P, R]:
        _check_compiler()
        function, cache = cached_copy(self.function, record.__name__)
        dispatcher = numba.njit(nogil=self.releases_gil, no_cfunc_wrapper=True, **_OPTIONS)(function)
        dispatcher._cache = cache
        return self.setdefault(record, dispatcher)


class AtomicEntry(Entry[P, R]):
    """A brief `Entry` that keeps the GIL, so that no other thread sees its work half done."""

    releases_gil = False


class Callback:
    """A compiled function of a record and three integers; `function[record]` is its address."""

    def __init__(self, function: Callable[[Any, int, int, int], int]) -> None:
        self.function = function
        self._compiled: dict[type[Record], Any] = {}

    def __getitem__(self, record: type[Record]) -> int:
        if record not in self._compiled:
            _check_compiler()
            function, cache = cached_copy(self.function, record.__name__)
            signature = (numba.from_dtype(record.dtype), types.int64, types.int64, types.int64), types.int64
            compiled = CFunc(function, signature, locals={}, options=dict(_OPTIONS))
            compiled._cache = cache
            compiled.compile()
            self._compiled.setdefault(record, compiled)
        return int(self._compiled[record].address)
