"""How every collector deals a hand, and plays it on to the learner's next choice."""

from typing import NamedTuple

import numpy as np

from trickgym.envs.batches.device import Device, DeviceArray
from trickgym.envs.batches.roster import Roster
from trickgym.envs.core import counters, rules
from trickgym.envs.core.chance import below, fraction, word
from trickgym.envs.core.episode import deal_next, seed_table
from trickgym.envs.core.players import CHOICES_ONLY, CHOOSER, OUTSIDE, SETTINGS, choose, noise_now, play_on
from trickgym.envs.core.state import PLAYING, State
from trickgym.envs.jit.bits import has
from trickgym.envs.jit.compile import kernel, routine
from trickgym.envs.jit.memory import assign
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import engine_of
from trickgym.train.collectors.opponents import Opponents

WINDOW = 64  # decisions at each table in a round: enough for a few hands, so that no phase is favoured
LEARNER = OUTSIDE, CHOICES_ONLY  # as a player
# The words of `coaching`: the heuristic as a player, two shares of the hands, and the first call's bit or -1.
_COACH, _COACH_SETTINGS, _COACHED, _PASSED, _PASS = range(5)
_MILLION = 1_000_000  # a device's kernels take only integers, so a share is given in millionths


class Seating(NamedTuple):
    """One round's tables, as kernels take them. The roster holds all that they point into."""

    roster: Roster
    starts: DeviceArray
    lineups: DeviceArray
    coaching: DeviceArray
    seed: int

    @classmethod
    def of(cls, opponents: Opponents, device: Device, random: np.random.Generator, self_play: bool) -> "Seating":
        """Unless it is `self_play`, no hand is coached, and only `Opponents.against` is seated."""
        engine = engine_of(opponents.game)
        roster = Roster(device)
        starts = opponents.starts(random)
        lineups = opponents.lineups(roster, random, self_play)
        lineups[lineups[..., CHOOSER] == OUTSIDE, SETTINGS] |= CHOICES_ONLY
        shares = opponents.settings.coached if self_play else 0, opponents.settings.passed
        coach = roster.player(opponents.heuristic).addresses
        pass_bit = engine.definition.shape.first_choice if engine.idle_action else -1
        coaching = np.array([*coach, *(round(share * _MILLION) for share in shares), pass_bit], np.int64)
        return cls(
            roster, device.load(starts), device.load(lineups), device.load(coaching), int(random.integers(2**63))
        )


@routine
def deal_hand(t: State, starts: Array, coaching: Array, key: int, hand: int) -> None:
    """Deal a copy of one of the starts, keeping its scores.

    A share of the hands begins with a run of passes, from two short of a round to nearly two.
    """
    start = starts[below(word(word(key, counters.START), hand), len(starts))]
    assign(t, start)
    seed_table(t, key, hand)
    deal_next(t)
    for seat in range(t.seats):
        t.scores[seat] = start.scores[seat]
    noise = word(t.luck, counters.PASSED)
    if coaching[_PASS] >= 0 and fraction(noise) < coaching[_PASSED] / _MILLION:
        passes = t.seats - 2 + below(word(noise, 0), t.seats)
        while t.moves < passes and has(rules.legal(t), coaching[_PASS]):
            rules.apply(t, coaching[_PASS])


@kernel
def lineup_for(t: State, lineups: int) -> int:
    return below(word(t.luck, counters.LINEUP), lineups)


@kernel
def play_to_choice(t: State, lineups: Array, coaching: Array) -> int:
    """`play_on` with the hand's lineup. In a share of the hands, the heuristic makes the learner's calls."""
    lineup = lineups[lineup_for(t, len(lineups))]
    is_coached = fraction(word(t.luck, counters.COACHED)) < coaching[_COACHED] / _MILLION
    while True:
        waiting = play_on(t, lineup)
        if waiting or not (is_coached and t.phase > PLAYING):
            return waiting
        rules.apply(t, choose(t, rules.legal(t), noise_now(t), coaching[_COACH], coaching[_COACH_SETTINGS]))
