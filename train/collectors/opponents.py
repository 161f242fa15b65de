"""The tables that the learner sits at: their options, their scores and who else is there."""

import contextlib
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from trickgym.agents.base import Agent, Random
from trickgym.agents.evaluation.duplicate import rotation
from trickgym.agents.games import match_model, profile_of
from trickgym.agents.games.match import FOR_THE_MARGIN
from trickgym.agents.habit import Habit
from trickgym.agents.heuristic import Heuristic
from trickgym.envs.batches.roster import Roster
from trickgym.envs.core.players import OUTSIDE
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import Game, engine_of
from trickgym.train.settings import Settings

_STARTS = 1024
_LINEUPS = 256
_VARIANTS = 96
_POOL_SIZE = 8  # past networks, taken at even steps through the run


class Trials(NamedTuple):
    """How a stage plays out actions.

    In `self_play` the network finishes the hands, and only actions near its favourite are sure to be tried. Otherwise
    the heuristic finishes them, after every action. A decision whose actions all end alike is left out.
    """

    self_play: bool
    guided: float = 0.0  # the share of the learner's moves that the heuristic makes; with none, they are the network's
    nudge: float = 0.0  # is added to the outcome of the heuristic's choice
    curious: float = 0.0  # the share of decisions at which every action is tried
    warmth: float = 1.0  # the temperature of the network's calls, so that one which would only pass still plays hands
    hurried: float = 0.0  # the share in which none is, before a third of the tricks are over


def _variants(game: Game, count: int, random: np.random.Generator) -> Array:
    """Blank records of single hands: first under the game's options, then under random ones of its layout."""
    engine = engine_of(game)
    options = [option for option in engine.definition.options if option.values]

    def varied() -> Game:
        variant = game.replace(episode="hand")
        for option in map(options.__getitem__, random.permutation(len(options))):
            with contextlib.suppress(InputError):  # the options may not fit together
                other = variant.replace(**{option.name: option.values[int(random.integers(len(option.values)))]})
                if (engine_of(other).layout, engine_of(other).state) == (engine.layout, engine.state):
                    variant = other
        return variant

    games = [game.replace(episode="hand"), *(varied() for _ in range(count))]
    return np.concatenate([engine_of(variant).blank for variant in games], dtype=engine.blank.dtype)


class Opponents:
    """What a run's tables are drawn from. With a `partner` the learner has one seat, and someone is `against` it."""

    def __init__(self, settings: Settings, against: Agent | None = None, partner: Agent | None = None) -> None:
        self.settings = settings
        self.game = settings.played()
        self.heuristic = Heuristic(self.game)
        is_slow = profile_of(self.game).stands_in
        self.finisher = Habit(self.game) if is_slow else self.heuristic  # of rollouts
        model = match_model(self.game) if settings.match_play else FOR_THE_MARGIN
        self.match = model.copy()  # a learner may improve it in place
        self.pool: deque[Any] = deque(maxlen=_POOL_SIZE)
        self.against = against or (partner and self.heuristic)
        self.partner = partner
        self._rotation = rotation(self.game, None, self.against, partner) if self.against else []
        self._blanks = _variants(self.game, _VARIANTS if settings.vary else 1, np.random.default_rng(settings.seed))

    @property
    def fits_a_gpu(self) -> bool:
        """Whether the game, and every opponent, can play there."""
        if self.partner or profile_of(self.game).stands_in or (self.against and self.against.name == "stand-in"):
            return False
        return isinstance(self.against, Heuristic | Random) if self.against else not self.settings.pool_tables

    def starts(self, random: np.random.Generator) -> Array:
        """Records for hands to start from. A network meets a match only if it can read how that stands."""
        variants = random.integers(1, len(self._blanks), _STARTS)
        tables: Array = self._blanks[np.where(random.random(_STARTS) < self.settings.vary, variants, 0)]
        profile = profile_of(self.game)
        if profile.situations and self.settings.meets_matches:
            profile.situations(self.game, tables, random)
        return tables

    def is_pool_due(self, progress: float) -> bool:
        """Whether it is time to add the network to the pool."""
        has_pool = self.settings.pool_tables > 0 and not self.against
        return has_pool and len(self.pool) <= self.settings.self_play_progress(progress) * _POOL_SIZE

    def lineups(self, roster: Roster, random: np.random.Generator, self_play: bool) -> Array:
        """[lineups, seats, 2]. The learner is the caller. In self-play, an opponent sits at its share of them."""
        if self._rotation:
            return np.stack([roster.players(agents) for agents, _ in self._rotation])
        settings = self.settings
        sides = engine_of(self.game).sides
        sides = sides if sides > 1 else self.game.num_seats  # in one team, the others are partners
        seated = np.full((_LINEUPS, self.game.num_seats, 2), OUTSIDE, np.int64)
        pool = [(past, settings.pool_tables / len(self.pool)) for past in self.pool]
        row = 0
        for opponent, share in [*pool, (self.heuristic, settings.heuristic_tables)] if self_play else []:
            for lineup in seated[row : row + round(share * _LINEUPS)]:
                theirs = random.permutation(sides) >= random.integers(1, sides)
                lineup[np.resize(theirs, self.game.num_seats)] = roster.player(opponent).addresses
                row += 1
        return seated
