"""What the benchmarks need from each game."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from trickgym.envs.tables.deals import Deal
from trickgym.envs.tables.game import Game


class Peer(NamedTuple):
    """The same game in OpenSpiel."""

    name: str
    parameters: Callable[[Game, int], dict[str, Any]]  # for our game and a hand's size
    actions: Callable[[Deal], Sequence[str]]  # our name for each of its actions, in one deal
    dealing: Callable[[Game, Deal], tuple[list[int], int]]  # its first chance outcomes, and who gets the first card
    for_ismcts: Mapping[str, Any]  # options under which that can play, and we score a hand as it does
    returns: Callable[[list[int]], Sequence[float]]  # its own, from our points
    exploration: float  # for its ISMCTS
    has_dealer: bool = True  # or else its seat 0 is always the dealer's left


class Subject(NamedTuple):
    name: str
    options: Mapping[str, Any]  # that the peer has
    peer: Peer | None = None
    variant: tuple[str, Mapping[str, Any]] | None = None  # costlier rules to time too: their name, and their options

    @property
    def game(self) -> Game:
        """Single hands."""
        return Game(self.name, **self.options, episode="hand")
