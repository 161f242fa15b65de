"""The LLVM code that counts through a range, and that finds an entry, a row or a slice of a contiguous array."""

from typing import Any

from numba import types
from numba.core import cgutils, config

from trickgym.envs.jit.contexts import OPERATIONS
from trickgym.envs.jit.generators import DATA, I64, SHAPE


def start_range(builder: Any, numbers: Any, iterator: Any) -> Any:
    """Its members are the address of the next number, the stop and the step, as those of a range are from its start."""
    counter = cgutils.alloca_once(builder, I64)
    builder.store(builder.extract_value(numbers, 0), counter)
    made = builder.insert_value(iterator(None), counter, 0)
    for member in (1, 2):
        made = builder.insert_value(made, builder.extract_value(numbers, member), member)
    return made


def next_in_range(builder: Any, iterator: Any, pair: Any) -> Any:
    """The number, and whether it is still in the range."""
    counter, stop, step = (builder.extract_value(iterator, member) for member in range(3))
    number = builder.load(counter)
    builder.store(builder.add(number, step, flags=["nsw"]), counter)
    rises, is_below, is_above = map(builder.icmp_signed, "><>", (step, number, number), (I64(0), stop, stop))
    return builder.insert_value(
        builder.insert_value(pair(None), number, 0), builder.select(rises, is_below, is_above), 1
    )


def _each(index: Any) -> tuple[Any, ...]:
    return tuple(index.types) if isinstance(index, types.BaseTuple) else (index,)


def is_plain(array: Any, index: Any) -> bool:
    """Whether an index is whole numbers, and then perhaps a slice with no step."""
    if not (isinstance(array, types.Array) and array.layout == "C"):
        return False
    *numbers, last = _each(index)
    is_run = isinstance(last, types.SliceType) and not last.has_step
    return all(isinstance(number, types.Integer) for number in numbers) and (is_run or isinstance(last, types.Integer))


def _from_the_start(builder: Any, place: Any, length: Any) -> Any:
    return builder.select(builder.icmp_signed("<", place, I64(0)), builder.add(place, length), place)


def _between(builder: Any, place: Any, low: Any, high: Any) -> Any:
    place = builder.select(builder.icmp_signed("<", place, low), low, place)
    return builder.select(builder.icmp_signed(">", place, high), high, place)


def part_of(builder: Any, array: Any, array_type: Any, index: Any, index_type: Any) -> tuple[Any, list[Any]]:
    """Its address, and its shape. As in Python, a negative index counts from the end, and a slice is cut to fit."""
    lengths = [builder.extract_value(array, [SHAPE, axis]) for axis in range(array_type.ndim)]
    kinds = _each(index_type)
    offset = None
    shape = []
    for axis, length in enumerate(lengths):
        given = (
            builder.extract_value(index, axis)
            if isinstance(index_type, types.BaseTuple) and axis < len(kinds)
            else index
        )
        if axis >= len(kinds):
            place = I64(0)
            shape.append(length)
        elif isinstance(kinds[axis], types.SliceType):
            start, stop = (_from_the_start(builder, builder.extract_value(given, end), length) for end in range(2))
            place = _between(builder, start, I64(0), length)
            shape.append(builder.sub(_between(builder, stop, place, length), place))
        else:
            place = OPERATIONS.cast(builder, given, kinds[axis], types.int64)
            if kinds[axis].signed and getattr(kinds[axis], "literal_value", -1) < 0:
                place = _from_the_start(builder, place, length)
            if config.BOUNDSCHECK:
                cgutils.do_boundscheck(OPERATIONS, builder, place, length, axis)
        offset = place if offset is None else builder.add(builder.mul(offset, length), place)
    return builder.gep(builder.extract_value(array, DATA), [offset]), shape
