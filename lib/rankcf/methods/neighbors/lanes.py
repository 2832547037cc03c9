"""The one loop that Numba will not keep in vector registers by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32


@intrinsic
def weighted_row_sum(
    typing: Any, out: Any, matrix: Any, rows: Any, weights: Any, first: Any, stop: Any
) -> Any:
    """out[:] = sum(weights[t] * matrix[rows[t]] for t in range(first, stop)).

    All floats are float32, and `out` and each row of `matrix` are LANES long.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, matrix, rows, weights = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:4], args[:4], strict=True)
        )
        vector = ir.VectorType(ir.FloatType(), LANES)
        matrix = builder.bitcast(matrix, vector.as_pointer())
        total = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
        lane_zero = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        with cgutils.for_range(builder, args[5], start=args[4]) as loop:
            row = builder.load(builder.gep(rows, [loop.index]))
            weight = builder.load(builder.gep(weights, [loop.index]))
            spread = builder.insert_element(ir.Constant(vector, None), weight, ir.IntType(32)(0))
            spread = builder.shuffle_vector(spread, spread, lane_zero)
            product = builder.fmul(spread, builder.load(builder.gep(matrix, [row]), align=4))
            builder.store(builder.fadd(builder.load(total), product), total)
        builder.store(builder.load(total), builder.bitcast(out, vector.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.void(out, matrix, rows, weights, types.int64, types.int64), emit
