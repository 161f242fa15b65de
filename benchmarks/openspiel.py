"""Our hands in OpenSpiel's engine, for playing in step with it."""

from typing import Any

from trickgym.envs.core.cards import RANKS, SUIT_NAMES
from trickgym.envs.errors import InputError, require
from trickgym.envs.game import Game
from trickgym.envs.table import Table

# The work that both engines can do: single hands, under options that OpenSpiel has.
SHARED_GAMES = {
    "euchre": Game("euchre", forced_alone=False, discard_upcard=False, episode="hand"),
    "scrunch": Game("scrunch", schedule=(10,), episode="hand"),
}
_EUCHRE_ACTIONS = (*(r + s for r in "9TJQKA" for s in "CDHS"), "pass", *SUIT_NAMES, "alone", "together")
_OH_HELL_ACTIONS = (*(r + s for r in RANKS for s in "CDSH"), *(f"bid{tricks}" for tricks in range(11)))


def pyspiel() -> Any:
    return require("pyspiel", "bench")


def peer_of(game: Game, hand_size: int = 10, off_bid_penalty: bool = False) -> Any:
    """OpenSpiel's form of one hand. Its Oh Hell lets a missed bid keep its tricks, or penalises it."""
    if game.name == "euchre":
        return pyspiel().load_game("euchre", {"stick_the_dealer": game.options["stick_the_dealer"]})
    if game.name == "scrunch":
        options = {"players": game.num_seats, "num_tricks_fixed": hand_size, "off_bid_penalty": off_bid_penalty}
        return pyspiel().load_game("oh_hell", options)
    raise InputError(f"OpenSpiel has no {game.name}")


class Mirror:
    """An OpenSpiel state with the deal of a fresh table. It takes and gives our names for actions."""

    def __init__(self, table: Table, off_bid_penalty: bool = False) -> None:
        deal, seats = table.deal, table.game.num_seats
        size, euchre = len(deal["hands"][0]), table.game.name == "euchre"
        self.state = peer_of(table.game, size, off_bid_penalty).new_initial_state()
        self._names = _EUCHRE_ACTIONS if euchre else _OH_HELL_ACTIONS
        self._ordered = SUIT_NAMES["CDHS".index(deal["upcard"][1])]  # its word for `order`
        first = deal["dealer"] if euchre else 0
        cards = [deal["hands"][(first + i) % seats][i // seats] for i in range(seats * size)] + [deal["upcard"]]
        for outcome in [size] * (not euchre) + [deal["dealer"]] + [self._names.index(card) for card in cards]:
            self.state.apply_action(outcome)

    def name(self, action: int) -> str:
        return "order" if self._names[action] == self._ordered else self._names[action]

    def legal_actions(self) -> list[str]:
        return [self.name(action) for action in self.state.legal_actions()]

    def play(self, action: str) -> None:
        self.state.apply_action(self._names.index(self._ordered if action == "order" else action))
