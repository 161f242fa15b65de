"""Refusing a game of several sides in which every seat scores alike, since each margin of it would be zero."""

import ast
import contextlib
import random
from collections.abc import Iterator

from trickgym.envs.core.state import RUNNING
from trickgym.envs.jit.bits import positions
from trickgym.envs.kit import flow
from trickgym.envs.kit.comparing import interpreted
from trickgym.envs.kit.compiler.source import definition_of
from trickgym.envs.kit.compiler.values import Unsupported
from trickgym.envs.kit.compiling import Compiled
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.trial import Trial
from trickgym.envs.support.errors import RulesError

_HANDS = 300
_BLANK_HANDS = 20  # after so many in which nobody scores, points are taken to be rare


def _points(made: Compiled, start: Trial) -> Iterator[set[int]]:
    """The distinct points of some random hands. The kernels' source plays them, as it is silent and always ends."""
    played = flow.keep_fields, flow.begin, flow.legal, flow.apply, flow.match_status
    sources, names = made.translation.sources, made.translation.names()
    keep_fields, begin, legal, apply, match_status = (interpreted(sources[each], names) for each in played)
    chance = random.Random(0)
    trial = start.copy()
    for _ in range(_HANDS):
        trial.lay_out(trial.random_deal(chance, chance.choice(made.shape.sizes)))
        keep_fields(trial.t)
        begin(trial.t)
        while not trial.is_over:
            apply(trial.t, chance.choice(positions(legal(trial.t))))
        yield set(trial.t.points)
        trial.add_points()
        if match_status(trial.t) != RUNNING:
            trial = start.copy()


def _ignores_its_seat(rules: type[Rules]) -> bool:
    with contextlib.suppress(Unsupported, AttributeError, IndexError):  # it is wrapped, or is no plain method
        score = definition_of(rules.score, rules)
        seat = score.args.args[1].arg
        return not any(isinstance(node, ast.Name) and node.id in (seat, "super") for node in ast.walk(score))
    return False


def _scores_alike(made: Compiled, start: Trial) -> bool:
    has_scored = False
    for hands, points in enumerate(_points(made, start), 1):
        has_scored |= points != {0}
        if len(points) > 1:
            return False
        if not has_scored and hands == _BLANK_HANDS:
            return _ignores_its_seat(made.shape.rules)
    return True


def check_sides(made: Compiled, start: Trial) -> None:
    try:
        is_alike = made.shape.teams != 1 and _scores_alike(made, start)
    except RulesError:  # a mistake in play is for play, or `check_game`, to report
        return
    if is_alike:
        raise RulesError(
            f"{made.shape.rules.__name__}.score gave every seat the same points in every hand that was tried. A seat "
            "is paid by how far it beats the others, so nobody would be. If all seats play together, state teams = 1. "
            "Otherwise score must tell some seats apart"
        )
