"""Runs of float32 that Numba holds in vector registers, for loops that its compiler would not find by itself.

A vector may be several registers wide. LLVM splits it for any processor, so the results are right everywhere.
Arrays are two-dimensional with contiguous rows, and no bounds are checked.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16  # numbers in an AVX-512 register, and in a cache line
_INT = ir.IntType(32)
_FUSED = ["contract"]
_CHAINS = 4  # partial sums of a dot product, so that an addition need not wait for the one before


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector({width})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.FloatType(), vector.width))


def _address(context: Any, builder: Any, kind: Any, place: Any, width: int) -> Any:
    """Of the vector at a `place`: an array of this kind, a row and a column."""
    array = context.make_array(kind)(context, builder, place[0])
    row = cgutils.get_item_pointer(context, builder, kind, array, [place[1], place[2].type(0)])
    return builder.bitcast(builder.gep(row, [place[2]]), ir.VectorType(ir.FloatType(), width).as_pointer())


def _pick(builder: Any, x: Any, lanes: Iterable[int], y: Any = None) -> Any:
    """These lanes of `x` followed by `y`."""
    chosen = list(lanes)
    return builder.shuffle_vector(x, y or x, ir.Constant(ir.VectorType(_INT, len(chosen)), chosen))


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, row: Any, column: Any, width: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.load(_address(context, builder, array, given, width.literal_value), align=4)

    return Vector(width.literal_value)(array, types.intp, types.intp, width), emit


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        builder.store(given[3], _address(context, builder, array, given, x.width), align=4)

    return types.void(array, types.intp, types.intp, x), emit


@intrinsic
def prefetch(_: Any, array: Any, row: Any, column: Any) -> Any:
    """Start to bring a number into the second-level cache."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        address = _address(context, builder, array, given, 1)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(2), _INT(1)])

    return types.void(array, types.intp, types.intp), emit


@intrinsic
def plus(_: Any, sums: Any, factor: Any, x: Any) -> Any:
    """sums + factor · x."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        first = builder.insert_element(given[0].type(None), given[1], _INT(0))
        term = builder.fmul(_pick(builder, first, [0] * x.width), given[2], flags=_FUSED)
        return builder.fadd(given[0], term, flags=_FUSED)

    return sums(sums, types.float32, x), emit


@intrinsic
def dot(_: Any, x: Any, y: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        parts = [range(first, first + LANES) for first in range(0, x.width, LANES)]
        terms = [
            builder.fmul(*(_pick(builder, side, part) for side in given), flags=_FUSED) for part in parts
        ]
        sums = terms[:_CHAINS]
        for term in terms[_CHAINS:]:
            sums.append(builder.fadd(term, sums.pop(0), flags=_FUSED))
        while len(sums) > 1:
            sums.append(builder.fadd(sums.pop(0), sums.pop(0)))
        (total,) = sums
        while half := total.type.count // 2:
            total = builder.fadd(*(_pick(builder, total, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(total, _INT(0))

    return types.float32(x, y), emit


@intrinsic
def nonzero(_: Any, x: Any) -> Any:
    """A bit for each of at most 64 lanes, set unless it holds zero."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        lanes = builder.fcmp_unordered("!=", given[0], given[0].type(None))
        return builder.zext(builder.bitcast(lanes, ir.IntType(x.width)), ir.IntType(64))

    return types.int64(x), emit


@intrinsic
def lowest(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.cttz(given[0], cgutils.true_bit)

    return types.uint64(types.int64), emit


@intrinsic
def flip(_: Any, source: Any, row: Any, column: Any, out: Any) -> Any:
    """Transpose the square of LANES by LANES at a place in `source` to the mirrored place in `out`."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        def line(kind: Any, array: Any, first: Any, offset: int, along: Any) -> Any:
            return _address(
                context, builder, kind, (array, builder.add(first, first.type(offset)), along), LANES
            )

        (read, top, left, written), half = given, LANES // 2
        rows = [builder.load(line(source, read, top, at, left), align=4) for at in range(LANES)]
        zips = [[first + at + side for at in range(half) for side in (0, LANES)] for first in (0, half)]
        for _ in range(half.bit_length()):
            rows = [_pick(builder, rows[at], lanes, rows[at + half]) for at in range(half) for lanes in zips]
        for at, values in enumerate(rows):
            builder.store(values, line(out, written, left, at, top), align=4)

    return types.void(source, types.intp, types.intp, out), emit
