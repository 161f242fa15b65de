"""Tables in lockstep: a kernel brings each to its next real choice, and torch picks all the actions at once.

Tables, networks and experience stay on one device, so on a GPU nothing comes back to the host within a round.
Every round deals afresh, so a checkpoint need not hold the tables.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from trickgym.agents.base import Agent
from trickgym.agents.games import PROFILES, generics
from trickgym.agents.games.encoding import FEATURE_WORDS, HIDDEN_WORDS, MOST_CHOICES
from trickgym.envs.batches.device import Device, DeviceArray
from trickgym.envs.core import rules
from trickgym.envs.core.chance import word
from trickgym.envs.core.layout import WORD, clear, expand_mask
from trickgym.envs.core.players import CHOOSER, OUTSIDE, SETTINGS, Player, choose, noise_now
from trickgym.envs.core.state import MOST_ACTIONS, OVER, Actions, State
from trickgym.envs.jit.bits import count, first, has, index, nth
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.memory import assign, stack
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.tables.game import engine_of
from trickgym.train.advantages import estimate
from trickgym.train.collectors.opponents import (
    Opponents,
    coach_calls,
    deal_from,
    left_open,
    lineup_for,
    lineups,
    start_for,
)
from trickgym.train.experience import Experience
from trickgym.train.model import Model
from trickgym.train.settings import Settings

WINDOW = 64  # decisions at each table in a round: enough for a few hands, so that no phase is favoured
_NEXT_HAND = -3  # a counter in a table's stream that no hand uses
_MILLION = 1_000_000  # a device's kernels take only integers, so a share is given in millionths


@kernel
def _action_for(actions: Actions, choice: int, observed: bool) -> int:
    """A network whose outputs are not numbers can choose anything, so whatever it says becomes a legal action."""
    if observed:
        return choice if 0 <= choice < MOST_ACTIONS and has(actions, choice) else first(actions)
    return nth(actions, min(max(choice, 0), count(actions) - 1))


@kernel
def _encode(t: State, actions: Actions, features_out: Array, options_out: Array, hidden_out: Array) -> None:
    features = stack(np.int64, FEATURE_WORDS)
    options = stack(np.int64, MOST_CHOICES)
    hidden = stack(np.int64, HIDDEN_WORDS)
    clear(features)
    clear(options)
    clear(hidden)
    generics.encode(t, actions, features[: len(features_out)], options, hidden)
    for out, words in ((features_out, features), (options_out, options), (hidden_out, hidden)):
        for at in range(len(out)):
            out[at] = words[at]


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
    chosen: Array,
    features: Array,
    options: Array,
    hidden: Array,
    obs: Array,
    mask: Array,
    seat: Array,
    paid: Array,
    done: Array,
    start: int,
    stop: int,
) -> None:
    """Make the chosen moves or, if there are none, deal. Then play on to the learner's next choice, and describe it.

    That is by `obs` and `mask` if they have rows, and otherwise by our features.
    """
    observed = len(obs) > 0
    for i in range(max(start, 0), stop):
        t = tables[i]
        fresh = len(chosen) == 0
        ended = False
        actions = 0
        action = -1 if fresh else _action_for(rules.legal(t), chosen[i], observed)
        for other in range(paid.shape[1]):
            paid[i, other] = 0
        while True:
            if not fresh:
                rules.apply(t, index(action, MOST_ACTIONS))
            if fresh or t.phase == OVER:
                if not fresh and not ended:  # in any further hand that ends, the learner had no say
                    for other in range(paid.shape[1]):
                        paid[i, other] = generics.utility(t, other)
                    ended = True
                key = word(seed, i) if fresh else word(t.stream, _NEXT_HAND)
                opening = starts[start_for(key, 0, len(starts))]
                assign(tables[i], opening)
                deal_from(t, opening, key, 0)
                fresh = False
            actions = left_open(t, passed / _MILLION, pass_action)
            table = lineup_for(t, len(seated))
            chooser = seated[table, t.seat, CHOOSER]
            settings = seated[table, t.seat, SETTINGS]
            if chooser == OUTSIDE and coach_calls(t, coached / _MILLION):
                chooser = coach
                settings = coach_settings
            if chooser == OUTSIDE and count(actions) > 1:
                break
            action = choose(t, actions, noise_now(t), chooser, settings)
        seat[i] = t.seat
        done[i] = ended
        if observed:
            rules.observe(t, t.seat, obs[i])
            expand_mask(actions, mask[i])
        else:
            _encode(t, actions, features[i], options[i], hidden[i])


class Turn(NamedTuple):
    """The learner's next choice at every table, and what came of its last."""

    inputs: Tensor
    hidden: Tensor
    options: Tensor
    seat: Tensor
    paid: Tensor  # [tables, seats]: what the hand was worth, if it is done
    done: Tensor


