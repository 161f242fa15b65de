"""A recorded match. Every move in one has been checked against the rules."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from trickgym.envs.core.errors import IllegalAction, InputError, whole_number
from trickgym.envs.core.state import Array, fields
from trickgym.envs.deals import Deal, write_deal
from trickgym.envs.game import Game
from trickgym.envs.records import unknown
from trickgym.envs.records.checks import RecordError, located
from trickgym.envs.records.unknown import UNKNOWN, Partial
from trickgym.envs.table import Table
from trickgym.envs.text import broken_rule, place_in_hand
from trickgym.envs.view import View


class RecordedHand(NamedTuple):
    deal: Deal  # a card that is not known is "??", here and in `actions`
    actions: list[str]
    points: list[int] | None  # None if the record stops within this hand
    comments: dict[int, list[str]]  # by index into `actions`


def _played(start: Table, deal: Deal, actions: Sequence[str], whole: bool = True) -> Table:
    """A copy of a table between hands, given this deal and these moves."""
    table, game = start.copy(), start.game
    write_deal(game, table._tables, deal)
    rewards, over = np.zeros(game.num_seats), False
    for action in actions:
        if over:
            raise RecordError(f"{game.actions[game._number(action)]} comes after the hand's last move")
        try:
            over = table._play(game._number(action), rewards)
        except IllegalAction as error:
            with located(place_in_hand(fields(table._tables))):
                # The usual message lists the legal cards, which must not include stand-ins.
                raise error if whole else RecordError(broken_rule(game, table._tables, game._number(action))) from None
    return table


class Match:
    """One episode, or its beginning. Hands and moves are numbered from 0."""

    def __init__(
        self,
        game: Game,
        scores: Sequence[int] | None = None,
        players: Sequence[str] | None = None,
        about: Mapping[str, str] | None = None,
    ) -> None:
        self.game = game
        self.players = list(players or (f"seat {seat}" for seat in range(game.num_seats)))
        if len(self.players) != game.num_seats:
            raise RecordError(f"{len(self.players)} players are named, and the game has {game.num_seats} seats")
        self.about = dict(about or {})  # such as a title and a date
        self.hands: list[RecordedHand] = []
        self._table = Table(game, scores=scores)
        self.starting_scores = self._table.scores
        self._starts: list[Array] = []
        self._partials: dict[int, Partial] = {}
        self._left_out: set[str] = set()  # parts of the file that a match has no place for

    @property
    def scores(self) -> list[int]:
        return self._table.scores

    @property
    def done(self) -> bool:
        return self._table.done

    def table(self, hand: int = -1, move: int | None = None) -> Table:
        """The table after `move` moves of a hand, or all of them. The hands that follow are dealt afresh."""
        if self._index(hand) in self._partials:
            raise InputError("some of this hand's cards are unknown: use view(), or sample() for a guess")
        return self.sample(hand, move)

    def view(self, seat: int, hand: int = -1, move: int | None = None) -> View:
        """What a seat saw, if its cards are known."""
        table = self.sample(hand, move)
        if self.unknown_cards(table._check_seat(seat), hand):
            raise InputError(f"the record does not show all of seat {seat}'s cards in this hand")
        ended = len(table._past) > self._past_hands(self._index(hand))
        return View(self.game, table._past[-1] if ended else table._tables, seat)

    def sample(self, hand: int = -1, move: int | None = None, seed: int = 0) -> Table:
        """As `table`, with any unknown cards guessed so that they fit the whole hand's play."""
        hand = self._index(hand)
        deal, actions = self.hands[hand][:2]
        move = len(actions) if move is None else whole_number("move", move, 0, len(actions))
        start = Table._of(self.game, self._starts[hand], self._table._past[: self._past_hands(hand)])
        if hand in self._partials:
            deal, actions, _ = self._completed(start, self._partials[hand], seed)
        return _played(start, deal, actions[:move])

    def unknown_cards(self, seat: int, hand: int = -1) -> int:
        """How many of a seat's cards the record does not show. An unknown discard counts if all are shown."""
        partial = self._partials.get(self._index(hand))
        if partial is None:
            return 0
        return int(partial.deal["hands"][seat].count(UNKNOWN) or (seat == partial.taker and UNKNOWN in partial.actions))

    def _index(self, hand: int) -> int:
        return whole_number("hand", hand, -len(self.hands), len(self.hands) - 1) % len(self.hands)

    def _past_hands(self, hand: int) -> int:
        """A table's past hands are facts, so it gets none if any held a guess."""
        return 0 if any(index < hand for index in self._partials) else hand

    def _ending(self, hand: int, seed: int = 0) -> Array:
        """A hand's record after its last recorded move. Unknown cards are guessed, here and in `_positions`."""
        table = self.sample(hand, seed=seed)
        return table._tables if self.hands[hand].points is None else table._past[-1]

    def _positions(self, hand: int, seed: int = 0, rewards: Array | None = None) -> Iterator[tuple[Table, str]]:
        """One table as it stands before each move of a hand, and that move. The hand's pay goes to `rewards`."""
        ended = Table._of(self.game, self._ending(hand, seed))
        table = _played(Table._of(self.game, self._starts[hand]), ended.deal, [])
        for action in ended.history:
            yield table, action
            table._play(self.game._number(action), np.zeros(self.game.num_seats) if rewards is None else rewards)

    def _completed(self, start: Table, partial: Partial, seed: int) -> tuple[Deal, list[str], Table]:
        failure = RecordError("the unknown cards cannot be dealt so that everyone followed suit")
        for deal, actions in unknown.completions(self.game, partial, seed):
            try:
                return deal, actions, _played(start, deal, actions, whole=False)
            except RecordError as error:
                failure = error
        raise failure

    def _add(self, deal: Deal, actions: list[str], comments: dict[int, list[str]]) -> None:
        """Check a hand, and put it after the others."""
        start, number = self._table, len(self.hands)
        if start.done or (self.hands and self.hands[-1].points is None):
            raise RecordError("the game was already over" if start.done else "the hand before it was not finished")
        if len(actions) > len(start._tables["history"][0]):
            raise RecordError(f"{len(actions)} moves are more than any hand has")
        partial = unknown.trace(self.game, deal, actions) if unknown.has_unknown(deal, actions) else None
        table = self._completed(start, partial, 0)[2] if partial else _played(start, deal, actions)
        finished = len(table._past) > len(start._past)
        played = Table._of(self.game, table._past[-1]) if finished else table
        for field, name in (("dealer", "the dealer"), ("hand_size", "the hand's size")):
            due, given = start._tables[field][0], played._tables[field][0]
            if number and due != given:
                raise RecordError(f"{name} should be {due}, not {given}")
        deal, actions = partial[:2] if partial else (played.deal, played.history)
        if partial and unknown.has_unknown(deal, actions):
            self._partials[number] = partial
        points = played._tables["points"][0, : self.game.num_seats].tolist() if finished else None
        self.hands.append(RecordedHand(deal, actions, points, comments))
        self._starts.append(start._tables)
        self._table = table

    def __repr__(self) -> str:
        return f"<Match of {self.game!r}: {len(self.hands)} hands, scores {self.scores}>"
