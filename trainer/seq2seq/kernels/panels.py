"""CPU products with wide weights that skip dropped units, and fetch the weights while they multiply.

The right operand is copied one panel at a time into a small buffer, and every row of the left one passes over
that panel while the next is on its way from memory. Dropout leaves half of a row at zero, and with the panel
in the first-level cache it is quicker to visit the other half one by one than to multiply them all.

The sizes suit AVX-512's 32 registers. No bounds are checked, so the public functions check the shapes.
"""

from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from torch import Tensor

from trainer.seq2seq.kernels.vectors import LANES, dot, flip, load, lowest, nonzero, plus, prefetch, store

Array = np.ndarray

# A panel's rows and columns. A sparse one's rows must fit the bits of a word.
DENSE = DENSE_DEPTH, DENSE_WIDTH = 256, 64
SPARSE = SPARSE_DEPTH, SPARSE_WIDTH = 64, 128
RUN = 64  # numbers that are copied at once

_MATRIX, _FLAG = numba.float32[:, :], numba.boolean


def _compiled(*arguments: Any, gives: Any = numba.void) -> Any:
    """With one signature, so that whole arrays and their slices share the code."""
    return numba.njit(gives(*arguments), error_model="numpy", no_cfunc_wrapper=True)


@_compiled(_MATRIX, _MATRIX)
def _copy(source: Array, out: Array) -> None:
    for row in range(len(source)):
        for column in range(0, source.shape[1], RUN):
            store(out, row, column, load(source, row, column, RUN))


@_compiled(_MATRIX, _MATRIX)
def _transpose(source: Array, out: Array) -> None:
    rows, columns = source.shape
    for row in range(0, rows, LANES):
        for column in range(0, columns, LANES):
            flip(source, min(row, rows - LANES), column, out)


@numba.njit(error_model="numpy")
def _fetch(ahead: Array, line: int) -> None:
    """Ask for one of a block's cache lines, by its number."""
    if line * LANES < ahead.size:
        row, column = divmod(np.uint32(line * LANES), np.uint32(ahead.shape[1]))
        prefetch(ahead, row, column)


