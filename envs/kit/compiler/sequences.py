"""Lists, tuples and sets whose items are known only while playing."""

import ast
import contextlib
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from trickgym.envs.kit.cards import Trick
from trickgym.envs.kit.compiler import prelude
from trickgym.envs.kit.compiler.forms import MOST_UNROLLED
from trickgym.envs.kit.compiler.operators import OPERATORS, in_any_order, is_cards
from trickgym.envs.kit.compiler.record import Fields
from trickgym.envs.kit.compiler.tables import MOST_ENTRIES, TooMany, by_case
from trickgym.envs.kit.compiler.values import (
    FALSE,
    THIS,
    TRUE,
    Closure,
    Either,
    Items,
    Mask,
    Method,
    Number,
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
from trickgym.envs.kit.shape import MOST_SEATS

_OUT_OF_RANGE = "an index is out of range"
_MOST_SORTED = 16


def check_item(item: Value) -> Value:
    if isinstance(item, Closure | Stream):
        raise Unsupported("a lambda or a generator cannot be an item of a list; use it where it is written")
    return item


def _kind_of(value: Value) -> type | None:
    """`list`, `tuple` or `set`, if it is always that."""
    kinds = {value.kind} if isinstance(value, Items | Mask) else value.types if isinstance(value, Table) else set()
    return kinds.pop() if kinds in ({list}, {tuple}, {set}) else None


class Sequences(Fields):
    def get(self, owner: Value, name: str) -> Value:
        raise NotImplementedError

    def apply(self, function: Callable[..., Any], *arguments: Value) -> Value:
        """Compile a call of one of our own functions."""
        raise NotImplementedError

    def items_of_stream(self, stream: Stream) -> Sequence[tuple[Value, Truth]]:
        raise NotImplementedError

    def listing(self, items: Sequence[tuple[Value, Truth]], kind: type = list) -> Value:
        items = [(check_item(item), there) for item, there in items if there is not FALSE]
        if all(is_constant(item) and there is TRUE for item, there in items):
            return self.tabulate(kind, constant([value_of(item) for item, _ in items]))
        if kind is not set:
            return Items(items, kind)
        if len(items) <= MOST_SEATS:
            with contextlib.suppress(TooMany):
                return self.tabulate(set, Items(items))
        return self._set_of(items)

    def _set_of(self, items: Sequence[tuple[Value, Truth]]) -> Items:
        """Each item that it could have, once."""
        tables = [(self.table(item), there) for item, there in items]
        members = list(dict.fromkeys(value_of(self.tabulate(_hashable, constant([t.possible for t, _ in tables])))))
        if len(members) > MOST_UNROLLED or len({type(entry) for table, _ in tables for entry in table.possible}) > 1:
            raise Unsupported(f"a set is compiled for up to {MOST_UNROLLED} different items, all of one type")
        absent: dict[Any, Truth] = dict.fromkeys(members, TRUE)
        for table, there in tables:
            for member in dict.fromkeys(table.possible):
                is_it = self.both(there, self.truth(self.tabulate(functools.partial(operator.eq, member), table)))
                absent[member] = self.both(absent[member], self.negated(is_it))
        return Items([(constant(member), self.negated(absent[member])) for member in members], set)

    def turns(self, value: Value) -> Turns:
        """A field of every seat is read as the loop comes to each, since the loop may change it."""
        if not isinstance(value, Seats):
            return [(lambda item=item: item, there) for item, there in self.items(value)]  # type: ignore[misc]
        seats = self.get(THIS, "seats")
        return [
            (functools.partial(self.read, value.slot, seat), self.truth(self.compared(ast.Lt, seat, seats)))
            for seat in map(constant, range(self.shape.seats))
        ]

    def items(self, value: Value) -> Sequence[tuple[Value, Truth]]:
        """Each item that a loop over it can have, and whether it does."""
        if isinstance(value, Items):
            if value.kind is set:
                raise Unsupported("a set has no order to loop in; use sorted(...), or len, in, sum, min or max")
            return value.items
        if isinstance(value, Stream):
            return self.items_of_stream(value)
        if isinstance(value, Either):
            return self.items(self.cases(value, lambda case: Items(self.items(case))))
        if isinstance(value, Seats):
            return [(read(), there) for read, there in self.turns(value)]
        if isinstance(value, Table):
            return self.items_of_table(value)
        if isinstance(value, Mask) and value.kind is Trick:
            places = self.items(Span(Number("0", 0, 0), self.length_of_trick(value)))
            found = (self.only_if(there, lambda at=at: [(self.card_of_trick(at), TRUE)]) for at, there in places)  # type: ignore[misc]
            return [item for items in found for item in items]
        if isinstance(value, Mask):
            return self._cards_of(value)
        if not isinstance(value, Span):
            self.fail("this cannot be looped over")
        if value.stop.high - value.start.low > MOST_UNROLLED:
            raise Unsupported(f"a list is compiled for up to {MOST_UNROLLED} items; use a generator, or a loop")
        return [
            (n, self.truth(self.contains(value, n))) for n in map(constant, range(value.start.low, value.stop.high))
        ]

    def _cards_of(self, cards: Mask) -> list[tuple[Value, Truth]]:
        if not self.shape.has_twins:
            return [(card, self.holds_card(cards, card)) for card in map(constant, self.shape.numbers)]
        deck = enumerate(self.shape.deck)
        return [(constant(card), self.truth(Mask(f"{cards.code} >> {number} & 1"))) for number, card in deck]

    def length_of_trick(self, trick: Mask) -> Number:
        return Number(self.named(f"count({trick.code})"), 0, self.shape.seats)

    def card_of_trick(self, place: Value) -> Value:
        """`Slot.read` gives the same. The place must be less than the length."""
        before = f"count(t.gone) - count(t.trick) + {self.number(place).code}"
        move = f"t.played_at[{before}]" if self.shape.asks_in_play else f"t.moves - count(t.gone) + {before}"
        self.do(f"{(name := self.new_name())} = t.history[index({move}, len(t.history))] + 0")
        return self.load(self.shape.held, name)

    @by_case
    def length(self, value: Value) -> Value:
        if isinstance(value, Mask):
            return self.ranged(f"count({value.code})", 0, len(self.shape.names))
        if isinstance(value, Seats):
            return self.get(THIS, "seats")
        if isinstance(value, Items):
            number: Value = constant(0)
            for _, there in value.items:
                number = self.binary(ast.Add, number, there)
            return number
        if isinstance(value, Stream):
            self.fail("a generator has no len; make it a list, or count with sum")
        return self.tabulate(len, value)

    def numbered(self, items: Sequence[tuple[Value, Truth]], number: Value) -> list[tuple[Value, Truth]]:
        pairs: list[tuple[Value, Truth]] = []
        for item, there in items:
            pairs.append((full([number, item]), there))
            number = self.binary(ast.Add, number, there)
        return pairs

    @by_case
    def contains(self, whole: Value, item: Value) -> Value:
        if isinstance(whole, Mask):
            return self.holds_card(whole, item)
        if is_constant(whole) and isinstance(run := value_of(whole), range) and run.step == 1 and len(run) > 1:
            whole = Span(self.number(constant(run.start)), self.number(constant(run.stop))) if _is_sure(item) else whole
        if isinstance(whole, Span) and _is_sure(item):
            is_past_start = self.truth(self.compared(ast.LtE, whole.start, item))
            return self.both(is_past_start, self.truth(self.compared(ast.Lt, item, whole.stop)))
        try:
            return self.tabulate(operator.contains, whole, item)
        except TooMany:
            kinds = whole.types if isinstance(whole, Table) else {whole.kind} if isinstance(whole, Items) else set()
            is_hashed = isinstance(item, Number) or (isinstance(item, Table) and item.types.isdisjoint((list, set)))
            if not kinds <= ({list, tuple, range, set, frozenset, dict} if is_hashed else {list, tuple, range}):
                raise
        return self.apply(prelude.contains, in_any_order(whole), item)

    @by_case
    def subscript(self, whole: Value, place: Value) -> Value:
        is_slice = isinstance(place, Table) and place.types == {slice}
        if isinstance(whole, Seats) and not is_slice:
            return self.read(whole.slot, place)
        if (is_cards(whole) and getattr(whole, "kind", None) is not Trick) or _kind_of(whole) is set:
            self.fail("a set has no order to index; use min or max with a key, or a loop")
        if isinstance(whole, Seats | Mask | Items):
            kind = whole.kind if isinstance(whole, Items) else list
            if isinstance(place, Table) and is_slice:
                return self._sliced(Items(self.items(whole), kind), place)
            if isinstance(whole, Items) and whole.is_full:
                return self._item([item for item, _ in whole.items], self.position(place, len(whole.items)))
            return self.apply(prelude.item_at, whole, self.number(place))
        if isinstance(place, Number) and place.high - place.low >= MOST_ENTRIES and is_constant(whole):
            listed = value_of(whole)
            if type(listed) in (list, tuple, str, range):
                place = self.within(place, -len(listed), len(listed) - 1, _OUT_OF_RANGE)
            elif type(listed) is dict and listed and all(isinstance(key, int) for key in listed):
                place = self.within(place, min(listed), max(listed), "the dict has no such key")
        return self.tabulate(operator.getitem, whole, place)

    def position(self, place: Value, length: int) -> Value:
        """An index into so many items, counted from the first."""
        at = self.within(place, -length, length - 1, _OUT_OF_RANGE)
        if not length:
            self.fail(_OUT_OF_RANGE)
        if at.low == at.high:
            return constant(at.low % length)
        return at if at.low >= 0 else self.binary(ast.Mod, at, constant(length))

    def _item(self, items: Sequence[Value], at: Value) -> Value:
        if is_constant(at):
            return items[value_of(at)]  # type: ignore[no-any-return]
        item = items[0]
        for place, other in enumerate(items[1:], start=1):
            item = self.select(self.truth(self.compared(ast.Eq, at, constant(place))), other, item)
        return item

    def select(self, condition: Truth, one: Value, other: Value) -> Value:
        return self.choose(condition, lambda: one, lambda: other)

    def replaced(self, whole: Value, place: Value, value: Value) -> Value:
        """A list, after `whole[place] = value`."""
        listed = Items(self.items(whole)) if _kind_of(whole) is list else None
        if listed is None or not listed.is_full or (isinstance(place, Table) and slice in place.types):
            raise Unsupported("only one item, of a list whose length is fixed, can be assigned")
        at = self.position(place, len(listed.items))
        is_it = (self.truth(self.compared(ast.Eq, at, constant(place))) for place in range(len(listed.items)))
        return self.listing([(self.select(next(is_it), value, item), TRUE) for item, _ in listed.items])

    def _sliced(self, whole: Items, cut: Table) -> Value:
        steps = self.tabulate(lambda cut: cut.indices(0)[2] > 0, cut)
        length = self.length(whole)
        kept = []
        for pair, there in self.numbered(whole.items, constant(0)):
            assert isinstance(pair, Items)
            (at, _), (item, _) = pair.items
            is_within = self.tabulate(lambda at, length, cut: at in range(*cut.indices(length)), at, length, cut)
            kept.append((item, self.both(there, self.truth(is_within))))
        return self.listing(kept if value_of(steps, "the direction of a slice") else kept[::-1], whole.kind)

    def unpacked(self, value: Value, count: int) -> list[Value]:
        whole = Items(self.items(value))
        self.within(self.length(whole), count, count, f"this cannot be unpacked into {count} names")
        return [self.subscript(whole, constant(at)) for at in range(count)]

    def joined(self, kind: type, left: Value, right: Value) -> Value:
        listed = _kind_of(left)
        if listed in (list, tuple) and kind is ast.Add and _kind_of(right) is listed:
            return self.listing([*self.items(left), *self.items(right)], listed)
        if listed in (list, tuple) and kind is ast.Mult and is_constant(right):
            return self.listing(list(self.items(left)) * self.number(right).low, listed)
        return self.tabulate(OPERATORS[kind][1], left, right)

    def compared_lists(self, kind: type, left: Value, right: Value) -> Value:
        """As Python does: by the first items that differ, or else by length."""
        if _kind_of(left) in (list, tuple) and _kind_of(left) is _kind_of(right):
            lists = Items(self.items(left)), Items(self.items(right))
            if all(listed.is_full for listed in lists):
                return self._in_turn(kind, *([item for item, _ in listed.items] for listed in lists))
        return self.tabulate(OPERATORS[kind][1], left, right)

    def _in_turn(self, kind: type, ours: Sequence[Value], theirs: Sequence[Value]) -> Value:
        is_equality = kind in (ast.Eq, ast.NotEq)
        if not ours or not theirs or (is_equality and len(ours) != len(theirs)):
            return constant(OPERATORS[kind][1](len(ours), len(theirs)))
        with self.doubting():
            return self.choose(
                self.truth(self.compared(ast.Eq, ours[0], theirs[0])),
                lambda: self._in_turn(kind, ours[1:], theirs[1:]),
                lambda: constant(kind is ast.NotEq) if is_equality else self.compared(kind, ours[0], theirs[0]),
            )

    def in_order(self, whole: Value, key: Callable[[Value], Value], reverse: bool) -> Value:
        """`sorted`, by swapping neighbours, which keeps equal items in their order. Those not there go last."""
        items = self.items(whole)
        if len(items) > _MOST_SORTED:
            raise Unsupported(
                f"sorted is compiled for up to {_MOST_SORTED} items; for cards, use min or max with a key"
            )
        keyed = (self.only_if(there, lambda item=item: [(full([key(item), item]), TRUE)]) for item, there in items)  # type: ignore[misc]
        row = [pair for pairs in keyed for pair in pairs]
        first = constant(0)
        for end in range(1, len(row)):
            for at in range(end, 0, -1):
                (a, has_a), (b, has_b) = row[at - 1], row[at]
                keys = [self.subscript(pair, first) for pair in ((a, b) if reverse else (b, a))]
                with self.doubting():
                    is_less = functools.partial(self.compared, ast.Lt, *keys)
                    swaps = self.truth(self.choose(self.both(has_a, has_b), is_less, lambda has_b=has_b: has_b))  # type: ignore[misc]
                row[at - 1] = self.select(swaps, b, a), self.truth(self.select(swaps, has_b, has_a))
                row[at] = self.select(swaps, a, b), self.truth(self.select(swaps, has_a, has_b))
        return self.listing([(self.subscript(pair, constant(1)), there) for pair, there in row])

    def method_of_list(self, whole: Value, name: str) -> Value | None:
        if _kind_of(whole) in (list, tuple) and not isinstance(whole, Table) and name in prelude.METHODS:
            return Method(prelude.METHODS[name], whole)
        return None


def _is_sure(value: Value) -> bool:
    """Whether it is always a whole number."""
    return not value.optional if isinstance(value, Number) else isinstance(value, Table) and value.types <= {int, bool}


def _hashable(lists: Sequence[Sequence[Any]]) -> list[Any]:
    entries = [entry for listed in lists for entry in listed]
    hash(tuple(entries))
    return entries
