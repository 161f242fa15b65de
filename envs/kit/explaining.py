"""A game's rules in a card player's words, under the options in force."""

import contextlib
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

from trickgym.envs.kit.compiler.source import text_of
from trickgym.envs.kit.compiler.values import Unsupported
from trickgym.envs.kit.fields import Field
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.shape import options_of

_TRICKS = (
    "A hand is played in tricks. One player leads a card, and the others each add one in turn. They must follow suit, "
    "which is to play a card of the suit led, if they can. The highest trump takes the trick or, with no trump in it, "
    "the highest card of the suit led. Whoever takes it leads to the next."
)
_SINGLE_HAND = "This game is a single hand, so no match is played. Score as much more than your opponents as you can."
_RULING = ("begin", "playable", "suit_of", "rank_of", "score", "match_over")


def _documented(kind: type[Rules], options: Mapping[str, Any]) -> Iterator[str]:
    """What a class with no `explain` adds to its bases. A score that is not put in words is shown as it is written."""
    members = vars(kind)
    if members.get("__doc__"):
        yield inspect.cleandoc(members["__doc__"])
    for name, member in members.items():
        if inspect.isfunction(member) and (name in _RULING or name.startswith("may_")) and member.__doc__:
            yield " ".join(member.__doc__.split())
    if "score" in members and not members["score"].__doc__:
        with contextlib.suppress(Unsupported):
            source = text_of(inspect.unwrap(members["score"]), kind)
            yield f"A seat's points for a hand, in Python:\n{source}"
    if members.get("card_points"):
        worth = (
            f"{cards if isinstance(cards, str) else ' '.join(cards)}: {n}" for cards, n in kind.card_points.items()
        )
        yield f"Card points: {'; '.join(worth)}."
    for name, option in options_of(kind).items():
        if isinstance(field := members.get(name), Field):
            value = options[option.name]
            shown = ("no", "yes")[value] if isinstance(value, bool) else value
            yield f"House rule {option.name}{f' ({field.meaning})' if field.meaning else ''}: {shown}."


def in_brief(rules: type[Rules], options: Mapping[str, Any]) -> list[str]:
    """Paragraphs. A variant's own words follow those of the game that it extends."""
    parts: list[list[str]] = []
    for kind in reversed(rules.__mro__[: rules.__mro__.index(Rules)]):
        if isinstance(explain := vars(kind).get("explain"), staticmethod):
            parts = [list(explain(options))]
        elif issubclass(kind, Rules):
            parts.append(["This variant makes the following changes."] * bool(parts) + list(_documented(kind, options)))
    return [
        _TRICKS,
        *(paragraph for part in parts for paragraph in part),
        *[_SINGLE_HAND] * (options["episode"] == "hand"),
    ]
