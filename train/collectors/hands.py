"""The teachers' decisions: hands are played, and at each choice some actions are played out in the true deal.

A *shard* plays one hand after another until it has its share of the decisions. A hand and its rollouts go on side by
side, and each pauses where it needs Python, so that a module answers many at once. Compiled players need no pause.
"""

import math
from collections.abc import Callable
from typing import Annotated

import numpy as np

from trickgym.agents.base import WithProbabilities, certain
from trickgym.agents.games import generics, spread_of
from trickgym.agents.games.endgame import are_equals
from trickgym.agents.networks import coarse
from trickgym.agents.networks.inference import best_of, drawn_from, softmax
from trickgym.agents.networks.perceptron import SHARPNESS
from trickgym.agents.networks.policy import Policy
from trickgym.envs.batches.device import Device
from trickgym.envs.batches.lineup import move_outsiders
from trickgym.envs.batches.views import Views, views_of
from trickgym.envs.core import counters, rules
from trickgym.envs.core.chance import any_of, fraction, word
from trickgym.envs.core.players import CHOOSER, SETTINGS, UNIFORM, Player, choose, noise_now, play_on
from trickgym.envs.core.state import MOST_CHOICES, OVER, PLAYING, Actions, State
from trickgym.envs.core.tricks import action_for, tricks_left
from trickgym.envs.jit.bits import count, nth
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.memory import assign, copy_of, is_raised, stack
from trickgym.envs.jit.record import Array, Real, Record, Small, Word, packed
from trickgym.train.collectors.opponents import Opponents, Trials
from trickgym.train.collectors.seating import LEARNER, WINDOW, Seating, deal_hand, lineup_for, play_to_choice

_SHARDS = 16  # each has its own deals, so the samples do not depend on the number of threads
_MOST_SHARDS = 1024  # where they pause, there is one for each WINDOW of decisions
_RECORDS = 3 * MOST_CHOICES  # of a shard: its table, and then rollouts
_TABLE = 0
# The most hands to play before every decision is kept.
_HANDS_FOR_A_SAMPLE = 8
_SPARE_HANDS = 64
_ALWAYS_TRIED = 1.25  # logits behind the favourite
_TAIL = 1.8  # with each so many more, an action is tried 1/e as often
_LEAST_CHANCE = 1e-4  # that an imitated agent is taken to give an action
_AT_ONCE = 8192  # rows for an agent in Python


class Shard(Record):
    """How to play the hands, which is mostly as `Trials` says, and how far that has got."""

    network: Word  # the address of the learner, packed by `coarse`
    asks: Small  # whether Python gives the learner's logits instead. With neither, its moves are random.
    imitates: Small  # whether nothing is played out
    self_play: Small
    guided: Real
    nudge: Real
    warmth: Real
    curious: Real
    hurried: Real
    keeps_ties: Small  # whether to keep a decision whose tried actions all end alike
    stop: Word  # the address of a word that Ctrl-C raises

    first_row: Word
    rows: Word
    filled: Word
    pending: Word  # rows after those, whose rollouts have not been judged
    hands: Word
    rollouts: Word  # in its records
    forecast: Word  # the rollout that shows how the hand ends if the learner takes its favourite from here on, or 0
    is_asking: Small


class Decision(Record):
    """Its actions are bits of the legal ones."""

    chosen: Word
    favourite: Word  # what the finisher would do
    tried: Word
    rollouts: Annotated[list[int], np.int16, MOST_CHOICES]  # the record of each that is tried


@kernel
def _write_chances(t: State, actions: Actions, shard: Shard, logits: Array, chances: Array) -> None:
    if shard.asks:
        for choice in range(count(actions)):
            chances[choice] = logits[action_for(t, nth(actions, choice))]
    else:
        coarse.score_actions(t, actions, shard.network, chances)
    softmax(chances, count(actions), 1.0 if t.phase == PLAYING else shard.warmth)


@kernel
def _decide(t: State, shard: Shard, logits: Array, finisher: Array, decision: Decision) -> None:
    """In self-play, the further an action is behind the favourite, the less often it is tried."""
    actions = rules.legal(t)
    noise = noise_now(t)
    chances = stack(np.float32, MOST_CHOICES)
    is_guided = fraction(word(noise, counters.GUIDED)) < shard.guided
    decision.chosen = any_of(word(noise, counters.STRAY), actions)
    if (shard.network or shard.asks) and not is_guided:
        _write_chances(t, actions, shard, logits, chances)
        decision.chosen = nth(actions, drawn_from(chances, count(actions), noise))
    if not shard.self_play:
        decision.favourite = choose(t, actions, noise, finisher[CHOOSER], finisher[SETTINGS])
        decision.chosen = decision.favourite if is_guided else decision.chosen
        decision.tried = 0 if shard.imitates else actions
        return
    best = best_of(chances, count(actions))
    least = chances[best] * math.exp(_TAIL * math.log(1 - fraction(word(noise, counters.TRIED))) - _ALWAYS_TRIED)
    tries_all = fraction(word(noise, counters.CURIOUS)) < shard.curious
    decision.favourite = nth(actions, best)
    decision.tried = 0
    for choice in range(count(actions)):
        decision.tried |= (tries_all or chances[choice] >= least) << nth(actions, choice)


