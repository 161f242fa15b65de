"""What the agents know about a game with no code of its own here: our network's inputs, and a stand-in heuristic."""

import functools
import hashlib
from typing import Any, cast

import numpy as np

from trickgym.agents.games import generics
from trickgym.agents.games.encoding import OUTPUTS
from trickgym.agents.games.profile import Profile
from trickgym.envs.core import hints, rules
from trickgym.envs.core.chance import word
from trickgym.envs.core.episode import deal_next, settle
from trickgym.envs.core.features import VERSION, write_features
from trickgym.envs.core.hiding import hide
from trickgym.envs.core.layout import put_bits
from trickgym.envs.core.numbering import (
    Numbering,
    by_rank,
    deck_of,
    numbered,
    numbered_ranks,
    numbering_for,
    run_of,
    suit_at,
)
from trickgym.envs.core.players import play_at_random, play_on
from trickgym.envs.core.sampling import prepare, redeal, sampler_for
from trickgym.envs.core.state import MOST_CHOICES, RUNNING, Actions
from trickgym.envs.core.tricks import seat_at, shown_out
from trickgym.envs.jit.bits import count, either, first, has, last, nth, one_hot
from trickgym.envs.jit.compile import Callback, Entry, implements, kernel
from trickgym.envs.jit.memory import copy_of, stack
from trickgym.envs.jit.record import Array
from trickgym.envs.kit.exchanges import OpenState
from trickgym.envs.tables.game import Game, engine_of

STAND_IN_WORLDS = 16
_MATCHES = 16
_HANDS_OF_A_MATCH = 6
_TRAITS = 12


@kernel
def _write_traits(t: OpenState, numbering: Numbering, traits: Array) -> None:
    """The cards of the hand that have each trait, in the features' numbering."""
    order = numbering.order
    hand = numbered(t, numbering, t.hands[t.seat]) & deck_of(t)
    winners = hand & numbered_ranks(numbering, by_rank(t, order, t.beats))
    traits[:] = 0
    traits[0] = winners
    traits[1] = numbered_ranks(numbering, by_rank(t, order, hints.trumps(t)))
    traits[2] = numbered_ranks(numbering, by_rank(t, order, hints.rich_cards(t)))
    for place in range(hints.slots(t).places):
        own = hand & run_of(order, place)
        others = numbering.numbers & run_of(order, place) & ~hand
        traits[3] |= one_hot(last(own & ~winners))
        traits[4] |= either(own & winners, 1 << (first(own & winners) & 63), 0)
        traits[5] |= one_hot(last(own))
        traits[6] |= either(own, 1 << (first(own) & 63), 0)
        traits[7] |= either(count(own) == 1, own, 0)
        traits[8] |= either(others, own & -1 << (last(others) & 63), own)  # no live card of the suit is higher
        traits[9] |= either(others, own & ~(-1 << (first(others) & 63)), own)  # or lower
        traits[10] |= either(shown_out(t, suit_at(order, place)) & ~(1 << t.seat), own, 0)
        traits[11] |= either(count(own) == 2, own, 0)


@implements(generics.encode, OpenState)
def _encode(t: OpenState, actions: Actions, features: Array, options: Array, peek: Array) -> None:
    """The public features. A card has an output for its number, and its traits have those that the deck leaves over."""
    cards = hints.slots(t).cards
    numbering = numbering_for(t, t.seat)
    traits = stack(np.int64, _TRAITS)
    write_features(t, t.seat, numbering, features)
    _write_traits(t, numbering, traits)
    for choice in range(count(actions)):
        action = rules.first_action(t) + nth(actions, choice)
        if action >= cards:  # calls borrow the outputs of cards, which are never legal with them
            options[choice] = 1 << (action - cards)
            continue
        number = first(numbered(t, numbering, 1 << action))
        options[choice] = 1 << number
        for trait in range(min(_TRAITS, OUTPUTS - cards)):
            options[choice] |= has(traits[trait], number) << cards + trait
    for place in range(1, len(t.hands) if len(peek) else 0):
        hand = t.hands[seat_at(t.seat, place, len(t.hands))] & deck_of(t)
        put_bits(peek, (place - 1) * cards, cards, numbered(t, numbering, hand))


