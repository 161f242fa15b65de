"""Tables in lockstep: a kernel brings each to its next real choice, and all the actions are picked at once.

Tables, modules and experience stay on one device, so on a GPU nothing comes back to the host within a round.
Every round deals afresh, so a checkpoint need not hold the tables.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trickgym.agents.base import Agent, checked_choices
from trickgym.agents.games import generics
from trickgym.agents.networks.inputs import Inputs
from trickgym.envs.batches.device import Device, DeviceArray
from trickgym.envs.batches.roster import Roster
from trickgym.envs.batches.views import views_of
from trickgym.envs.core import counters, rules
from trickgym.envs.core.chance import word
from trickgym.envs.core.players import OUTSIDE, choose, noise_now, player_at
from trickgym.envs.core.state import OVER
from trickgym.envs.core.tricks import is_legal, make_move
from trickgym.envs.jit.bits import count, first
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import assign
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import engine_of
from trickgym.train.advantages import estimate
from trickgym.train.collectors.exploring import Explorer, weights_of
from trickgym.train.collectors.opponents import (
    Opponents,
    coach_calls,
    deal_from,
    left_open,
    lineup_for,
    pass_action_of,
    start_for,
)
from trickgym.train.experience import Experience
from trickgym.train.model import Model

WINDOW = 64  # decisions at each table in a round: enough for a few hands, so that no phase is favoured
_MILLION = 1_000_000  # a device's kernels take only integers, so a share is given in millionths
_JUST_UNDER_ONE = 1 - 1e-6
_STAY = -1  # in place of an action
_LEARNER = 0  # as the number, and the settings, of an OUTSIDE player


@Entry
def _advance(
    tables: Array,
    starts: Array,
    seated: Array,
    coach: int,
    coach_settings: int,
    coached: int,
    passed: int,
    pass_action: int,
    seed: int,
    match: Array,
    chosen: Array,
    waiting: Array,
    seat: Array,
    paid: Array,
    done: Array,
    ended: Array,
    start: int,
    stop: int,
) -> None:
    """Make the chosen moves or, if there are none, deal. Then play on until an OUTSIDE player has a choice.

    `waiting` gets that player's number. The first hand to end where `done` is not set sets it, and fills `paid`
    and, unless that is empty, `ended`. If there are no `starts`, a table stops there.
    """
    for i in range(max(start, 0), stop):
        t = tables[i]
        fresh = len(chosen) == 0
        action = 0 if fresh else chosen[i]
        if action == _STAY:
            continue
        if not (fresh or is_legal(t, rules.legal(t), action)):
            action = rules.first_action(t) + first(rules.legal(t))  # outputs that are not numbers can choose anything
        waiting[i] = _LEARNER
        while True:
            if not fresh:
                make_move(t, action)
            if fresh or t.phase == OVER:
                if not fresh and not done[i]:  # in any further hand that ends, the learner had no say
                    for other in range(paid.shape[1]):
                        paid[i, other] = generics.utility(t, other, match)
                    done[i] = True
                    if len(ended):
                        assign(ended[i], t)
                if len(starts) == 0:
                    break
                key = word(seed, i) if fresh else word(t.stream, counters.NEXT_TRAINING_HAND)
                opening = starts[start_for(key, 0, len(starts))]
                assign(tables[i], opening)
                deal_from(t, opening, key, 0)
                fresh = False
            actions = left_open(t, passed / _MILLION, pass_action)
            chooser, settings = player_at(t, seated[lineup_for(t, len(seated))])
            if chooser == OUTSIDE and settings == _LEARNER and coach_calls(t, coached / _MILLION):
                chooser = coach
                settings = coach_settings
            if chooser == OUTSIDE and count(actions) > 1:
                waiting[i] = settings >> 1
                break
            action = rules.first_action(t) + choose(t, actions, noise_now(t), chooser, settings)
        seat[i] = t.seat


class Turn(NamedTuple):
    """The learner's next choice at every table, and what came of its last."""

    seat: Tensor
    paid: Tensor  # [tables, seats]: what the hand was worth, if it is done
    done: Tensor


