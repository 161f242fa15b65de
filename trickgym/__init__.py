"""Fast reinforcement-learning environments and players for Euchre, Sheepshead and Scrunch (Oh Hell)."""

from trickgym.agents.arena import simulate
from trickgym.agents.base import Agent
from trickgym.agents.evaluation import NeverBids, Result, evaluate
from trickgym.agents.solver import solve
from trickgym.agents.specs import agent
from trickgym.environments import register, sb3_vec_env
from trickgym.envs.batch import Batch, Step
from trickgym.envs.core.errors import IllegalAction
from trickgym.envs.game import Game
from trickgym.envs.table import Table
from trickgym.envs.view import View

__version__ = "0.1.0"
__all__ = [
    "Agent",
    "Batch",
    "Game",
    "IllegalAction",
    "NeverBids",
    "Result",
    "Step",
    "Table",
    "View",
    "agent",
    "evaluate",
    "sb3_vec_env",
    "simulate",
    "solve",
]

register()
del register
