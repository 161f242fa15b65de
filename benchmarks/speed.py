"""`trickgym bench`: how fast each part is, beside OpenSpiel in the same run."""

import contextlib
import platform
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import llvmlite.binding

from trickgym.agents.heuristic import Heuristic
from trickgym.agents.population import Population
from trickgym.agents.specs import names_for
from trickgym.benchmarks import bulk, device, openspiel, peer, starts, workloads
from trickgym.benchmarks.games import PEERS, SUBJECTS
from trickgym.benchmarks.games.subject import Subject
from trickgym.benchmarks.timing import Trial, mean_rates, ratio
from trickgym.envs.batches.batch import bytes_for_a_table, device_for
from trickgym.envs.support.errors import InputError, MissingExtra, needing, show
from trickgym.envs.tables.game import Game

Figures = dict[str, float]
_MILLION = 1 << 20
_MODULES_SECONDS = 40  # times those of any other figure
_STAGES = {"teacher": "teacher", "ppo": "PPO", "self_teacher": "self-teacher"}
_VARIANT = " or ".join(subject.variant[0] for subject in SUBJECTS.values() if subject.variant)

LABELS = {
    "seconds_to_beat": "seconds for a fresh network to beat the heuristic",
    "margin": "its margin then",
    "peer_margin": "MaskablePPO's on OpenSpiel's game, in the same time",
    "release_seconds": "seconds of the release's default run",
    "seconds_to_match": "seconds to be level with it, at its table",
    "release_rate": "decisions/s learned from in the release's run",
    "rate": "the same in today's",
    "learn_seconds": "seconds of tg.learn with a 2x256 module",
    "module_seconds": "of which in the module and its optimiser",
    "random": "random hands/s",
    "heuristic": "heuristic hands/s",
    "called_hands": f"random hands/s with {_VARIANT}",
    "peer_hands": "OpenSpiel random hands/s",
    "batch_1": "Batch decisions/s, 1 table",
    "batch_64": "Batch decisions/s, 64 tables",
    "batch_4096": "Batch decisions/s, 4,096 tables",
    "batch_4096_out": "the same, into the caller's buffers",
    "batch_4096_packed": "the same, packed",
    "batch_4096_features": "the same, with features",
    "called_batch": f"Batch decisions/s, 4,096 tables, with {_VARIANT}",
    "batch_65536": "Batch decisions/s, 65,536 tables",
    "plain_writes": "the limit: only writing 4,096 observations",
    "pettingzoo": "PettingZoo steps/s",
    "peer_steps": "OpenSpiel decisions/s",
    "shimmy": "the same through Shimmy, for PettingZoo",
    "bulk_step": "Batch decisions/s, timed beside the next five",
    "of_step": "the same, made by Batch.of",
    "worlds_step": "the same, made by worlds",
    "worlds": "deals/s drawn by worlds in mid-hand, 64 for a view",
    "history": "rows/s of views().history()",
    "dataset": "rows/s of dataset, with the heuristic",
    "evaluate_seconds": "seconds to evaluate a 2x256 torch module on 4,096 deals",
    "forward_seconds": "of which in the module",
    "vector": "Gymnasium steps/s, 256 native environments",
    "sync_vector": "the same through SyncVectorEnv",
    "ppo_seconds": "seconds for MaskablePPO to learn from 8,192 steps",
    "ppo_env_seconds": "of which in the environment",
    "network": "2x256 network decisions/s, in simulate",
    "torch": "the same network in torch, batch 1,024",
    "teacher": "training samples/s, teacher",
    "ppo": "training samples/s, PPO",
    "one_heuristic": "Batch steps/s, with the heuristic in the other seats",
    "eight_heuristics": "the same with a population of eight",
    "one_network": "the same with one 2x256 network",
    "eight_networks": "the same with a population of eight networks",
    "simulate_1": "random hands/s in a long call, 1 thread",
    "simulate_2": "the same, 2 threads",
    "batch_65536_1": "Batch decisions/s, 65,536 tables, 1 thread",
    "batch_65536_2": "the same, 2 threads",
    "writes_65536_1": "only writing those observations, 1 thread",
    "writes_65536_2": "the same, 2 threads",
    **{
        f"{stage}_{threads}": f"decisions/s learned from, {name}, {threads} thread{'s' * (threads - 1)}"
        for stage, name in _STAGES.items()
        for threads in (1, 2)
    },
    "batch_quarter": "Batch decisions/s, 262,144 tables",
    "batch_million": "Batch decisions/s, 1,048,576 tables",
    "bytes": "bytes for each table",
    "dataset_megabytes": "peak MB for a million hands of dataset",
    **{
        key: label
        for wait, task in starts.WAITS.items()
        for key, label in {
            f"{wait}_warm": f"seconds for {task}, in a new process",
            f"{wait}_wait": "and for compiling, the first time",
            f"release_{wait}_warm": "the release's seconds",
            f"release_{wait}_wait": "and its compiling",
        }.items()
    },
    "core_step": "Batch decisions/s on one core",
    "device_step": "the same on the device, at its best size",
    "device_tables": "that size, in tables",
    "device_fill": "the device's limit: only filling those observations",
    "core_learning": "decisions/s learned from on one core",
    "device_learning": "the same on the device",
}
RATIOS = {
    "time to the release's strength, over its own": ("seconds_to_match", "release_seconds"),
    "decisions learned from, over the release": ("rate", "release_rate"),
    **{
        f"{task}, {what}, over the release": (f"{wait}_{part}", f"release_{wait}_{part}")
        for part, what in (("wait", "compiling"), ("warm", "warm"))
        for wait, task in starts.WAITS.items()
    },
    "a module's share of tg.learn's time": ("module_seconds", "learn_seconds"),
    "random hands, over OpenSpiel": ("random", "peer_hands"),
    "Batch at 4,096 tables, over OpenSpiel": ("batch_4096", "peer_steps"),
    "PettingZoo, over OpenSpiel": ("pettingzoo", "peer_steps"),
    "PettingZoo, over OpenSpiel through Shimmy": ("pettingzoo", "shimmy"),
    "heuristic, over random": ("heuristic", "random"),
    f"{_VARIANT}, over the usual rules: random hands": ("called_hands", "random"),
    f"{_VARIANT}, over the usual rules: Batch": ("called_batch", "batch_4096"),
    "Batch with features, over without": ("batch_4096_features", "batch_4096"),
    "Batch at 4,096 tables, over the limit": ("batch_4096", "plain_writes"),
    "rate at 65,536 tables, over 4,096": ("batch_65536", "batch_4096"),
    "stepping Batch.of, over Batch": ("of_step", "bulk_step"),
    "stepping worlds, over Batch": ("worlds_step", "bulk_step"),
    "drawing worlds, over Batch": ("worlds", "bulk_step"),
    "histories, over Batch": ("history", "bulk_step"),
    "dataset, over Batch": ("dataset", "bulk_step"),
    "evaluate with a torch module, over the module alone": ("evaluate_seconds", "forward_seconds"),
    "native vector environment, over SyncVectorEnv": ("vector", "sync_vector"),
    "the environment's share of MaskablePPO's time": ("ppo_env_seconds", "ppo_seconds"),
    "network in simulate, over torch": ("network", "torch"),
    "a population of eight heuristics, over one": ("eight_heuristics", "one_heuristic"),
    "a population of eight networks, over one": ("eight_networks", "one_network"),
    "2 threads over 1, simulate": ("simulate_2", "simulate_1"),
    "2 threads over 1, Batch": ("batch_65536_2", "batch_65536_1"),
    "2 threads over 1, only writing": ("writes_65536_2", "writes_65536_1"),
    **{f"2 threads over 1, {name}": (f"{stage}_2", f"{stage}_1") for stage, name in _STAGES.items()},
    "rate at 1,048,576 tables, over 262,144": ("batch_million", "batch_quarter"),
    "Batch on the device, over one core": ("device_step", "core_step"),
    "Batch on the device, over its limit": ("device_step", "device_fill"),
    "learning on the device, over one core": ("device_learning", "core_learning"),
}


