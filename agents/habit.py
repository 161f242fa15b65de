"""The player of rollouts in a game that has no heuristic."""

from trickgym.agents.base import Compiled
from trickgym.agents.games.stand_in import by_habit, habits_of
from trickgym.envs.core.players import Player
from trickgym.envs.jit.memory import address_of
from trickgym.envs.jit.threads import Runner
from trickgym.envs.tables.game import Game, engine_of


class Habit(Compiled, keeps={}):
    """Makes the call that does best on average, puts away weaker cards, and plays any."""

    def __init__(self, game: Game, seed: int | None = 0) -> None:
        super().__init__(game, "habit", seed)

    def as_player(self, runner: Runner) -> Player:
        habits = habits_of(self.game)
        return Player(by_habit[engine_of(self.game).state], address_of(habits), (habits,))
