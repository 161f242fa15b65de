"""Compiling a heuristic, which sits in one seat. It changes nothing, and reads only what that seat may know."""

from collections.abc import Sequence
from typing import Any

from trickgym.envs.core import tricks
from trickgym.envs.core.state import MOST_CHOICES
from trickgym.envs.kit import exchanges
from trickgym.envs.kit.compiler.tables import by_case
from trickgym.envs.kit.compiler.translator import Translator
from trickgym.envs.kit.compiler.values import Number, Raw, Table, Unsupported, Value
from trickgym.envs.kit.fields import Slot
from trickgym.envs.kit.shape import Shape

_HIDDEN = ("kitty", "taken_up", "buried")
_PUBLIC_KERNELS = (
    *(exchanges.put_away_by_the_seat, exchanges.hand_to_play, exchanges.whose_turn, exchanges.shown_by),
    tricks.shown_out,
)
_ONLY_ITS_OWN = "a heuristic may read only what the seat to act knows"


class Seated(Translator):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape, checks=True)
        self.label += ".heuristic"
        self._own_seat: set[str] = set()  # the variables that hold `self.seat`

    def changing(self, what: str) -> None:
        super().changing(what)
        raise Unsupported(f"a heuristic only chooses a move, so it cannot {what}")

    def copy(self, source: Slot, target: Slot) -> None:
        self.changing(f"assign self.{target.field.name}")

    def _check_known(self, slot: Slot, seat: Value | None) -> None:
        name = slot.field.name
        if name in _HIDDEN:
            raise Unsupported(f"{_ONLY_ITS_OWN}, and not self.{name}; for the cards still out, use self.outstanding")
        is_own = isinstance(seat, Number) and seat.code in self._own_seat
        if (name == "hands" or slot.field.role == "private") and not is_own:
            raise Unsupported(f"{_ONLY_ITS_OWN}, so of self.{name} it has only self.{name}[self.seat]")

    def read(self, slot: Slot, seat: Value | None = None) -> Value:
        self._check_known(slot, seat)
        value = super().read(slot, seat)
        if slot.field.name == "seat" and isinstance(value, Number):
            self._own_seat.add(value.code)
        return value

    def every_seat(self, slot: Slot) -> Table:
        self._check_known(slot, None)
        return super().every_seat(slot)

    def call_kernel(self, kernel: Any, arguments: Sequence[Value]) -> Value:
        if any(isinstance(given, Raw) for given in arguments) and kernel not in _PUBLIC_KERNELS:
            raise Unsupported(f"{_ONLY_ITS_OWN}, and this can look at hidden cards")
        return super().call_kernel(kernel, arguments)

    @by_case
    def choice_of(self, move: Value) -> Value:
        """Its bit in the kernel's `legal`, whose first is the action `lowest`."""
        with self.doubting():
            if not isinstance(move, Table):
                raise Unsupported("a heuristic gives one card or call; to pick a card, use min or max with a key")
            action = self.number(self.tabulate(self.shape.number_of, move))
        choice = self.named(f"{action.code} - lowest")
        is_legal = f"({choice} >= 0) & ({choice} < {MOST_CHOICES}) & legal >> ({choice} & {MOST_CHOICES - 1})"
        self.require(is_legal, "the heuristic chose a move that is not legal")
        return Number(choice, 0, MOST_CHOICES - 1)
