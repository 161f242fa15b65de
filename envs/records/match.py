"""A recorded match. Every move in one has been checked against the rules."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from trickgym.envs.core.chance import SAMPLES, seed_word
from trickgym.envs.core.loops import HAND_OVER
from trickgym.envs.jit.record import Array, copied, fields
from trickgym.envs.records import unknown
from trickgym.envs.records.checks import RecordError, located, texts
from trickgym.envs.records.unknown import Partial
from trickgym.envs.support.errors import IllegalAction, InputError, listed, show, whole_number
from trickgym.envs.support.fixed import fixed
from trickgym.envs.support.stored import State, Stored
from trickgym.envs.tables.deals import Deal, write_deal
from trickgym.envs.tables.game import Game, GameSpec, as_game, check_seat, engine_of
from trickgym.envs.tables.table import Table, past_of, play_paying, record_of, table_of
from trickgym.envs.tables.text import place_in_hand
from trickgym.envs.tables.view import View


class RecordedHand(NamedTuple):
    deal: Deal  # a card that is not known is "??", here and in `actions`
    actions: list[str]
    points: list[int] | None  # None if the record stops within this hand
    comments: dict[int, list[str]]  # by index into `actions`


def _played(start: Table, deal: Deal, actions: Sequence[str]) -> Table:
    """A copy of a table between hands, given this deal and these moves."""
    table = start.copy()
    game = start.game
    write_deal(game, record_of(table), deal)
    rewards = np.zeros(game.num_seats)
    over = False
    for action in actions:
        if over:
            raise RecordError(f"{game.actions[engine_of(game).number(action)]} comes after the hand's last move")
        try:
            over = play_paying(table, engine_of(game).number(action), rewards) == HAND_OVER
        except IllegalAction:
            with located(place_in_hand(fields(record_of(table)))):
                raise
    return table


class Match(
    Stored,
    kind="match",
    version=1,
    keeps={"table": "_table", "starts": "_starts", "partials": "_partials", "left_out": "_left_out"},
):
    """One episode, or its beginning. Hands and moves are numbered from 0."""

    game: Game = fixed()

    def __init__(
        self,
        game: GameSpec,
        scores: Sequence[int] | None = None,
        players: Sequence[str] | None = None,
        about: Mapping[str, str] | None = None,
    ) -> None:
        self.game = game = as_game(game)
        named = [] if players is None else list(listed("players", players))
        self.players = texts(named, "players") or [f"seat {seat}" for seat in range(game.num_seats)]
        if len(self.players) != game.num_seats:
            raise RecordError(f"{len(self.players)} players are named, and the game has {game.num_seats} seats")
        if not isinstance(about, Mapping | None):
            raise RecordError(f"about must be a mapping, not {show(about)}")
        self.about = dict(about or {})  # such as a title and a date
        texts([*self.about, *self.about.values()], "about")
        self.hands: list[RecordedHand] = []
        self._table = Table(game, scores=scores)
        self.starting_scores = self._table.scores
        self._starts: list[Array] = []
        self._partials: dict[int, Partial] = {}
        self._left_out: set[str] = set()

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
        if self.unknown_cards(seat, hand):
            raise InputError(f"the record does not show all of seat {seat}'s cards in this hand")
        ended = len(past_of(table)) > self._past_hands(self._index(hand))
        return View(self.game, past_of(table)[-1] if ended else record_of(table), seat)

    def sample(self, hand: int = -1, move: int | None = None, seed: int | None = 0) -> Table:
        """As `table`, with any unknown cards guessed so that they fit the whole hand's play."""
        hand = self._index(hand)
        if seed is not None:
            seed = whole_number("seed", seed, 0, 2**64 - 1)
        deal, actions = self.hands[hand][:2]
        move = len(actions) if move is None else whole_number("move", move, 0, len(actions))
        start = table_of(self.game, copied(self._starts[hand]), past_of(self._table)[: self._past_hands(hand)])
        engine_of(self.game).set_apart(record_of(start), seed_word(seed), SAMPLES)
        if hand in self._partials:
            deal, actions = unknown.completion(self._partials[hand], seed_word(seed))
        return _played(start, deal, actions[:move])

    def unknown_cards(self, seat: int, hand: int = -1) -> int:
        """How many of a seat's cards the record does not show. If its deal is shown, any other gap counts as 1."""
        seat = check_seat(self.game, seat)
        partial = self._partials.get(self._index(hand))
        return partial.unseen[seat] if partial else 0

    def _index(self, hand: int) -> int:
        if not self.hands:
            raise InputError("this match has no hands")
        return whole_number("hand", hand, -len(self.hands), len(self.hands) - 1) % len(self.hands)

    def _past_hands(self, hand: int) -> int:
        """A table's past hands are facts, so it gets none if any held a guess."""
        return 0 if any(index < hand for index in self._partials) else hand

    def _kept(self) -> State:
        return super()._kept() | {"partials": list(self._partials)}

    def _restore(self, kept: State) -> None:
        super()._restore(kept)
        self._starts = list(map(engine_of(self.game).upgraded, self._starts))
        self._partials = {
            number: unknown.trace(table_of(self.game, self._starts[number]), *self.hands[number][:2])
            for number in kept["partials"]
        }

    def __repr__(self) -> str:
        return f"<Match of {self.game!r}: {len(self.hands)} hands, scores {self.scores}>"


