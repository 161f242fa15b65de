"""Players that read a prompt and answer in words, such as language models."""

from collections.abc import Callable, Sequence

import numpy as np

from trickgym.agents.base import Seeded
from trickgym.agents.replies import move_in
from trickgym.envs.batches.roster import leaves_of
from trickgym.envs.batches.views import Views
from trickgym.envs.core.players import CHOICES_ONLY, OUTSIDE, Player
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import Runner
from trickgym.envs.support.errors import InputError, show, whole_number
from trickgym.envs.tables.game import Game, GameSpec, as_game, engine_of
from trickgym.envs.tables.prompt import HOW_TO_ANSWER
from trickgym.envs.tables.text import broken_rule
from trickgym.envs.tables.view import View, visible_record

MOST_RETRIES = 100
_QUOTED = 300  # characters, from the end of an unusable reply


class TextAgent(Seeded, keeps={"ask": "_ask", "retries": "_retries"}):
    """It counts the replies asked for, those that chose no legal move, and the moves that it then made at random."""

    def __init__(self, game: Game, ask: Callable[[str], str | None], retries: int, seed: int | None) -> None:
        super().__init__(game, getattr(ask, "__name__", type(ask).__name__), seed)
        self._ask = ask
        self._retries = retries
        self.calls = self.unusable = self.fallbacks = 0

    def as_player(self, runner: Runner) -> Player:
        return Player(OUTSIDE, CHOICES_ONLY)

    def choose_for(self, views: Views) -> Array:
        return np.array([engine_of(views.game).number(self._move(view)) for view in views], np.int64)

    def _move(self, view: View) -> str:
        legal = view.legal_actions()
        if len(legal) == 1:
            return legal[0]
        prompt = view.prompt()
        for _ in range(1 + self._retries):
            reply = self._reply(prompt)
            move = move_in(reply, view.game.actions)
            if move in legal:
                return str(move)
            self.unusable += 1
            reason = "it does not end with one move"
            if move is not None:
                reason = broken_rule(view.game, visible_record(view), view.game.actions.index(move))
            prompt += (
                f"\n\nYou replied: {reply[-_QUOTED:].strip()}\nThat cannot be used: {reason}. "
                f"The legal moves are {', '.join(legal)}. {HOW_TO_ANSWER}"
            )
        self.fallbacks += 1
        return legal[self.next_generator().integers(len(legal))]

    def _reply(self, prompt: str) -> str:
        """Some providers give None for an empty reply."""
        reply = self._ask(prompt)
        if not isinstance(reply, str | None):
            raise InputError(f"agent {self.name} must give its reply as text, not {show(reply)}")
        self.calls += 1
        return reply or ""


def text_agent(ask: Callable[[str], str | None], game: GameSpec, retries: int = 2, seed: int | None = 0) -> TextAgent:
    """An agent that gives `view.prompt()` to `ask`, and plays the move that the reply chooses.

    An unusable reply is asked for again with the reason, up to `retries` times. Then a legal move is drawn.
    """
    if not callable(ask):
        raise InputError(f"ask must be a function from a prompt to a reply, not {show(ask)}")
    return TextAgent(as_game(game), ask, whole_number("retries", retries, 0, MOST_RETRIES), seed)


def readers_among(*agents: object) -> list[TextAgent]:
    return list({id(agent): agent for agent in leaves_of(*agents) if isinstance(agent, TextAgent)}.values())


def counts_of(readers: Sequence[TextAgent]) -> dict[str, int]:
    return {name: sum(getattr(reader, name) for reader in readers) for name in ("calls", "unusable", "fallbacks")}
