"""Players for a game that has no heuristic, which know only its rules.

Rollouts with random calls would show only that someone always overbids. So rollouts call by *habit*: each makes the
legal call that does best on average, whatever its cards. In most auctions that is to pass. A seat that took up
cards puts away the weaker of two, and all other cards are random. With the very weakest the stand-in overbids,
since its samples ignore the strength that others' calls show.
"""

import functools
from typing import Annotated

import numpy as np

from trickgym.envs.core import rules
from trickgym.envs.core.chance import any_of, fraction, quick_word, word
from trickgym.envs.core.episode import deal_next
from trickgym.envs.core.hiding import hide
from trickgym.envs.core.players import play_at_random
from trickgym.envs.core.sampling import SAMPLER, Sampler, prepare, redeal
from trickgym.envs.core.state import MOST_ACTIONS, MOST_CHOICES, PLAYING, Actions, State
from trickgym.envs.core.tricks import wants_a_call
from trickgym.envs.jit.bits import count, index, nth
from trickgym.envs.jit.compile import Callback, Entry, kernel, routine
from trickgym.envs.jit.memory import address_of, copy_of, record_at, stack
from trickgym.envs.jit.record import Array, Record, Word, packed
from trickgym.envs.tables.game import Game, engine_of

_WORLDS_FOR_A_CARD = 16
_WORLDS_FOR_A_CALL = 32
_ROUNDS = 8  # of fictitious play, each against the habits of all before it
_DEALS_IN_A_ROUND = 64
_RIDGE = 1e-3  # only differences of worth are known, so this fixes their mean
_STRAYING = 0.25  # the share of random calls on the way to a position, so that later questions are met too


class Habits(Record):
    worth: Annotated[Array, np.float32, MOST_ACTIONS]
    restrained: Word  # whether the stand-in too calls by habit, from the second round of calls until the play


_HABITS = Habits.dtype


@kernel
def _has_calls_to_come(t: State) -> bool:
    return t.phase > PLAYING or (len(t.played_at) > 0 and t.phase == PLAYING)


@kernel
def _by_habit(t: State, actions: Actions, noise: int, habits: int) -> int:
    best = any_of(noise, actions)
    worth = record_at(habits, _HABITS).worth
    at = rules.first_action(t)
    if wants_a_call(t, actions):
        for choice in range(count(actions)):
            best = nth(actions, choice) if worth[at + nth(actions, choice)] > worth[at + best] else best
    elif t.to_bury:
        other = any_of(word(noise, 0), actions)
        best = other if count(rules.stronger(t, other)) > count(rules.stronger(t, best)) else best
    return best


@Callback
def by_habit(t: State, actions: Actions, noise: int, habits: int) -> int:
    return _by_habit(t, actions, noise, habits)


@routine
def _margin_after(t: State, choice: int, habits: int) -> float:
    ending = copy_of(t)
    while True:
        rules.apply(ending, index(choice, MOST_CHOICES))
        if not _has_calls_to_come(ending):
            break
        choice = _by_habit(ending, rules.legal(ending), quick_word(ending.luck, -ending.moves), habits)
    play_at_random(ending)
    return rules.margin(ending, t.seat)


@Entry
def _try_calls(tables: Array, habits: int, gains: Array, meetings: Array) -> None:
    """Add up what each call gains over the mean of those that are legal with it, and which those are."""
    margins = stack(np.float64, MOST_CHOICES)
    for i in range(len(tables)):
        t = tables[i]
        deal_next(t)
        while _has_calls_to_come(t):
            actions = rules.legal(t)
            choices = count(actions) if wants_a_call(t, actions) else 0
            mean = 0.0
            for choice in range(choices):
                margins[choice] = _margin_after(t, nth(actions, choice), habits)
                mean += margins[choice] / choices
            for choice in range(choices):
                call = rules.first_action(t) + nth(actions, choice)
                gains[call] += margins[choice] - mean
                meetings[call, call] += 1
                for other in range(choices):
                    meetings[call, rules.first_action(t) + nth(actions, other)] -= 1 / choices
            noise = word(t.luck, t.moves)
            strays = fraction(word(noise, 0)) < _STRAYING
            rules.apply(t, any_of(noise, actions) if strays else _by_habit(t, actions, noise, habits))


@functools.lru_cache(maxsize=256)
def _habits_of(game: Game) -> Array:
    """The worths fit the gains by least squares, so a call earns nothing for being legal beside worse ones."""
    engine = engine_of(game)
    habits = packed(Habits, {})
    gains, meetings = np.zeros(MOST_ACTIONS), np.zeros((MOST_ACTIONS, MOST_ACTIONS))
    for number in range(_ROUNDS if engine.definition.calls else 0):
        _try_calls[engine.state](engine.new_tables(_DEALS_IN_A_ROUND, number), address_of(habits), gains, meetings)
        habits["worth"] = np.linalg.solve(meetings + _RIDGE * np.eye(MOST_ACTIONS), gains)
        gains, meetings = gains / 2, meetings / 2
    return habits


def habits_of(game: Game, restrained: bool = False) -> Array:
    """The settings of `by_habit` and of `stand_in`."""
    habits = _habits_of(game.replace(episode="hand", reward="margin")).copy()
    habits["restrained"] = restrained
    return habits


@kernel
def take_view(view: State, sampler: Sampler) -> int:
    """Make a table the view of the seat to act, ready to be sampled. Returns a key that depends only on that view."""
    hide(view, view.seat)
    prepare(sampler, view, view.seat)
    return word(word(view.hands[view.seat], view.gone), view.moves)


@Callback
def stand_in(t: State, actions: Actions, noise: int, habits: int) -> int:
    """Try each action in a few deals that fit the view. The view is its only seed."""
    if record_at(habits, _HABITS).restrained and t.gone == 0 and t.moves >= len(t.hands) and wants_a_call(t, actions):
        return _by_habit(t, actions, word(t.hands[t.seat], t.moves), habits)
    seat = t.seat
    view, sampler = copy_of(t), stack(SAMPLER, 1)[0]
    key = take_view(view, sampler)
    totals = stack(np.float64, MOST_CHOICES)
    totals[:] = 0
    for number in range(_WORLDS_FOR_A_CALL if wants_a_call(t, actions) else _WORLDS_FOR_A_CARD):
        world = copy_of(view)
        redeal(sampler, world, seat, word(key, number))
        world.luck = word(key, -1 - number)
        for choice in range(count(actions)):
            totals[choice] += _margin_after(world, nth(actions, choice), habits)
    best = 0
    for choice in range(count(actions)):
        best = choice if totals[choice] > totals[best] else best
    return nth(actions, best)