@kernel
def _is_worth_trying(t: State, shard: Shard, decision: Decision) -> bool:
    if 2 * t.tricks < tricks_left(t) - 1 and fraction(word(t.luck, counters.HURRIED)) < shard.hurried:
        return False
    differ = shard.keeps_ties != 0
    for choice in range(count(decision.tried)):
        differ = differ or not are_equals(t, nth(decision.tried, choice), decision.favourite)
    return differ and count(decision.tried) > 1


@kernel
def _begin_rollouts(shard: Shard, decision: Decision, forecast: int, records: Array) -> None:
    """The rollout of the action taken is also that of the next decision's favourite, so it is not played again."""
    for choice in range(count(decision.tried)):
        action = nth(decision.tried, choice)
        if action == decision.favourite and forecast:
            decision.rollouts[choice] = forecast
        else:
            shard.rollouts += 1
            assign(records[shard.rollouts], records[_TABLE])
            rules.apply(records[shard.rollouts], action)
            decision.rollouts[choice] = shard.rollouts
        if action == decision.chosen:
            shard.forecast = decision.rollouts[choice]


@kernel
def _play_hand(
    shard: Shard,
    records: Array,
    decisions: Array,
    waiting: Array,
    logits: Array,
    lineups: Array,
    coaching: Array,
    finishers: Array,
    positions: Array,
) -> bool:
    """Go on to its end, or until there is no room for another decision. Returns False if it pauses for Python."""
    t = records[_TABLE]
    most_pending = min(shard.rows - shard.filled, len(decisions))
    while shard.pending < most_pending and shard.rollouts + MOST_CHOICES < len(records):
        waiting[_TABLE] = play_to_choice(t, lineups, coaching)
        if waiting[_TABLE]:
            shard.forecast = 0  # an agent in Python need not make the same move there
            return False
        if t.phase == OVER:
            break
        shard.is_asking = shard.asks and not shard.is_asking
        if shard.is_asking:
            return False
        decision = decisions[shard.pending]
        _decide(t, shard, logits, finishers[lineup_for(t, len(finishers)), t.seat], decision)
        forecast = shard.forecast
        if decision.chosen != decision.favourite:
            shard.forecast = 0
        if shard.imitates or _is_worth_trying(t, shard, decision):
            assign(positions[shard.filled + shard.pending], t)
            shard.pending += 1
            _begin_rollouts(shard, decision, forecast, records)
        rules.apply(t, decision.chosen)
    return True


@kernel
def _play_rollouts(shard: Shard, records: Array, waiting: Array, finishers: Array) -> bool:
    """Returns False if one pauses for Python."""
    are_over = True
    for at in range(1, shard.rollouts + 1):
        waiting[at] = play_on(records[at], finishers[lineup_for(records[at], len(finishers))])
        are_over &= waiting[at] == 0
    return are_over


@kernel
def _judge(t: State, shard: Shard, decision: Decision, records: Array, match: Array, outcomes: Array) -> bool:
    """Write a decision's outcomes, and return whether they are worth learning from."""
    tricks = tricks_left(t) if shard.self_play and (t.phase == PLAYING or t.to_bury) else 0
    outcomes[:] = np.nan
    lowest = math.inf
    highest = -math.inf
    for choice in range(count(decision.tried)):
        action = action_for(t, nth(decision.tried, choice))
        outcomes[action] = generics.smoothed_utility(records[decision.rollouts[choice]], t.seat, match, tricks)
        lowest = min(lowest, outcomes[action])
        highest = max(highest, outcomes[action])
    outcomes[action_for(t, decision.favourite)] += shard.nudge
    return lowest < highest or shard.keeps_ties != 0


@kernel
def _keep(shard: Shard, records: Array, decisions: Array, match: Array, positions: Array, outcomes: Array) -> None:
    """Those of the pending decisions that are worth it."""
    pending = positions[shard.filled :]
    for at in range(shard.pending):
        if _judge(pending[at], shard, decisions[at], records, match, outcomes[shard.filled]):
            assign(positions[shard.filled], pending[at])
            shard.filled += 1
    shard.pending = shard.rollouts = shard.forecast = 0


