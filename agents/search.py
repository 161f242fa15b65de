"""Search: play out every action over the same sampled deals, and weigh each deal by how well it fits."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from trickgym.agents import knowledge, network, tally
from trickgym.agents.base import Agent, Compiled
from trickgym.agents.kit import packed
from trickgym.agents.knowledge import MOST_CHOICES
from trickgym.agents.policy import Policy
from trickgym.agents.registry import KITS
from trickgym.agents.tally import TALLY, Tally
from trickgym.agents.weighing import DOUBTS, SIEVE, Model, set_up, weigh
from trickgym.envs.core import rules
from trickgym.envs.core.bits import count, first, has, last
from trickgym.envs.core.chance import word
from trickgym.envs.core.compile import Callback, Entry, kernel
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
    effort: Word  # the most decisions to ask of the rollout player, for each of `worlds`; 0 for no limit
    most_actions: Word  # with a network, only its best few are tried
    caution: Real  # standard errors by which an action must beat the rollout player's own
    negligible: Real  # an action is given up once it is unlikely to gain this much; with 0, none ever is
    spread: Real  # of the game's margin
    report: Word  # the address of a `_Report` to fill, or 0


class _Report(Record):
    values: Annotated[Array, np.float64, MOST_CHOICES]
    covariance: Annotated[Array, np.float64, MOST_CHOICES, MOST_CHOICES]  # of those means


_SETTINGS, _REPORT = _Settings.dtype, _Report.dtype
_TUNING = {"draws": 8, "most_actions": MOST_CHOICES, "caution": 0.3}
_HOPELESS = 5.0  # logits below the network's choice
_FIRST_LOOK, _LOOK_EVERY = 32, 8  # deals played out
_UNFORCED = 0.7  # roughly the share of a rollout's moves that are decisions
_UNLIKELY = 2.0  # standard errors


@kernel
def _shortlist(view: State, actions: Actions, noise: int, k: _Settings, behind: Array) -> int:
    """Write how far each action is behind the rollout player's own. Returns those worth trying, as a mask."""
    choices = count(actions)
    tried = (1 << choices) - 1
    if not k.network:
        behind[:] = 1
        behind[count(actions & ((1 << choose(view, actions, noise, k.chooser, k.settings)) - 1))] = 0
        return tried
    network.score_actions(view, actions, k.network, behind)
    top = behind[network.best_of(behind, choices)]
    for a in range(choices):
        behind[a] = top - behind[a]
    for a in range(0 if k.report else choices):
        rank = 0
        for b in range(choices):
            rank += behind[b] < behind[a]
        tried &= ~((rank >= k.most_actions or behind[a] > _HOPELESS) << a)
    return tried


@kernel
def _leader(results: Tally, tried: int, behind: Array, caution: float) -> int:
    """The best mean, unless it is too close to that of the rollout player's favourite to tell them apart."""
    usual = first(tried)
    for a in range(last(tried) + 1):
        if has(tried, a) and behind[a] < behind[usual]:
            usual = a
    best, best_gain = usual, 1e-9
    for a in range(last(tried) + 1):
        if has(tried, a):
            handicap = caution * math.sqrt(tally.gap_variance(results, a, usual) * (behind[a] - behind[usual]))
            gain = tally.mean(results, a) - tally.mean(results, usual) - handicap
            if gain > best_gain:
                best, best_gain = a, gain
    return best


@kernel
def _contenders(results: Tally, tried: int, behind: Array, k: _Settings) -> int:
    """The leader, and those of `tried` that may yet beat it."""
    leader = _leader(results, tried, behind, k.caution)
    unseen = (k.spread * tally.share_of_one(results) / 2) ** 2  # a rare deal that tells two actions apart
    for a in range(last(tried) + 1):
        if has(tried, a) and a != leader:
            errors = _UNLIKELY - k.caution * math.sqrt(max(behind[a] - behind[leader], 0))
            hope = errors * math.sqrt(tally.gap_variance(results, a, leader) + unseen)
            if tally.mean(results, a) + hope < tally.mean(results, leader) + k.negligible * k.spread:
                tried ^= 1 << a
    return tried


@Callback
def _choose(t: State, actions: Actions, noise: int, address: int) -> int:
    k, seat, choices = record_at(address, _SETTINGS), t.seat, count(actions)
    view, behind = copy_of(t), stack(np.float32, MOST_CHOICES)
    hide(view, seat)
    tried = _shortlist(view, actions, noise, k, behind)
    if count(tried) == 1 and not k.report:
        return network.nth_action(actions, first(tried))

    sampler, sieve, results = stack(SAMPLER, 1)[0], stack(SIEVE, 1)[0], stack(TALLY, 1)[0]
    outcomes = stack(np.float64, MOST_CHOICES)
    prepare(sampler, view, seat)
    tally.reset(results)
    outcomes[:] = 0
    set_up(sieve, k.draws, k.network != 0)
    played = moves_played = 0
    for draw in range(k.worlds * k.draws):
        if k.effort and played and sieve.moves_weighed + moves_played * _UNFORCED > k.effort * k.worlds:
            break
        key, world = word(noise, draw), copy_of(view)
        redeal(sampler, world, seat, key)
        weight = weigh(world, seat, k, sieve, key)
        if weight == 0:
            continue
        for a in range(choices):
            if has(tried, a):
                ending = copy_of(world)
                rules.apply(ending, network.nth_action(actions, a))
                play_out(ending, word(key, -3), k.chooser, k.settings)
                outcomes[a] = knowledge.utility(ending, seat)
                moves_played += 0 if k.report else ending.moves - view.moves
        tally.add(results, weight, outcomes, choices)
        played += 1
        if k.negligible and not k.report and played >= _FIRST_LOOK and played % _LOOK_EVERY == 0:
            tried = _contenders(results, tried, behind, k)
            if count(tried) == 1:
                break
        if played == k.worlds:
            break

    if k.report:
        report = record_at(k.report, _REPORT)
        for a in range(choices):
            report.values[a] = tally.mean(results, a)
            for b in range(choices):
                report.covariance[a, b] = tally.covariance(results, a, b)
    return network.nth_action(actions, _leader(results, tried, behind, k.caution))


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
        **tuning: float,
    ) -> None:
        super().__init__(game, "search", seed)
        if rollout._player().chooser == OUTSIDE:
            raise InputError(f"search needs a compiled rollout player, and {rollout.name} runs in Python")
        self._rollout = rollout
        given = {"worlds": whole_number("worlds", worlds, 1, MOST_WORLDS), "spread": KITS[game.name].spread}
        self._settings = packed(_Settings, _TUNING | DOUBTS | tuning | given)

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
        """The rollout player's addresses are filled in here, since a copy or another process has its own."""
        player = self._rollout._player()
        self._settings["chooser"], self._settings["settings"] = player
        self._settings["network"] = player.settings if isinstance(self._rollout, Policy) else 0
        return Player(_choose[self.game._spec.state], address_of(self._settings))
