"""The parts of the kit that one game cannot have together, since its samples or its views would not be exact."""

from collections.abc import Collection

from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.shape import Shape
from trickgym.envs.support.errors import RulesError

_TAKING = ("take_kitty", "take_upcard")
_APART = {
    "draw": (
        "twins",
        "tokens",
        "hands of several sizes",
        *_TAKING,
        "give",
        "show_last_card",
        "sit_out",
        "make_dummy",
        "look",
    ),
    "twins": ("tokens", "turn_up", "show_last_card", "holder"),
    "before_card": ("tokens",),
    "look": ("show_last_card",),
}
_NEEDS = {"turn_up_top": "draw", "swap_upcard": "draw", "close_stock": "draw", "play_on": "before_card"}


def check_together(shape: Shape, used: Collection[object]) -> None:
    """`used` are the functions that the game calls."""
    stated = {
        "twins": shape.has_twins,
        "tokens": bool(shape.rules.tokens),
        "hands of several sizes": len({*shape.sizes}) > 1,
        "before_card": shape.asks_in_play,
    }
    parts = {name for name, member in vars(Rules).items() if callable(member) and member in used} - stated.keys()
    parts |= {name for name, is_stated in stated.items() if is_stated}
    game = shape.rules.__name__
    for part, others in _APART.items():
        for other in (other for other in others if {part, other} <= parts):
            raise RulesError(f"{game} uses both {part} and {other}, which do not go together")
    for part, needed in _NEEDS.items():
        if part in parts and needed not in parts:
            raise RulesError(f"{game} uses {part}, which needs {needed}")
    if shape.draws and not shape.stock_size:
        raise RulesError(f"{game} deals every card, and leaves none to draw")
