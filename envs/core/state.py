"""One table as one fixed-size record. The kit adds a game's own fields to `State`, under their names."""

from typing import TYPE_CHECKING, Annotated, TypeAlias

import numpy as np

from trickgym.envs.jit.record import Medium, Record, Small, Word

Cards: TypeAlias = int  # one bit for each card
Actions: TypeAlias = int  # one bit for each *choice*: see `rules.first_action`. A card's number is the card's own.

Short: TypeAlias = Annotated[int, np.int16]
SmallBySeat: TypeAlias = Annotated[list[int], np.int8, "seats"]
MediumBySeat: TypeAlias = Annotated[list[int], np.int32, "seats"]
WordBySeat: TypeAlias = Annotated[list[int], np.int64, "seats"]

NOBODY = -1
NO_CARD = -1
NO_SUIT = -1
HIDDEN = -1  # in a view's history: a card that another seat chose unseen
PUT_AWAY = -2  # in place of a seat that is given a card

OVER, PLAYING, FIRST_CALL = range(3)  # phases; a game numbers its own from FIRST_CALL
RUNNING, FINISHED, TRUNCATED = range(3)  # where the episode stands
EPISODES = ("match", "hand")
REWARDS = ("margin", "points", "win")
MATCH, HAND = range(2)
MARGIN, POINTS, WIN = range(3)

MOST_ACTIONS = 128
MOST_CHOICES = 64  # the bits of a word of legal actions
MOST_MOVES = 511  # in a hand
MOST_CARDS_DEALT = 20  # to a seat
MOST_CARDS_IN_A_DECK = 64
MOST_SUITS = 5  # trumps may be a suit of their own
SUITS_IN_A_DECK = 4
MOST_ENTRIES = 4096  # of an observation, which is packed on the stack
TRICK_DIGITS = 4
SEATS_IN_VOIDS = 8
KEPT_LEVELS = 16


class _Declared(int):
    """To a type checker, a game's own field is a number, or has one for each seat."""

    def __getitem__(self, seat: int) -> int:
        raise NotImplementedError

    def __setitem__(self, seat: int, value: int) -> None: ...


_UNUSED = "passers passes showers takers facts turns plays dummies unlooked stock drawers drawable"


class State(Record, seats=1, moves=1, calls=1, digits=1, **dict.fromkeys(_UNUSED.split(), 0)):
    """What every game keeps. An array that a game has no use for has no entries."""

    # Chance. Neither stream is ever advanced: a draw is a hash of the stream and a counter.
    stream: Word  # decides the deals
    luck: Word  # decides the random choices of seated agents
    deals: Word  # hands dealt at this table, over all its episodes

    # Where the cards are.
    hands: WordBySeat
    face_down: Annotated[list[int], np.int64, "unlooked"]  # dealt to each seat, and not yet looked at
    undealt: Word
    upcard: Small

    # The trick being played.
    trick: Word
    led: Word  # every card of the suit led; none before the lead
    beats: Word  # every card that would take the trick now
    led_suit: Small
    leader: Small
    winner: Small  # of this trick so far; before its lead, of the last one
    to_play: Small  # seats yet to play, the seat to act included; none before the play
    turn: Annotated[list[int], np.int8, "turns"]  # the seat whose card is due, where another may be to act
    played_by: Annotated[list[int], np.int8, "dummies"]  # the seat that chooses each one's cards

    # The hand so far.
    played: WordBySeat
    gone: Word  # every card played
    trick_digits: Annotated[list[int], np.int64, "digits"]  # each finished trick's number, in binary
    voids: Word  # bit `suit * SEATS_IN_VOIDS + seat`: that seat has shown out of that suit
    taken: Annotated[list[int], np.int64, "takers"]  # the cards of each seat's tricks
    won: SmallBySeat  # tricks
    tricks: Small  # finished
    history: Annotated[list[int], np.int8, "moves"]  # numbered as the deck is, and then the calls
    actors: Annotated[list[int], np.int8, "moves"]  # a card's is the seat that held it
    played_at: Annotated[list[int], np.int16, "plays"]  # each card's move, in a game where calls come between them
    moves: Short
    phase: Small
    seat: Small  # to act
    dealer: Small
    hand_size: Small  # cards dealt to each seat
    active: Small  # seats that play to each trick
    points: MediumBySeat  # once the hand is over

    # How cards have moved before the play, from which hiding and sampling work out who knows what.
    goes_to: Annotated[list[int], np.int8, "calls"]  # for each move: a seat, PUT_AWAY or, for a call, NOBODY
    taker: Small
    taken_up: Word  # the cards that `taker` added to their hand
    taken_count: Small
    taken_at: Short  # how many moves had been made then
    buried: Word  # the cards that `taker` put away, face down
    to_bury: Small  # how many it has still to
    given: Annotated[list[int], np.int64, "passers"]  # by each seat
    received: Annotated[list[int], np.int64, "passers"]
    gave_to: Annotated[list[int], np.int8, "passers"]  # one bit for each seat
    arrived: Annotated[list[int], np.int16, "passes"]  # for each move, when its card was picked up; else 0
    shown: Annotated[list[int], np.int64, "showers"]  # to everyone, in each seat's hand
    face_up: Word  # shown while they were undealt
    shown_at: Short  # when the first of either was

    # The stock, and how its cards have moved. Its time is counted in cards drawn.
    pile: Annotated[list[int], np.int8, "stock"]  # as it was dealt, from the top, with any upcard last
    dealt: Annotated[list[int], np.int64, "drawers"]  # to each seat
    stock: Small  # cards that can still be drawn
    drawn: Small
    drawn_by: Annotated[list[int], np.int8, "stock"]
    seen_in: Annotated[list[int], np.int8, "drawable"]  # for each card, the hand in which the table first saw it
    seen_after: Annotated[list[int], np.int8, "drawable"]

    # The lengths that have been announced since cards last moved: a seat held so many of these cards.
    told: Small
    told_seat: Annotated[list[int], np.int8, "facts"]
    told_count: Annotated[list[int], np.int8, "facts"]
    told_cards: Annotated[list[int], np.int64, "facts"]

    # The episode.
    scores: MediumBySeat
    hands_played: Medium
    number: Medium  # `hands_played`, at the deal
    status: Small
    seats: Small
    episode: Small
    reward: Small

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> _Declared: ...
