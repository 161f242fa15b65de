"""How well a sampled deal explains the moves that the other seats have made."""

import numpy as np

from trickgym.agents import knowledge, network
from trickgym.agents.knowledge import MOST_CHOICES
from trickgym.envs.core import rules
from trickgym.envs.core.bits import count, has
from trickgym.envs.core.compile import kernel
from trickgym.envs.core.memory import stack
from trickgym.envs.core.players import UNIFORM, choose
from trickgym.envs.core.sampling import CHOOSE
from trickgym.envs.core.sight import rewind
from trickgym.envs.core.state import PLAYING, Actions, Real, Record, State, Word
from trickgym.envs.core.tricks import voids_of

# The chance that a seat ignores the model and moves at random. Opponents are not assumed to be like us.
DOUBTS = {"call_doubt": 0.1, "play_doubt": 0.5}
_TEMPERATURE = 1.5  # softens a network, for the same reason


class Model(Record):
    """The player that the other seats are expected to resemble."""

    chooser: Word
    settings: Word
    network: Word  # its address if it is one, and then its probabilities are used; else 0
    call_doubt: Real
    play_doubt: Real


@kernel
def _likelihood(t: State, actions: Actions, action: int, model: Model) -> float:
    if model.network:
        probabilities = stack(np.float32, MOST_CHOICES)
        network.score_actions(t, actions, model.network, probabilities)
        network.softmax(probabilities, count(actions), _TEMPERATURE)
        fit: float = probabilities[count(actions & ((1 << action) - 1))]
    else:
        expected = choose(t, actions, 0, model.chooser, model.settings)
        fit = 1.0 if expected == action else 0.0
        if t.phase != PLAYING and count(actions) > 2:
            fit = max(fit, knowledge.nearness(t, expected, action))
    doubt = model.play_doubt if t.phase == PLAYING else model.call_doubt
    return (1 - doubt) * fit + doubt / count(actions)


@kernel
def weigh(t: State, seat: int, model: Model) -> float:
    """Replay a sampled table up to where it stands, and return the likelihood of the other seats' moves.

    Cards that another seat put away are chosen afresh by the model, since few random ones would be sensible.
    """
    if model.chooser == UNIFORM:
        return 1.0
    moves, weight, buried, spare, voided = t.moves, 1.0, 0, 0, 0
    if t.taker >= 0 and t.taker != seat:
        buried, spare = t.buried, t.hands[t.taker] | t.buried
        for suit in range(4):
            voided |= rules.suit_cards(t, suit) & spare & -has(voids_of(t, t.taker), suit)
        # One deal comes up once for each bury that fits it.
        weight /= CHOOSE[count(spare & ~voided), count(buried) - count(voided)]
    to_choose = count(buried)
    rewind(t)
    for move in range(moves):
        action, actions = t.history[move], rules.legal(t)
        if t.phase != PLAYING and has(buried, action):
            fitting = actions & (voided if count(voided & actions) == to_choose else spare)
            action = choose(t, actions, 0, model.chooser, model.settings)
            if not has(fitting, action):
                action = choose(t, fitting, 0, model.chooser, model.settings)
                weight *= model.play_doubt / 2
            to_choose -= 1
        elif t.seat != seat and count(actions) > 1:
            weight *= _likelihood(t, actions, action, model)
        rules.apply(t, action)
    return weight
