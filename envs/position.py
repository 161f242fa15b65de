"""A view from what one player knows. The hand is followed move by move, without ever choosing the hidden cards."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trickgym.envs import text, view
from trickgym.envs.core import view_loops
from trickgym.envs.core.cards import is_call
from trickgym.envs.core.state import HAND, HIDDEN, OVER, PLAYING, SEATS_IN_VOIDS
from trickgym.envs.deals import card_number
from trickgym.envs.errors import InputError, listed, whole_number
from trickgym.envs.game import Game, as_game, check_seat, engine_of
from trickgym.envs.jit.bits import mask_of
from trickgym.envs.jit.record import Array, as_bytes, copied, fields
from trickgym.envs.table import Table, record_of
from trickgym.envs.view import View, sampled_records, visible_record

# Deals to try another seat's call in. One that names a card can need a hand that is dealt once in some hundreds.
_WORLDS, _WORLDS_FOR_A_NAMED_CARD = 64, 16_384


def _first_view(
    game: Game, seat: int, dealer: int, hand: list[int], upcard: list[int], scores: Any, counts: dict[str, int]
) -> Array:
    engine, size = engine_of(game), len(hand)
    sizes = engine.definition.hand_sizes(fields(engine.blank))
    if size not in sizes:
        due = sizes[0] if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
        raise InputError(f"hand has {size} cards; give all {due} that were dealt, even those since played")
    spare = [card for card in engine.cards if engine.number(card) not in hand + upcard]
    hands = [spare[size * other :][:size] for other in range(game.num_seats - 1)]
    hands.insert(seat, [game.actions[card] for card in hand])
    deal = {"dealer": dealer, "hands": hands} | ({"upcard": game.actions[upcard[0]]} if upcard else {})
    record = record_of(Table(game, deal=deal, scores=scores))
    for name, count in counts.items():
        limit = engine.definition.most_hands(fields(record)) - 1 if record["episode"][0] != HAND else 0
        if whole_number(name, count, 0, limit if name in (record.dtype.names or ()) else 0):
            record[name] = count
    return visible_record(View(game, record, seat))


def _tried(game: Game, records: Array, action: int, seat: int) -> list[Array]:
    """The different views that follow a move, at those of these tables where it is legal."""
    engine, made = engine_of(game), np.zeros(len(records), np.bool_)
    view_loops.try_move[engine.state](records, action, (1 << len(engine.definition.deck)) - 1, seat, made)
    after = {row.tobytes(): number for number, row in zip(np.flatnonzero(made), as_bytes(records)[made], strict=True)}
    return [copied(records[number : number + 1]) for number in after.values()]


def _own_move(game: Game, record: Array, action: int, blind: int) -> list[Array]:
    t, seat = fields(after := copied(record)), int(record["seat"][0])
    if action == HIDDEN:
        raise InputError("this is the seat's own move, so give it by name")
    t.undealt = blind
    views = _tried(game, after, action, seat)
    if not views:
        raise InputError(text.why_illegal(game, record, action))
    if t.taker == seat and t.taken_up == 0:
        raise InputError("a picker knows the blind, so give it as blind")
    return views


def _others_card(game: Game, record: Array, action: int, seat: int) -> list[Array]:
    t, name = fields(after := copied(record)), game.actions[action]
    player, upcard = int(t.seat), 1 << int(t.upcard) if t.upcard >= 0 else 0
    seen = t.hands[seat] | t.buried | t.gone | upcard & ~(t.taken_up * (player == t.taker))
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
    t, engine = fields(record), engine_of(game)
    suit = view_loops.suit_of_card[engine.state](record, action)
    if t.voids >> (suit * SEATS_IN_VOIDS + int(t.seat)) & 1:
        raise InputError(f"seat {t.seat} did not follow {engine.definition.suits[suit]} earlier, which was a revoke")


def _after(game: Game, record: Array, action: int, seat: int, blind: int) -> list[Array]:
    """A call can leave more than one view, such as an ace called under or not. Later moves tell them apart."""
    t = fields(record)
    if t.phase == OVER:
        raise InputError("the hand is already over")
    if t.seat == seat:
        return _own_move(game, record, action, blind)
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


def view_of(
    game: Game | str,
    seat: int,
    dealer: int,
    hand: Sequence[str],
    upcard: str | None,
    history: Sequence[str],
    scores: Sequence[int] | None,
    blind: Sequence[str] | None,
    counts: dict[str, int],
) -> View:
    game = as_game(game)
    engine, seat = engine_of(game), check_seat(game, seat)
    if engine.definition.turns_up != (upcard is not None):
        raise InputError(f"{game.name} {'needs its' if upcard is None else 'has no'} upcard")
    own, up, picked = (
        [card_number(game, card) for card in listed(name, cards)]
        for name, cards in (
            ("hand", hand),
            ("upcard", [upcard] * (upcard is not None)),
            ("blind", () if blind is None else blind),
        )
    )
    if len(own) > len(engine.cards):
        raise InputError(f"hand has {len(own):,} cards, which is more than the deck")
    for card in own + up + picked:
        if (own + up + picked).count(card) > 1:
            raise InputError(f"{game.actions[card]} is given twice")
    records = [_first_view(game, seat, dealer, own, up, scores, counts)]
    left_over = 0 if up else len(engine.cards) - game.num_seats * len(own)
    if len(picked) not in (0, left_over):
        raise InputError(f"the blind of {game.name} has {left_over} cards, not {len(picked)}")

    for number, move in enumerate(listed("history", history), 1):
        following, refusals = [], []
        for record in records:
            try:
                action = HIDDEN if isinstance(move, str) and move.strip() == text.FACE_DOWN else engine.number(move)
                following += _after(game, record, action, seat, mask_of(picked))
            except InputError as error:
                refusals.append(error)
        if not following:
            raise InputError(f"move {number} of the history: {refusals[0]}")
        records = following
    to_act = [record for record in records if record["seat"][0] == seat and record["phase"][0] != OVER]
    if not to_act:
        t = fields(records[0])
        raise InputError(
            "the hand is over" if t.phase == OVER else f"it is seat {t.seat}'s turn, and not seat {seat}'s"
        )
    if picked and to_act[0]["taker"][0] != seat:
        raise InputError("only a seat that has picked knows the blind")
    _replay(game, to_act[0], seat)
    return View(game, to_act[0], seat)


view.Makers.position = view_of
