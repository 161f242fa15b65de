"""What a player does, beside what it scores: its calls and how they turn out, counted from finished hands."""

import textwrap
from typing import Any

import numpy as np

from trickgym.envs.core import hints, rules
from trickgym.envs.core.state import NOBODY, OVER, PLAYING, RUNNING, State
from trickgym.envs.core.tricks import is_legal, make_move
from trickgym.envs.core.twins import action_of_move
from trickgym.envs.jit.bits import as_word, has
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array
from trickgym.envs.kit.definition import MOST_COUNTS
from trickgym.envs.kit.shape import MOST_SEATS
from trickgym.envs.support.columns import columns
from trickgym.envs.tables.game import Game, engine_of

_PASS = "pass"
_CHANCES_BEFORE_WARNING = 50
_CALLS_SHOWN = 16
_LINE = 100  # characters

# A seat has a row of counts for the game's own rates, one for all its hands, and then two for each call: the hands in
# which it made that call, and those in which that was the last call at the table other than a pass.
_OWN, _EVERY_HAND, _FIRST_CALL = range(3)
_HANDS, _POINTS, _SCORED, _AHEAD, _TRICKS, _NO_TRICK = range(6)  # in every row but the game's own
_TIMES, _BY_CHOICE = range(6, 8)  # in a call's first row
_THROWN_IN, _COULD_PASS, _BID, _CARD_POINTS, _ALL_POINTS = range(6, 11)  # in the row of all hands
_COLUMNS = max(_ALL_POINTS + 1, MOST_COUNTS)
_OUTCOMES = {"points": _POINTS, "scored": _SCORED, "ahead": _AHEAD, "tricks": _TRICKS, "no_trick": _NO_TRICK}


