"""What a training run does."""

import math
import os
import secrets
from collections.abc import Collection, Mapping
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import torch
from pydantic import BaseModel, Field, ValidationError, model_validator

from trickgym.agents.games import profile_of
from trickgym.agents.networks.inference import BLOCK, MOST_LAYERS, MOST_WIDTH
from trickgym.envs.jit.threads import MOST_THREADS
from trickgym.envs.support.errors import InputError, show
from trickgym.envs.tables.game import Game, engine_of
from trickgym.train.config import without_retired

MAY_CHANGE_ON_RESUME = (
    *("minutes", "steps", "threads", "device", "precision"),
    *("learning_rate", "entropy", "last_entropy", "judge", "judge_deals", "keep_every"),
)
_IN_WORDS = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "text",
}

# Defaults that replace the usual ones, best first. Values that belong together apply only if none of them is given.
Defaults: TypeAlias = tuple[dict[str, Any], ...]
_MOSTLY_TEACHER: Defaults = ({"teacher": 0.85, "critic": 0.03, "self_teacher": 0.0, "start": ""},)
_MOSTLY_PPO: Defaults = ({"teacher": 0.15, "critic": 0.02, "self_teacher": 0.0, "start": ""},)
_SELF_TAUGHT = {"teacher": 0.3, "critic": 0.0, "self_teacher": 0.7, "start": ""}
_OF_PPO = ("clip", "critic_width", "gae_lambda", "exploring", "against", "partner", "pool_tables")
_FOR_A_MODULE: Defaults = ({"teacher_rate": 0.01},)
_WITH_A_STAND_IN: Defaults = (*_MOSTLY_PPO, {"coached": 0.0}, {"heuristic_tables": 0.0})
_EXPLORING = 0.2
_BEFORE_THEY_COULD_BE_CHOSEN = {"optimizer": "adam", "last_entropy": 0.0, "exploring": 0.0}
_SHORT_MINUTES = 1
_SHORT_STEPS = 1_500_000
_SELF_TEACHING_MINUTES = 0.5
_SELF_TEACHING_STEPS = 750_000
_GPU_ROUND = 1 << 20
_GPU_BATCH = 1 << 14
_FEWEST_ROUNDS = 16
_SMALLEST_ROUND = 64
_FROM_NOTHING: Defaults = (
    {"width": 128},
    {"critic_width": 64},
    {"round_size": 16384, "batch_size": 1024},
    {"optimizer": "muon", "learning_rate": 1.5e-3},
    {"entropy": 0.05, "last_entropy": 0.005},
)


