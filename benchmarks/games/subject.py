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
    dealing: Callable[[Deal], tuple[list[int], int]]  # its chance outcomes before the cards, and who is dealt to first
    scoring: Mapping[str, Any]  # options under which we score a hand as it does
    returns_points: bool  # and not margins
    exploration: float  # for its ISMCTS


class Subject(NamedTuple):
    game: Game  # single hands, under options that the peer has
    peer: Peer | None = None
    variant: tuple[str, Mapping[str, Any]] | None = None  # costlier rules to time too: their name, and their options
