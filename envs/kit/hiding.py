"""Who knows what, in a game that the kit looks after; and undoing a hand to its deal."""

from trickgym.envs.core import hiding, rules
from trickgym.envs.core.chance import any_of, word
from trickgym.envs.core.hiding import calls_made, clear_later_moves, list_moves
from trickgym.envs.core.state import HIDDEN, NOBODY, Cards
from trickgym.envs.jit.bits import count, has, one_hot
from trickgym.envs.jit.compile import implements, kernel, routine
from trickgym.envs.jit.record import Array
from trickgym.envs.kit import hooks
from trickgym.envs.kit.exchanges import PUT_AWAY, KitState


@implements(rules.known, KitState)
def _known(t: KitState, seat: int) -> Cards:
    cards = t.given[seat] | t.face_up
    for other in range(len(t.hands)):
        cards |= t.shown[other]
    return cards


@kernel
def _is_secret(t: KitState, move: int, seat: int) -> bool:
    return t.goes_to[move] != NOBODY and t.actors[move] != seat


@implements(hiding.hide, KitState)
def _hide(t: KitState, seat: int) -> None:
    for other in range(len(t.hands)):
        if other != seat:
            t.hands[other] &= rules.tokens(t)
            t.given[other] = t.received[other] = 0
    t.stream = t.luck = t.deals = t.undealt = 0
    for move in range(calls_made(t)):
        if _is_secret(t, move, seat):
            t.history[move] = HIDDEN
    if seat != t.taker:
        t.buried = 0
        t.taken_up &= t.face_up | one_hot(t.upcard)
    hooks.hide_fields(t, seat)
    clear_later_moves(t)


@implements(hiding.write_history, KitState)
def _write_history(t: KitState, seat: int, out: Array) -> None:
    list_moves(t, seat, out)
    for move in range(calls_made(t)):
        if _is_secret(t, move, seat):
            out[2 * move + 1] = hiding.PUT_AWAY


@kernel
def _take_back(t: KitState, seat: int, cards: Cards) -> bool:
    holds = t.hands[seat] & cards == cards
    t.hands[seat] &= ~cards
    return holds


@kernel
def _undo_arrivals(t: KitState, moves: int, key: int) -> bool:
    """Take back what came into hands after that many moves: first the cards that are known, then any others."""
    fits = True
    has_taken = t.taker != NOBODY and t.taken_at == moves
    if has_taken:
        fits = _take_back(t, t.taker, t.taken_up)
    for is_hidden in (False, True):
        for move in range(moves):
            seat = t.goes_to[move]
            if t.arrived[move] == moves and (t.history[move] == HIDDEN) == is_hidden:
                if is_hidden:
                    cards = t.hands[seat] & (t.received[seat] or -1)
                    if cards == 0:
                        return False
                    t.history[move] = any_of(word(key, move), cards)
                fits &= _take_back(t, seat, 1 << t.history[move])
    if has_taken:
        for card in range(count(t.taken_up), t.taken_count):
            if t.hands[t.taker] == 0:
                return False
            fits &= _take_back(t, t.taker, 1 << any_of(word(key, -1 - card), t.hands[t.taker]))
    return fits


@routine
def undo(t: KitState, on_their_way: Cards, key: int) -> bool:
    """Walk back to the deal. A hidden move becomes a random card of those that lie where it went.

    `on_their_way` are the hidden cards that are given and not picked up. Returns False if a card is misplaced.
    """
    buried = t.buried
    for seat in range(len(t.hands)):
        t.hands[seat] = (t.hands[seat] | t.played[seat]) & ~rules.tokens(t)
    for moves in range(calls_made(t), -1, -1):
        if not _undo_arrivals(t, moves, word(key, moves)):
            return False
        move = moves - 1
        if move >= 0 and t.goes_to[move] != NOBODY:
            if t.history[move] == HIDDEN:
                heap = buried if t.goes_to[move] == PUT_AWAY else on_their_way
                t.history[move] = any_of(word(key, -moves), heap)
            card = 1 << t.history[move]
            buried &= ~card
            on_their_way &= ~card
            t.hands[t.actors[move]] |= card
    if hooks.about(t).upcard == hooks.THE_DEALERS:
        return has(t.hands[t.dealer], t.upcard) != 0
    return True


@implements(hiding.undeal, KitState)
def _undeal(t: KitState) -> None:
    undo(t, 0, 0)


@implements(rules.has_clues, KitState)
def _has_clues(t: KitState) -> bool:
    return False
