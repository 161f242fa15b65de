"""Fast reinforcement-learning environments and players for trick-taking card games."""

import os as _os

# A checkout without symbolic links, as on Windows, has the top-level folders only beside this one.
if not _os.path.isdir(_os.path.join(__path__[0], "envs")):
    __path__.append(_os.path.dirname(__path__[0]))

from trickgym import pickles as _pickles
from trickgym.agents.base import Agent
from trickgym.agents.evaluation.arena import simulate
from trickgym.agents.evaluation.duplicate import NeverBids, Result, evaluate
from trickgym.agents.evaluation.exploitability import exploitability
from trickgym.agents.evaluation.ladder import ladder
from trickgym.agents.population import Population
from trickgym.agents.search.solver import solve
from trickgym.agents.specs import agent
from trickgym.agents.text import text_agent
from trickgym.environments import openspiel, register, sb3_vec_env
from trickgym.envs.batches.batch import Batch
from trickgym.envs.batches.packing import unpack
from trickgym.envs.batches.step import Step
from trickgym.envs.batches.views import Views
from trickgym.envs.kit.cards import CLUBS, DIAMONDS, HEARTS, SPADES, SUITS, TRUMPS, Card, Cards, Suit, cards, deck
from trickgym.envs.kit.fields import BySeat, Seat, option, private, public
from trickgym.envs.kit.naming import part, rule
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.wording import Wording
from trickgym.envs.records.arrays import to_arrays
from trickgym.envs.records.checks import RecordError, RecordWarning
from trickgym.envs.records.match import Match
from trickgym.envs.records.reading import read_records
from trickgym.envs.records.writing import write_records
from trickgym.envs.support.errors import IllegalAction, RulesError
from trickgym.envs.tables.checking import check_game
from trickgym.envs.tables.game import Game
from trickgym.envs.tables.table import Table
from trickgym.envs.tables.view import View
from trickgym.train.advantages import advantages
from trickgym.train.dataset import dataset
from trickgym.train.learning import learn

__version__ = "0.4.0"
__all__ = [
    "CLUBS",
    "DIAMONDS",
    "HEARTS",
    "SPADES",
    "SUITS",
    "TRUMPS",
    "Agent",
    "Batch",
    "BySeat",
    "Card",
    "Cards",
    "Game",
    "IllegalAction",
    "Match",
    "NeverBids",
    "Population",
    "RecordError",
    "RecordWarning",
    "Result",
    "Rules",
    "RulesError",
    "Seat",
    "Step",
    "Suit",
    "Table",
    "View",
    "Views",
    "Wording",
    "advantages",
    "agent",
    "cards",
    "check_game",
    "dataset",
    "deck",
    "evaluate",
    "exploitability",
    "ladder",
    "learn",
    "openspiel",
    "option",
    "part",
    "private",
    "public",
    "read_records",
    "rule",
    "sb3_vec_env",
    "simulate",
    "solve",
    "text_agent",
    "to_arrays",
    "unpack",
    "write_records",
]

register()
_pickles.register()
del register
