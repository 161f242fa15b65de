"""From a translated function to optimised code, whose way in is a wrapper that calls it."""

import marshal
from collections.abc import Iterable, Sequence
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from trickgym.envs.jit import cache
from trickgym.envs.jit.contexts import OPERATIONS
from trickgym.envs.jit.fingerprints import digest_of
from trickgym.envs.jit.frontend import Translation, translated
from trickgym.envs.jit.generators import I8, as_array
from trickgym.envs.jit.kinds import Kinds
from trickgym.envs.jit.loading import SYMBOL
from trickgym.envs.jit.lowering import call, optimise, this_machine


def _optimised(assembly: str, functions: Iterable[Translation], symbol: str, machine: Any) -> Any:
    """One module of some text and these functions, which gives out only one symbol."""
    module = llvm.parse_assembly(assembly)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    for function in functions:
        function.link_into(module)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != symbol and not value.name.startswith("llvm."):
            value.linkage = "internal"
    optimise(module, machine, 3)
    for value in (*module.functions, *module.global_variables):
        if value.is_declaration and value.name.startswith(("numba", "NRT_")):
            raise TypeError(f"a kernel needs {value.name}, which only this process has")
    return module


def _object_file(assembly: str, function: Translation, symbol: str) -> bytes:
    """For this processor. It calls its routines by their symbols."""

    def make() -> bytes:
        machine = this_machine()
        return bytes(machine.emit_object(_optimised(assembly, function.reached(routines=False), symbol, machine)))

    return cache.piece(digest_of(assembly, function.symbol), make)


class Wrapper:
    """A function being written with `builder`, around a call to `function`."""

    def __init__(self, function: Any, kinds: Kinds, result: Any, parameters: Sequence[Any]) -> None:
        self._inner, self.signature = translated(function, kinds)
        self.module = ir.Module()
        written = ir.Function(self.module, ir.FunctionType(result, parameters), SYMBOL)
        self.builder = ir.IRBuilder(written.append_basic_block())
        self.parameters = written.args

    def array(self, place: int, address: Any, shape: Sequence[Any]) -> Any:
        """The argument in that place, from the address of its data."""
        data = self.builder.inttoptr(address, I8.as_pointer())
        return as_array(OPERATIONS, self.builder, self.signature.args[place], data, *shape)

    def call(self, arguments: Sequence[Any]) -> tuple[Any, Any]:
        """Returns its status, which is 0 if all went well, and its value."""
        return call(self.builder, self._inner.symbol, self.signature, arguments)

    def whole(self, machine: Any) -> Any:
        """As one module, for a device."""
        return _optimised(str(self.module), self._inner.reached(routines=True), SYMBOL, machine)

    def object_files(self) -> bytes:
        """For `loading`. Each routine has its own, which every function that calls it shares."""
        routines = [function for function in self._inner.reached(routines=True) if function.is_routine]
        files = [_object_file("", routine, routine.symbol) for routine in routines]
        return marshal.dumps([*files, _object_file(str(self.module), self._inner, SYMBOL)])
