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
    first = -cells.ctypes.data % 64 // cells.itemsize
    return cells[first : first + n_rows * width].reshape(n_rows, width)


@intrinsic
def weighted_row_sum(
    typing: Any, out: Any, at: Any, matrix: Any, width: Any, column: Any, rows: Any, weights: Any,
    first: Any, stop: Any,
) -> Any:  # fmt: skip
    """The LANES cells of `out` from flat position `at` become the sum, over t from first to stop,
    of weights[t] * matrix[rows[t], column:column + LANES]. Both arrays are C-ordered, of one type.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out, at, matrix, width, column, rows, weights, first, stop = (
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, args, strict=True)
        )
        real, row_type, weight_type = (signature.args[k].dtype for k in (0, 5, 6))
        vector = ir.VectorType(context.get_data_type(real), LANES)

        def lanes(cells: Any, position: Any) -> Any:
            return builder.bitcast(builder.gep(cells, [position]), vector.as_pointer())

        def load(cells: Any, position: Any, stored: Any, wanted: Any) -> Any:
            value = builder.load(builder.gep(cells, [position]))
            return context.cast(builder, value, stored, wanted)

        matrix = builder.gep(matrix, [column])
        total = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
        lane_zero = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        with cgutils.for_range(builder, stop, start=first) as loop:
            row = builder.mul(load(rows, loop.index, row_type, types.int64), width)
            weight = load(weights, loop.index, weight_type, real)
            spread = builder.insert_element(ir.Constant(vector, None), weight, ir.IntType(32)(0))
            spread = builder.shuffle_vector(spread, spread, lane_zero)
            product = builder.fmul(spread, builder.load(lanes(matrix, row), align=4))
            builder.store(builder.fadd(builder.load(total), product), total)
        builder.store(builder.load(total), lanes(out, at), align=4)
        return context.get_dummy_value()

    whole = types.int64
    return types.void(out, whole, matrix, whole, whole, rows, weights, whole, whole), emit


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