class LockstepTables:
    """One round's tables. If they are `observed`, a turn has observations and masks in place of our features."""

    def __init__(
        self, opponents: Opponents, device: Device, observed: bool, count: int, random: np.random.Generator
    ) -> None:
        game = opponents.game
        settings = opponents.settings
        self._device = device
        self._runner = Runner()
        self._observed = observed
        self._threads = settings.threads
        self._coach = self._player(opponents.heuristic)
        self._seatings = opponents.seatings(self._player)
        self._tables = device.empty((count,), engine_of(game).blank.dtype)
        starts = device.load(opponents.starts(random))
        seated = device.load(lineups(game, self._seatings, random))
        self._plan = (
            starts,
            seated,
            *self._coach.addresses,
            round(settings.coached * _MILLION),
            round(settings.passed * _MILLION),
            engine_of(game).idle_action,
            int(random.integers(2**63)),
        )
        profile = PROFILES[game.name]
        sizes = profile.inputs(game, settings.further_features), profile.sizes(game)[1]
        features, hidden_size = (-(-bits // WORD) for bits in sizes)
        ours = 0 if observed else count
        theirs = count if observed else 0
        self._layout = (
            *(((ours, width), np.int64) for width in (features, profile.most_choices, hidden_size)),
            ((theirs, game.observation_size), np.int8),
            ((theirs, len(game.actions)), np.bool_),
            ((count,), np.int64),
            ((count, game.num_seats), np.float32),
            ((count,), np.bool_),
        )

    def begin(self) -> Turn:
        return self._advance(self._device.empty((0,), np.int64))

    def move(self, chosen: Tensor) -> Turn:
        return self._advance(self._device.actions(chosen, len(self._tables)))

    def _player(self, agent: Agent) -> Player:
        return self._device.player(agent.as_player(self._runner), agent.name)

    def _advance(self, chosen: DeviceArray) -> Turn:
        device = self._device
        outputs = [self._device.empty(shape, dtype) for shape, dtype in self._layout]
        device.run(
            _advance, self._runner, len(self._tables), self._threads, self._tables, *self._plan, chosen, *outputs
        )
        features, options, hidden, obs, mask, *rest = map(device.show, outputs)
        return Turn(obs, hidden, mask, *rest) if self._observed else Turn(features, hidden, options, *rest)


@torch.no_grad()
def gather(
    opponents: Opponents, device: Device, model: Model, settings: Settings, random: np.random.Generator
) -> Experience:
    tables = LockstepTables(opponents, device, model.reads_observations, -(-settings.round_size // WINDOW), random)
    rows = []
    turn = Turn._make(column.to(model.device) for column in tables.begin())
    for _ in range(WINDOW):
        log_policy, values = model.forward(Experience(turn.inputs, turn.hidden, turn.options))
        noise = torch.empty_like(log_policy).exponential_().clamp_min_(1e-20).log_()
        chosen = (log_policy - noise).argmax(1)  # a draw from the policy, by Gumbel's trick
        chance = log_policy.gather(1, chosen[:, None])[:, 0].exp()
        before = turn
        turn = Turn._make(column.to(model.device) for column in tables.move(chosen))
        rows.append(
            (before.inputs, before.hidden, before.options, chosen, chance, values, before.seat, turn.paid, turn.done)
        )
    *decisions, seat, paid, done = (torch.stack(column) for column in zip(*rows, strict=True))
    advantages, known = estimate(torch, seat, paid / model.spread, done, decisions[-1], settings.gae_lambda, 1.0)
    experience = Experience(
        *(column.flatten(0, 1)[: settings.round_size] for column in (*decisions, advantages, known))
    )
    return experience._replace(hidden=None) if model.reads_observations else experience
