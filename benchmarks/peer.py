"""OpenSpiel's side of the speed comparison, each by its quickest route.

For an installed example: `python -m trickgym.benchmarks.peer bridge "bridge(use_double_dummy_result=false)"`.
"""

import json
import random
import time
from typing import Any

import typer

from trickgym.benchmarks import workloads
from trickgym.benchmarks.openspiel import pyspiel
from trickgym.benchmarks.timing import Trial, mean_rates, timed
from trickgym.envs.support.errors import require
from trickgym.envs.tables.game import Game


def hands(peer: Any, count: int = 400) -> Trial:
    """OpenSpiel's own C++ loop."""
    spiel = pyspiel()
    bots = [spiel.make_uniform_random_bot(seat, seat) for seat in range(peer.num_players())]
    return timed(count, lambda: [spiel.evaluate_bots(peer.new_initial_state(), bots, seed) for seed in range(count)])


def observer(peer: Any) -> Any:
    observation = require("open_spiel.python.observation", "bench")
    has_recall = peer.get_type().provides_information_state_tensor  # Spades has only an observation
    return observation.make_observation(peer, observation.INFO_STATE_OBS_TYPE if has_recall else None)


def steps(peer: Any, count: int = 40) -> Trial:
    """OpenSpiel's tensor, mask and apply. Its dealing is not counted, although ours is.

    The tensor is written into one array that is used again. `information_state_tensor` gives the same values as
    a Python list, many times more slowly.
    """
    chance = random.Random(0)
    scripts = []
    observe = observer(peer).set_from
    for _ in range(count):
        state = peer.new_initial_state()
        while state.is_chance_node():
            state.apply_action(chance.choice(state.legal_actions()))
        dealt = state.clone()
        while not state.is_terminal():
            state.apply_action(chance.choice(state.legal_actions()))
        scripts.append((dealt, [(move.player, move.action) for move in state.full_history()[len(dealt.history()) :]]))

    def trial() -> tuple[float, float]:
        states = [(dealt.clone(), actions) for dealt, actions in scripts]
        began = time.perf_counter()
        for state, actions in states:
            for seat, action in actions:
                observe(state, seat)
                state.legal_actions_mask()
                state.apply_action(action)
        return sum(len(actions) for _, actions in scripts), time.perf_counter() - began

    return trial


def through_shimmy(peer: Any, count: int = 3) -> Trial:
    """OpenSpiel as a PettingZoo environment. As for ours, only `last` and `step` are timed."""
    wrapper = require("shimmy.openspiel_compatibility", "bench").OpenSpielCompatibilityV0
    env = wrapper(game_name=peer.get_type().short_name, config=peer.get_parameters())
    chance = random.Random(0)
    scripts: list[list[int]] = [[] for _ in range(count)]
    for seed, actions in enumerate(scripts):
        env.reset(seed)
        while not any(env.last()[2:4]):  # it counts the deal towards a limit on moves, and may stop early
            actions.append(chance.choice(env.game_state.legal_actions()))
            env.step(actions[-1])
    return workloads.turns(env, scripts)


def main(game: str, theirs: str, seconds: float = 2) -> None:
    """Print the random hands a second of one of our games and of one of OpenSpiel's, and their ratio."""
    ours = workloads.hands(Game(game, episode="hand"), "random", 30_000)
    rates = mean_rates({"ours": ours, "theirs": hands(pyspiel().load_game(theirs))}, seconds)
    print(json.dumps(rates | {"ratio": rates["ours"] / rates["theirs"]}))


if __name__ == "__main__":
    typer.run(main)
