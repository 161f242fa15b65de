"""Advantages for turn-based self-play, in numpy or torch."""

import sys
from typing import Any

import numpy as np

from trickgym.envs.batches.rows import as_array
from trickgym.envs.support.errors import InputError, is_number, show


def _in_one_library(given: dict[str, Any]) -> tuple[Any, list[Any]]:
    """numpy and arrays or, if any is a tensor, torch and tensors on its device. Seats are integers, and flags bool."""
    torch = sys.modules.get("torch")
    tensors = {name: value.detach() for name, value in given.items() if torch and isinstance(value, torch.Tensor)}
    arrays = {name: as_array(name, value) for name, value in given.items() if name not in tensors}
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf":
            raise InputError(f"{name} must hold numbers, not {array.dtype}")
    if torch is None or not tensors:
        return np, list(arrays.values())
    device = tensors.get("values", next(iter(tensors.values()))).device
    return torch, [
        tensors[name].to(device) if name in tensors else torch.tensor(arrays[name], device=device) for name in given
    ]


def advantages(
    seat: Any, rewards: Any, done: Any, values: Any = None, gae_lambda: float | None = None, gamma: float = 1.0
) -> tuple[Any, Any]:
    """Generalised advantage estimates for `T` steps of `N` tables, with each seat linked through its own decisions.

    `seat`, [T, N], acted at each step, and `values`, [T, N], is what it expected. `rewards`, [T, N, seats], and
    `done`, [T, N], came back from that step. A decision is credited with all that its seat is paid until its next
    one, and `gamma` discounts once for each of the seat's own decisions.

    `gae_lambda` is 0.95 by default. Without `values` it is 1, and the advantages are the whole returns.

    Returns the advantages and whether each is known, both [T, N]. In an episode that has not ended, a seat's last
    decision is not known; and with a `gae_lambda` of 1, which trusts only outcomes, none is. Those advantages are 0.
    Tensors give tensors, on their device.
    """
    if gae_lambda is None:
        gae_lambda = 1 if values is None else 0.95
    for name, share in (("gae_lambda", gae_lambda), ("gamma", gamma)):
        if not (is_number(share) and 0 <= share <= 1):
            raise InputError(f"{name} must be a number from 0 to 1, not {show(share)}")
    if values is None and gae_lambda != 1:
        raise InputError(f"a gae_lambda of {gae_lambda} needs values; leave it out for the whole returns")
    given = {"seat": seat, "rewards": rewards, "done": done} | ({} if values is None else {"values": values})
    xp, (seat, rewards, done, *rest) = _in_one_library(given)
    values = rest[0] if rest else xp.zeros_like(seat, dtype=rewards.dtype)
    if rewards.ndim != 3 or not seat.shape == done.shape == values.shape == rewards.shape[:2]:
        shapes = ", ".join(str(tuple(array.shape)) for array in (seat, rewards, done, values))
        raise InputError(
            f"seat, rewards, done and values must be [T, N], [T, N, seats], [T, N] and [T, N], not {shapes}"
        )
    seats = rewards.shape[2]
    if "int" not in str(seat.dtype) or ((seat < 0) | (seat >= seats)).any():
        raise InputError(f"seat must hold whole numbers from 0 to {seats - 1}")
    estimates, known = estimate(xp, seat, rewards, done, values, gae_lambda, gamma)
    if gae_lambda < 1:
        return estimates, known
    ends = done != 0
    will_end = ends | (ends.cumsum(0) < ends.sum(0))
    return xp.where(will_end, estimates, 0), will_end


def estimate(
    xp: Any, seat: Any, rewards: Any, done: Any, values: Any, gae_lambda: float, gamma: float
) -> tuple[Any, Any]:
    """For arrays of the library `xp`, unchecked. It never waits for a GPU.

    Whatever `gae_lambda` is, a seat's last value stands for the rest of an episode that has not ended.
    """
    steps, tables, seats = rewards.shape
    device = values.device
    floats = xp.float64 if values.dtype == xp.float64 else xp.float32
    rewards, values = (xp.asarray(array, dtype=floats) for array in (rewards, values))
    ended = (done != 0)[:, :, None]
    actors = xp.asarray(seat, dtype=xp.int64) + seats * xp.arange(tables, device=device)
    estimates = xp.zeros_like(values)
    known = xp.zeros_like(values, dtype=xp.bool)
    ahead = xp.zeros((tables, seats), dtype=floats, device=device)  # each seat's return from the step in hand
    closed = xp.zeros_like(ahead, dtype=xp.bool)  # whether that reaches its next decision, or the episode's end
    everywhere = xp.ones(tables, dtype=xp.bool, device=device)
    for t in reversed(range(steps)):
        ahead = xp.where(ended[t], 0, ahead) + rewards[t]
        closed = closed | ended[t]
        actor = actors[t]
        flat = ahead.reshape(-1)
        flat_closed = closed.reshape(-1)
        known[t] = flat_closed[actor]
        estimates[t] = xp.where(known[t], flat[actor] - values[t], 0)
        flat[actor] = gamma * (values[t] + gae_lambda * estimates[t])
        flat_closed[actor] = everywhere
        ahead = flat.reshape(tables, seats)
        closed = flat_closed.reshape(tables, seats)
    return estimates, known
