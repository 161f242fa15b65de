"""What the agents know about a game with no code of its own here: a network's inputs, and its training hands."""

import functools
import hashlib
from typing import Any

import numpy as np

from trickgym.agents.games import baseline, calls, endgame, generics  # noqa: F401 - `endgame` implements a generic
from trickgym.agents.games.encoding import OUTPUTS, words_for
from trickgym.agents.games.profile import Profile
from trickgym.agents.games.stand_in import stand_in
from trickgym.envs.core import hints, rules, standings
from trickgym.envs.core.features import MOST_FEATURES, VERSION, write_features
from trickgym.envs.core.layout import WORD, put_bits
from trickgym.envs.core.numbering import (
    Numbering,
    by_rank,
    deck_of,
    numbered,
    numbered_ranks,
    numbering_for,
    others_by_rank,
    run_of,
    suit_at,
)
from trickgym.envs.core.state import MATCH, RUNNING, SUITS_IN_A_DECK, Actions, State
from trickgym.envs.core.tricks import seat_at, shown_out, turn_of
from trickgym.envs.core.twins import FIRST_COPIES
from trickgym.envs.jit.bits import count, either, first, has, last, nth, one_hot
from trickgym.envs.jit.compile import implements, kernel
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game, engine_of

AHEAD = "comes out ahead"
_IN_A_MATCH = 0.75
_TRAITS = 12


@kernel
def _write_traits(t: State, numbering: Numbering, traits: Array) -> None:
    """The cards of the hand that have each trait, in the features' numbering."""
    order = numbering.order
    hand = numbered(t, numbering, t.hands[turn_of(t)]) & deck_of(t)
    elsewhere = numbering.numbers & ~hand
    if rules.about(t).twins:
        hand &= FIRST_COPIES
        elsewhere = numbered_ranks(numbering, others_by_rank(t, numbering, t.seat, turn_of(t), 0)) & FIRST_COPIES
    winners = hand & numbered_ranks(numbering, by_rank(t, order, t.beats))
    traits[:] = 0
    traits[0] = winners
    traits[1] = numbered_ranks(numbering, by_rank(t, order, hints.trumps(t)))
    traits[2] = numbered_ranks(numbering, by_rank(t, order, hints.rich_cards(t)))
    for place in range(hints.slots(t).places):
        own = hand & run_of(order, place)
        others = elsewhere & run_of(order, place)
        traits[3] |= one_hot(last(own & ~winners))
        traits[4] |= either(own & winners, 1 << (first(own & winners) & 63), 0)
        traits[5] |= one_hot(last(own))
        traits[6] |= either(own, 1 << (first(own) & 63), 0)
        traits[7] |= either(count(own) == 1, own, 0)
        traits[8] |= either(others, own & -1 << (last(others) & 63), own)  # no live card of the suit is higher
        traits[9] |= either(others, own & ~(-1 << (first(others) & 63)), own)  # or lower
        traits[10] |= either(shown_out(t, suit_at(order, place)) & ~(1 << turn_of(t)), own, 0)
        traits[11] |= either(count(own) == 2, own, 0)


@implements(generics.encode, State)
def _encode(t: State, actions: Actions, features: Array, options: Array, hidden: Array) -> None:
    """The public features. A card has an output for its number, and its traits have those that the deck leaves over."""
    cards = hints.slots(t).cards
    numbering = numbering_for(t, t.seat)
    traits = stack(np.int64, _TRAITS)
    write_features(t, t.seat, numbering, features)
    _write_traits(t, numbering, traits)
    places = stack(np.int64, SUITS_IN_A_DECK)
    sizes = hints.slots(t).sizes
    further = (sizes.shared + len(t.hands) * sizes.seat + WORD - 1) // WORD
    has_further = len(features) > further
    if has_further:
        calls.encode(t, features[further:], places)
    if len(features) > further + calls.words_of_calls(t):
        sides = rules.about(t).teams or len(t.hands)
        standings.write_standings(t, sides, features[further + calls.words_of_calls(t) :])
    for choice in range(count(actions)):
        action = rules.first_action(t) + nth(actions, choice)
        if action >= cards:  # calls borrow the outputs of cards, which are never legal with them
            options[choice] = 1 << (calls.output_of(t, action - cards, places) if has_further else action - cards)
            continue
        number = first(numbered(t, numbering, 1 << action))
        options[choice] = 1 << number
        for trait in range(min(_TRAITS, OUTPUTS - cards)):
            options[choice] |= has(traits[trait], number) << cards + trait
    for place in range(1, len(t.hands) if len(hidden) else 0):
        hand = t.hands[seat_at(t.seat, place, len(t.hands))] & deck_of(t)
        put_bits(hidden, (place - 1) * cards, cards, numbered(t, numbering, hand))


