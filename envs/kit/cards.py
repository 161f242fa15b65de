"""Cards, suits and sets of cards, as a game's rules name them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn

from trickgym.envs.core.cards import CARD_NAME, JOKERS, SUIT_NAMES
from trickgym.envs.core.cards import SUITS as LETTERS
from trickgym.envs.support.errors import RulesError, show, whole_number

_RANK = re.compile(r"[1-9A-Z]|1[0-9]")


class Kind:
    """Cards by description, such as the jacks. It belongs to no deck, so it has no length."""

    def __init__(self, includes: Callable[["Card"], bool]) -> None:
        self.includes = includes

    def __contains__(self, card: object) -> bool:
        return card is not None and self.includes(Card(card))

    def _with(self, other: object, keeps: Callable[[bool, bool], bool]) -> Any:
        if not isinstance(other, Kind):
            return NotImplemented
        return Kind(lambda card: keeps(card in self, card in other))

    def __or__(self, other: object) -> "Kind":
        return self._with(other, lambda a, b: a or b)  # type: ignore[no-any-return]

    def __and__(self, other: object) -> "Kind":
        return self._with(other, lambda a, b: a and b)  # type: ignore[no-any-return]

    def __sub__(self, other: object) -> "Kind":
        return self._with(other, lambda a, b: a and not b)  # type: ignore[no-any-return]

    def __invert__(self) -> "Kind":
        return Kind(lambda card: card not in self)


class Suit(Kind, str):
    """It equals its name, such as "clubs". As a kind, it is the cards that are printed with it."""

    def __init__(self, name: str) -> None:
        super().__init__(lambda card: card.suit == name)

    @property
    def same_colour(self) -> "Suit":
        return SUITS[-1 - SUITS.index(self)]

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Ours go by their names here, so that `is` still holds in another process."""
        return next((name for name, value in globals().items() if value is self), (Suit, (str(self),)))


SUITS = tuple(map(Suit, SUIT_NAMES))
CLUBS, DIAMONDS, HEARTS, SPADES = SUITS
TRUMPS = Suit("trump")  # a fifth, for `suit_of` to put cards in. No card is printed with it.


class Card(str):
    """It equals its name, such as "QS"."""

    def __new__(cls, name: object) -> "Card":
        if not isinstance(name, str) or not (CARD_NAME.fullmatch(name) or name[:1].islower()):
            raise RulesError(f'{show(name)} is not a card; a card is written as "QS" or "TD"')
        return super().__new__(cls, name)

    @property
    def rank(self) -> str:
        """Such as "Q", or "joker"."""
        return "joker" if self in JOKERS else str(self) if self[0].islower() else self[:-1]

    @property
    def suit(self) -> Any:
        """As printed. A joker's is None."""
        return SUITS[LETTERS.index(self[-1])] if self[-1] in LETTERS else None

    def __lt__(self, other: object) -> NoReturn:
        raise RulesError("cards have no order of their own; compare self.rank_of(card), or give it as key=")

    __gt__ = __le__ = __ge__ = __lt__


class Cards:
    """Some cards of a deck. It works as a frozenset does, with other cards, a kind, a suit or one card's name."""

    def __init__(self, bits: int, numbers: Mapping[Card, int]) -> None:
        self.bits = bits
        self._numbers = numbers

    def bits_of(self, cards: object) -> int:
        """The mask of anything that stands for cards of this deck. None stands for no card."""
        if isinstance(cards, Cards):
            return cards.bits
        if isinstance(cards, Kind):
            return sum(1 << number for card, number in self._numbers.items() if cards.includes(card))
        if cards is None or isinstance(cards, str):
            return 1 << self._numbers[Card(cards)] if cards is not None and Card(cards) in self._numbers else 0
        if isinstance(cards, Iterable):
            return sum({self.bits_of(Card(card)) for card in cards})
        raise RulesError(f"{show(cards)} is not a card, a suit or a set of cards")

    def having(self, bits: int) -> "Cards":
        return Cards(bits, self._numbers)

    def prefer(self, wanted: Any) -> "Cards":
        """Those of these cards that are wanted or, if none is, all of them."""
        return self & wanted or self

    def __and__(self, other: object) -> "Cards":
        return self.having(self.bits & self.bits_of(other))

    def __or__(self, other: object) -> "Cards":
        return self.having(self.bits | self.bits_of(other))

    def __sub__(self, other: object) -> "Cards":
        return self.having(self.bits & ~self.bits_of(other))

    def __rsub__(self, other: object) -> "Cards":
        return self.having(self.bits_of(other) & ~self.bits)

    __rand__ = __and__
    __ror__ = __or__

    def __invert__(self) -> "Cards":
        return self.having(self.bits_of(self._numbers) & ~self.bits)

    def __contains__(self, card: object) -> bool:
        return self.bits & self.bits_of(one_card(card)) != 0

    def __eq__(self, other: object) -> bool:
        return self.bits == self.bits_of(comparable(other))

    def __le__(self, other: object) -> bool:
        return not self - other

    def __ge__(self, other: object) -> bool:
        return not other - self

    def __hash__(self) -> int:
        return hash(self.bits)

    def __len__(self) -> int:
        return self.bits.bit_count()

    def __iter__(self) -> Iterator[Card]:
        return (card for card, number in self._numbers.items() if self.bits >> number & 1)

    def __repr__(self) -> str:
        return f"{{{' '.join(self)}}}"


class Trick(Cards):
    """The cards of a trick, which also have the order in which they were played."""

    def __init__(self, cards: Cards, order: Iterable[Card]) -> None:
        vars(self).update(vars(cards))
        self._order = list(order)

    def __iter__(self) -> Iterator[Card]:
        return iter(self._order)

    def __getitem__(self, place: Any) -> Any:
        return self._order[place]


def one_card(card: object) -> Card | None:
    if isinstance(card, Kind):
        raise RulesError("`in` takes one card; to ask whether there is any of a suit or a kind, write cards & it")
    return None if card is None else Card(card)


def comparable(other: object) -> object:
    """`self.suit_led == HEARTS` would look right, and be wrong wherever a card changes suit."""
    if other is None or isinstance(other, Suit):
        raise RulesError("these are cards, and not a suit or None; write `not cards`, or `cards & HEARTS`")
    return other


def _ranks(ranks: str) -> list[str]:
    listed = [rank.replace("10", "T") for rank in (ranks.split() if " " in ranks else ranks)]
    for rank in listed:
        if not _RANK.fullmatch(rank):
            raise RulesError(f'{show(rank)} is not a rank; write "9TJQKA", or "9 10 11 12 J" with spaces')
    return listed


def deck(ranks: str, suits: str = LETTERS, jokers: int = 0, without: str = "") -> tuple[Card, ...]:
    """Every card of these ranks, which go from low to high, and then any jokers: `LJ` and `BJ`, or `BJ` alone.

    Decks may be added together.
    """
    names = [rank + suit for rank in _ranks(ranks) for suit in suits]
    names += JOKERS[len(JOKERS) - whole_number("jokers", jokers, 0, len(JOKERS)) :]
    left_out = cards(without)
    return tuple(Card(name) for name in names if name not in left_out)


def cards(names: str) -> Kind:
    """The cards that these words name, each a card such as `QS`, a rank such as `J`, or `joker`."""
    words = names.split()
    for word in words:
        if not (word == "joker" or _RANK.fullmatch(word) or CARD_NAME.fullmatch(word)) or word == "10":
            raise RulesError(f'{show(word)} is neither a card, such as "TD", nor a rank, such as "T"')
    return Kind(lambda card: card in words or card.rank in words)
