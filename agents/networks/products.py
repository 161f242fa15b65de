"""Matrix products whose left side is mostly zeros, as features and the outputs of a ReLU are.

A row of the product is a sum of the right side's rows, one for each entry that is not zero. The work goes a tile at a
time, so that the rows being summed stay in the processor's cache, and the running sum in its registers.
"""

import numpy as np

from trickgym.agents.networks.inference import BLOCK, list_word, vector_instruction
from trickgym.envs.core.state import State
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner

_ROWS = 128  # of the product, in a tile
_TERMS = 128  # rows of the right side, in a tile
_LISTED = _TERMS + 8
_LISTS = _ROWS * _LISTED
_PANEL = _TERMS * BLOCK
_FOR_A_THREAD = 1 << 25  # multiplications, counting those by zero; fewer do not pay for waking one


@vector_instruction
def _nonzero(values: Array, at: int) -> int:
    """A mask, for the 64 floats from there on."""
    raise NotImplementedError


@vector_instruction
def _copy_block(out: Array, to: int, values: Array, at: int) -> None:
    raise NotImplementedError


@vector_instruction
def _add_rows(out: Array, at: int, panel: Array, rows: Array, factors: Array, active: int) -> None:
    """To the block of `out` from there on, add `active` of the panel's rows, each times the factor listed with it."""
    raise NotImplementedError


@kernel
def _list_nonzero(places: Array, values: Array, start: int, length: int) -> int:
    found = 0
    whole = length & -BLOCK
    for at in range(0, whole, BLOCK):
        found = list_word(places, found, _nonzero(values, start + at), at)
    for at in range(whole, length):
        places[found] = at
        found += values[start + at] != 0
    return found


@Entry
def _multiply(left: Array, right: Array, out: Array, width: int, transposed: bool, start: int, stop: int) -> None:
    """Add to those tiles of `out`. The matrices are flat, and `width` is that of `right` and `out`."""
    terms = len(right) // width
    rows = len(out) // width
    places = stack(np.uint16, _LISTED)
    lists = stack(np.uint16, _LISTS)
    factors = stack(np.float32, _LISTS)
    lengths = stack(np.int64, _ROWS)
    panel = stack(np.float32, _PANEL)
    for top in range(max(start, 0) * _ROWS, min(stop * _ROWS, rows), _ROWS):
        height = min(_ROWS, rows - top)
        for first_term in range(0, terms, _TERMS):
            depth = min(_TERMS, terms - first_term)
            lengths[:] = 0
            for line in range(depth if transposed else height):
                at = (first_term + line) * rows + top if transposed else (top + line) * terms + first_term
                if transposed:
                    for entry in range(_list_nonzero(places, left, at, height)):
                        place = places[entry]
                        end = np.uint64(place * _LISTED + lengths[place])
                        lists[end] = line
                        factors[end] = left[np.uint64(at + place)]
                        lengths[place] += 1
                else:
                    own = lists[line * _LISTED :]
                    lengths[line] = _list_nonzero(own, left, at, depth)
                    for entry in range(lengths[line]):
                        factors[np.uint64(line * _LISTED + entry)] = left[np.uint64(at + own[entry])]
            for column in range(0, width, BLOCK):
                for term in range(depth):
                    _copy_block(panel, term * BLOCK, right, (first_term + term) * width + column)
                for row in range(height):
                    at = row * _LISTED
                    _add_rows(out, (top + row) * width + column, panel, lists[at:], factors[at:], lengths[row])


def add_product(out: Array, left: Array, right: Array, threads: int = 1) -> None:
    """`out += left @ right`, in float32, with a width that is a multiple of 64. `left` may be a transposed array."""
    width = out.shape[1]
    fits = left.shape == (len(out), len(right)) and right.shape[1:] == (width,) and width % BLOCK == 0 < width
    assert fits and out.flags.c_contiguous and out.dtype == left.dtype == right.dtype == np.float32
    transposed = not left.flags.c_contiguous and left.flags.f_contiguous
    matrices = (left.T if transposed else left).ravel(), right.ravel(), out.ravel()
    work = _multiply[State]
    tiles = -(-len(out) // _ROWS)
    smallest = -(-_FOR_A_THREAD // (_ROWS * max(right.size, 1)))
    Runner().run(lambda start, stop: work(*matrices, width, transposed, start, stop), tiles, threads, smallest)
