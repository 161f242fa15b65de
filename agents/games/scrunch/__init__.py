"""What the agents know about Scrunch."""

from trickgym.agents.games.profile import Profile
from trickgym.agents.games.scrunch import features, heuristic

PROFILE = Profile(
    heuristic=heuristic.choose,
    thresholds=heuristic.THRESHOLDS,
    settings=heuristic.settings,
    sizes=features.sizes,
    further=features.FURTHER,
    situations=features.situations,
    version=1,
    events=("wins this trick", "makes the bid", "takes too many", "takes too few"),
    self_teaches=True,
    worlds=400,
    expert_doubt=0.6,
    most_choices=11,
    spread_of=lambda game: 7.0,
    suffix=lambda game: "" if game.num_seats == 4 else f"-{game.num_seats}",
)
