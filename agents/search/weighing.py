"""How well a sampled deal explains the moves that the other seats have made."""

from typing import Annotated

import numpy as np

from trickgym.agents.games import generics
from trickgym.agents.networks import coarse, inference
from trickgym.envs.core import counters, rules, twins
from trickgym.envs.core.chance import CHOOSE, fraction, word
from trickgym.envs.core.hiding import calls_made, is_secret, looks_like, place_of, rewind
from trickgym.envs.core.players import UNIFORM, choose
from trickgym.envs.core.sampling import Sampler
from trickgym.envs.core.state import MOST_CHOICES, MOST_MOVES, NO_CARD, NOBODY, PLAYING, Actions, Cards, State
from trickgym.envs.core.tricks import choice_for
from trickgym.envs.jit.bits import count, has
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.memory import copy_of, stack
from trickgym.envs.jit.record import Array, Real, Record, Word

# Opponents are not assumed to be like us.
DOUBTS = {"call_doubt": 0.1, "play_doubt": 0.5, "temperature": 1.5}


class OpponentModel(Record):
    """The player that the other seats are expected to resemble."""

    chooser: Word
    settings: Word
    network: Word  # its address, as `coarse` packs it, if it is one, and then its probabilities are used; else 0
    call_doubt: Real  # the chance that a seat ignores the model and calls at random
    play_doubt: Real
    temperature: Real  # softens a network


class Sieve(Record):
    """Drops most light deals, and makes the rest count for them, which biases nothing."""

    draws: Word  # it keeps about one deal in this many, at least
    early: Word  # whether it sifts after every move weighed, so that a bad deal costs little, or only at the end
    drawn: Word
    moves_weighed: Word
    sums: Annotated[Array, np.float64, MOST_MOVES + 1]  # of the weights that came to each move, and to the end
    squares: Annotated[Array, np.float64, MOST_MOVES + 1]


SIEVE = Sieve.dtype


@kernel
def set_up(sieve: Sieve, moves: int, draws: int, early: bool) -> None:
    sieve.draws = draws
    sieve.early = early
    sieve.drawn = 0
    sieve.moves_weighed = 0
    sieve.sums[: moves + 1] = sieve.squares[: moves + 1] = 0


@kernel
def _sift(sieve: Sieve, move: int, weight: float, noise: int) -> float:
    sieve.sums[move] += weight
    sieve.squares[move] += weight * weight
    typical: float = min(sieve.squares[move] / sieve.sums[move], sieve.sums[move] * sieve.draws / sieve.drawn)
    return 0.0 if weight < typical * fraction(noise) else max(weight, typical)


@kernel
def _likelihood(t: State, actions: Actions, action: int, model: OpponentModel) -> float:
    if model.network:
        probabilities = stack(np.float32, MOST_CHOICES)
        coarse.score_actions(t, actions, model.network, probabilities)
        inference.softmax(probabilities, count(actions), model.temperature)
        fit: float = probabilities[count(actions & ((1 << action) - 1))]
    else:
        expected = choose(t, actions, 0, model.chooser, model.settings)
        fit = 1.0 if expected == action else 0.0
        if t.phase != PLAYING and count(actions) > 2:
            fit = max(fit, generics.nearness(t, expected, action))
    doubt = model.play_doubt if t.phase == PLAYING else model.call_doubt
    return (1 - doubt) * fit + doubt / count(actions)


@kernel
def _may_end_in(s: Sampler, world: State, seat: int, place: int) -> Cards:
    """The cards that a seat's view lets a place have had once the play began."""
    if place == seat:
        return world.hands[seat] | world.played[seat]
    cards: Cards = s.sure[place] | s.allowed[place] & s.loose
    return cards | (world.played[place] if place < len(world.hands) else 0)


@kernel
def _choose_afresh(
    s: Sampler, t: State, world: State, seat: int, model: OpponentModel, noise: int
) -> tuple[int, float]:
    """The model's own card for a hidden move, of those that fit the view, and the factor that this brings.

    A deal is drawn once for each way to make a seat's hidden moves, so the first of them divides by that number.
    Gives no card where the view is not so simple as to show those ways.
    """
    left = made = sampled = 0
    for move in range(calls_made(world)):
        if world.goes_to[move] != NOBODY and world.actors[move] == t.seat:
            made += move < t.moves
            left += move >= t.moves
            sampled |= (move >= t.moves) << world.history[move]
    hand = t.hands[t.seat] & ~rules.tokens(t)
    must = hand & ~_may_end_in(s, world, seat, t.seat)
    may = hand & _may_end_in(s, world, seat, place_of(world, t.moves))
    if made == 0 and (must & ~sampled or sampled & ~may):
        return NO_CARD, 1.0
    actions = rules.legal(t)
    fitting = actions & (must if count(must) >= left else may)
    if fitting == 0:
        return NO_CARD, 1.0
    factor = 1.0 if made else 1 / CHOOSE[count(may & ~must), left - count(must)]
    card = choose(t, actions, 0, model.chooser, model.settings)
    if has(fitting, card):
        return card, factor
    return choose(t, fitting, noise, model.chooser, model.settings), factor * model.play_doubt / 2


@kernel
def weigh(s: Sampler, t: State, view: State, model: OpponentModel, sieve: Sieve, key: int) -> float:
    """Replay a sample of a view up to where it stands, and return its weight, or 0 if it is dropped.

    On average the weight is the likelihood of the other seats' moves.
    Cards that another seat put away or passed are chosen afresh by the model, since few random ones would be sensible.
    """
    if model.chooser == UNIFORM:
        return 1.0
    sieve.drawn += 1
    seat = view.seat
    world = copy_of(t)
    weight = 1.0
    has_changed = False
    rewind(t)
    for move in range(world.moves):
        action = world.history[move] - rules.first_action(t)
        actions = rules.legal(t)
        card, factor = NO_CARD, 1.0
        if t.phase > PLAYING and move < len(t.goes_to) and is_secret(world, move, seat) and not rules.about(t).twins:
            card, factor = _choose_afresh(s, t, world, seat, model, word(key, counters.SIFTED_EARLY_FROM - move))
        if card != NO_CARD:
            has_changed |= card != action
            action = card
            weight *= factor
            sieve.moves_weighed += 1
        elif has_changed and not (0 <= action < MOST_CHOICES and has(actions, action)):
            return 0.0
        elif t.seat != seat and count(actions) > 1:
            weight *= _likelihood(t, actions, choice_for(t, twins.action_of_move(t, world.history[move])), model)
            sieve.moves_weighed += 1
            if sieve.early:
                weight = _sift(sieve, move, weight, word(key, counters.SIFTED_EARLY_FROM - move))
                if weight == 0:
                    return 0.0
        rules.apply(t, action)
    if has_changed and s.replays and not looks_like(t, view, seat):
        return 0.0
    return _sift(sieve, world.moves, weight, word(key, counters.SIFTED))
