"""`check_game`: random matches, first by a game's rules as Python, and then by their compiled form in step."""

import itertools
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from trickgym.envs.core import rules, sampling
from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.options import Option
from trickgym.envs.core.players import choose
from trickgym.envs.core.state import PLAYING, RUNNING
from trickgym.envs.core.tricks import action_for
from trickgym.envs.jit.bits import positions
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array
from trickgym.envs.kit.shape import MOST_NUMBER, options_of
from trickgym.envs.kit.trial import Deal, Trial
from trickgym.envs.support.errors import InputError, RulesError, whole_number
from trickgym.envs.tables.deals import write_deal
from trickgym.envs.tables.game import Game, GameSpec, as_game, engine_of
from trickgym.envs.tables.table import Table, past_of, record_of

_OF_EACH_SIZE = 4  # single hands
_SHORT_MATCH = 2  # hands, under each draw of the options
_FEW_VALUES = 8  # of an option, which are all tried
_DRAWS = 6  # of a seat and a move, for one at which it has cards to shuffle
_KEEPING_VOIDS = 0.9  # the share of shuffles that do
_GUIDED = 0.25  # of the hands, which a heuristic plays, so that it meets the positions that it makes
_LEANINGS = (0.0, 0.0, 0.6, 0.95)  # towards the first or the last call, so that every way through the calls is taken


class _Hand(NamedTuple):
    game: Game
    before: Trial  # the match, just before the deal
    deal: Deal
    history: list[str]
    legal: list[tuple[int, list[str]]]  # the seat to act and its actions, before each move
    advice: list[str | None]  # the heuristic's move before each, where it has a choice
    after: Trial  # settled


class _Fault(Exception):
    def __init__(self, what: str, game: Game, trial: Trial) -> None:
        self.moves = len(trial.history)
        hands = " / ".join(" ".join(sorted(hand, key=trial.shape.names.index)) for hand in trial.deal["hands"])
        upcard = f", upcard {trial.deal['upcard']}" if "upcard" in trial.deal else ""
        upcard += f", stock {' '.join(trial.deal['stock'])}" if "stock" in trial.deal else ""
        place = f" in hand {trial.t.hands_played + 1}, at scores {trial.t.scores}" if trial.t.hands_played else ""
        moves = " ".join(trial.history) or "none yet"
        dealer = f"dealer {trial.deal['dealer']}{upcard}{place}"
        super().__init__(f"{game!r}: {what}\n  {dealer}\n  hands {hands}\n  moves {moves}")


def _played(game: Game, before: Trial, chance: random.Random, size: int) -> _Hand:
    trial = before.copy()
    leaning, end = chance.choice(_LEANINGS), chance.choice((0, -1))
    legal = []
    advice = []
    has_heuristic = before.definition.heuristic is not None
    is_guided = has_heuristic and chance.random() < _GUIDED
    try:
        trial.begin(trial.random_deal(chance, size))
        while not trial.is_over:
            legal.append((trial.t.seat, actions := trial.legal_actions()))
            leans = trial.rules.phase != "play" and chance.random() < leaning
            advice.append(advised := trial.heuristic() if has_heuristic and actions[1:] else None)
            trial.play(advised if advised and is_guided else actions[end] if leans else chance.choice(actions))
        trial.settle()
    except Exception as error:  # the rules are the caller's, and can fail in any way
        raise _Fault(
            str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}", game, trial
        ) from error
    return _Hand(game, before, trial.deal, trial.history, legal, advice, trial)


def _shuffled(states: list[Trial], seat: int, chance: random.Random) -> dict[int, int]:
    """Swaps among the cards that a seat has not seen in these states.

    Most keep a suit from a seat that has shown out of it, or few would last until late in a hand.
    """
    last = states[-1]
    unseen_cards = last.shape.all_cards
    for state in states:
        unseen_cards &= ~state.cards_seen_by(seat) if state is last or not state.t.gone else -1
    unseen = positions(unseen_cards)
    voids = [0] * last.shape.seats  # the cards of the suits that each seat has failed to follow
    for move, state in enumerate(states[:-1] if chance.random() < _KEEPING_VOIDS else ()):
        if state.t.phase == PLAYING and not state.t.stock and not state.t.led >> last.t.history[move] & 1:
            voids[last.t.actors[move]] |= state.t.led
    barred = dict.fromkeys(unseen, 0)  # for each card, those that may not take its place
    for hand, void in zip(last.t.hands, voids, strict=True):
        barred |= dict.fromkeys(positions(hand & unseen_cards), void)
    swaps = {card: card for card in unseen}
    for _ in range(chance.choice((1, 4, 2 * len(unseen), 2 * len(unseen))) if len(unseen) > 1 else 0):
        a, b = chance.sample(unseen, 2)
        if not barred[a] >> swaps[b] & 1 and not barred[b] >> swaps[a] & 1:
            swaps[a], swaps[b] = swaps[b], swaps[a]
    return {card: other for card, other in swaps.items() if card != other}


