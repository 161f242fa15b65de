"""Where paths meet, a variable's values need one *form*: some words of code that can stand for any of them."""

import dataclasses
import itertools
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any, TypeAlias

from trickgym.envs.kit.cards import SUITS
from trickgym.envs.kit.compiler.tables import Tables
from trickgym.envs.kit.compiler.values import (
    FALSE,
    LIMIT,
    NONE,
    TRUE,
    Either,
    Items,
    Key,
    Mask,
    Number,
    Span,
    Table,
    Truth,
    Unsupported,
    Unusable,
    Value,
    constant,
    is_constant,
    likeness,
    value_of,
)

MOST_UNROLLED = 128


@dataclasses.dataclass(frozen=True)
class _Same:
    """No word is needed."""

    identity: Hashable
    value: Value = dataclasses.field(compare=False)


@dataclasses.dataclass(frozen=True)
class _Range:
    low: int
    high: int
    is_bool: bool
    optional: bool


@dataclasses.dataclass(frozen=True)
class _Members:
    places: dict[Hashable, int]  # by likeness
    members: tuple[Any, ...] = dataclasses.field(compare=False)


@dataclasses.dataclass(frozen=True)
class _Bits:
    kind: type


@dataclasses.dataclass(frozen=True)
class _Listing:
    kind: type
    places: tuple[tuple["Form", "Form"], ...]  # of each item, and of whether it is there


@dataclasses.dataclass(frozen=True)
class _Cases:
    forms: dict[Hashable, "Form"]  # by sort


Form: TypeAlias = _Same | _Range | _Members | _Bits | _Listing | _Cases


def _identity(value: Value) -> Hashable:
    return ("constant", likeness(value_of(value))) if is_constant(value) else id(value)


def _sorts(value: Value) -> list[Hashable]:
    """The sorts of value that it could share a form with, best first. It needs no company for the last."""
    if isinstance(value, Number):
        return [bool if value.is_bool else int]
    if isinstance(value, Mask | Items):
        return [(type(value), value.kind)]
    if isinstance(value, Span):
        return [Table]
    if isinstance(value, Unusable):
        raise Unsupported(value.reason)
    if not isinstance(value, Table):
        raise Unsupported(
            "a function, a generator or a field of every seat cannot be chosen by an `if` or a loop; use it in "
            "each branch, or make it a list"
        )
    present = value.types - {type(None)}
    if not present:
        return [int, bool, Table]
    if present in ({int}, {bool}):
        return [present.pop()]
    return [(Items, *value.types), Table] if value.types in ({list}, {tuple}) else [Table]


def _sort(value: Value, among: Collection[Hashable]) -> Hashable:
    return next(sort for sort in _sorts(value) if sort in among)


def widened(old: Form, new: Form) -> Form:
    """So that a loop's form stops growing, each bound that has moved goes to the limit."""
    if isinstance(old, _Range) and isinstance(new, _Range) and not new.is_bool:
        low = new.low if new.low >= old.low else min(new.low, -LIMIT)
        high = new.high if new.high <= old.high else max(new.high, LIMIT)
        return _Range(low, high, False, new.optional)
    if isinstance(old, _Listing) and isinstance(new, _Listing) and len(old.places) == len(new.places):
        pairs = zip(old.places, new.places, strict=True)
        return _Listing(new.kind, tuple((widened(before[0], item), there) for before, (item, there) in pairs))
    if isinstance(old, _Cases) and isinstance(new, _Cases):
        return _Cases({sort: widened(old.forms.get(sort, form), form) for sort, form in new.forms.items()})
    return new


def idle_words(form: Form) -> list[str]:
    """For a value that is not there. They are within bounds, as all words must be."""
    if isinstance(form, _Listing):
        return [word for place in form.places for part in place for word in idle_words(part)]
    if isinstance(form, _Cases):
        return ["(0)", *(word for case in form.forms.values() for word in idle_words(case))]
    return [] if isinstance(form, _Same) else [f"({form.low if isinstance(form, _Range) else 0})"]


