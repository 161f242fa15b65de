"""What the agents know about Scrunch."""

from trickgym.agents.games.profile import Profile
from trickgym.agents.games.scrunch import features, heuristic
from trickgym.envs.games.scrunch.rules import Scrunch

PROFILE = Profile(
    heuristic=heuristic.choose,
    thresholds=heuristic.THRESHOLDS,
    settings=heuristic.settings,
    sizes=features.sizes,
    versions={Scrunch: 1},
    events=("wins this trick", "makes the bid", "takes too many", "takes too few"),
    worlds=400,
    expert_doubt=0.6,
    most_choices=11,
    spread=7.0,
    suffix=lambda game: "" if game.num_seats == 4 else f"-{game.num_seats}",
)
