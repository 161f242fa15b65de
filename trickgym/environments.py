"""The games in other libraries' terms. Here an opponent's spec becomes an agent, which adapters cannot do."""

from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from trickgym.agents.specs import AgentSpec, agents_for
from trickgym.envs.adapters import gymnasium as adapter
from trickgym.envs.adapters.pettingzoo import SimultaneousEnv, TurnEnv
from trickgym.envs.games import listed_names
from trickgym.envs.support.errors import needing
from trickgym.envs.tables.game import GameSpec, as_game

if TYPE_CHECKING:
    from trickgym.envs.adapters.sb3 import SeatVecEnv


class SeatEnv(adapter.SeatEnv):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(agents_for, **arguments)


class SeatVectorEnv(adapter.SeatVectorEnv):
    def __init__(self, **arguments: Any) -> None:
        super().__init__(agents_for, **arguments)


def sb3_vec_env(
    game: GameSpec, n_envs: int = 64, opponents: AgentSpec = "heuristic", seed: int | None = 0, **arguments: Any
) -> "SeatVecEnv":
    """A Stable-Baselines3 `VecEnv`, ready for MaskablePPO. It takes what `gymnasium.make` takes for these games."""
    with needing("train"):
        from trickgym.envs.adapters.sb3 import SeatVecEnv
    return SeatVecEnv(agents_for, n_envs, seed, game=game, opponents=opponents, **arguments)


def register() -> None:
    """`trickgym/game-v0` is for any other, which is given as `game=`. Of two names with one id, the first has it."""
    titles = set()
    for name in dict.fromkeys(["game", *listed_names()]):
        arguments = {} if name == "game" else {"game": name}
        for form, kind in (("aec", TurnEnv), ("parallel", SimultaneousEnv)):
            entry_point = f"{kind.__module__}:{kind.__name__}"
            pettingzoo.register(form, f"trickgym/{name}-v0", entry_point, kwargs=arguments)
        if (title := name.title().replace("_", "")) in titles:
            continue
        titles.add(title)
        gymnasium.register(
            f"trickgym/{title}-v0",
            f"{__name__}:SeatEnv",
            vector_entry_point=f"{__name__}:SeatVectorEnv",
            kwargs=arguments,
            order_enforce=False,
            disable_env_checker=True,  # the environments make these checks themselves, faster
        )


def openspiel(game: GameSpec) -> Any:
    """One hand of a game as a `pyspiel.Game`, whose returns are margins."""
    with needing("openspiel"):
        from trickgym.envs.adapters.openspiel import bridge
    return bridge(as_game(game))
