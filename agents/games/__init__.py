"""The one place in `agents` that names the games."""

from trickgym.agents.games import euchre, scrunch, sheepshead
from trickgym.agents.games.any_game import profile_for
from trickgym.agents.games.profile import Profile
from trickgym.envs.core.players import built_in
from trickgym.envs.games import HAND_TUNED
from trickgym.envs.jit.compile import implements
from trickgym.envs.tables.game import Game, engine_of

PROFILES = {"euchre": euchre.PROFILE, "sheepshead": sheepshead.PROFILE, "scrunch": scrunch.PROFILE}
for _name, _profile in PROFILES.items():
    implements(built_in, HAND_TUNED[_name].state)(_profile.heuristic.function)


def profile_of(game: Game) -> Profile:
    return PROFILES.get(game.name) or profile_for(engine_of(game).definition)


def spread_of(game: Game) -> float:
    return profile_of(game).spread_of(game)
