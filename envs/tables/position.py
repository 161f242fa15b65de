"""A view from what one player knows. The hand is followed move by move, without ever choosing the hidden cards."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.core import view_loops
from trickgym.envs.core.cards import is_call
from trickgym.envs.core.state import HAND, HIDDEN, OVER, PLAYING, SEATS_IN_VOIDS
from trickgym.envs.games import HAND_TUNED
from trickgym.envs.jit.bits import mask_of
from trickgym.envs.jit.record import Array, as_bytes, copied, fields
from trickgym.envs.support.errors import InputError, listed, show, whole_number
from trickgym.envs.tables import text
from trickgym.envs.tables.deals import card_number
from trickgym.envs.tables.game import Game, GameSpec, as_game, check_seat, engine_of
from trickgym.envs.tables.table import Table, record_of
from trickgym.envs.tables.view import View, sampled_records, visible_record

# Deals to try another seat's call in. One that names a card can need a hand that is dealt once in some hundreds.
_WORLDS = 64
_WORLDS_FOR_A_NAMED_CARD = 16_384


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


def _first_view(game: Game, known: Knowledge, hand: list[int], upcard: list[int], counts: Mapping[str, int]) -> Array:
    engine = engine_of(game)
    size = len(hand)
    sizes = engine.definition.hand_sizes(fields(engine.blank))
    if size not in sizes:
        due = sizes[0] if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
        raise InputError(f"hand has {size} cards; give all {due} that were dealt, even those since played")
    spare = [card for card in engine.cards if engine.number(card) not in hand + upcard]
    hands = [spare[size * other :][:size] for other in range(game.num_seats - 1)]
    hands.insert(known.seat, [game.actions[card] for card in hand])
    deal: dict[str, Any] = {"dealer": known.dealer, "hands": hands}
    if upcard:
        deal["upcard"] = game.actions[upcard[0]]
    record = record_of(Table(game, deal=deal, scores=known.scores))
    limit = 0 if record["episode"][0] == HAND else engine.definition.most_hands(fields(record)) - 1
    for name, count in {"hands_played": known.hands_played, **counts}.items():
        is_counted = name in ("hands_played", *engine.definition.carried_over)
        if whole_number(name, count, 0, limit if is_counted else 0):
            record[name] = count
    return visible_record(View(game, record, known.seat))


def _tried(game: Game, records: Array, action: int, seat: int) -> list[Array]:
    """The different views that follow a move, at those of these tables where it is legal."""
    engine = engine_of(game)
    made = np.zeros(len(records), np.bool_)
    view_loops.try_move[engine.state](records, action, (1 << len(engine.definition.deck)) - 1, seat, made)
    after = {row.tobytes(): number for number, row in zip(np.flatnonzero(made), as_bytes(records)[made], strict=True)}
    return [copied(records[number : number + 1]) for number in after.values()]


def _own_move(game: Game, record: Array, action: int, kitty: int) -> list[Array]:
    t = fields(after := copied(record))
    seat = int(record["seat"][0])
    if action == HIDDEN:
        raise InputError("this is the seat's own move, so give it by name")
    t.undealt = kitty
    views = _tried(game, after, action, seat)
    if not views:
        raise InputError(text.why_illegal(game, record, action))
    if t.taker == seat and t.taken_up == 0 and (words := engine_of(game).definition.kitty):
        raise InputError(f"a {words.taker} knows the {words.name}, so give it as {words.name}")
    return views


def _others_card(game: Game, record: Array, action: int, seat: int) -> list[Array]:
    t = fields(after := copied(record))
    name = game.actions[action]
    player = int(t.seat)
    upcard = 1 << int(t.upcard) if t.upcard >= 0 else 0
    if player == t.taker:
        upcard &= ~t.taken_up
    seen = t.hands[seat] | t.buried | t.gone | upcard
    if is_call(name) and not t.hands[player] >> action & 1:  # a token is held in plain sight
        raise InputError(f"seat {player} must play a card")
    if not is_call(name) and (seen >> action & 1 or name not in engine_of(game).cards):
        raise InputError(f"seat {player} cannot hold {name}: that card is somewhere else")
    t.hands[player] |= 1 << action
    views = _tried(game, after, action, seat)
    if not views:
        raise InputError(text.broken_rule(game, record, action))
    return views


def _check_follows(game: Game, record: Array, action: int) -> None:
    """Refuse a card of a suit that its player has failed to follow."""
    t = fields(record)
    engine = engine_of(game)
    suit = view_loops.suit_of_card[engine.state](record, action)
    if t.voids >> (suit * SEATS_IN_VOIDS + int(t.seat)) & 1:
        raise InputError(f"seat {t.seat} did not follow {engine.definition.suits[suit]} earlier, which was a revoke")


def _after(game: Game, record: Array, action: int, seat: int, kitty: int) -> list[Array]:
    """What follows a call can depend on the caller's cards, which leaves several views. Later moves tell them apart."""
    t = fields(record)
    if t.phase == OVER:
        raise InputError("the hand is already over")
    if t.seat == seat:
        return _own_move(game, record, action, kitty)
    if t.phase == PLAYING:
        if action == HIDDEN:
            raise InputError("a card in a trick is seen by all, so give it by name")
        views = _others_card(game, record, action, seat)
        _check_follows(game, record, action)
        return views
    if action != HIDDEN and not is_call(game.actions[action]):
        raise InputError(f"seat {t.seat} is not playing to a trick; a card that it puts away is {text.FACE_DOWN}")
    worlds = _WORLDS_FOR_A_NAMED_CARD if action != HIDDEN and "_" in game.actions[action] else _WORLDS
    views = _tried(game, sampled_records(View(game, record, seat), worlds), action, seat)
    if not views:
        raise InputError(f"seat {t.seat} cannot make that move now")
    return views


