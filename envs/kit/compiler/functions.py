"""Calls of Python's own functions, on values that are too many to look up."""

import ast
import collections
import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from trickgym.envs.kit.cards import Trick
from trickgym.envs.kit.compiler import prelude
from trickgym.envs.kit.compiler.operators import in_any_order, number_type
from trickgym.envs.kit.compiler.statements import Statements
from trickgym.envs.kit.compiler.values import (
    FALSE,
    NONE,
    Items,
    Mask,
    Number,
    Numbered,
    Seats,
    Span,
    Stream,
    Table,
    Truth,
    Turns,
    Unsupported,
    Value,
    constant,
    full,
    is_constant,
    value_of,
)

Keywords = Mapping[str, Value]
_READ_AT_ONCE = (sum, any, all, min, max, list, tuple, sorted)
_READ_TO_THE_END = (frozenset, dict, math.prod, collections.Counter)
GIVE_ITERATORS = (iter, map, filter, enumerate, zip, reversed)


def among(function: Any, functions: Iterable[Any]) -> bool:
    return any(function is each for each in functions)


class Builtins(Statements):
    def call(self, function: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        raise NotImplementedError

    def builtin(self, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value | None:
        """None leaves it to be looked up."""
        if not arguments:
            return None
        first, *rest = arguments
        if isinstance(first, Seats) and among(function, _READ_AT_ONCE) and not (rest and function is not sum):
            is_one_key = first.slot.is_mask_of_seats and self.shape.holds(first.slot.field.name)
            first = self.every_seat(first.slot) if is_one_key else first
        if among(function, (sum, any, all, min, max, sorted)) and "key" not in keywords and not rest:
            first = in_any_order(first)
        if isinstance(first, Stream) and (
            among(function, _READ_TO_THE_END) or getattr(function, "__name__", "") == "join"
        ):
            return self.call(constant(function), [Items(self.items(first)), *rest], keywords)
        if function is next and not isinstance(first, Stream):
            self.fail("next takes a generator; for the first of some cards or of a list, write next(iter(...))")
        if (written := self._written_out(function, first, rest, keywords)) is not None:
            return written
        is_few = all(isinstance(given, Table) for given in (first, *rest, *keywords.values()))
        if among(function, prelude.STAND_INS) and (not is_few or among(function, GIVE_ITERATORS)):
            return self.stand_in(function, [first, *rest], keywords)
        return None if first is arguments[0] else self.call(constant(function), [first, *rest], keywords)

    def stand_in(self, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
        if function is min or function is max:
            if len(arguments) > 1 and "default" in keywords:
                self.fail("min and max take a default only with one list")
            whole = full(arguments) if len(arguments) > 1 else arguments[0]
            whole = Items(self.items(whole)) if isinstance(whole, Seats) and not keywords else whole
            if isinstance(whole, Items) and not keywords and whole.kind is not set and whole.is_full:
                numbers = [item for item, _ in whole.items]
                if {*map(number_type, numbers)} in ({int}, {bool}):
                    return functools.reduce(functools.partial(self.extreme, function), numbers)
            arguments = [whole]
        return self.call(constant(prelude.STAND_INS[function]), arguments, keywords)

    def _written_out(self, function: Any, first: Value, rest: Sequence[Value], keywords: Keywords) -> Value | None:
        is_alone = not rest and not keywords
        is_known = all(map(is_constant, (first, *rest)))
        if function is len and is_alone:
            return self.length(first)
        if function is bool and is_alone:
            return self.truth(first)
        if function is int and is_alone and isinstance(first, Number):
            return self.integer(self.number(first))
        if function is isinstance and len(rest) == 1 and not keywords:
            return self.is_instance(first, rest[0])
        if function is range and len(rest) < 2 and not keywords and not is_known:
            ends = [constant(0), first, *rest][-2:]
            return Span(*(self.integer(self.within(end)) for end in ends))
        if function is enumerate and len(rest) + len(keywords) < 2 and keywords.keys() <= {"start"}:
            start = self.binary(ast.Add, constant(0), [*rest, *keywords.values(), constant(0)][0])
            return Stream(
                Numbered(first, start if is_constant(start) and number_type(start) else self.number(start)), self.loop
            )
        if function is zip and keywords.keys() <= {"strict"} and not all(isinstance(w, Table) for w in (first, *rest)):
            return self._zipped([first, *rest], value_of(self.truth(keywords.get("strict", FALSE)), "strict"))
        if isinstance(first, Table) and not (function is sorted and keywords):
            return None
        if function is reversed and is_alone:
            if not isinstance(first, Items | Seats | Span) and getattr(first, "kind", None) not in (list, Trick):
                self.fail("only a list, a tuple or a range can be reversed")
            return Stream(self.turns(first)[::-1], self.loop)
        if function is list and is_alone:
            return self.listed(first)
        if (function is tuple or function is set) and is_alone:
            return self.listing(self.items(in_any_order(first) if function is set else first), function)
        if function is sorted and not rest and keywords.keys() <= {"key", "reverse"}:
            if all(isinstance(given, Table) for given in (first, *keywords.values())):
                return None
            key = keywords.get("key", NONE)
            if isinstance(first, Mask) and key is NONE:
                self.fail("cards have no order of their own; use min or max, with key=self.rank_of")
            reverse = value_of(self.truth(keywords.get("reverse", FALSE)), "reverse")
            return self.in_order(first, lambda item: item if key is NONE else self.call(key, [item], {}), reverse)
        return None

    def _zipped(self, lists: Sequence[Value], is_strict: bool) -> Value:
        """Each must lack items only at its end, so that the places of the rest are known."""
        if not all(isinstance(each, Table | Span | Seats) or getattr(each, "is_full", False) for each in lists):
            raise Unsupported("zip is compiled for ranges, and for lists whose length is fixed; use enumerate")
        for other in lists[1:] if is_strict else ():
            is_as_long = self.compared(ast.Eq, self.length(other), self.length(lists[0]))
            self.within(is_as_long, 1, 1, "the lists that are zipped differ in length")

        def together(row: Turns) -> tuple[Callable[[], Value], Truth]:
            return lambda: full([read() for read, _ in row]), functools.reduce(self.both, (there for _, there in row))

        return Stream([together(list(row)) for row in zip(*map(self.turns, lists), strict=False)], self.loop)
