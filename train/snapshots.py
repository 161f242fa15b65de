"""A learner as a checkpoint, and back again. Runs that earlier releases saved are brought up to date here."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from trickgym.agents.networks.checkpoint import Checkpoint
from trickgym.agents.networks.inputs import COMPILED
from trickgym.agents.networks.module import FromModule
from trickgym.agents.networks.policy import Policy, layers_of, tensors_of
from trickgym.agents.networks.weights import AS_TEXT, EXTRA, load_state, state_of
from trickgym.envs.jit.record import Array
from trickgym.envs.support.errors import InputError
from trickgym.train import starting
from trickgym.train.learner import Counters, Learner
from trickgym.train.optimizer import one_sided


class Snapshot(NamedTuple):
    """A run between two rounds."""

    state: Checkpoint  # everything needed to carry on; with our own network it is also an agent
    module: dict[str, Tensor] | None  # the weights of a caller's module, as its own class loads them


def _as_arrays(module: nn.Module, prefix: str = "") -> dict[str, Array]:
    """Copies. numpy has no bfloat16, and float32 holds one exactly."""
    return {
        name: (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).cpu().numpy().copy()
        for name, tensor in state_of(module, prefix).items()
    }


def _uncompiled(name: str) -> str:
    """So that a run resumes with or without `torch.compile`."""
    return name.replace(COMPILED, "")


def _shapes(state: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    """Extra state is left out, since it may change its size as a run goes on."""
    return {
        _uncompiled(name): tensor.shape
        for name, tensor in state.items()
        if not name.removesuffix(AS_TEXT).endswith(EXTRA)
    }


def _named_as_in(module: nn.Module, held: Mapping[str, Tensor], prefix: str = "") -> dict[str, Tensor]:
    """The module's state, with whatever is held for it in place of its own."""
    state: dict[str, Tensor] = {}
    for name, own in state_of(module).items():
        plain = name.removesuffix(AS_TEXT)
        found = {form: held[key] for form in (plain, plain + AS_TEXT) if (key := prefix + _uncompiled(form)) in held}
        state |= found or {name: own}
    return state


def _about(learner: Learner) -> dict[str, Any]:
    return {"reads": [list(reads) for reads in learner.model.reads.values()], "imitates": learner.imitated is not None}


def snapshot(learner: Learner, notes: dict[str, Any]) -> Snapshot:
    model = learner.model
    tensors = _as_arrays(learner.state)
    for number, past in enumerate(learner.opponents.pool):
        name = f"pool.{number}"
        tensors |= (
            _as_arrays(past.module, name + ".") if isinstance(past, FromModule) else tensors_of(past.layers, name)
        )
    if isinstance(agent := model.is_ours and model.agent(), Policy):
        tensors |= tensors_of(agent.layers)
    about = {"settings": learner.settings.model_dump(), "counters": dataclasses.asdict(learner.counters)} | _about(
        learner
    )
    return Snapshot(Checkpoint(learner.game, tensors, about | notes), None if model.is_ours else model.own_weights())


def restore(learner: Learner, saved: Checkpoint) -> None:
    """A module's run of 0.2.0 had no critic, so that one starts afresh."""
    held = one_sided({_uncompiled(name): torch.tensor(array) for name, array in saved.tensors.items()})
    wanted = {
        name: tensor
        for name, tensor in state_of(learner.state).items()
        if "reads" in saved.notes
        or _uncompiled(name) in held
        or not name.startswith(("model.critic.", "critic_optimizer."))
    }
    found = {name: tensor for name, tensor in held.items() if not name.startswith(("policy.", "pool."))}
    reads = _about(learner)["reads"]
    if _shapes(wanted) != _shapes(found) or saved.notes.get("reads", reads) != reads:
        how = "without network=" if layers_of(saved.tensors) else "from Python, with the same network="
        raise InputError(f"this run trained another network or critic: resume it {how}, and the same critic")
    load_state(learner.state, _named_as_in(learner.state, held))
    learner.counters = Counters(**saved.notes["counters"])
    _restore_pool(learner, saved, held)
    if saved.notes.get("imitates") and learner.progress < learner.settings.teacher and not learner.imitated:
        learner.imitated = starting.to_imitate(learner.settings, learner.named)


def _restore_pool(learner: Learner, saved: Checkpoint, held: dict[str, Tensor]) -> None:
    pool = learner.opponents.pool
    pool.clear()
    while any(name.startswith(prefix := f"pool.{len(pool)}.") for name in held) and len(pool) != pool.maxlen:
        past = learner.model.frozen()
        if isinstance(past, FromModule):
            load_state(past.module, _named_as_in(past.module, held, prefix))
        else:
            past = Policy(learner.game, "a past network", layers_of(saved.tensors, prefix.rstrip(".")))
        pool.append(past)
