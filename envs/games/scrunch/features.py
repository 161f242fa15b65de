"""What Scrunch tells the encoder of features."""

from trickgym.envs.core import hints
from trickgym.envs.core.features import Slots, declare_features
from trickgym.envs.games.scrunch import observation
from trickgym.envs.games.scrunch.rules import Scrunch
from trickgym.envs.jit.compile import implements

FEATURES, _SLOTS = declare_features(observation.LAYOUT, (13, 13, 13, 13), aims=True, without=["schedule", "episode"])


@implements(hints.slots, Scrunch)
def _slots(t: Scrunch) -> Slots:
    return _SLOTS


@implements(hints.trump, Scrunch)
def _trump(t: Scrunch) -> int:
    return t.trump & 3


@implements(hints.aim, Scrunch)
def _aim(t: Scrunch, seat: int) -> int:
    return t.bids[seat]
