"""The one place in `agents` that names the games."""

import functools

from trickgym.agents.games import baseline, euchre, match, match_fitting, scrunch, sheepshead
from trickgym.agents.games.any_game import profile_for
from trickgym.agents.games.profile import Profile
from trickgym.envs.core.players import built_in
from trickgym.envs.games import TUNED
from trickgym.envs.jit.compile import implements
from trickgym.envs.jit.record import Array
from trickgym.envs.tables.game import Game, engine_of

PROFILES = {"euchre": euchre.PROFILE, "sheepshead": sheepshead.PROFILE, "scrunch": scrunch.PROFILE}
for _name, _profile in PROFILES.items():
    implements(built_in, TUNED[_name].record)(_profile.heuristic.function)


def profile_of(game: Game) -> Profile:
    return PROFILES.get(game.name) or profile_for(engine_of(game).definition)


def spread_of(game: Game) -> float:
    return profile_of(game).spread_of(game)


@functools.lru_cache(maxsize=256)
def match_model(game: Game) -> Array:
    """As its heuristic's matches teach it."""
    profile = profile_of(game)
    if profile.has_own_utility or engine_of(game).sides == 1:
        return match.FOR_THE_MARGIN
    return match_fitting.fitted(game, profile.spread_of(game), baseline.hands_of(game, profile).ended)


def model_for(game: Game) -> Array:
    """That of a player of this game, which in a single hand has no match to play for."""
    return match.FOR_THE_MARGIN if game.options["episode"] == "hand" else match_model(game)
