"""An `Entry` over rows, as code for a device that runs one row in each thread.

Kernels use no heap and call nothing, so the LLVM code that numba makes of one can go to any of LLVM's back ends.
That code is wrapped in a function `grid(rows, status, *integers)`. An array is given as its address and then its shape.
A row that fails leaves its code in the word at the address `status`.
Here `kinds` are those of an entry's arguments without `start` and `stop`: arrays and integers.
"""

import ctypes
import marshal
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import cgutils

from trickgym.envs.jit import target
from trickgym.envs.jit.backend import Wrapper
from trickgym.envs.jit.cache import cached
from trickgym.envs.jit.generators import I32, I64, call_llvm
from trickgym.envs.jit.kinds import ArrayKind, Kinds
from trickgym.envs.jit.loading import address_of_code

_NVIDIA = "nvptx64-nvidia-cuda"
_OLDEST_CHIP = "sm_75"  # the driver compiles such PTX for any later chip
_Rows = Callable[[Any, Any, Callable[[Any], object]], None]  # given a builder and the count, emits each row's work


def _row_of_this_thread(builder: Any, rows: Any, work: Callable[[Any], object]) -> None:
    builder.function.calling_convention = "ptx_kernel"
    block, width, thread = (
        builder.zext(call_llvm(builder, f"llvm.nvvm.read.ptx.sreg.{register}.x", I32), I64)
        for register in ("ctaid", "ntid", "tid")
    )
    row = builder.add(builder.mul(block, width), thread)
    with builder.if_then(builder.icmp_signed("<", row, rows)):
        work(row)


def _rows_backwards(builder: Any, rows: Any, work: Callable[[Any], object]) -> None:
    """Not in the usual order, since a device keeps to none."""
    with cgutils.for_range(builder, rows) as loop:
        work(builder.sub(builder.sub(rows, I64(1)), loop.index))


def _grid(function: Any, kinds: Kinds, over_rows: _Rows, machine: Any) -> Any:
    count = 2 + sum(1 + kind.ndim if isinstance(kind, ArrayKind) else 1 for kind in kinds)
    wrapper = Wrapper(function, (*kinds, int, int), ir.VoidType(), [I64] * count)
    builder = wrapper.builder
    given = iter(wrapper.parameters)
    rows, status = next(given), builder.inttoptr(next(given), I64.as_pointer())
    arguments = []
    for place, kind in enumerate(kinds):
        value = next(given)
        if isinstance(kind, ArrayKind):
            value = wrapper.array(place, value, [next(given) for _ in range(kind.ndim)])
        arguments.append(value)

    def work(row: Any) -> None:
        code = wrapper.call([*arguments, row, builder.add(row, I64(1))])[0]
        with builder.if_then(builder.icmp_signed("!=", code, I32(0)), likely=False):
            builder.store(builder.sext(code, I64), status)

    over_rows(builder, rows, work)
    builder.ret_void()
    return wrapper.whole(machine)


def for_nvidia(function: Any, kinds: Kinds, label: str) -> bytes:
    """PTX, which is cached as other code is."""

    def make() -> bytes:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        machine = llvm.Target.from_triple(_NVIDIA).create_target_machine(cpu=_OLDEST_CHIP, opt=3)
        return str(machine.emit_assembly(_grid(function, kinds, _row_of_this_thread, machine))).encode()

    return cached(function, f"{label}-ptx", kinds, make, portable=True)


def on_processor(function: Any, kinds: Kinds, label: str) -> Callable[..., None]:
    """The same code, run here one row after another, which is how it is checked without a GPU."""

    def make() -> bytes:
        machine = target.machine()
        return marshal.dumps([machine.emit_object(_grid(function, kinds, _rows_backwards, machine))])

    address = address_of_code(cached(function, f"{label}-rows", kinds, make, portable=True))
    return lambda *integers: ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(integers))(address)(*integers)
