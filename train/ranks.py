"""The processes of one run, under `torchrun` or alone."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, distributed

from trickgym.envs.support.errors import InputError, show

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


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    count: int = 1

    @classmethod
    def as_launched(cls) -> "Ranks":
        return cls(int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))

    @contextlib.contextmanager
    def joined(self, device: torch.device) -> Iterator[None]:
        if self.count == 1:
            yield
            return
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(
            backend, os.environ.get(RENDEZVOUS, "env://"), world_size=self.count, rank=self.rank
        )
        try:
            yield
        finally:
            distributed.destroy_process_group()

    def average_gradients(self, weights: Sequence[Tensor]) -> None:
        if self.count > 1:
            gradients = [weight.grad for weight in weights if weight.grad is not None]
            flat = torch.cat([gradient.ravel() for gradient in gradients])
            distributed.all_reduce(flat)
            for gradient, part in zip(gradients, flat.split([g.numel() for g in gradients]), strict=True):
                torch.div(part.view_as(gradient), self.count, out=gradient)

    def share(self, weights: Sequence[Tensor]) -> None:
        """Take the first rank's weights. Unlike machines round their matrix products differently, and would drift."""
        if self.count > 1:
            for weight in weights:
                distributed.broadcast(weight.detach(), 0)

    def largest(self, *values: float) -> list[float]:
        """Each value's maximum over the ranks, so that all of them take the same turn."""
        agreed = torch.tensor(values, dtype=torch.float64)
        if self.count > 1:
            distributed.all_reduce(agreed, distributed.ReduceOp.MAX)
        return agreed.tolist()
