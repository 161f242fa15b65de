"""From Python to LLVM code, one function at a time, through numba.

A function's own code is kept on disk under its `fingerprint` and the types of its arguments. It holds for as long as
each of its callees returns what it did. So an edit, another entry point or another game translates only what is new.
"""

import dataclasses
import functools
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numba
import numpy as np
from numba import types
from numba.core.compiler_lock import global_compiler_lock

from trickgym.envs.jit import cache
from trickgym.envs.jit.compile import Kernel
from trickgym.envs.jit.fingerprints import digest_of, fingerprint
from trickgym.envs.jit.inference import typed
from trickgym.envs.jit.kinds import ArrayKind, Kind, Kinds
from trickgym.envs.jit.lowering import ITSELF, lowered
from trickgym.envs.jit.record import MARK
from trickgym.envs.jit.target import is_portable

_CALLEE = "callee"  # and a number: how a function's own code names those that it calls
_Types = tuple[Any, ...]


class _Call(NamedTuple):
    callee: int  # its place in the fingerprint
    arguments: bytes  # their types, pickled. They may name a class that is gone, unless the calls before still hold.
    returns: str


class _OwnCode(NamedTuple):
    bitcode: bytes
    calls: list[_Call]  # each is declared under its place here
    returns: bytes


@dataclasses.dataclass(frozen=True, eq=False)
class Translation:
    symbol: str  # a digest of it and of all that it calls
    returns: Any
    bitcode: bytes
    callees: list["Translation"]
    is_routine: bool

    def reached(self, routines: bool) -> list["Translation"]:
        """Itself and all that it calls, once each; or only as far as any routine."""
        found, symbols = [self], {self.symbol}
        for function in found:
            for callee in function.callees:
                if callee.symbol not in symbols and (routines or not callee.is_routine):
                    found.append(callee)
                    symbols.add(callee.symbol)
        return found

    def link_into(self, module: Any) -> None:
        own = llvm.parse_bitcode(self.bitcode)
        for function in own.functions:
            if function.name == ITSELF:
                function.name = self.symbol
            elif function.name.startswith(_CALLEE):
                function.name = self.callees[int(function.name.removeprefix(_CALLEE))].symbol
        own.triple, own.data_layout = module.triple, module.data_layout
        module.link_in(own)


@functools.cache
def _described(kind: Any) -> str:
    """numba's name for a named tuple leaves out its fields."""
    if not isinstance(kind, types.BaseTuple):
        return digest_of(str(kind))
    named = getattr(kind, "instance_class", tuple)
    return digest_of(str(kind), named.__module__, getattr(kind, "fields", ()), *map(_described, kind.types))


def _unmarked(dtype: np.dtype[Any]) -> Any:
    """numba's type for a dtype. It leaves out a record's edition, on which no function's own code depends."""
    if not any(name.startswith(MARK) for name in dtype.names or ()):
        return numba.from_dtype(dtype)
    record = numba.from_dtype(dtype)
    fields = [(MARK if name.startswith(MARK) else name, field._asdict()) for name, field in record.fields.items()]
    return types.Record(fields, record.size, record.aligned)


def _type_of(kind: Kind) -> Any:
    if isinstance(kind, ArrayKind):
        return types.Array(_unmarked(kind.dtype), kind.ndim, "C", readonly=not kind.writable)
    if isinstance(kind, np.dtype):
        return _unmarked(kind)
    return types.float64 if kind is float else types.int64


class _Translator:
    """For one target, and for the editions of some records."""

    def __init__(self, is_portable: bool, editions: frozenset[np.dtype[Any]]) -> None:
        self._is_portable = is_portable
        self._editions = {_unmarked(dtype): dtype for dtype in editions}
        self._made: dict[tuple[Kernel, _Types], Translation] = {}

    def translation(self, kernel: Kernel, arguments: _Types) -> Translation:
        if (kernel, arguments) not in self._made:
            if kernel.choose:
                first = arguments[0]
                record = self._editions.get(first, first.dtype) if isinstance(first, types.Record) else None
                self._made[kernel, arguments] = self.translation(kernel.choose(record), arguments)
            else:
                self._made[kernel, arguments] = self._found_or_made(kernel, arguments)
        return self._made[kernel, arguments]

    def _found_or_made(self, kernel: Kernel, arguments: _Types) -> Translation:
        digest, named = fingerprint(kernel)
        key = digest_of(digest, self._is_portable, *map(_described, arguments))
        while True:
            own: _OwnCode = pickle.loads(cache.piece(key, lambda: pickle.dumps(self._own_code(kernel, arguments))))
            callees: dict[str, Translation] = {}
            for call in own.calls:
                callee = self.translation(named[call.callee], pickle.loads(call.arguments))
                if _described(callee.returns) != call.returns:
                    key = digest_of(key, len(callees), _described(callee.returns))  # of the version for that
                    break
                if callee.symbol in callees:  # two names for the same code, which one module cannot declare twice
                    callee = dataclasses.replace(callee, symbol=f"{callee.symbol}.{len(callees)}")
                callees[callee.symbol] = callee
            else:
                symbol = f"{kernel.function.__name__}.{digest_of(key, *callees)}"
                returns = pickle.loads(own.returns)
                return Translation(symbol, returns, own.bitcode, list(callees.values()), not kernel.inline)

    def _own_code(self, kernel: Kernel, arguments: _Types) -> _OwnCode:
        asked: dict[tuple[Kernel, _Types], Any] = {}

        def returns(callee: Kernel, given: _Types) -> Any:
            return asked.setdefault((callee, given), self.translation(callee, given).returns)

        function = typed(kernel.function, arguments, returns)
        is_inlined = kernel.inline or self._is_portable  # a device's code calls nothing
        bitcode = lowered(function, is_inlined, lambda *call: f"{_CALLEE}{list(asked).index(call)}")
        calls = [
            _Call(fingerprint(kernel).callees.index(callee), pickle.dumps(given), _described(kind))
            for (callee, given), kind in asked.items()
        ]
        return _OwnCode(bitcode, calls, pickle.dumps(function.returns))


_translator = functools.lru_cache(maxsize=32)(_Translator)
_kernel = functools.cache(Kernel)


def translated(function: Callable[..., Any], kinds: Kinds) -> tuple[Translation, Any]:
    """An entry point's code for the current target, and its signature."""
    dtypes = (kind.dtype if isinstance(kind, ArrayKind) else kind for kind in kinds if not isinstance(kind, type))
    editions = frozenset(dtype for dtype in dtypes if any(name.startswith(MARK) for name in dtype.names or ()))
    arguments = tuple(map(_type_of, kinds))
    with global_compiler_lock:
        made = _translator(is_portable(), editions).translation(_kernel(function), arguments)
    return made, made.returns(*arguments)
