"""What the agents know about Euchre."""

from trickgym.agents.games.euchre import features, heuristic
from trickgym.agents.games.profile import Profile

PROFILE = Profile(
    heuristic=heuristic.choose,
    thresholds=heuristic.THRESHOLDS,
    settings=heuristic.settings,
    sizes=features.sizes,
    version=1,
    events=(
        "team wins this trick",
        "team makes its bid",
        "team takes all five",
        "team is euchred",
        "team euchres the makers",
    ),
    worlds=512,
    expert_doubt=0.25,
    tuned_under={
        "bower_up_for": {"forced_alone": False},
        "order_1": {"forced_alone": False},
        "defend_alone": {"defend_alone": True},
    },
    most_choices=6,
    spread_of=lambda game: 1.6,
    situations=features.situations,
    has_own_utility=True,
)
