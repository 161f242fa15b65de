"""What the agents know about Sheepshead."""

from trickgym.agents.games.profile import Profile
from trickgym.agents.games.sheepshead import features, heuristic, sides
from trickgym.envs.game import engine_of
from trickgym.envs.games.sheepshead.calling import WideSheepshead
from trickgym.envs.games.sheepshead.rules import Sheepshead

PROFILE = Profile(
    heuristic=heuristic.choose,
    thresholds=heuristic.THRESHOLDS,
    settings=heuristic.settings,
    sizes=features.sizes,
    versions={Sheepshead: 1, WideSheepshead: 1},
    with_further=features.WITH_FURTHER,
    events=("side wins this trick", "wins the hand", "wins a double stake or more", "loses a double stake or more"),
    worlds=512,
    expert_doubt=0.4,
    goals=sides.goals,
    most_choices=8,
    spread=2.0,
    suffix=lambda game: "-wide" if engine_of(game).state is WideSheepshead else "",
)
