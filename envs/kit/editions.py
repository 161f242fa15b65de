"""The field whose name tells a game's records apart, and which stored records today's kernels can take.

The name has a digest of what the record's numbers mean, and then one of the kernels. The second changes with our
compiler too, so a stored record needs only the first.
"""

import hashlib

import numpy as np

from trickgym.envs.core.state import State
from trickgym.envs.jit.bits import as_word
from trickgym.envs.jit.record import MARK, Array, upgraded
from trickgym.envs.kit.fields import CARDS
from trickgym.envs.kit.shape import Shape

_SIZED = ("hands", "history", "goes_to")  # by the seats, the longest hand and the longest auction


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def edition_of(shape: Shape, upcard: int, *kernels: object) -> str:
    values = [(slot.field.name, slot.by_seat, *slot.domain) for slot in shape.own]
    meaning = _digest(shape.names, shape.phases, shape.suits, shape.sizes, shape.teams, upcard, values)
    return f"{meaning}_{_digest(*kernels)}"


def _meaning(records: Array) -> str:
    mark = next((name for name in records.dtype.names or () if name.startswith(MARK)), "")
    return mark.removeprefix(MARK).rpartition("_")[0]


def _is_in_range(shape: Shape, records: Array) -> bool:
    every_card = as_word(shape.no_cards.bits_of(shape.numbers))
    for slot in shape.slots.values():
        if slot.stored in (records.dtype.names or ()) and not slot.is_mask_of_seats:
            codes, domain = records[slot.stored], slot.domain
            lowest = min(domain.low - domain.optional, 0)  # before the first deal, every field is 0
            if np.any(codes & ~every_card if domain is CARDS else (codes < lowest) | (codes > max(domain.high, 0))):
                return False
    return bool(
        np.all(records["history"] < len(shape.names)) and np.isin(records["hand_size"], [0, *shape.sizes]).all()
    )


def _own_fields(records: Array) -> dict[str, object]:
    names = (name for name in records.dtype.names or () if not name.startswith(MARK))
    return {name: records.dtype[name] for name in names if name in _SIZED or name not in (State.dtype.names or ())}


def in_todays_layout(shape: Shape, stored: Array, blank: Array) -> Array | None:
    """None if the game has changed. 0.3.0 kept no digest of the meaning, so its fields and values are judged."""
    if _meaning(stored):
        fits = (_meaning(stored), _own_fields(stored)) == (_meaning(blank), _own_fields(blank))
        return upgraded(stored, blank) if fits else None
    renamed = {f"own_{slot.field.name}": slot.stored for slot in shape.own}
    theirs = {renamed.get(name, name): kind for name, kind in _own_fields(stored).items()}
    if theirs != _own_fields(blank):
        return None
    records = upgraded(stored, blank, renamed)
    return records if _is_in_range(shape, records) else None
