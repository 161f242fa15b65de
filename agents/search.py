"""Search: play out every action over the same sampled deals, and weigh each deal by how well it fits."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from trickgym.agents import knowledge, network
from trickgym.agents.base import Agent, Compiled
from trickgym.agents.kit import packed
from trickgym.agents.knowledge import MOST_CHOICES
from trickgym.agents.policy import Policy
from trickgym.agents.weighing import DOUBTS, Model, weigh
from trickgym.envs.core import rules
from trickgym.envs.core.bits import count, has
from trickgym.envs.core.chance import fraction, word
from trickgym.envs.core.compile import Callback, Entry
from trickgym.envs.core.errors import InputError, whole_number
from trickgym.envs.core.memory import address_of, call, copy_of, record_at, stack
from trickgym.envs.core.players import OUTSIDE, Player, choose, play_out
from trickgym.envs.core.sampling import SAMPLER, prepare, redeal
from trickgym.envs.core.sight import hide
from trickgym.envs.core.state import Actions, Array, Real, Record, State, Word
from trickgym.envs.game import Game
from trickgym.envs.view import View

MOST_WORLDS = 1_000_000


class Estimate(NamedTuple):
    """An action's worth to the seat, in this hand's margin, and the standard error of that."""

    value: float
    error: float


class _Settings(Model):
    worlds: Word
    draws: Word  # the most deals to draw and weigh, for each one played out
    most_actions: Word  # with a network, only its best few are tried
    caution: Real  # standard errors by which an action must beat the rollout player's own
    report: Word  # the address of a `_Report` to fill, or 0


class _Report(Record):
    values: Annotated[Array, np.float64, MOST_CHOICES]
    covariance: Annotated[Array, np.float64, MOST_CHOICES, MOST_CHOICES]  # of those means


_SETTINGS, _REPORT = _Settings.dtype, _Report.dtype
_HOPELESS = 5.0  # logits below the network's choice


@Callback
def _choose(t: State, actions: Actions, noise: int, address: int) -> int:
    k, seat, choices = record_at(address, _SETTINGS), t.seat, count(actions)
    view = copy_of(t)
    hide(view, seat)

    # How far each action is behind the rollout player's own, and so which are worth trying.
    behind, tried = stack(np.float32, MOST_CHOICES), (1 << choices) - 1
    if k.network:
        network.score_actions(view, actions, k.network, behind)
        usual = network.best_of(behind, choices)
        top = behind[usual]
        for a in range(choices):
            behind[a] = top - behind[a]
        for a in range(choices * (k.report == 0)):
            rank = 0
            for b in range(choices):
                rank += behind[b] < behind[a]
            tried &= ~((rank >= k.most_actions or behind[a] > _HOPELESS) << a)
        if count(tried) == 1 and k.report == 0:
            return network.nth_action(actions, usual)
    else:
        usual = count(actions & ((1 << choose(view, actions, noise, k.chooser, k.settings)) - 1))
        behind[:] = 1

    sampler, outcomes = stack(SAMPLER, 1)[0], stack(np.float64, MOST_CHOICES)
    sums, square_sums = stack(np.float64, MOST_CHOICES), stack(np.float64, MOST_CHOICES)
    report = record_at(k.report, _REPORT) if k.report else stack(_REPORT, 1)[0]
    prepare(sampler, view, seat)
    sums[:] = square_sums[:] = outcomes[:] = 0
    report.covariance[:] = 0
    drawn = drawn_squares = total = total_squares = 0.0
    played = 0
    for draw in range(k.worlds * k.draws):
        key, world = word(noise, draw), copy_of(view)
        redeal(sampler, world, seat, key)
        weight = weigh(world, seat, k)
        drawn, drawn_squares = drawn + weight, drawn_squares + weight * weight
        # A light deal is played out only now and then, and counts for more when it is, which biases nothing.
        typical = min(drawn_squares / drawn, drawn * k.draws / (draw + 1))
        if weight < typical * fraction(word(key, -2)):
            continue
        weight = max(weight, typical)
        for a in range(choices):
            if has(tried, a):
                ending = copy_of(world)
                rules.apply(ending, network.nth_action(actions, a))
                play_out(ending, word(key, -3), k.chooser, k.settings)
                outcomes[a] = knowledge.utility(ending, seat)
        total, total_squares = total + weight, total_squares + weight * weight
        for a in range(choices):
            sums[a] += weight * outcomes[a]
            square_sums[a] += weight * weight * outcomes[a]
            for b in range(choices):
                report.covariance[a, b] += weight * weight * outcomes[a] * outcomes[b]
        played += 1
        if played == k.worlds:
            break

    means, covariance = report.values, report.covariance
    for a in range(choices):
        means[a] = sums[a] / total
    for a in range(choices):
        for b in range(choices):
            cross = means[a] * square_sums[b] + means[b] * square_sums[a] - means[a] * means[b] * total_squares
            covariance[a, b] = (covariance[a, b] - cross) / total**2
    best, best_gain = usual, 1e-9
    for a in range(choices):
        variance = max(covariance[a, a] + covariance[usual, usual] - 2 * covariance[a, usual], 0.0)
        gain = means[a] - means[usual] - k.caution * math.sqrt(variance * behind[a])
        if has(tried, a) and gain > best_gain:
            best, best_gain = a, gain
    return network.nth_action(actions, best)


@Entry
def _analyse(tables: Array, seed: int, turn: int, chooser: int, settings: int) -> int:
    return call(chooser, tables[0], rules.legal(tables[0]), word(seed, turn), settings)


class Analysis(NamedTuple):
    choice: str
    actions: list[str]
    values: Array
    covariance: Array

    def estimates(self) -> dict[str, Estimate]:
        errors = np.sqrt(self.covariance.diagonal().clip(0))
        return dict(zip(self.actions, map(Estimate, self.values.tolist(), errors.tolist()), strict=True))

    def gain(self, action: str, over: str) -> Estimate:
        """How much better one action is than another. They met the same deals, so this is far less noisy."""
        weights = np.array([(name == action) - (name == over) for name in self.actions], float)
        return Estimate(float(weights @ self.values), math.sqrt(max(weights @ self.covariance @ weights, 0)))


class Search(Compiled):
    """Tries each action in `worlds` deals that fit its view, with `rollout` playing every seat."""

    def __init__(
        self,
        game: Game,
        rollout: Agent,
        worlds: int,
        seed: int | None = 0,
        draws: int = 8,
        most_actions: int = MOST_CHOICES,
        caution: float = 0.3,
        **doubts: float,
    ) -> None:
        super().__init__(game, "search", seed)
        if rollout._player().chooser == OUTSIDE:
            raise InputError(f"search needs a compiled rollout player, and {rollout.name} runs in Python")
        self._rollout = rollout
        numbers = {"worlds": whole_number("worlds", worlds, 1, MOST_WORLDS), "draws": draws}
        self._settings = packed(
            _Settings, numbers | {"most_actions": most_actions, "caution": caution} | DOUBTS | doubts
        )

    def values(self, view: View) -> dict[str, Estimate]:
        """Each legal action's value and standard error."""
        return self._analyse(view).estimates()

    def _analyse(self, view: View) -> Analysis:
        self._check_view(view)
        chooser, report, settings = self._player().chooser, np.zeros(1, _REPORT), self._settings.copy()
        settings["report"] = address_of(report)
        choice = _analyse[self.game._spec.state](view._tables, self._seed, self._turns, chooser, address_of(settings))
        self._turns += 1
        actions = view.legal_actions()
        n = len(actions)
        return Analysis(self.game.actions[choice], actions, report["values"][0, :n], report["covariance"][0, :n, :n])

    def _player(self) -> Player:
        player = self._rollout._player()
        self._settings["chooser"], self._settings["settings"] = player
        self._settings["network"] = player.settings if isinstance(self._rollout, Policy) else 0
        return Player(_choose[self.game._spec.state], address_of(self._settings))
