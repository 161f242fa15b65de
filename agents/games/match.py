"""What a hand is worth to a match, in any game.

A side's *worth* is its total, plus what its kept fields add. Its chance of the match is a softmax of the worths, which
is the sharper the nearer the rules say that the end is. `match_fitting` learns the weights of both from hands played.

A model is one array of float32. Totals and worths are in *spreads*, which are standard deviations of a hand's margin.
"""

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.episode import deal, settle
from trickgym.envs.core.state import HAND, KEPT_LEVELS, RUNNING, SEATS_IN_VOIDS, State
from trickgym.envs.jit.bits import square_root
from trickgym.envs.jit.compile import kernel, routine
from trickgym.envs.jit.memory import copy_of, stack
from trickgym.envs.jit.record import Array

# A model's entries. UNIT is the margin of a hand that gains a spread on every other side.
SPREAD, UNIT, SIDES, NEARNESS = range(4)
ENDINGS = 3  # by a gain, by a loss, and by the number of hands; each has a weight, from NEARNESS on
KEPT = NEARNESS + ENDINGS  # from here on, the worth of each level of each kept field
FOR_THE_MARGIN = np.zeros(KEPT, np.float32)  # a model that ignores the match

_FURTHEST = 32  # spreads or hands; an end that is further off is taken to be this far
_HALVINGS = 9
_LEAST_DOUBT = 0.1  # a chance times its complement. Below it the match is nearly settled, and the margin counts too.
WIDEST = 50.0  # logits, past which nothing changes


@kernel
def exp(x: float) -> float:
    """A GPU's code has no `math.exp`. This is a short series for the 1,024th root, squared ten times."""
    x /= 1024
    power = 1 + x * (1 + x / 2 * (1 + x / 3 * (1 + x / 4 * (1 + x / 5))))
    for _ in range(10):
        power *= power
    return power


@kernel
def model_size(t: State) -> int:
    return KEPT + rules.kept_fields(t) * KEPT_LEVELS


@kernel
def _spreads_to_the_end(t: State, probe: State, sign: int, model: Array) -> float:
    """How much the leader would have to gain, or with a `sign` of -1 how much the last side would have to lose."""
    sides = int(model[SIDES])
    side = 0
    for other in range(sides):
        side = other if sign * t.scores[other] > sign * t.scores[side] else side
    enough = step = float(_FURTHEST)
    tried = enough
    for halving in range(_HALVINGS + 1):
        for seat in range(t.seats):
            probe.scores[seat] = t.scores[seat] + (int(sign * tried * model[SPREAD]) if seat % sides == side else 0)
        if rules.match_status(probe) != RUNNING:
            enough = tried
        elif halving == 0:
            break
        step /= 2
        tried = enough - step
    return enough


@routine
def write_nearness(t: State, probe: State, model: Array, nearness: Array) -> None:
    """For each of the ENDINGS, about 1 over the hands until it comes. `probe` is from `make_probe`."""
    probe.hands_played = max(t.hands_played, 1)
    for ending in range(2):
        nearness[ending] = 1 / (1 + _spreads_to_the_end(t, probe, 1 - 2 * ending, model))
    for seat in range(t.seats):
        probe.scores[seat] = t.scores[seat]
    hands = 1
    probe.hands_played = t.hands_played + 1
    while hands < _FURTHEST and rules.match_status(probe) == RUNNING:  # the rules are never asked past the last hand
        hands += 1
        probe.hands_played += 1
    nearness[2] = 1 / hands


@kernel
def make_probe(t: State) -> None:
    """Deal afresh, so that how near the end was before a hand owes nothing to how that hand went."""
    deal(t, 0)


@kernel
def add_to_the_scores(t: State) -> None:
    settle(t, stack(np.float32, SEATS_IN_VOIDS))


@routine
def _standing(t: State, probe: State, at_the_deal: int, seat: int, model: Array) -> tuple[float, float, float]:
    """A seat's chance of the match, its lead in worth over the mean of the other sides, and the logits in a spread."""
    sides = int(model[SIDES])
    worth = stack(np.float32, SEATS_IN_VOIDS)
    for side in range(sides):
        worth[side] = t.scores[side] / model[SPREAD]
        for field in range(rules.kept_fields(t)):
            worth[side] += model[KEPT + field * KEPT_LEVELS + rules.kept_level(t, field, side, at_the_deal)]
    sharpness = WIDEST * model[SPREAD]  # once the match is over, one point decides it
    if t.status == RUNNING:
        nearness = stack(np.float32, ENDINGS)
        write_nearness(t, probe, model, nearness)
        sharpness = 0.0
        for ending in range(ENDINGS):
            sharpness += model[NEARNESS + ending] * nearness[ending]
        sharpness = square_root(sharpness)
    odds = lead = 0.0
    for side in range(sides):
        gap = worth[side] - worth[seat % sides]
        lead -= gap / (sides - 1)
        if t.status != RUNNING:
            gap = (t.scores[side] - t.scores[seat]) / model[SPREAD]
        odds += exp(max(-WIDEST, min(gap * sharpness, WIDEST)))
    return 1 / odds, lead, sharpness


@routine
def utility(t: State, seat: int, model: Array) -> float:
    """What a finished hand adds to a seat's chance of the match, scaled so that a point is worth about 1."""
    if t.episode == HAND or model[SPREAD] == 0:
        return rules.margin(t, seat)
    probe = copy_of(t)
    make_probe(probe)
    settled = copy_of(t)
    add_to_the_scores(settled)
    chance, lead, sharpness = _standing(t, probe, 1, seat, model)
    later_chance, later_lead, _ = _standing(settled, probe, 0, seat, model)
    doubt = max(chance * (1 - chance), _LEAST_DOUBT)
    gain = (later_chance - chance) / (sharpness * doubt) + (later_lead - lead) * (1 - chance * (1 - chance) / doubt)
    worth: float = gain * model[UNIT]
    return worth
