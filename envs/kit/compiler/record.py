"""Reading and writing the fields of the record."""

import inspect
from typing import Any

from trickgym.envs.kit.compiler.control import Control
from trickgym.envs.kit.compiler.values import (
    Key,
    Method,
    Seats,
    Table,
    This,
    Unsupported,
    Value,
    constant,
    is_constant,
)
from trickgym.envs.kit.fields import Field, Slot
from trickgym.envs.support.errors import RulesError


class Fields(Control):
    def changing(self, what: str) -> None:
        raise NotImplementedError

    def member(self, this: This, name: str) -> Any:
        kinds = self.shape.rules.__mro__
        for kind in kinds[kinds.index(this.beyond) + 1 if this.beyond else 0 :]:
            if name in vars(kind):
                return vars(kind)[name]
        raise Unsupported(f"the game has no self.{name}; to make it a field, declare it with tg.public or tg.private")

    def attribute(self, this: This, name: str) -> Value:
        """Any but a property."""
        member = self.member(this, name)
        shape = self.shape
        if isinstance(member, Field):
            if name in shape.slots and shape.slots[name].by_seat:
                return Seats(shape.slots[name])
            return self.read(shape.slots[name]) if shape.holds(name) else constant(shape.constants[name])
        return Method(member, This()) if inspect.isfunction(member) else constant(getattr(shape.rules, name))

    def read(self, slot: Slot, seat: Value | None = None) -> Value:
        if not self.shape.holds(slot.field.name):
            return constant(slot.start)
        code = f"t.{slot.stored}"
        if seat is not None:
            at = self._seat(slot, seat)
            code = f"{code} >> {at} & 1" if slot.is_mask_of_seats else f"{code}[{at}]"
        return self.load(slot.domain, self.named(code))

    def write(self, slot: Slot, value: Value, seat: Value | None = None) -> None:
        """Without a seat, a `BySeat` field gets the value in every one."""
        try:
            slot.check_writable()
        except RulesError as error:
            raise Unsupported(str(error)) from None
        self.changing(f"assign self.{slot.field.name}")
        if value != constant(slot.start):
            self.assigned.add(slot.field.name)
        if not self.shape.holds(slot.field.name):
            return
        code = self.store(slot.domain, value, f"self.{slot.field.name}")
        place = f"t.{slot.stored}"
        if slot.is_mask_of_seats and seat is None:
            self.do(f"{place} = {code} * {(1 << self.shape.seats) - 1}")
        elif slot.is_mask_of_seats and seat is not None:
            at = self._seat(slot, seat)
            self.do(f"{place} = {place} & ~(1 << {at}) | {code} << {at}")
        elif slot.by_seat:
            for at in map(str, range(self.shape.seats)) if seat is None else [self._seat(slot, seat)]:
                self.do(f"{place}[{at}] = {code}")
        else:
            self.do(f"{place} = {code}")

    def copy(self, source: Slot, target: Slot) -> None:
        is_array = source.by_seat and not source.is_mask_of_seats
        for at in [f"[{seat}]" for seat in range(self.shape.seats)] if is_array else [""]:
            self.do(f"t.{target.stored}{at} = t.{source.stored}{at}")

    def _seat(self, slot: Slot, seat: Value) -> str:
        seats = self.shape.seats
        mistake = f"self.{slot.field.name} is indexed by a seat, from 0 to {seats - 1}"
        code = self.within(seat, 0, seats - 1, mistake).code
        return code if is_constant(seat) else f"index({code}, {seats})"

    def every_seat(self, slot: Slot) -> Table:
        """A bool for each seat, as one key."""
        seats = self.shape.seats
        members = tuple(tuple(bool(mask >> seat & 1) for seat in range(seats)) for mask in range(1 << seats))
        return Table((Key(self.named(f"t.{slot.stored}"), 0, members),), members)
