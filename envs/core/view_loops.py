"""The compiled entry points behind `View` and `Views`. `views` is an array of records with the unseen erased."""

from trickgym.envs.core import counters, rules
from trickgym.envs.core.chance import SAMPLES, seed_apart, word
from trickgym.envs.core.episode import seed_table
from trickgym.envs.core.hiding import hide, write_history
from trickgym.envs.core.layout import expand_mask
from trickgym.envs.core.sampling import SAMPLER, prepare, redeal
from trickgym.envs.core.state import OVER, RUNNING
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import assign, stack
from trickgym.envs.jit.record import Array


@Entry
def take_views(tables: Array, rows: Array, views: Array, legal: Array, start: int, stop: int) -> None:
    """The view of the seat to act at each of these rows, and its legal actions unless the hand is over."""
    for i in range(max(start, 0), stop):
        assign(views[i], tables[rows[i]])
        view = views[i]
        hide(view, view.seat)
        if view.phase != OVER:
            legal[i] = rules.legal(view)


@Entry
def write_masks(views: Array, legal: Array, masks: Array, start: int, stop: int) -> None:
    for i in range(start, stop):
        expand_mask(views[i], legal[i], masks[i])


@Entry
def write_histories(views: Array, out: Array, start: int, stop: int) -> None:
    for i in range(max(start, 0), stop):
        write_history(views[i], views[i].seat, out[i])


@Entry
def deal_worlds(
    views: Array, seats: Array, each: int, seed: int, worlds: Array, legal: Array, start: int, stop: int
) -> None:
    """Fill in each view `each` times. A world's later hands are those of no real table."""
    sampler = stack(SAMPLER, 1)[0]
    for i in range(max(start, 0), stop):
        view = views[i // each]
        seat = seats[i // each]
        if i == start or i % each == 0:
            prepare(sampler, view, seat)
        assign(worlds[i], view)
        t = worlds[i]
        seed_table(t, seed, i)
        redeal(sampler, t, seat, word(t.stream, counters.REDEAL))
        seed_table(t, seed_apart(seed, SAMPLES, i), 0)
        t.deals = t.hands_played + (t.status == RUNNING)
        if t.phase != OVER:
            legal[i] = rules.legal(t)


@Entry
def suit_of_card(tables: Array, card: int) -> int:
    return rules.suit_of(tables[0], card)
