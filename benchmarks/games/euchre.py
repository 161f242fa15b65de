"""Euchre, as the benchmarks play it."""

from trickgym.benchmarks.games.subject import Peer, Subject
from trickgym.envs.core.cards import SUIT_NAMES, SUITS, by_rank
from trickgym.envs.tables.deals import Deal


def _actions(deal: Deal) -> list[str]:
    """OpenSpiel orders up by naming the upcard's suit."""
    suits = ["order" if letter == deal["upcard"][1] else name for letter, name in zip(SUITS, SUIT_NAMES, strict=True)]
    return [*by_rank("9TJQKA"), "pass", *suits, "alone", "together"]


SUBJECT = Subject(
    "euchre",
    {"forced_alone": False, "discard_upcard": False},
    Peer(
        name="euchre",
        parameters=lambda game, size: {"stick_the_dealer": game.options["stick_the_dealer"]},
        actions=_actions,
        dealing=lambda game, deal: ([deal["dealer"]], deal["dealer"]),
        for_ismcts={},
        returns=lambda points: [points[seat] - points[seat - 1] for seat in range(4)],
        exploration=2.0,
    ),
)
