"""How well a sampled deal explains the moves that the other seats have made."""

from typing import Annotated

import numpy as np

from trickgym.agents.games import generics
from trickgym.agents.networks import coarse, inference
from trickgym.envs.core import counters, rules
from trickgym.envs.core.chance import CHOOSE, fraction, word
from trickgym.envs.core.clues import CLUES, read_clues
from trickgym.envs.core.hiding import rewind
from trickgym.envs.core.players import UNIFORM, choose
from trickgym.envs.core.state import MOST_CHOICES, MOST_MOVES, PLAYING, Actions, State
from trickgym.envs.core.tricks import voids_of
from trickgym.envs.jit.bits import count, either, has, one_hot
from trickgym.envs.jit.compile import kernel
from trickgym.envs.jit.memory import stack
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
def set_up(sieve: Sieve, draws: int, early: bool) -> None:
    sieve.draws = draws
    sieve.early = early
    sieve.drawn = 0
    sieve.moves_weighed = 0
    sieve.sums[:] = sieve.squares[:] = 0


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
def weigh(t: State, seat: int, model: OpponentModel, sieve: Sieve, key: int) -> float:
    """Replay a sampled table up to where it stands, and return its weight, or 0 if the sieve drops it.

    On average the weight is the likelihood of the other seats' moves.
    Cards that another seat put away are chosen afresh by the model, since few random ones would be sensible.
    """
    if model.chooser == UNIFORM:
        return 1.0
    sieve.drawn += 1
    moves = t.moves
    weight = 1.0
    buried = 0
    spare = 0
    voided = 0
    needed = 0
    if rules.has_clues(t) and t.taker >= 0 and t.taker != seat:
        clues = stack(CLUES, 1)[0]
        read_clues(t, clues)
        buried = t.buried
        spare = (t.hands[t.taker] | t.buried) & ~(clues.keeps | rules.tokens(t))
        needed = spare & clues.keeps_one_of  # they cannot all be put away
        if not rules.may_bury_upcard(t):
            spare &= ~one_hot(t.upcard)
        for suit in range(4):
            voided |= rules.suit_cards(t, suit) & spare & -has(voids_of(t, t.taker), suit)
        # One deal comes up once for each bury that fits it.
        free = count(spare & ~voided)
        room = count(buried) - count(voided)
        too_bare = CHOOSE[free - count(needed), room - count(needed)] if 0 < count(needed) <= room else 0.0
        weight /= CHOOSE[free, room] - too_bare
    to_choose = count(buried)
    rewind(t)
    for move in range(moves):
        action = t.history[move] - rules.first_action(t)
        actions = rules.legal(t)
        if t.phase != PLAYING and has(buried, action):
            fitting = actions & (voided if count(voided & actions) == to_choose else spare)
            fitting &= ~either(count(needed & t.hands[t.seat]) == 1, needed, 0)
            action = choose(t, actions, 0, model.chooser, model.settings)
            if not has(fitting, action):
                action = choose(t, fitting, 0, model.chooser, model.settings)
                weight *= model.play_doubt / 2
            to_choose -= 1
        elif t.seat != seat and count(actions) > 1:
            weight *= _likelihood(t, actions, action, model)
            sieve.moves_weighed += 1
            if sieve.early:
                weight = _sift(sieve, move, weight, word(key, counters.SIFTED_EARLY_FROM - move))
                if weight == 0:
                    return 0.0
        rules.apply(t, action)
    return _sift(sieve, moves, weight, word(key, counters.SIFTED))
