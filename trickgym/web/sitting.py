"""One game in the browser. The page asks for each agent's move in turn, so that it can pace them."""

import hashlib
import secrets
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from trickgym.agents import specs
from trickgym.agents.evaluation import webpage
from trickgym.agents.evaluation.review import Review
from trickgym.agents.search.agent import Search
from trickgym.envs.jit.record import Array, fields
from trickgym.envs.records import lines
from trickgym.envs.support.errors import InputError, show, whole_number
from trickgym.envs.tables.game import Game
from trickgym.envs.tables.table import Table, past_of, record_of
from trickgym.envs.tables.text import dummies
from trickgym.web.choosing import cards_wanted, is_same_question

PERSON = 0  # the seat
FORMAT = 2  # of a saved sitting
_REVIEW_WORLDS = 64
_PLACES = {2: ("North",), 3: ("Left", "Right"), 4: ("West", "North", "East")}


def places_of(seats: int) -> list[str]:
    """What the table calls them."""
    return ["South", *_PLACES.get(seats, [f"Seat {seat}" for seat in range(1, seats)])]


class Stale(InputError):
    """The page acted on a position that has since changed."""


class _Stored(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class _Hint(_Stored):
    action: str
    value: float
    error: float


class Saved(_Stored):
    """A sitting, as its file holds it."""

    format: int
    game: str
    options: dict[str, Any]
    seed: int
    seating: list[str | None]
    moves: list[str]
    choices: list[NonNegativeInt]
    peeks: list[list[int]]
    hints: dict[str, list[_Hint]] | list[_Hint] | None  # by position. Format 1 has only those of the last.
    pause: Literal["trick", "hand"] | None
    version: Annotated[int, Field(ge=0, lt=2**53)]  # the page's numbers hold no more


class Sitting:
    """`seating` has a key of `offered` for each seat, or None for the person."""

    def __init__(self, game: Game, seating: Sequence[str | None], offered: Mapping[str, str], seed: int | None) -> None:
        if len(seating) != game.num_seats or None in seating[1:]:
            raise InputError(f"name an agent for each of the {game.num_seats} seats; only the first can be yours")
        for name in {name for name in seating if name is not None} - offered.keys():
            raise InputError(f"{show(name)} is not on offer; the agents are {', '.join(offered)}")
        self.seating = list(seating)
        self._seed = secrets.randbits(64) if seed is None else seed
        self._agents = [
            None if name is None else specs.agent(offered[name], game, (self._seed + seat) % 2**64)
            for seat, name in enumerate(seating)
        ]
        places = places_of(len(seating))
        self.places = ["You" if name is None else place for place, name in zip(places, seating, strict=True)]
        self.names = [f"{place} ({name})" if name else place for place, name in zip(self.places, seating, strict=True)]
        self.table = Table(game, self._seed)
        self.watching = seating[PERSON] is not None
        self.version = 0
        self.pause: str | None = None  # "trick" or "hand", until the page asks for the next
        self.asked_since = 0  # the hand's moves when the question that is now open was first put
        self.lock = threading.Lock()
        self._moves: list[str] = []
        self._choices: list[int] = []  # how many moves came before each of the person's choices
        self._peeks: list[list[int]] = []  # hand and seat
        self._hints: dict[str, list[dict[str, Any]]] = {}  # by position, so that a take back finds one again
        self._review: str | None = None

    def saved(self) -> dict[str, Any]:
        """As JSON can hold it."""
        game = {"game": self.table.game.name, "options": dict(self.table.game.options), "seed": self._seed}
        progress = {"moves": self._moves, "choices": self._choices, "peeks": self._peeks, "hints": self._hints}
        return {
            "format": FORMAT,
            **game,
            "seating": self.seating,
            **progress,
            "pause": self.pause,
            "version": self.version,
        }

    @classmethod
    def restored(cls, saved: Saved, offered: Mapping[str, str]) -> "Sitting":
        sitting = cls(Game(saved.game, **saved.options), saved.seating, offered, saved.seed)
        sitting._replay(saved.moves)
        if any(choice >= len(saved.moves) for choice in saved.choices):
            raise InputError("its file is damaged: it lists a choice that was never made")
        sitting._choices = saved.choices
        sitting._peeks = saved.peeks
        sitting.version = saved.version
        if not saved.pause and not sitting.table.done:
            sitting.pause = None
        bought = {sitting._position: saved.hints} if isinstance(saved.hints, list) else saved.hints or {}
        sitting._hints = {position: [hint.model_dump() for hint in hints] for position, hints in bought.items()}
        return sitting

    @property
    def _position(self) -> str:
        return hashlib.sha256(" ".join(self._moves).encode()).hexdigest()[:16]

    @property
    def hints(self) -> list[dict[str, Any]] | None:
        return self._hints.get(self._position) if self.persons_turn else None

    @property
    def shown(self) -> Array:
        """The record on display: the hand just finished, until the page moves on."""
        return past_of(self.table)[-1] if self.pause == "hand" else record_of(self.table)

    @property
    def hand_number(self) -> int:
        return len(past_of(self.table)) + (self.pause != "hand")

    @property
    def moves_made(self) -> int:
        return len(self._moves)

    @property
    def persons_turn(self) -> bool:
        return not self.pause and self._agents[self.table.seat] is None

    @property
    def can_undo(self) -> bool:
        return bool(self._choices) and not self.table.done

    def face_up(self, seat: int) -> bool:
        return (
            self.watching or seat in (PERSON, *dummies(fields(self.shown))) or [self.hand_number, seat] in self._peeks
        )

    def check_version(self, version: int) -> None:
        if version != self.version:
            raise Stale("the table has moved on since this page last saw it")

    def move(self, actions: Sequence[str]) -> None:
        """One move, or several cards that are passed or put away together. If one is illegal, none is made."""
        self._check_turn()
        most = max(cards_wanted(self.table.view(PERSON)).number, 1)
        if not 1 <= len(actions) <= most:
            raise InputError(f"choose from 1 to {most} cards" if most > 1 else "make one move")
        trial = self.table.copy()
        for action in actions:
            if not is_same_question(self.table, trial):
                raise InputError("with those cards, fewer are wanted")
            trial.play(action)
        if len(self.table.legal_actions()) > 1:
            self._choices.append(len(self._moves))
        for action in actions:
            self._play(action)

    def advance(self) -> None:
        """Clear a finished trick or hand, or let the next agent move."""
        agent = self._agents[self.table.seat]
        self._check_running()
        if self.pause:
            self.pause = None
            self.version += 1
        elif agent is None:
            raise InputError("it is your turn")
        else:
            self._play(agent.act(self.table.view(self.table.seat)))

    def hint(self) -> None:
        """Each move's value, with the standard error of its gap to the best."""
        self._check_turn()
        if len(self.table.legal_actions()) == 1:
            raise InputError("you have only one move, so a hint would tell you nothing")
        if self.hints is None:
            adviser = specs.agent(specs.names_for(self.table.game)[-1], self.table.game, self.version)
            assert isinstance(adviser, Search)
            analysis = adviser.analyse(self.table.view(PERSON))
            values = {action: estimate.value for action, estimate in analysis.estimates().items()}
            best = max(values, key=values.__getitem__)
            hints = [{"action": a, "value": v, "error": analysis.gain(best, a).error} for a, v in values.items()]
            self._hints[self._position] = hints

    def peek(self, seat: int) -> None:
        self._check_running()
        if self.face_up(whole_number("seat", seat, 0, self.table.game.num_seats - 1)):
            raise InputError("you can already see that hand")
        if self.pause == "hand":
            raise InputError("this hand is over; go on to the next before you peek")
        self._peeks.append([self.hand_number, seat])
        self.version += 1

    def undo(self) -> None:
        self._check_running()
        if not self._choices:
            raise InputError("you have made no move to take back")
        version = self.version + 1
        self._replay(self._moves[: self._choices.pop()])
        self.pause = None
        self.version = version

    def check_over(self) -> None:
        if not self.table.done:
            raise InputError("a record shows every card, so it comes only when the game is over")

    def record(self) -> dict[str, Any]:
        self.check_over()
        return lines.of_table(self.table, self.names)

    def review(self) -> str:
        if self._review is None:
            judge = f"{specs.names_for(self.table.game)[-1]}:worlds={_REVIEW_WORLDS}"
            review = Review(lines.read(self.record() | {"players": self.places}), judge)
            deque(review.run(), maxlen=0)
            self._review = webpage.as_html(review.report(), None if self.watching else PERSON)
        return self._review

    def _check_running(self) -> None:
        if self.table.done:
            raise InputError("the game is over")

    def _check_turn(self) -> None:
        self._check_running()
        if not self.persons_turn:
            raise InputError("it is not your turn")

    def _replay(self, moves: Sequence[str]) -> None:
        self.table = Table(self.table.game, self._seed)
        self._moves = []
        self.asked_since = 0
        for action in moves:
            self._play(action)

    def _play(self, action: str) -> None:
        hands = len(past_of(self.table))
        tricks, phase = (record_of(self.table)[name][0] for name in ("tricks", "phase"))
        self.table.play(action)
        self._moves.append(action)
        ended_trick = "trick" if record_of(self.table)["tricks"][0] > tricks else None
        self.pause = "hand" if len(past_of(self.table)) > hands else ended_trick
        if self.pause or record_of(self.table)["phase"][0] != phase:
            self.asked_since = int(record_of(self.table)["moves"][0])
        self.version += 1