# The rest of the package reaches into a match through these alone.


def check_finished(match: Match) -> None:
    """Before another hand is read: only the last one may stop early."""
    if match.hands and match.hands[-1].points is None:
        t = fields(record_of(match._table))
        place = f"in {place_in_hand(t)}" if t.to_play else "during the calls"
        raise RecordError(f"it is unfinished: it stops {place}, and yet another hand follows")


def has_guesses(match: Match, hand: int) -> bool:
    """Whether some of a hand's cards are unknown."""
    return hand in match._partials


def left_out(match: Match) -> set[str]:
    """The parts of its file that a match has no place for. A reader adds to it."""
    return match._left_out


def ending(match: Match, hand: int, seed: int = 0) -> Array:
    """A hand's record after its last recorded move. Unknown cards are guessed, here and in `positions`."""
    table = match.sample(hand, seed=seed)
    return record_of(table) if match.hands[hand].points is None else past_of(table)[-1]


def positions(match: Match, hand: int, seed: int = 0, rewards: Array | None = None) -> Iterator[tuple[Table, str]]:
    """One table as it stands before each move of a hand, and that move. The hand's pay goes to `rewards`."""
    ended = table_of(match.game, ending(match, hand, seed))
    table = _played(table_of(match.game, match._starts[hand]), ended.deal, [])
    for action in ended.history:
        yield table, action
        play_paying(
            table, engine_of(match.game).number(action), np.zeros(match.game.num_seats) if rewards is None else rewards
        )


def add_hand(match: Match, deal: Deal, actions: list[str], comments: dict[int, list[str]]) -> None:
    """Check a hand, and put it after the others."""
    start = match._table
    number = len(match.hands)
    if start.done:
        raise RecordError("the game was already over")
    if len(actions) > len(record_of(start)["history"][0]):
        raise RecordError(f"{len(actions)} moves are more than any hand has")
    partial = unknown.trace(start, deal, actions) if unknown.has_unknown(deal, actions) else None
    table = _played(start, *(unknown.completion(partial, 0) if partial else (deal, actions)))
    finished = len(past_of(table)) > len(past_of(start))
    played = table_of(match.game, past_of(table)[-1]) if finished else table
    for field, name in (("dealer", "the dealer"), ("hand_size", "the hand's size")):
        due = record_of(start)[field][0]
        given = record_of(played)[field][0]
        if number and due != given:
            raise RecordError(f"{name} should be {due}, not {given}")
    deal, actions = partial[:2] if partial else (played.deal, played.history)
    if partial and unknown.has_unknown(deal, actions):
        match._partials[number] = partial
    points = record_of(played)["points"][0, : match.game.num_seats].tolist() if finished else None
    match.hands.append(RecordedHand(deal, actions, points, comments))
    match._starts.append(record_of(start))
    match._table = table
