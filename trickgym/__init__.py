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
from trickgym.envs.records.arrays import to_arrays
from trickgym.envs.records.checks import RecordError, RecordWarning
from trickgym.envs.records.files import read_records, write_records
from trickgym.envs.records.match import Match
from trickgym.envs.table import Table
from trickgym.envs.view import View

__version__ = "0.1.0"
__all__ = [
    "Agent",
    "Batch",
    "Game",
    "IllegalAction",
    "Match",
    "NeverBids",
    "RecordError",
    "RecordWarning",
    "Result",
    "Step",
    "Table",
    "View",
    "agent",
    "evaluate",
    "read_records",
    "sb3_vec_env",
    "simulate",
    "solve",
    "to_arrays",
    "write_records",
]

register()
del register
