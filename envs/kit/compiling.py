"""From a class of rules to a record, with its kernels as cases of the generics in `core.rules`."""

import functools
import hashlib
import inspect
import types
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np

from trickgym.envs.core import hints
from trickgym.envs.core import rules as generics
from trickgym.envs.core.chance import any_of
from trickgym.envs.core.layout import Layout
from trickgym.envs.core.shares import MOST_LENGTHS
from trickgym.envs.core.state import MOST_SUITS, PLAYING, TRICK_DIGITS, Actions, State
from trickgym.envs.jit.bits import has
from trickgym.envs.jit.compile import Callback, implements_later, kernel
from trickgym.envs.jit.record import MARK
from trickgym.envs.jit.target import BUILDING
from trickgym.envs.kit import features, flow, kept, observation
from trickgym.envs.kit.compiler import code, outside
from trickgym.envs.kit.compiler.seated import Seated
from trickgym.envs.kit.editions import edition_of
from trickgym.envs.kit.fields import CARDS, Slot
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.shape import Shape
from trickgym.envs.kit.translating import Translation, checked, names_for
from trickgym.envs.support.errors import RulesError

# Each generic, and the function that becomes its case.
FLOW: dict[Any, Any] = {
    generics.begin: flow.begin,
    generics.legal: flow.legal,
    generics.apply: flow.apply,
    generics.match_status: flow.match_status,
    generics.suit_of: flow.suit_of,
    generics.suit_cards: flow.suit_cards,
    generics.stronger: flow.stronger,
    generics.first_action: flow.first_action,
    generics.hand_size: flow.hand_size,
    generics.keep_fields: flow.keep_fields,
    generics.hide_fields: flow.hide_fields,
    generics.playable: flow.playable,
    generics.place_in_suit: flow.place_in_suit,
    generics.plays_for: flow.plays_for,
    hints.trumps: flow.trumps,
    hints.card_points: flow.card_points,
}
_RECORDS: dict[str, type[State]] = {}  # by edition, so that a class which is defined again is not loaded again


class Heuristic(NamedTuple):
    """A game's. It is no part of the record's edition, so an edit to a rule of thumb compiles nothing else again."""

    source: str
    names: dict[str, Any]  # that it uses
    callback: Callback
    edition: str


class Compiled(NamedTuple):
    shape: Shape
    translation: Translation
    state: type[State]
    observation: Layout
    features: Layout


def _kernel_of(source: str, names: Callable[[], dict[str, Any]]) -> Any:
    made: dict[str, Any] = {}
    exec(compile(source, "<rules>", "exec"), names(), made)
    return kernel(made.popitem()[1])


def compiled_heuristic(shape: Shape, method: Any) -> Heuristic:
    translator = Seated(shape)
    with translator.writing([]) as lines:
        translator.translate(method, {}, translator.choice_of)
    source = checked(code.function("heuristic", ["t", "legal", "lowest"], lines), shape)
    edition = hashlib.sha256(repr((source, *translator.arrays)).encode()).hexdigest()
    choose = _kernel_of(source, lambda: names_for(translator))

    def heuristic(t: State, actions: Actions, noise: int, settings: int) -> int:
        """Search may offer it only some of the legal answers to a question."""
        legal = actions if t.phase == PLAYING else generics.legal(t)
        choice: int = choose(t, legal, generics.first_action(t))
        return choice if has(actions, choice) else any_of(noise, actions)

    return Heuristic(source, names_for(translator), Callback(heuristic, edition), edition)


def _annotation(slot: Slot) -> Any:
    domain = slot.domain
    kind: Any = np.int64 if domain is CARDS else np.int8 if -128 < domain.low <= domain.high < 128 else np.int32
    return Annotated[list[int], kind, "seats"] if slot.by_seat and not slot.is_mask_of_seats else Annotated[int, kind]


def _lengths(shape: Shape, translation: Translation, is_tuned: bool) -> dict[str, int]:
    """Those of `State`."""
    passes = Rules.give in translation.used
    return {
        "seats": shape.seats,
        "moves": shape.most_moves,
        "calls": max(shape.most_calls, 1),
        "digits": max(shape.most_tricks.bit_length(), TRICK_DIGITS),
        "passers": shape.seats * passes,
        "passes": shape.most_calls * passes,
        "showers": shape.seats * (Rules.show in translation.used or shape.draws),
        "takers": 0 if is_tuned else shape.seats,
        "facts": min(shape.seats * MOST_SUITS, MOST_LENGTHS) * translation.tells_lengths,
        "turns": int(shape.has_turns),
        "plays": shape.seats * shape.most_tricks * shape.asks_in_play,
        "dummies": shape.seats * shape.has_dummy,
        "unlooked": shape.seats * shape.deals_face_down,
        "stock": shape.stock_size,
        "drawers": shape.seats * shape.draws,
        "drawable": len(shape.deck) * shape.draws,
    }


def _giving(value: Any) -> Callable[[], Any]:
    return lambda: kernel(lambda t: value)


def check_pure(rules: type[Rules]) -> None:
    """These are run as Python, once, and their results are kept."""
    for name in ("seats", "deck", "calls", "teams", "hand_size", "hand_sizes", "card_points", "suit_of", "rank_of"):
        reached = outside.reach([inspect.getattr_static(rules, name)], rules)
        if fault := outside.fault_among(thing for thing in reached if thing is not breakpoint):
            raise RulesError(f"{rules.__name__}.{name}: {fault}")


def compiled(
    shape: Shape, name: str, translation: Translation, cases: dict[Any, Any], tuned: type[State] | None = None
) -> Compiled:
    """`cases` are as in `FLOW`. The kernels that a `tuned` record implements come before the kit's.

    Machine code is made later, as each loop is first needed. It is chosen by a record's layout, so a field is named for
    the edition.
    """
    seen = observation.declare(shape, translation.used)
    encoded, slots = features.declare(shape, seen.layout, translation.used, translation.suit_kinds)
    sources: dict[Any, str] = {
        declaration: translation.sources[function] for declaration, function in cases.items()
    } | {
        observation.put_fields: seen.source,
        generics.kept_level: kept.source_of_levels(shape),
        generics.kind_of: translation.kinds_source,
    }
    constants: dict[Any, Any] = {generics.about: translation.about, observation.seen: seen.seen, hints.slots: slots}
    held = (slot for name, slot in shape.slots.items() if shape.holds(name) and slot.field.role != "core")
    annotations = {slot.stored: _annotation(slot) for slot in held}
    lengths = _lengths(shape, translation, tuned is not None)
    parts = name, tuned, translation.digest(), seen.source, *constants.values(), annotations, lengths
    edition = edition_of(shape, translation.about.upcard, *parts, sources[generics.kept_level])
    with BUILDING:  # no other thread may compile for a record that is half made
        if edition not in _RECORDS:
            label = f"{name}_{hashlib.sha256(repr(shape.constants).encode()).hexdigest()[:6]}"
            members = {"__annotations__": annotations | {MARK + edition: Annotated[int, np.int8]}, "edition": edition}
            record = types.new_class(label, (State,), lengths, lambda names: names.update(members))
            for declaration, source in sources.items():
                implements_later(declaration, record, functools.partial(_kernel_of, source, translation.names))
            for declaration, value in constants.items():
                implements_later(declaration, record, _giving(value))
            _RECORDS[edition] = types.new_class(label, (tuned, record), lengths) if tuned else record
    return Compiled(shape, translation, _RECORDS[edition], seen.layout, encoded)
