"""Sheepshead, as the benchmarks play it. OpenSpiel does not have it."""

from trickgym.benchmarks.games.subject import Subject

SUBJECT = Subject("sheepshead", {}, variant=("called ace", {"partner": "called_ace"}))
