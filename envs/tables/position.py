"""A view from what one player knows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.core.cards import names
from trickgym.envs.core.hiding import UNDEALT
from trickgym.envs.core.state import HAND, HIDDEN, NOBODY, OVER
from trickgym.envs.games import SHIPPED
from trickgym.envs.jit.bits import as_word, first, mask_of
from trickgym.envs.jit.record import Array, copied, fields
from trickgym.envs.kit.fields import Field, Slot
from trickgym.envs.kit.shape import wording_of
from trickgym.envs.support.errors import InputError, listed, show, whole_number
from trickgym.envs.tables import text
from trickgym.envs.tables.completing import Sketch, as_seen_by, completions, first_fault, outcomes
from trickgym.envs.tables.deals import Deal, card_name, card_numbers, deal_with, face_down_in_stock, mark_unknown
from trickgym.envs.tables.game import Game, GameSpec, as_game, check_seat, engine_of
from trickgym.envs.tables.table import Table, record_of
from trickgym.envs.tables.view import View, visible_record

KITTY_WORDS = list(dict.fromkeys(words.kitty for words in map(wording_of, SHIPPED.values()) if words))
_OUR_KEPT = {name for rules in SHIPPED.values() for name, f in vars(rules).items() if isinstance(f, Field) and f.kept}
_WORLDS = 64  # that must all look alike to the seat


class Knowledge(NamedTuple):
    """What `View.of` is told in any game, as yet unchecked."""

    seat: int
    dealer: int
    hand: Sequence[str]
    upcard: str | None
    history: Sequence[str]
    scores: Sequence[int] | None
    kitty: Sequence[str] | None
    hands_played: int
    received: Sequence[str]
    stock: Sequence[str]
    shown: Mapping[int, Sequence[str]]


def _sorted_facts(game: Game, known: Knowledge, in_order: Sequence[Any], by_name: Mapping[str, Any]) -> dict[str, Any]:
    """The game's own fields, and `kitty`. Our other games' words may be given empty, so one call serves them all."""
    definition = engine_of(game).definition
    kept = list(definition.shape.kept)
    own = [slot.field.name for slot in definition.shape.own if slot.field.role != "option"]
    if any(in_order[len(kept) :]):
        raise InputError(f"after hands_played, View.of takes only {', '.join(kept) or 'facts by name'} in {game.name}")
    facts = dict(zip(kept, in_order, strict=False)) | ({} if known.kitty is None else {"kitty": known.kitty})
    for name, value in by_name.items():
        key = "kitty" if name in (*KITTY_WORDS, definition.words.kitty) else name
        if key in facts and value is not None:
            raise InputError(f"give {key} or {name}, not both" if key != name else f"View.of was given {name} twice")
        if key in own or (key == "kitty" and value is not None):
            facts[key] = value
        elif key != "kitty" and not (name in _OUR_KEPT and type(value) is int and value == 0):
            raise InputError(f"View.of was given {show(name)}; the facts of {game.name} are {', '.join(own) or 'none'}")
    return facts


def _write(game: Game, record: Array, slot: Slot, value: Any, seat: int) -> None:
    """A private field is given as the seat's own entry, and a public one for every seat as a list."""
    shape = engine_of(game).definition.shape
    values = {seat: value}
    if slot.by_seat and slot.field.role == "public":
        values = dict(enumerate(listed(slot.field.name, value)))
        if len(values) != shape.seats:
            raise InputError(f"{slot.field.name} must have one entry for each of {shape.seats} seats")
    for each, entry in values.items():
        slot.write(fields(record), each, entry.item() if isinstance(entry, np.generic) else entry, shape.no_cards)


def _is_unknown(card: object) -> bool:
    return isinstance(card, str) and card.strip() == text.FACE_DOWN


def _stock(game: Game, known: Knowledge) -> list[str | None]:
    stock = [None if _is_unknown(card) else card_name(game, card) for card in listed("stock", known.stock)]
    if len(stock) > (size := face_down_in_stock(game)):
        raise InputError(f"the stock of {game.name} has {size} face-down cards, not {len(stock)}")
    return stock + [None] * (size - len(stock))


def _hands_named(game: Game, known: Knowledge) -> list[Sequence[str]]:
    if not isinstance(known.shown, Mapping) or known.seat in known.shown:
        raise InputError(f"shown is a mapping from other seats to their cards, not {show(known.shown)}")
    hands = {check_seat(game, seat): listed("shown", cards) for seat, cards in known.shown.items()}
    hands[known.seat] = listed("hand", known.hand)
    return [hands.get(seat, ()) for seat in range(game.num_seats)]


