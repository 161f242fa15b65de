"""What the agents know about Sheepshead."""

from trickgym.agents.games.profile import Profile
from trickgym.agents.games.sheepshead import features, heuristic, sides  # noqa: F401 - it implements generics
from trickgym.envs.games.sheepshead.calling import WideSheepsheadState
from trickgym.envs.tables.game import engine_of

PROFILE = Profile(
    heuristic=heuristic.choose,
    thresholds=heuristic.THRESHOLDS,
    settings=heuristic.settings,
    sizes=features.sizes,
    version=1,
    further=features.FURTHER,
    situations=features.situations,
    events=("side wins this trick", "wins the hand", "wins a double stake or more", "loses a double stake or more"),
    worlds=512,
    expert_doubt=0.4,
    tuned_under={
        "bump": {"double_on_bump": True},
        "alone": {"go_alone": True},
        "alone_on_eight": {"partner": "called_ace"},
        "call_up": {"partner": "call_up"},
        "crack": {"partner": "called_ace", "crack": True},
        "recrack": {"partner": "called_ace", "crack": True},
    },
    most_choices=8,
    spread_of=lambda game: 2.0,
    suffix=lambda game: "-wide" if issubclass(engine_of(game).state, WideSheepsheadState) else "",
)
