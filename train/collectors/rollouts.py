"""Decisions whose actions are played out in the true deal, for any agent. `hands` is quicker where all are compiled."""

import numpy as np

from trickgym.agents.base import Agent, WithProbabilities
from trickgym.agents.games import spread_of
from trickgym.agents.networks.perceptron import SHARPNESS
from trickgym.envs.batches.batch import device_for
from trickgym.envs.batches.views import views_of
from trickgym.envs.core.state import PLAYING
from trickgym.envs.jit.record import Array
from trickgym.train.collectors.lockstep import WINDOW, LockstepTables
from trickgym.train.collectors.opponents import ALWAYS_TRIED, TAIL, Opponents, Trials

_AT_ONCE = 8192  # rollouts, or rows for a module
_PATIENCE = 8  # windows, after which every decision is kept
_LEAST_CHANCE = 1e-4  # that an imitated agent is taken to give an action


def _positions(
    tables: LockstepTables,
    agent: WithProbabilities,
    guide: Agent,
    trials: Trials,
    random: np.random.Generator,
) -> Array:
    """A window of decisions. `guide` makes its share of the moves."""
    seen = []
    for _ in range(WINDOW):
        seen.append(tables.records.copy())
        is_guided = random.random(len(tables.records)) < trials.guided
        actions = np.empty(len(is_guided), np.int64)
        for mover, rows in ((guide, np.flatnonzero(is_guided)), (agent, np.flatnonzero(~is_guided))):
            if len(rows):
                actions[rows] = mover.choose_for(views_of(agent.game, tables.records, rows))
        if trials.warmth != 1 and len(rows := np.flatnonzero(~is_guided & (tables.records["phase"] != PLAYING))):
            with np.errstate(divide="ignore"):
                logits = np.log(_chances(agent, tables.records[rows])) / trials.warmth
            actions[rows] = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
        tables.move(actions)
    return np.concatenate(seen, dtype=tables.records.dtype)


def _chances(agent: WithProbabilities, records: Array) -> Array:
    parts = (records[start : start + _AT_ONCE] for start in range(0, len(records), _AT_ONCE))
    return np.concatenate([agent.chances_for(views_of(agent.game, part)) for part in parts])


def _worth_trying(agent: WithProbabilities, records: Array, trials: Trials, random: np.random.Generator) -> Array:
    """[rows, actions]. The further an action is behind the favourite, the less often it is among them."""
    chances = _chances(agent, records)
    behind, curious, hurried = random.exponential(TAIL, (len(records), 1)), *random.random((2, len(records), 1))
    is_near = chances >= chances.max(axis=1, keepdims=True) * np.exp(-ALWAYS_TRIED - behind)
    is_early = 3 * records["tricks"] < records["hand_size"] - 1
    tried: Array = (is_near | (curious < trials.curious)) & ~(is_early[:, None] & (hurried < trials.hurried))
    return tried


def _outcomes(tables: LockstepTables, records: Array, tried: Array, finisher: Agent) -> Array:
    outcomes = np.full(tried.shape, np.nan, np.float32)
    every_row, every_action = np.nonzero(tried)
    for start in range(0, len(every_row), _AT_ONCE):
        rows = every_row[start : start + _AT_ONCE]
        actions = np.ascontiguousarray(every_action[start : start + _AT_ONCE])
        paid = tables.play_out(records.take(rows), actions, finisher).numpy()
        outcomes[rows, actions] = paid[np.arange(len(rows)), records["seat"][rows]]
    return outcomes


def gather(
    opponents: Opponents,
    greedy: WithProbabilities,
    drawing: WithProbabilities,
    trials: Trials,
    size: int,
    random: np.random.Generator,
    imitated: WithProbabilities | None = None,
) -> tuple[Array, Array]:
    """`size` records, and each action's outcome: nan where none was played. The agents are one network, twice.

    The logits of an agent that is to be `imitated` stand in for the heuristic's rollouts.
    """
    game = opponents.game
    tables = LockstepTables(opponents, device_for(game, "cpu"), -(-size // WINDOW), random, trials.self_play)
    tables.begin()
    found: list[tuple[Array, Array]] = []
    while sum(len(records) for records, _ in found) < size:
        records = _positions(tables, drawing, imitated or opponents.finisher, trials, random)
        tried = views_of(game, records).mask
        if imitated:
            logits = np.log(_chances(imitated, records).clip(_LEAST_CHANCE))
            found.append((records, np.where(tried, logits * spread_of(game) / SHARPNESS, np.nan)))
            continue
        keeps_all = len(found) >= _PATIENCE
        if trials.self_play and not keeps_all:
            tried &= _worth_trying(drawing, records, trials, random)
        finisher = greedy if trials.self_play else opponents.finisher
        outcomes = _outcomes(tables, records, tried & (tried.sum(axis=1, keepdims=True) > 1), finisher)
        kept = (np.fmin.reduce(outcomes, axis=1) < np.fmax.reduce(outcomes, axis=1)) | keeps_all
        if trials.nudge:
            outcomes[np.arange(len(records)), opponents.heuristic.choose_at(records)] += trials.nudge
        found.append((records[kept], outcomes[kept]))
    all_records, all_outcomes = zip(*found, strict=True)
    return np.concatenate(all_records, dtype=tables.records.dtype)[:size], np.concatenate(all_outcomes)[:size]
