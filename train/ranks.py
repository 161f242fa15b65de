"""The processes of one run, under `torchrun` or alone."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import torch
from torch import Tensor, distributed

from trickgym.envs.support.errors import InputError, SetupError, show

T = TypeVar("T")
RENDEZVOUS = "TRICKGYM_RENDEZVOUS"  # such as file:///shared/path, for ranks that torchrun did not start


def pick_device(name: str) -> torch.device:
    """Plain `cuda` gives each rank on a machine its own GPU."""
    try:
        device = torch.device(name)
        if device.type == "cuda" and device.index is None:
            device = torch.device(
                "cuda", int(os.environ.get("LOCAL_RANK", os.environ.get("RANK", 0))) % max(torch.cuda.device_count(), 1)
            )
        torch.zeros(1, device=device).item()
        if device.type == "cuda":
            torch.cuda.set_device(device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"device {show(name)} cannot be used: {str(error).splitlines()[0]}") from None
    return device


@contextlib.contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise SetupError(
            "another process of this run has stopped, or cannot be reached; start them all again with --resume"
        ) from error


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    count: int = 1
    group: distributed.ProcessGroup | None = None

    @classmethod
    def as_launched(cls) -> "Ranks":
        return cls(int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))

    @contextlib.contextmanager
    def joined(self) -> Iterator["Ranks"]:
        """A group that the caller has joined is left alone: it may carry only a GPU's tensors."""
        if self.count == 1:
            yield self
            return
        backend = "cpu:gloo,cuda:nccl" if torch.cuda.is_available() and distributed.is_nccl_available() else "gloo"
        group = None
        if distributed.is_initialized():
            group = distributed.new_group(backend=backend)
        else:
            distributed.init_process_group(
                backend, os.environ.get(RENDEZVOUS, "env://"), world_size=self.count, rank=self.rank
            )
        try:
            yield Ranks(distributed.get_rank(), distributed.get_world_size(), group)
        finally:
            distributed.destroy_process_group(group)

    def from_the_first(self, work: Callable[[], T]) -> T:
        """Only the first rank has the run's folder. All get what it finds there, or its refusal."""
        if self.count == 1:
            return work()
        outcome: list[Any] = [None, None]
        try:
            outcome[0] = None if self.rank else work()
        except (InputError, SetupError, OSError) as error:
            outcome[1] = str(error)
        with _together():
            distributed.broadcast_object_list(outcome, 0, self.group, device=torch.device("cpu"))
        if outcome[1] is not None:
            raise InputError(outcome[1])
        return cast(T, outcome[0])

    def average_gradients(self, weights: Sequence[Tensor]) -> None:
        """A module may take other branches on other ranks. A weight that no rank has used is left with no gradient."""
        if self.count == 1:
            return
        gradients = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
        used = gradients[0].new_ones(len(weights))
        for number, weight in enumerate(weights):
            if weight.grad is None:
                used[number] = 0
        flat = torch.cat([*(gradient.ravel() for gradient in gradients), used])
        with _together():
            distributed.all_reduce(flat, group=self.group)
        *parts, users = flat.split([*(gradient.numel() for gradient in gradients), len(used)])
        for number, (weight, gradient, part) in enumerate(zip(weights, gradients, parts, strict=True)):
            if weight.grad is not None or users[number]:
                weight.grad = torch.div(part.view_as(gradient), self.count, out=gradient)

    def share(self, weights: Sequence[Tensor]) -> None:
        """Take the first rank's weights. Unlike machines round their matrix products differently, and would drift."""
        if self.count > 1:
            with _together():
                for weight in weights:
                    distributed.broadcast(weight.detach(), 0, self.group)

    def largest(self, *values: float) -> list[float]:
        """Each value's maximum over the ranks, so that all of them take the same turn."""
        agreed = torch.tensor(values, dtype=torch.float64)
        if self.count > 1:
            with _together():
                distributed.all_reduce(agreed, distributed.ReduceOp.MAX, self.group)
        return agreed.tolist()
