"""What the agents know about Euchre."""

from trickgym.agents.euchre import heuristic
from trickgym.agents.kit import Kit

KIT = Kit(heuristic.choose, heuristic.THRESHOLDS, heuristic.settings)
