"""A view from what one player knows."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.core import loops
from trickgym.envs.core.state import HAND, HIDDEN, NOBODY, OVER
from trickgym.envs.games import SHIPPED
from trickgym.envs.jit.bits import as_word, mask_of
from trickgym.envs.jit.record import Array, copied, fields
from trickgym.envs.kit.fields import Field, Slot
from trickgym.envs.kit.shape import wording_of
from trickgym.envs.support.errors import InputError, listed, show, whole_number
from trickgym.envs.tables import text
from trickgym.envs.tables.completing import Sketch, completions, distinct, first_fault, outcomes
from trickgym.envs.tables.deals import card_number, deal_with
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


def _first_record(game: Game, known: Knowledge, hands: list[list[int]], facts: Mapping[str, Any]) -> Array:
    definition = engine_of(game).definition
    size, sizes = len(hands[known.seat]), definition.hand_sizes
    if size not in sizes:
        due = sizes[0] if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
        raise InputError(f"hand has {size} cards; give all {due} that were dealt, even those since played")
    given = {"dealer": known.dealer} | ({} if known.upcard is None else {"upcard": known.upcard})
    record = record_of(Table(game, deal=deal_with(game, given, hands, size), scores=known.scores))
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
    if definition.turns_up != (known.upcard is not None):
        raise InputError(f"{game.name} {'needs its' if known.upcard is None else 'has no'} upcard")
    hand = [card_number(game, card) for card in listed("hand", known.hand)]
    kitty = [card_number(game, card) for card in listed(word, facts.get("kitty", ()))]
    lying = [card_number(game, known.upcard)] if definition.turns_up and not definition.upcard_is_the_dealers else []
    if len(hand) > len(engine.cards):
        raise InputError(f"hand has {len(hand):,} cards, which is more than the deck")
    cards = hand + lying + kitty + [card_number(game, card) for card in listed("received", known.received)]
    for card in cards:
        if cards.count(card) > 1:
            raise InputError(f"{game.actions[card]} is given twice")
    hands = [hand if seat == known.seat else [] for seat in range(game.num_seats)]
    first = _first_record(game, known, hands, facts)
    size = len(engine.cards) - game.num_seats * len(hand) - len(lying)
    if len(kitty) > size or (0 < len(kitty) < size and not definition.shows):
        raise InputError(f"the {word} of {game.name} has {size} cards, not {len(kitty)}")
    if definition.upcard_is_the_dealers and first["upcard"][0] in kitty:
        raise InputError(f"{known.upcard} is given twice")
    moves = []
    for number, move in enumerate(listed("history", known.history), 1):
        try:
            moves.append(HIDDEN if isinstance(move, str) and move.strip() == text.FACE_DOWN else engine.number(move))
        except InputError as error:
            raise InputError(f"move {number} of the history: {error}") from None
    return Sketch(game, first, hands, kitty, moves)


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


def _seen_from(sketch: Sketch, view: Array, seat: int, received: int) -> list[Array]:
    """The different views that a seat can have had, in an onlooker's."""
    t = fields(view)
    if received and not (len(t.received) and any(t.arrived[t.goes_to == seat])):
        raise InputError(f"seat {seat} has not picked up any cards that were passed to it")
    if received:
        named = mask_of(move for move in sketch.moves if 0 <= move < len(engine_of(sketch.game).definition.deck))
        t.received[seat] = as_word(received)
        t.hands[seat] |= as_word(received & ~named)
    worlds = completions(sketch, view, _WORLDS)
    for row in range(len(worlds)):
        loops.hide_table[engine_of(sketch.game).state](worlds[row : row + 1], seat)
    return [each for each in distinct(worlds) if not received or each["received"][0, seat] == as_word(received)]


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
    if differing & {"taken_up", "face_up"}:
        return f"the seat has seen the {definition.words.kitty}, so give it as {definition.words.kitty}"
    if "received" in differing:
        return "the seat has been passed cards, so give them as received"
    if own := [slot.field.name for slot in definition.shape.own if slot.stored in differing]:
        return f"the seat knows {' and '.join(own)}, which its cards and the moves do not settle: give that by name"
    return "the seat has been shown cards that it does not hold, which cannot be given in words; play a Table to there"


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
    received = mask_of(card_number(game, card) for card in known.received)
    views = [view for onlooker in to_act for view in _seen_from(sketch, onlooker, seat, received)]
    if not (views := [view for view in views if _agrees(game, view, facts, seat)]):
        raise InputError("no deal was found that fits the moves and all else that was given")
    if len(views) > 1:
        raise InputError(_what_is_missing(game, views))
    t = fields(visible_record(view := View(game, views[0], seat)))
    if as_word(mask_of(sketch.kitty)) & ~int(t.taken_up | t.face_up):
        raise InputError(f"only a seat that has taken it up knows the {engine_of(game).definition.words.kitty}")
    return view
