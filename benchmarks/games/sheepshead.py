"""Sheepshead, as the benchmarks play it. OpenSpiel does not have it."""

from trickgym.benchmarks.games.subject import Subject
from trickgym.envs.tables.game import Game

SUBJECT = Subject(Game("sheepshead", episode="hand"), variant=("called ace", {"partner": "called_ace"}))
