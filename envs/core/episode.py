"""From hands to episodes: the deal passing round, the score sheet and the rewards."""

from trickgym.envs.core import counters, rules
from trickgym.envs.core.chance import any_of, below, draw_many, word
from trickgym.envs.core.state import FINISHED, HAND, MARGIN, NO_CARD, POINTS, RUNNING, State
from trickgym.envs.core.tricks import left_of
from trickgym.envs.jit.bits import low_bits, one_hot
from trickgym.envs.jit.compile import kernel, overridable
from trickgym.envs.jit.record import Array

_CARDS, _LUCK = range(2)  # a seed's two families of streams


@kernel
def seed_table(t: State, seed: int, index: int) -> None:
    """Give a table the streams of table number `index` under `seed`."""
    t.stream = word(word(seed, _CARDS), index)
    t.luck = word(word(seed, _LUCK), index)
    t.deals = 0


@kernel
def entry_for(t: State, key: int, entries: int) -> int:
    """This hand's, in a schedule of hand sizes."""
    return below(word(key, counters.HAND_SIZE), entries) if t.episode == HAND else t.hands_played % entries


@overridable
def shuffle(t: State, key: int) -> None:
    """Deal the hands, and any upcard and stock, from the random stream `key`."""
    about = rules.about(t)
    size = rules.hand_size(t, entry_for(t, key, about.schedule))
    left = low_bits(about.cards)
    for seat in range(len(t.hands)):
        t.hands[seat] = draw_many(word(key, seat), left, size)
        left ^= t.hands[seat]
    t.upcard = NO_CARD
    if about.upcard == rules.THE_DEALERS or (about.upcard and left):
        t.upcard = any_of(word(key, counters.UPCARD), left if about.upcard == rules.ON_THE_TABLE else t.hands[t.dealer])
    for place in range(len(t.pile)):
        face_down = left & ~one_hot(t.upcard)
        t.pile[place] = any_of(word(word(key, counters.STOCK), place), face_down) if face_down else t.upcard
        left ^= 1 << t.pile[place]


@kernel
def deal(t: State, key: int) -> None:
    shuffle(t, key)
    t.number = t.hands_played
    rules.keep_fields(t)
    rules.begin(t)


@kernel
def deal_next(t: State) -> None:
    """Deal the episode's next hand or, if it has ended, the first of a new one."""
    key = word(t.stream, t.deals)
    t.deals += 1
    if t.status == RUNNING:
        t.dealer = left_of(t.dealer, t.seats)
    else:
        t.status = RUNNING
        t.hands_played = 0
        for seat in range(len(t.scores)):
            t.scores[seat] = 0
        t.dealer = below(word(key, counters.DEALER), t.seats)
    deal(t, key)


@kernel
def settle(t: State, rewards: Array) -> None:
    """Put a finished hand on the score sheet, and add what it pays to `rewards`, [seats]."""
    for seat in range(len(t.scores)):
        t.scores[seat] += t.points[seat]
    t.hands_played += 1
    t.status = FINISHED if t.episode == HAND else rules.match_status(t)
    for seat in range(len(t.hands)):
        if t.reward == MARGIN:
            rewards[seat] += rules.margin(t, seat)
        elif t.reward == POINTS:
            rewards[seat] += t.points[seat]
        elif t.status != RUNNING:
            rewards[seat] += leads(t, seat)


@kernel
def leads(t: State, seat: int) -> bool:
    """Whether no seat has a higher total."""
    ahead = 0
    for other in range(t.seats):
        ahead += t.scores[other] > t.scores[seat]
    return ahead == 0
