"""The kernels of `adapters.one_seat`: the opponents move until it is the learner's turn again."""

from typing import Annotated

import numpy as np

from trickgym.envs.core import counters, rules
from trickgym.envs.core.chance import any_of, below, word
from trickgym.envs.core.episode import deal_next, settle
from trickgym.envs.core.layout import expand_mask
from trickgym.envs.core.players import noise_now, play_on
from trickgym.envs.core.state import FINISHED, NOBODY, OVER, RUNNING, SEATS_IN_VOIDS, TRUNCATED, State
from trickgym.envs.core.tricks import choice_for, is_legal
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array, Record, Small, Word

# Where a learner stands. The first three are settled, and in the others the table has still to move.
# `reset` cannot pay, so an episode that ends before the learner's first turn waits as UNPAID for one step.
ENDED, WAITING, UNPAID, RESTARTING, OPENING, MOVING = range(6)


class LearnerState(Record):
    """The learner's place at one table."""

    steps: Word  # in this episode
    legal: Word
    owed: Annotated[float, np.float64]  # rewards that no step has reported yet
    seat: Small
    stage: Small


class Setup(Record):
    most_steps: Word  # an episode is truncated at this many; 0 for never
    seat: Small  # NOBODY for a new one each episode
    skip_forced: Small
    lenient: Small
    idle_action: Small
    actions: Small


@Entry
def first_refused(tables: Array, learners: Array, actions: Array, setups: Array, restart_ended: bool) -> int:
    setup = setups[0]
    for i in range(len(learners)):
        stage = learners[i].stage
        action = actions[i]
        if stage == ENDED and restart_ended:
            continue
        if stage != WAITING and stage != UNPAID:
            return i
        if not 0 <= action < setup.actions or not (setup.lenient or is_legal(tables[i], learners[i].legal, action)):
            return i
    return -1


@kernel
def _play_to_turn(t: State, learner: LearnerState, lineup: Array) -> int:
    """`play_on`, through the hands of an episode."""
    rewards = stack(np.float64, SEATS_IN_VOIDS)
    while t.status == RUNNING:
        waiting = play_on(t, lineup)
        if t.phase != OVER:
            return waiting
        rewards[:] = 0
        settle(t, rewards)
        learner.owed += rewards[learner.seat]
        if t.status == RUNNING:
            deal_next(t)
    return 0


@Entry
def advance(
    tables: Array,
    learners: Array,
    setups: Array,
    lineups: Array,
    actions: Array,
    show_all: bool,
    waiting: Array,
    obs: Array,
    mask: Array,
    reward: Array,
    terminated: Array,
    truncated: Array,
    seat: Array,
    score: Array,
    replaced: Array,
    start: int,
    stop: int,
) -> None:
    """Make the learners' checked moves, if `actions` has any, and report each table that settles."""
    setup = setups[0]
    for i in range(start, stop):
        t = tables[i]
        learner = learners[i]
        waiting[i] = 0
        if len(actions) and learner.stage == ENDED:
            learner.stage = RESTARTING
        elif len(actions):
            replaced[i] = not is_legal(t, learner.legal, actions[i])
            if learner.stage == WAITING:
                rules.apply(t, any_of(noise_now(t), learner.legal) if replaced[i] else choice_for(t, actions[i]))
            learner.stage = MOVING
            learner.steps += 1
        if learner.stage == RESTARTING:
            t.status = FINISHED
            deal_next(t)
            drawn = below(word(t.luck, counters.LEARNERS_SEAT_FROM - t.deals), t.seats)
            learner.seat = drawn if setup.seat == NOBODY else setup.seat
            learner.owed = 0.0
            learner.steps = 0
            learner.stage = OPENING
        if learner.stage >= OPENING:
            waiting[i] = _play_to_turn(t, learner, lineups[learner.seat])
            if waiting[i]:
                continue
            running = t.status == RUNNING
            if learner.stage == MOVING:
                reward[i] = learner.owed
                learner.owed = 0.0
                terminated[i] = t.status == FINISHED
                truncated[i] = t.status == TRUNCATED or learner.steps == setup.most_steps
                learner.stage = ENDED if terminated[i] or truncated[i] else WAITING
            else:
                learner.stage = WAITING if running else UNPAID
            learner.legal = rules.legal(t) if running else 1 << choice_for(t, setup.idle_action)
        elif not show_all:
            continue
        if len(obs):
            rules.observe(t, learner.seat, obs[i])
        expand_mask(t, learner.legal, mask[i])
        seat[i] = learner.seat
        score[i] = t.scores[learner.seat]
