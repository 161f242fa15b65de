"""From a class of rules to a record and its kernels."""

import functools
import hashlib
import inspect
import types
from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple

import numpy as np

from trickgym.envs.core import hints, layout
from trickgym.envs.core import rules as generics
from trickgym.envs.core.layout import Layout
from trickgym.envs.core.state import MOST_CHOICES, TRICK_DIGITS, Actions, State
from trickgym.envs.jit import bits, lanes, memory
from trickgym.envs.jit.bits import as_word
from trickgym.envs.jit.compile import Callback, implements_later, kernel
from trickgym.envs.jit.record import MARK
from trickgym.envs.kit import dealing, features, flow, hooks, kept, observation, sampling  # noqa: F401 - they implement generics
from trickgym.envs.kit.compiler import code, outside
from trickgym.envs.kit.compiler.seated import Seated
from trickgym.envs.kit.compiler.translator import Translator
from trickgym.envs.kit.compiler.values import Number
from trickgym.envs.kit.editions import edition_of
from trickgym.envs.kit.exchanges import KitState
from trickgym.envs.kit.fields import CARDS, Slot
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.shape import Shape, options_of
from trickgym.envs.support.errors import RulesError

# Each generic, and the function of `flow` that becomes its case. Every game has the first lot from the kit.
_RULES: dict[Any, Any] = {
    generics.begin: flow.begin,
    generics.legal: flow.legal,
    generics.apply: flow.apply,
    generics.match_status: flow.match_status,
    generics.suit_of: flow.suit_of,
    generics.suit_cards: flow.suit_cards,
    generics.stronger: flow.stronger,
}
_THE_REST: dict[Any, Any] = {
    generics.first_action: flow.first_action,
    hints.trumps: flow.trumps,
    hints.card_points: flow.card_points,
    hooks.hand_size: flow.hand_size,
    hooks.keep_fields: flow.keep_fields,
    hooks.hide_fields: flow.hide_fields,
    hooks.playable: flow.playable,
    hooks.place_in_suit: flow.place_in_suit,
}
_NAMES = {  # that the source may use
    **{name: getattr(bits, name) for name in ("count", "either", "first", "index")},
    **{name: getattr(layout, name) for name in ("Slot", "put", "put_each")},
    **{"require": memory.require, "lanes": lanes.lanes, "places": lanes.places},
}
_RECORDS: dict[str, type[KitState]] = {}  # by edition, so that a class which is defined again is not loaded again


class Heuristic(NamedTuple):
    """A game's. It is no part of the record's edition, so an edit to a rule of thumb compiles nothing else again."""

    source: str
    names: dict[str, Any]  # that it uses
    callback: Callback
    edition: str


class Compiled(NamedTuple):
    shape: Shape
    state: type[KitState]
    observation: Layout
    features: Layout
    upcard: int
    used: set[Any]  # the methods of `Rules` that the game calls
    sources: dict[Any, str]  # for each function of `flow`
    names: dict[str, Any]  # that those use


def source_of(translator: Translator, function: Any) -> str:
    shape = translator.shape
    ranges = {"choice": MOST_CHOICES, "card": MOST_CHOICES, "seat": shape.seats, "entry": len(shape.sizes)}
    ranges["suit"] = len(shape.suits)
    names = function.__code__.co_varnames[1 : function.__code__.co_argcount]
    parameters = {name: Number(name, 0, ranges[name] - 1) if name in ranges else Number(name) for name in names}
    with translator.writing([]) as lines:
        translator.translate(function, parameters)
    return code.function(function.__name__, ["t", *names], lines)


def names_for(translator: Translator) -> dict[str, Any]:
    return _NAMES | translator.kernels | dict(translator.arrays.values()) | {"__name__": __name__}


def _kernel_of(source: str, translator: Translator) -> Any:
    names = names_for(translator)
    made: dict[str, Any] = {}
    try:
        exec(compile(source, f"<{translator.shape.rules.__name__}>", "exec"), names, made)
    except SyntaxError:  # Python's own limit
        raise RulesError(f"{translator.shape.rules.__name__} nests its loops and calls too deeply") from None
    return kernel(made.popitem()[1])


def compiled_heuristic(shape: Shape, method: Any) -> Heuristic:
    translator = Seated(shape)
    with translator.writing([]) as lines:
        translator.translate(method, {}, translator.choice_of)
    source = code.function("heuristic", ["t", "legal", "lowest"], lines)
    edition = hashlib.sha256(repr((source, *translator.arrays)).encode()).hexdigest()
    choose = _kernel_of(source, translator)

    def heuristic(t: KitState, actions: Actions, noise: int, settings: int) -> int:
        return choose(t, actions, generics.first_action(t))  # type: ignore[no-any-return]

    return Heuristic(source, names_for(translator), Callback(heuristic, edition), edition)


def compile_onto(
    rules: type[Rules],
    record: type[State],
    more: Mapping[Any, Any],
    options: Mapping[str, Any] = types.MappingProxyType({}),
    questions: int | None = None,
    **stored: str,
) -> None:
    """Give a record that is tuned by hand its rules, which are trusted. They are read only if they must be compiled.

    `more` maps further generics to methods of the rules. `options` fix those that the record has no field for, and give
    the most seats. It puts only so many of the `questions`. `stored` are its names for fields that it calls otherwise.
    """

    @functools.cache
    def translator() -> Translator:
        values = {option.name: option.default for option in options_of(rules).values()} | dict(options)
        shape = Shape(rules, values, record.dtype.names, stored)
        shape.questions = shape.questions[:questions]
        return Translator(shape, checks=False)

    for declaration, function in (_RULES | dict(more)).items():
        implements_later(declaration, record, lambda f=function: _kernel_of(source_of(translator(), f), translator()))  # type: ignore[misc]


