"""Arithmetic, comparisons and the operations of cards. Every number carries its bounds, which spares most checks."""

import ast
import enum
import operator
import types
from collections.abc import Callable, Sequence
from typing import Any

from trickgym.envs.core.twins import FIRST_COPIES
from trickgym.envs.kit.cards import Cards, Suit, one_card
from trickgym.envs.kit.compiler.control import Control
from trickgym.envs.kit.compiler.tables import by_case
from trickgym.envs.kit.compiler.values import (
    FALSE,
    NONE,
    TRUE,
    Items,
    Mask,
    Number,
    Stream,
    Table,
    Truth,
    Unsupported,
    Value,
    constant,
    is_constant,
    value_of,
)

OPERATORS: dict[type, tuple[str, Callable[..., Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.MatMult: ("@", operator.matmul),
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
    ast.NotEq: ("!=", operator.ne),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
    ast.UAdd: ("+", operator.pos),
    ast.USub: ("-", operator.neg),
    ast.Invert: ("~", operator.invert),
}
_OF_CARDS = {"&": "&", "|": "|", "-": "& ~"}
_ONE_OF_A_KIND = (type(None), bool, enum.Enum, Suit, type, types.FunctionType)


def is_cards(value: Value) -> bool:
    return isinstance(value, Mask) and issubclass(value.kind, Cards)


def is_listing(value: Value) -> bool:
    return isinstance(value, Items) or (isinstance(value, Mask) and value.kind is list)


def in_any_order(value: Value) -> Value:
    """For a function whose result does not depend on the order."""
    return Items(value.items) if isinstance(value, Items) and value.kind is set else value


def _is_numeric(value: Value) -> bool:
    if isinstance(value, Table):
        return all(kind in (int, bool) or issubclass(kind, enum.IntEnum) for kind in value.types)
    return isinstance(value, Number)


def has_numbers(*values: Value) -> bool:
    """Whether to compute, and not look up."""
    return all(map(_is_numeric, values)) and not all(map(is_constant, values))


def number_type(value: Value) -> type | None:
    """`int` or `bool`, if it is always just that."""
    if isinstance(value, Number):
        return bool if value.is_bool else int
    return value.types.pop() if isinstance(value, Table) and value.types in ({int}, {bool}) else None


class Operators(Control):
    def items(self, value: Value) -> Sequence[tuple[Value, Truth]]:
        raise NotImplementedError

    def joined(self, kind: type, left: Value, right: Value) -> Value:
        """An operator with a list on one side."""
        raise NotImplementedError

    def compared_lists(self, kind: type, left: Value, right: Value) -> Value:
        raise NotImplementedError

    @by_case
    def binary(self, kind: type, left: Value, right: Value) -> Value:
        sign, function = OPERATORS[kind]
        if is_cards(left) or is_cards(right):
            if sign not in _OF_CARDS:
                self.fail("cards are combined with &, | and -")
            self._try_on_cards(function, Cards, left, right)
            return Mask(self.named(f"{self.bits(left).code} {_OF_CARDS[sign]} {self.bits(right).code}"))
        if is_listing(left) or is_listing(right):
            return self.joined(kind, left, right)
        if has_numbers(left, right) and sign in ("&", "|", "^") and number_type(left) and number_type(right):
            return self._bitwise(sign, self.number(left), self.number(right))
        if has_numbers(left, right) and sign in ("+", "-", "*", "//", "%"):
            result = self._arithmetic(sign, function, self.within(left), self.within(right))
            return result if is_constant(result) else self.within(result)
        if sign == "/" and has_numbers(left, right):
            raise Unsupported("rules count in whole numbers; use // to divide")
        return self.tabulate(function, left, right)

    def _try_on_cards(self, function: Callable[..., Any], result: type, *sides: Value) -> None:
        """Let Python say what the other side may be, since that does not depend on which cards these are."""
        if any(isinstance(side, Table | Number) for side in sides):
            samples = (constant(self.shape.no_cards) if isinstance(side, Mask) else side for side in sides)
            if self.tabulate(function, *samples).types != {result}:
                raise Unsupported("put the cards first, as in `hand & other`")

    def _bitwise(self, sign: str, a: Number, b: Number) -> Value:
        size = 1 << max((~end if end < 0 else end).bit_length() for end in (a.low, a.high, b.low, b.high))
        low = -size if min(a.low, b.low) < 0 else 0
        return self.ranged(f"{a.code} {sign} {b.code}", low, size - 1, a.is_bool and b.is_bool)

    def _arithmetic(self, sign: str, function: Callable[[int, int], int], a: Number, b: Number) -> Value:
        code = f"{a.code} {sign} {b.code}"
        if sign in ("//", "%") and b.low <= 0:
            if b.low == b.high == 0:
                self.fail("division by zero")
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
        """`min` or `max`, of two numbers of one type."""
        if not has_numbers(left, right):
            return self.tabulate(function, left, right)
        a = self.number(left)
        b = self.number(right)
        ends = function(a.low, b.low), function(a.high, b.high)
        return self.ranged(f"{function.__name__}({a.code}, {b.code})", *ends, a.is_bool)

    @by_case
    def unary(self, kind: type, value: Value) -> Value:
        if is_cards(value) and kind is ast.Invert:
            return Mask(self.named(f"{self.bits(constant(self.shape.numbers)).code} & ~{self.bits(value).code}"))
        if not isinstance(value, Number):
            return self.tabulate(OPERATORS[kind][1], value)
        if kind is ast.Invert:
            number = self.number(value)
            return self.ranged(f"~{number.code}", ~number.high, ~number.low)
        return self.binary(ast.Sub if kind is ast.USub else ast.Add, constant(0), value)

    @by_case
    def identical(self, left: Value, right: Value) -> Value:
        """`is`. Whether two equal numbers, words or lists are one object is an accident."""
        for one, other in ((left, right), (right, left)):
            if isinstance(other, Table) and all(
                kind is object or issubclass(kind, _ONE_OF_A_KIND) for kind in other.types
            ):
                if isinstance(one, Number) and other is NONE:
                    return self.ranged(f"int({one.code} < {one.low})", 0, int(one.optional), True)
                if isinstance(one, Table) or (isinstance(one, Number) and (one.is_bool or one.optional)):
                    return self.tabulate(operator.is_, one, other)
                return FALSE
        if any(isinstance(side, Number) and side.is_bool for side in (left, right)):
            return self.tabulate(operator.is_, left, right)
        raise Unsupported("`is` compares with None, True or False; for anything else, use ==")

    @by_case
    def compared(self, kind: type, left: Value, right: Value) -> Value:
        sign, function = OPERATORS[kind]
        if is_cards(left) or is_cards(right):
            return self._compared_cards(kind, left, right)
        if is_listing(left) or is_listing(right):
            return self.compared_lists(kind, left, right)
        if sign in ("==", "!="):
            if NONE in (left, right) and any(isinstance(side, Number) for side in (left, right)):
                return self._negated_if(sign == "!=", self.identical(left, right))
            if has_numbers(left, right):
                sides = (side if isinstance(side, Number) else self.number(side) for side in (left, right))
                return self._negated_if(sign == "!=", self._equal(*sides))
        if not has_numbers(left, right):
            return self.tabulate(function, left, right)
        a = self.number(left)
        b = self.number(right)
        outcomes = [function(a.low, b.high), function(a.high, b.low)]
        return self.ranged(f"int({a.code} {sign} {b.code})", min(outcomes), max(outcomes), True)

    def _negated_if(self, is_negated: bool, holds: Value) -> Truth:
        return self.negated(self.truth(holds)) if is_negated else self.truth(holds)

    def _equal(self, a: Number, b: Number) -> Value:
        code = f"({a.code} == {b.code})"
        if (a.optional or b.optional) and a.low != b.low:
            a_none, b_none = (f"({side.code} < {side.low})" for side in (a, b))
            code = f"({a_none} == {b_none}) & ({code} | {a_none})"
        can_be = (a.low <= b.high and b.low <= a.high) or (a.optional and b.optional)
        return self.ranged(f"int({code})", 0, int(can_be), True)

    def _compared_cards(self, kind: type, left: Value, right: Value) -> Value:
        sign, function = OPERATORS[kind]
        if sign in ("<", ">"):
            self.fail("cards are compared with ==, <= and >=; to ask whether there are none, write `not cards`")
        self._try_on_cards(function, bool, left, right)
        a, b = self.bits(left).code, self.bits(right).code
        code = {"<=": f"{a} & ~{b} == 0", ">=": f"{b} & ~{a} == 0"}.get(sign, f"{a} {sign} {b}")
        return self.ranged(f"int({code})", 0, 1, True)

    def holds_card(self, cards: Mask, card: Value) -> Truth:
        if not isinstance(card, Table):
            raise Unsupported("`in` takes one card; to ask whether cards have any in common, use &")
        if is_cards(cards):
            wanted = self.tabulate(one_card, card)
        else:
            wanted = self.tabulate(lambda item: [held for held in self.shape.numbers if held == item], card)
        return self.truth(Mask(f"{cards.code} & {self.bits(wanted).code}"))

    def bits(self, value: Value) -> Number:
        """`Cards.bits_of`."""
        return self.number(self._word(value, self._bits_of_table))

    def _bits_of_mask(self, cards: Mask) -> Number:
        """A list has only names, and each stands for both of two twins."""
        if cards.kind is not list or not self.shape.has_twins:
            return Number(cards.code)
        firsts = self.named(f"({cards.code} | {cards.code} >> 1) & {FIRST_COPIES}")
        return Number(self.named(f"{firsts} | {firsts} << 1"))

    def choices(self, value: Value) -> Number:
        """`Shape.choices_of`."""
        return self.number(self._word(value, self._choices_of_table))

    def _bits_of_table(self, value: Table) -> str:
        no_cards = self.shape.no_cards
        table = self.tabulate(lambda cards: no_cards.having(no_cards.bits_of(cards)), value)
        self.looked_up.append(table)
        return self.look_up(self.tabulate(lambda cards: cards.bits, table))

    def _choices_of_table(self, value: Table) -> str:
        self.looked_up.append(value)
        return self.look_up(self.tabulate(self.shape.choices_of, value))

    @by_case
    def _word(self, value: Value, of_table: Callable[[Table], str]) -> Value:
        """The union of a word for each item."""
        if isinstance(value, Mask) and of_table == self._bits_of_table:
            return self._bits_of_mask(value)
        if not isinstance(value, Items | Stream | Mask):
            return Number(of_table(self.table(value)))

        def word_of(item: Value) -> list[tuple[Value, Truth]]:
            return [(Number(of_table(self.tabulate(lambda one: [one], item))), TRUE)]

        word = "0"
        for item, there in self.items(in_any_order(value)):
            for part, also in self.only_if(there, lambda item=item: word_of(item)):  # type: ignore[misc]
                only = "" if also is TRUE else f" & -{self.number(also).code}"
                word = self.named(f"{word} | {self.number(part).code}{only}")
        return Number(word)

    def is_instance(self, value: Value, kinds: Value) -> Value:
        wanted = value_of(self.table(kinds), "the second argument of isinstance")
        if isinstance(value, Number):
            answers = constant(isinstance(None, wanted)), constant(isinstance(True if value.is_bool else 0, wanted))
            return self.choose(self.truth(self.identical(value, NONE)), lambda: answers[0], lambda: answers[1])
        if isinstance(value, Mask | Items):
            return constant(issubclass(value.kind, wanted))
        return self.tabulate(isinstance, value, kinds)
