"""`check_game`: random matches, first by a game's rules as Python, and then by their compiled form in step."""

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from trickgym.envs.core.chance import seed_word
from trickgym.envs.core.state import RUNNING
from trickgym.envs.jit.bits import positions
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.record import Array
from trickgym.envs.kit import sampling
from trickgym.envs.kit.definition import definition_for
from trickgym.envs.kit.trial import Deal, Trial, renamed
from trickgym.envs.support.errors import InputError, RulesError, whole_number
from trickgym.envs.tables.deals import write_deal
from trickgym.envs.tables.game import Game, GameSpec, as_game, engine_of
from trickgym.envs.tables.table import Table, past_of, record_of

_HANDS_IN_A_MATCH = 12  # at most, since random play seldom ends one
_TWINS = 4  # for each hand
_LEANINGS = (0.0, 0.0, 0.6, 0.95)  # towards the first or the last call, so that every way through the calls is taken


class _Hand(NamedTuple):
    before: Trial  # the match, just before the deal
    deal: Deal
    history: list[str]
    legal: list[tuple[int, list[str]]]  # the seat to act and its actions, before each move
    after: Trial  # settled


class _Fault(Exception):
    def __init__(self, what: str, trial: Trial) -> None:
        self.moves = len(trial.history)
        hands = " / ".join(" ".join(sorted(hand, key=trial.shape.actions.index)) for hand in trial.deal["hands"])
        upcard = f", upcard {trial.deal['upcard']}" if "upcard" in trial.deal else ""
        place = f" in hand {trial.t.hands_played + 1}, at scores {trial.t.scores}" if trial.t.hands_played else ""
        moves = " ".join(trial.history) or "none yet"
        super().__init__(f"{what}\n  dealer {trial.deal['dealer']}{upcard}{place}\n  hands {hands}\n  moves {moves}")


def _played(before: Trial, chance: random.Random) -> _Hand:
    trial = before.copy()
    leaning, end = chance.choice(_LEANINGS), chance.choice((0, -1))
    legal = []
    try:
        trial.begin(trial.random_deal(chance))
        while not trial.is_over:
            legal.append((trial.t.seat, actions := trial.legal_actions()))
            leans = trial.rules.phase != "play" and chance.random() < leaning
            trial.play(actions[end] if leans else chance.choice(actions))
        trial.settle()
    except Exception as error:  # the rules are the caller's, and can fail in any way
        raise _Fault(
            str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}", trial
        ) from error
    return _Hand(before, trial.deal, trial.history, legal, trial)


def _check_secrets(hand: _Hand, chance: random.Random) -> None:
    """Shuffle cards that a seat has not seen by some move. Up to there, it must be shown just the same."""
    seat = chance.randrange(hand.before.shape.seats)
    moves = hand.history[: int(len(hand.history) * chance.random() ** 2)]
    trial = hand.before.copy()
    trial.begin(hand.deal)
    seen = trial.cards_seen_by(seat)
    states = [trial.copy()]
    for move in moves:
        trial.play(move)
        seen |= trial.cards_seen_by(seat)
        states.append(trial.copy())
    unseen = [card for card in trial.definition.deck if card not in seen]
    swapped = chance.sample(unseen, min(len(unseen), chance.choice((2, 4, len(unseen)))))
    deal, moves = renamed(hand.deal, moves, dict(zip(swapped, swapped[1:] + swapped[:1], strict=True)))
    twin = hand.before.copy()
    try:
        twin.begin(deal)
        for state, move in zip(states, [*moves, ""], strict=True):
            if twin.declared() != state.declared():
                return
            ours, theirs = state.known_to(seat), twin.known_to(seat)
            for what in (what for what in ours if ours[what] != theirs[what]):
                raise _Fault(
                    f"seat {seat} can learn of hidden cards from {what}, which is {ours[what]} here and "
                    f"{theirs[what]} when they lie otherwise. If everyone is meant to, use reveal, show or announce",
                    state,
                )
            if move not in twin.legal_actions():
                return
            twin.play(move)
    except _Fault:
        raise
    except Exception as error:  # as in `_played`
        raise _Fault(f"{type(error).__name__}: {error}", twin) from error


