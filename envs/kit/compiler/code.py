"""The source that is being written: statements, branches, and blocks that can be left from within."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from trickgym.envs.jit.bits import as_word


class Effect(str):
    """A statement that may run only where it stands. Any other can be run early, to save a branch."""


class If(NamedTuple):
    condition: str
    then: "Lines"
    otherwise: "Lines"


class Block:
    def __init__(self, number: int, repeats: bool = False) -> None:
        self.number = number
        self.repeats = repeats
        self.lines: Lines = []
        self.is_left = False  # by a `Leave`
        self.is_left_from_afar = False
        self.is_crossed = False  # on the way out of another


class Leave(NamedTuple):
    block: Block


Lines: TypeAlias = list["str | If | Block | Leave | Lines"]


def is_pure(lines: Lines) -> bool:
    return all(is_pure(line) if type(line) is list else type(line) is str for line in lines)


def _rendered(lines: Lines, loops: list[Block]) -> Iterator[str]:
    """Python has no goto. A block is a loop that ends in `break`, and `leaving` carries a jump through several."""
    for line in lines:
        if isinstance(line, str):
            yield line
        elif isinstance(line, If):
            yield f"if {line.condition}:"
            yield from _indented(line.then, loops)
            if otherwise := list(_rendered(line.otherwise, loops)):
                yield from ("else:", *_indented([*otherwise], loops))
        elif isinstance(line, Leave):
            for inner in loops[loops.index(line.block) + 1 :]:
                inner.is_crossed = line.block.is_left_from_afar = True
            if loops[-1] is not line.block:
                yield f"leaving = {line.block.number}"
            yield "break"
        elif isinstance(line, list):
            yield from _rendered(line, loops)
        elif line.repeats or line.is_left:
            yield "while True:"
            yield from _indented(line.lines if line.repeats else [*line.lines, "break"], [*loops, line])
            if line.is_left_from_afar:
                yield f"leaving = either(leaving == {line.number}, 0, leaving)"
            if line.is_crossed:
                yield from ("if leaving:", "    break")
        else:
            yield from _rendered(line.lines, loops)


def _indented(lines: Lines, loops: list[Block]) -> list[str]:
    return ["    " + line for line in list(_rendered(lines, loops)) or ["pass"]]


class Code:
    def __init__(self) -> None:
        self.lines: Lines = []
        self.arrays: dict[bytes, tuple[str, Any]] = {}  # each one's name, by its content
        self.meanings: dict[str, str] = {}  # of the names that `named` gave
        self._numbers = itertools.count(1)

    def new_name(self) -> str:
        return f"v{next(self._numbers)}"

    def new_block(self, repeats: bool = False) -> Block:
        return Block(next(self._numbers), repeats)

    def named(self, expression: str) -> str:
        """Work it out here, once."""
        name = self.new_name()
        self.meanings[name] = expression
        self.lines.append(f"{name} = {expression}")
        return name

    def do(self, statement: str) -> None:
        self.lines.append(Effect(statement))

    def array(self, numbers: Sequence[int]) -> str:
        array = np.array(list(map(as_word, numbers)), np.int64)
        content = array.tobytes()
        smallest = array.astype(np.int8) if (array == array.astype(np.int8)).all() else array
        return self.arrays.setdefault(content, (f"table{len(self.arrays)}", smallest))[0]

    @contextlib.contextmanager
    def writing(self, lines: Lines) -> Iterator[Lines]:
        outer = self.lines
        self.lines = lines
        try:
            yield lines
        finally:
            self.lines = outer


def function(name: str, parameters: Sequence[str], lines: Lines) -> str:
    return "\n".join([f"def {name}({', '.join(parameters)}):", *_indented(["leaving = 0", *lines], [])])