def _replay(game: Game, record: Array, seat: int) -> None:
    """Refuse a position that no deal leads to. Any one that fits the clues breaks a rule if all do."""
    if not view_loops.is_possible[engine_of(game).state](record, seat):
        raise InputError("the hidden cards cannot lie so that every seat has followed suit and kept the rules")
    sample = View(game, record, seat).sample()
    table = Table(game, deal=sample.deal)
    for action in sample.history:
        if action not in table.legal_actions():
            raise InputError(f"seat {table.seat} cannot have made the move {action}, whatever it held")
        table.play(action)


def _sorted_facts(
    known: Knowledge, in_order: Sequence[int], by_name: Mapping[str, Any]
) -> tuple[str, Sequence[str], dict[str, int]]:
    """The caller's word for the kitty, its cards, and the counts. Any game's words do, so one call serves them all."""
    counted = [name for definition in HAND_TUNED.values() for name in definition.carried_over]
    words = [definition.kitty.name for definition in HAND_TUNED.values() if definition.kitty]
    if len(in_order) > len(counted):
        raise InputError(f"after hands_played, View.of takes only {', '.join(counted)}")
    counts = dict(zip(counted, in_order, strict=False))
    kitties = {"kitty": known.kitty}
    for name, value in by_name.items():
        if name in words:
            kitties[name] = value
        elif name in counted and name not in counts:
            counts[name] = value
        else:
            raise InputError(f"View.of was given {show(name)}; a game's own facts are {', '.join(words + counted)}")
    given = [(word, cards) for word, cards in kitties.items() if cards is not None]
    if len(given) > 1:
        raise InputError(f"give {given[0][0]} or {given[1][0]}, not both")
    word, cards = given[0] if given else ("kitty", ())
    return word, cards, counts


def _followed(game: Game, record: Array, known: Knowledge, kitty: int) -> list[Array]:
    """The views that the history can lead to."""
    records = [record]
    for number, move in enumerate(listed("history", known.history), 1):
        following = []
        refusals = []
        for before in records:
            try:
                is_hidden = isinstance(move, str) and move.strip() == text.FACE_DOWN
                action = HIDDEN if is_hidden else engine_of(game).number(move)
                following += _after(game, before, action, known.seat, kitty)
            except InputError as error:
                refusals.append(error)
        if not following:
            raise InputError(f"move {number} of the history: {refusals[0]}")
        records = following
    return records


def view_of(game: GameSpec, known: Knowledge, counts: Sequence[int], facts: Mapping[str, Any]) -> View:
    game = as_game(game)
    engine = engine_of(game)
    if not engine.definition.is_hand_tuned:
        raise InputError(
            f"a position of {game.name} cannot be given in words, as those of {', '.join(HAND_TUNED)} can; "
            "play a Table to it from a deal, and take its view"
        )
    words = engine.definition.kitty
    seat = check_seat(game, known.seat)
    known = known._replace(seat=seat)
    word, kitty_names, named_counts = _sorted_facts(known, counts, facts)
    if engine.definition.turns_up != (known.upcard is not None):
        raise InputError(f"{game.name} {'needs its' if known.upcard is None else 'has no'} upcard")
    hand = [card_number(game, card) for card in listed("hand", known.hand)]
    upcard = [] if known.upcard is None else [card_number(game, known.upcard)]
    kitty = [card_number(game, card) for card in listed(word, kitty_names)]
    if len(hand) > len(engine.cards):
        raise InputError(f"hand has {len(hand):,} cards, which is more than the deck")
    cards = hand + upcard + kitty
    for card in cards:
        if cards.count(card) > 1:
            raise InputError(f"{game.actions[card]} is given twice")
    first = _first_view(game, known, hand, upcard, named_counts)
    size = len(engine.cards) - game.num_seats * len(hand) if words else 0
    if len(kitty) not in (0, size):
        raise InputError(f"the {words.name if words else word} of {game.name} has {size} cards, not {len(kitty)}")

    records = _followed(game, first, known, mask_of(kitty))
    to_act = [record for record in records if record["seat"][0] == seat and record["phase"][0] != OVER]
    if not to_act:
        t = fields(records[0])
        raise InputError(
            "the hand is over" if t.phase == OVER else f"it is seat {t.seat}'s turn, and not seat {seat}'s"
        )
    if words and kitty and to_act[0]["taker"][0] != seat:
        raise InputError(f"only a seat that has {words.having_taken} knows the {words.name}")
    _replay(game, to_act[0], seat)
    return View(game, to_act[0], seat)