def _matches(game: Game, hands: int, chance: random.Random) -> Iterator[_Hand | _Fault]:
    own = tuple((option.name, game.options[option.name]) for option in engine_of(game).definition.options)
    definition = definition_for(game.rules, game.name, own)
    trial = start = Trial(definition, definition.blank(game.options))
    for _ in range(hands):
        try:
            hand = _played(trial, chance)
            for _ in range(_TWINS):
                _check_secrets(hand, chance)
        except _Fault as fault:
            trial = start
            yield fault
        else:
            goes_on = hand.after.status == RUNNING and hand.after.t.hands_played < _HANDS_IN_A_MATCH
            trial = hand.after if goes_on else start
            yield hand


@Entry
def _misplaced(tables: Array, seat: int) -> int:
    return sampling.misplaced(tables[0], seat)


def _check_samples(table: Table, before: Trial, chance: random.Random) -> str | None:
    seat = chance.randrange(table.game.num_seats)
    engine = engine_of(table.game)
    if not engine.definition.is_hand_tuned and (cards := _misplaced[engine.state](record_of(table), seat)):
        return (
            f"samples of seat {seat}'s view would never put {table.game.actions[positions(cards)[0]]} where it is. "
            "`playable` must depend only on the hand and on what is public, and a card that forbids a move both by "
            "itself and with all the others must always forbid it"
        )
    sample = table.view(seat).sample(chance.getrandbits(32))
    trial = before.copy()
    trial.begin(sample.deal)
    for move in sample.history:
        if move not in trial.legal_actions():
            return f"a sample of seat {seat}'s view has the illegal move {move}"
        trial.play(move)
    return None if sample.view(seat) == table.view(seat) else f"a sample of seat {seat}'s view does not look like it"


def _disagreement(table: Table, hand: _Hand, chance: random.Random) -> tuple[int, str] | None:
    """Play a hand at a compiled table. Returns after how many moves it went wrong, and how."""
    sampled = chance.randrange(len(hand.history))
    hint = "The rules may depend on something that is not a field or a constant"
    write_deal(table.game, record_of(table), hand.deal)
    for number, (move, (seat, legal)) in enumerate(zip(hand.history, hand.legal, strict=True)):
        try:
            if (table.seat, table.legal_actions()) != (seat, legal):
                compiled = f"seat {table.seat} has {' '.join(table.legal_actions())}"
                return number, f"as Python, seat {seat} has {' '.join(legal)}; compiled, {compiled}. {hint}"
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
    table: Any = None
    for hand in hands:
        table = Table(game) if hand.before.t.hands_played == 0 else table
        if table and (wrong := _disagreement(table, hand, chance)):
            trial = hand.before.copy()
            trial.deal, trial.history = hand.deal, hand.history[: wrong[0]]
            table = None
            yield _Fault(wrong[1], trial)


def check_game(game: GameSpec, hands: int = 200, seed: int | None = 0) -> None:
    """Play random hands of a game, and raise `RulesError` for a fault, with the shortest hand that showed one.

    The rules run as Python first, so `print`, breakpoints and tracebacks work in them.
    """
    game = as_game(game).replace(episode="match")
    chance = random.Random(seed_word(seed))
    played = list(_matches(game, whole_number("hands", hands, 1, 10**6), chance))
    faults = [fault for fault in played if isinstance(fault, _Fault)]
    faults = faults or list(_compiled_faults(game, [hand for hand in played if isinstance(hand, _Hand)], chance))
    if faults:
        shortest = min(faults, key=lambda fault: fault.moves)
        raise RulesError(f"{game!r}: {shortest}") from shortest.__cause__
