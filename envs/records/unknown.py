"""Hands in which some cards are not known.

The engine needs a whole deal, so the gaps get stand-ins that fit the play. Those are guesses: `Match` keeps
them out of everything that it presents as fact.
"""

from typing import Any, NamedTuple

import numpy as np

from trickgym.envs.core.cards import is_call
from trickgym.envs.core.state import HIDDEN, NOBODY, PUT_AWAY
from trickgym.envs.jit.bits import positions
from trickgym.envs.jit.record import Array, fields
from trickgym.envs.records.checks import RecordError, located, texts
from trickgym.envs.tables.completing import Sketch, as_seen_by, completions, first_fault, glimpses, outcomes
from trickgym.envs.tables.deals import Deal, card_name, card_numbers, deal_with, mark_unknown, write_deal
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import Table, record_of, table_of
from trickgym.envs.tables.text import FACE_DOWN, place_in_hand

UNKNOWN = FACE_DOWN
_GLIMPSES = 16


class Partial(NamedTuple):
    deal: Deal  # with all that the play shows, and UNKNOWN for the rest
    actions: list[str]
    unseen: list[int]  # for each seat, how many of the cards that it has had are not known; at least 1 if any
    found: tuple[Sketch, Array]  # with an onlooker's view of it


def has_unknown(deal: Any, actions: list[str]) -> bool:
    hands = deal.get("hands")
    places = [actions, deal.get("stock"), *(hands if isinstance(hands, list) else ())]
    return any(type(cards) is list and UNKNOWN in cards for cards in places)


def _sketch(start: Table, deal: Deal, actions: list[str]) -> Sketch:
    game = start.game
    listed = [texts(hand, "a hand") for hand in deal["hands"]] if type(deal.get("hands")) is list else []
    size = max(map(len, listed), default=0)
    if any(len(hand) != size for hand in listed) or size > len(engine_of(game).definition.deck):
        raise RecordError(f"every hand must list the same number of cards, with {UNKNOWN} for each unknown one")
    hands = card_numbers(game, *([card for card in hand if card != UNKNOWN] for hand in listed))
    stock = [None if card == UNKNOWN else card_name(game, card) for card in texts(deal.get("stock", []), "the stock")]
    first = record_of(start.copy())
    write_deal(game, first, deal_with(game, deal | ({"stock": stock} if stock else {}), hands, size))
    mark_unknown(first, stock)
    return Sketch(game, first, hands, (), [HIDDEN if a == UNKNOWN else engine_of(game).move(a) for a in actions])


def _as_shown(sketch: Sketch, t: Any, seat: int) -> tuple[list[int], list[int], int]:
    """What a seat is known to have been dealt, the moves with any that this settles, and its count of `unseen`."""
    names, moves = engine_of(sketch.game).names, list(sketch.moves)
    if len(t.pile):  # a card that it plays may have been dealt or drawn
        unknown_draws = np.sum((sketch.first["pile"][0] == HIDDEN) & (t.drawn_by == seat))
        return sorted(sketch.hands[seat]), moves, int(t.hand_size - len(sketch.hands[seat]) + unknown_draws)
    own = [at for at, move in enumerate(moves) if t.actors[at] == seat and (move < 0 or not is_call(names[move]))]
    put_down = {moves[at] for at in own} - {HIDDEN}
    arrivals = [moves[at] for at, when in enumerate(t.arrived) if when and t.goes_to[at] == seat]
    if seat == t.taker:
        arrivals += [int(t.upcard)] if t.taken_count == 1 and t.taken_up else [HIDDEN] * int(t.taken_count)
    dealt = set(sketch.hands[seat]) | (set() if HIDDEN in arrivals else put_down - set(arrivals))
    had = dealt | put_down | set(arrivals) - {HIDDEN}
    is_whole = len(dealt) == t.hand_size and len(had) == t.hand_size + len(arrivals)
    hidden = [at for at in own if moves[at] == HIDDEN]
    if is_whole and len(hidden) == len(had - put_down) == 1 and t.goes_to[hidden[0]] == PUT_AWAY:
        moves[hidden.pop()] = min(had - put_down)
    return sorted(dealt), moves, int(t.hand_size - len(dealt) or not is_whole or bool(hidden))


def _with_cards_played(sketch: Sketch) -> Sketch:
    """A revoke shows only later. Once the seats are given the cards that they play, it is met where it was made."""
    if len(views := glimpses(sketch, _GLIMPSES)) != 1:
        return sketch
    t = fields(views[0])
    sketch = sketch._replace(moves=t.history[: t.moves].tolist())
    known = [positions(cards) for cards in sketch.dealt[: t.seats]]
    placed = {int(t.upcard)}.union(*known)
    played = [[card for card in _as_shown(sketch, t, seat)[0] if card not in placed] for seat in range(t.seats)]
    hands = [(hand + more)[: t.hand_size] for hand, more in zip(known, played, strict=True)]
    return sketch._replace(hands=hands) if len(set().union(*hands)) == sum(map(len, hands)) else sketch


def trace(start: Table, deal: Deal, actions: list[str]) -> Partial:
    """Follow the play to see who held each card that is shown. `start` is the table before the hand."""
    sketch = _sketch(start, deal, actions)
    game = start.game
    views = outcomes(sketch)
    if not views:
        _, before, reason = first_fault(_with_cards_played(sketch))
        with located(place_in_hand(fields(before))):
            raise RecordError(reason)
    if len(as_seen_by(game, np.concatenate(views, dtype=views[0].dtype), NOBODY)) > 1:
        differing = "score" if any((view["points"] != views[0]["points"]).any() for view in views) else "course"
        raise RecordError(f"the {differing} of this hand depends on cards that are not known")
    t = fields(views[0])
    names = engine_of(game).names
    sketch = sketch._replace(moves=t.history[: t.moves].tolist())  # which tells twins apart
    hands, unseen = [], []
    for seat in range(game.num_seats):
        dealt, moves, missing = _as_shown(sketch, t, seat)
        sketch = sketch._replace(moves=moves)
        hands.append([names[card] for card in dealt] + [UNKNOWN] * (t.hand_size - len(dealt)))
        unseen.append(missing)
    whole = table_of(game, sketch.first).deal
    if "stock" in whole:
        whole["stock"] = [
            UNKNOWN if said == UNKNOWN else card for said, card in zip(deal["stock"], whole["stock"], strict=True)
        ]
    named = [UNKNOWN if move == HIDDEN else names[move] for move in sketch.moves]
    return Partial(whole | {"hands": hands}, named, unseen, (sketch, views[0]))


def completion(partial: Partial, seed: int) -> tuple[Deal, list[str]]:
    """A random whole deal with its actions, under a `seed_word`."""
    sketch, view = partial.found
    worlds = completions(sketch, view, 1, seed)
    table = table_of(sketch.game, worlds if len(worlds) else completions(sketch, view, 1))
    return table.deal, table.history