@Entry
def _fill(
    shards: Array,
    records: Array,
    decisions: Array,
    waiting: Array,
    logits: Array,
    starts: Array,
    lineups: Array,
    coaching: Array,
    seed: int,
    finishers: Array,
    match: Array,
    positions: Array,
    outcomes: Array,
    start: int,
    stop: int,
) -> None:
    """Take each shard on until it is full, or one of its records is `waiting`, or it is asking for `logits`."""
    for i in range(start, stop):
        shard = copy_of(shards[i])
        own = positions[shard.first_row :]
        while shard.filled < shard.rows and not is_raised(shard.stop):
            if records[i, _TABLE].phase == OVER and not shard.pending:
                if shard.hands > _HANDS_FOR_A_SAMPLE * shard.filled + _SPARE_HANDS:  # the network may always be sure
                    shard.keeps_ties = shard.curious = 1
                    shard.hurried = 0
                deal_hand(records[i, _TABLE], starts, coaching, word(seed, i), shard.hands)
                shard.hands += 1
            is_ready = _play_hand(
                shard, records[i], decisions[i], waiting[i], logits[i], lineups, coaching, finishers, own
            )
            if not (_play_rollouts(shard, records[i], waiting[i], finishers) and is_ready):
                break
            _keep(shard, records[i], decisions[i], match, own, outcomes[shard.first_row :])
        assign(shards[i], shard)


def _collect(
    opponents: Opponents,
    seating: Seating,
    plan: dict[str, float],
    finisher: Player,
    size: int,
    chances_for: Callable[[Views], Array] | None,
) -> tuple[Array, Array]:
    """`plan` has fields of a `Shard`. The learner's probabilities are its network's, unless Python gives them."""
    game = opponents.game
    roster, starts, lineups, coaching, seed = seating
    pauses = chances_for or roster.outsiders
    number = min(-(-size // WINDOW), _MOST_SHARDS) if pauses else _SHARDS
    shards = packed(Shard, plan | {"asks": bool(chances_for), "stop": roster.runner.stop_address()}).repeat(number)
    shards["rows"] = size // number + (np.arange(number) < size % number)
    shards["first_row"] = shards["rows"].cumsum() - shards["rows"]
    records = np.empty((number, _RECORDS), starts.dtype)
    records["phase"][:, _TABLE] = OVER
    decisions = np.empty((number, WINDOW), Decision.dtype)
    waiting = np.zeros(records.shape, np.int64)
    logits = np.empty((number, len(game.actions)), np.float32)
    is_learners = (lineups == LEARNER).all(axis=2, keepdims=True)
    finishers = np.where(is_learners, finisher.addresses, lineups)
    positions = np.empty(size, records.dtype)
    outcomes = np.empty((size, len(game.actions)), np.float32)
    state = shards, records, decisions, waiting, logits
    tables = starts, lineups, coaching, seed, finishers, opponents.match
    while (shards["filled"] < shards["rows"]).any():
        Device(game).run(_fill, roster.runner, number, opponents.settings.threads, *state, *tables, positions, outcomes)
        waiting.flat[np.flatnonzero(waiting)[_AT_ONCE:]] = 0  # the kernel marks these again
        move_outsiders(game, roster, records.ravel(), waiting.ravel())
        if chances_for and len(asking := np.flatnonzero(shards["is_asking"])):
            chances = chances_for(views_of(game, records.ravel(), asking * _RECORDS + _TABLE))
            logits[asking] = np.log(chances.clip(np.finfo(np.float32).tiny))
    return positions, outcomes


def gather(
    opponents: Opponents, learner: WithProbabilities | None, trials: Trials, size: int, random: np.random.Generator
) -> tuple[Array, Array]:
    """`size` records, and each action's outcome: nan where none was played. Guided trials need no learner."""
    seating = Seating.of(opponents, Device(opponents.game), random, trials.self_play)
    roster = seating.roster
    if isinstance(learner, Policy):
        network = learner.as_coarse_player(roster.runner)
        finisher = network if trials.self_play else roster.player(opponents.finisher)
        return _collect(opponents, seating, trials._asdict() | {"network": network.settings}, finisher, size, None)
    finisher = roster.player(learner if trials.self_play else opponents.finisher)
    return _collect(opponents, seating, trials._asdict(), finisher, size, learner.chances_for if learner else None)


def imitate(
    opponents: Opponents,
    learner: WithProbabilities,
    imitated: WithProbabilities,
    trials: Trials,
    size: int,
    random: np.random.Generator,
) -> tuple[Array, Array]:
    """`gather`, where an agent makes the guided moves, and its logits stand in for the outcomes."""
    game = opponents.game

    def chances_for(views: Views) -> Array:
        is_guided = random.random(len(views)) < trials.guided
        chances = np.empty((len(views), len(game.actions)), np.float32)
        if len(guided := views[np.flatnonzero(is_guided)]):
            chances[is_guided] = certain(np.asarray(imitated.choose_for(guided)), guided)
        if len(free := views[np.flatnonzero(~is_guided)]):
            chances[~is_guided] = learner.chances_for(free)
        return chances

    seating = Seating.of(opponents, Device(game), random, self_play=False)
    plan = {"imitates": True, "keeps_ties": True, "warmth": trials.warmth}
    records, outcomes = _collect(opponents, seating, plan, Player(UNIFORM), size, chances_for)
    for start in range(0, size, _AT_ONCE):
        views = views_of(game, records[start : start + _AT_ONCE])
        logits = np.log(imitated.chances_for(views).clip(_LEAST_CHANCE))
        outcomes[start : start + _AT_ONCE] = np.where(views.mask, logits * spread_of(game) / SHARPNESS, np.nan)
    return records, outcomes
