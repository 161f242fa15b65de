"""Playing for the match in any game: what the totals and the kept fields are worth, learned from the hands played.

A side's *worth* is its total, plus what its kept fields add. Its chance of the match is a softmax of the worths, whose
sharpness depends on how far the match has gone. Both are learned by temporal differences, from one hand to the next.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from trickgym.envs.core.episode import settle
from trickgym.envs.core.state import MATCH, RUNNING, SEATS_IN_VOIDS
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import stack
from trickgym.envs.jit.record import Array, copied
from trickgym.envs.tables.game import Game, engine_of

_FIRST_SHARPNESS = 0.5  # logits for each spread
_LEAST_DOUBT = 0.1  # a chance times its complement. Below it the match is nearly settled, and the margin counts too.
_WIDTH = 16
_SCALE = 0.2  # of totals in spreads, and of hands played, as inputs


@Entry
def _settle_all(tables: Array) -> None:
    rewards = stack(np.float32, SEATS_IN_VOIDS)
    for i in range(len(tables)):
        settle(tables[i], rewards)


def _scaled(option: Array) -> Array:
    """A target of 500 is about as far from 250 as one of 10 is from 5."""
    scaled: Array = np.arcsinh(option.astype(float))
    return scaled


class _Standing(NamedTuple):
    worth: Tensor  # [hands, sides], in spreads
    sharpness: Tensor  # [hands, 1]

    @property
    def logits(self) -> Tensor:
        return self.worth * self.sharpness


class MatchModel(nn.Module):
    """It takes the records of finished hands, before they are added to the totals."""

    def __init__(self, game: Game, spread: float) -> None:
        super().__init__()
        self._engine = engine_of(game)
        self._spread = spread
        shape = self._engine.definition.shape  # type: ignore[attr-defined]
        self._kept = {shape.slots[name].stored: shape.slots[old].stored for name, old in shape.kept.items()}
        layout = self._engine.definition.observation
        codings = {field.name: field.coding.name for field in (*layout.shared, *layout.by_seat)}
        # A side's own entry of each kept field. One-hots are summed, so that neighbouring values share what is learned.
        places = {name: place[0] if isinstance(place, list) else place for name, place in game.fields.items()}
        self._columns = [(places[name], codings[name] == "one-hot") for name in shape.kept]
        self._options = [slot.stored for slot in shape.own if slot.field.role == "option"]
        self.kept = nn.Parameter(torch.zeros(sum(place.stop - place.start for place, _ in self._columns)))
        self.sharpness = nn.Sequential(nn.Linear(3 + len(self._options), _WIDTH), nn.Tanh(), nn.Linear(_WIDTH, 1))
        for weight in self.sharpness[-1].parameters():
            nn.init.zeros_(weight)

    def _tensor(self, array: Any) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.kept.device)

    def _kept_worth(self, records: Array, side: int) -> Tensor:
        obs = self._engine.observe(records, np.full(len(records), side))[0]
        parts = [obs[:, place][:, ::-1].cumsum(1) if is_summed else obs[:, place] for place, is_summed in self._columns]
        return self._tensor(np.concatenate(parts, 1)) @ self.kept

    def _standing(self, records: Array) -> _Standing:
        sides = self._engine.sides
        totals = self._tensor(records["scores"][:, :sides]) / self._spread
        options = [_scaled(records[name]) - _scaled(self._engine.blank[name]) for name in self._options]
        extremes = _SCALE * torch.stack([totals.amax(1), totals.amin(1)], 1)
        inputs = torch.cat([extremes, self._tensor(np.stack([_SCALE * records["hands_played"], *options], 1))], 1)
        kept = torch.stack([self._kept_worth(records, side) for side in range(sides)], 1) if self._columns else 0
        return _Standing(totals + kept, _FIRST_SHARPNESS * self.sharpness(inputs).clamp(-3, 3).exp())

    def _before_and_after(self, ended: Array) -> tuple[_Standing, _Standing, Tensor]:
        """The last is each side's chance after the hand, or its share of a match that has ended."""
        before, after = copied(ended), copied(ended)
        for now, at_the_deal in self._kept.items():
            before[now] = ended[at_the_deal]
        _settle_all[self._engine.state](after)
        with torch.no_grad():
            later = self._standing(after)
        totals = self._tensor(after["scores"][:, : self._engine.sides])
        leads = totals == totals.amax(1, keepdim=True)
        goes_on = self._tensor(after["status"] == RUNNING).bool()[:, None]
        return (
            self._standing(before),
            later,
            torch.where(goes_on, later.logits.softmax(1), leads / leads.sum(1, keepdim=True)),
        )

    def loss(self, ended: Array) -> Tensor:
        before, _, chances = self._before_and_after(ended[ended["episode"] == MATCH])
        return -(chances * before.logits.log_softmax(1)).sum() / max(len(chances), 1)

    @torch.no_grad()
    def utilities(self, ended: Array, margins: Tensor) -> Tensor:
        """[hands, seats]: the change in each seat's chance of the match, scaled so that a spread is worth about 1.

        A hand that is no part of a match is worth its `margins`.
        """
        before, after, chances = self._before_and_after(ended)
        sides = self._engine.sides
        chance = before.logits.softmax(1)
        doubt = (chance * (1 - chance)).clamp_min(_LEAST_DOUBT)
        gains = after.worth - before.worth
        margin = (sides * gains - gains.sum(1, keepdim=True)) / (sides - 1)
        by_side = (chances - chance) / (before.sharpness * doubt) + margin * (1 - chance * (1 - chance) / doubt)
        in_a_match = self._tensor(ended["episode"] == MATCH).bool()[:, None]
        return torch.where(in_a_match, by_side.repeat(1, self._engine.seats // sides), margins)
