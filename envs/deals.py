"""Deals and starting scores, between card names and records."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from trickgym.envs.core import loops
from trickgym.envs.core.bits import mask_of
from trickgym.envs.core.cards import names, spelling
from trickgym.envs.core.errors import InputError, show, whole_number
from trickgym.envs.core.state import Array, fields
from trickgym.envs.game import Game

Deal = dict[str, Any]


def read_deal(game: Game, tables: Array) -> Deal:
    """The deal of a table's current hand."""
    tables = tables.copy()
    loops.rewind_table[game._spec.state](tables)
    t, deck = fields(tables), game._spec.deck
    deal: Deal = {"dealer": int(t.dealer), "hands": [names(hand, deck) for hand in t.hands[: t.seats]]}
    return deal | {"upcard": deck[t.upcard]} if game._spec.turns_up else deal


def card_number(game: Game, name: object) -> int:
    if isinstance(name, str) and spelling(name) in game._spec.deck:
        return game._number(name)
    raise InputError(f"{show(name)} is not a card of {game.name}")


def _list(what: str, value: Any, length: int | None = None) -> list[Any]:
    if isinstance(value, str | bytes) or not isinstance(value, Sequence | np.ndarray):
        raise InputError(f"{what} must be a list, not {show(value)}")
    if length is not None and len(value) != length:
        raise InputError(f"{what} must have one entry for each of {length} seats, not {len(value)}")
    return list(value)


def write_deal(game: Game, tables: Array, deal: Mapping[str, Any]) -> None:
    """Replace the cards and the dealer of a hand in which nobody has moved."""
    spec, t = game._spec, fields(tables)
    keys = ["dealer", "hands", "upcard"] if spec.turns_up else ["dealer", "hands"]
    if not isinstance(deal, Mapping) or set(deal) != set(keys):
        given = list(deal) if isinstance(deal, Mapping) else deal
        raise InputError(f"a deal of {game.name} is a mapping with the keys {', '.join(keys)}; got {show(given)}")
    dealer = whole_number("dealer", deal["dealer"], 0, game.num_seats - 1)
    hands = [
        [card_number(game, name) for name in _list(f"the hand of seat {seat}", hand)]
        for seat, hand in enumerate(_list("hands", deal["hands"], game.num_seats))
    ]
    upcards = [card_number(game, deal["upcard"])] if spec.turns_up else []
    cards = [card for hand in hands for card in hand] + upcards
    for card in cards:
        if cards.count(card) > 1:
            raise InputError(f"{spec.deck[card]} is repeated in the deal")
    sizes = spec.hand_sizes(t)
    size = min(max(*map(len, hands), sizes[0]), sizes[-1])
    for seat, hand in enumerate(hands):
        if len(hand) != size:
            fault = "a card is missing" if len(hand) < size else "too many cards"
            raise InputError(f"{fault}: seat {seat} is dealt {len(hand)} and should have {size}")
    t.dealer = dealer
    t.hands[: game.num_seats] = [mask_of(hand) for hand in hands]
    if upcards:
        t.upcard = upcards[0]
    loops.rewind_table[spec.state](tables)


def write_scores(game: Game, tables: Array, scores: Sequence[int]) -> None:
    spec, t = game._spec, fields(tables)
    totals = [
        whole_number("a score", score, -spec.score_limit, spec.score_limit)
        for score in _list("scores", scores, game.num_seats)
    ]
    spec.check_scores(t, totals)
    t.scores[: game.num_seats] = totals
