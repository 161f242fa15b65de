"""Expressions, other than calls."""

import ast
import functools
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from trickgym.envs.kit.cards import Cards
from trickgym.envs.kit.compiler import prelude, source
from trickgym.envs.kit.compiler.code import If, is_pure
from trickgym.envs.kit.compiler.control import Frame
from trickgym.envs.kit.compiler.record import Fields
from trickgym.envs.kit.compiler.tables import TooMany
from trickgym.envs.kit.compiler.values import (
    CALLS,
    FALSE,
    NONE,
    TRUE,
    Failure,
    Items,
    Lazy,
    Mask,
    Method,
    Number,
    Seats,
    Span,
    Table,
    This,
    Unsupported,
    Unusable,
    Value,
    constant,
    is_constant,
    value_of,
)
from trickgym.envs.kit.fields import CARDS

_MOST_UNROLLED = 128
_NEGATIONS: dict[type, type] = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}
_CONTAINERS: dict[type, type] = {ast.List: list, ast.Tuple: tuple, ast.Set: set, ast.ListComp: list, ast.SetComp: set}
_IN_CHANCE = ("random", "secrets", "time", "datetime", "os", "uuid", "numpy.random")


def _formatted(value: Any, conversion: int, specification: Any) -> str:
    return format({ord("r"): repr, ord("s"): str}.get(conversion, lambda same: same)(value), specification)


