"""Hearts, as the benchmarks play it. Ours passes in every hand here, and OpenSpiel's in three of four."""

from typing import Any

from trickgym.benchmarks.games.subject import Peer, Subject
from trickgym.envs.core.cards import RANKS, by_rank
from trickgym.envs.tables.game import Game

_DIRECTIONS = {"none": 0, "left": 1, "rotate": 1, "across": 2, "right": 3}
_THEIR_NAMES = {
    "must_break": "must_break_hearts",
    "queen_breaks": "qs_breaks_hearts",
    "clean_first_trick": "no_pts_on_first_trick",
    "jack_of_diamonds": "jd_bonus",
    "no_trick_bonus": "avoid_all_tricks_bonus",
}


def _parameters(game: Game, size: int) -> dict[str, Any]:
    return {theirs: game.options[ours] for ours, theirs in _THEIR_NAMES.items()}


SUBJECT = Subject(
    "hearts",
    {},
    Peer(
        name="hearts",
        parameters=_parameters,
        actions=lambda deal: by_rank(RANKS),
        dealing=lambda game, deal: ([_DIRECTIONS[game.options["passing"]]], 0),
        for_ismcts={"passing": "none"},  # which crashes the process once cards have been passed
        returns=lambda points: [26 + own for own in points],
        exploration=20.0,
        has_dealer=False,
    ),
)
