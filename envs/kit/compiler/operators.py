"""Arithmetic, comparisons and the operations of cards. Every number carries its bounds, which spares most checks."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from trickgym.envs.core.cards import CARD_NAME
from trickgym.envs.kit.cards import comparable, one_card
from trickgym.envs.kit.compiler.tables import Tables
from trickgym.envs.kit.compiler.values import (
    CALLS,
    LIMIT,
    Failure,
    Mask,
    Number,
    Table,
    Unsupported,
    Value,
    constant,
    is_constant,
)
from trickgym.envs.kit.fields import CARDS

OPERATORS: dict[type, tuple[str, Callable[..., Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Div: ("/", operator.truediv),
    ast.Pow: ("**", operator.pow),
    ast.LShift: ("<<", operator.lshift),
    ast.RShift: (">>", operator.rshift),
    ast.BitAnd: ("&", operator.and_),
    ast.BitOr: ("|", operator.or_),
    ast.BitXor: ("^", operator.xor),
    ast.Eq: ("==", operator.eq),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
    ast.Is: ("is", operator.is_),
}
_OF_CARDS = {"&": "&", "|": "|", "-": "& ~"}


def _is_numeric(value: Value) -> bool:
    if isinstance(value, Table):
        return all(isinstance(entry, int | Failure) for entry in value.entries)
    return isinstance(value, Number)


def _has_numbers(left: Value, right: Value) -> bool:
    """Whether to compute, and not look up."""
    return _is_numeric(left) and _is_numeric(right) and not (is_constant(left) and is_constant(right))


class Operators(Tables):
    def binary(self, kind: type, left: Value, right: Value) -> Value:
        sign, function = OPERATORS[kind]
        if any(isinstance(side, Mask) and side.domain is CARDS for side in (left, right)):
            if sign not in _OF_CARDS:
                raise Unsupported("cards are combined with &, | and -")
            return Mask(self.named(f"{self.mask(left)} {_OF_CARDS[sign]} {self.mask(right)}"), CARDS)
        if _has_numbers(left, right) and sign in ("&", "|", "^"):
            return self._bitwise(sign, self.number(left), self.number(right))
        if _has_numbers(left, right) and sign in ("+", "-", "*", "//", "%"):
            result = self._arithmetic(sign, function, self.within(left), self.within(right))
            return result if is_constant(result) else self.within(result)
        if sign == "/" and _has_numbers(left, right):
            raise Unsupported("rules count in whole numbers; use // to divide")
        return self.tabulate(function, left, right)

    def _bitwise(self, sign: str, a: Number, b: Number) -> Value:
        code = f"{a.code} {sign} {b.code}"
        if min(a.low, b.low) < 0:
            return Number(self.named(code))
        return self.ranged(code, 0, (1 << max(a.high, b.high).bit_length()) - 1, a.is_bool and b.is_bool)

    def _arithmetic(self, sign: str, function: Callable[[int, int], int], a: Number, b: Number) -> Value:
        code = f"{a.code} {sign} {b.code}"
        if sign in ("//", "%") and b.low <= 0:
            if b.high >= 0:
                self.require(f"{b.code} != 0", "division by zero")
            most = max(abs(end) for end in ((a.low, a.high) if sign == "//" else (b.low, b.high)))
            return self.ranged(code, -most, most)
        if sign == "%":
            if a.low >= 0 and a.high < 2 * b.low:
                code = f"either({a.code} >= {b.code}, {a.code} - {b.code}, {a.code})"
            return self.ranged(code, 0, b.high - 1)
        ends = [function(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
        return self.ranged(code, min(ends), max(ends))

    def extreme(self, function: Callable[[int, int], int], left: Value, right: Value) -> Value:
        """`min` or `max`."""
        if not _has_numbers(left, right):
            return self.tabulate(function, left, right)
        a = self.number(left)
        b = self.number(right)
        return self.ranged(f"{function.__name__}({a.code}, {b.code})", function(a.low, b.low), function(a.high, b.high))

    def inverted(self, value: Value) -> Value:
        if isinstance(value, Mask) and value.domain is CARDS:
            return Mask(self.named(f"{self.mask(constant(self.shape.numbers))} & ~{value.code}"), CARDS)
        if isinstance(value, Number) and max(-value.low, value.high) > LIMIT:
            return Number(self.named(f"~{value.code}"))
        return self.tabulate(operator.invert, value)

    def compared(self, kind: type, left: Value, right: Value) -> Value:
        sign, function = OPERATORS[kind]
        if sign in ("is", "=="):
            for one, other in ((left, right), (right, left)):
                if other == constant(None) and isinstance(one, Number):
                    return self.ranged(f"int({one.code} < {one.low})", 0, int(one.optional), True)
                self._check_spelling(one, other)
        if isinstance(left, Mask) or isinstance(right, Mask):
            return self._compared_cards(sign, left, right)
        if not _has_numbers(left, right) or sign == "is":
            return self.tabulate(function, left, right)
        if sign == "==":
            return self._equal(*(side if isinstance(side, Number) else self.number(side) for side in (left, right)))
        a = self.number(left)
        b = self.number(right)
        outcomes = [function(a.low, b.high), function(a.high, b.low)]
        return self.ranged(f"int({a.code} {sign} {b.code})", min(outcomes), max(outcomes), True)

    def _equal(self, a: Number, b: Number) -> Value:
        code = f"({a.code} == {b.code})"
        if (a.optional or b.optional) and a.low != b.low:
            a_none, b_none = (f"({side.code} < {side.low})" for side in (a, b))
            code = f"({a_none} == {b_none}) & ({code} | {a_none})"
        can_be = (a.low <= b.high and b.low <= a.high) or (a.optional and b.optional)
        return self.ranged(f"int({code})", 0, int(can_be), True)

    def _compared_cards(self, sign: str, left: Value, right: Value) -> Value:
        if sign not in ("==", "<=", ">=") or CALLS in (side.domain for side in (left, right) if isinstance(side, Mask)):
            raise Unsupported("cards are compared with ==, <= and >=; to ask whether there are none, write `not cards`")
        a, b = (self.mask(s if isinstance(s, Mask) else self.tabulate(comparable, s)) for s in (left, right))
        code = {"==": f"{a} == {b}", "<=": f"{a} & ~{b} == 0", ">=": f"{b} & ~{a} == 0"}[sign]
        return self.ranged(f"int({code})", 0, 1, True)

    def holds_card(self, cards: Mask, card: Value) -> Value:
        if cards.domain is CARDS:
            card = self.tabulate(one_card, card)
        return self.truth(Mask(f"{cards.code} & {self.mask(card, cards.domain)}", CARDS))

    def _check_spelling(self, value: Value, word: Value) -> None:
        """A misspelt call or option would be false for ever, without a sign."""
        if not (isinstance(value, Table) and len(value.keys) == 1 and isinstance(word, Table) and not word.keys):
            return
        members = value.keys[0].members
        text = word.entries[0]
        is_as_it_came = all(a is b for a, b in zip(members, value.entries, strict=True))
        if is_as_it_came and type(text) is str and text not in members and not CARD_NAME.fullmatch(text):
            raise Unsupported(f"this is never {text!r}; it is one of {', '.join(map(str, members))}")
