"""What each move of a recorded match cost, judged from the mover's own view."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from trickgym.agents import specs
from trickgym.agents.base import Agent
from trickgym.agents.evaluation.reasons import changes, what_it_gains
from trickgym.agents.games import profile_of, spread_of
from trickgym.agents.search import solver
from trickgym.agents.search.agent import Estimate, Search
from trickgym.envs.core.cards import is_call
from trickgym.envs.jit.record import fields
from trickgym.envs.records.match import Match, RecordedHand, ending, has_guesses, positions
from trickgym.envs.records.unknown import UNKNOWN
from trickgym.envs.tables.account import GUESSES_AT_A_FACT, agreed_account
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import Table, record_of
from trickgym.envs.tables.text import Move, calls_and_tricks, held, label, place_in_hand, spoken_names, turn_of, wording
from trickgym.envs.tables.view import visible_record

_ERRORS_FOR_A_MISTAKE = 3
_LEAST_MISTAKE = 0.02  # of a margin's standard deviation
_GUESSES = 4  # at a card that the mover knew and the record does not show
_WORST = 3


class Decision(NamedTuple):
    hand: int  # from 1
    move: int  # an index into the hand's actions
    place: str  # "calls", or "trick 2"
    seat: int
    cards: list[str]  # held before the move
    action: str
    choice: str  # the agent's
    cost: float  # the margin that the choice would have gained
    error: float
    mistake: bool
    sampled: bool  # one of the mover's cards is unknown, and the error covers the guesses at it
    open_hand: dict[str, float] | None  # the solver's value for each card
    comments: list[str]
    odds: dict[str, tuple[float, float]]  # how often something happens after the move made, and after the choice
    reason: str  # what the choice gains, in words


class Position(NamedTuple):
    """What the mover saw before a move. Moves are pairs of a seat and a name."""

    place: str
    seat: int
    cards: list[str]
    action: str
    dealer: int
    facts: list[str]
    roles: list[list[str]]  # by seat, as is the next
    won: list[int]
    calls: list[tuple[int, str]]
    tricks: list[list[Move]]  # the last is the one being played, and may be empty


def _recorded_for(hand: RecordedHand, seat: int) -> set[str | None]:
    """The cards that a seat may be said to hold, where some are guesses."""
    return {*hand.deal["hands"][seat], hand.deal.get("upcard"), *hand.deal.get("stock", ())}


class Review:
    """`agent` chooses. The costs come from it too if it searches, and otherwise from the game's strongest search.

    With a `seat`, only its moves are judged.
    """

    def __init__(self, match: Match, agent: str | None = None, seed: int = 0, seat: int | None = None) -> None:
        self.match = match
        self._seat = seat
        strongest = specs.names_for(match.game)[-1]
        self.agent = specs.agent(agent or strongest, match.game, seed)
        judge: Agent = self.agent if isinstance(self.agent, Search) else specs.agent(strongest, match.game, seed)
        assert isinstance(judge, Search)
        self._judge = judge
        self.decisions: list[Decision] = []
        self.positions: list[list[Position]] = [[] for _ in match.hands]  # before every move
        self.skipped = 0  # decisions by seats whose cards are unknown

    def run(self) -> Iterator[int]:
        """Review every move that had an alternative, yielding the number of moves passed."""
        done = 0
        for hand, recorded in enumerate(self.match.hands):
            guesses = range(_GUESSES if has_guesses(self.match, hand) else 1)
            walks = zip(*(positions(self.match, hand, seed) for seed in guesses), strict=True)
            for move, guessed in enumerate(walks):
                tables = [table for table, _ in guessed]
                self.positions[hand].append(self._position(hand, move, tables[0]))
                missing = self.match.unknown_cards(tables[0].seat, hand)
                is_wanted = self._seat in (None, tables[0].seat)
                if missing > 1 or recorded.actions[move] == UNKNOWN:
                    self.skipped += is_wanted
                elif is_wanted and len(tables[0].legal_actions()) > 1:
                    self.decisions.append(self._decision(hand, move, tables if missing else tables[:1]))
                done += 1
                yield done

    def _position(self, hand: int, move: int, table: Table) -> Position:
        """A guess at an unknown card never shows."""
        game = table.game
        recorded = self.match.hands[hand]
        seat = table.seat
        t = fields(visible_record(table.view(seat)))
        words = wording(game, t)
        cards = held(game, t, turn_of(t))
        if self.match.unknown_cards(turn_of(t), hand):
            cards = [card if card in _recorded_for(recorded, turn_of(t)) else UNKNOWN for card in cards]
        calls, tricks = calls_and_tricks(game, t)
        return Position(
            place=place_in_hand(t),
            seat=seat,
            cards=cards,
            action=recorded.actions[move],
            dealer=int(t.dealer),
            facts=list(map(label, words.facts())),
            roles=[list(map(label, words.tags(other))) for other in range(game.num_seats)],
            won=t.won[: game.num_seats].tolist(),
            calls=[(by, seen if seen == UNKNOWN else recorded.actions[at]) for at, (by, seen) in enumerate(calls)],
            tricks=[*tricks, []] if t.to_play and not t.trick else tricks,
        )

    def _decision(self, hand: int, move: int, tables: list[Table]) -> Decision:
        recorded = self.match.hands[hand]
        table = tables[0]
        seat = table.seat
        action = recorded.actions[move]
        t = fields(record_of(table))
        views = [guess.view(seat) for guess in tables]
        shown = _recorded_for(recorded, turn_of(t)) if len(views) > 1 else set(views[0].legal_actions())
        votes = Counter(self.agent.act(view) for view in views)
        always_legal = [
            name
            for name, _ in votes.most_common()
            if all(name in v.legal_actions() for v in views) and (name in shown or is_call(name))
        ]
        choice = next(iter(always_legal), action)
        cost = Estimate(0.0, 0.0)
        odds = {}
        reason = ""
        if choice != action:  # valued on fresh deals, since those that made it the choice flatter it
            analyses = [self._judge.analyse(view) for view in views]
            values, errors = np.array([analysis.gain(choice, action) for analysis in analyses]).T
            cost = Estimate(float(values.mean()), math.sqrt(values.var() + np.square(errors).mean()))
            found = changes(analyses, action, choice, events := profile_of(table.game).events)
            odds = {event: found[event][:2] for event in events if any(found[event][:2])}
            reason = what_it_gains(choice, found)
        noise = max(_ERRORS_FOR_A_MISTAKE * cost.error, _LEAST_MISTAKE * spread_of(self.match.game))
        return Decision(
            hand=hand + 1,
            move=move,
            place=place_in_hand(t),
            seat=seat,
            cards=self.positions[hand][move].cards,
            action=action,
            choice=choice,
            cost=cost.value,
            error=cost.error,
            mistake=cost.value > noise,
            sampled=len(views) > 1,
            # Once a hand is played out, every card that the solver needs has been shown.
            open_hand=solver.solve(table) if self._all_shown(hand) and not solver.obstacle(table) else None,
            comments=recorded.comments.get(move, []),
            odds=odds,
            reason=reason,
        )

    def _all_shown(self, hand: int) -> bool:
        if not has_guesses(self.match, hand):
            return True
        t = fields(ending(self.match, hand))
        return bool(t.tricks == t.hand_size and not len(t.pile))

    def _account(self, hand: int) -> list[str]:
        """Without any sentence that rests on a guess."""
        if self.match.hands[hand].points is None:
            return ["The record stops within this hand."]
        seeds = range(GUESSES_AT_A_FACT if has_guesses(self.match, hand) else 1)
        return agreed_account(self.match.game, (ending(self.match, hand, seed) for seed in seeds), self.match.players)

    def players(self) -> list[dict[str, Any]]:
        summaries = []
        for seat, name in enumerate(self.match.players):
            own = [decision for decision in self.decisions if decision.seat == seat]
            mistakes = sorted((decision for decision in own if decision.mistake), key=lambda decision: -decision.cost)
            summaries.append(
                {
                    "name": name,
                    "decisions": len(own),
                    "agreed": sum(decision.choice == decision.action for decision in own),
                    "cost": sum(decision.cost for decision in mistakes),
                    "error": math.hypot(*(decision.error for decision in mistakes)),
                    "mistakes": len(mistakes),
                    "worst": [decision._asdict() for decision in mistakes[:_WORST]],
                }
            )
        return summaries

    def report(self) -> dict[str, Any]:
        match, definition = self.match, engine_of(self.match.game).definition
        return {
            "game": match.game.name,
            "secret_move": definition.secret_move[0],
            "title": match.about.get("title", ""),
            "agent": self.agent.name,
            "seat": self._seat,
            "hands": len(match.hands),
            "scores": match.scores,
            "penalties": definition.words.penalties,
            "for_the_match": match.game.options["episode"] == "match" and engine_of(match.game).sides > 1,
            "jokers": spoken_names(match.game),
            "decisions": [decision._asdict() for decision in self.decisions],
            "positions": [[position._asdict() for position in hand] for hand in self.positions],
            "accounts": [self._account(hand) for hand in range(len(match.hands))],
            "skipped": self.skipped,
            "players": self.players(),
        }