class Expressions(Fields):
    def call(self, function: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        raise NotImplementedError

    def table(self, value: Value) -> Table:
        if isinstance(value, Seats) and value.slot.is_mask_of_seats and self.shape.holds(value.slot.field.name):
            return self.every_seat(value.slot)
        if isinstance(value, Span):
            return self.tabulate(range, *value)
        return super().table(value)

    def evaluate(self, node: ast.expr, frame: Frame) -> Value:
        method = getattr(self, "_" + type(node).__name__.lower(), None)
        if method is None:
            raise Unsupported(f"`{ast.unparse(node)}` cannot be compiled; write it out in plain statements")
        value: Value = method(node, frame)
        if isinstance(value, Unusable):
            raise Unsupported(value.reason)
        return value

    def test(self, node: ast.expr, frame: Frame) -> Number | Table:
        """Only whether it is true, so the parts of an `and` need not be of one kind."""
        if isinstance(node, ast.BoolOp):
            parts = [functools.partial(self.test, part, frame) for part in node.values]
            return self.truth(self._joined(isinstance(node.op, ast.And), parts))
        return self.truth(self.evaluate(node, frame))

    def _joined(self, needs_all: bool, parts: Sequence[Callable[[], Value]]) -> Value:
        first = parts[0]()
        if len(parts) == 1:
            return first
        ways = functools.partial(self._joined, needs_all, parts[1:]), lambda: first
        return self.choose(self.truth(first), *(ways if needs_all else ways[::-1]))

    def _constant(self, node: ast.Constant, frame: Frame) -> Value:
        return constant(node.value)

    def _name(self, node: ast.Name, frame: Frame) -> Value:
        if node.id in frame.variables:
            return frame.variables[node.id]
        return self._outer(source.outer_value(frame.function, node.id))

    @staticmethod
    def _outer(value: Any) -> Value:
        owner = getattr(value, "__self__", None)
        homes = getattr(value, "__name__", "") if type(value) is type(ast) else getattr(value, "__module__", "")
        for home in (homes, type(owner).__module__):
            if any(f"{home}.".startswith(f"{name}.") for name in _IN_CHANCE):
                raise Unsupported("rules may not draw on chance or the clock: a hand follows from its deal and moves")
        return constant(value)

    def _attribute(self, node: ast.Attribute, frame: Frame) -> Value:
        return self.get(self.evaluate(node.value, frame), node.attr)

    def get(self, owner: Value, name: str) -> Value:
        if isinstance(owner, This):
            member = self.member(owner, name)
            return (
                self.call(constant(member.fget), [This()], {})
                if isinstance(member, property)
                else self.attribute(owner, name)
            )
        if isinstance(owner, Mask) and name == "prefer":
            return Method(Cards.prefer, owner)
        if isinstance(owner, Mask) and owner.domain is CARDS:
            raise Unsupported(f"cards have no .{name}; they have &, |, -, ~, in, len, .prefer and loops")
        found = self.tabulate(lambda value: getattr(value, name), owner)
        return self._outer(found.entries[0]) if is_constant(found) else found

    def _subscript(self, node: ast.Subscript, frame: Frame) -> Value:
        whole = self.evaluate(node.value, frame)
        place = self.evaluate(node.slice, frame)
        if isinstance(whole, Seats):
            return self.read(whole.slot, place)
        if isinstance(whole, Mask):
            raise Unsupported("a set has no order to index; use min or max with a key, or a loop")
        if isinstance(whole, Items) and all(there == TRUE for _, there in whole.items):
            return self._item([item for item, _ in whole.items], place)
        if isinstance(place, Number) and is_constant(whole):
            listed = value_of(whole)
            if isinstance(listed, Sequence):
                place = self.within(place, -len(listed), len(listed) - 1, "an index is out of range")
            elif type(listed) is dict and listed and all(isinstance(key, int) for key in listed):
                place = self.within(place, min(listed), max(listed), "the dict has no such key")
        return self.tabulate(operator.getitem, whole, place)

    def _item(self, items: list[Value], place: Value) -> Value:
        if is_constant(place):
            found = value_of(self.tabulate(range(len(items)).__getitem__, place))
            return items[found] if isinstance(found, int) else self.listing([(items[at], TRUE) for at in found])
        at = self.within(place, 0, len(items) - 1, "an index is out of range")
        if len(items) == 1:
            return items[0]
        is_last = self.truth(self.compared(ast.Eq, at, constant(len(items) - 1)))
        earlier = Number(at.code, 0, len(items) - 2)
        return self.choose(is_last, lambda: items[-1], lambda: self._item(items[:-1], earlier))

    def _slice(self, node: ast.Slice, frame: Frame) -> Value:
        parts = node.lower, node.upper, node.step
        return self.tabulate(slice, *(self.evaluate(part, frame) if part else NONE for part in parts))

    def _binop(self, node: ast.BinOp, frame: Frame) -> Value:
        return self.combined(type(node.op), self.evaluate(node.left, frame), self.evaluate(node.right, frame))

    def combined(self, kind: type, left: Value, right: Value) -> Value:
        is_list = any(isinstance(s, Items) or (isinstance(s, Mask) and s.domain is CALLS) for s in (left, right))
        if kind is ast.Add and is_list:
            first, second = self.items(left), self.items(right)
            if first is not None and second is not None:
                return Items(first + second)
        return self.binary(kind, left, right)

    def _unaryop(self, node: ast.UnaryOp, frame: Frame) -> Value:
        if isinstance(node.op, ast.Not):
            return self.negated(self.test(node.operand, frame))
        value = self.evaluate(node.operand, frame)
        if isinstance(node.op, ast.Invert):
            return self.inverted(value)
        return self.binary(ast.Sub if isinstance(node.op, ast.USub) else ast.Add, constant(0), value)

    def _boolop(self, node: ast.BoolOp, frame: Frame) -> Value:
        parts = [functools.partial(self.evaluate, part, frame) for part in node.values]
        return self._joined(isinstance(node.op, ast.And), parts)

    def _ifexp(self, node: ast.IfExp, frame: Frame) -> Value:
        ways = (functools.partial(self.evaluate, part, frame) for part in (node.body, node.orelse))
        return self.choose(self.test(node.test, frame), *ways)

    def _compare(self, node: ast.Compare, frame: Frame) -> Value:
        def chain(left: Value, at: int) -> Value:
            right = self.evaluate(node.comparators[at], frame)
            kind = type(node.ops[at])
            holds = self.truth(self._related(_NEGATIONS.get(kind, kind), left, right))
            holds = self.negated(holds) if kind in _NEGATIONS else holds
            return holds if at + 1 == len(node.ops) else self.choose(holds, lambda: chain(right, at + 1), lambda: FALSE)

        return chain(self.evaluate(node.left, frame), 0)

    def _related(self, kind: type, left: Value, right: Value) -> Value:
        if kind is ast.Is and not isinstance(left, Number | Table):
            return FALSE if is_constant(right) else self.compared(kind, left, right)
        if kind is not ast.In:
            return self.compared(kind, left, right)
        if isinstance(right, Mask):
            return self.holds_card(right, left)
        try:
            return self.tabulate(operator.contains, right, left)
        except TooMany:
            return self.call(constant(prelude.contains), [right, left], {})

    def _joinedstr(self, node: ast.JoinedStr, frame: Frame) -> Value:
        return self.tabulate(lambda *parts: "".join(parts), *(self.evaluate(part, frame) for part in node.values))

    def _formattedvalue(self, node: ast.FormattedValue, frame: Frame) -> Value:
        specification = self.evaluate(node.format_spec, frame) if node.format_spec else constant("")
        return self.tabulate(_formatted, self.evaluate(node.value, frame), constant(node.conversion), specification)

    def _dict(self, node: ast.Dict, frame: Frame) -> Value:
        parts = [
            self.evaluate(part, frame) for pair in zip(node.keys, node.values, strict=True) for part in pair if part
        ]
        return self.tabulate(lambda *given: dict(zip(given[::2], given[1::2], strict=True)), *parts)

    def _list(self, node: ast.List | ast.Tuple | ast.Set, frame: Frame) -> Value:
        return self.listing(self.spread(node.elts, frame), _CONTAINERS[type(node)])

    _tuple = _set = _list

    def spread(self, nodes: Iterable[ast.expr], frame: Frame) -> list[tuple[Value, Value]]:
        items: list[tuple[Value, Value]] = []
        for node in nodes:
            if not isinstance(node, ast.Starred):
                items.append((self.evaluate(node, frame), TRUE))
            elif (more := self.items(self.evaluate(node.value, frame))) is None:
                raise Unsupported("* cannot spread this; join cards with |")
            else:
                items += more
        return items

    def listing(self, items: list[tuple[Value, Value]], kind: Any = list) -> Value:
        whole = Items(items, kind)
        if all(is_constant(item) and is_constant(there) for item, there in items):
            return self.table(whole)
        if kind is set and not all(is_constant(item) for item, _ in items):
            return self.table(whole)  # since two of its items may be one
        return whole

    def _generatorexp(self, node: ast.GeneratorExp | ast.Lambda, frame: Frame) -> Value:
        return Lazy(node, self.copy_of(frame))

    _lambda = _generatorexp

    @staticmethod
    def copy_of(frame: Frame) -> Frame:
        return Frame(frame.function, dict(frame.variables), frame.file)

    def _listcomp(self, node: ast.ListComp | ast.SetComp, frame: Frame) -> Value:
        lazy = Lazy(node, self.copy_of(frame))
        items = self.items(lazy)
        if items is not None:
            return self.listing(items, _CONTAINERS[type(node)])
        return self.call(constant(prelude.union), [Mask("0", CARDS), lazy], {})

    def bind(self, target: ast.expr, value: Value, frame: Frame) -> None:
        if isinstance(target, ast.Name):
            frame.variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            parts = [item for item, _ in value.items] if isinstance(value, Items) else None
            if parts is None and value_of(self.tabulate(len, value), "the length of what is unpacked"):
                size = value_of(self.tabulate(len, value))
                parts = [self.tabulate(lambda whole, at=at: list(whole)[at], value) for at in range(size)]
            if parts is None or len(parts) != len(target.elts):
                raise Unsupported(f"this cannot be unpacked into {len(target.elts)} names")
            for inner, part in zip(target.elts, parts, strict=True):
                self.bind(inner, part, frame)
        else:
            raise Unsupported(f"`{ast.unparse(target)}` cannot be assigned here")

    def items(self, value: Value) -> list[tuple[Value, Value]] | None:
        """Each item that it can have, and whether it does. None if it needs a loop."""
        if isinstance(value, Items):
            return value.items
        if isinstance(value, Seats):
            seats = self.get(This(), "seats")
            there = [self.truth(self.compared(ast.Lt, constant(seat), seats)) for seat in range(self.shape.seats)]
            return [(self.read(value.slot, constant(seat)), is_there) for seat, is_there in enumerate(there)]
        if isinstance(value, Mask) and value.domain is CALLS:
            return [(call, self.holds_card(value, call)) for call in map(constant, self.shape.calls)]
        if isinstance(value, Table):
            return self._items_of_table(value)
        if isinstance(value, Lazy) and not isinstance(value.node, ast.Lambda):
            with self.writing([]) as lines:
                items = self._generated(value.node.elt, value.node.generators, self.copy_of(value.frame), TRUE)
            if items is not None:
                self.lines.append(lines)
            return items
        if isinstance(value, Span | Mask):
            return None
        raise Unsupported("this cannot be looped over")

    def _items_of_table(self, table: Table) -> list[tuple[Value, Value]]:
        lists = self.tabulate(list, table)
        known = [entry for entry in lists.entries if not isinstance(entry, Failure)]
        longest = max(known, key=len)
        if len(longest) > _MOST_UNROLLED:
            raise Unsupported(f"a loop over a list is compiled for up to {_MOST_UNROLLED} items; loop over a range")
        if is_constant(lists):
            return [(constant(item), TRUE) for item in longest]
        return [
            (
                self.tabulate(lambda items, at=at: items[at] if at < len(items) else longest[at], lists),
                self.truth(self.tabulate(lambda items, at=at: at < len(items), lists)),
            )
            for at in range(len(longest))
        ]

    def _generated(
        self, element: ast.expr, loops: Sequence[ast.comprehension], frame: Frame, there: Value
    ) -> list[tuple[Value, Value]] | None:
        if not loops:
            with self.writing([]) as lines:
                item = self.evaluate(element, frame)
            self.lines.append(lines if is_pure(lines) or there == TRUE else If(self.number(there).code, lines, []))
            return [(item, there)]
        listed = self.items(self.evaluate(loops[0].iter, frame))
        if listed is None:
            return None
        items = []
        for item, is_listed in listed:
            self.bind(loops[0].target, item, frame)
            tests = [functools.partial(self.test, test, frame) for test in loops[0].ifs]
            is_kept = self.truth(self._joined(True, [lambda: there, lambda is_listed=is_listed: is_listed, *tests]))  # type: ignore[misc]
            more = [] if is_kept == FALSE else self._generated(element, loops[1:], frame, is_kept)
            if more is None:
                return None
            items += more
        return items