def _hand_size(game: Game, hand: Sequence[str]) -> int:
    definition = engine_of(game).definition
    sizes = definition.hand_sizes
    if not hand and definition.shape.deals_face_down and len(sizes) == 1:
        return sizes[0]
    if len(hand) not in sizes:
        due = sizes[0] if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
        raise InputError(f"hand has {len(hand):,} cards; give all {due} that were dealt, even those since played")
    return len(hand)


def _first_record(game: Game, known: Knowledge, hands: list[list[int]], size: int, facts: Mapping[str, Any]) -> Array:
    definition = engine_of(game).definition
    stock = _stock(game, known)
    given: Deal = {"dealer": known.dealer} | ({} if known.upcard is None else {"upcard": known.upcard})
    given |= {"stock": stock} if definition.shape.draws else {}
    record = record_of(Table(game, deal=deal_with(game, given, hands, size), scores=known.scores))
    mark_unknown(record, stock)
    t = fields(record)
    most = 1 if t.episode == HAND else text.wording(game, t).match_length() or game.rules.most_hands
    t.hands_played = t.number = whole_number("hands_played", known.hands_played, 0, most - 1)
    for name, before in definition.shape.kept.items():
        if name in facts:
            _write(game, record, definition.shape.slots[before], facts[name], known.seat)
    return record


def _sketch(game: Game, known: Knowledge, facts: Mapping[str, Any]) -> Sketch:
    engine = engine_of(game)
    definition = engine.definition
    word = definition.words.kitty
    named = _hands_named(game, known)
    size = _hand_size(game, named[known.seat])
    if bool(definition.upcards(size)) != (known.upcard is not None):
        raise InputError(f"{game.name} {'needs its' if known.upcard is None else 'has no'} upcard")
    lying = [] if known.upcard is None or definition.upcard_is_the_dealers else [known.upcard]
    seen = filter(None, _stock(game, known))
    places = card_numbers(game, *named, listed(word, facts.get("kitty", ())), lying, seen)
    hands, kitty = places[: game.num_seats], places[game.num_seats]
    own = card_numbers(
        game, named[known.seat], listed(word, facts.get("kitty", ())), lying, listed("received", known.received)
    )
    for cards in (places, own):
        for card, times in Counter(card for place in cards for card in place).items():
            if times > 1:
                raise InputError(
                    f"{engine.names[card]} is given {'too often' if definition.shape.has_twins else 'twice'}"
                )
    record = _first_record(game, known, hands, size, facts)
    undealt = 0 if definition.shape.draws else len(engine.cards) - game.num_seats * size - len(lying)
    if len(kitty) > undealt or (0 < len(kitty) < undealt and not definition.shows):
        raise InputError(f"the {word} of {game.name} has {undealt} cards, not {len(kitty)}")
    if definition.upcard_is_the_dealers and record["upcard"][0] in kitty:
        raise InputError(f"{known.upcard} is given twice")
    moves = []
    for number, move in enumerate(listed("history", known.history), 1):
        try:
            moves.append(HIDDEN if _is_unknown(move) else engine.move(move))
        except InputError as error:
            raise InputError(f"move {number} of the history: {error}") from None
    return Sketch(game, record, hands, kitty, moves)


def _check_secrets(sketch: Sketch, view: Array, seat: int) -> None:
    t = fields(view)
    for move, (action, goes_to, actor) in enumerate(zip(sketch.moves, t.goes_to, t.actors, strict=False)):
        if goes_to != NOBODY and actor == seat and action == HIDDEN:
            raise InputError(f"move {move + 1} of the history: this is the seat's own move, so give it by name")
        if goes_to != NOBODY and actor != seat and action != HIDDEN:
            raise InputError(
                f"move {move + 1} of the history: seat {actor} is not playing to a trick; "
                f"a card that it puts away or passes is {text.FACE_DOWN}"
            )


def _numbers_received(sketch: Sketch, t: Any, seat: int, received: Sequence[str]) -> int:
    """Of twins, the copy that is not known to have been elsewhere."""
    masks: Any = engine_of(sketch.game).definition.shape.masks
    put_down = t.history[: t.moves][t.actors[: t.moves] == seat].tolist()
    own = mask_of(move for move in put_down if move != HIDDEN)
    elsewhere = int(sketch.dealt[seat]) | int(sketch.dealt[UNDEALT]) | int(t.gone) & ~own
    cards = 0
    for name in received:
        free = masks[name] & ~cards
        cards |= 1 << first(free & ~elsewhere & own or free & ~elsewhere or free)
    return cards


