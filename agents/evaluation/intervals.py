"""How sure a mean is.

Duplicate play cancels most deals to zero and leaves a few large swings, so a small sample often holds none, and looks
surer than it is. The variance therefore counts one `unseen` swing beside those observed. It soon ceases to matter.
"""

import math

from trickgym.agents.games import spread_of
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game

UNSEEN_WIN = 0.5  # as a share of a match
_UNSEEN_SHARE = 0.4  # of the standard deviation of a hand's margin; a quarter covered only 92% on five deals
_Z = 1.959964


def unseen_margin(game: Game, hands: float = 1) -> float:
    """For samples that are each a mean over this many hands."""
    return _UNSEEN_SHARE * spread_of(game) / math.sqrt(hands)


def standard_error(samples: Array, unseen: float) -> float:
    """Of the mean; nan for a single sample."""
    count = len(samples)
    if count < 2:
        return math.nan
    squares = samples.var() * count + unseen**2
    return math.sqrt(squares / (count - 1) / count)


def half_width(samples: Array, unseen: float = 0) -> float:
    """Of the 95% interval for the mean. Student's t is expanded in powers of one over the degrees of freedom."""
    freedom = max(len(samples) - 1, 1)
    t = _Z + 2.3723 / freedom + 2.8225 / freedom**2 + 2.5558 / freedom**3 + 2.9957 / freedom**4
    return t * standard_error(samples, unseen)
