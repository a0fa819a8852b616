"""A small matrix times a vector, held in the processor's vector registers.

Loops of a few steps are too short for the compiler to vectorise, and BLAS takes longer to call
than they take to run. So this one product is written as LLVM vector operations.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

FLAGS = ("reassoc", "contract", "nsz")
# Independent sums hide the latency of an addition. This many entries fill the registers.
ACCUMULATED = 64


def _multiply(
    _: Any, columns: Any, matrices: Any, edge: Any, chances: Any, node: Any, states: Any, shot: Any
) -> Any:
    """``states[shot] @= matrices[edge]``. Returns sum(state^2) and sum(chances[node] state^2).

    The arrays are contiguous. ``columns`` is a tuple whose length, a constant, is their width.
    """
    width = len(columns)
    vector = ir.VectorType(ir.DoubleType(), width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def row(position: int, rows: int = 1) -> Any:
            array = context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )
            index = arguments[position + 1]
            return builder.gep(array.data, [builder.mul(index, index.type(rows * width))])

        def shifted(pointer: Any, entries: int) -> Any:
            return builder.gep(pointer, [ir.IntType(64)(entries)])

        def load(pointer: Any) -> Any:
            return builder.load(builder.bitcast(pointer, vector.as_pointer()), align=8)

        def total(terms: Any) -> Any:
            kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), vector])
            name = f"llvm.vector.reduce.fadd.v{width}f64"
            function = cgutils.get_or_insert_function(builder.module, kind, name)
            return builder.call(function, [ir.DoubleType()(0), terms], fastmath=FLAGS)

        matrix, weights, state = row(1, width), row(3), row(5)
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), width), [0] * width)
        sums: list[Any] = []
        for old in range(width):
            entry = builder.insert_element(
                vector(None), builder.load(shifted(state, old)), ir.IntType(32)(0)
            )
            term = builder.fmul(
                builder.shuffle_vector(entry, entry, everywhere),
                load(shifted(matrix, old * width)),
                flags=FLAGS[1:],
            )
            if len(sums) >= min(4, max(1, ACCUMULATED // width)):
                term = builder.fadd(sums.pop(0), term, flags=FLAGS[1:])
            sums.append(term)
        while len(sums) > 1:
            sums.append(builder.fadd(sums.pop(0), sums.pop(0)))
        builder.store(sums[0], builder.bitcast(state, vector.as_pointer()), align=8)
        squares = builder.fmul(sums[0], sums[0])
        results = [total(squares), total(builder.fmul(squares, load(weights)))]
        return context.make_tuple(builder, signature.return_type, results)

    index = types.int64
    return types.UniTuple(types.float64, 2)(
        columns, matrices, index, chances, index, states, index
    ), generate


multiply: Any = intrinsic(_multiply)
