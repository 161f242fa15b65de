"""Agents' decisions as arrays, for imitation and other supervised learning."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from trickgym.agents.evaluation.arena import MOST_HANDS
from trickgym.agents.specs import AgentSpec, agents_for
from trickgym.envs.batches.lineup import Lineup
from trickgym.envs.core import rules
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.episode import settle
from trickgym.envs.core.hiding import write_history
from trickgym.envs.core.layout import expand_mask
from trickgym.envs.core.observation import observe_hidden
from trickgym.envs.core.state import SEATS_IN_VOIDS
from trickgym.envs.jit.buffers import Recycler
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array, copied
from trickgym.envs.jit.threads import Runner, check_threads
from trickgym.envs.support.errors import flag, whole_number
from trickgym.envs.support.passes import Passes
from trickgym.envs.tables.game import Game, as_game, engine_of

_MOST_ROWS = 1 << 15  # in a chunk
_HANDS_FOR_A_THREAD = 64


class Chunk(NamedTuple):
    """Every move of some whole hands, forced ones too, in the order that they were made."""

    obs: Array  # [rows, observation_size] int8, of the seat that moved
    mask: Array  # [rows, actions] bool
    action: Array  # [rows] int64
    returns: Array  # [rows] float32: that seat's reward for the hand
    seat: Array  # [rows] int64
    hand: Array  # [rows] int64: the hand's number, as `simulate` counts them under the same seed
    hidden: Any  # [rows, hidden_size] int8, or None unless asked for
    history: Any  # [rows, most moves, 2] int8, as `Views.history` gives it, or None unless asked for


@Entry
def _replay(
    dealt: Array,
    played: Array,
    firsts: Array,
    obs: Array,
    mask: Array,
    action: Array,
    returns: Array,
    seat: Array,
    hidden: Array,
    history: Array,
    start: int,
    stop: int,
) -> None:
    """Make the moves of `played` again at `dealt`, writing a row before each, from the hand's row in `firsts`."""
    rewards = stack(np.float64, SEATS_IN_VOIDS)
    for i in range(max(start, 0), stop):
        t = dealt[i]
        first = max(firsts[i], 0)
        for row in range(first, first + played[i].moves):
            seat[row] = t.seat
            action[row] = played[i].history[row - first]
            rules.observe(t, t.seat, obs[row])
            expand_mask(rules.legal(t), mask[row])
            if len(hidden):
                observe_hidden(t, t.seat, hidden.shape[1] // (t.seats + 1), hidden[row])
            if len(history):
                write_history(t, t.seat, history[row])
            rules.apply(t, action[row])
        for other in range(SEATS_IN_VOIDS):
            rewards[other] = 0
        settle(t, rewards)
        for row in range(first, first + played[i].moves):
            returns[row] = rewards[seat[row]]


def _chunks(lineup: Lineup, hands: int, key: int, hidden: bool, history: bool, threads: int) -> Iterator[Chunk]:
    game = lineup.game
    engine = engine_of(lineup.game)
    memory = [
        Recycler((_MOST_ROWS, game.observation_size), np.int8),
        Recycler((_MOST_ROWS if hidden else 0, game.hidden_size), np.int8),
        Recycler((_MOST_ROWS if history else 0, 2 * engine.most_moves), np.int8),
    ]
    at_once = _MOST_ROWS // engine.most_moves
    for start in range(0, hands, at_once):
        dealt = engine.new_tables(min(at_once, hands - start), key, start)
        engine.open_episodes(dealt)
        lineup.finish_hands(played := copied(dealt), threads)
        moves = played["moves"].astype(np.int64)
        rows = int(moves.sum())
        obs, unseen, past = (array.new()[:rows] for array in memory)
        mask = np.empty((rows, len(game.actions)), np.bool_)
        returns = np.empty(rows, np.float32)
        action = np.empty(rows, np.int64)
        seat = np.empty(rows, np.int64)
        outputs = obs, mask, action, returns, seat, unseen, past
        replay = functools.partial(_replay[engine.state], dealt, played, moves.cumsum() - moves, *outputs)
        Runner().run(replay, len(dealt), threads, _HANDS_FOR_A_THREAD)
        hand = np.arange(start, start + len(dealt)).repeat(moves)
        yield Chunk(
            obs,
            mask,
            action,
            returns,
            seat,
            hand,
            unseen if hidden else None,
            past.reshape(rows, -1, 2) if history else None,
        )


def dataset(
    game: Game | str,
    agents: AgentSpec | Sequence[AgentSpec] = "heuristic",
    hands: int = 10_000,
    seed: int | None = 0,
    hidden: bool = False,
    *,
    history: bool = False,
    threads: int = 1,
) -> Iterator[Chunk]:
    """The hands that `simulate` would play, a chunk of up to 32,768 moves at a time. Each pass has the same deals."""
    game = as_game(game).replace(episode="hand")
    hands = whole_number("hands", hands, 1, MOST_HANDS)
    threads = check_threads(threads)
    key = seed_word(seed)
    lineup = Lineup(game, agents_for(agents, game, game.num_seats))
    hidden = flag("hidden", hidden)
    history = flag("history", history)
    return Passes(lambda: _chunks(lineup, hands, key, hidden, history, threads))