@implements(generics.nearness, State)
def _nearness(t: State, expected: int, made: int) -> float:
    return 0.0


@implements(generics.events, State)
def _events(t: State, seat: int, trick_winner: int) -> int:
    sweepers = 0
    for other in range(len(t.hands)):
        sweepers |= (0 < hints.points_taken(t, other) == hints.card_points(t, t.gone)) << other
    events = (trick_winner == seat) | (rules.margin(t, seat) > 0) << 1 | (t.won[seat] == 0) << 2
    return events | has(sweepers, seat) << 3 | (sweepers & ~(1 << seat) != 0) << 4


def _hands_of(game: Game) -> baseline.Hands:
    return baseline.hands_of(game, profile_for(engine_of(game).definition))


def _spread_of(game: Game) -> float:
    """Over the baseline's hands that were not thrown in."""
    records, _, margins = _hands_of(game)
    played = margins[records["gone"] != 0]
    return float(played.std() if played.any() else margins.std()) or 1.0


def _situations(game: Game, tables: Array, random: np.random.Generator) -> None:
    """Set most training hands in the baseline's matches. Their totals are shaken, so that no two are alike."""
    records = _hands_of(game).settled
    rows = np.flatnonzero(random.random(len(tables)) < _IN_A_MATCH)
    drawn = records[random.integers(len(records), size=len(rows))]
    shape = engine_of(game).definition.shape
    sides = engine_of(game).sides
    shaken = np.rint(random.normal(0, _spread_of(game) / 2, (len(rows), sides))).astype(int)
    drawn["scores"] += np.tile(shaken, game.num_seats // sides)
    goes_on = drawn["status"] == RUNNING
    tables["episode"][rows] = MATCH
    for name in ("status", "dealer", "hands_played", "scores", *(shape.slots[name].stored for name in shape.kept)):
        tables[name][rows[goes_on]] = drawn[name][goes_on]


def _further(definition: Any) -> tuple[int, ...]:
    """The bits with the features of calls, and then with the standings too."""
    shape = definition.shape
    with_calls = words_for(definition.features.size(shape.seats)) * WORD + max(
        calls.declare(shape, definition.state), 1
    )
    with_standings = words_for(with_calls) * WORD + standings.LAYOUT.size(shape.teams or shape.seats)
    return (with_calls, with_standings) if with_standings <= MOST_FEATURES - WORD else ()


@functools.cache
def profile_for(definition: Any) -> Profile:
    layout = definition.features
    read = [(field.name, field.slot, field.coding.name) for field in (*layout.shared, *layout.by_seat)]
    version = hashlib.sha256(repr((VERSION, read, definition.deck, definition.shape.calls)).encode()).hexdigest()[:8]
    return Profile(
        heuristic=stand_in if definition.heuristic is None else definition.heuristic,
        thresholds={},
        settings=lambda game, thresholds: np.zeros(1, np.int64),
        sizes=lambda game: (game.feature_size, (game.num_seats - 1) * len(definition.deck)),
        version=version,
        most_choices=definition.most_choices,
        spread_of=_spread_of,
        situations=_situations,
        worlds=512,
        expert_doubt=0.6,
        events=(
            *("wins this trick", AHEAD, "takes no trick"),
            *(f"gets to {definition.words.sweep}", f"lets another player {definition.words.sweep}"),
        ),
        further=_further(definition),
    )