@implements(generics.utility, OpenState)
def _utility(t: OpenState, seat: int) -> float:
    return rules.margin(t, seat)


@implements(generics.nearness, OpenState)
def _nearness(t: OpenState, expected: int, made: int) -> float:
    return 0.0


@implements(generics.events, OpenState)
def _events(t: OpenState, seat: int, trick_winner: int) -> int:
    return (trick_winner == seat) | (rules.margin(t, seat) > 0) << 1


@Callback
def stand_in(t: OpenState, actions: Actions, noise: int, settings: int) -> int:
    """Try each action in a few deals that fit the view, with random play to the end. The view is its only seed."""
    seat = t.seat
    view = copy_of(t)
    hide(view, seat)
    sampler = stack(sampler_for(t), 1)[0]
    prepare(sampler, view, seat)
    key = word(word(view.hands[seat], view.gone), view.moves)
    totals = stack(np.float64, MOST_CHOICES)
    totals[:] = 0
    for number in range(STAND_IN_WORLDS):
        world = copy_of(view)
        redeal(sampler, world, seat, word(key, number))
        world.luck = word(key, -1 - number)
        for choice in range(count(actions)):
            ending = copy_of(world)
            rules.apply(ending, nth(actions, choice))
            play_at_random(ending)
            totals[choice] += rules.margin(ending, seat)
    best = 0
    for choice in range(count(actions)):
        best = choice if totals[choice] > totals[best] else best
    return nth(actions, best)


@functools.lru_cache(maxsize=256)
def _hands_of(game: Game) -> tuple[Array, Array]:
    """The first few hands of some matches of the stand-in's: the record after each, and its margins."""
    engine = engine_of(game)
    tables = engine.new_tables(_MATCHES, 0)
    lineup = np.tile([stand_in[engine.state], 0], (game.num_seats, 1))
    records = np.empty((_HANDS_OF_A_MATCH, _MATCHES), tables.dtype)
    margins = np.zeros((_HANDS_OF_A_MATCH, _MATCHES, game.num_seats), np.float32)
    for hand in range(_HANDS_OF_A_MATCH):
        _play_a_hand[engine.state](tables, lineup, margins[hand])
        records[hand] = tables
    return records.ravel(), margins


@Entry
def _play_a_hand(tables: Array, lineup: Array, margins: Array) -> None:
    for i in range(len(tables)):
        deal_next(tables[i])
        play_on(tables[i], lineup)
        settle(tables[i], margins[i])


def _spread_of(game: Game) -> float:
    """Under the stand-in's play. Random bids would make it several times too wide."""
    return float(_hands_of(game.replace(episode="match", reward="margin"))[1].std()) or 1.0


def _situations(game: Game, tables: Array, random: np.random.Generator) -> None:
    """Set half of the training hands in a match, so that they meet the fields which are kept from hand to hand."""
    records = _hands_of(game.replace(episode="match", reward="margin"))[0]
    records = records[records["status"] == RUNNING]
    if len(records):
        shape = cast(Any, engine_of(game).definition).shape
        kept = [shape.slots[name].stored for name in shape.kept]
        rows = np.flatnonzero(random.random(len(tables)) < 0.5)
        drawn = records[random.integers(len(records), size=len(rows))]
        for name in ("episode", "status", "dealer", "hands_played", "scores", *kept):
            tables[name][rows] = drawn[name]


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
        versions={definition.state: version},
        most_choices=definition.most_choices,
        spread_of=_spread_of,
        situations=_situations,
        worlds=512,
        expert_doubt=0.6,
        events=("wins this trick", "comes out ahead"),
        stand_in=stand_in,
        weighs_the_match=False,
    )