def _subject(name: str) -> Subject:
    return SUBJECTS.get(name, Subject(name, {}))


def _has_heuristic(game: Game) -> bool:
    """Without one, the rows that name it are left out. They would time the stand-in, which is a search."""
    return "heuristic" in names_for(game)


def _if_installed(name: str, make: Callable[[], Trial]) -> dict[str, Trial]:
    with contextlib.suppress(MissingExtra):
        return {name: make()}
    return {}


def _of_peer(name: str, game: Game, make: Callable[[Any], Trial]) -> dict[str, Trial]:
    return _if_installed(name, lambda: make(openspiel.peer_of(game))) if game.name in PEERS else {}


def _of_variant(name: str, game: Game, make: Callable[[Game], Trial]) -> dict[str, Trial]:
    variant = _subject(game.name).variant
    return {name: make(game.replace(**variant[1]))} if variant else {}


def _learning(game: Game, seconds: float) -> Figures:
    figures: Figures = {}
    with contextlib.suppress(MissingExtra), needing("train"):
        from trickgym.benchmarks import learning, peer_learning

        figures |= learning.seconds_in_a_module(game, max(_MODULES_SECONDS * seconds, 3))
        if _has_heuristic(game):
            figures |= learning.seconds_to_beat_the_heuristic(game)
        if game.name in PEERS and "seconds_to_beat" in figures:
            figures["peer_margin"] = peer_learning.margin_after(game, figures["seconds_to_beat"])
    return figures


