"""The LLVM code of one typed function. It only declares its callees, so it outlasts edits to them.

numba writes most of it. The commonest operations are written here, in a tenth as many instructions: each one costs
time to write, to print, to parse and to optimise away.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler, funcdesc, lowering, targetconfig
from numba.core import ir as statements

from trickgym.envs.jit import indexing
from trickgym.envs.jit.compile import Kernel
from trickgym.envs.jit.contexts import OPERATIONS, TYPES
from trickgym.envs.jit.generators import DATA, I32, as_array
from trickgym.envs.jit.inference import Callee, Typed, generated, is_member, signature_of
from trickgym.envs.jit.target import machine, processor

ITSELF = "itself"  # the function's name in its own module
_RANGES = (types.range_state64_type, types.range_iter64_type)
Namer = Callable[[Kernel, tuple[Any, ...]], str]


def call(builder: Any, name: str, signature: Any, arguments: Any) -> tuple[Any, Any]:
    """Call a translated function. Returns its status, which is 0 if all went well, and its value."""
    convention = OPERATIONS.call_conv
    kind = convention.get_function_type(signature.return_type, signature.args)
    callee = cgutils.get_or_insert_function(builder.module, kind, name)
    result = cgutils.alloca_once(builder, kind.args[0].pointee)
    status = builder.call(callee, [result, *arguments])
    return status, OPERATIONS.get_returned_value(builder, signature.return_type, builder.load(result))


class _Library:
    """As much of numba's as lowering touches."""

    def create_ir_module(self, name: str) -> Any:
        return ir.Module()


