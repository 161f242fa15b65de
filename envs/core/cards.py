"""Card names: `TD` on output; `td`, `10D` and `T♦` on input as well."""

import re
from collections.abc import Sequence

from trickgym.envs.jit.bits import positions

SUITS = "CDHS"
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
RANKS = "23456789TJQKA"
RANK_NAMES = {"T": "ten", "J": "jack", "Q": "queen", "K": "king", "A": "ace"}
JOKERS = ("LJ", "BJ")  # the little one and the big one
CARD_NAME = re.compile(rf"(?:[1-9A-Z]|1[1-9]|2[0-9])[A-IK-Z]|{'|'.join(JOKERS)}")  # a game may have suits of its own

# Phones add a variation selector after a suit's symbol.
_SPELLINGS = str.maketrans("♣♦♥♠♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f")


def by_rank(ranks: str, suits: str = SUITS) -> tuple[str, ...]:
    """A deck in which every card of a rank comes before the next rank, so a mask's lowest bit is a low card."""
    return tuple(rank + suit for rank in ranks for suit in suits)


def spelling(text: str, suits: str = SUITS) -> str:
    """The usual form of an action's name: upper case for a card, lower case for a call, and both in `call_AC`."""
    call, joint, last = text.strip().rpartition("_")
    card = last.translate(_SPELLINGS).upper().replace("10", "T")
    is_card = CARD_NAME.fullmatch(card) and (card in JOKERS or card[-1] in suits)
    return call.lower() + joint + (card if is_card else last.lower())


def spoken(card: str) -> str:
    """A card of a game's own suit has only its name."""
    if card in JOKERS:
        return ("little joker", "big joker")[JOKERS.index(card)]
    if card[-1] not in SUITS:
        return card
    return f"{RANK_NAMES.get(card[:-1], card[:-1])} of {SUIT_NAMES[SUITS.index(card[-1])]}"


def is_call(name: str) -> bool:
    return name[0].islower()


def names(mask: int, deck: Sequence[str]) -> list[str]:
    """The names of a mask's set bits."""
    return [deck[position] for position in positions(mask)]
