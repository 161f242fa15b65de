"""A table as one seat sees it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from trickgym.envs import text
from trickgym.envs.core import loops
from trickgym.envs.core.cards import names
from trickgym.envs.core.chance import seed_word
from trickgym.envs.errors import InputError
from trickgym.envs.fixed import fixed
from trickgym.envs.game import Game, check_seat, engine_of
from trickgym.envs.jit.record import Array, fields

if TYPE_CHECKING:
    import trickgym as tg


class Makers:
    """What a view deals its samples into. The modules above this one, which give out views, fill it in."""

    table: ClassVar[Callable[[Game, Array], "tg.Table"]]


class View:
    """A snapshot, from `Table.view`. Whatever the seat cannot see is erased from it, so it cannot leak."""

    game: Game = fixed()
    seat: int = fixed()

    def __init__(self, game: Game, tables: Array, seat: int) -> None:
        engine = engine_of(game) if isinstance(game, Game) else None
        if not (
            engine and isinstance(tables, np.ndarray) and (tables.shape, tables.dtype) == ((1,), engine.blank.dtype)
        ):
            raise InputError("a View is not made directly: use table.view(seat)")
        self.game, self.seat = game, check_seat(game, seat)
        self._tables = tables.copy()
        loops.hide_table[engine.state](self._tables, self.seat)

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
            *engine_of(self.game).definition.headline(t),
        ]
        parts = (map(str, self.scores), self.hand, names(t.taken_up, self.game.actions), self.history)
        return " | ".join([", ".join(facts), *map(" ".join, parts)])

    def legal_actions(self) -> list[str]:
        """The seat's legal actions: none, unless it is to act."""
        return names(legal_in(self), self.game.actions)

    def observe(self) -> Array:
        """The same int8 vector as `Table.observe` gives for this seat."""
        obs: Array = engine_of(self.game).observe(self._tables, np.array([self.seat]))[0][0]
        return obs

    def sample(self, seed: int | None = 0) -> "tg.Table":
        """A table that looks the same from this seat, drawn uniformly from all that do.

        Its `deal` and `history` replay it, it has no past hands, and its later deals follow `seed`.
        """
        tables = self._tables.copy()
        loops.sample_table[engine_of(self.game).state](tables, self.seat, seed_word(seed))
        return Makers.table(self.game, tables)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _tables=engine_of(state["game"]).upgraded(state["_tables"]))

    def __str__(self) -> str:
        return text.picture(self.game, fields(self._tables), [self.seat])

    def __repr__(self) -> str:
        return f"<View of {self.game!r}: {self.key}>"


def visible_record(view: View) -> Array:
    """The view's array of one record, with all that its seat cannot see erased."""
    return view._tables


def legal_in(view: View) -> int:
    """The seat's legal actions, as a mask."""
    return engine_of(view.game).legal(view._tables) if view._tables["seat"][0] == view.seat else 0
