"""From Python to LLVM code, through numba.

Left to itself, numba would optimise each kernel three times over and make machine code of it, which nothing runs.
Here a kernel stays as LLVM code, to be linked into its callers.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import codegen, compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.extending import intrinsic

from trickgym.envs.jit.compile import Kernel
from trickgym.envs.jit.kinds import ArrayKind, Kind, Kinds
from trickgym.envs.jit.target import is_portable

_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "nopython": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


class _Unassembled(codegen.JITCodeLibrary):  # type: ignore[misc]
    """numba would make machine code for every kernel that is only to be inlined. This saves a third of a cold start."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Once, so that each caller does not have to start from the beginning."""
        made = self._codegen._module_pass_manager(loop_vectorize=False, slp_vectorize=False, opt=2)
        passes, *builder = made if isinstance(made, tuple) else (made,)  # numba 0.61 has no builder
        passes.run(self._final_module, *builder)

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Pipeline(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Unassembled(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        return super().compile_extra(function)


def _widen(argument: Any) -> Any:
    argument = types.unliteral(argument)
    return types.int64 if isinstance(argument, types.Integer) else argument


class Dispatcher(CPUDispatcher):  # type: ignore[misc]
    """Takes every integer as an int64, which gives one version of each function and no mixed arithmetic."""

    def __init__(self, kernel: Kernel) -> None:
        self._choose = kernel.choose
        self._by_target: dict[bool, dict[Any, Any]] = {False: {}, True: {}}
        super().__init__(
            kernel.function, targetoptions=_OPTIONS | {"forceinline": kernel.inline}, pipeline_class=_Pipeline
        )

    @property
    def overloads(self) -> dict[Any, Any]:
        """numba's compiled versions. Each target has its own."""
        return self._by_target[is_portable()]

    @overloads.setter
    def overloads(self, _: object) -> None:
        pass

    def get_call_template(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
        return super().get_call_template(tuple(map(_widen, args)), kws)

    def compile(self, args: tuple[Any, ...]) -> Any:
        if args not in self.overloads and self._choose:
            self.overloads[args] = self._choose(args[0]).dispatcher.compile(args)
        elif args not in self.overloads:
            result = self._compiler.compile(args, None)
            handle = object()  # numba finds a callee by its entry point
            self.targetctx.insert_user_function(handle, result.fndesc, [result.library])
            self.overloads[args] = result._replace(entry_point=handle)
        return self.overloads[args]


@functools.cache
def _intrinsic(generator: Callable[..., Any]) -> Any:
    """numba holds it only weakly."""
    return intrinsic(prefer_literal=getattr(generator, "needs_literals", False))(generator)


def intrinsic_type(generator: Callable[..., Any]) -> Any:
    made = _intrinsic(generator)
    cpu_target.typing_context.refresh()  # takes in what was registered since it last looked
    cpu_target.target_context.refresh()
    return cpu_target.typing_context.resolve_value_type(made)


def _type_of(kind: Kind) -> Any:
    if isinstance(kind, ArrayKind):
        return types.Array(numba.from_dtype(kind.dtype), kind.ndim, "C", readonly=not kind.writable)
    if isinstance(kind, np.dtype):
        return numba.from_dtype(kind)
    return types.float64 if kind is float else types.int64


def translated(function: Callable[..., Any], kinds: Kinds) -> Any:
    """numba's result for a function, as LLVM code for the current target, with all that it calls linked in."""
    with global_compiler_lock:
        result = Kernel(function).dispatcher.compile(tuple(map(_type_of, kinds)))
        result.library.finalize()
    return result
