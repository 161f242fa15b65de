"""An `Entry` over rows, as code for a device that runs one row in each thread.

Kernels use no heap and call nothing, so the LLVM code that numba makes of one can go to any of LLVM's back ends.
That code is wrapped in a function `grid(rows, *integers)`. An array is given as its address and then its shape.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils

from trickgym.envs.jit.bits import I8, I32, I64, call_llvm
from trickgym.envs.jit.cache import files_for
from trickgym.envs.jit.compile import compiled_for_linking
from trickgym.envs.jit.memory import as_array
from trickgym.envs.jit.target import portable

GRID = "grid"
Kinds = tuple[Any, ...]  # numba's types of an entry's arguments, without `start` and `stop`: arrays and int64s
_NVIDIA, _OLDEST_CHIP = "nvptx64-nvidia-cuda", "sm_75"  # the driver compiles such PTX for any later chip
_Rows = Callable[[Any, Any, Callable[[Any], None]], None]  # given a builder and the count, emits each row's work


def _row_of_this_thread(builder: Any, rows: Any, work: Callable[[Any], None]) -> None:
    builder.function.calling_convention = "ptx_kernel"
    block, width, thread = (
        builder.zext(call_llvm(builder, f"llvm.nvvm.read.ptx.sreg.{register}.x", I32), I64)
        for register in ("ctaid", "ntid", "tid")
    )
    row = builder.add(builder.mul(block, width), thread)
    with builder.if_then(builder.icmp_signed("<", row, rows)):
        work(row)


def _rows_backwards(builder: Any, rows: Any, work: Callable[[Any], None]) -> None:
    """Not in the usual order, since a device keeps to none."""
    with cgutils.for_range(builder, rows) as loop:
        work(builder.sub(builder.sub(rows, I64(1)), loop.index))


def _module(function: Any, kinds: Kinds, over_rows: _Rows, machine: Any) -> Any:
    """The optimised module for a machine, with `GRID` as its only symbol."""
    signature = (*kinds, types.int64, types.int64)
    result = compiled_for_linking(function, signature)
    result.library.finalize()  # links in what it calls
    context, wrapper = result.target_context, ir.Module()
    count = 1 + sum(1 + getattr(kind, "ndim", 0) for kind in kinds)
    grid = ir.Function(wrapper, ir.FunctionType(ir.VoidType(), [I64] * count), GRID)
    builder, (rows, *integers) = ir.IRBuilder(grid.append_basic_block()), grid.args
    given, arguments = iter(integers), []
    for kind in kinds:
        value = next(given)
        if isinstance(kind, types.Array):
            shape = [next(given) for _ in range(kind.ndim)]
            value = as_array(context, builder, kind, builder.inttoptr(value, I8.as_pointer()), *shape)
        arguments.append(value)

    def work(row: Any) -> None:
        callee, span = context.declare_function(wrapper, result.fndesc), [row, builder.add(row, I64(1))]
        context.call_conv.call_function(builder, callee, result.signature.return_type, signature, arguments + span)

    over_rows(builder, rows, work)
    builder.ret_void()

    module, body = llvm.parse_assembly(str(wrapper)), llvm.parse_assembly(result.library.get_llvm_str())
    for part in (module, body):
        part.triple, part.data_layout = machine.triple, str(machine.target_data)
    module.link_in(body)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != GRID and not value.name.startswith("llvm."):
            value.linkage = "internal"
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    return module


def for_nvidia(function: Any, kinds: Kinds, label: str) -> bytes:
    """PTX, which is cached as other code is."""
    with portable():
        files = files_for(function, f"{label}-ptx")
        code = files.read(kinds) if files else None
        if code is None:
            llvm.initialize_all_targets()
            llvm.initialize_all_asmprinters()
            machine = llvm.Target.from_triple(_NVIDIA).create_target_machine(cpu=_OLDEST_CHIP, opt=3)
            code = machine.emit_assembly(_module(function, kinds, _row_of_this_thread, machine)).encode()
            if files:
                files.write(kinds, code)
    return code


def on_processor(function: Any, kinds: Kinds) -> Callable[..., None]:
    """The same code, run here one row after another, which is how it is checked without a GPU."""
    with portable():
        machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
        engine = llvm.create_mcjit_compiler(_module(function, kinds, _rows_backwards, machine), machine)
        engine.finalize_object()

    def grid(*integers: int) -> None:
        ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(integers))(engine.get_function_address(GRID))(*integers)

    return grid