def _beside(game: Game, release: Path) -> Figures:
    with needing("train"):
        from trickgym.benchmarks.learning import beside_a_release
    return beside_a_release(game, release)


def _hands(game: Game, seconds: float) -> Figures:
    agents = ["random", "heuristic"] if _has_heuristic(game) else ["random"]
    trials = {agent: workloads.hands(game, agent, 30_000) for agent in agents}
    trials |= _of_variant("called_hands", game, lambda variant: workloads.hands(variant, "random", 30_000))
    return mean_rates(trials | _of_peer("peer_hands", game, peer.hands), seconds)


def _steps(game: Game, seconds: float) -> Figures:
    trials = {
        "batch_1": workloads.batch_steps(game, 1, 1000),
        "batch_64": workloads.batch_steps(game, 64, 500),
        "batch_4096": workloads.batch_steps(game, 4096, 44),
        "batch_4096_out": workloads.batch_steps(game, 4096, 44, reuse=True),
        "batch_4096_packed": workloads.stepping(workloads.mid_play(game, 4096, packed=True), 44),
        "batch_4096_features": workloads.stepping(workloads.mid_play(game, 4096, features=True), 44),
        "batch_65536": workloads.batch_steps(game, 65_536, 8),
        "plain_writes": workloads.plain_writes(game, 4096, 44),
        "pettingzoo": workloads.pettingzoo_steps(game),
    }
    trials |= _of_variant("called_batch", game, lambda variant: workloads.batch_steps(variant, 4096, 44))
    trials |= _of_peer("peer_steps", game, peer.steps) | _of_peer("shimmy", game, peer.through_shimmy)
    return mean_rates(trials, seconds)


def _bulk(game: Game, seconds: float) -> Figures:
    if not _has_heuristic(game):
        return mean_rates(bulk.trials(game), seconds)
    figures = mean_rates(bulk.trials(game) | {"dataset": bulk.dataset_rows(game)}, seconds)
    with contextlib.suppress(MissingExtra):
        figures["evaluate_seconds"], figures["forward_seconds"] = bulk.evaluation_seconds(game)
    return figures


def _learners(game: Game, seconds: float) -> Figures:
    if not _has_heuristic(game):
        return {}
    trials = {
        "vector": workloads.vector_steps(game, 256, "vector_entry_point", 200),
        "sync_vector": workloads.vector_steps(game, 256, "sync", 4),
    }
    figures = mean_rates(trials, seconds)
    with contextlib.suppress(MissingExtra):
        figures["ppo_seconds"], figures["ppo_env_seconds"] = workloads.maskable_ppo_seconds(game)
    return figures


def _network(game: Game, seconds: float) -> Figures:
    network = workloads.random_network(game)
    trials = {"network": workloads.network_decisions(game, network)}
    trials |= _if_installed("torch", lambda: workloads.torch_decisions(network))
    trials |= _if_installed("teacher", lambda: workloads.training_samples(game, teacher=True))
    trials |= _if_installed("ppo", lambda: workloads.training_samples(game, teacher=False))
    return mean_rates(trials, seconds)


