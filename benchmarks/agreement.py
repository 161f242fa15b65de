"""How often agents make the move that a record shows: `python -m trickgym.benchmarks.agreement FILE...`."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from trickgym.agents import specs
from trickgym.agents.evaluation.intervals import half_width
from trickgym.envs.core.state import PLAYING
from trickgym.envs.records.match import positions
from trickgym.envs.records.reading import read_records
from trickgym.envs.tables.table import record_of


def agreement(files: list[Path], spec: str) -> dict[str, list[bool]]:
    """For calls and for plays: each decision with an alternative, by a seat whose cards are all known."""
    agreed = defaultdict(list)
    for match in (match for file in files for match in read_records(file)):
        agent = specs.agent(spec, match.game)
        for hand in range(len(match.hands)):
            for table, action in positions(match, hand):
                if len(table.legal_actions()) > 1 and not match.unknown_cards(table.seat, hand):
                    kind = "plays" if record_of(table)["phase"][0] == PLAYING else "calls"
                    agreed[kind].append(agent.act(table.view(table.seat)) == action)
    return agreed


def main(files: list[Path], agents: Annotated[list[str] | None, typer.Option("--agent")] = None) -> None:
    """Print each agent's share of agreement, with a 95% interval."""
    for spec in agents or ("heuristic", "policy", "expert"):
        for kind, agreed in agreement(files, spec).items():
            print(f"{spec} {kind}: {np.mean(agreed):.1%} ± {half_width(np.array(agreed)):.1%} of {len(agreed)}")


if __name__ == "__main__":
    typer.run(main)
