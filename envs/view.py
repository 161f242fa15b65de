"""A table as one seat sees it."""

from typing import TYPE_CHECKING

import numpy as np

from trickgym.envs import text
from trickgym.envs.core import loops
from trickgym.envs.core.cards import names
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.state import OVER, Array, fields
from trickgym.envs.game import Game

if TYPE_CHECKING:
    from trickgym.envs.table import Table


class View:
    """A snapshot, from `Table.view`. Whatever the seat cannot see is erased from it, so it cannot leak."""

    def __init__(self, game: Game, tables: Array, seat: int) -> None:
        self.game = game
        self.seat = seat
        self._tables = tables.copy()
        loops.hide_table[game._spec.state](self._tables, seat)

    @property
    def hand(self) -> list[str]:
        """The seat's cards, in order of action number."""
        return names(self._tables["hands"][0, self.seat], self.game.actions)

    @property
    def history(self) -> list[str]:
        """This hand's actions so far. A card that another seat put away face down is `??`."""
        return [move.action for move in text.moves_of(self.game, fields(self._tables))]

    @property
    def scores(self) -> list[int]:
        return list(self._tables["scores"][0, : self.game.num_seats].tolist())

    @property
    def key(self) -> str:
        """Names this information state among those of its game: what the seat has seen, and in what order."""
        t = fields(self._tables)
        facts = [
            f"seat {self.seat}",
            f"dealer {t.dealer}",
            f"hand {t.hands_played}",
            *self.game._spec.headline(t),
        ]
        parts = (map(str, self.scores), self.hand, names(t.taken_up, self.game.actions), self.history)
        return " | ".join([", ".join(facts), *map(" ".join, parts)])

    def legal_actions(self) -> list[str]:
        """The seat's legal actions: none, unless it is to act."""
        return names(self._legal(), self.game.actions)

    def observe(self) -> Array:
        """The same int8 vector as `Table.observe` gives for this seat."""
        obs: Array = self.game._observe(self._tables, np.array([self.seat]))[0][0]
        return obs

    def sample(self, seed: int | None = 0) -> "Table":
        """A table that looks the same from this seat, drawn uniformly from all that do.

        Its `deal` and `history` replay it, it has no past hands, and its later deals follow `seed`.
        """
        from trickgym.envs.table import Table  # each class makes the other

        tables = self._tables.copy()
        loops.sample_table[self.game._spec.state](tables, self.seat, seed_word(seed))
        return Table._of(self.game, tables)

    def _legal(self) -> int:
        if self._tables["seat"][0] != self.seat or self._tables["phase"][0] == OVER:
            return 0
        return loops.legal_actions[self.game._spec.state](self._tables)

    def __str__(self) -> str:
        return text.picture(self.game, fields(self._tables), [self.seat])

    def __repr__(self) -> str:
        return f"<View of {self.game!r}: {self.key}>"
