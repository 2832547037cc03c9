"""What Numba will not do by itself: a sum kept in vector registers, prefetch and counting bits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

LANES = 32


def aligned_zeros(n_rows: int, width: int, dtype: DTypeLike) -> NDArray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    cells = np.zeros(n_rows * width + 16, dtype)
    return cells[-cells.ctypes.data % 64 // cells.itemsize :][: n_rows * width].reshape(-1, width)


@intrinsic
def weighted_row_sum(
    typing: Any, out: Any, matrix: Any, rows: Any, weights: Any, first: Any, stop: Any
) -> Any:
    """out[:] = sum(weights[t] * matrix[rows[t]] for t in range(first, stop)).

    All floats are of one type, and `out` and each row of `matrix` are LANES long.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, matrix, rows, weights = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:4], args[:4], strict=True)
        )
        vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)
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


@intrinsic
def prefetch(typing: Any, array: Any, cell: Any) -> Any:
    """Start fetching a cell, by its flat position, that will soon be written."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cells = context.make_array(signature.args[0])(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(cells, [args[1]]), cgutils.voidptr_t)
        flag = ir.IntType(32)
        for_writing, nearest_cache, is_data = flag(1), flag(3), flag(1)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, for_writing, nearest_cache, is_data])
        return context.get_dummy_value()

    return types.void(array, types.int64), emit


@intrinsic
def bit_count(typing: Any, word: Any) -> Any:
    """The number of ones in a 64-bit word."""
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])
