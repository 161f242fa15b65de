"""Records as arrays, for imitation and offline learning."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from trickgym.envs.jit.record import Array, copied
from trickgym.envs.records.checks import RecordError, each_of
from trickgym.envs.records.match import Match, positions
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import record_of


class Decisions(NamedTuple):
    obs: Array  # [decisions, observation_size] int8
    mask: Array  # [decisions, actions] bool
    action: Array  # int64
    returns: Array  # float32: the acting seat's rewards from here to the end of the record
    seat: Array  # int64


def _decisions(match: Match) -> Decisions:
    game = match.game
    tables = []
    actions = []
    paid_before = []
    paid = np.zeros(game.num_seats)
    for hand in range(len(match.hands)):
        known = [not match.unknown_cards(seat, hand) for seat in range(game.num_seats)]
        for table, action in positions(match, hand, rewards=paid):
            if known[seat := table.seat]:
                tables.append(copied(record_of(table)))
                actions.append(engine_of(game).number(action))
                paid_before.append(paid[seat])
    records = np.concatenate([engine_of(game).blank[:0], *tables], dtype=engine_of(game).blank.dtype)
    seats = records["seat"].astype(np.int64)
    obs, mask = engine_of(game).observe(records, seats)
    return Decisions(
        obs, mask.view(np.bool_), np.array(actions, np.int64), (paid[seats] - paid_before).astype(np.float32), seats
    )


def to_arrays(matches: Match | Iterable[Match]) -> Decisions:
    """Every decision of a seat whose cards are known, in order. The matches must share a layout."""
    wanted = "to_arrays takes matches, as read_records(file) gives them"
    parts = [_decisions(match) for match in each_of(matches, Match, wanted)]
    if len({part.obs.shape[1] for part in parts}) != 1:
        raise RecordError("to_arrays needs at least one match, and all of one game and number of players")
    return Decisions(*map(np.concatenate, zip(*parts, strict=True)))