def _seen_from(sketch: Sketch, view: Array, seat: int, received: Sequence[str]) -> list[Array]:
    """The different views that a seat can have had, in an onlooker's."""
    t, engine = fields(view), engine_of(sketch.game)
    if received and not (len(t.received) and any(t.arrived[t.goes_to == seat])):
        raise InputError(f"seat {seat} has not picked up any cards that were passed to it")
    if received:
        named = mask_of(move for move in t.history[: t.moves].tolist() if 0 <= move < len(engine.definition.deck))
        t.received[seat] = as_word(cards := _numbers_received(sketch, t, seat, received))
        t.hands[seat] |= as_word(cards & ~named)
    views = as_seen_by(sketch.game, completions(sketch, view, _WORLDS), seat)
    return [
        each
        for each in views
        if not received or sorted(names(each["received"][0, seat], engine.names)) == sorted(received)
    ]


def _agrees(game: Game, view: Array, facts: Mapping[str, Any], seat: int) -> bool:
    shape = engine_of(game).definition.shape
    stated = copied(view)
    for name in facts.keys() - {"kitty", *shape.kept}:
        _write(game, stated, shape.slots[name], facts[name], seat)
    return bool(stated == view)


def _what_is_missing(game: Game, views: Sequence[Array]) -> str:
    definition = engine_of(game).definition
    differing = {
        name for name in views[0].dtype.names or () if any((view[name] != views[0][name]).any() for view in views)
    }
    if definition.shape.deals_face_down and "hands" in differing:
        return "the seat has looked at its cards, so give them as hand"
    if "pile" in differing:
        return "the seat has seen cards of the stock, so give them as stock, from the top, with ?? for the others"
    if differing & {"taken_up", "face_up"}:
        return f"the seat has seen the {definition.words.kitty}, so give it as {definition.words.kitty}"
    if "received" in differing:
        return "the seat has been passed cards, so give them as received"
    if own := [slot.field.name for slot in definition.shape.own if slot.stored in differing]:
        return f"the seat knows {' and '.join(own)}, which its cards and the moves do not settle: give that by name"
    return "the seat has been shown cards that it does not hold, so give them as shown, or play a Table to there"


def _check_all_seen(sketch: Sketch, t: Any, seat: int) -> None:
    """Refuse cards that were given, and that the seat cannot know."""
    engine = engine_of(sketch.game)

    def are_among(cards: Sequence[int], seen: int) -> bool:
        return Counter(engine.names[card] for card in cards) <= Counter(names(seen, engine.names))

    if not are_among(sketch.kitty, t.taken_up | t.face_up):
        raise InputError(f"only a seat that has taken it up knows the {engine.definition.words.kitty}")
    for other, cards in enumerate(sketch.hands):
        if other != seat and not are_among(cards, t.shown[other] if len(t.shown) else 0):
            raise InputError(f"seat {other} has not shown all the cards that are given for it")
    for place, card in enumerate(sketch.first["pile"][0]):
        if card != HIDDEN and t.pile[place] == HIDDEN:
            raise InputError(f"the seat has not seen card {place + 1} of the stock, so give it as {text.FACE_DOWN}")


def view_of(game: GameSpec, known: Knowledge, counts: Sequence[Any], named: Mapping[str, Any]) -> View:
    game = as_game(game)
    seat = check_seat(game, known.seat)
    facts = _sorted_facts(game, known, counts, named)
    sketch = _sketch(game, known._replace(seat=seat), facts)
    if not (onlookers := outcomes(sketch)):
        move, before, reason = first_fault(sketch)
        if before["seat"][0] == seat and sketch.moves[move:] and sketch.moves[move] != HIDDEN:
            reason += text.legal_instead(game, before)
        raise InputError(f"move {move + 1} of the history: {reason}")
    to_act = [view for view in onlookers if view["seat"][0] == seat and view["phase"][0] != OVER]
    _check_secrets(sketch, (to_act or onlookers)[0], seat)
    if not to_act:
        t = fields(onlookers[0])
        whose = f"seat {t.seat}'s" if len({int(view["seat"][0]) for view in onlookers}) == 1 else "another seat's"
        raise InputError("the hand is over" if t.phase == OVER else f"it is {whose} turn, and not seat {seat}'s")
    received = [card_name(game, card) for card in known.received]
    views = [view for onlooker in to_act for view in _seen_from(sketch, onlooker, seat, received)]
    if not (views := [view for view in views if _agrees(game, view, facts, seat)]):
        raise InputError("no deal was found that fits the moves and all else that was given")
    if any(view != views[0] for view in views):
        raise InputError(_what_is_missing(game, views))
    view = View(game, views[0], seat)
    _check_all_seen(sketch, fields(visible_record(view)), seat)
    return view
