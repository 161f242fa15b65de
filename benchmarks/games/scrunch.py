"""Scrunch, as the benchmarks play it."""

from typing import Any

from trickgym.benchmarks.games.subject import Peer, Subject
from trickgym.envs.core.cards import RANKS, by_rank
from trickgym.envs.tables.game import Game

_ACTIONS = (*by_rank(RANKS, "CDSH"), *(f"bid{tricks}" for tricks in range(11)))


def _parameters(game: Game, size: int) -> dict[str, Any]:
    """OpenSpiel's Oh Hell lets a missed bid keep its tricks, or scores it below zero."""
    penalty = game.options["missed_bid"] != "tricks"
    return {"players": game.num_seats, "num_tricks_fixed": size, "off_bid_penalty": penalty}


def small_game(ranks: int, cards: int) -> Game:
    """One that can be solved exactly."""
    return Game("scrunch", players=2, ranks=ranks, schedule=(cards,), episode="hand")


SUBJECT = Subject(
    "scrunch",
    {"schedule": (10,)},
    Peer(
        name="oh_hell",
        parameters=_parameters,
        actions=lambda deal: _ACTIONS,
        dealing=lambda game, deal: ([len(deal["hands"][0]), deal["dealer"]], 0),
        for_ismcts={"missed_bid": "tricks"},
        returns=list,
        exploration=10.0,
    ),
)