class Behaviour(dict[str, float | None]):
    """Figures by name, with a call's as `nil/share`. One whose occasion never arose is None. It prints as a table."""

    def overall(self) -> dict[str, float | None]:
        """The figures that are of no one call."""
        return {name: value for name, value in self.items() if "/" not in name}

    def by_call(self) -> dict[str, dict[str, float | None]]:
        """The figures of each call that was made."""
        calls: dict[str, dict[str, float | None]] = {}
        for name, value in self.items():
            call, _, figure = name.rpartition("/")
            if self.get(f"{call}/share"):
                calls.setdefault(call, {})[figure] = value
        return calls

    def __str__(self) -> str:
        # Only spaces between the figures can break a line.
        overall = " ".join(f"{name}={_shown(value)}," for name, value in self.overall().items()).removesuffix(",")
        lines = [line.replace("=", " ") for line in textwrap.wrap(overall, _LINE)]
        calls = self.by_call()
        commonest = sorted(calls, key=lambda call: -(calls[call]["share"] or 0))
        if calls:
            rows = [[call, *map(_shown, calls[call].values())] for call in calls if call in commonest[:_CALLS_SHOWN]]
            lines.append(columns([["call", *calls[commonest[0]]], *rows]))
        if rare := commonest[_CALLS_SHOWN:]:
            share = sum(calls[call]["share"] or 0 for call in rare)
            lines.append(f"The rarer calls, {len(rare)} in all, have a share of {share:.3f}.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        overall = self.overall()
        if len(overall) == len(self):
            return repr(overall)
        return f"{repr(overall).removesuffix('}')}, ... and {len(self) - len(overall)} figures of calls}}"


def _shown(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


@kernel
def _count_card_points(t: State, seat: int, scoring_cards: int, counts: Array) -> None:
    own = t.taken[seat] & scoring_cards
    taken = 0
    for other in range(t.seats):
        taken |= t.taken[other] & scoring_cards
    counts[_CARD_POINTS] += hints.card_points(t, own)
    counts[_ALL_POINTS] += own != 0 and own == taken


@kernel
def _count_outcome(t: Any, seat: int, is_ahead: int, counts: Array) -> None:
    counts[_HANDS] += 1
    counts[_POINTS] += t.points[seat]
    counts[_SCORED] += t.points[seat] > 0
    counts[_AHEAD] += is_ahead
    counts[_TRICKS] += t.won[seat]
    counts[_NO_TRICK] += t.won[seat] == 0


@kernel
def _count_calls(t: Any, replay: Any, cards: int, passing: int, ahead: int, counts: Array) -> None:
    """`replay` is the same table as it was dealt. Playing the calls again on it shows what else each seat could do."""
    moves = 0
    for move in range(t.moves):
        if t.history[move] >= cards:
            moves = move + 1
    made = stack(np.int64, MOST_SEATS)  # by seat, with a bit for each call
    made[:] = 0
    could_pass = bid = 0  # a bit for each seat
    last_seat, last_row = NOBODY, 0
    for move in range(moves):
        action, seat = t.history[move], t.actors[move]
        if action >= cards and replay.phase != PLAYING:  # a token is numbered as a call, and played as a card
            row = _FIRST_CALL + 2 * (action - cards)
            legal = rules.legal(replay)
            counts[seat, row, _TIMES] += 1
            if legal & (legal - 1):
                counts[seat, row, _BY_CHOICE] += 1
                if is_legal(replay, legal, action_of_move(t, passing)):
                    could_pass |= 1 << seat
                    bid |= (action != passing) << seat
            if not has(made[seat], action - cards):
                made[seat] |= 1 << (action - cards)
                _count_outcome(t, seat, has(ahead, seat), counts[seat, row])
            if action != passing:
                last_seat, last_row = seat, row + 1
        if move + 1 < moves:
            make_move(replay, action_of_move(t, action))
    if last_seat != NOBODY:
        _count_outcome(t, last_seat, has(ahead, last_seat), counts[last_seat, last_row])
    for seat in range(t.seats):
        counts[seat, _EVERY_HAND, _COULD_PASS] += has(could_pass, seat)
        counts[seat, _EVERY_HAND, _BID] += has(bid, seat)


@Entry
def _count_hands(tables: Array, dealt: Array, cards: int, passing: int, scoring_cards: int, counts: Array) -> None:
    for i in range(len(tables)):
        t = tables[i]
        if t.status == RUNNING and t.phase == OVER:
            ahead = 0  # a bit for each seat
            for seat in range(t.seats):
                ahead |= (rules.margin(t, seat) > 0) << seat
                rules.count_behaviour(t, seat, counts[seat, _OWN])
                _count_outcome(t, seat, has(ahead, seat), counts[seat, _EVERY_HAND])
                counts[seat, _EVERY_HAND, _THROWN_IN] += t.gone == 0
                if scoring_cards:
                    _count_card_points(t, seat, scoring_cards, counts[seat, _EVERY_HAND])
            _count_calls(t, dealt[i], cards, passing, ahead, counts)


def _ratio(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None


class Tally:
    """Counts of what each seat did. Show it the tables after every deal, and again once their hands are over."""

    def __init__(self, game: Game) -> None:
        engine = engine_of(game)
        definition = engine.definition
        self._state = engine.state
        self._rates = definition.rates
        self._cards = len(definition.deck)
        self._calls = definition.calls
        self._passing = engine.names.index(_PASS) if _PASS in self._calls else -1
        worth = map(definition.shape.card_points.get, definition.shape.deck) if engine.blank["taken"].size else ()
        self._scoring_cards = as_word(sum(1 << card for card, points in enumerate(worth) if points))
        self._dealt = engine.blank[:0]
        self.counts = np.zeros((engine.seats, _FIRST_CALL + 2 * len(self._calls), _COLUMNS), np.int64)

    def note_deals(self, tables: Array) -> None:
        self._dealt = tables.view(np.uint8).copy().view(tables.dtype)  # numpy would copy records field by field

    def count_hands(self, tables: Array) -> None:
        _count_hands[self._state](tables, self._dealt, self._cards, self._passing, self._scoring_cards, self.counts)

    def behaviour(self, counts: Array) -> Behaviour:
        """From a sum of some seats' `counts`."""
        own, every = counts[_OWN], counts[_EVERY_HAND]
        made, last = counts[_FIRST_CALL::2], counts[_FIRST_CALL + 1 :: 2]
        hands = every[_HANDS]
        has_pass = self._passing >= 0
        figures = Behaviour({rate.name: _ratio(own[rate.numerator], own[rate.denominator]) for rate in self._rates})
        if self._rates:
            figures["bid_rate"] = figures[self._rates[0].name]
        elif has_pass:
            figures["bid_rate"] = _ratio(every[_BID], hands)
        if has_pass:
            held = last.sum(axis=0)
            figures["last_call_rate"] = _ratio(held[_HANDS], hands)
            figures["last_call_points"] = _ratio(held[_POINTS], held[_HANDS])
            figures["last_call_scored"] = _ratio(held[_SCORED], held[_HANDS])
        figures["thrown_in_rate"] = _ratio(every[_THROWN_IN], hands)
        figures["mean_tricks"] = _ratio(every[_TRICKS], hands)
        figures["no_trick_rate"] = _ratio(every[_NO_TRICK], hands)
        if self._scoring_cards:
            figures["mean_card_points"] = _ratio(every[_CARD_POINTS], hands)
            figures["all_points_rate"] = _ratio(every[_ALL_POINTS], hands)
        times = made[:, _TIMES].sum()
        for call, when_made, when_last in zip(self._calls, made.tolist(), last.tolist(), strict=True):
            figures[f"{call}/share"] = _ratio(when_made[_TIMES], times)
            for name, column in _OUTCOMES.items():
                figures[f"{call}/{name}"] = _ratio(when_made[column], when_made[_HANDS])
            if has_pass:
                figures[f"{call}/last_rate"] = _ratio(when_last[_HANDS], hands)
                figures[f"{call}/last_points"] = _ratio(when_last[_POINTS], when_last[_HANDS])
                figures[f"{call}/last_scored"] = _ratio(when_last[_SCORED], when_last[_HANDS])
        return figures

    def never_bids(self, counts: Array) -> str | None:
        """What shows that the player with this sum of `counts` never bids, if anything does."""
        own, every = counts[_OWN], counts[_EVERY_HAND]
        for rate in self._rates[:1]:
            if own[rate.numerator] == 0 and own[rate.denominator] >= _CHANCES_BEFORE_WARNING:
                return f"its {rate.name} is 0 over {own[rate.denominator]:,} hands"
        if every[_BID] == 0 and every[_COULD_PASS] >= _CHANCES_BEFORE_WARNING:
            return f"it passed whenever it could, in {every[_COULD_PASS]:,} hands"
        chosen = counts[_FIRST_CALL::2, _BY_CHOICE]
        if np.count_nonzero(chosen) == 1 and chosen.sum() >= _CHANCES_BEFORE_WARNING:
            return f"it called {self._calls[chosen.argmax()]} all {chosen.sum():,} times that it had a choice"
        return None
