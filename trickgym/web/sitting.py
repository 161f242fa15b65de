"""One game in the browser. The page asks for each agent's move in turn, so that it can pace them."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import Any

from trickgym.agents import specs
from trickgym.agents.base import Agent
from trickgym.agents.evaluation import pages
from trickgym.agents.evaluation.review import Review
from trickgym.agents.search.agent import Search
from trickgym.envs.errors import InputError, whole_number
from trickgym.envs.game import Game
from trickgym.envs.jit.record import Array
from trickgym.envs.records import lines
from trickgym.envs.table import Table, past_of, record_of

PERSON = 0  # the seat
_MOST_UNDOS, _REVIEW_WORLDS = 64, 64


class Stale(InputError):
    """The page acted on a position that has since changed."""


class Sitting:
    def __init__(self, game: Game, agents: Sequence[Agent | None], names: Sequence[str], seed: int | None) -> None:
        self.table, self.names, self._agents = Table(game, seed), list(names), list(agents)
        self.watching = agents[PERSON] is not None
        self.version = 0
        self.pause: str | None = None  # "trick" or "hand", until the page asks for the next
        self.lock = threading.Lock()
        self._peeks: set[tuple[int, int]] = set()  # hand and seat
        self._before: deque[Table] = deque(maxlen=_MOST_UNDOS)  # the table at each of the person's choices
        self._review: str | None = None

    @property
    def shown(self) -> Array:
        """The record on display: the hand just finished, until the page moves on."""
        return past_of(self.table)[-1] if self.pause == "hand" else record_of(self.table)

    @property
    def hand_number(self) -> int:
        return len(past_of(self.table)) + (self.pause != "hand")

    @property
    def persons_turn(self) -> bool:
        return not self.pause and self._agents[self.table.seat] is None

    @property
    def can_undo(self) -> bool:
        return bool(self._before) and not self.table.done

    def face_up(self, seat: int) -> bool:
        return self.watching or seat == PERSON or (self.hand_number, seat) in self._peeks

    def check_version(self, version: int) -> None:
        if version != self.version:
            raise Stale("the table has moved on since this page last saw it")

    def move(self, action: str) -> None:
        self._check_turn()
        before = self.table.copy()
        self._play(action)
        if len(before.legal_actions()) > 1:
            self._before.append(before)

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

    def hint(self) -> list[dict[str, Any]]:
        self._check_turn()
        adviser = specs.agent("expert", self.table.game, self.version)
        assert isinstance(adviser, Search)
        values = adviser.values(self.table.view(PERSON))
        return [{"action": action, **estimate._asdict()} for action, estimate in values.items()]

    def peek(self, seat: int) -> None:
        self._check_running()
        if self.face_up(whole_number("seat", seat, 0, self.table.game.num_seats - 1)):
            raise InputError("you can already see that hand")
        if self.pause == "hand":
            raise InputError("this hand is over; go on to the next before you peek")
        self._peeks.add((self.hand_number, seat))
        self.version += 1

    def undo(self) -> None:
        self._check_running()
        if not self._before:
            raise InputError("you have made no move to take back")
        self.table, self.pause = self._before.pop(), None
        self.version += 1

    def record(self) -> dict[str, Any]:
        if not self.table.done:
            raise InputError("a record shows every card, so it comes only when the game is over")
        return lines.of_table(self.table, self.names)

    def review(self) -> str:
        if self._review is None:
            review = Review(lines.read(self.record()), f"expert:worlds={_REVIEW_WORLDS}")
            deque(review.run(), maxlen=0)
            self._review = pages.as_html(review.report())
        return self._review

    def _check_running(self) -> None:
        if self.table.done:
            raise InputError("the game is over")

    def _check_turn(self) -> None:
        self._check_running()
        if not self.persons_turn:
            raise InputError("it is not your turn")

    def _play(self, action: str) -> None:
        hands, tricks = len(past_of(self.table)), record_of(self.table)["tricks"][0]
        self.table.play(action)
        if len(past_of(self.table)) > hands:
            self.pause = "hand"
        elif record_of(self.table)["tricks"][0] > tricks:
            self.pause = "trick"
        self.version += 1
