"""Dealing and paying, for a game that the kit looks after."""

from trickgym.envs.core import counters, rules
from trickgym.envs.core.chance import any_of, below, draw_many, word
from trickgym.envs.core.numbering import deck_of
from trickgym.envs.core.state import HAND, NO_CARD, Cards
from trickgym.envs.jit.compile import implements
from trickgym.envs.kit import hooks
from trickgym.envs.kit.exchanges import KitState


@implements(rules.shuffle, KitState)
def _shuffle(t: KitState, key: int) -> None:
    about = hooks.about(t)
    entry = (
        below(word(key, counters.HAND_SIZE), about.schedule) if t.episode == HAND else t.hands_played % about.schedule
    )
    size = hooks.hand_size(t, entry)
    left = deck_of(t)
    for seat in range(len(t.hands)):
        t.hands[seat] = draw_many(word(key, seat), left, size)
        left ^= t.hands[seat]
    t.upcard = NO_CARD
    if about.upcard:
        t.upcard = any_of(word(key, counters.UPCARD), left if about.upcard == hooks.ON_THE_TABLE else t.hands[t.dealer])
    t.number = t.hands_played
    hooks.keep_fields(t)


@implements(rules.tokens, KitState)
def _tokens(t: KitState) -> Cards:
    return hooks.about(t).tokens


@implements(rules.margin, KitState)
def _margin(t: KitState, seat: int) -> float:
    """Its points, less the mean of the other sides'."""
    about = hooks.about(t)
    sides = about.teams or len(t.hands)
    total = 0
    for side in range(sides):
        total += t.points[side]
    return float(t.points[seat]) if about.zero_sum else (t.points[seat] * sides - total) / (sides - 1)
