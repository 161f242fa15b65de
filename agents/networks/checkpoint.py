"""Checkpoint files: safetensors with a format version, the game's options and a checksum. No pickle."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from trickgym.agents.games import profile_of
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError, show
from trickgym.envs.support.files import write_whole
from trickgym.envs.tables.game import Game, engine_of

FORMAT = 1  # of the file. The features that a network reads have their own version, for each game and layout.
POLICY_FILE = "policy.safetensors"
MODULE_FILE = "module.safetensors"
RESUME_FILE = "resume.safetensors"
MOST_BYTES = 1 << 30
_KEY = "trickgym"


class Checkpoint(NamedTuple):
    game: Game
    tensors: dict[str, Array]
    notes: dict[str, Any]


def _checksum(about: Mapping[str, Any], tensors: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    for name in sorted(tensors):
        digest.update(f"{name}{tensors[name].shape}".encode() + tensors[name].tobytes())
    return digest.hexdigest()


def save(path: Path, checkpoint: Checkpoint) -> None:
    game = checkpoint.game
    tensors = {name: np.array(value, order="C") for name, value in checkpoint.tensors.items()}
    about = {"format": FORMAT, "game": game.name, "options": dict(game.options), "notes": checkpoint.notes}
    about["features"] = profile_of(game).version
    about["orders"] = engine_of(game).definition.orders()
    header = json.dumps(about | {"checksum": _checksum(about, tensors)})
    write_whole(path, safetensors.numpy.save(tensors, {_KEY: header}))


def load(path: Path) -> Checkpoint:
    if not path.is_file():
        raise InputError(f"there is no checkpoint at {path}")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is larger than any checkpoint can be ({MOST_BYTES >> 20} MiB)")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = (file.metadata() or {}).get(_KEY)
            tensors = {name: file.get_tensor(name) for name in file.keys()} if header else {}  # noqa: SIM118
    except (safetensors.SafetensorError, TypeError) as error:
        raise InputError(f"{path} is damaged, or is not a safetensors file: {error}") from None
    if header is None:
        raise InputError(f"{path} is a safetensors file, but not a trickgym checkpoint")
    try:
        about = json.loads(header)
        version = about["format"]
        checksum = about.pop("checksum", None)
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(f"{path} is damaged: its header cannot be read") from None
    if version != FORMAT:
        raise InputError(f"{path} has format {show(version)}, and this trickgym reads {FORMAT}: upgrade it")
    if checksum != _checksum(about, tensors):
        raise InputError(f"{path} is damaged: its checksum does not match")
    game = Game(about["game"], **about["options"])
    features = about.get("features", 1)
    if features != profile_of(game).version and profile_of(game).is_derived:
        raise InputError(f"{path} was trained when {game.name} had other cards, calls, fields or options")
    if features != profile_of(game).version:
        raise InputError(
            f"{path} reads version {show(features)} of {game.name}'s features, "
            f"and this trickgym has version {profile_of(game).version}: upgrade it"
        )
    orders = engine_of(game).definition.orders()
    for what, order in about.get("orders", {}).items():  # a file from before 0.4.0 has none
        if orders.get(what) != order:
            raise InputError(f"{path} was trained when the {what} in {game.name} were others, or in another order")
    return Checkpoint(game, tensors, about["notes"])
