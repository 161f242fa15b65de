"""Our hands in OpenSpiel's engine, for playing in step with it."""

import functools
from typing import Any

from trickgym.benchmarks.games import PEERS
from trickgym.envs.support.errors import InputError, require
from trickgym.envs.tables.game import Game
from trickgym.envs.tables.table import Table


def pyspiel() -> Any:
    return require("pyspiel", "bench")


@functools.cache
def peer_of(game: Game, hand_size: int | None = None) -> Any:
    """OpenSpiel's form of one hand; by default, of the size of the game's first."""
    if game.name not in PEERS:
        raise InputError(f"OpenSpiel has no {game.name}")
    peer = PEERS[game.name]
    return pyspiel().load_game(peer.name, peer.parameters(game, hand_size or len(Table(game).deal["hands"][0])))


class Mirror:
    """An OpenSpiel state with the deal of a fresh table. It takes and gives our seats and our names for actions."""

    def __init__(self, table: Table) -> None:
        deal = table.deal
        seats = table.game.num_seats
        size = len(deal["hands"][0])
        self.state = peer_of(table.game, size).new_initial_state()
        self._names = PEERS[table.game.name].actions(deal)
        outcomes, first = PEERS[table.game.name].dealing(table.game, deal)
        self._seat_0 = 0 if PEERS[table.game.name].has_dealer else (deal["dealer"] + 1) % seats
        cards = [deal["hands"][(self._seat_0 + first + i) % seats][i // seats] for i in range(seats * size)]
        if "upcard" in deal:
            cards.append(deal["upcard"])
        for outcome in (*outcomes, *map(self._names.index, cards)):
            self.state.apply_action(outcome)

    @property
    def seat(self) -> int:
        return int(self.state.current_player() + self._seat_0) % int(self.state.num_players())

    def returns(self) -> list[float]:
        returns = list(self.state.returns())
        return returns[-self._seat_0 :] + returns[: -self._seat_0]

    def name(self, action: int) -> str:
        return self._names[action]

    def legal_actions(self) -> list[str]:
        return [self.name(action) for action in self.state.legal_actions()]

    def play(self, action: str) -> None:
        self.state.apply_action(self._names.index(action))
