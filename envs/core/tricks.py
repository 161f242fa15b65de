"""Dealing, following suit and winning tricks, as every game does them.

Callers pass `seats`, so that a game with a fixed number has it folded in as a constant.
"""

from trickgym.envs.core import rules, twins
from trickgym.envs.core.state import (
    FIRST_CALL,
    MOST_CHOICES,
    NO_SUIT,
    NOBODY,
    PLAYING,
    SEATS_IN_VOIDS,
    Actions,
    Cards,
    State,
)
from trickgym.envs.jit.bits import count, either, first, has, index, one_hot, opaque
from trickgym.envs.jit.compile import kernel

_EACH_SUIT = sum(1 << suit * SEATS_IN_VOIDS for suit in range(4))
_GATHER_SUITS = sum(1 << (3 - suit) * SEATS_IN_VOIDS + suit for suit in range(4))  # brings those bits together


@kernel
def left_of(seat: int, seats: int) -> int:
    return either(seat + 1 == seats, 0, seat + 1)


@kernel
def seat_at(seat: int, places: int, seats: int) -> int:
    """The seat `places` to the left of `seat`."""
    return either(seat + places >= seats, seat + places - seats, seat + places)


@kernel
def places_from(seat: int, other: int, seats: int) -> int:
    """How many places to the left of `seat` the other one is."""
    return either(other < seat, other - seat + seats, other - seat)


@kernel
def open_hand(t: State, deck: Cards, seats: int) -> None:
    """With the hands and any upcard in place, give the first call to the dealer's left."""
    deck &= ~one_hot(t.upcard)
    for seat in range(len(t.hands)):
        deck &= ~t.hands[seat]
        t.played[seat] = 0
        t.won[seat] = 0
        t.points[seat] = 0
    for digit in range(len(t.trick_digits)):
        t.trick_digits[digit] = 0
    for seat in range(len(t.taken)):
        t.taken[seat] = 0
    t.undealt = deck
    t.trick = t.led = t.beats = t.gone = 0
    t.voids = t.tricks = t.moves = t.to_play = 0
    t.leader = t.winner = NOBODY
    t.led_suit = NO_SUIT
    t.hand_size = count(t.hands[0])
    t.active = seats
    t.phase = FIRST_CALL
    t.seat = left_of(t.dealer, seats)


@kernel
def note(t: State, action: int) -> None:
    """Add the action of the seat to act to the history."""
    move = index(t.moves, len(t.history))
    seat = t.seat
    t.moves = move + 1
    t.history[move] = action
    t.actors[move] = seat


@kernel
def start_play(t: State, leader: int) -> None:
    t.phase = PLAYING
    t.seat = leader
    t.to_play = t.active


@kernel
def action_for(t: State, choice: int) -> int:
    """The action that a bit of `rules.legal` stands for now."""
    return twins.action_of_move(t, rules.first_action(t) + choice)


@kernel
def choice_for(t: State, action: int) -> int:
    return twins.move_of_action(t, action) - rules.first_action(t)


@kernel
def is_legal(t: State, choices: Actions, action: int) -> bool:
    """Whether any number is that of an action among these."""
    choice = choice_for(t, action)
    return 0 <= choice < MOST_CHOICES and has(choices, choice) != 0


@kernel
def make_move(t: State, action: int) -> None:
    """`rules.apply`, given a legal action's number."""
    rules.apply(t, index(choice_for(t, action), MOST_CHOICES))


@kernel
def wants_a_call(t: State, choices: Actions) -> bool:
    """Given some of the legal moves."""
    return t.phase > PLAYING and rules.first_action(t) + first(choices) >= rules.about(t).cards


@kernel
def turn_of(t: State) -> int:
    """The seat that the next move is of: the seat to act, or a dummy that it plays for."""
    return t.turn[0] if len(t.played_by) and t.phase == PLAYING else t.seat


@kernel
def hand_before(t: State, seat: int) -> int:
    """Whose cards a seat is looking to play: its own, unless it is to play a dummy's."""
    return turn_of(t) if len(t.played_by) and seat == t.seat else seat