class Forms(Tables):
    def items_of_table(self, table: Table) -> list[tuple[Value, Truth]]:
        lists = self.tabulate(list, table)
        longest = max(lists.possible, key=len)
        if len(longest) > MOST_UNROLLED:
            raise Unsupported(f"a loop over a list is compiled for up to {MOST_UNROLLED} items; loop over a range")
        if is_constant(lists):
            return [(constant(item), TRUE) for item in longest]
        return [
            (
                self.tabulate(lambda items, at=at: items[at] if at < len(items) else longest[at], lists),
                self.truth(self.tabulate(lambda items, at=at: at < len(items), lists)),
            )
            for at in range(len(longest))
        ]

    def form_of(self, values: Sequence[Value], on_every_path: bool = True) -> Form:
        first = values[0]
        if (on_every_path or is_constant(first)) and all(_identity(value) == _identity(first) for value in values):
            return _Same(_identity(first), first)
        cases = [case for value in values for case in (value.cases if isinstance(value, Either) else [value])]
        firm = {sorts[-1] for sorts in map(_sorts, cases) if len(sorts) == 1} | {Table}
        groups: dict[Hashable, list[Any]] = {}
        for case in cases:
            groups.setdefault(_sort(case, firm), []).append(case)
        if len(groups) == 1:
            return self._form_of_sort(*groups.popitem(), on_every_path and len(cases) == len(values))
        return _Cases({sort: self._form_of_sort(sort, group, False) for sort, group in groups.items()})

    def _form_of_sort(self, sort: Any, values: Sequence[Any], on_every_path: bool) -> Form:
        if all(is_constant(value) and _identity(value) == _identity(values[0]) for value in values):
            return _Same(_identity(values[0]), values[0])
        if sort is Table:
            return self._members([entry for value in values for entry in self.table(value).possible])
        if sort in (int, bool):
            numbers = [value for value in values if isinstance(value, Number)]
            entries = [entry for value in values if isinstance(value, Table) for entry in value.possible]
            ends = [int(entry) for entry in entries if entry is not None]
            ends = self.words_in(ends + [end for number in numbers for end in (number.low, number.high)])
            optional = None in entries or any(number.optional for number in numbers)
            if optional and min(ends) == -(1 << 63):
                raise Unsupported("this number is too large")
            return _Range(min(ends), max(ends), sort is bool, optional)
        if sort[0] is Mask:
            return _Bits(sort[1])
        with self.writing([]):
            lists = [self._listed(value) for value in values]
        places = []
        for column in itertools.zip_longest(*lists):
            items = [pair[0] for pair in column if pair]
            there = [pair[1] if pair else FALSE for pair in column]
            is_everywhere = on_every_path and len(items) == len(column)
            places.append((self.form_of(items, is_everywhere), self.form_of(there, on_every_path)))
        return _Listing(sort[1], tuple(places))

    def _members(self, entries: Sequence[Any]) -> _Members:
        """Suits, cards and calls keep their usual places, so that passing one on needs no lookup."""
        different = {likeness(entry): entry for entry in [None, *entries] if entry is not None or None in entries}
        for usual in (SUITS, self.shape.deck, self.shape.calls):
            whole = {likeness(member): member for member in usual}
            if different.keys() - {likeness(None)} <= whole.keys():
                different = ({likeness(None): None} if likeness(None) in different else {}) | whole
                break
        return _Members({alike: place for place, alike in enumerate(different)}, tuple(different.values()))

    def _listed(self, value: Value) -> Sequence[tuple[Value, Truth]]:
        return value.items if isinstance(value, Items) else self.items_of_table(self.table(value))

    def words(self, form: Form, value: Value) -> list[str]:
        if isinstance(form, _Same):
            return []
        if isinstance(value, Either):
            words = self.words(form, value.cases[0])
            for tag, case in enumerate(value.cases[1:], start=1):
                pairs = zip(self.words(form, case), words, strict=True)
                words = [self.selected(f"{value.tag.code} == {tag}", new, old) for new, old in pairs]
            return words
        if isinstance(form, _Cases):
            own = _sort(value, form.forms)
            parts = (self.words(case, value) if sort == own else idle_words(case) for sort, case in form.forms.items())
            return [f"({list(form.forms).index(own)})", *itertools.chain(*parts)]
        if isinstance(form, _Listing):
            words = []
            for (item, there), pair in itertools.zip_longest(form.places, self._listed(value)):
                words += self.words(item, pair[0]) if pair else idle_words(item)
                words += self.words(there, pair[1] if pair else FALSE)
            return words
        if isinstance(value, Mask):
            return [value.code]
        if isinstance(form, _Range) and isinstance(value, Number):
            if value.optional and value.low != form.low:
                return [self.selected(f"{value.code} < {value.low}", f"({form.low - 1})", value.code)]
            return [value.code]
        table = self.table(value)
        self.looked_up.append(table)
        if isinstance(form, _Range):
            return [self.look_up(self.tabulate(lambda number: form.low - 1 if number is None else number, table))]
        assert isinstance(form, _Members)
        return [self.look_up(self.tabulate(lambda member: form.places[likeness(member)], table))]

    def selected(self, condition: str, one: str, other: str) -> str:
        if one == other:
            return one
        is_the_condition = (one, other) == ("(1)", "(0)") and condition.isidentifier()
        return condition if is_the_condition else self.named(f"either({condition}, {one}, {other})")

    def rebuilt(self, form: Form, words: Iterator[str]) -> Value:
        if isinstance(form, _Same):
            return form.value
        if isinstance(form, _Listing):
            places = [
                (self.rebuilt(item, words), self.truth(self.rebuilt(there, words))) for item, there in form.places
            ]
            return Items([(item, there) for item, there in places if there is not FALSE], form.kind)
        word = next(words)
        if isinstance(form, _Cases):
            return Either(Number(word, 0, len(form.forms) - 1), [self.rebuilt(f, words) for f in form.forms.values()])
        if isinstance(form, _Bits):
            return Mask(word, form.kind)
        if isinstance(form, _Members):
            return Table((Key(word, 0, form.members),), form.members)
        if form.low == form.high and not form.optional:
            return constant(bool(form.low) if form.is_bool else form.low)
        return Number(word, form.low, form.high, form.is_bool, form.optional)

    def known_to_be(self, truth: bool, value: Value) -> Value:
        """A value whose truth has been tested, for `and` and `or` to give. Its words are only ever selected."""
        if isinstance(value, Number) and value.optional and truth:
            return Number(value.code, value.low, value.high, value.is_bool)
        if isinstance(value, Number) and value.is_bool and not value.optional:
            return constant(truth)
        if isinstance(value, Table) and not truth and all(entry is None or entry for entry in value.possible):
            return NONE
        return value
