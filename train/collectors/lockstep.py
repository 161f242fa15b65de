"""Tables in lockstep: a kernel brings each to its next real choice, and all the actions are picked at once.

Tables, modules and experience stay on one device, so on a GPU nothing comes back to the host within a round.
Every round deals afresh, so a checkpoint need not hold the tables.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trickgym.agents.games import generics
from trickgym.agents.networks.inputs import Inputs
from trickgym.envs.batches.device import Device, DeviceArray
from trickgym.envs.batches.lineup import move_outsiders
from trickgym.envs.core import counters, rules
from trickgym.envs.core.chance import word
from trickgym.envs.core.state import OVER
from trickgym.envs.core.tricks import action_for, is_legal, make_move
from trickgym.envs.jit.bits import first
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import assign
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import engine_of
from trickgym.train.advantages import estimate
from trickgym.train.collectors.exploring import Explorer, weights_of
from trickgym.train.collectors.opponents import Opponents
from trickgym.train.collectors.seating import WINDOW, Seating, deal_hand, play_to_choice
from trickgym.train.experience import Experience
from trickgym.train.model import Model
from trickgym.train.threads import side_by_side

_VALUED_AT_ONCE = 1024
_JUST_UNDER_ONE = 1 - 1e-6


@Entry
def _advance(
    tables: Array,
    starts: Array,
    lineups: Array,
    coaching: Array,
    seed: int,
    match: Array,
    fresh: bool,
    chosen: Array,
    waiting: Array,
    seat: Array,
    paid: Array,
    done: Array,
    ended: Array,
    start: int,
    stop: int,
) -> None:
    """Deal `fresh` tables, or make any chosen moves. Then play on, from hand to hand, as `play_to_choice` does.

    The first hand to end where `done` is not set sets it, and fills `paid` and, unless that is empty, `ended`.
    """
    for i in range(max(start, 0), stop):
        t = tables[i]
        if fresh:
            deal_hand(t, starts, coaching, word(seed, i), 0)
        elif len(chosen):
            action = chosen[i]
            if not is_legal(t, rules.legal(t), action):  # outputs that are not numbers can choose anything
                action = action_for(t, first(rules.legal(t)))
            make_move(t, action)
        while True:
            waiting[i] = play_to_choice(t, lineups, coaching)
            if t.phase != OVER:
                break
            if not done[i]:  # in any further hand that ends, the learner had no say
                for other in range(paid.shape[1]):
                    paid[i, other] = generics.utility(t, other, match)
                done[i] = True
                if len(ended):
                    assign(ended[i], t)
            deal_hand(t, starts, coaching, word(t.stream, counters.NEXT_TRAINING_HAND), 0)
        seat[i] = t.seat


class Turn(NamedTuple):
    """The learner's next choice at every table, and what came of its last."""

    seat: Tensor
    paid: Tensor  # [tables, seats]: what the hand was worth, if it is done
    done: Tensor


class LockstepTables:
    """One round's tables."""

    def __init__(self, opponents: Opponents, device: Device, tables: int, random: np.random.Generator) -> None:
        self.records = device.empty((tables,), engine_of(opponents.game).blank.dtype)
        self._device = device
        self._threads = opponents.settings.threads
        self._seating = Seating.of(opponents, device, random, self_play=True)
        self._match = device.load(opponents.match)

    def begin(self) -> Turn:
        return self._play(True, self._device.empty((0,), np.int64), self.records[:0])

    def move(self, actions: DeviceArray, ended: DeviceArray | None = None) -> Turn:
        """`ended` gets the record of each hand that is done."""
        return self._play(False, actions, self.records[:0] if ended is None else ended)

    def _play(self, fresh: bool, chosen: DeviceArray, ended: DeviceArray) -> Turn:
        device = self._device
        roster, *seating = self._seating
        rows = len(self.records)
        waiting, seat = device.full((rows,), 0), device.full((rows,), 0)
        turn = seat, device.full((rows, device.game.num_seats), 0, np.float32), device.full((rows,), 0, np.bool_)
        while True:
            arguments = self.records, *seating, self._match, fresh, chosen, waiting, *turn, ended
            device.run(_advance, roster.runner, rows, self._threads, *arguments)
            if not move_outsiders(device.game, roster, self.records, waiting):
                return Turn._make(map(device.show, turn))
            fresh = False
            chosen = chosen[:0]


def _drawn(logits: Tensor) -> Tensor:
    """`torch.multinomial` takes a random number for every action, and waits for a GPU."""
    sums = logits.softmax(1).cumsum(1)
    total = sums[:, -1:]
    return (sums > torch.rand_like(total) * total * _JUST_UNDER_ONE).byte().argmax(1)


def _values(model: Model, device: Device, records: DeviceArray, rows: int, threads: int) -> Tensor:
    """No move waits for the critic, so it is asked afterwards, about many more rows at once."""

    @torch.no_grad()
    def of(start: int) -> Tensor:
        return model.values(model.experience(Inputs(device, records[start : start + rows])))

    return torch.cat(side_by_side(of, range(0, len(records), rows), threads))


@torch.no_grad()
def gather(
    opponents: Opponents, device: Device, model: Model, size: int, random: np.random.Generator, threads: int = 1
) -> Experience:
    """That many decisions of self-play, with their advantages. So many `threads` may call the critic."""
    settings = opponents.settings
    engine = engine_of(model.game)
    count = -(-size // WINDOW)
    tables = LockstepTables(opponents, device, count, random)
    records = device.empty((WINDOW * count,), engine.blank.dtype)
    ended = device.empty((WINDOW * count if settings.learns_the_match else 0,), engine.blank.dtype)
    explorer = Explorer(engine.definition.first_call, settings.exploring, count, model.device)
    rows = []
    turn = tables.begin()
    for step in range(WINDOW):
        at = slice(step * count, (step + 1) * count)
        device.assignable(records)[at] = device.assignable(tables.records)
        now = model.experience(Inputs(device, tables.records, settings.threads))
        log_policy = model.output(now).logits.log_softmax(1)
        log_policy = explorer.decisive(log_policy, now.mask)
        logits, explored, factors = explorer.logits(log_policy, now.mask)
        action = _drawn(logits)
        seat = turn.seat
        turn = tables.move(now.inputs.to_actions(action, model.by_features), ended[at])
        explorer.hands_ended(turn.done)
        rows.append((action, log_policy, explored, factors, seat, turn.paid, turn.done))
    action, log_policy, explored, factors, seat, paid, done = (
        torch.stack(column).to(model.device) for column in zip(*rows, strict=True)
    )
    values = _values(model, device, records, max(count, _VALUED_AT_ONCE), threads).view(WINDOW, count)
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
