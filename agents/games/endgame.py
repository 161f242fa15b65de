"""Finding the cards that throw an endgame, in a game that has only its rules.

A card is thrown if, over many deals that fit the view, another never ends worse and mostly ends better. Each deal is
played out face up, with every seat after its own margin. Most cards are cleared by the first few deals.
A game with calls in its play is not checked.
"""

import numpy as np

from trickgym.agents.games import generics
from trickgym.agents.games.match import add_to_the_scores
from trickgym.agents.games.stand_in import take_view
from trickgym.envs.core import rules
from trickgym.envs.core.chance import word
from trickgym.envs.core.episode import leads
from trickgym.envs.core.sampling import SAMPLER, redeal
from trickgym.envs.core.state import HAND, MOST_CHOICES, PLAYING, RUNNING, Actions, State
from trickgym.envs.core.tricks import tricks_left, turn_of
from trickgym.envs.games.tuned import TunedState
from trickgym.envs.jit.bits import count, first, has, index, nth
from trickgym.envs.jit.compile import implements, kernel, routine
from trickgym.envs.jit.memory import assign, copy_of, stack, stack_like

_MOST_TRICKS = 3
_MOST_CARDS = 12  # in all the hands
_DEPTHS = _MOST_CARDS + 1
_DEALS = 200
_SPITE = 1e-6  # of two lines that are alike to it, a seat takes that which is worse for the one who asks
_TIES = 1  # beyond half of the deals so far, after which two cards are taken to be as good


@kernel
def are_equals(t: State, a: int, b: int) -> bool:
    """Whether two actions are the same, or are cards between which no rule or other card can choose."""
    if t.phase != PLAYING or rules.suit_of(t, a) != rules.suit_of(t, b):
        return a == b
    between = (rules.stronger(t, a) ^ rules.stronger(t, b)) & (~(t.gone | t.hands[turn_of(t)]) | t.trick)
    return between == 0 and rules.kind_of(t, a) == rules.kind_of(t, b)


@kernel
def _unlike_cards(t: State) -> Actions:
    """The legal ones, less each that is the equal of the one before it."""
    legal = cards = rules.legal(t)
    for place in range(1, count(legal)):
        cards ^= are_equals(t, nth(legal, place - 1), nth(legal, place)) << nth(legal, place)
    return cards


@routine
def _play_to_a_choice(t: State, card: int) -> Actions:
    """Play a card and all that it forces. Returns the cards to choose from then, or none at the end."""
    cards = 1 << card
    while count(cards) == 1:
        rules.apply(t, index(first(cards), MOST_CHOICES))
        cards = _unlike_cards(t) if t.phase == PLAYING else 0
    return cards


@routine
def _play_face_up(t: State, card: int) -> None:
    """Play a card, and then the best line for each seat in turn."""
    positions = stack_like(t, _DEPTHS)
    endings = stack_like(t, _DEPTHS)  # the best so far for the seat to act at each depth
    untried = stack(np.int64, _DEPTHS)
    best = stack(np.float64, _DEPTHS)
    assign(positions[0], t)
    untried[0] = 1 << card
    best[0] = -np.inf
    depth = 0
    while depth or untried[0]:
        if untried[depth]:
            reached = positions[depth + 1]
            assign(reached, positions[depth])
            untried[depth + 1] = _play_to_a_choice(reached, first(untried[depth]))
            untried[depth] &= untried[depth] - 1
            if untried[depth + 1]:
                depth += 1
                best[depth] = -np.inf
                continue
        else:
            reached = endings[depth]
            depth -= 1
        margin = rules.margin(reached, positions[depth].seat) - _SPITE * rules.margin(reached, t.seat)
        if margin > best[depth]:
            best[depth] = margin
            assign(endings[depth], reached)
    assign(t, endings[0])


@kernel
def _result(t: State, seat: int) -> int:
    """1 if a hand that is in the scores has won the match for a seat, -1 if it has lost it, and otherwise 0."""
    if t.episode == HAND or t.status == RUNNING or rules.about(t).teams == 1:
        return 0
    return 1 if leads(t, seat) else -1


@kernel
def _comparison(ending: State, other: State, seat: int) -> float:
    """Above 0 if the first is plainly better for a seat, 0 if they are alike, and otherwise below.

    While a match goes on, more points are plainly better only if they leave the kept fields as they would have been.
    """
    if _result(ending, seat) != _result(other, seat):
        return _result(ending, seat) - _result(other, seat)
    for field in range(rules.kept_fields(ending) if ending.status == RUNNING else 0):
        for each in range(len(ending.hands)):
            if rules.kept_level(ending, field, each, 0) != rules.kept_level(other, field, each, 0):
                return -1
    return rules.margin(ending, seat) - rules.margin(other, seat)


@kernel
def _ending_after(ending: State, world: State, card: int) -> None:
    assign(ending, world)
    _play_face_up(ending, card)
    add_to_the_scores(ending)


@routine
def _thrown(t: State, actions: Actions, asked: Actions) -> Actions:
    seat = t.seat
    view, sampler = copy_of(t), stack(SAMPLER, 1)[0]
    key = take_view(view, sampler)
    ours, theirs = copy_of(t), copy_of(t)
    thrown = 0
    for pair in range(count(asked) * count(actions)):
        card, other = nth(asked, pair // count(actions)), nth(actions, pair % count(actions))
        if has(thrown, card) or are_equals(view, card, other):
            continue
        deals = ties = 0
        while deals < _DEALS and ties <= deals // 2 + _TIES:
            world = copy_of(view)
            redeal(sampler, world, seat, word(key, deals))
            _ending_after(ours, world, card)
            _ending_after(theirs, world, other)
            gain = _comparison(theirs, ours, seat)
            if gain < 0:
                break
            deals += 1
            ties += gain == 0
        thrown |= (deals == _DEALS) << card
    return thrown


@implements(generics.senseless, State)
def _senseless(t: State, actions: Actions, asked: Actions) -> Actions:
    tricks = tricks_left(t)
    is_endgame = t.phase == PLAYING and tricks <= _MOST_TRICKS and tricks * len(t.hands) <= _MOST_CARDS
    return _thrown(t, actions, asked) if is_endgame and count(actions) > 1 and len(t.played_at) == 0 else 0


@implements(generics.senseless, TunedState)
def _trust_the_network(t: TunedState, actions: Actions, asked: Actions) -> Actions:
    """These games' players have always chosen without the check."""
    return 0
