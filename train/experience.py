"""Decisions to learn from."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trickgym.agents.networks.inputs import SEEN, Inputs
from trickgym.envs.jit.record import Array

_COLUMNS = ("action", "old_logits", "advantages", "returns", "known", "weights", "explored", "rollouts")


class Experience:
    """Named tensors, with a row for each decision. Cards and actions are numbered as the policy numbers them.

    `obs`, `features`, `history`, `mask` and `hidden` are worked out from the tables when they are asked for. The rest
    are None in a stage that does not have them. Values are in standard deviations of the margin.
    """

    action: Any = None  # the one taken
    old_logits: Any = None  # the log of each action's probability, when that was chosen
    advantages: Any = None
    returns: Any = None
    known: Any = None  # whether those two are
    weights: Any = None  # of each row in a loss; 0 where they are not known
    explored: Any = None  # whether the action was a call that was tried out, and not drawn from the policy
    rollouts: Any = None  # each action's outcome; nan where none was played
    ended: Any = None  # for the model of the match: the records of the hands that ended in a round

    def __init__(self, inputs: Inputs, by_features: bool, device: torch.device, **columns: Tensor) -> None:
        self.inputs = inputs
        self._by_features = by_features
        self._device = device
        vars(self).update({name: column.to(device) for name, column in columns.items()})

    def __getattr__(self, name: str) -> Tensor:
        if name not in (*SEEN, "hidden"):
            raise AttributeError(f"a batch has {', '.join((*SEEN, 'hidden', *_COLUMNS))}; not {name}")
        return self.inputs.get(name, self._by_features, self._device)

    def __len__(self) -> int:
        return len(self.inputs)

    def batches(self, order: Array, size: int) -> list["Experience"]:
        """The rows in that order, so many at a time."""
        tables = self.inputs.device
        records = tables.take(self.inputs.records, tables.load(order.astype(np.int64)))
        rows = torch.from_numpy(order).to(self._device)
        columns = {name: column[rows] for name in _COLUMNS if (column := getattr(self, name)) is not None}
        batches = []
        for start in range(0, len(order), size):
            batches.append(batch := copy.copy(self))
            batch.inputs = Inputs(tables, records[start : start + size], self.inputs.threads)
            vars(batch).update({name: column[start : start + size] for name, column in columns.items()})
        return batches
