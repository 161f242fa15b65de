"""Which card beats which. `suit_of` and `rank_of` are run as Python, for every value of the fields that they read."""

import contextlib
import functools
import itertools
import math
from typing import Any, NamedTuple

from trickgym.envs.core.state import MOST_SUITS
from trickgym.envs.kit.cards import TRUMPS, Card, Suit
from trickgym.envs.kit.compiler import outside
from trickgym.envs.kit.fields import CARDS, around
from trickgym.envs.support.errors import RulesError, show

MOST_RANKINGS = 1024


class Unread(BaseException):
    """A field was read that has no value yet. The rules' own `except Exception` lets it by."""


class Probe:
    """A record that has only some fields."""

    def __getattr__(self, name: str) -> Any:
        raise Unread(name)


class Ranks(NamedTuple):
    """Under one value of those fields. Sets of cards are masks, and a suit is an index where a card has it."""

    cards: dict[Suit, int]
    trumps: int
    suit: dict[Card, int]
    followers: dict[Card, int]
    stronger: dict[Card, int]
    place: dict[Card, int]  # in its suit, from the lowest
    number: int  # which of those values it is


class Ranking:
    def __init__(self, shape: Any) -> None:
        self._shape = shape
        self.reads: list[str] = []
        self.at = functools.cache(self._ranks)
        while True:
            try:
                self._faces = self._every_face()
                break
            except Unread as unread:
                self._add(unread.args[0])
        given = {suit for faces in self._faces.values() for suit, _ in faces[1].values()}
        fifth = [TRUMPS] if TRUMPS in given else []
        self.suits: tuple[Suit, ...] = tuple(shape.rules.suits) or (*shape.printed, *fifth)
        if len(self.suits) > MOST_SUITS:
            raise RulesError(f"{shape.rules.__name__} has {len(self.suits)} suits, and trickgym takes {MOST_SUITS}")

    @property
    def cases(self) -> list[tuple[Any, ...]]:
        """The values of `reads` that give a ranking."""
        return list(self._faces)

    @property
    def has_ties(self) -> bool:
        """Whether two cards of a suit can be equal."""
        ties = (len({*faces.values()}) < len(faces) for _, faces in self._faces.values())
        return self._shape.has_twins or any(ties)

    def _add(self, stored: str) -> None:
        slots = self._shape.slots
        name = next(name for name, slot in slots.items() if slot.stored == stored)
        slot = slots[name]
        self.reads.append(name)
        cases = math.prod(len(slots[name].domain.values) + 1 for name in self.reads)
        is_own = slot.field.role in ("public", "option") or name == "upcard"
        if slot.by_seat or slot.domain is CARDS or not is_own or cases > MOST_RANKINGS:
            raise RulesError(
                f"{self._shape.rules.__name__}: suit_of and rank_of cannot read self.{name}. They may read options and "
                f"public fields of the whole table, such as trump, with at most {MOST_RANKINGS:,} values together"
            )

    def _every(self) -> list[tuple[Any, ...]]:
        return list(itertools.product(*(self._shape.slots[name].domain.members for name in self.reads)))

    def _every_face(self) -> dict[tuple[Any, ...], Any]:
        """Some values never come together in a hand, and the rules may fail on those. Not on all, though."""
        every = self._every()
        faces = {}
        for values in every:
            with contextlib.suppress(Exception):
                faces[values] = self._face(values)
        return faces or {every[-1]: self._face(every[-1])}

    def _face(self, values: tuple[Any, ...]) -> tuple[Suit | None, dict[Card, tuple[Suit | None, Any]]]:
        """Trump, and each card's suit and rank."""
        shape = self._shape
        record = Probe()
        for name, value in zip(self.reads, values, strict=True):
            shape.slots[name].write(record, 0, value, shape.no_cards)
        rules = around(shape, record)
        try:
            with outside.limited():
                faces = {card: (rules.suit_of(card), rules.rank_of(card)) for card in shape.numbers}
        except outside.Endless:
            raise RulesError(f"{shape.rules.__name__}: suit_of or rank_of does not end") from None
        for card, (suit, rank) in faces.items():
            if suit not in (rules.suits or (*shape.printed, TRUMPS)) and not (suit is None and card in rules.tokens):
                raise RulesError(f"{shape.rules.__name__}.suit_of({card!r}) gives {show(suit)}, which is not a suit")
            if not isinstance(rank, int | float):
                raise RulesError(f"{shape.rules.__name__}.rank_of({card!r}) gives {show(rank)}, which is not a number")
        return rules.trump, faces

    def _ranks(self, *values: Any) -> Ranks:
        trump, faces = self._faces.get(values) or self._face(values)
        masks = self._shape.masks
        cards: dict[Any, int] = dict.fromkeys(self.suits, 0)
        rising = sorted((card for card in faces if faces[card][0]), key=lambda card: faces[card][1])
        place = {}
        for card in rising:
            place[card] = (cards[faces[card][0]] & self._shape.all_cards).bit_count()
            cards[faces[card][0]] |= masks[card]
        fifth = cards.get(TRUMPS, 0)
        trumps = fifth | cards.get(trump, 0)
        stronger = {}
        for card in rising:
            suit, rank = faces[card]
            higher = sum(masks[c] for c in rising if faces[c][0] == suit and faces[c][1] > rank)
            stronger[card] = higher | (0 if suit == TRUMPS else fifth if suit == trump else trumps)
        suit = {card: self.suits.index(faces[card][0]) for card in rising}
        followers = {card: cards[faces[card][0]] for card in rising}
        return Ranks(cards, trumps, suit, followers, stronger, place, self._every().index(values))