def _populations(game: Game, seconds: float) -> Figures:
    """The members are separate copies of one player, so that the same hands are played."""
    kinds: dict[str, list[Any]] = {"network": [workloads.random_network(game) for _ in range(8)]}
    if _has_heuristic(game):
        kinds["heuristic"] = [Heuristic(game) for _ in range(8)]
    trials = {}
    for kind, members in kinds.items():
        steps = 4 if kind == "network" else 20
        trials[f"one_{kind}"] = workloads.steps_among(game, members[0], steps)
        trials[f"eight_{kind}s"] = workloads.steps_among(game, Population(members), steps)
    return mean_rates(trials, seconds)


def _threads(game: Game, seconds: float) -> Figures:
    trials = {
        "simulate_1": workloads.hands(game, "random", 300_000),
        "simulate_2": workloads.hands(game, "random", 300_000, threads=2),
        "batch_65536_1": workloads.batch_steps(game, 65_536, 8),
        "batch_65536_2": workloads.batch_steps(game, 65_536, 8, threads=2),
        "writes_65536_1": workloads.plain_writes(game, 65_536, 8),
        "writes_65536_2": workloads.plain_writes(game, 65_536, 8, threads=2),
    }
    return mean_rates(trials, seconds)


def _cores(game: Game, seconds: float) -> Figures:
    with contextlib.suppress(MissingExtra), needing("train"):
        from trickgym.benchmarks.threads import two_over_one

        return two_over_one(game)
    return {}


def _size(game: Game, seconds: float) -> Figures:
    trials = {
        "batch_quarter": workloads.batch_steps(game, _MILLION // 4, 2),
        "batch_million": workloads.batch_steps(game, _MILLION, 2),
    }
    figures = mean_rates(trials, 0) | {"bytes": bytes_for_a_table(game)}
    if _has_heuristic(game) and sys.platform == "linux":
        figures["dataset_megabytes"] = bulk.dataset_megabytes(game)
    return figures


def _start(game: Game, seconds: float, release: Path | None = None) -> Figures:
    return starts.seconds(game, {"": Path(sys.executable)} | ({"release_": release} if release else {}))


PARTS: dict[str, Callable[[Game, float], Figures]] = {
    "learning": _learning,
    "hands": _hands,
    "steps": _steps,
    "bulk": _bulk,
    "learners": _learners,
    "network": _network,
    "populations": _populations,
    "threads": _threads,
    "cores": _cores,
    "size": _size,
    "start": _start,
}


def measure(
    names: Sequence[str], parts: Sequence[str], seconds: float, on: str | None = None, release: Path | None = None
) -> Iterator[tuple[str, Figures]]:
    """Each game's figures, a part at a time, then those of the device that is `on`, and those beside a `release`.

    The part `start` is timed beside the release too, and if it is the only one then learning is not.
    The games are single hands, under options that OpenSpiel has.
    """
    for part in set(parts) - PARTS.keys():
        raise InputError(f"unknown part {show(part)}; the parts are {', '.join(PARTS)}")
    if not 0 <= seconds <= 3600:
        raise InputError(f"seconds must be from 0 to 3600, not {seconds}")
    for game in [_subject(Game(name).name).game for name in names]:
        device_for(game, on)  # a device that cannot be used is refused before any timing
        for part in parts:
            yield game.name, _start(game, seconds, release) if part == "start" else PARTS[part](game, seconds)
        if on is not None:
            yield game.name, device.figures(game, on, seconds)
        if release is not None and list(parts) != ["start"]:
            yield game.name, _beside(game, release)


def ratios(figures: Mapping[str, float]) -> Figures:
    return {name: ratio(figures[a], figures[b]) for name, (a, b) in RATIOS.items() if a in figures and b in figures}


def machine(on: str | None = None) -> dict[str, str]:
    about = {
        "processor": llvmlite.binding.get_host_cpu_name(),
        "system": platform.system(),
        "python": platform.python_version(),
    }
    for package in ("trickgym", "numba", "numpy", "torch", "open_spiel"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            about[package] = metadata.version(package)
    return about if on is None else about | {"device": device.name_of(on)}
