"""What the agents know about Sheepshead."""

from trickgym.agents.sheepshead import heuristic
from trickgym.agents.kit import Kit

KIT = Kit(heuristic.choose, heuristic.THRESHOLDS, heuristic.settings)
