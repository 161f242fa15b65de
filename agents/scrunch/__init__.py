"""What the agents know about Scrunch."""

from trickgym.agents.kit import Kit
from trickgym.agents.scrunch import features, heuristic

KIT = Kit(
    heuristic=heuristic.choose,
    thresholds=heuristic.THRESHOLDS,
    settings=heuristic.settings,
    sizes=features.sizes,
    worlds=400,
    expert_doubt=0.6,
    most_choices=11,
    spread=7.0,
)
