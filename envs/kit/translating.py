"""From a class of rules to the source of its kernels, and what that shows about the game."""

import hashlib
import pkgutil
from collections.abc import Iterable
from typing import Any, NamedTuple

from trickgym.envs.core import layout
from trickgym.envs.core import rules as generics
from trickgym.envs.core.rules import About
from trickgym.envs.core.state import MOST_CHOICES
from trickgym.envs.jit import bits, lanes, memory
from trickgym.envs.jit.bits import as_word
from trickgym.envs.jit.record import Array
from trickgym.envs.kit import flow
from trickgym.envs.kit.compiler import code, plainness
from trickgym.envs.kit.compiler.translator import Translator
from trickgym.envs.kit.compiler.values import Number
from trickgym.envs.kit.features import suit_kinds
from trickgym.envs.kit.kinds import card_kinds, source_of_kinds
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.shape import Shape
from trickgym.envs.kit.together import check_together
from trickgym.envs.support.errors import RulesError

_NAMES = {  # that the source may use
    **{name: getattr(bits, name) for name in ("count", "either", "first", "index", "one_hot")},
    **{name: getattr(layout, name) for name in ("Slot", "put", "put_each")},
    **{"require": memory.require, "lanes": lanes.lanes, "places": lanes.places, "__name__": __name__},
}
# The most that each part of a plain game may give away.
_PLAIN: dict[Any, int] = {
    flow.begin: plainness.PUBLIC,
    flow.answer: plainness.PUBLIC,
    flow.play: plainness.PUBLIC,
    flow.give_turn: plainness.PUBLIC,
    flow.answers: plainness.PART,
    flow.playable: plainness.PREFERRED,
}


class Translation(NamedTuple):
    """It can be pickled."""

    sources: dict[Any, str]  # for each function that was translated
    kinds_source: str
    arrays: dict[str, Array]  # that those read
    kernels: dict[str, str]  # that they call, and where each is defined
    used: frozenset[Any]  # the methods of `Rules` that the game calls
    fixed: list[str]  # the fields of ours that it never assigns
    about: About
    suit_kinds: list[int]

    def names(self) -> dict[str, Any]:
        return _NAMES | self.arrays | {name: pkgutil.resolve_name(where) for name, where in self.kernels.items()}

    def digest(self) -> str:
        arrays = [array.tobytes() for array in self.arrays.values()]
        return hashlib.sha256(
            repr((*self.sources.values(), self.kinds_source, arrays, self.about)).encode()
        ).hexdigest()

    @property
    def tells_lengths(self) -> bool:
        return "exchanges_tell" in self.kernels


def checked(source: str, shape: Shape) -> str:
    try:
        compile(source, f"<{shape.rules.__name__}>", "exec")
    except SyntaxError:  # Python's own limit
        raise RulesError(f"{shape.rules.__name__} nests its loops and calls too deeply") from None
    return source


def source_of(translator: Translator, function: Any) -> str:
    shape = translator.shape
    ranges = {"choice": MOST_CHOICES, "card": MOST_CHOICES, "seat": shape.seats, "entry": len(shape.sizes)}
    ranges["suit"] = len(shape.suits)
    names = function.__code__.co_varnames[1 : function.__code__.co_argcount]
    parameters = {name: Number(name, 0, ranges[name] - 1) if name in ranges else Number(name) for name in names}
    with translator.writing([]) as lines:
        translator.translate(function, parameters)
    return checked(code.function(function.__name__, ["t", *names], lines), shape)


def names_for(translator: Translator) -> dict[str, Any]:
    return _NAMES | translator.kernels | dict(translator.arrays.values())


def _upcard(shape: Shape, used: set[Any]) -> int:
    name = shape.rules.__name__
    if Rules.turn_up in used and Rules.show_last_card in used:
        raise RulesError(f"{name} uses both turn_up and show_last_card, and a deal has only one upcard")
    if Rules.turn_up in used and len(shape.cards) == shape.seats * min(shape.sizes):
        raise RulesError(f"{name} deals every card, and leaves none to turn up; use show_last_card")
    return generics.ON_THE_TABLE * (Rules.turn_up in used) + generics.THE_DEALERS * (Rules.show_last_card in used)


def _about(shape: Shape, used: set[Any], in_play: str, is_plain: bool) -> About:
    most = max(map(abs, shape.card_points.values()), default=0)
    rich = (card for card, points in shape.card_points.items() if 2 * abs(points) > most)
    rankings = [shape.ranking.at(*case) for case in shape.ranking.cases]
    calls = shape.calls[: shape.cut.calls]
    return About(
        cards=len(shape.deck),
        twins=shape.has_twins,
        actions=len({*shape.deck}) + len(calls),
        teams=shape.teams,
        zero_sum=bool(shape.rules.zero_sum),
        schedule=len(shape.sizes),
        kept_fields=len(shape.kept),
        upcard=_upcard(shape, used),
        tokens=as_word(shape.no_cards.bits_of(token for token in shape.rules.tokens if token in calls)),
        rich=as_word(shape.no_cards.bits_of(rich)),
        is_in_order=all(
            ranks.place[card] == (ranks.followers[card] & (1 << shape.numbers[card]) - 1).bit_count()
            for ranks in rankings
            for card in shape.deck
        ),
        is_plain=is_plain,
        reads_taken="t.taken[" in in_play,
        reads_voids="tricks_shown_out(" in in_play,
    )


def translated(shape: Shape, functions: Iterable[Any], checks: bool) -> Translation:
    """A first pass finds which of our methods the game calls, and which fields of ours it leaves alone."""
    while True:
        trial = Translator(shape, checks=False)
        tried = {function: source_of(trial, function) for function in (*_PLAIN, flow.score)}
        if not shape.adopt(trial.used):
            break
    check_together(shape, trial.used)
    has_secrets = shape.private or shape.draws or shape.deals_face_down or shape.has_twins
    is_plain = not has_secrets and all(plainness.tells_nothing(tried[part], most) for part, most in _PLAIN.items())
    fixed = sorted({"trump", "sitting_out"} & shape.slots.keys() - trial.assigned)
    shape.fix(fixed)

    translator = Translator(shape, checks)
    sources = {function: source_of(translator, function) for function in functions}
    asides = (flow.give_turn, flow.answers, flow.answer) if shape.asks_in_play else ()
    in_play = "\n".join(tried[part] for part in (flow.playable, flow.play, flow.score, *asides))
    kinds = card_kinds(shape, translator.looked_up, translator.used, in_play)
    kinds_source = source_of_kinds(shape, translator.array(kinds))
    return Translation(
        sources,
        kinds_source,
        dict(translator.arrays.values()),
        {name: f"{each.function.__module__}:{each.function.__name__}" for name, each in translator.kernels.items()},
        frozenset(function for function in translator.used if vars(Rules).get(function.__name__) is function),
        fixed,
        _about(shape, translator.used, in_play, is_plain),
        suit_kinds(shape, translator.looked_up),
    )
