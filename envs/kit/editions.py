"""The field whose name tells a game's records apart, and which stored records today's kernels can take.

The name has a digest of what the record's numbers mean, and then one of the kernels. The second changes with our
compiler too, so a stored record needs only the first.
"""

import hashlib

import numpy as np

from trickgym.envs.jit.bits import as_word
from trickgym.envs.jit.record import MARK, Array
from trickgym.envs.kit.fields import CARDS
from trickgym.envs.kit.shape import Shape


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def edition_of(shape: Shape, upcard: int, *kernels: object) -> str:
    values = [(slot.field.name, slot.by_seat, *slot.domain) for slot in shape.own]
    meaning = _digest(shape.actions, shape.phases, shape.suits, shape.sizes, shape.teams, upcard, values)
    return f"{meaning}_{_digest(*kernels)}"


def _parts(records: Array) -> tuple[str, list[object]]:
    names = records.dtype.names or ()
    mark = next((name for name in names if name.startswith(MARK)), "")
    return mark.removeprefix(MARK).rpartition("_")[0], [(name, records.dtype[name]) for name in names if name != mark]


def _is_in_range(shape: Shape, records: Array) -> bool:
    every_card = as_word(shape.no_cards.bits_of(shape.numbers))
    for slot in shape.slots.values():
        if slot.stored in (records.dtype.names or ()) and not slot.is_mask_of_seats:
            codes, domain = records[slot.stored], slot.domain
            lowest = min(domain.low - domain.optional, 0)  # before the first deal, every field is 0
            if np.any(codes & ~every_card if domain is CARDS else (codes < lowest) | (codes > max(domain.high, 0))):
                return False
    return bool(
        np.all(records["history"] < len(shape.actions)) and np.isin(records["hand_size"], [0, *shape.sizes]).all()
    )


def fits(shape: Shape, stored: Array, blank: Array) -> bool:
    """0.3.0 kept no digest of the meaning, so its records are judged by their fields and values."""
    (their_meaning, theirs), (our_meaning, ours) = _parts(stored), _parts(blank)
    return theirs == ours and (their_meaning == our_meaning if their_meaning else _is_in_range(shape, stored))
