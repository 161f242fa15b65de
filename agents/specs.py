"""From whatever names an agent to the agent."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from trickgym.agents import spiel
from trickgym.agents.base import Agent, Compiled, Random, check_game
from trickgym.agents.games import profile_of
from trickgym.agents.habit import Habit
from trickgym.agents.heuristic import Heuristic
from trickgym.agents.networks import checkpoint, module, sb3
from trickgym.agents.networks.policy import Policy, trained
from trickgym.agents.population import FromPopulation, Population
from trickgym.agents.search.agent import MOST_NESTED, Search
from trickgym.agents.search.bulk import BulkSearch
from trickgym.agents.supplied import FromFunction, FromLogits, FromMany, FromObject
from trickgym.agents.trust import imported
from trickgym.envs.core.chance import seed_word
from trickgym.envs.support.errors import InputError, file_path, show
from trickgym.envs.tables.game import Game, GameSpec, as_game

AgentSpec: TypeAlias = Any  # an Agent, a name with settings, a path, a function, a model, or an object that acts
Settings: TypeAlias = dict[str, Any]  # text, or as a Python caller gave them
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
    """An agent's settings. Text is converted to the type of the default, and the agent checks anything else."""
    for name, value in given.items():
        if name not in defaults:
            known = f"its settings are {', '.join(defaults)}" if defaults else "it takes none"
            raise InputError(f"agent {agent} has no setting {show(name)}; {known}")
        kind = type(defaults[name])
        try:
            defaults[name] = kind(value) if isinstance(value, str) else value
        except ValueError:
            raise InputError(f"{agent}'s {name} must be of type {kind.__name__}, not {show(value)}") from None
    return defaults


def _random(game: Game, seed: int | None, given: Settings) -> Agent:
    return Random(game, "random", seed, **_take("random", given))


def _heuristic(game: Game, seed: int | None, given: Settings) -> Agent:
    return Heuristic(game, **_take("heuristic", given))


def _search(game: Game, seed: int | None, given: Settings) -> Agent:
    profile = profile_of(game)
    settings = _take("search", given, worlds=profile.worlds, rollout="heuristic")
    if profile.stands_in and "rollout" not in given:  # a habit says nothing of which deals are likely
        return Search(game, Habit(game), settings["worlds"], seed, call_doubt=1, play_doubt=1, draws=1)
    rollout = agent(settings["rollout"], game)
    if isinstance(rollout, Compiled):
        return Search(game, rollout, settings["worlds"], seed)
    return BulkSearch(game, rollout, settings["worlds"], seed)


def _weights_of(game: Game) -> Path:
    return WEIGHTS / f"{game.name}{profile_of(game).suffix(game)}.safetensors"


def names_for(game: Game) -> list[str]:
    """Of the agents that can play a game with no settings, the weakest first. The last is a search."""
    baseline = "stand-in" if profile_of(game).stands_in else "heuristic"
    return ["random", baseline, "search", *(["policy", "expert"] if _weights_of(game).is_file() else [])]


def honest_name(game: Game, spec: str) -> str:
    """A stand-in answers to `heuristic`, and is never reported as one."""
    return names_for(game)[1] if spec == "heuristic" else spec


def usual_opponent(game: Game) -> str:
    """For a person: the strongest that answers at once."""
    return "policy" if "policy" in names_for(game) else "search"


def _stand_in(game: Game, seed: int | None, given: Settings) -> Agent:
    return Heuristic(game, stands_in=True, **_take("stand-in", given))


def _policy(game: Game, seed: int | None, given: Settings) -> Agent:
    if not (path := _weights_of(game)).is_file():
        raise InputError(
            f"no network comes with {game.name}: train one, and give its folder as an agent or as expert:network=FOLDER"
        )
    return Policy.load(path, game, seed, sensible=True, **_take("policy", given, temperature=0.0))


def _expert(game: Game, seed: int | None, given: Settings) -> Agent:
    settings = _take("expert", given, worlds=EXPERT_WORLDS, network="policy")
    guide = trained(agent(settings["network"], game), "expert's network")
    return Search(game, guide, settings["worlds"], seed, play_doubt=profile_of(game).expert_doubt, **EXPERT)


_NAMED: dict[str, Callable[[Game, int | None, Settings], Agent]] = {
    "random": _random,
    "heuristic": _heuristic,
    "stand-in": _stand_in,
    "search": _search,
    "policy": _policy,
    "expert": _expert,
}
NAMES = tuple(_NAMED)


