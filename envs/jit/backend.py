"""From a translated function to an optimised module, whose only symbol is a wrapper that calls it."""

from collections.abc import Sequence
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from trickgym.envs.jit.frontend import translated
from trickgym.envs.jit.generators import I8, as_array
from trickgym.envs.jit.kinds import Kinds


class Wrapper:
    """A function being written with `builder`, around a call to `function`."""

    def __init__(self, function: Any, kinds: Kinds, name: str, result: Any, parameters: Sequence[Any]) -> None:
        self._inner = translated(function, kinds)
        self._name = name
        self.module = ir.Module()
        self.context = self._inner.target_context
        self.signature = self._inner.signature
        written = ir.Function(self.module, ir.FunctionType(result, parameters), name)
        self.builder = ir.IRBuilder(written.append_basic_block())
        self.parameters = written.args

    def array(self, place: int, address: Any, shape: Sequence[Any]) -> Any:
        """The argument in that place, from the address of its data."""
        data = self.builder.inttoptr(address, I8.as_pointer())
        return as_array(self.context, self.builder, self.signature.args[place], data, *shape)

    def call(self, arguments: Sequence[Any]) -> tuple[Any, Any]:
        """Returns numba's status, and the value."""
        callee = self.context.declare_function(self.module, self._inner.fndesc)
        signature = self.signature
        status, value = self.context.call_conv.call_function(
            self.builder, callee, signature.return_type, signature.args, arguments
        )
        return status, value

    def optimised(self, machine: Any) -> Any:
        module = llvm.parse_assembly(str(self.module))
        body = llvm.parse_assembly(self._inner.library.get_llvm_str())
        for part in (module, body):
            part.triple = machine.triple
            part.data_layout = str(machine.target_data)
        module.link_in(body)
        for value in (*module.functions, *module.global_variables):
            if not value.is_declaration and value.name != self._name and not value.name.startswith("llvm."):
                value.linkage = "internal"
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = tuning.slp_vectorization = False  # loops here are short, and vectors explicit
        passes = llvm.create_pass_builder(machine, tuning)
        passes.getModulePassManager().run(module, passes)
        for value in (*module.functions, *module.global_variables):
            if value.name.startswith(("numba", "NRT_", "_ZN5numba")) and (
                value.is_declaration or "dynamic" in value.name
            ):
                raise TypeError(f"{self._inner.fndesc.qualname} needs {value.name}, which only this process has")
        return module
