"""What the agents know about Scrunch."""

from trickgym.agents.scrunch import heuristic
from trickgym.agents.kit import Kit

KIT = Kit(heuristic.choose, heuristic.THRESHOLDS, heuristic.settings)