class _Lower(lowering.Lower):  # type: ignore[misc]
    namer: Namer

    def lower_block(self, block: Any) -> None:
        for statement in block.body:
            self.loc = statement.loc
            if isinstance(statement, statements.Assign):
                name = statement.target.name
                self.storevar(self.lower_assign(self.typeof(name), statement), name)
            else:
                self.lower_inst(statement)

    def storevar(self, value: Any, name: str, argidx: object = None) -> None:
        if name in self._singly_assigned_vars:
            self._blk_local_varmap[name] = value
        else:
            self.builder.store(value, self.getvar(name))

    def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
        signature = self.fndesc.calltypes[expression]
        operands = list(map(self._cast_var, (expression.lhs, expression.rhs), signature.args))
        if operation is operator.pow and self.typeof(expression.rhs.name) == types.literal(2):
            operation, operands, signature = (
                operator.mul,
                operands[:1] * 2,
                signature.replace(args=signature.args[:1] * 2),
            )
        emit = self.context.get_function(*_operator(operation, signature.args))
        return self.context.cast(self.builder, emit(self.builder, operands), signature.return_type, result)

    def lower_call(self, result: Any, expression: Any) -> Any:
        function = self.typeof(expression.func.name)
        signature = self.fndesc.calltypes[expression]
        if not isinstance(function, Callee):
            return super().lower_call(result, expression)
        arguments = self.fold_call_args(function, signature, expression.args, expression.vararg, ())
        if isinstance(function.callee, Kernel):
            status, value = call(self.builder, self.namer(function.callee, signature.args), signature, arguments)
            with self.builder.if_then(self.builder.icmp_signed("!=", status, I32(0)), likely=False):
                self.builder.ret(status)
        else:
            emit = generated(function.callee, tuple(self.typeof(each.name) for each in expression.args))[1]
            value = emit(self.context, self.builder, signature, arguments)
        if value is None:
            return self.context.get_dummy_value()
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        if expression.op == "getattr":
            owner = self.typeof(expression.value.name)
            if isinstance(owner, types.Module) and isinstance(result, types.Dummy):
                return self.context.get_dummy_value()
            if isinstance(owner, types.Record):
                return self._field(result, owner, self.loadvar(expression.value.name), expression.attr)
        if expression.op in ("getiter", "iternext") and self.typeof(expression.value.name) in _RANGES:
            step = indexing.start_range if expression.op == "getiter" else indexing.next_in_range
            return step(self.builder, self.loadvar(expression.value.name), self.context.get_value_type(result))
        if expression.op in ("pair_first", "pair_second"):
            return self.builder.extract_value(self.loadvar(expression.value.name), int(expression.op == "pair_second"))
        return super().lower_expr(result, expression)

    def _field(self, result: Any, record: Any, address: Any, name: str) -> Any:
        context = self.context
        kind = record.typeof(name)
        entry = kind.dtype if isinstance(kind, types.NestedArray) else kind
        pointer = cgutils.get_record_member(self.builder, address, record.offset(name), context.get_data_type(entry))
        if entry is kind:
            return context.cast(self.builder, context.unpack_value(self.builder, kind, pointer), kind, result)
        members = [None, None, kind.nitems, kind.size, None, list(kind.shape), list(kind.strides)]
        array = self.builder.insert_value(context.get_value_type(kind)(members), pointer, DATA)
        return context.cast(self.builder, array, kind, result)

    def _part(self, array: Any, index: Any) -> tuple[Any, list[Any]]:
        """The address and the shape of what an index picks out."""
        given = self.loadvar(index.name), self.typeof(index.name)
        return indexing.part_of(self.builder, self.loadvar(array.name), self.typeof(array.name), *given)

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        kind = signature.return_type
        if is_member(*signature.args):
            place = signature.args[1].literal_value % len(signature.args[0])
            value = self.builder.extract_value(self.loadvar(array.name), place)
        elif not indexing.is_plain(self.typeof(array.name), self.typeof(index.name)):
            return super().lower_getitem(result, expression, array, index, signature)
        elif isinstance(kind, types.Array):
            address, shape = self._part(array, index)
            value = as_array(self.context, self.builder, kind, address, *shape)
        else:
            value = self.context.unpack_value(self.builder, kind, self._part(array, index)[0])
        return self.context.cast(self.builder, value, kind, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> None:
        kind = self.typeof(array.name)
        if not indexing.is_plain(kind, self.typeof(index.name)) or isinstance(self.typeof(value.name), types.Array):
            super().lower_setitem(array, index, value, signature)
            return
        builder = self.builder
        address, shape = self._part(array, index)
        entry = self._cast_var(value, kind.dtype)
        if not shape:
            self.context.pack_value(builder, kind.dtype, entry, address)
            return
        with cgutils.for_range(builder, functools.reduce(builder.mul, shape)) as loop:
            self.context.pack_value(builder, kind.dtype, entry, builder.gep(address, [loop.index]))


@functools.cache
def _operator(operation: Any, operands: tuple[Any, ...]) -> tuple[Any, Any]:
    function = TYPES.resolve_value_type(operation)
    return function, signature_of(function, operands)


@functools.cache
def this_machine() -> Any:
    return machine(*processor())


def optimise(module: Any, machine: Any, level: int) -> None:
    tuning = llvm.create_pipeline_tuning_options(speed_level=level)
    tuning.loop_vectorization = tuning.slp_vectorization = False  # loops here are short, and vectors explicit
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)


def lowered(function: Typed, inline: bool, namer: Namer) -> bytes:
    """Bitcode. `namer` gives the name under which to declare a callee."""
    descriptor = funcdesc.PythonFunctionDescriptor.from_specialized_function(
        function.code,
        function.variables,
        function.returns,
        function.signatures,
        lambda *_, **__: ITSELF,
        inline,
        False,
        (),
    )
    with targetconfig.ConfigStack().enter(compiler.Flags()):
        lower = _Lower(OPERATIONS, _Library(), descriptor, function.code)
        lower.namer = namer
        lower.lower_normal_function(descriptor)
    module = llvm.parse_assembly(str(lower.module))
    module.triple, module.data_layout = this_machine().triple, str(this_machine().target_data)
    module.verify()
    optimise(module, this_machine(), 2)  # once, so that each caller does not have to start from the beginning
    return bytes(module.as_bitcode())
