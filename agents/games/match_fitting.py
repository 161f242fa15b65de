"""Learning a `match` model from finished hands, by temporal differences.

Each side's chance before a hand should be the mean of its chance after it. A step of Gauss-Newton moves the weights
towards that, and a prior holds them near plain values where the hands say little.
"""

from typing import NamedTuple

import numpy as np

from trickgym.agents.games import match
from trickgym.agents.games.match import ENDINGS, KEPT, NEARNESS, SIDES, SPREAD, UNIT
from trickgym.envs.core import rules
from trickgym.envs.core.state import KEPT_LEVELS, MATCH, RUNNING
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import copy_of
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game, engine_of

_BEFORE, _AFTER = range(2)
_STEPS = 12  # each carries what is known one hand further back
_LONGEST_STEP = 0.5
_NOISE = 0.1  # of a hand's change in the chances, as a share of that of a whole match
_LEVEL_WORTH = 0.1  # in spreads: the prior's deviation for what all of a field's levels add, and for each one's own


class _Hands(NamedTuple):
    """Each has an entry for before the hand, and one for after it."""

    totals: Array  # [2, hands, sides], in spreads
    nearness: Array  # [2, hands, endings]
    levels: Array  # [2, hands, sides, kept fields]
    goes_on: Array  # [hands]


@Entry
def _model_size(tables: Array) -> int:
    return match.model_size(tables[0])


@Entry
def _describe(ended: Array, model: Array, totals: Array, nearness: Array, levels: Array, goes_on: Array) -> None:
    for i in range(len(ended)):
        t = copy_of(ended[i])
        probe = copy_of(t)
        match.make_probe(probe)
        for when in range(2):
            if when == _AFTER:
                match.add_to_the_scores(t)
            goes_on[i] = t.status == RUNNING
            if goes_on[i]:
                match.write_nearness(t, probe, model, nearness[when, i])
            for side in range(totals.shape[2]):
                totals[when, i, side] = t.scores[side] / model[SPREAD]
                for field in range(levels.shape[3]):
                    levels[when, i, side, field] = rules.kept_level(t, field, side, int(when == _BEFORE))


def _described(game: Game, model: Array, ended: Array) -> _Hands:
    engine = engine_of(game)
    ended = ended.take(np.flatnonzero(ended["episode"] == MATCH))
    shape = 2, len(ended), engine.sides
    hands = _Hands(
        np.empty(shape),
        np.ones((*shape[:2], ENDINGS), np.float32),
        np.empty((*shape, (len(model) - KEPT) // KEPT_LEVELS), np.int64),
        np.empty(len(ended), np.bool_),
    )
    _describe[engine.state](ended, model, *hands)
    return hands._replace(levels=hands.levels + KEPT_LEVELS * np.arange(hands.levels.shape[3]))


def _prior_precision(kept_fields: int) -> Array:
    """Of the logs of the endings' weights, and then of the levels' worths. Neighbouring levels are worth much alike."""
    level = np.arange(KEPT_LEVELS)
    covariance = _LEVEL_WORTH**2 * (
        np.outer(level, level) + np.minimum.outer(level, level) / 4 + np.eye(KEPT_LEVELS) / 100
    )
    precision = np.eye(ENDINGS + kept_fields * KEPT_LEVELS)
    precision[ENDINGS:, ENDINGS:] = np.kron(np.eye(kept_fields), np.linalg.inv(covariance))
    return _NOISE * precision


def _stepped(model: Array, hands: _Hands, rate: float) -> Array:
    """With a `rate` below 1, these hands count as that share of all that are learned from."""
    parts = hands.nearness * model[NEARNESS:KEPT]
    sharpness = np.sqrt(parts.sum(2, keepdims=True))
    logits = (hands.totals + model[KEPT:][hands.levels].sum(3)) * sharpness
    odds = np.exp(logits - logits.max(2, keepdims=True))
    leads = hands.totals[_AFTER] == hands.totals[_AFTER].max(1, keepdims=True)
    odds[_AFTER] = np.where(hands.goes_on[:, None], odds[_AFTER], leads)
    before, after = odds / odds.sum(2, keepdims=True)

    weights = np.concatenate([np.log(model[NEARNESS:KEPT]), model[KEPT:]])
    slopes = np.zeros((*before.shape, len(weights)))  # of the logits before each hand
    slopes[..., :ENDINGS] = logits[_BEFORE, ..., None] * (parts / sharpness**2 / 2)[_BEFORE, :, None]
    np.put_along_axis(slopes[..., ENDINGS:], hands.levels[_BEFORE], sharpness[_BEFORE, ..., None], 2)
    slopes = (slopes - before[:, None] @ slopes).reshape(-1, len(weights))
    prior = rate * _prior_precision(hands.levels.shape[3])
    curvature = (slopes * before.reshape(-1, 1)).T @ slopes + prior
    step = np.linalg.solve(curvature, (after - before).ravel() @ slopes - prior @ weights)
    weights = weights + rate * step.clip(-_LONGEST_STEP, _LONGEST_STEP)
    return np.concatenate([model[:NEARNESS], np.exp(weights[:ENDINGS]), weights[ENDINGS:]], dtype=np.float32)


def improved(game: Game, model: Array, ended: Array, rate: float) -> Array:
    """After one step on these records of hands that are over, and not yet in the scores."""
    return _stepped(model, _described(game, model, ended), rate)


def fitted(game: Game, spread: float, ended: Array) -> Array:
    """A new model, from such records."""
    engine = engine_of(game)
    model = np.zeros(_model_size[engine.state](engine.blank), np.float32)
    unit = spread * (engine.sides - 1) / engine.sides if game.rules.zero_sum else spread
    model[[SPREAD, UNIT, SIDES]] = spread, unit, engine.sides
    model[NEARNESS:KEPT] = 1
    hands = _described(game, model, ended)
    for _ in range(_STEPS):
        model = _stepped(model, hands, 1.0)
    return model