def _check_swapped(hand: _Hand, states: list[Trial], seat: int, swaps: dict[int, int]) -> None:
    """With those cards swapped, a seat must be shown just the same in each of these states."""
    deal, moves = states[-1].renamed(swaps)
    other = hand.before.copy()
    try:
        other.begin(deal)
        for state, move in zip(states, [*moves, ""], strict=True):
            if (other.declared(), other.t.points) != (state.declared(), state.t.points):
                return
            ours, theirs = state.known_to(seat), other.known_to(seat)
            for what in (what for what in ours if ours[what] != theirs[what]):
                raise _Fault(
                    f"seat {seat} can learn of hidden cards from {what}, which is {ours[what]} here and "
                    f"{theirs[what]} when they lie otherwise. If everyone is meant to, use reveal, show or announce",
                    hand.game,
                    state,
                )
            if move not in other.legal_actions():
                return
            other.play(move)
    except _Fault:
        raise
    except Exception as error:  # as in `_played`
        raise _Fault(f"{type(error).__name__}: {error}", hand.game, other) from error


def _check_secrets(hand: _Hand, chance: random.Random) -> None:
    """For every seat at the deal; and for one in the calls, in each third of the play, in the last tricks and after."""
    trial = hand.before.copy()
    trial.begin(hand.deal)
    states = [trial.copy()]
    for move in hand.history:
        trial.play(move)
        states.append(trial.copy())
    seats, moves, cards = trial.shape.seats, len(hand.history), trial.t.gone.bit_count()
    ends = [0, *(moves - cards * left // 3 for left in (3, 2, 1, 0))]
    last_tricks = (max(moves - back, 0) for back in (2 * seats, seats, 1, 0))
    for seat in range(seats):
        _check_swapped(hand, states[:1], seat, _shuffled(states[:1], seat, chance))
    for start, end in (*itertools.pairwise(ends), *itertools.pairwise(last_tricks)):
        for _ in range(_DRAWS if start < end else 0):
            seat, so_far = chance.randrange(seats), states[: chance.randint(start + 1, end) + 1]
            if swaps := _shuffled(so_far, seat, chance):
                _check_swapped(hand, so_far, seat, swaps)
                break


def _start_of(game: Game) -> Trial:
    definition = engine_of(game).definition
    return Trial(definition, definition.blank(game.options))


def _match(game: Game, most_hands: int, chance: random.Random, first_size: int = 0) -> list[_Hand | _Fault]:
    trial = _start_of(game)
    played: list[_Hand | _Fault] = []
    while trial.status == RUNNING and len(played) < most_hands:
        try:
            hand = _played(game, trial, chance, 0 if played else first_size)
            _check_secrets(hand, chance)
        except _Fault as fault:
            return [*played, fault]
        played.append(hand)
        trial = hand.after
    return played


def _other_values(option: Option) -> list[Any]:
    """Of a long range, the default's neighbours, and the ends unless they are only the kit's own limits."""
    values = option.values
    if isinstance(values, range) and len(values) > _FEW_VALUES:
        near = {values[0], option.default - values.step, option.default + values.step, values[-1]}
        values = [value for value in sorted(near) if value in values and abs(value) < MOST_NUMBER]
    return [value for value in values if value != option.default]


def _spread(game: Game, chance: random.Random) -> Iterator[Game]:
    """Each other value of each option that is at its default, beside random values of the rest, where those fit.

    An option that decides the seats, the cards or the calls is changed only in its own turn, since it compiles apart.
    """
    shaping = _start_of(game).shape.constants
    free = {name: each for name, each in options_of(game.rules).items() if game.options[each.name] == each.default}
    for name, option in free.items():
        for value in _other_values(option):
            beside = (other for key, other in free.items() if key not in (name, *shaping))
            drawn = {other.name: chance.choice([other.default, *_other_values(other)]) for other in beside}
            for rest in (drawn, {}):
                try:
                    other = game.replace(**rest, **{option.name: value})
                except RulesError as error:
                    raise RulesError(f"{game!r} with {rest | {option.name: value}}: {error}") from error
                except InputError:
                    continue
                yield other
                break


def _as_given(game: Game, hands: int, chance: random.Random) -> list[_Hand | _Fault]:
    """Whole matches, the first at least as long as the schedule, and single hands of each size."""
    sizes = _start_of(game).shape.sizes
    played = _match(game, max(hands // 2, len(sizes)), chance)
    while len(played) < hands:
        played += _match(game, hands - len(played), chance)
    return played + [hand for size in sorted(set(sizes)) * _OF_EACH_SIZE for hand in _match(game, 1, chance, size)]


def _under_other_options(game: Game, hands: int, chance: random.Random) -> list[_Hand | _Fault]:
    played: list[_Hand | _Fault] = []
    while others := list(_spread(game, chance)):
        for other in others:
            played += _match(other, _SHORT_MATCH, chance, chance.choice(_start_of(other).shape.sizes))
        if len(played) >= hands:
            break
    return played


@Entry
def _misplaced(tables: Array, seat: int) -> int:
    return sampling.misplaced(tables[0], seat)


@Entry
def _advised(tables: Array, chooser: int) -> int:
    t = tables[0]
    return action_for(t, choose(t, rules.legal(t), 0, chooser, 0))


def _check_advice(table: Table, chooser: int, advice: str) -> str | None:
    compiled = table.game.actions[_advised[engine_of(table.game).state](record_of(table), chooser)]
    return None if compiled == advice else f"as Python, the heuristic chooses {advice}; compiled, {compiled}"


def _check_samples(table: Table, before: Trial, chance: random.Random) -> str | None:
    seat = chance.randrange(table.game.num_seats)
    engine = engine_of(table.game)
    if cards := _misplaced[engine.state](record_of(table), seat):
        return (
            f"samples of seat {seat}'s view would never put {engine.names[positions(cards)[0]]} where it is. "
            "`playable` must depend only on the hand and on what is public, and a card that forbids a move both by "
            "itself and beside all those that do not must always forbid it"
        )
    sample = table.view(seat).sample(chance.getrandbits(32))
    trial = before.copy()
    trial.begin(sample.deal)
    for move in sample.history:
        if move not in trial.legal_actions():
            return f"a sample of seat {seat}'s view has the illegal move {move}"
        trial.play(move)
    return None if sample.view(seat) == table.view(seat) else f"a sample of seat {seat}'s view does not look like it"


def _disagreement(table: Table, hand: _Hand, chooser: int, chance: random.Random) -> tuple[int, str] | None:
    """Play a hand at a compiled table. Returns after how many moves it went wrong, and how."""
    sampled = chance.randrange(len(hand.history))
    hint = "The rules may depend on something that is not a field or a constant"
    write_deal(table.game, record_of(table), hand.deal)
    for number, (move, (seat, legal)) in enumerate(zip(hand.history, hand.legal, strict=True)):
        try:
            if (table.seat, table.legal_actions()) != (seat, legal):
                compiled = f"seat {table.seat} has {' '.join(table.legal_actions())}"
                return number, f"as Python, seat {seat} has {' '.join(legal)}; compiled, {compiled}. {hint}"
            if (advice := hand.advice[number]) and (fault := _check_advice(table, chooser, advice)):
                return number, fault
            if number == sampled and (fault := _check_samples(table, hand.before, chance)):
                return number, fault
            table.play(move)
        except RulesError as error:
            return number, str(error)
    found = past_of(table) and past_of(table)[-1]["points"][0, : table.game.num_seats].tolist(), not table.done
    if found != (wanted := (hand.after.t.points, hand.after.status == RUNNING)):
        return len(
            hand.history
        ), f"the points and whether the match goes on are {wanted} as Python, and {found} compiled. {hint}"
    return None


def _compiled_faults(game: Game, hands: list[_Hand], chance: random.Random) -> Iterator[_Fault]:
    """Options that compile apart are left out, since each would take many seconds."""
    table: Any = None
    heuristic = hands[0].before.definition.heuristic
    chooser = 0 if heuristic is None else heuristic[engine_of(game).state]
    for hand in (hand for hand in hands if engine_of(hand.game).state is engine_of(game).state):
        table = Table(hand.game) if hand.before.t.hands_played == 0 else table
        if table and (wrong := _disagreement(table, hand, chooser, chance)):
            trial = hand.before.copy()
            trial.deal, trial.history = hand.deal, hand.history[: wrong[0]]
            table = None
            yield _Fault(wrong[1], hand.game, trial)


def check_game(game: GameSpec, hands: int = 200, seed: int | None = 0) -> None:
    """Play random hands of a game, and raise `RulesError` for a fault, with the shortest hand that showed one.

    Half as many again are played under other values of the options that are at their defaults.
    The rules run as Python first, so `print`, breakpoints and tracebacks work in them.
    """
    game = as_game(game).replace(episode="match")
    chance = random.Random(seed_word(seed))
    hands = whole_number("hands", hands, 1, 10**6)
    played = _as_given(game, hands, chance)
    if not any(isinstance(hand, _Fault) for hand in played):
        played += _under_other_options(game, hands // 2, chance)
    faults = [fault for fault in played if isinstance(fault, _Fault)]
    faults = faults or list(_compiled_faults(game, [hand for hand in played if isinstance(hand, _Hand)], chance))
    if faults:
        shortest = min(faults, key=lambda fault: fault.moves)
        raise RulesError(str(shortest)) from shortest.__cause__
