"""A game's rules in a card player's words, under the options in force.

A base class's words are used only while they are sure to hold: its `explain` and its own docstring until a variant
changes anything, and a method's docstring until a variant changes something that the method reads.
"""

import inspect
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType
from typing import Any

from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.shape import Shape, options_of

_TRICKS = (
    "A hand is played in tricks. One player leads a card, and the others each add one in turn. They must follow suit, "
    "which is to play a card of the suit led, if they can. The highest trump takes the trick or, with no trump in it, "
    "the highest card of the suit led. Whoever takes it leads to the next."
)
_RULING = (
    *("begin", "playable", "suit_of", "rank_of", "score", "after_hand", "match_over"),
    *("before_card", "suit_to_follow", "beaten_by"),
)
_NOT_RULES = ("name", "most_calls", "heuristic", "wording")
_READ_BY_THE_KIT = {"points_in": ["card_points"], "hand_size": ["hand_sizes"], "put_away": ["deck", "seats"]}


def _lineage(rules: type[Rules]) -> list[type]:
    return [kind for kind in rules.__mro__ if kind not in Rules.__mro__]


def _stated_by(kinds: Iterable[type]) -> list[str]:
    names = (name for kind in kinds for name in vars(kind) if not name.startswith("__") and name not in _NOT_RULES)
    return list(dict.fromkeys(names))


def _names_in(code: CodeType) -> list[str]:
    inner = (name for part in code.co_consts if isinstance(part, CodeType) for name in _names_in(part))
    return [*code.co_names, *inner]


def _in_force(rules: type[Rules], name: str) -> Iterator[tuple[type, Any]]:
    """A method's definition with its class, and then each that it overrides and still calls."""
    for kind in _lineage(rules):
        if name in vars(kind):
            member = vars(kind)[name]
            function = member.fget if isinstance(member, property) else inspect.unwrap(member)
            if not inspect.isfunction(function):
                return
            yield kind, function
            if name not in _names_in(function.__code__):
                return


def _reads(rules: type[Rules], function: Any) -> list[str]:
    """The names that a method uses, itself or through the game's other methods."""
    names = list(dict.fromkeys(_names_in(function.__code__)))
    for name in names:  # which grows
        further = [each for _, called in _in_force(rules, name) for each in _names_in(called.__code__)]
        names += [each for each in dict.fromkeys([*further, *_READ_BY_THE_KIT.get(name, ())]) if each not in names]
    return names


def _docstring(rules: type[Rules], kind: type, function: Any) -> str:
    lineage = _lineage(rules)
    changed = set(_stated_by(lineage[: lineage.index(kind)]))
    is_outdated = changed and not changed.isdisjoint(_reads(rules, function))
    return "" if is_outdated else inspect.cleandoc(function.__doc__ or "")


def in_words(rules: type[Rules], method: str) -> str:
    """A method's docstring, if it has one that still holds."""
    if getattr(rules, method, None) is Rules.playable:
        return Rules.playable.__doc__ or ""
    return next((_docstring(rules, kind, function) for kind, function in _in_force(rules, method)), "")


def _methods(rules: type[Rules]) -> Iterator[str]:
    """Each by its docstring, if that still holds. That of an `on_` method is only a question."""
    for name in _stated_by(reversed(_lineage(rules))):
        if name in _RULING or name.startswith("may_"):
            docstrings = (_docstring(rules, kind, function) for kind, function in _in_force(rules, name))
            yield from (" ".join(words.split()) for words in docstrings if words)


def _table(shape: Shape) -> str:
    sides = f"in {shape.teams} teams, seated in turn" if shape.teams else "with no fixed teams"
    if shape.teams == 1:
        sides = "who are all one team"
    dealt = f"this many cards, hand after hand: {', '.join(map(str, shape.sizes))}"
    if len(set(shape.sizes)) == 1:
        dealt = "1 card" if shape.sizes[0] == 1 else f"{shape.sizes[0]} cards"
    return f"There are {shape.seats} players, {sides}. Each is dealt {dealt}. The deck is {' '.join(shape.deck)}."


def _documented(rules: type[Rules], options: Mapping[str, Any]) -> Iterator[str]:
    shape = Shape(rules, options)
    yield _table(shape)
    if isinstance(rules.trump, str):
        yield f"The trump suit is always {rules.trump}."
    if worth := sorted({*shape.card_points.values()} - {0}, reverse=True):
        each = (
            f"{' '.join(card for card, n in shape.card_points.items() if n == points)}: {points}" for points in worth
        )
        yield f"Card points, for each card: {'; '.join(each)}."
    yield from dict.fromkeys(_methods(rules))
    for option in options_of(rules).values():
        value = options[option.name]
        shown = ("no", "yes")[value] if isinstance(value, bool) else value
        yield f"House rule {option.name}{f' ({option.meaning})' if option.meaning else ''}: {shown}."


def _own_rules(rules: type[Rules], options: Mapping[str, Any]) -> Iterator[str]:
    """A class that only renames a game adds its docstring to that game's words."""
    for kind in _lineage(rules):
        if isinstance(explain := vars(kind).get("explain"), staticmethod):
            yield from explain(options)
            return
        if kind.__doc__:
            yield inspect.cleandoc(kind.__doc__)
        if _stated_by([kind]):
            yield from _documented(rules, options)
            return


def in_brief(rules: type[Rules], options: Mapping[str, Any]) -> list[str]:
    """Paragraphs."""
    paragraphs = [_TRICKS, *_own_rules(rules, options)]
    if options["episode"] == "hand":
        is_one_team = Shape(rules, options).teams == 1
        aim = "Score as much as you can" if is_one_team else "Beat your opponents' score by as much as you can"
        paragraphs.append(f"This game is a single hand, so no match is played. {aim}.")
    return paragraphs
