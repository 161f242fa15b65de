"""Deals and starting scores, between card names and records."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from trickgym.envs.core import loops
from trickgym.envs.core.cards import names, spelling
from trickgym.envs.jit.bits import as_word, mask_of
from trickgym.envs.jit.record import Array, copied, fields
from trickgym.envs.support.errors import InputError, listed, show, whole_number
from trickgym.envs.tables.game import Game, engine_of

Deal = dict[str, Any]


def read_deal(game: Game, tables: Array) -> Deal:
    """The deal of a table's current hand."""
    tables = copied(tables)
    loops.undeal_table[engine_of(game).state](tables)
    t = fields(tables)
    deck = engine_of(game).definition.deck
    deal: Deal = {"dealer": int(t.dealer), "hands": [names(hand, deck) for hand in t.hands[: t.seats]]}
    return deal | {"upcard": deck[t.upcard]} if engine_of(game).definition.turns_up else deal


def card_number(game: Game, name: object) -> int:
    if isinstance(name, str) and spelling(name) in engine_of(game).cards:
        return engine_of(game).number(name)
    raise InputError(f"{show(name)} is not a card of {game.name}")


def deal_with(game: Game, deal: Mapping[str, Any], known: Sequence[Sequence[int]], size: int) -> Deal:
    """Any deal like this one whose hands have the known cards."""
    engine = engine_of(game)
    hands = [[game.actions[card] for card in hand] for hand in known]
    upcard = game.actions[card_number(game, deal["upcard"])] if "upcard" in deal else ""
    if engine.definition.upcard_is_the_dealers and not any(upcard in hand for hand in hands):
        dealers = hands[whole_number("dealer", deal.get("dealer"), 0, len(hands) - 1)]
        dealers += [upcard] if len(dealers) < size else []
    spare = iter(card for card in engine.cards if card != upcard and not any(card in hand for hand in hands))
    return dict(deal) | {"hands": [hand + list(itertools.islice(spare, size - len(hand))) for hand in hands]}


def _list(what: str, value: Any, length: int | None = None) -> list[Any]:
    value = listed(what, value)
    if length is not None and len(value) != length:
        raise InputError(f"{what} must have one entry for each of {length} seats, not {len(value)}")
    return list(value)


def write_deal(game: Game, tables: Array, deal: Mapping[str, Any]) -> None:
    """Replace the cards and the dealer of a hand in which nobody has moved."""
    definition = engine_of(game).definition
    t = fields(tables)
    keys = ["dealer", "hands", "upcard"] if definition.turns_up else ["dealer", "hands"]
    if not isinstance(deal, Mapping) or set(deal) != set(keys):
        given = list(deal) if isinstance(deal, Mapping) else deal
        raise InputError(f"a deal of {game.name} is a mapping with the keys {', '.join(keys)}; got {show(given)}")
    dealer = whole_number("dealer", deal["dealer"], 0, game.num_seats - 1)
    hands = [
        [card_number(game, name) for name in _list(f"the hand of seat {seat}", hand)]
        for seat, hand in enumerate(_list("hands", deal["hands"], game.num_seats))
    ]
    upcards = [card_number(game, deal["upcard"])] if definition.turns_up else []
    cards = [card for hand in hands for card in hand]
    if not definition.upcard_is_the_dealers:
        cards += upcards
    elif upcards[0] not in hands[dealer]:
        raise InputError(f"the upcard of {game.name} is one of the dealer's cards, and {deal['upcard']} is not")
    for card in cards:
        if cards.count(card) > 1:
            raise InputError(f"{definition.deck[card]} is repeated in the deal")
    sizes = definition.hand_sizes
    size = min(max(*map(len, hands), sizes[0]), sizes[-1])
    for seat, hand in enumerate(hands):
        if len(hand) != size:
            fault = "a card is missing" if len(hand) < size else "too many cards"
            raise InputError(f"{fault}: seat {seat} is dealt {len(hand)} and should have {size}")
    t.dealer = dealer
    t.hands[: game.num_seats] = [as_word(mask_of(hand)) for hand in hands]
    if upcards:
        t.upcard = upcards[0]
    loops.begin_table[definition.state](tables)


def write_scores(game: Game, tables: Array, scores: Sequence[int]) -> None:
    definition = engine_of(game).definition
    t = fields(tables)
    totals = [
        whole_number("a score", score, -definition.score_limit, definition.score_limit)
        for score in _list("scores", scores, game.num_seats)
    ]
    definition.check_scores(t, totals)
    t.scores[: game.num_seats] = totals
    loops.undeal_table[definition.state](tables)
    loops.begin_table[definition.state](tables)  # which may read them
