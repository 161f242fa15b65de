"""The kernels that `Rules` and `flow` change a table with. Those that move cards keep its log."""

from trickgym.envs.core.hiding import calls_made, forget_lengths
from trickgym.envs.core.state import NOBODY, PLAYING, PUT_AWAY, Cards, State
from trickgym.envs.core.tricks import move_of_card, turn_of
from trickgym.envs.jit.bits import count, first, has, one_hot
from trickgym.envs.jit.compile import kernel
from trickgym.envs.kit.stock import note_sight


@kernel
def ask(t: State, seat: int, phase: int) -> None:
    t.seat = seat
    t.phase = phase


@kernel
def drop_seat(t: State) -> None:
    t.active -= 1


@kernel
def clear(t: State) -> None:
    for seat in range(len(t.given)):
        t.given[seat] = t.received[seat] = t.gave_to[seat] = 0
    for seat in range(len(t.shown)):
        t.shown[seat] = 0
    for move in range(len(t.goes_to)):
        t.goes_to[move] = NOBODY
    for move in range(len(t.arrived)):
        t.arrived[move] = 0
    t.taken_up = t.buried = t.face_up = t.to_bury = t.taken_at = t.taken_count = 0
    t.shown_at = len(t.history)
    t.taker = NOBODY
    forget_lengths(t)
    for seat in range(len(t.played_by)):
        t.played_by[seat] = seat
    for card in range(len(t.played_at)):
        t.played_at[card] = 0
    if len(t.turn):
        t.turn[0] = t.seat


@kernel
def lay_face_down(t: State) -> None:
    for seat in range(len(t.face_down)):
        t.face_down[seat] = t.hands[seat]
        t.hands[seat] = 0


@kernel
def look(t: State, seat: int) -> None:
    if len(t.face_down):
        t.hands[seat] |= t.face_down[seat]
        t.face_down[seat] = 0


@kernel
def move_in_trick(t: State, place: int) -> int:
    """The lead is at place 0."""
    return move_of_card(t, count(t.gone) - count(t.trick) + place)


@kernel
def card_in_trick(t: State, place: int) -> int:
    return t.history[move_in_trick(t, place)]


@kernel
def best_card(t: State) -> int:
    return first(t.trick & t.played[t.winner])


@kernel
def set_winners(t: State, cards: Cards) -> None:
    t.beats = cards


@kernel
def set_suit_led(t: State, suit: int, suit_cards: Cards) -> None:
    t.led_suit = suit
    t.led = suit_cards


@kernel
def rank_again(t: State, place: int, suit: int, suit_cards: Cards, stronger: Cards) -> None:
    """Weigh a card of this trick against those before it, given what `tricks.play_card` is."""
    if place == 0:
        t.led = suit_cards
        t.led_suit = suit
    if place == 0 or has(t.beats, card_in_trick(t, place)):
        t.winner = t.actors[move_in_trick(t, place)]
        t.beats = stronger


@kernel
def is_chosen(t: State, card: Cards, copies: int) -> bool:
    """Whether this card is the answer that the seat to act has just given, and has gone nowhere yet."""
    move = t.moves - 1
    if move < 0 or t.gone != 0 or move >= len(t.goes_to) or t.actors[move] != t.seat or t.goes_to[move] != NOBODY:
        return False
    return t.history[move] < 64 and count(card) == copies and has(card & t.hands[t.seat], t.history[move]) != 0


@kernel
def has_gone(t: State) -> bool:
    """Whether the card that was just chosen has."""
    return t.goes_to[t.moves - 1] != NOBODY


@kernel
def chosen(card: int) -> int:
    """Marks the card of an answer, which the other seats do not see, for `plainness`."""
    return card


@kernel
def take_up(t: State, seat: int, cards: Cards) -> None:
    t.taker = seat
    t.taken_up = cards
    t.taken_at = t.moves
    t.taken_count = t.to_bury = count(cards)
    t.hands[seat] |= cards
    t.undealt &= ~cards
    seen = cards & (t.face_up | one_hot(t.upcard))
    if len(t.shown) and seen:
        t.shown[seat] |= seen
        t.shown_at = min(t.shown_at, t.moves)
    forget_lengths(t)