def _from_text(spec: str, game: Game, seed: int | None, more: Settings) -> Agent:
    name, _, settings = spec.partition(":")
    if name == "python":
        target, _, last = settings.rpartition(":")
        target, more = (target, _parse(last) | more) if "=" in last else (settings, more)
        found = imported(target)
        if isinstance(found, str) and "python:" in found:
            raise InputError(f"{spec} must name an agent, and not another import")
        made = agent(found, game, seed, **more)
        made.name = made.name if made is found else spec
        return made
    if name in _NAMED:
        if len(re.findall(r"=\s*(?:search|expert)(?=[:,\s]|$)", settings)) >= MOST_NESTED:
            raise InputError(f"searches may be nested at most {MOST_NESTED} deep")
        made = _NAMED[name](game, seed, _parse(settings) | more)
        made.name = honest_name(game, spec)
        return made
    before, _, settings = spec.rpartition(":")
    for path, given in ((spec, ""), (before, settings)):
        if path and os.path.exists(path):  # noqa: PTH110 - unlike pathlib's, it takes any string
            return _from_path(Path(path), game, seed, _parse(given) | more)
    raise InputError(
        f"unknown agent {spec[:200]!r}; use {', '.join(_NAMED)}, python:package.module.name, "
        "or the path of a checkpoint or of a run's folder"
    )


def _from_path(path: Path, game: Game, seed: int | None, given: Settings) -> Agent:
    """Only a file that is named as a `.zip` is unpickled: never one that a folder holds, and never by its content."""
    if path.suffix == ".zip" and path.is_file():
        settings = _take(str(path), given, normalize="", temperature=0.0)
        return sb3.FromModel.load(path, game, settings["normalize"]).at_temperature(settings["temperature"], seed)
    settings = _take(str(path), given, temperature=0.0)
    of_our_learner = any((path / name).exists() for name in (checkpoint.POLICY_FILE, checkpoint.RESUME_FILE))
    if (path / sb3.MODEL_FILE).is_file() and not of_our_learner:
        return sb3.FromModel.of_run(path, game).at_temperature(settings["temperature"], seed)
    return Policy.load(path, game, seed, **settings)


def agent(spec: AgentSpec, game: GameSpec, seed: int | None = 0, **settings: Any) -> Agent:
    """The agent that `spec` names, ready to play `game`.

    A spec is a name such as `"heuristic"`, with any settings after a colon or as keywords; the path of a checkpoint
    or a run's folder; a torch module; an object with `act_many(views)` or `act(view)`; a function from `(obs, mask)`
    batches to action numbers; an OpenSpiel bot or policy; a Stable-Baselines3 model or the path of its `.zip` file,
    which runs pickle; a `Population`; or `"python:package.module.name"`, which imports any of these.
    """
    game = as_game(game)
    seed_word(seed)
    if isinstance(spec, str):
        return _from_text(spec, game, seed, settings)
    if isinstance(spec, os.PathLike):
        return _from_path(file_path("spec", spec), game, seed, settings)
    if isinstance(spec, Population):
        _take(spec.name, settings)
        return FromPopulation(game, spec, _shared(spec.members, game, seed), seed)
    name = getattr(spec, "__name__", type(spec).__name__)
    if isinstance(spec, Policy | FromLogits) and settings:
        check_game(spec, game)
        return spec.at_temperature(_take(spec.name, settings, temperature=0.0)["temperature"], seed)
    if sb3.is_model(spec):
        return agent(sb3.FromModel(game, name, spec), game, seed, **settings)
    acts = any(callable(getattr(spec, method, None)) for method in ("act_many", "act"))
    if module.is_module(spec) and not acts and not spiel.is_policy(spec):
        return module.from_module(game, spec, seed, **_take(name, settings, temperature=0.0))
    _take(name, settings)
    if isinstance(spec, Agent):
        check_game(spec, game)
        return spec
    if spiel.is_bot(spec) or spiel.is_policy(spec):
        return (spiel.FromBot if spiel.is_bot(spec) else spiel.FromPolicy)(game, spec, seed)
    if callable(getattr(spec, "act_many", None)):
        return FromMany(game, spec)
    if acts:
        return FromObject(game, spec)
    if callable(spec):
        return FromFunction(game, name, spec)
    raise InputError(f"{show(spec)} is not an agent: give a name, a path, a torch module or a function of (obs, mask)")


def agents_for(specs: AgentSpec | Sequence[AgentSpec], game: Game, seats: int) -> list[Agent]:
    """One agent for each of `seats` seats, from one spec or a list of them."""
    if not isinstance(specs, list | tuple):
        return [agent(specs, game)] * seats
    if len(specs) != seats:
        raise InputError(f"give one agent, or a list of {seats}, one for each seat; got {len(specs)}")
    return _shared(specs, game, 0)


def _shared(specs: Sequence[AgentSpec], game: Game, seed: int | None) -> list[Agent]:
    """A spec that is repeated gives one agent, which is then asked about all of its rows at once."""
    keys = [spec if isinstance(spec, str) else id(spec) for spec in specs]
    made = {key: agent(spec, game, seed) for key, spec in dict(zip(keys, specs, strict=True)).items()}
    return [made[key] for key in keys]
