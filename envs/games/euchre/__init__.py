"""Euchre, as `-v0` lays it out."""

from collections.abc import Sequence
from typing import Any

from trickgym.envs.games.euchre import numbers
from trickgym.envs.games.euchre.features import FEATURES
from trickgym.envs.games.euchre.observation import LAYOUT
from trickgym.envs.games.euchre.rules import HIGHEST_TARGET, Euchre
from trickgym.envs.games.tuned import TunedDefinition
from trickgym.envs.kit.definition import Rate
from trickgym.envs.support.errors import InputError


class EuchreDefinition(TunedDefinition):
    game = "euchre", Euchre
    record = numbers.EuchreState
    layouts = LAYOUT, FEATURES
    for_agents = {numbers.makers_margin: Euchre.makers_margin}  # noqa: RUF012
    layout = "4 players"
    score_limit = HIGHEST_TARGET
    largest_margin = 4
    rates = (
        Rate("call_rate", numbers.CALLED_FREELY, numbers.HANDS),
        Rate("alone_rate", numbers.WENT_ALONE, numbers.CALLED),
        Rate("euchred_rate", numbers.EUCHRED, numbers.CALLED),
    )

    def check_scores(self, t: Any, scores: Sequence[int]) -> None:
        super().check_scores(t, scores)
        if min(scores) < 0 or max(scores) >= t.target:
            raise InputError(f"scores must be from 0 to {t.target - 1}, below the target: {scores}")
