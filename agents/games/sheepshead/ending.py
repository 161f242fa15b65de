"""The heuristic's last two cards. It counts the points that its side can expect from both tricks, either way round."""

from trickgym.envs.core.rules import stronger
from trickgym.envs.core.state import Cards
from trickgym.envs.core.tricks import seats_after, shown_out
from trickgym.envs.games.sheepshead.numbers import SEATS, SUIT_CARDS, SUIT_OF, TRUMP, TRUMPS, SheepsheadState, points_in
from trickgym.envs.jit.bits import count, either, first, has, prefer
from trickgym.envs.jit.compile import kernel

_CLEARLY = 1.0  # card points, by which the count must beat the rule of thumb
_OTHERS = SEATS - 1
_TABLE = (1 << SEATS) - 1


@kernel
def _places(t: SheepsheadState, seats: int) -> int:
    """How many cards these seats hold. Those that have yet to play to this trick hold two."""
    return count(seats) + count(seats & seats_after(t, SEATS))


@kernel
def _lacking(t: SheepsheadState, cards: Cards, seats: int, out: Cards) -> float:
    """The chance that these seats hold none of these cards."""
    others = _TABLE ^ 1 << t.seat
    face_down = count(out) - _places(t, others)
    chance = 1.0
    for suit in range(len(SUIT_CARDS)):
        able = others & ~shown_out(t, suit)
        elsewhere = _places(t, able & ~seats) + face_down
        for placed in range(count(cards & out & SUIT_CARDS[suit])):
            chance *= max(elsewhere - placed, 0) / max(_places(t, able) + face_down - placed, 1)
    return chance


@kernel
def _takes_the_last(t: SheepsheadState, kept: int, leader: int, out: Cards, foes: int) -> float:
    """The chance that our side does. A friend is taken to be as likely as a foe to beat the card kept."""
    others = _TABLE ^ 1 << t.seat
    unbeaten = _lacking(t, stronger(t, kept), others, out)
    if leader != t.seat and not has(TRUMPS, kept):
        unbeaten *= 1 - _lacking(t, SUIT_CARDS[SUIT_OF[kept]], 1 << leader, out)
    rivals = either(out & TRUMPS, prefer(others, ~shown_out(t, TRUMP)), either(leader == t.seat, others, 1 << leader))
    return unbeaten + (1 - unbeaten) * count(rivals & ~foes) / count(rivals)


@kernel
def _expected(t: SheepsheadState, card: int, out: Cards, foes: int) -> float:
    kept = first(t.hands[t.seat] ^ 1 << card)
    wins = has(t.beats, card)
    winner = t.seat if wins else t.winner + 0
    after = seats_after(t, SEATS)
    threats = stronger(t, card) if wins else t.beats + 0
    is_ours = not has(foes, winner)
    stands = _lacking(t, threats, after & either(is_ours, foes, ~foes), out)
    a_card = points_in(out) / count(out)
    now = points_in(t.trick | 1 << card) + count(after) * a_card
    last = points_in(1 << kept) + _OTHERS * a_card
    return (stands if is_ours else 1 - stands) * now + _takes_the_last(t, kept, winner, out, foes) * last


@kernel
def better_of_two(t: SheepsheadState, usual: int, out: Cards, foes: int) -> int:
    """For a seat that is following, and may play either card."""
    other = first(t.hands[t.seat] ^ 1 << usual)
    return other if _expected(t, other, out, foes) > _expected(t, usual, out, foes) + _CLEARLY else usual
