"""An agent against OpenSpiel's ISMCTS, in step through both engines: `python -m trickgym.benchmarks.ismcts`.

Both sides play for, and are scored by, OpenSpiel's rules. One thing sets this apart from a level match: that ISMCTS
knows which cards are undealt, because its sampler never moves them.
"""

import json
import time
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import typer

import trickgym
from trickgym.agents import specs
from trickgym.agents.evaluation.intervals import half_width
from trickgym.benchmarks.games import PEERS, SUBJECTS
from trickgym.benchmarks.openspiel import Mirror, pyspiel
from trickgym.envs.support.errors import InputError
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.table import Table, play_paying


class _Deal(NamedTuple):
    margin: float
    agent_seconds: list[float]
    peer_seconds: list[float]


def _game(name: str) -> Game:
    return SUBJECTS[name].game.replace(**PEERS[name].scoring)


def _play(name: str, spec: str, seed: int, simulations: int) -> _Deal:
    """One deal, with the agent on each side in turn."""
    game = _game(name)
    spiel = pyspiel()
    agent = specs.agent(spec, game, seed)
    sides = engine_of(game).sides
    evaluator = spiel.RandomRolloutEvaluator(1, seed)
    policy = spiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    peer = spiel.ISMCTSBot(seed, evaluator, PEERS[name].exploration, simulations, -1, policy, False, False)
    warm_up = Table(game)
    agent.act(warm_up.view(warm_up.seat))
    margin = 0.0
    seconds: dict[bool, list[float]] = {True: [], False: []}
    for side in range(sides):
        table = Table(game, seed)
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
        margin += rewards[side] / sides
    return _Deal(margin, seconds[True], seconds[False])


def match(name: str, spec: str, deals: int, seed: int = 0, simulations: int = 500) -> dict[str, Any]:
    """Duplicate play, as in `evaluate`. Times are the processor's, over decisions that had a choice.

    OpenSpiel's Hearts can crash its process in mid-search, so the deals are played in another, and those are left out.
    """
    if name not in PEERS:
        raise InputError(f"OpenSpiel plays only {', '.join(PEERS)}")
    if not pyspiel().load_game(PEERS[name].name).get_type().provides_information_state_string:
        raise InputError(f"OpenSpiel's ISMCTS cannot play {name}, which has no information states there")
    played = []
    process = ProcessPoolExecutor(1)
    for deal in range(deals):
        try:
            played.append(process.submit(_play, name, spec, (seed * deals + deal) % 2**31, simulations).result())
        except BrokenProcessPool:
            process = ProcessPoolExecutor(1)
    process.shutdown()
    if not played:
        raise InputError("OpenSpiel crashed in every deal")
    margins = np.array([deal.margin for deal in played])
    agent_seconds = np.concatenate([deal.agent_seconds for deal in played])
    return {
        "game": name,
        "options": dict(_game(name).options),
        "agent": spec,
        "version": trickgym.__version__,
        "deals": len(played),
        "crashed": deals - len(played),
        "mean": float(margins.mean()),
        "ci95": half_width(margins),
        "agent_ms": 1000 * agent_seconds.mean(),
        "agent_slowest_ms": 1000 * agent_seconds.max(),
        "ismcts_ms": 1000 * np.concatenate([deal.peer_seconds for deal in played]).mean(),
    }


def main(game: str, agent: str, deals: int = 200, seed: int = 0, simulations: int = 500) -> None:
    """Print the agent's margin for each hand, and both sides' time for a decision."""
    print(json.dumps(match(game, agent, deals, seed, simulations)))


if __name__ == "__main__":
    typer.run(main)
