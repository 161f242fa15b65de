"""The LLVM code of the networks' inner loops, which `inference` and `coarse` declare."""

import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from trickgym.agents.networks import coarse
from trickgym.agents.networks.inference import ALIGNMENT, BLOCK, FIRST_ROW, HALF, LANES
from trickgym.envs.core.layout import WORD
from trickgym.envs.jit.generators import I32, I64, call_llvm, data_of, in_each

_FLOAT = ir.FloatType()
_I16 = ir.IntType(16)
_BLOCK = ir.VectorType(_FLOAT, BLOCK)


def _data(context: Any, builder: Any, signature: Any, args: Any, *numbers: int) -> list[Any]:
    return [data_of(context, builder, signature.args[i], args[i]) for i in numbers]


def list_word(_: Any, rows: Any, at: Any, bits: Any, base: Any) -> Any:
    """A byte at a time, from a table, since a loop over the bits would end where no branch predictor expects."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (out,) = _data(context, builder, signature, args, 0)
        end = args[1]
        eight = ir.VectorType(_I16, 8)
        places = [eight(sorted(range(8), key=lambda place: not byte >> place & 1)) for byte in range(256)]
        table = cgutils.global_constant(builder, "places_of_bits", ir.ArrayType(eight, 256)(places))
        start = in_each(builder, builder.trunc(args[3], _I16), 8)
        for shift in range(0, WORD, 8):
            byte = builder.and_(builder.lshr(args[2], I64(shift)), I64(255))
            listed = builder.add(builder.load(builder.gep(table, [I32(0), byte])), builder.add(start, eight(shift)))
            builder.store(listed, builder.bitcast(builder.gep(out, [end]), eight.as_pointer()), align=2)
            end = builder.add(end, call_llvm(builder, "llvm.ctpop.i64", I64, byte))
        return end

    return types.int64(rows, *[types.int64] * 3), emit


def _row_and_factor(builder: Any, rows: Any, factors: Any, index: Any) -> tuple[Any, Any]:
    row = builder.zext(builder.load(builder.gep(rows, [index])), I64)
    return row, builder.load(builder.gep(factors, [row]))


def sum_rows(_: Any, block: Any, rows: Any, factors: Any, active: Any, out: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row_data, factor_data, out_data = _data(context, builder, signature, args, 1, 2, 4)
        vector, half, lanes = (ir.VectorType(*kind) for kind in ((_FLOAT, BLOCK), (_FLOAT, LANES), (I32, LANES)))
        floats = builder.inttoptr(args[0], vector.as_pointer())
        first_row = builder.inttoptr(args[0], lanes.as_pointer())
        first_row = builder.gep(first_row, [I64(FIRST_ROW)])
        add_product = functools.partial(call_llvm, builder, f"llvm.fmuladd.v{BLOCK}f32", vector)
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, args[3]) as loop:
            row, factor = _row_and_factor(builder, row_data, factor_data, loop.index)
            pairs = builder.load(builder.gep(first_row, [row]), align=ALIGNMENT)
            high = builder.sitofp(pairs, half)
            low = builder.sitofp(builder.shl(pairs, lanes([HALF] * LANES)), half)
            weights = builder.shuffle_vector(high, low, ir.VectorType(I32, BLOCK)(list(range(BLOCK))))
            builder.store(add_product(weights, in_each(builder, factor, BLOCK), builder.load(total)), total)
        bias, scale = (builder.load(builder.gep(floats, [I64(i)]), align=ALIGNMENT) for i in range(2))
        result = add_product(builder.load(total), scale, bias)
        builder.store(result, builder.bitcast(out_data, vector.as_pointer()), align=4)
        return builder.bitcast(builder.fcmp_ordered(">", result, vector(None)), I64)

    return types.int64(types.int64, rows, factors, types.int64, out), emit


def _high_product(builder: Any, a: Any, b: Any) -> Any:
    """Of vectors of 16 bits. x86 has an instruction for this pattern."""
    wide = ir.VectorType(I32, a.type.count)
    product = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    return builder.trunc(builder.lshr(product, wide([HALF] * wide.count)), a.type)


def _total(builder: Any, vector: Any) -> Any:
    """By halves, since LLVM keeps a sum of floats in its order."""
    while (half := vector.type.count // 2) > 0:
        places = ir.VectorType(I32, half)
        vector = builder.fadd(
            *(builder.shuffle_vector(vector, vector, places(list(range(at, at + half)))) for at in (0, half))
        )
    return builder.extract_element(vector, I32(0))


def sum_coarse_rows(_: Any, block: Any, rows: Any, factors: Any, active: Any, unit: Any, out: Any, signs: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row_data, factor_data, out_data, sign_data = _data(context, builder, signature, args, 1, 2, 5, 6)
        width = coarse.LANES
        half = ir.VectorType(_FLOAT, width)
        lanes = ir.VectorType(_I16, width)
        floats, pairs = (builder.inttoptr(args[0], kind.as_pointer()) for kind in (half, lanes))
        first_row = builder.gep(pairs, [I64(coarse.FIRST_ROW)])
        lost = in_each(builder, builder.trunc(builder.lshr(args[3], I64(1)), _I16), width)  # by rounding down
        totals = [cgutils.alloca_once_value(builder, lost) for _ in range(2)]
        with cgutils.for_range(builder, args[3]) as loop:
            row, factor = _row_and_factor(builder, row_data, factor_data, loop.index)
            high = builder.load(builder.gep(first_row, [row]), align=ALIGNMENT)
            factor = in_each(builder, factor, width)
            for total, weights in zip(totals, (high, builder.shl(high, lanes([coarse.BYTE] * width))), strict=True):
                builder.store(builder.add(builder.load(total), _high_product(builder, weights, factor)), total)
        kept = []
        out_data = builder.bitcast(out_data, half.as_pointer())
        for part, total in enumerate(totals):
            bias, scale = (builder.load(builder.gep(floats, [I64(at + part)]), align=ALIGNMENT) for at in (0, 2))
            sums = builder.fmul(builder.sitofp(builder.load(total), half), in_each(builder, args[4], width))
            result = call_llvm(builder, f"llvm.fmuladd.v{width}f32", half, sums, scale, bias)
            positive = builder.fcmp_ordered(">", result, half(None))
            builder.store(result, builder.gep(out_data, [I64(part)]), align=4)
            builder.store(builder.bitcast(positive, I64), builder.gep(sign_data, [I64(part)]))
            kept.append(builder.select(positive, result, half(None)))
        return _total(builder, builder.fadd(*kept))

    return types.float32(types.int64, rows, factors, types.int64, types.float32, out, signs), emit


def scale_word(_: Any, out: Any, sums: Any, scale: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        out_data, sum_data = _data(context, builder, signature, args, 0, 1)
        floats, words, shorts = (ir.VectorType(kind, WORD) for kind in (_FLOAT, I32, _I16))
        values = builder.load(builder.bitcast(sum_data, floats.as_pointer()), align=4)
        values = builder.select(builder.fcmp_ordered(">", values, floats(None)), values, floats(None))
        scaled = builder.trunc(builder.fptosi(builder.fmul(values, in_each(builder, args[2], WORD)), words), shorts)
        builder.store(scaled, builder.bitcast(out_data, shorts.as_pointer()), align=2)

    return types.void(out, sums, types.float32), emit


def _block_at(context: Any, builder: Any, signature: Any, args: Any, number: int) -> Any:
    """A pointer to 64 floats of the array that is that argument, from the index that follows it."""
    (data,) = _data(context, builder, signature, args, number)
    return builder.bitcast(builder.gep(data, [args[number + 1]]), _BLOCK.as_pointer())


def nonzero(_: Any, values: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = builder.load(_block_at(context, builder, signature, args, 0), align=4)
        return builder.bitcast(builder.fcmp_unordered("!=", block, _BLOCK(None)), I64)

    return types.int64(values, types.int64), emit


def copy_block(_: Any, out: Any, to: Any, values: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, source = (_block_at(context, builder, signature, args, number) for number in (0, 2))
        builder.store(builder.load(source, align=4), target, align=4)

    return types.void(out, types.int64, values, types.int64), emit


def add_rows(_: Any, out: Any, at: Any, panel: Any, rows: Any, factors: Any, active: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        panel_data, row_data, factor_data = _data(context, builder, signature, args, 2, 3, 4)
        first_row = builder.bitcast(panel_data, _BLOCK.as_pointer())
        target = _block_at(context, builder, signature, args, 0)
        total = cgutils.alloca_once_value(builder, builder.load(target, align=4))
        with cgutils.for_range(builder, args[5]) as loop:
            row, factor = (builder.load(builder.gep(data, [loop.index])) for data in (row_data, factor_data))
            terms = builder.load(builder.gep(first_row, [builder.zext(row, I64)]), align=4)
            operands = terms, in_each(builder, factor, BLOCK), builder.load(total)
            builder.store(call_llvm(builder, f"llvm.fmuladd.v{BLOCK}f32", _BLOCK, *operands), total)
        builder.store(builder.load(total), target, align=4)

    return types.void(out, types.int64, panel, rows, factors, types.int64), emit
