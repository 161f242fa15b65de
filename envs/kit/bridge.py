"""Between the values that rules use and the integers that kernels take. The compiler knows each of these by name."""

import copy
from typing import Any

from trickgym.envs.kit.cards import Card, Cards
from trickgym.envs.kit.fields import record_of, shape_of
from trickgym.envs.support.errors import RulesError


def check(holds: object, mistake: str) -> None:
    if not holds:
        raise RulesError(mistake)


def bits_of(rules: Any, cards: object) -> int:
    bits: int = shape_of(rules).no_cards.bits_of(cards)
    return bits


def cards_in(rules: Any, bits: int) -> Cards:
    cards: Cards = shape_of(rules).no_cards.having(bits)
    return cards


def card_numbered(rules: Any, number: int) -> Card:
    card: Card = shape_of(rules).held.decode(number)
    return card


def choices_of(rules: Any, calls: object) -> int:
    bits: int = shape_of(rules).choices_of(calls)
    return bits


def announced(rules: Any, value: Any) -> Any:
    """Only `check_game` needs to know."""
    record_of(rules).announced.append(value)
    return value


def copy_field(rules: Any, source: str, target: str) -> None:
    record = record_of(rules)
    slots = shape_of(rules).slots
    setattr(record, slots[target].stored, copy.copy(getattr(record, slots[source].stored)))