@kernel
def bury(t: State) -> None:
    card = t.history[t.moves - 1]
    t.goes_to[t.moves - 1] = PUT_AWAY
    t.hands[t.seat] ^= 1 << card
    t.buried |= 1 << card
    t.to_bury -= 1
    forget_lengths(t)


@kernel
def replace(t: State, token: int) -> None:
    bury(t)
    t.hands[t.seat] |= 1 << token
    t.to_bury += 1


@kernel
def give(t: State, seat: int) -> None:
    move = t.moves - 1
    card = 1 << t.history[move]
    t.goes_to[move] = seat
    t.hands[t.seat] ^= card
    t.given[t.seat] |= card
    t.gave_to[t.seat] |= 1 << seat
    forget_lengths(t)


@kernel
def pick_up(t: State) -> None:
    forget_lengths(t)
    for move in range(min(t.moves, len(t.arrived))):
        seat = t.goes_to[move]
        if seat >= 0 and t.arrived[move] == 0:
            t.arrived[move] = t.moves
            t.hands[seat] |= 1 << t.history[move]
            t.received[seat] |= 1 << t.history[move]


@kernel
def show(t: State, cards: Cards) -> None:
    t.shown_at = min(t.shown_at, t.moves)
    for seat in range(len(t.hands)):
        note_sight(t, seat, t.hands[seat] & cards)
        t.shown[seat] |= t.hands[seat] & cards
    if len(t.pile) == 0:
        t.face_up |= t.undealt & cards


@kernel
def shown_by(t: State, seat: int) -> Cards:
    """Those that everyone knows it to hold. They may since have been passed or put away, and then none is known."""
    if len(t.shown) == 0:
        return 0
    for move in range(t.shown_at, calls_made(t)):
        if t.goes_to[move] != NOBODY and t.actors[move] == seat:
            return 0
    return t.shown[seat] & ~t.gone


@kernel
def make_dummy(t: State, seat: int, declarer: int) -> None:
    if len(t.played_by):
        t.played_by[seat] = declarer


@kernel
def hand_to_play(t: State) -> Cards:
    return t.hands[turn_of(t)]


@kernel
def tell(t: State, seat: int, hand: Cards, cards: Cards) -> None:
    """Note for the sampler that everyone has learned how many of these cards were in a seat's hand."""
    if t.told < len(t.told_seat) and hand == t.hands[seat]:
        t.told_seat[t.told] = seat
        t.told_cards[t.told] = cards & ~t.gone
        t.told_count[t.told] = count(hand & cards)
        t.told += 1


@kernel
def first_put_away(t: State) -> Cards:
    for move in range(calls_made(t)):
        if 0 <= t.history[move] < 64 and has(t.buried, t.history[move]):
            return 1 << t.history[move]
    return 0


@kernel
def put_away_by_the_seat(t: State) -> Cards:
    return t.buried if t.seat == t.taker else 0


@kernel
def pay(t: State, seat: int, points: int) -> None:
    t.points[seat] = points


@kernel
def moves_made(t: State) -> int:
    return t.moves


@kernel
def calls_so_far(t: State) -> int:
    return t.moves - count(t.gone)


@kernel
def has_begun(t: State) -> bool:
    """Whether the play has."""
    return t.to_play > 0


@kernel
def note_card(t: State) -> None:
    """That the next move is one."""
    t.played_at[count(t.gone)] = t.moves


@kernel
def note_turn(t: State) -> None:
    t.turn[0] = t.seat


@kernel
def whose_turn(t: State) -> int:
    return t.turn[0] if len(t.turn) and t.to_play else t.seat


@kernel
def call_for_a_card(t: State) -> None:
    """From the seat that chooses the one which is due."""
    t.phase = PLAYING
    t.seat = t.played_by[whose_turn(t)] if len(t.played_by) else whose_turn(t)


@kernel
def pass_turn(t: State, seat: int) -> None:
    t.seat = seat
