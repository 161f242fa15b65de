"""From whatever names an agent to the agent."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from trickgym.agents.base import Agent, FromFunction, FromObject, Random, check_game
from trickgym.agents.games import PROFILES
from trickgym.agents.heuristic import Heuristic
from trickgym.agents.networks import sb3
from trickgym.agents.networks.policy import Policy, trained
from trickgym.agents.search.agent import MOST_NESTED, Search
from trickgym.envs.core.chance import seed_word
from trickgym.envs.errors import InputError, file_path, show
from trickgym.envs.game import Game, as_game

AgentSpec: TypeAlias = Any  # an Agent, a name with settings, a path, a function, or an object with `act`
Settings: TypeAlias = dict[str, str]
WEIGHTS = Path(__file__).parent / "weights"
EXPERT_WORLDS = 384
EXPERT = {"draws": 32, "effort": 40, "most_actions": 3, "caution": 0.5, "negligible": 0.005}


def _parse(text: str) -> Settings:
    pairs = [setting.partition("=") for setting in text.split(",") if setting]
    for name, equals, _ in pairs:
        if not equals:
            raise InputError(f"an agent's setting is written name=value, not {show(name)}")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _take(agent: str, given: Settings, **defaults: Any) -> dict[str, Any]:
    """An agent's settings, each converted to the type of its default."""
    for name, value in given.items():
        if name not in defaults:
            known = f"its settings are {', '.join(defaults)}" if defaults else "it takes none"
            raise InputError(f"agent {agent} has no setting {show(name)}; {known}")
        kind = type(defaults[name])
        try:
            defaults[name] = kind(value)
        except ValueError:
            raise InputError(f"{agent}'s {name} must be of type {kind.__name__}, not {show(value)}") from None
    return defaults


def _random(game: Game, seed: int | None, given: Settings) -> Agent:
    return Random(game, "random", seed, **_take("random", given))


def _heuristic(game: Game, seed: int | None, given: Settings) -> Agent:
    return Heuristic(game, **_take("heuristic", given))


def _search(game: Game, seed: int | None, given: Settings) -> Agent:
    settings = _take("search", given, worlds=PROFILES[game.name].worlds, rollout="heuristic")
    return Search(game, agent(settings["rollout"], game), settings["worlds"], seed)


def shipped_for(game: Game) -> bool:
    """Whether the shipped network has this game's layout."""
    return game.num_seats == Game(game.name).num_seats


def strongest_for(game: Game) -> str:
    return "expert" if shipped_for(game) else "search"


def _policy(game: Game, seed: int | None, given: Settings) -> Agent:
    if not shipped_for(game):
        players = Game(game.name).num_seats
        raise InputError(
            f"policy and expert play {game.name} with {players} players only; for {game.num_seats}, use search"
        )
    return Policy.load(WEIGHTS / f"{game.name}.safetensors", game, seed, **_take("policy", given, temperature=0.0))


def _expert(game: Game, seed: int | None, given: Settings) -> Agent:
    settings = _take("expert", given, worlds=EXPERT_WORLDS, network="policy")
    guide = trained(agent(settings["network"], game), "expert's network")
    return Search(game, guide, settings["worlds"], seed, play_doubt=PROFILES[game.name].expert_doubt, **EXPERT)


_NAMED: dict[str, Callable[[Game, int | None, Settings], Agent]] = {
    "random": _random,
    "heuristic": _heuristic,
    "search": _search,
    "policy": _policy,
    "expert": _expert,
}
NAMES = tuple(_NAMED)


def _from_text(spec: str, game: Game, seed: int | None) -> Agent:
    name, _, settings = spec.partition(":")
    if name in _NAMED:
        if len(re.findall(r"=\s*(?:search|expert)(?=[:,\s]|$)", settings)) >= MOST_NESTED:
            raise InputError(f"searches may be nested at most {MOST_NESTED} deep")
        made = _NAMED[name](game, seed, _parse(settings))
        made.name = spec
        return made
    before, _, settings = spec.rpartition(":")
    for path, given in ((spec, ""), (before, settings)):
        if path and os.path.exists(path):  # noqa: PTH110 - unlike pathlib's, it takes any string
            return _from_path(Path(path), game, seed, _parse(given))
    raise InputError(
        f"unknown agent {spec[:200]!r}; use {', '.join(_NAMED)}, or the path of a checkpoint or of a run's folder"
    )


def _from_path(path: Path, game: Game, seed: int | None, given: Settings) -> Agent:
    model = path / sb3.MODEL_FILE if path.is_dir() else path
    if model.suffix == ".zip" and model.exists():  # never by content: a pickle must not pass for a checkpoint
        return sb3.FromModel.load(model, game, **_take(str(path), given, normalize=""))
    return Policy.load(path, game, seed, **_take(str(path), given, temperature=0.0))


def agent(spec: AgentSpec, game: Game | str, seed: int | None = 0) -> Agent:
    """The agent that `spec` names, ready to play `game`.

    A spec is a name such as `"heuristic"`, with any settings after a colon; the path of a checkpoint or a
    run's folder; a function from `(obs, mask)` batches to action numbers; a Stable-Baselines3 model or the
    path of its `.zip` file, which runs pickle; or an object with `act(view)`.
    """
    game = as_game(game)
    seed_word(seed)
    if isinstance(spec, Agent):
        check_game(spec, game)
        return spec
    if isinstance(spec, str):
        return _from_text(spec, game, seed)
    if isinstance(spec, os.PathLike):
        return _from_path(file_path("spec", spec), game, seed, {})
    if sb3.is_model(spec):
        return sb3.FromModel(game, type(spec).__name__, spec)
    if callable(getattr(spec, "act", None)):
        return FromObject(game, spec)
    if callable(spec):
        return FromFunction(game, getattr(spec, "__name__", type(spec).__name__), spec)
    raise InputError(f"{show(spec)} is not an agent: give a name, a path, or a function of (obs, mask)")


def agents_for(specs: AgentSpec | Sequence[AgentSpec], game: Game, seats: int) -> list[Agent]:
    """One agent for each of `seats` seats, from one spec or a list of them."""
    if not isinstance(specs, list | tuple):
        return [agent(specs, game)] * seats
    if len(specs) != seats:
        raise InputError(f"give one agent, or a list of {seats}, one for each seat; got {len(specs)}")
    made = {id(spec): agent(spec, game) for spec in specs}
    return [made[id(spec)] for spec in specs]
