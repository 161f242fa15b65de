"""Deals and starting scores, between card names and records."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from trickgym.envs.core import loops
from trickgym.envs.core.cards import names, spelling
from trickgym.envs.core.state import HIDDEN, NO_CARD
from trickgym.envs.jit.bits import as_word, mask_of
from trickgym.envs.jit.record import Array, copied, fields
from trickgym.envs.kit.trial import CardNumbers
from trickgym.envs.support.errors import InputError, listed, show, whole_number
from trickgym.envs.tables.game import Game, engine_of

Deal = dict[str, Any]


def read_deal(game: Game, tables: Array) -> Deal:
    """The deal of a table's current hand."""
    tables = copied(tables)
    loops.undeal_table[engine_of(game).state](tables)
    t = fields(tables)
    definition = engine_of(game).definition
    deal: Deal = {"dealer": int(t.dealer), "hands": [names(hand, definition.deck) for hand in t.hands[: t.seats]]}
    if t.upcard != NO_CARD:
        deal["upcard"] = definition.deck[t.upcard]
    if definition.shape.draws:
        deal["stock"] = [definition.deck[card] for card in t.pile[: face_down_in_stock(game)]]
    return deal


def face_down_in_stock(game: Game) -> int:
    definition = engine_of(game).definition
    return max(definition.shape.stock_size - definition.turns_up, 0)


def card_name(game: Game, name: object) -> str:
    if isinstance(name, str) and (card := spelling(name, engine_of(game).letters)) in engine_of(game).cards:
        return card
    raise InputError(f"{show(name)} is not a card of {game.name}")


def card_numbers(game: Game, *lists: Iterable[object]) -> list[list[int]]:
    """Of cards that are in different places. One that is named more often than the deck has it repeats a number."""
    numbering = CardNumbers(engine_of(game).definition.shape)
    return [[numbering.take(card_name(game, name)) for name in cards] for cards in lists]


def mark_unknown(tables: Array, stock: Sequence[object]) -> None:
    """The places of a record's stock for which `deal_with` was given None."""
    tables["pile"][0, : len(stock)][[card is None for card in stock]] = HIDDEN


def deal_with(game: Game, deal: Mapping[str, Any], known: Sequence[Sequence[int]], size: int) -> Deal:
    """Any deal like this one whose hands have the known cards. Its stock may have None for a card."""
    engine = engine_of(game)
    hands = [[engine.names[card] for card in hand] for hand in known]
    upcard = card_name(game, deal["upcard"]) if "upcard" in deal else ""
    if engine.definition.upcard_is_the_dealers and not any(upcard in hand for hand in hands):
        dealers = hands[whole_number("dealer", deal.get("dealer"), 0, len(hands) - 1)]
        dealers += [upcard] if len(dealers) < size else []
    placed = Counter(itertools.chain([upcard], deal.get("stock", ()), *hands))
    spare = (Counter(engine.cards) - placed).elements()
    filled = dict(deal) | {"hands": [hand + list(itertools.islice(spare, size - len(hand))) for hand in hands]}
    if "stock" in deal:
        filled["stock"] = [card or next(spare, None) for card in deal["stock"]]
    return filled


def _list(what: str, value: Any, length: int | None = None) -> list[Any]:
    value = listed(what, value)
    if length is not None and len(value) != length:
        raise InputError(f"{what} must have one entry for each of {length} seats, not {len(value)}")
    return list(value)


def write_deal(game: Game, tables: Array, deal: Mapping[str, Any]) -> None:
    """Replace the cards and the dealer of a hand in which nobody has moved."""
    definition = engine_of(game).definition
    t = fields(tables)
    has_upcard = definition.turns_up
    if isinstance(deal, Mapping) and not definition.upcards(definition.hand_sizes[-1]) and has_upcard:
        has_upcard = sum(len(_list("a hand", hand)) for hand in _list("hands", deal.get("hands"))) != len(
            definition.cards
        )
    keys = ["dealer", "hands", *["upcard"] * has_upcard, *["stock"] * definition.shape.draws]
    if not isinstance(deal, Mapping) or set(deal) != set(keys):
        given = list(deal) if isinstance(deal, Mapping) else deal
        raise InputError(f"a deal of {game.name} is a mapping with the keys {', '.join(keys)}; got {show(given)}")
    dealer = whole_number("dealer", deal["dealer"], 0, game.num_seats - 1)
    named = [
        _list(f"the hand of seat {seat}", hand)
        for seat, hand in enumerate(_list("hands", deal["hands"], game.num_seats))
    ]
    *hands, stock = card_numbers(game, *named, _list("stock", deal.get("stock", ())))
    (upcards,) = card_numbers(game, [deal["upcard"]] if has_upcard else [])
    cards = [card for place in (*hands, stock) for card in place]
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
    if len(stock) != face_down_in_stock(game):
        raise InputError(f"the stock has {len(stock)} cards and should have {face_down_in_stock(game)}, from the top")
    t.dealer = dealer
    t.pile[:] = (stock + upcards)[: len(t.pile)]
    t.hands[: game.num_seats] = [as_word(mask_of(hand)) for hand in hands]
    t.upcard = upcards[0] if upcards else NO_CARD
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
