"""Reading and writing the fields of the record."""

import inspect
from typing import Any

from trickgym.envs.kit.cards import Cards, Trick
from trickgym.envs.kit.compiler.operators import Operators
from trickgym.envs.kit.compiler.tables import by_case
from trickgym.envs.kit.compiler.values import (
    THIS,
    Key,
    Mask,
    Method,
    Number,
    Seats,
    Table,
    This,
    Unsupported,
    Value,
    constant,
    is_constant,
    likeness,
    value_of,
)
from trickgym.envs.kit.fields import BOOLS, CARDS, Domain, Field, Slot
from trickgym.envs.kit.shape import Shape
from trickgym.envs.support.errors import InputError, RulesError, show


class Fields(Operators):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.assigned: set[str] = set()  # the fields that a hand can change

    def changing(self, what: str) -> None:
        raise NotImplementedError

    def outer(self, value: Any) -> Value:
        """A constant from outside the rules."""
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
        if isinstance(member, Field) and member is getattr(shape.rules, name):
            if name in shape.slots and shape.slots[name].by_seat:
                return Seats(shape.slots[name])
            return self.read(shape.slots[name]) if shape.holds(name) else constant(shape.constants[name])
        if inspect.isfunction(member):
            return Method(member, THIS)
        if isinstance(member, staticmethod | classmethod):
            return self.outer(member.__get__(None, shape.rules))
        if hasattr(type(member), "__get__"):
            raise Unsupported(f"self.{name} cannot be compiled; make it a plain method, a property or a constant")
        return self.outer(member)

    def load(self, domain: Domain, code: str) -> Value:
        if domain is BOOLS or isinstance(domain.values, range):
            return Number(code, domain.low, domain.high, domain is BOOLS, domain.optional)
        return Table((Key(code, domain.low - domain.optional, domain.members),), domain.members)

    @by_case
    def _stored(self, slot: Slot, value: Value) -> Value:
        """`Domain.encode`."""
        domain = slot.domain
        if domain is CARDS:
            return self.bits(value)
        mistake = f"self.{slot.field.name} is out of its range: it must be {domain}"
        if isinstance(value, Number) and (domain is BOOLS or isinstance(domain.values, range)):
            if not (value.optional and domain.optional):
                return self.integer(self.within(value, domain.low, domain.high, mistake))
            is_none = self.named(f"{value.code} < {value.low}")
            if value.low < domain.low or value.high > domain.high:
                self.require(f"{is_none} | ({value.code} >= {domain.low}) & ({value.code} <= {domain.high})", mistake)
            return Number(self.named(f"either({is_none}, {domain.low - 1}, {value.code})"))

        def encode(member: Any) -> int:
            try:
                return domain.encode(member)
            except InputError:
                raise InputError(f"{mistake}, and not {show(member)}") from None

        table = self.table(value)
        self.looked_up.append(table)
        return Number(self.look_up(self.tabulate(encode, table)))

    def read(self, slot: Slot, seat: Value | None = None) -> Value:
        at = None if seat is None else self._seat(slot, seat)
        if not self.shape.holds(slot.field.name):
            return constant(slot.start)
        code = f"t.{slot.stored}"
        if at is not None:
            code = f"{code} >> {at} & 1" if slot.is_mask_of_seats else f"{code}[{at}]"
        if slot.domain is CARDS:
            return Mask(self.named(code), Trick if slot.is_the_trick else Cards)
        return self.load(slot.domain, self.named(code))

    def write(self, slot: Slot, value: Value, seat: Value | None = None) -> None:
        """Without a seat, a `BySeat` field gets the value in every one."""
        try:
            slot.check_writable()
        except RulesError as error:
            raise Unsupported(str(error)) from None
        self.changing(f"assign self.{slot.field.name}")
        if not (is_constant(value) and likeness(value_of(value)) == likeness(slot.start)):
            self.assigned.add(slot.field.name)
        at = None if seat is None else self._seat(slot, seat)
        if not self.shape.holds(slot.field.name):
            return
        code = self.number(self._stored(slot, value)).code
        place = f"t.{slot.stored}"
        if slot.is_mask_of_seats and at is None:
            self.do(f"{place} = {code} * {(1 << self.shape.seats) - 1}")
        elif slot.is_mask_of_seats:
            self.do(f"{place} = {place} & ~(1 << {at}) | {code} << {at}")
        elif slot.by_seat:
            for each in map(str, range(self.shape.seats)) if at is None else [at]:
                self.do(f"{place}[{each}] = {code}")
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
        """A tuple of a bool for each seat, with one key."""
        seats = self.shape.seats
        members = tuple(tuple(bool(mask >> seat & 1) for seat in range(seats)) for mask in range(1 << seats))
        return Table((Key(self.named(f"t.{slot.stored}"), 0, members),), members)
