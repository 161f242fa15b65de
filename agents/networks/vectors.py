"""The LLVM code of the network's inner loop, which `inference` declares."""

import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from trickgym.agents.networks.inference import ALIGNMENT, BLOCK, FIRST_ROW, HALF, LANES
from trickgym.envs.jit.generators import I32, I64, call_llvm

_FLOAT = ir.FloatType()


def sum_rows(_: Any, block: Any, rows: Any, factors: Any, active: Any, out: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        row_data, factor_data, out_data = (
            context.make_array(signature.args[i])(context, builder, args[i]).data for i in (1, 2, 4)
        )
        vector, half, lanes = (ir.VectorType(*kind) for kind in ((_FLOAT, BLOCK), (_FLOAT, LANES), (I32, LANES)))
        floats, first_row = (
            builder.inttoptr(args[0], vector.as_pointer()),
            builder.inttoptr(args[0], lanes.as_pointer()),
        )
        first_row = builder.gep(first_row, [I64(FIRST_ROW)])
        add_product = functools.partial(call_llvm, builder, f"llvm.fmuladd.v{BLOCK}f32", vector)
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, args[3]) as loop:
            row, factor = (builder.load(builder.gep(data, [loop.index])) for data in (row_data, factor_data))
            factor = builder.insert_element(vector(None), factor, I32(0))
            factor = builder.shuffle_vector(factor, factor, ir.VectorType(I32, BLOCK)(None))
            pairs = builder.load(builder.gep(first_row, [row]), align=ALIGNMENT)
            high, low = builder.sitofp(pairs, half), builder.sitofp(builder.shl(pairs, lanes([HALF] * LANES)), half)
            weights = builder.shuffle_vector(high, low, ir.VectorType(I32, BLOCK)(list(range(BLOCK))))
            builder.store(add_product(weights, factor, builder.load(total)), total)
        bias, scale = (builder.load(builder.gep(floats, [I64(i)]), align=ALIGNMENT) for i in range(2))
        result = add_product(builder.load(total), scale, bias)
        builder.store(result, builder.bitcast(out_data, vector.as_pointer()), align=4)
        return builder.bitcast(builder.fcmp_ordered(">", result, vector(None)), I64)

    return types.int64(types.int64, rows, factors, types.int64, out), emit