@kernel
def is_dummy(t: State, seat: int) -> bool:
    return len(t.played_by) > 0 and t.played_by[seat] != seat


@kernel
def dealt_to(t: State, seat: int) -> Cards:
    """A seat's cards, whether or not it has looked at them."""
    return t.hands[seat] | t.face_down[seat] if len(t.face_down) else t.hands[seat]


@kernel
def tricks_left(t: State) -> int:
    """This one included. With a stock, if all of it that can be is drawn."""
    return t.hand_size - t.tricks + ((t.drawn + t.stock) // len(t.hands) if len(t.pile) else 0)


@kernel
def move_of_card(t: State, number: int) -> int:
    """Where the history has the card that was played after so many others."""
    return t.played_at[number] if len(t.played_at) else t.moves - count(t.gone) + number


@kernel
def winner_of(t: State, trick: int) -> int:
    """Of a finished trick, counted from 0."""
    next_lead = (trick + 1) * t.active
    return t.actors[move_of_card(t, next_lead)] if next_lead < count(t.gone) else t.winner


@kernel
def play_card(t: State, card: int, suit: int, suit_cards: Cards, stronger: Cards) -> bool:
    """Play a card of `suit`, which the `stronger` cards would beat. Returns whether the trick is full."""
    seat = index(t.seat, len(t.hands))
    bit = 1 << card
    if t.to_play == t.active:
        t.led = suit_cards
        t.led_suit = suit
        t.leader = t.winner = seat
        t.beats = stronger
    else:
        wins = opaque(-has(t.beats, card))  # all ones or all zeros
        t.winner ^= (t.winner ^ seat) & wins
        t.beats ^= (t.beats ^ stronger) & wins
        t.voids |= (suit != t.led_suit) << (t.led_suit * SEATS_IN_VOIDS + seat & 63)
    t.trick |= bit
    t.gone |= bit
    t.to_play -= 1
    full = t.to_play == 0
    t.hands[seat] ^= bit
    t.played[seat] |= bit
    return full


@kernel
def count_trick(t: State) -> None:
    """The winner takes the trick."""
    number = t.tricks + 1
    trick = t.trick
    for digit in range(len(t.trick_digits)):
        t.trick_digits[digit] |= trick & -has(number, digit)
    t.tricks = number
    t.won[index(t.winner, len(t.won))] += 1
    if len(t.taken):
        t.taken[index(t.winner, len(t.won))] |= trick


@kernel
def clear_trick(t: State) -> bool:
    """The winner leads next. Returns whether that trick was the last."""
    t.trick = t.led = t.beats = 0
    t.led_suit = NO_SUIT
    t.leader = NOBODY
    t.seat = t.winner
    t.to_play = t.active
    return t.tricks == t.hand_size


@kernel
def shown_out(t: State, suit: int) -> int:
    """The seats that have failed to follow `suit`, one bit each."""
    return (t.voids >> (suit * SEATS_IN_VOIDS)) & ((1 << SEATS_IN_VOIDS) - 1)


@kernel
def voids_of(t: State, seat: int) -> int:
    """Those of the first four suits that `seat` has failed to follow, one bit each."""
    return ((t.voids >> seat) & _EACH_SUIT) * _GATHER_SUITS >> 3 * SEATS_IN_VOIDS & 15


@kernel
def seats_after(t: State, seats: int) -> int:
    """The seats that play to this trick after the seat to act, one bit each, if nobody sits out."""
    run = ((1 << (t.to_play - 1)) - 1) << (t.seat + 1)
    return (run | run >> seats) & ((1 << seats) - 1)


@kernel
def unseen(t: State, seat: int, deck: Cards) -> Cards:
    """The cards that `seat` has not seen in this hand."""
    own = t.hands[seat] | either(seat == t.taker, t.buried, 0)
    return deck & rules.deck(t) & ~(own | t.gone | one_hot(t.upcard) | rules.known(t, seat))