def _on_a_gpu(steps: object) -> Defaults:
    """A run ends only between rounds, so a small budget gets smaller ones."""
    size = _GPU_ROUND
    while isinstance(steps, int) and 0 < steps < _FEWEST_ROUNDS * size and size > _SMALLEST_ROUND:
        size //= 2
    batch = min(max(size * _GPU_BATCH // _GPU_ROUND, 1024), size)
    return {"width": 256}, {"critic_width": 128}, {"round_size": size, "batch_size": batch}


def _has_calls(game: Game) -> bool:
    return bool(engine_of(game).definition.calls)


def _from_the_rules(game: Game, values: Mapping[str, Any]) -> Defaults:
    """For a game that has only its class. The network of `start` decides what is read."""
    reads_more = bool(profile_of(game).further) and not values.get("start")
    return (
        {"gae_lambda": 0.95},
        {"entropy": 0.01, "last_entropy": 0.002},
        {"exploring": _EXPLORING if _has_calls(game) else 0.0},
        {"further_features": reads_more},
        {"match_play": reads_more and game.options["episode"] == "match" and engine_of(game).sides > 1},
    )


def _with_defaults(values: Mapping[str, Any], defaults: Defaults) -> dict[str, Any]:
    filled = dict(values)
    for group in defaults:
        if filled.keys().isdisjoint(group):
            filled |= group
    return filled


def _self_teaches(settings: "Settings", given: Mapping[str, Any]) -> bool:
    """Whether a run of our own networks has the self-teacher in place of PPO. It needs time to pay."""
    is_long = settings.steps >= _SELF_TEACHING_STEPS if settings.steps else settings.minutes >= _SELF_TEACHING_MINUTES
    is_free = given.keys().isdisjoint([*_SELF_TAUGHT, *_OF_PPO]) and settings.device == "cpu"
    return is_long and is_free and profile_of(settings.played()).self_teaches


def in_plain_types(values: Mapping[str, Any]) -> dict[str, Any]:
    """Python's own numbers and text for numpy's, for paths and for devices, so that they can be saved."""
    plain = dict(values)
    for name, value in values.items():
        if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
            plain[name] = value.item()
        elif isinstance(value, os.PathLike):
            plain[name] = os.fspath(value)
        elif isinstance(value, torch.device):
            plain[name] = str(value)
    if isinstance(judge := plain.get("judge"), str | list | tuple):
        specs = [judge] if isinstance(judge, str) else judge
        plain["judge"] = [os.fspath(spec) if isinstance(spec, os.PathLike) else spec for spec in specs]
    return plain


def _setting(default: Any, meaning: str, low: float | None = None, high: float | None = None) -> Any:
    return Field(default, description=meaning, ge=low, le=high)


def _refusal(error: ValidationError) -> InputError:
    """The first fault, in a line."""
    fault = error.errors()[0]
    if isinstance(cause := fault.get("ctx", {}).get("error"), InputError):
        return cause
    name = fault["loc"][0]
    if fault["type"] == "extra_forbidden":
        return InputError(f"unknown setting {show(name)}; the settings are {', '.join(Settings.model_fields)}")
    wanted = _IN_WORDS.get(fault["type"], fault["msg"].removeprefix("Input should be ").replace("'", ""))
    return InputError(f"{name} must be {wanted}, not {show(fault['input'])}")


class Settings(BaseModel, frozen=True, strict=True, extra="forbid", allow_inf_nan=False):
    """Make one with `of`."""

    game: str
    rules: dict[str, Any] = Field(default_factory=dict)  # `of` fills in every option
    seed: int = _setting(0, "decides the first weights and every deal; `None` draws one", 0, 2**64 - 1)
    minutes: float = _setting(2.0, "the budget in time, unless `steps` is given", 0.001)
    steps: int = _setting(0, "the budget in decisions learned from; with it a seed repeats exactly", 0)
    threads: int = _setting(1, "for each process", 1, MOST_THREADS)
    device: str = _setting("cpu", "where the networks are kept and, for `cuda`, the tables too")
    against: str = _setting("", "learn a best response to this agent, in place of self-play")
    partner: str = _setting(
        "", "learn in one seat, with this agent on its side; `against` is then the heuristic by default"
    )
    start: str = _setting("", "begin from `policy`, or from a checkpoint or a run, in place of random weights")
    vary: float = _setting(0.0, "the share of hands played under random options", 0, 1)

    width: int = _setting(256, "of each hidden layer; a multiple of 64", BLOCK, MOST_WIDTH)
    depth: int = _setting(2, "hidden layers", 1, MOST_LAYERS - 1)
    further_features: bool = _setting(
        False, "also read the game's further features, as [some runs](#any-game) do, and any whose `start` does"
    )
    match_play: bool = _setting(
        False, "read the standings as well as those, and [play for the match](#how-it-learns); likewise"
    )
    critic_width: int = _setting(128, "of our critic's two hidden layers", 1, MOST_WIDTH)

    teacher: float = _setting(
        0.5,
        "the first share of the budget: regress on the heuristic's rollouts; sometimes [another](#how-it-learns)",
        0,
        1,
    )
    critic: float = _setting(0.03, "the next share: train the critic alone", 0, 1)
    self_teacher: float = _setting(0.0, "the last share: learn from the network's own rollouts", 0, 1)

    round_size: int = _setting(16384, "decisions that each process gathers between updates", _SMALLEST_ROUND, 1 << 24)
    batch_size: int = _setting(2048, "decisions in each process's gradient step", 8, 1 << 18)
    optimizer: Literal["muon", "soap", "adam"] = _setting("soap", "`muon`, `soap` or `adam`")
    precision: Literal["float32", "bfloat16"] = _setting(
        "float32",
        "of the matrix products while learning; `bfloat16` is twice as quick where the machine has it",
    )
    teacher_rate: float = _setting(6e-3, "the teacher stage's first learning rate", 0, 1)
    learning_rate: float = _setting(
        6e-4, "the rate after the teacher stage; it falls to zero over the second half of the remaining budget", 0, 1
    )
    entropy: float = _setting(
        0.02, "the weight of the entropy bonus; it falls to a quarter. [Some games](#any-game) have less.", 0, 10
    )
    last_entropy: float = _setting(0.0, "if above 0, the entropy's weight falls geometrically to this instead", 0, 10)
    clip: float = _setting(0.2, "PPO's bound on the probability ratio", 0, 10)
    gae_lambda: float = _setting(
        0.8, "how far advantages trust outcomes over the critic; [sometimes](#any-game) 0.95", 0, 1
    )
    exploring: float = _setting(
        0.0, "the chance of trying out a call, at each one in PPO; [sometimes](#any-game) 0.2", 0, 0.9
    )
    coached: float = _setting(
        0.1, "the share of self-play hands that the heuristic bids; 0 in a game with none", 0, 0.9
    )
    passed: float = _setting(
        0.0,
        "the share that begin with a run of passes, for practice at late calls and hands that everyone passes",
        0,
        0.9,
    )
    heuristic_tables: float = _setting(
        0.2, "the share of self-play hands that seat the heuristic too; 0 in a game with none", 0, 1
    )
    pool_tables: float = _setting(0.0, "the share that seat a past network too", 0, 1)
    curious: float = _setting(0.0, "the share of decisions at which the self-teacher tries even unlikely actions", 0, 1)
    hurried: float = _setting(0.0, "the share of hands whose calls and first tricks the self-teacher skips", 0, 0.9)
    save_seconds: float = _setting(15.0, "between checkpoints", 0)
    keep_every: int = _setting(0, "if above 0, also keep a numbered checkpoint after each so many steps", 0)
    judge: list[str] = _setting(
        [], "the agents that the curve scores it against; by default, `against` or the heuristic"
    )
    judge_deals: int = _setting(
        0, "for each point of the curve; by default up to 2,000, and fewer in a short run", 0, 10**8
    )

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.width % BLOCK:
            raise InputError(f"width must be a multiple of {BLOCK}, not {self.width}")
        if self.round_size % self.batch_size:
            raise InputError(f"round_size ({self.round_size}) must be a multiple of batch_size ({self.batch_size})")
        for shares in (("teacher", "self_teacher"), ("heuristic_tables", "pool_tables")):
            if math.fsum(getattr(self, share) for share in shares) > 1:
                raise InputError(f"{' + '.join(shares)} may not exceed 1")
        return self

    @classmethod
    def of(cls, values: Mapping[str, Any], for_a_module: bool = False, is_ours: bool = True) -> "Settings":
        """Some defaults depend on the run: its length, its game, and whether it starts from nothing.

        A run `is_ours` if the caller brings no network, critic or loss.
        """
        rules = values.get("rules", {})
        if not isinstance(rules, Mapping):
            raise InputError(f"rules must be a table of options, not {show(rules)}")
        game = Game(values["game"], **rules)
        values = {**values, "game": game.name, "rules": dict(game.options)}
        if values.get("seed", 0) is None:
            values["seed"] = secrets.randbits(63)
        if profile_of(game).stands_in:
            values = _with_defaults(values, _WITH_A_STAND_IN)
        is_derived = profile_of(game).is_derived
        if for_a_module:
            values = _with_defaults(values, _FOR_A_MODULE if is_derived else (*_MOSTLY_TEACHER, *_FOR_A_MODULE))
        teacher = values.get("teacher")
        if isinstance(teacher, int | float) and not teacher and not values.get("start"):
            if str(values.get("device")).startswith("cuda"):
                values = _with_defaults(values, _on_a_gpu(values.get("steps")))
            values = _with_defaults(values, _FROM_NOTHING)
        if is_derived:
            values = _with_defaults(values, _from_the_rules(game, values))
        try:
            settings = cls(**values)
            is_short = settings.steps <= _SHORT_STEPS if settings.steps else settings.minutes <= _SHORT_MINUTES
            if is_ours and not for_a_module and _self_teaches(settings, values):
                quick = ({"width": 128}, {"learning_rate": 3e-3}) if is_short else ()
                values = _with_defaults(values, (_SELF_TAUGHT, {"hurried": 0.5}, *quick, {"learning_rate": 2e-3}))
            return cls(**_with_defaults(values, _MOSTLY_TEACHER if is_short else _MOSTLY_PPO if is_derived else ()))
        except ValidationError as error:
            raise _refusal(error) from None

    @classmethod
    def of_run(cls, saved: Mapping[str, Any]) -> "Settings":
        """From a checkpoint's notes. A setting that they lack is as it was before it could be chosen."""
        return cls.of({**_BEFORE_THEY_COULD_BE_CHOSEN, **without_retired(saved)})

    def check_reward(self) -> None:
        """For a new run. One that was saved with another reward has always learned the margin, and goes on doing so."""
        if (reward := self.rules["reward"]) != "margin":
            raise InputError(
                f"the learner maximises the margin, and cannot learn from reward={reward!r}: leave that option out. "
                "The agent that it makes can play under any reward"
            )

    def check_used(self, named: Collection[str], own_network: bool, own_critic: bool) -> None:
        """Refuse any of these settings that asks for something which this run would not do."""
        of_ours = {
            "width": own_network,
            "depth": own_network,
            "further_features": own_network,
            "critic_width": own_critic,
        }
        for name, is_replaced in of_ours.items():
            if is_replaced and name in named and getattr(self, name):
                raise InputError(f"your own network cannot be trained with {name}, which shapes ours")
        has_self_play = self.teacher < 1
        has_ppo = self.teacher + self.critic + self.self_teacher < 1
        has_critic = self.teacher + self.self_teacher < 1
        if own_critic and not has_critic:
            raise InputError("critic_network would do nothing in this run: it needs a share of the budget for PPO")
        needs = [
            ("teacher_rate", self.teacher > 0, "a teacher stage"),
            ("curious hurried", self.self_teacher > 0, "a self_teacher stage"),
            ("learning_rate entropy last_entropy", has_ppo or self.self_teacher > 0, "PPO or a self_teacher stage"),
            ("exploring", has_critic and _has_calls(self.played()), "PPO, and a game with calls"),
            ("clip", has_ppo, "a share of the budget for PPO"),
            ("critic critic_width gae_lambda", has_critic, "a share of the budget for PPO or the critic"),
            ("coached", has_self_play, "a stage after the teacher's"),
            ("heuristic_tables pool_tables", has_self_play and not (self.against or self.partner), "self-play"),
            ("further_features match_play", bool(profile_of(self.played()).further), "a game with further features"),
            ("match_play against", engine_of(self.played()).sides > 1, "opponents, and this game's seats are one team"),
        ]
        for names, is_met, need in needs:
            for name in set(names.split()).intersection(named):
                if not is_met and getattr(self, name) not in (0, Settings.model_fields[name].default):
                    raise InputError(f"{name} would do nothing in this run: it needs {need}")

    @property
    def feature_set(self) -> int:
        """Of the features that our network reads: an index into `Profile.inputs`."""
        return min(2 if self.match_play else int(self.further_features), len(profile_of(self.played()).further))

    @property
    def learns_the_match(self) -> bool:
        """Whether PPO's hands go on improving the model of the match, which the heuristic's began."""
        return self.match_play and profile_of(self.played()).is_derived

    @property
    def meets_matches(self) -> bool:
        """Whether some hands are set in a match. A tuned game's network must be able to read how that stands."""
        profile = profile_of(self.played())
        return self.match_play or profile.is_derived or not profile.further

    def progress(self, steps: int, seconds: float) -> float:
        """The share of the budget that these have spent."""
        return steps / self.steps if self.steps else seconds / 60 / self.minutes

    def self_play_progress(self, progress: float) -> float:
        """The same, of the budget that the teacher stage leaves."""
        return max(0.0, (progress - self.teacher) / max(1 - self.teacher, 1e-9))

    def seed_beyond(self, first: int) -> int:
        """For deals of this run's own, to score it on."""
        return (first + self.seed) % 2**64

    def played(self) -> Game:
        return Game(self.game, **self.rules)
