"""Cards, suits and sets of cards, as a game's rules name them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn

from trickgym.envs.core.cards import CARD_NAME, JOKERS, SUIT_NAMES
from trickgym.envs.core.cards import SUITS as LETTERS
from trickgym.envs.support.errors import RulesError, show, whole_number

_RANK = re.compile(r"[1-9A-Z]|[12][0-9]")
_OWN_SUIT = re.compile(rf"[a-z]+ (?![{LETTERS}J])[A-Z]")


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
    """It equals its name, such as "clubs". As a kind, it is the cards that are printed with it.

    A game may make its own. The names of its cards end in `letter`, which is by default its first.
    """

    def __new__(cls, name: str, letter: str | None = None) -> "Suit":
        return super().__new__(cls, name)

    def __init__(self, name: str, letter: str | None = None) -> None:
        self.letter = str(name)[:1].upper() if letter is None else letter
        super().__init__(lambda card: card[-1] == self.letter and not card[0].islower())
        is_ours = (name, self.letter) in (*zip(SUIT_NAMES, LETTERS, strict=True), ("trump", ""))
        if not is_ours and not (_OWN_SUIT.fullmatch(f"{name} {self.letter}") and name not in (*SUIT_NAMES, "trump")):
            raise RulesError(
                f"a suit of your own needs a new name in lower case, and a capital letter other than {LETTERS} and J, "
                f'as in tg.Suit("cups", "U"); not {show(name)} and {show(self.letter)}'
            )

    @property
    def same_colour(self) -> "Suit":
        if self not in SUITS:
            raise RulesError(f"{self} has no colour")
        return SUITS[-1 - SUITS.index(self)]

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Ours go by their names here, so that `is` still holds in another process."""
        return next((name for name, value in globals().items() if value is self), (Suit, (str(self), self.letter)))


SUITS = tuple(map(Suit, SUIT_NAMES))
CLUBS, DIAMONDS, HEARTS, SPADES = SUITS
TRUMPS = Suit("trump", "")  # a fifth, for `suit_of` to put cards in. No card is printed with it.


class Card(str):
    """It equals its name, such as "QS"."""

    own_suit: Suit | None = None  # which `deck` gives it, where that is none of the four

    def __new__(cls, name: object) -> "Card":
        if isinstance(name, Card):
            return name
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
        return SUITS[LETTERS.index(self[-1])] if self[-1] in LETTERS else self.own_suit

    def __lt__(self, other: object) -> NoReturn:
        raise RulesError("cards have no order of their own; compare self.rank_of(card), or give it as key=")

    __gt__ = __le__ = __ge__ = __lt__


class Cards:
    """Some cards of a deck. It works as a frozenset does, with other cards, a kind, a suit or one card's name.

    Twins are two cards of a set, and their name stands for both.
    """

    def __init__(self, bits: int, masks: Mapping[Card, int]) -> None:
        self.bits = bits
        self._masks = masks

    def bits_of(self, cards: object) -> int:
        """The mask of anything that stands for cards of this deck. None stands for no card."""
        if isinstance(cards, Cards):
            return cards.bits
        if isinstance(cards, Kind):
            return sum(mask for card, mask in self._masks.items() if cards.includes(card))
        if cards is None:
            return 0
        if isinstance(cards, str):
            if _is_of_a_new_suit(card := Card(cards)) and not any(card[-1] == other[-1] for other in self._masks):
                raise RulesError(f"{show(cards)} is not a card, since no suit has the letter {card[-1]}")
            return self._masks.get(card, 0)
        if isinstance(cards, Iterable):
            return sum({self.bits_of(Card(card)) for card in cards})
        raise RulesError(f"{show(cards)} is not a card, a suit or a set of cards")

    def having(self, bits: int) -> "Cards":
        return Cards(bits, self._masks)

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
        return self.having(self.bits_of(self._masks) & ~self.bits)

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
        return (card for card, mask in self._masks.items() for _ in range((self.bits & mask).bit_count()))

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


def _is_of_a_new_suit(card: str) -> bool:
    return not card[0].islower() and card not in JOKERS and card[-1] not in LETTERS


def printed_suits(deck: Iterable[Card]) -> tuple[Suit, ...]:
    """The usual four or, if a deck has any of its own, just those that it has."""
    deck = list(deck)
    for card in deck:
        if _is_of_a_new_suit(card) and card.suit is None:
            raise RulesError(f'{show(card)} is of no suit; for one of your own, write tg.deck("123", tg.Suit("rods"))')
    own = {card[-1]: card.suit for card in deck if _is_of_a_new_suit(card)}
    if len(own) != len({*own.values()}) or any(own.get(card[-1], card.suit) != card.suit for card in deck):
        raise RulesError("each suit of a deck needs a name and a letter of its own")
    return (*(suit for suit in SUITS if not own or any(card.suit == suit for card in deck)), *own.values())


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


def _card_of(rank: str, suit: str) -> Card:
    if not isinstance(suit, Suit):
        return Card(rank + suit)
    card = Card(rank + suit.letter)
    card.own_suit = suit
    return card


def deck(ranks: str, suits: Iterable[str] = LETTERS, jokers: int = 0, without: str = "") -> tuple[Card, ...]:
    """Every card of these ranks, which go from low to high, and then any jokers: `LJ` and `BJ`, or `BJ` alone.

    `suits` are letters, or one `Suit` or several. Decks may be added together, and doubled.
    """
    listed = [suits] if isinstance(suits, Suit) else list(suits)
    made = [_card_of(rank, suit) for rank in _ranks(ranks) for suit in listed]
    made += map(Card, JOKERS[len(JOKERS) - whole_number("jokers", jokers, 0, len(JOKERS)) :])
    printed_suits(made)
    left_out = cards(without)
    return tuple(card for card in made if card not in left_out)


def cards(names: str) -> Kind:
    """The cards that these words name, each a card such as `QS`, a rank such as `J`, or `joker`."""
    words = names.split()
    for word in words:
        if CARD_NAME.fullmatch(word) and _is_of_a_new_suit(word):
            raise RulesError(f'{show(word)} is of none of the four suits; for your own, write SUIT & tg.cards("1 2")')
        if not (word == "joker" or _RANK.fullmatch(word) or CARD_NAME.fullmatch(word)) or word == "10":
            raise RulesError(f'{show(word)} is neither a card, such as "TD", nor a rank, such as "T"')
    return Kind(lambda card: card in words or card.rank in words)
