"""Agents' decisions as arrays, for imitation and other supervised learning."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from trickgym.agents.evaluation.arena import MOST_HANDS
from trickgym.agents.specs import AgentSpec, agents_for
from trickgym.envs.batches.lineup import Lineup
from trickgym.envs.batches.views import feature_numbers, views_of
from trickgym.envs.core import rules
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.episode import settle
from trickgym.envs.core.hiding import write_history
from trickgym.envs.core.layout import expand_mask
from trickgym.envs.core.observation import observe_hidden
from trickgym.envs.core.state import SEATS_IN_VOIDS
from trickgym.envs.core.tricks import make_move
from trickgym.envs.jit.buffers import Recycler
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import assign, stack
from trickgym.envs.jit.record import Array, copied
from trickgym.envs.jit.threads import Runner, check_threads
from trickgym.envs.support.errors import flag, whole_number
from trickgym.envs.support.passes import Passes
from trickgym.envs.tables.game import Game, GameSpec, as_game, engine_of

_MOST_ROWS = 1 << 15  # in a chunk
_HANDS_FOR_A_THREAD = 64


class Chunk(NamedTuple):
    """Every move of some whole hands, forced ones too, in the order that they were made."""

    obs: Array  # [rows, observation_size] int8, of the seat that moved; or its features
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
    positions: Array,
    start: int,
    stop: int,
) -> None:
    """Make the moves of `played` again at `dealt`, writing a row before each, from the hand's row in `firsts`.

    `obs`, `hidden`, `history` and `positions` may each be empty.
    """
    rewards = stack(np.float64, SEATS_IN_VOIDS)
    for i in range(max(start, 0), stop):
        t = dealt[i]
        first = max(firsts[i], 0)
        for row in range(first, first + played[i].moves):
            seat[row] = t.seat
            action[row] = played[i].history[row - first]
            expand_mask(t, rules.legal(t), mask[row])
            if len(obs):
                rules.observe(t, t.seat, obs[row])
            if len(positions):
                assign(positions[row], t)
            if len(hidden):
                observe_hidden(t, t.seat, hidden.shape[1] // (t.seats + 1), hidden[row])
            if len(history):
                write_history(t, t.seat, history[row])
            make_move(t, action[row])
        for other in range(SEATS_IN_VOIDS):
            rewards[other] = 0
        settle(t, rewards)
        for row in range(first, first + played[i].moves):
            returns[row] = rewards[seat[row]]


class _Wanted(NamedTuple):
    hidden: bool
    history: bool
    features: bool


def _with_features(chunk: Chunk, positions: Array, game: Game, wanted: _Wanted, threads: int) -> Chunk:
    views = views_of(game, positions, threads=threads, features=True)
    return chunk._replace(
        obs=views.obs,
        mask=views.mask,
        action=feature_numbers(views)[np.arange(len(views)), chunk.action].astype(np.int64),
        hidden=engine_of(game).hidden(positions, chunk.seat, features=True) if wanted.hidden else None,
        history=views.history() if wanted.history else None,
    )


def _chunks(lineup: Lineup, hands: int, key: int, wanted: _Wanted, threads: int) -> Iterator[Chunk]:
    game = lineup.game
    engine = engine_of(lineup.game)
    plain = not wanted.features
    hidden = wanted.hidden and plain
    history = wanted.history and plain
    memory = [
        Recycler((_MOST_ROWS if plain else 0, game.observation_size), np.int8),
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
        positions = np.empty(0 if plain else rows, dealt.dtype)
        outputs = obs, mask, action, returns, seat, unseen, past, positions
        replay = functools.partial(_replay[engine.state], dealt, played, moves.cumsum() - moves, *outputs)
        Runner().run(replay, len(dealt), threads, _HANDS_FOR_A_THREAD)
        hand = np.arange(start, start + len(dealt)).repeat(moves)
        optional = unseen if hidden else None, past.reshape(rows, -1, 2) if history else None
        chunk = Chunk(obs, mask, action, returns, seat, hand, *optional)
        yield chunk if plain else _with_features(chunk, positions, game, wanted, threads)


def dataset(
    game: GameSpec,
    agents: AgentSpec | Sequence[AgentSpec] = "heuristic",
    hands: int = 10_000,
    seed: int | None = 0,
    hidden: bool = False,
    *,
    history: bool = False,
    features: bool = False,
    threads: int = 1,
) -> Iterator[Chunk]:
    """The hands that `simulate` would play, a chunk of up to 32,768 moves at a time. Each pass has the same deals."""
    game = as_game(game).replace(episode="hand")
    hands = whole_number("hands", hands, 1, MOST_HANDS)
    threads = check_threads(threads)
    key = seed_word(seed)
    lineup = Lineup(game, agents_for(agents, game, game.num_seats))
    wanted = _Wanted(flag("hidden", hidden), flag("history", history), flag("features", features))
    return Passes(lambda: _chunks(lineup, hands, key, wanted, threads))