class LockstepTables:
    """One round's tables. Unless it is `self_play`, no hand is coached, and only `Opponents.against` is seated."""

    def __init__(
        self, opponents: Opponents, device: Device, tables: int, random: np.random.Generator, self_play: bool = True
    ) -> None:
        game = opponents.game
        settings = opponents.settings
        self.records = device.empty((tables,), engine_of(game).blank.dtype)
        self._device = device
        self._roster = Roster(device)
        self._threads = settings.threads
        self._coach = self._roster.player(opponents.heuristic)
        self._starts = device.load(opponents.starts(random))
        self._lineups = opponents.lineups(self._roster, random, self_play)
        self._seated = device.load(self._lineups)
        self._shares = round(settings.coached * self_play * _MILLION), round(settings.passed * _MILLION)
        self._match = device.load(opponents.match)
        self._seed = int(random.integers(2**63))

    def begin(self) -> Turn:
        return self.move(self._device.empty((0,), np.int64))

    def move(self, actions: DeviceArray, ended: DeviceArray | None = None) -> Turn:
        """`ended` gets the record of each hand that is done."""
        return self._play(self.records, actions, self._starts, self._seated, self._shares, ended)

    def play_out(self, records: Array, actions: Array, finisher: Agent) -> Tensor:
        """[tables, seats]: what these hands are worth after these actions, with `finisher` in the learner's seats."""
        is_learners = (self._lineups == (OUTSIDE, _LEARNER)).all(axis=2, keepdims=True)
        seated = np.where(is_learners, self._roster.player(finisher).addresses, self._lineups)
        return self._play(records, actions, self._starts[:0], seated, (0, 0)).paid

    def _play(
        self,
        records: DeviceArray,
        chosen: DeviceArray,
        starts: DeviceArray,
        seated: DeviceArray,
        shares: tuple[int, int],
        ended: DeviceArray | None = None,
    ) -> Turn:
        device = self._device
        game = device.game
        rows = len(records)
        waiting, seat = device.full((rows,), _LEARNER), device.full((rows,), 0)
        turn = seat, device.full((rows, game.num_seats), 0, np.float32), device.full((rows,), 0, np.bool_)
        plan = starts, seated, *self._coach.addresses, *shares, pass_action_of(game), self._seed, self._match
        out = waiting, *turn, records[:0] if ended is None else ended
        while True:
            device.run(_advance, self._roster.runner, rows, self._threads, records, *plan, chosen, *out)
            if not (self._roster.outsiders and waiting.any()):
                return Turn._make(map(device.show, turn))
            chosen = np.full(rows, _STAY)
            for number, agent in enumerate(self._roster.outsiders, 1):
                if len(asked := np.flatnonzero(waiting == number)):
                    chosen[asked] = checked_choices(agent, views_of(game, records, asked))


def _drawn(logits: Tensor) -> Tensor:
    """`torch.multinomial` takes a random number for every action, and waits for a GPU."""
    sums = logits.softmax(1).cumsum(1)
    total = sums[:, -1:]
    return (sums > torch.rand_like(total) * total * _JUST_UNDER_ONE).byte().argmax(1)


@torch.no_grad()
def gather(opponents: Opponents, device: Device, model: Model, size: int, random: np.random.Generator) -> Experience:
    """That many decisions of self-play, with their advantages."""
    settings = opponents.settings
    engine = engine_of(model.game)
    count = -(-size // WINDOW)
    tables = LockstepTables(opponents, device, count, random)
    records = device.empty((WINDOW * count,), engine.blank.dtype)
    ended = device.empty((WINDOW * count if settings.learns_the_match else 0,), engine.blank.dtype)
    explorer = Explorer(len(engine.definition.deck), settings.exploring, count, model.device)
    rows = []
    turn = tables.begin()
    for step in range(WINDOW):
        at = slice(step * count, (step + 1) * count)
        device.assignable(records)[at] = device.assignable(tables.records)
        now = model.experience(Inputs(device, tables.records, settings.threads))
        values = model.values(now)
        log_policy = model.output(now).logits.log_softmax(1)
        log_policy = explorer.decisive(log_policy, now.mask)
        logits, explored, factors = explorer.logits(log_policy, now.mask)
        action = _drawn(logits)
        seat = turn.seat
        turn = tables.move(now.inputs.to_actions(action, model.by_features), ended[at])
        explorer.hands_ended(turn.done)
        rows.append((action, log_policy, explored, factors, values, seat, turn.paid, turn.done))
    action, log_policy, explored, factors, values, seat, paid, done = (
        torch.stack(column).to(model.device) for column in zip(*rows, strict=True)
    )
    paid /= model.spread
    advantages, known = estimate(torch, seat, paid, done, values, settings.gae_lambda, 1.0)
    weights = weights_of(factors, done) * known
    columns = {
        "action": action,
        "old_logits": log_policy,
        "advantages": advantages * (weights > 0),
        "returns": values + advantages * (weights > 0),
        "known": weights > 0,
        "weights": weights,
        "explored": explored,
    }
    flat = {name: column.flatten(0, 1)[:size] for name, column in columns.items()}
    experience = model.experience(Inputs(device, records[:size], settings.threads), **flat)
    if settings.learns_the_match:
        experience.ended = ended.take(np.flatnonzero(done.numpy(force=True)))
    return experience
