"""The decorators that turn Python into machine code.

- `kernel`: called from compiled code, and inlined there.
- `generic`: a kernel that each game implements; its first argument's record type picks the game.
- `overridable`: the same, with a body that serves every record that does not implement it.
- `instruction`: an operation whose LLVM code is written out, in a module of generators.
- `Entry`: called from Python. Compiled and cached once for each game. One whose last two parameters are
  `start` and `stop` can also run on a GPU, a row to a thread; see `ptx`.
- `Callback`: called from compiled code through its address, so that loops need not know the agents.

Compiled code has no heap and no reference counts: Python allocates arrays, and scratch space is on the stack.
The decorators only take note. numba is imported when something is missing from the cache, and not before.
"""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any, Generic, ParamSpec, TypeVar, cast

from trickgym.envs.jit import loading, sources
from trickgym.envs.jit.cache import cached
from trickgym.envs.jit.kinds import Kinds, kinds_of
from trickgym.envs.jit.record import LINEAGES, Record
from trickgym.envs.jit.target import BUILDING, is_portable

F = TypeVar("F", bound=Callable[..., Any])
P = ParamSpec("P")
R = TypeVar("R")


def _generators() -> ModuleType:
    from trickgym.envs.jit import generators

    return generators


def _native() -> ModuleType:
    from trickgym.envs.jit import native

    return native


class Kernel:
    """A function for compiled code to call. Given `choose`, it stands for the kernel that suits a record's dtype."""

    def __init__(self, function: Any, inline: bool = True, choose: Callable[[Any], "Kernel"] | None = None) -> None:
        self.function = function
        self.inline = inline
        self.choose = choose
        self.cases: dict[Any, Kernel] = {}

    @functools.cached_property
    def _numba_type_(self) -> Any:
        """numba asks this of any global that it does not know."""
        from trickgym.envs.jit.inference import type_of_kernel

        return type_of_kernel(self)

    def __call__(self, *arguments: object) -> Any:
        """As Python, for a game's rules that run so. It takes Python's integers, which never wrap round."""
        return self.function(*arguments)


class Instruction(Kernel):
    def __init__(self, declaration: Any, generators: Callable[[], ModuleType]) -> None:
        super().__init__(declaration)
        self.generators = generators


def kernel(function: F) -> F:
    """Compile `function` into its callers."""
    return cast(F, Kernel(function))


def routine(function: F) -> F:
    """Make machine code of a large function once, and call that."""
    return cast(F, Kernel(function, inline=False))


def instruction(declaration: F, generators: Callable[[], ModuleType] = _generators) -> F:
    """Declare and type an operation. Its namesake in the module that `generators` imports writes its code."""
    return cast(F, Instruction(declaration, generators))


def _by_record(declaration: F, default: Kernel | None) -> F:
    def choose(record: Any) -> Kernel:
        found = next((declared.cases[kind] for kind in LINEAGES[record] if kind in declared.cases), default)
        assert found, f"this game does not implement {declaration.__name__}"
        return found

    declared = Kernel(declaration, choose=choose)
    return cast(F, declared)


def generic(declaration: F) -> F:
    """Declare a kernel that each game supplies with `implements`. A record inherits those of the one it extends."""
    return _by_record(declaration, None)


def overridable(function: F) -> F:
    """A kernel that a record may replace with `implements`."""
    return _by_record(function, Kernel(function))


def implements(declaration: Callable[..., Any], record: type[Record]) -> Callable[[F], F]:
    """Compile a function as one game's case of a `generic`."""

    def register(function: F) -> F:
        return cast(F, cast(Kernel, declaration).cases.setdefault(record, Kernel(function)))

    return register


def implements_later(declaration: Callable[..., Any], record: type[Record], make: Callable[[], Any]) -> None:
    """The same for a kernel that is made only if it has to be compiled."""
    declared = cast(Kernel, declaration)
    made = functools.cache(make)
    declared.cases.setdefault(record, Kernel(declared.function, choose=lambda _: made()))


def by_target(usual: F, plain: F, has_what_it_needs: Callable[[], bool] = lambda: not is_portable()) -> F:
    """One of two kernels; by default, `plain` is for devices. The other is not even compiled."""
    return cast(
        F, Kernel(cast(Kernel, usual).function, choose=lambda _: cast(Kernel, usual if has_what_it_needs() else plain))
    )


class Entry(dict[type[Record], Callable[P, R]], Generic[P, R]):
    """A compiled function for Python to call, as `function[record](...)`. It releases the GIL.

    There is a version for each kind of arguments. The newest is called first, and hands on what is not its own.
    """

    releases_gil = True

    def __init__(self, function: Callable[P, R]) -> None:
        sources.watch(function)
        self.function = function
        self._versions: dict[tuple[type[Record], Kinds], Callable[..., Any]] = {}

    def __missing__(self, record: type[Record]) -> Callable[P, R]:
        return self.setdefault(record, functools.partial(self._find_and_call, record))

    def _find_and_call(self, record: type[Record], *arguments: Any) -> Any:
        function = self.function
        kinds = kinds_of(self.function, arguments)
        if (record, kinds) not in self._versions:
            with BUILDING:
                code = cached(
                    function,
                    record.__name__,
                    kinds,
                    lambda: _native().for_python(function, kinds, self.releases_gil),
                    edition=record.edition,
                )
                self[record] = self._versions[record, kinds] = loading.builtin(function.__name__, code, self[record])
        return self._versions[record, kinds](*arguments)


class AtomicEntry(Entry[P, R]):
    """A brief `Entry` that keeps the GIL, so that no other thread sees its work half done."""

    releases_gil = False


class Callback(dict[type[Record], int]):
    """A compiled function of a record and three integers; `function[record]` is its address.

    Its `edition` names any code that it calls, and that neither the sources nor the record's own edition cover.
    """

    def __init__(self, function: Callable[[Any, int, int, int], int], edition: str = "") -> None:
        sources.watch(function)
        self.function = function
        self.edition = edition

    def __missing__(self, record: type[Record]) -> int:
        function = self.function
        kinds = (record.dtype, int, int, int)
        edition = record.edition + self.edition
        with BUILDING:
            code = cached(
                function, record.__name__, kinds, lambda: _native().for_kernels(function, kinds), edition=edition
            )
            return self.setdefault(record, loading.address_of_code(code))
