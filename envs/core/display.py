"""What a game says about a position, for the text, the picture and the browser table, which know no game."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

PLAY_A_CARD = "Play a card."


class Fact(NamedTuple):
    """A short phrase. One that is notable changes what is at stake, or who plays with whom."""

    text: str
    kind: Literal["plain", "notable", "trump"] = "plain"


class CardNote(NamedTuple):
    """For a card that is not what its face says."""

    kind: str  # one word
    tag: str  # written on the card
    meaning: str


class Display(NamedTuple):
    """A position, as the owner of a view is shown it."""

    prompt: str  # what the seat to act is asked
    trump: str | None = None  # the suit's name
    trump_sign: str | None = None  # in its place, where trump is more than a suit
    upcard_on_table: bool = False
    card_notes: Mapping[str, CardNote] = MappingProxyType({})
    call_notes: Mapping[str, str] = MappingProxyType({})  # what a legal call entails, where its name does not say
    token_face: str | None = None  # the card that a token stands for, if the owner knows
    bids: Sequence[str] = ()  # while a number of tricks is being bid, the call for each number from 0
    cheers: Mapping[int, str] = MappingProxyType({})  # what seats say once the hand is over


class Kitty(NamedTuple):
    """The game's words for face-down cards that a seat may take up."""

    name: str
    call: str  # takes them up
    taker: str  # the seat that did
    having_taken: str