@_compiled(_MATRIX, _MATRIX, _MATRIX, _MATRIX)
def _add_dense(x: Array, panel: Array, sums: Array, ahead: Array) -> None:
    """sums += x @ panel, six rows at a time. The last row stands in for those past the end."""
    last, width = len(x) - 1, DENSE_WIDTH
    for r0 in range(0, len(x), 6):
        r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
        r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
        s0, s1, s2 = load(sums, r0, 0, width), load(sums, r1, 0, width), load(sums, r2, 0, width)
        s3, s4, s5 = load(sums, r3, 0, width), load(sums, r4, 0, width), load(sums, r5, 0, width)
        for at in range(len(panel)):
            _fetch(ahead, r0 // 6 * len(panel) + at)
            w = load(panel, at, 0, width)
            s0, s1, s2 = plus(s0, x[r0, at], w), plus(s1, x[r1, at], w), plus(s2, x[r2, at], w)
            s3, s4, s5 = plus(s3, x[r3, at], w), plus(s4, x[r4, at], w), plus(s5, x[r5, at], w)
        store(sums, r0, 0, s0), store(sums, r1, 0, s1), store(sums, r2, 0, s2)
        store(sums, r3, 0, s3), store(sums, r4, 0, s4), store(sums, r5, 0, s5)


@numba.njit(error_model="numpy", forceinline=True)
def _look_ahead(pattern: Array, row: int, ahead: Array) -> int:
    """Ask for this row's share of the next block. Gives the next row's bits, set where it is not zero."""
    share = ahead.size // (LANES * len(pattern)) + 1
    for line in range(row * share, (row + 1) * share):
        _fetch(ahead, line)
    return nonzero(load(pattern, min(row + 1, len(pattern) - 1), 0, SPARSE_DEPTH))


@_compiled(_MATRIX, _MATRIX, _MATRIX, _MATRIX)
def _add_sparse(x: Array, panel: Array, sums: Array, ahead: Array) -> None:
    """sums += x @ panel, from the numbers of `x` that are not zero."""
    coming = nonzero(load(x, 0, 0, SPARSE_DEPTH))
    for row in range(len(x)):
        left, coming = coming, _look_ahead(x, row, ahead)
        total = load(sums, row, 0, SPARSE_WIDTH)
        while left:
            at = lowest(left)
            total = plus(total, x[row, at], load(panel, at, 0, SPARSE_WIDTH))
            left &= left - 1
        store(sums, row, 0, total)


@_compiled(_MATRIX, _MATRIX, _MATRIX, _MATRIX, _MATRIX)
def _add_wanted(x: Array, panel: Array, mask: Array, sums: Array, ahead: Array) -> None:
    """sums += x @ panelᵀ, where the mask is not zero."""
    coming = nonzero(load(mask, 0, 0, SPARSE_DEPTH))
    for row in range(len(x)):
        left, coming = coming, _look_ahead(mask, row, ahead)
        given = load(x, row, 0, SPARSE_WIDTH)
        while left:
            at = lowest(left)
            sums[row, at] += dot(given, load(panel, at, 0, SPARSE_WIDTH))
            left &= left - 1


@_compiled(_MATRIX, _FLAG, numba.intp, numba.intp, _MATRIX, gives=_MATRIX)
def _pack(b: Array, is_flipped: bool, top: int, left: int, panel: Array) -> Array:
    """Copy the panel at a place in `b`, or in its transpose. Gives the block of `b` that holds the next."""
    depth, width = panel.shape
    if is_flipped:
        _transpose(b[left : left + width, top : top + depth], panel)
    else:
        _copy(b[top : top + depth, left : left + width], panel)
    top, left = (top + depth, left) if top + depth < b.shape[1 if is_flipped else 0] else (0, left + width)
    return (
        b[left : left + width, top : top + depth] if is_flipped else b[top : top + depth, left : left + width]
    )


@_compiled(_MATRIX, _MATRIX, _FLAG, _FLAG, numba.intp, _MATRIX, _MATRIX)
def _add_strip(
    a: Array, b: Array, is_flipped: bool, is_sparse: bool, left: int, panel: Array, sums: Array
) -> None:
    """sums += a @ as many columns of `b`, or of its transpose, from `left` on."""
    inner = b.shape[1 if is_flipped else 0]
    for top in range(0, inner, len(panel)):
        ahead = _pack(b, is_flipped, top, left, panel)
        if is_sparse:
            _add_sparse(a[:, top:], panel, sums, ahead)
        else:
            _add_dense(a[:, top:], panel[: inner - top], sums, ahead)


@_compiled(_MATRIX, _MATRIX, _MATRIX, _FLAG, _FLAG, _MATRIX, _MATRIX)
def _add_product(
    a: Array, b: Array, out: Array, is_flipped: bool, is_sparse: bool, panel: Array, sums: Array
) -> None:
    for left in range(0, out.shape[1], panel.shape[1]):
        strip = out[:, left : left + panel.shape[1]]
        _copy(strip, sums)
        _add_strip(a, b, is_flipped, is_sparse, left, panel, sums)
        _copy(sums, strip)


@_compiled(*[_MATRIX] * 6)
def _add_where(a: Array, b: Array, mask: Array, out: Array, panel: Array, strip: Array) -> None:
    for left in range(0, len(b), SPARSE_WIDTH):
        _copy(a[:, left : left + SPARSE_WIDTH], strip)
        for top in range(0, b.shape[1], SPARSE_DEPTH):
            ahead = _pack(b, True, top, left, panel)
            _add_wanted(strip, panel, mask[:, top:], out[:, top:], ahead)


@_compiled(*[_MATRIX] * 5, _FLAG, *[_MATRIX] * 3)
def _outer(
    grad: Array,
    x: Array,
    out: Array,
    weight: Array,
    along: Array,
    is_sparse: bool,
    panel: Array,
    sums: Array,
    flipped: Array,
) -> None:
    """out = (xᵀ @ grad)ᵀ, plus along · weight unless those are empty."""
    zeros = np.zeros(sums.shape, np.float32)
    _transpose(x, flipped)
    for left in range(0, len(out), panel.shape[1]):
        _copy(zeros, sums)
        _add_strip(flipped, grad, False, is_sparse, left, panel, sums)
        for first in range(left, left + panel.shape[1], LANES):
            _transpose(sums[:, first - left : first - left + LANES], out[first:])
            for unit in range(first, min(first + LANES, len(weight))):
                for at in range(0, out.shape[1], RUN):
                    total = plus(load(out, unit, at, RUN), along[unit, 0], load(weight, unit, at, RUN))
                    store(out, unit, at, total)


def _by_seed(*tensors: Tensor) -> Iterator[tuple[Array, ...]]:
    return zip(*((x if x.stride(2) == 1 else x.contiguous()).detach().numpy() for x in tensors), strict=True)


def _buffers(like: Tensor, panel: tuple[int, int], rows: int) -> tuple[Array, Array]:
    """A panel, and rows as wide. torch, unlike NumPy, starts an array on a cache line."""
    return like.new_empty(panel).numpy(), like.new_empty(rows, panel[1]).numpy()


def _check(a: Tensor, b: Tensor, onto: Tensor) -> None:
    assert a.shape[1] and a.shape[2] == b.shape[1] and b.shape[1] % 256 == b.shape[2] % 256 == 0
    assert onto.shape[1:] == (a.shape[1], b.shape[2]) and onto.stride(2) == 1


def add_product(a: Tensor, b: Tensor, onto: Tensor, is_sparse: bool) -> Tensor:
    """onto += a @ b for each seed. It is quick where `b` or its transpose has contiguous rows."""
    _check(a, b, onto)
    is_flipped, buffers = b.stride(2) != 1, _buffers(a, SPARSE if is_sparse else DENSE, a.shape[1])
    for arrays in _by_seed(a, b.mT if is_flipped else b, onto):
        _add_product(*arrays, is_flipped, is_sparse, *buffers)
    return onto


def add_where(a: Tensor, b: Tensor, onto: Tensor, mask: Tensor) -> Tensor:
    """onto += a @ b for each seed, where the mask is not zero."""
    _check(a, b, onto)
    buffers = _buffers(a, SPARSE, a.shape[1])
    for arrays in _by_seed(a, b, mask.expand_as(onto), onto):
        _add_where(*arrays, *buffers)
    return onto


def outer(grad: Tensor, x: Tensor, plus: tuple[Tensor, Tensor] | None, is_sparse: bool) -> Tensor:
    """gradᵀ @ x for each seed, plus a weight times a number for each of its rows if given."""
    (seeds, rows, outputs), inputs = grad.shape, x.shape[2]
    out, buffers = x.new_empty(seeds, outputs, inputs), _buffers(x, SPARSE if is_sparse else DENSE, inputs)
    assert x.shape[1] == rows >= LANES and outputs % 256 == inputs % 256 == 0
    assert not plus or (plus[0].shape == out.shape and plus[1].shape[1] == outputs)
    # Zeros fill up the last panel's rows, and a line more keeps a column out of a single set of the cache.
    flipped = x.new_zeros(inputs, rows + -rows % SPARSE_DEPTH + LANES).numpy()
    for arrays in _by_seed(grad, x, out, *(plus or (out[:, :0], out[:, :0]))):
        _outer(*arrays, is_sparse, *buffers, flipped)
    return out
