"""The one place in `agents` that names the games."""

from trickgym.agents.games import euchre, scrunch, sheepshead
from trickgym.agents.games.encoding import FEATURE_WORDS, HIDDEN_WORDS, MOST_CHOICES, MOST_EVENTS
from trickgym.agents.games.profile import Profile
from trickgym.envs.core.definition import check_ranges
from trickgym.envs.core.layout import WORD
from trickgym.envs.core.players import built_in
from trickgym.envs.games import find
from trickgym.envs.jit.compile import implements
from trickgym.envs.jit.record import fields
from trickgym.envs.tables.game import Game, engine_of

PROFILES: dict[str, Profile] = {}


def register(name: str, profile: Profile) -> None:
    """Refuse a game that the agents' kernels would run out of bounds on."""
    for options in find(name).layouts():
        game = Game(name, **options)
        features = profile.inputs(game, further=True)
        peeks = profile.sizes(game)[1]
        engine = engine_of(game)
        cards_held = max(engine.definition.hand_sizes(fields(engine.blank)))
        limits = {
            "bits of features": (features, 1, FEATURE_WORDS * WORD),
            "bits that a critic peeks at": (peeks, 0, HIDDEN_WORDS * WORD),
            "choices at once": (profile.most_choices, cards_held, MOST_CHOICES),
            "events": (len(profile.events), 1, MOST_EVENTS),
        }
        check_ranges(name, limits)
    implements(built_in, find(name).state)(profile.heuristic.function)
    PROFILES[name] = profile


register("euchre", euchre.PROFILE)
register("sheepshead", sheepshead.PROFILE)
register("scrunch", scrunch.PROFILE)