def _annotation(slot: Slot) -> Any:
    domain = slot.domain
    kind: Any = np.int64 if domain is CARDS else np.int8 if -128 < domain.low <= domain.high < 128 else np.int32
    return Annotated[list[int], kind, "seats"] if slot.by_seat and not slot.is_mask_of_seats else Annotated[int, kind]


def _record_for(shape: Shape, name: str, edition: str) -> type[KitState]:
    """Kernels are chosen by a record's layout, so a field is named for the edition."""
    slots = (slot for name, slot in shape.slots.items() if shape.holds(name) and slot.field.role != "core")
    annotations = {slot.stored: _annotation(slot) for slot in slots} | {MARK + edition: Annotated[int, np.int8]}
    lengths = {
        "seats": shape.seats,
        "moves": shape.most_moves,
        "calls": max(shape.most_calls, 1),
        "digits": max(max(shape.sizes).bit_length(), TRICK_DIGITS),
    }
    label = f"{name}_{hashlib.sha256(repr(shape.constants).encode()).hexdigest()[:6]}"
    members = {"__annotations__": annotations, "edition": edition}
    return types.new_class(label, (KitState,), lengths, lambda names: names.update(members))


def _about(shape: Shape, used: set[Any]) -> hooks.About:
    name = shape.rules.__name__
    if Rules.turn_up in used and Rules.show_last_card in used:
        raise RulesError(f"{name} uses both turn_up and show_last_card, and a deal has only one upcard")
    if Rules.turn_up in used and len(shape.deck) == shape.seats * max(shape.sizes):
        raise RulesError(f"{name} deals every card, and leaves none to turn up; use show_last_card")
    most = max(map(abs, shape.card_points.values()), default=0)
    rankings = [shape.ranking.at(*case) for case in shape.ranking.cases]
    return hooks.About(
        cards=len(shape.deck),
        actions=len(shape.actions),
        teams=shape.teams,
        zero_sum=bool(shape.rules.zero_sum),
        schedule=len(shape.sizes),
        upcard=hooks.ON_THE_TABLE * (Rules.turn_up in used) + hooks.THE_DEALERS * (Rules.show_last_card in used),
        tokens=as_word(shape.no_cards.bits_of(shape.rules.tokens)),
        rich=as_word(
            shape.no_cards.bits_of(card for card, points in shape.card_points.items() if 2 * abs(points) > most)
        ),
        is_in_order=all(
            ranks.place[card] == (ranks.followers[card] & (1 << number) - 1).bit_count()
            for ranks in rankings
            for number, card in enumerate(shape.deck)
        ),
    )


def _giving(value: Any) -> Callable[[], Any]:
    return lambda: kernel(lambda t: value)


def _check_pure(rules: type[Rules]) -> None:
    """These are run as Python, once, and their results are kept."""
    for name in ("seats", "deck", "calls", "teams", "hand_size", "hand_sizes", "card_points", "suit_of", "rank_of"):
        reached = outside.reach([inspect.getattr_static(rules, name)], rules)
        if fault := outside.fault_among(thing for thing in reached if thing is not breakpoint):
            raise RulesError(f"{rules.__name__}.{name}: {fault}")


def compiled(rules: type[Rules], name: str, options: Mapping[str, Any]) -> Compiled:
    """All of a game from its class. Machine code is made later, as each loop is first needed."""
    _check_pure(rules)
    trial = Translator(Shape(rules, options), checks=True)
    for function in (flow.begin, flow.apply):
        source_of(trial, function)
    shape = Shape(rules, options)
    for field in sorted({"trump", "sitting_out"} & shape.slots.keys() - trial.assigned):
        shape.constants[field] = shape.slots[field].start
    translator = Translator(shape, checks=True)
    sources = {declaration: source_of(translator, function) for declaration, function in (_RULES | _THE_REST).items()}
    used = translator.used
    about = _about(shape, used)
    seen = observation.declare(shape, used)
    sources[hooks.put_fields] = seen.source
    sources[generics.kept_level] = kept.source_of_levels(shape)
    encoded, slots = features.declare(shape, seen.layout, used, features.suit_kinds(shape, translator.looked_up))
    constants = {hooks.about: about, hooks.seen: seen.seen, hints.slots: slots, generics.kept_fields: len(shape.kept)}
    fields = [(slot.stored, str(_annotation(slot))) for slot in shape.slots.values()]
    parts = name, *sources.values(), *constants.values(), *translator.arrays, fields, shape.seats, shape.most_moves
    edition = edition_of(shape, about.upcard, *parts)
    if edition not in _RECORDS:
        record = _record_for(shape, name, edition)
        for declaration, source in sources.items():
            implements_later(declaration, record, lambda made=_kernel_of(source, translator): made)  # type: ignore[misc]  # noqa: B008
        for declaration, value in constants.items():
            implements_later(declaration, record, _giving(value))
        _RECORDS[edition] = record
    flows = {function: sources[declaration] for declaration, function in _RULES.items() | _THE_REST.items()}
    return Compiled(shape, _RECORDS[edition], seen.layout, encoded, about.upcard, used, flows, names_for(translator))
