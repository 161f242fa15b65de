"""Which cards the rules tell apart only by their order in a suit, so that a search need try only one of a run."""

import itertools
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from trickgym.envs.jit.bits import positions
from trickgym.envs.kit.cards import Card, Cards
from trickgym.envs.kit.compiler.values import Table
from trickgym.envs.kit.fields import CARDS, Slot
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.shape import Shape


def _note_table(shape: Shape, table: Table, marks: Mapping[str, list[object]]) -> None:
    """Mark each card with what the table gives for it, and with the places where the table names it."""
    by_card = [at for at, key in enumerate(table.keys) if any(isinstance(member, Card) for member in key.members)]
    cases = itertools.product(*(key.members for key in table.keys))
    for number, (case, entry) in enumerate(zip(cases, table.entries, strict=True)):
        keys = [case[at] for at in by_card if case[at] in marks]
        given: Any = repr(entry)
        if isinstance(entry, Cards | Card):
            named = shape.no_cards.bits_of(entry)
            itself = shape.no_cards.bits_of(keys) if len(by_card) == 1 else 0
            given = named & itself != 0, named & ~itself
            for card in positions(named & ~itself):
                marks[shape.names[card]].append(("named", id(table), number))
        for card in keys:
            marks[card].append(given)


def card_kinds(shape: Shape, looked_up: Iterable[Table], used: Collection[object], in_play: str) -> list[int]:
    """`in_play` is the source of the play and the score.

    Neighbours are not alike if the ranking can change or has ties, if any card can be ranked against them, or if a
    loop meets them in the order of the deck.
    """
    marks: dict[str, list[object]] = {card: [] for card in shape.held.values}
    is_reranked = any(f"t.{shape.slots[name].stored} = " in in_play for name in shape.ranking.reads)
    is_judged = shape.names_the_winner or shape.names_the_suit_led or Rules.stronger_than in used
    if is_reranked or is_judged or shape.ranking.has_ties or shape.draws or "first(" in in_play:
        return list(range(len(shape.held.values)))
    for table in {id(table): table for table in looked_up}.values():
        _note_table(shape, table, marks)
    kinds = [(card in shape.rules.tokens, *marked) for card, marked in marks.items()]
    return [kinds.index(kind) for kind in kinds]


def _cards_in(slot: Slot, shape: Shape) -> list[str]:
    places = [f"t.{slot.stored}[{seat}]" for seat in range(shape.seats)] if slot.by_seat else [f"t.{slot.stored}"]
    if slot.domain is CARDS:
        return places
    return [f"one_hot({place})" for place in places] if slot.domain.values == shape.deck else []


def source_of_kinds(shape: Shape, kinds: str) -> str:
    """Of `rules.kind_of`, given the name of an array of `card_kinds`. A card that a field holds is like no other."""
    named = " | ".join(["one_hot(t.upcard)", *(cards for slot in shape.own for cards in _cards_in(slot, shape))])
    return f"def kind_of(t, card):\n    return either(({named}) >> card & 1, -1 - card, {kinds}[card])"
