"""One table as one fixed-size record. A game adds its own fields to `State`."""

from typing import Annotated, TypeAlias

import numpy as np

from trickgym.envs.jit.record import Medium, Record, Small, Word

Cards: TypeAlias = int  # one bit for each card
Actions: TypeAlias = int  # one bit for each *choice*: see `rules.first_action`. A card's number is the card's own.

SmallBySeat: TypeAlias = Annotated[list[int], np.int8, "seats"]
MediumBySeat: TypeAlias = Annotated[list[int], np.int32, "seats"]
WordBySeat: TypeAlias = Annotated[list[int], np.int64, "seats"]

NOBODY = -1
NO_CARD = -1
NO_SUIT = -1
HIDDEN = -1  # in a view's history: a card that another seat put away

OVER, PLAYING, FIRST_CALL = range(3)  # phases; a game numbers its own from FIRST_CALL
RUNNING, FINISHED, TRUNCATED = range(3)  # where the episode stands
EPISODES = ("match", "hand")
REWARDS = ("margin", "points", "win")
MATCH, HAND = range(2)
MARGIN, POINTS, WIN = range(3)

MOST_ACTIONS = 128
MOST_CHOICES = 64  # the bits of a word of legal actions
MOST_MOVES = 255  # in a hand
MOST_CARDS_DEALT = 16  # to a seat
MOST_CARDS_IN_A_DECK = 64
MOST_SUITS = 5  # trumps may be a suit of their own
SUITS_IN_A_DECK = 4
MOST_ENTRIES = 4096  # of an observation, which is packed on the stack
TRICK_DIGITS = 4
SEATS_IN_VOIDS = 8
KEPT_LEVELS = 16


class State(Record, seats=1, moves=1):
    """What every trick-taking game keeps."""

    # Chance. Neither stream is ever advanced: a draw is a hash of the stream and a counter.
    stream: Word  # decides the deals
    luck: Word  # decides the random choices of seated agents
    deals: Word  # hands dealt at this table, over all its episodes

    # Where the cards are.
    hands: WordBySeat
    undealt: Word
    taken_up: Word  # the cards that `taker` added to their hand
    buried: Word  # the cards that `taker` put away, face down
    taker: Small
    to_bury: Small  # how many cards `taker` has still to put away
    upcard: Small

    # The trick being played.
    trick: Word
    led: Word  # every card of the suit led; none before the lead
    beats: Word  # every card that would take the trick now
    led_suit: Small
    leader: Small
    winner: Small  # of this trick so far; before its lead, of the last one
    to_play: Small  # seats yet to play, the seat to act included

    # The hand so far.
    played: WordBySeat
    gone: Word  # every card played
    trick_digits: Annotated[list[int], np.int64, TRICK_DIGITS]  # each finished trick's number, in binary
    voids: Medium  # bit `suit * SEATS_IN_VOIDS + seat`: that seat has shown out of that suit
    won: SmallBySeat  # tricks
    tricks: Small  # finished
    history: Annotated[list[int], np.int8, "moves"]
    actors: Annotated[list[int], np.int8, "moves"]
    moves: Small
    phase: Small
    seat: Small  # to act
    dealer: Small
    hand_size: Small  # cards dealt to each seat
    active: Small  # seats that play to each trick
    points: SmallBySeat  # once the hand is over

    # The episode.
    scores: MediumBySeat
    hands_played: Medium
    status: Small
    seats: Small
    episode: Small
    reward: Small
