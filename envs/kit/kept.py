"""The fields that last from hand to hand, as levels that a model of the match can value."""

from trickgym.envs.core.state import KEPT_LEVELS
from trickgym.envs.kit.fields import CARDS, Slot
from trickgym.envs.kit.shape import Shape


def _level(slot: Slot) -> str:
    code = f"t.{slot.stored}"
    if slot.by_seat:
        code = f"({code} >> seat & 1)" if slot.is_mask_of_seats else f"{code}[seat]"
    if slot.names == "seat":
        return f"int({code} == seat)"
    if slot.domain is CARDS:
        return f"min(count({code}), {KEPT_LEVELS - 1})"
    least = slot.domain.low - slot.domain.optional
    return f"({code} - {least}) * {KEPT_LEVELS} // {max(slot.domain.high - least + 1, KEPT_LEVELS)}"


def source_of_levels(shape: Shape) -> str:
    """Of `rules.kept_level`."""
    lines = [
        f"if field == {number}: return {_level(shape.slots[old])} if at_the_deal else {_level(shape.slots[name])}"
        for number, (name, old) in enumerate(shape.kept.items())
    ]
    return "\n    ".join(["def kept_level(t, field, seat, at_the_deal):", *lines, "return 0"])
