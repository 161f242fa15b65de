"""What Scrunch tells the encoder of features."""

from trickgym.envs.core import hints
from trickgym.envs.core.features import Slots, declare_features
from trickgym.envs.games.scrunch import observation
from trickgym.envs.games.scrunch.numbers import ScrunchState
from trickgym.envs.games.tuned import first_suit
from trickgym.envs.jit.compile import implements

FEATURES, _SLOTS = declare_features(observation.LAYOUT, (13, 13, 13, 13), aims=True, without=["schedule", "episode"])


@implements(hints.slots, ScrunchState)
def _slots(t: ScrunchState) -> Slots:
    return _SLOTS


@implements(first_suit, ScrunchState)
def _first_suit(t: ScrunchState) -> int:
    return t.trump & 3


@implements(hints.aim, ScrunchState)
def _aim(t: ScrunchState, seat: int) -> int:
    return t.bids[seat]
