"""Single instructions on 64-bit masks, and the idioms built from them.

An instruction has a body in Python only if a game's rules need it there.
"""

from collections.abc import Callable, Iterable

from trickgym.envs.jit.compile import by_target, instruction, kernel
from trickgym.envs.jit.target import has_feature, processor

_ALL = (1 << 64) - 1


@instruction
def count(mask: int) -> int:
    """The number of set bits."""
    return (mask & _ALL).bit_count()


@instruction
def first(mask: int) -> int:
    """The position of the lowest set bit; 64 if there is none."""
    return (mask & -mask).bit_length() - 1 if mask else 64


@instruction
def last(mask: int) -> int:
    """The position of the highest set bit; -1 if there is none."""
    return (mask & _ALL).bit_length() - 1


@instruction
def shift_down(word: int, places: int) -> int:
    """`word >> places`, filling with zeros."""
    return (word & _ALL) >> places


@instruction
def wrapping_add(a: int, b: int) -> int:
    """The sum, modulo 2**64."""
    raise NotImplementedError


@instruction
def low_product(a: int, b: int) -> int:
    """The lower half of the 128-bit product."""
    raise NotImplementedError


@instruction
def high_product(a: int, b: int) -> int:
    """The upper half of the unsigned 128-bit product."""
    raise NotImplementedError


@instruction
def unsigned_remainder(a: int, b: int) -> int:
    """`a % b`, both read as unsigned."""
    raise NotImplementedError


@instruction
def square_root(number: float) -> float:
    """numba's calls the C library, which a GPU's code cannot."""
    raise NotImplementedError


@instruction
def either(condition: int, if_true: int, if_false: int) -> int:
    """A choice without a branch. What depends on the cards cannot be predicted, and a wrong guess is dear."""
    return if_true if condition else if_false


@instruction
def opaque(word: int) -> int:
    """The same word, which the optimiser cannot trace back and turn into a branch."""
    return word


@instruction
def index(number: int, bound: int) -> int:
    """`number`, with a promise to the optimiser that it is from 0 to `bound - 1`.

    That spares numba's handling of negative indices, and shows that a store into one of a record's arrays
    leaves the other fields alone, so that they can stay in registers.
    """
    return number


@kernel
def low_bits(width: int) -> int:
    """The mask of the first 1 to 64 positions."""
    return shift_down(-1, 64 - width)


@kernel
def prefer(cards: int, wanted: int) -> int:
    """Those of `cards` that are wanted, or all of them if none is."""
    return either(cards & wanted, cards & wanted, cards)


@kernel
def has(mask: int, position: int) -> int:
    """1 if that bit is set, else 0."""
    return (mask >> position) & 1


@kernel
def one_hot(position: int) -> int:
    """The mask of one position, or no bit for -1."""
    return (position >= 0) << (position & 63)


@kernel
def nth_by_loop(mask: int, n: int) -> int:
    """The position of set bit number `n`, from 0. There are seldom many legal actions, so it seldom loops."""
    while n >= 4:
        for _ in range(4):
            mask &= mask - 1
        n -= 4
    second = mask & (mask - 1)
    third = second & (second - 1)
    fourth = opaque(third & (third - 1))
    return first(either(n & 2, either(n & 1, fourth, third), either(n & 1, second, mask)))


@kernel
def extract_by_loop(bits: int, mask: int) -> int:
    """Gather the bits of `bits` that lie under `mask` into the low bits."""
    result = 0
    bits &= mask
    while bits:
        result |= 1 << count(mask & ((bits & -bits) - 1))
        bits &= bits - 1
    return result


@kernel
def deposit_by_loop(bits: int, mask: int) -> int:
    """The reverse: spread the low bits of `bits` over those of `mask`."""
    result = 0
    while bits and mask:
        result |= mask & ~(mask - 1) & -(bits & 1)
        mask &= mask - 1
        bits = shift_down(bits, 1)
    return result


def has_fast_bmi2() -> bool:
    return has_feature("bmi2") and processor()[0] not in ("bdver4", "znver1", "znver2")  # those emulate it


@instruction
def _pdep(bits: int, mask: int) -> int:
    raise NotImplementedError


@instruction
def _pext(bits: int, mask: int) -> int:
    raise NotImplementedError


nth: Callable[[int, int], int] = by_target(
    kernel(lambda mask, n: first(_pdep(1 << n, mask))), nth_by_loop, has_fast_bmi2
)
nth_bit: Callable[[int, int], int] = by_target(
    kernel(lambda mask, n: _pdep(1 << n, mask)), kernel(lambda mask, n: 1 << nth_by_loop(mask, n)), has_fast_bmi2
)
deposit = by_target(kernel(lambda bits, mask: _pdep(bits, mask)), deposit_by_loop, has_fast_bmi2)
extract = by_target(kernel(lambda bits, mask: _pext(bits, mask)), extract_by_loop, has_fast_bmi2)


def positions(mask: int) -> list[int]:
    """The set bits of a mask, lowest first, for Python. A record's word is negative if its last bit is set."""
    mask = int(mask) if mask >= 0 else int(mask) & _ALL
    found = []
    while mask > 0:
        found.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return found


def mask_of(places: Iterable[int]) -> int:
    """The mask with these bits set, for Python."""
    return sum(1 << place for place in set(places))


def as_word(mask: int) -> int:
    """64 bits as the int64 that holds them."""
    return mask - (mask >> 63 << 64) if mask > 0 else mask
