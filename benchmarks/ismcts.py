"""An agent against OpenSpiel's ISMCTS, in step through both engines: `python -m trickgym.benchmarks.ismcts`.

Both sides play for, and are scored by, OpenSpiel's rules. One thing sets this apart from a level match: that ISMCTS
knows which cards are undealt, because its sampler never moves them.
"""

import json
import time
from typing import Any

import numpy as np
import typer

import trickgym
from trickgym.agents import specs
from trickgym.agents.evaluation.intervals import half_width
from trickgym.benchmarks.games import PEERS, SUBJECTS
from trickgym.benchmarks.openspiel import Mirror, pyspiel
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import Table, play_paying


def match(name: str, spec: str, deals: int, seed: int = 0, simulations: int = 500) -> dict[str, Any]:
    """Duplicate play, as in `evaluate`. Times are the processor's, over decisions that had a choice."""
    if name not in PEERS:
        raise InputError(f"OpenSpiel plays only {', '.join(PEERS)}")
    game = SUBJECTS[name].game.replace(**PEERS[name].for_ismcts)
    spiel = pyspiel()
    if not spiel.load_game(PEERS[name].name).get_type().provides_information_state_string:
        raise InputError(f"OpenSpiel's ISMCTS cannot play {name}, which has no information states there")
    agent = specs.agent(spec, game, seed)
    sides = engine_of(game).sides
    evaluator = spiel.RandomRolloutEvaluator(1, seed)
    policy = spiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    peer = spiel.ISMCTSBot(seed, evaluator, PEERS[name].exploration, simulations, -1, policy, False, False)
    warm_up = Table(game)
    agent.act(warm_up.view(warm_up.seat))
    margins = np.zeros((deals, sides))
    seconds: dict[bool, list[float]] = {True: [], False: []}
    for deal, side in np.ndindex(deals, sides):
        table = Table(game, seed * deals + deal)
        rewards = np.zeros(game.num_seats)
        mirror = Mirror(table)
        while not table.done:
            legal = table.legal_actions()
            ours = table.seat % sides == side
            if (mirror.seat, set(mirror.legal_actions())) != (table.seat, set(legal)):
                raise RuntimeError(f"the engines disagree at:\n{table}")
            action = legal[0]
            view = table.view(table.seat)
            began = time.process_time()
            if len(legal) > 1:
                action = agent.act(view) if ours else mirror.name(peer.step(mirror.state))
                seconds[ours].append(time.process_time() - began)
            play_paying(table, engine_of(game).number(action), rewards)
            mirror.play(action)
        if mirror.returns() != PEERS[name].returns(table.scores):
            raise RuntimeError(f"the engines score this differently:\n{table}")
        margins[deal, side] = rewards[side]
    return {
        "game": name,
        "options": dict(game.options),
        "agent": spec,
        "version": trickgym.__version__,
        "deals": deals,
        "mean": float(margins.mean()),
        "ci95": half_width(margins.mean(axis=1)),
        "agent_ms": 1000 * float(np.mean(seconds[True])),
        "agent_slowest_ms": 1000 * max(seconds[True]),
        "ismcts_ms": 1000 * float(np.mean(seconds[False])),
    }


def main(game: str, agent: str, deals: int = 200, seed: int = 0, simulations: int = 500) -> None:
    """Print the agent's margin for each hand, and both sides' time for a decision."""
    print(json.dumps(match(game, agent, deals, seed, simulations)))


if __name__ == "__main__":
    typer.run(main)
