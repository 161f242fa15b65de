"""Sheepshead's further features, against what is true of the table."""

import numpy as np
import pytest

from tests.helpers import GAMES, positions
from trickgym.agents.games import generics
from trickgym.agents.games.encoding import FEATURE_WORDS
from trickgym.agents.games.sheepshead import features, roles
from trickgym.envs.core import rules
from trickgym.envs.core.state import MOST_CHOICES, NOBODY, PLAYING
from trickgym.envs.games.sheepshead.numbers import partner_of_picker
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array, fields
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import record_of

pytestmark = pytest.mark.slow
each_sheepshead = pytest.mark.parametrize("game", [game for game in GAMES if game.name == "sheepshead"], ids=str)


@Entry
def _encode(tables: Array, words: Array, options: Array) -> int:
    generics.encode(tables[0], rules.legal(tables[0]), words, options, words[:0])
    return partner_of_picker(tables[0])


def in_play(game):
    """Records in the play of picked hands, each with the picker's true side and its features by name."""
    for table in positions(game.replace(episode="hand"), 1500):
        t, words = fields(record_of(table)), np.zeros(FEATURE_WORDS, np.int64)
        partner = _encode[engine_of(game).state](record_of(table), words, np.zeros(MOST_CHOICES, np.int64))
        bits = int.from_bytes(words.tobytes(), "little") >> (features.FURTHER[0] - roles.LAYOUT.shared_bits)
        assert bits >> roles.LAYOUT.shared_bits == 0
        named = {field.name: bits >> field.slot.start & ((1 << field.slot.width) - 1) for field in roles.LAYOUT.shared}
        if t.phase == PLAYING and t.taker != NOBODY:
            yield t, {int(t.taker), partner} - {NOBODY}, named


@each_sheepshead
def test_a_seat_taken_for_a_friend_or_a_foe_is_one(game):
    seen = set()
    for t, picking, named in in_play(game):
        friend = (t.seat in picking) == ((t.seat + 1) % 5 in picking)
        seen.add(named["next"] & 7)
        assert named["next"] & 7 in (1 if friend else 2, 4)
    assert seen == {1, 2, 4}


@each_sheepshead
def test_the_steps_that_a_side_is_said_to_have_reached_are_reached(game):
    won = 0
    for t, picking, named in in_play(game):
        if t.seat not in picking:
            points = sum(int(t.points_taken[seat]) for seat in range(5) if seat not in picking)
            true = (points >= 30) | (points >= 60) << 1 | (points > 120 - t.picker_safe_at) << 2
            said, in_doubt = named["steps"] >> 1 & 7, named["role"] >> 5 & 1
            assert said & ~true == 0 and (in_doubt or said == true)
            won += said >> 1 & 1
    assert won
