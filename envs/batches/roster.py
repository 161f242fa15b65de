"""From agents to the players that kernels take, as `core.players` describes them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from trickgym.envs.batches.device import Device
from trickgym.envs.batches.views import Views
from trickgym.envs.core.players import BY_SIDE, DRAWN, OUTSIDE, SHARES, Player
from trickgym.envs.jit.memory import address_of
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner


class Seated(Protocol):
    """What `envs` needs of an agent."""

    name: str

    def as_player(self, runner: Runner) -> Player:
        """How kernels call it; OUTSIDE if they cannot. It tells `runner` how to keep its work interruptible."""

    def choose_for(self, views: Views) -> Any:
        """An action number for each view, every one of which has a move to make. The caller checks them."""


class Drawn:
    """An agent that is one of its members, drawn for each seat in each episode."""

    members: Sequence[Any]
    weights: Sequence[float]

    def leaves(self) -> Iterator[tuple[int, Any, float]]:
        """Each agent that can be drawn, however deeply: its member's number, itself, and its chance."""
        for number, (member, weight) in enumerate(zip(self.members, self.weights, strict=True)):
            inner = member.leaves() if isinstance(member, Drawn) else [(0, member, 1.0)]
            yield from ((number, leaf, chance * weight / sum(self.weights)) for _, leaf, chance in inner if weight)


def leaves_of(*agents: object) -> list[Any]:
    """Every agent that can play among these, of which some may be None."""
    groups = ([leaf for _, leaf, _ in agent.leaves()] if isinstance(agent, Drawn) else [agent] for agent in agents)
    return [leaf for group in groups for leaf in group if leaf is not None]


class BySide(NamedTuple):
    """A seat that `ally` plays once the cards have put it on the side of `seat`, and `other` plays otherwise."""

    seat: int
    ally: Seated
    other: Seated

    @property
    def name(self) -> str:
        return f"{self.ally.name} or {self.other.name}"


class Roster:
    """It holds all that its players' addresses point into. Work in which they play goes through its `runner`."""

    def __init__(self, device: Device) -> None:
        self.runner = Runner()
        self.outsiders: list[Seated] = []  # those that Python moves. Their players count from 1.
        self._device = device
        self._made: dict[int, tuple[object, Player]] = {}

    def players(self, agents: Sequence[Seated | BySide | None]) -> Array:
        """[agents, 2]. None is the caller."""
        return np.array([self.player(agent).addresses for agent in agents], np.int64)

    def player(self, agent: Seated | BySide | None) -> Player:
        if id(agent) not in self._made:
            self._made[id(agent)] = agent, self._new_player(agent)
        return self._made[id(agent)][1]

    def _new_player(self, agent: Seated | BySide | None) -> Player:
        if agent is None:
            return Player(OUTSIDE)
        if isinstance(agent, BySide):
            return _reading(BY_SIDE + agent.seat, self.players([agent.other, agent.ally]))
        player = self._device.player(agent.as_player(self.runner), agent.name)
        if isinstance(agent, Drawn):
            numbers, leaves, chances = zip(*agent.leaves(), strict=True)
            bounds = np.rint(np.cumsum(chances)[:-1] * SHARES).astype(np.int64)
            members = np.column_stack([self.players(leaves), numbers])
            return _reading(DRAWN, np.concatenate([[len(bounds)], bounds, members.ravel()]))
        if player.chooser == OUTSIDE:
            self.outsiders.append(agent)
            return Player(OUTSIDE, len(self.outsiders) << 1 | player.settings)
        return player


def _reading(chooser: int, words: Array) -> Player:
    return Player(chooser, address_of(words), (words,))
