"""The games whose deals, observations and features are written by hand, since `-v0` fixed those before the kit's.

They run on the record that the kit derives, as any game does. Tests show that their rules make no mistakes, so those
are compiled without checks, and the translation is kept on disk.
"""

import functools
import hashlib
import inspect
import pickle
import sys
from collections.abc import Mapping
from typing import Any, ClassVar

from trickgym.envs.core import episode, hints, numbering, rules
from trickgym.envs.core.chance import after_drawing, word
from trickgym.envs.core.layout import Layout
from trickgym.envs.core.numbering import SUIT_BITS, Order, deck_of, elsewhere, voids_seen_from
from trickgym.envs.core.state import HIDDEN, NO_CARD, NOBODY, OVER, PUT_AWAY, Cards, State
from trickgym.envs.jit.bits import count, extract, first, last, low_bits
from trickgym.envs.jit.cache import cached
from trickgym.envs.jit.compile import generic, implements, kernel
from trickgym.envs.jit.piles import left_in, pile_of
from trickgym.envs.jit.record import Array, Snapshot, fields, upgraded
from trickgym.envs.kit.compiling import FLOW, Compiled, compiled
from trickgym.envs.kit.definition import Definition
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.shape import Cut, Shape, options_of
from trickgym.envs.kit.translating import Translation, translated

_LONGEST_SIDE_SUIT = 13


class TunedState(State):
    """A game's subclass names the kernels that are written for it. The kit adds the fields of its class."""


@generic
def first_suit(t: TunedState) -> int:
    """In the features' order: trump or, until that is made, the likeliest to be."""
    raise NotImplementedError


@kernel
def deal_cards(t: TunedState, key: int, deck: Cards, size: int) -> None:
    """Up to ten cards each, of up to 52."""
    pile = pile_of(deck)
    cards = count(deck)
    seats = len(t.hands)
    for seat in range(seats):
        pile = after_drawing(word(key, seat), pile, cards - seat * size, size)
        t.hands[seat] = deck ^ left_in(pile)
        deck = left_in(pile)
    t.upcard = NO_CARD
    if rules.about(t).upcard:
        t.upcard = first(deck ^ left_in(after_drawing(word(key, seats), pile, cards - seats * size, 1)))


@implements(episode.shuffle, TunedState)
def _shuffle(t: TunedState, key: int) -> None:
    deal_cards(t, key, low_bits(rules.about(t).cards), rules.hand_size(t, 0))


@implements(hints.trumps, TunedState)
def _trumps(t: TunedState) -> Cards:
    return rules.suit_cards(t, first_suit(t))


@implements(hints.ranked, TunedState)
def _ranked(t: TunedState, cards: Cards, trump: int, suit: int) -> int:
    return extract(cards, rules.suit_cards(t, suit) & ~rules.tokens(t))


@kernel
def _standing(t: TunedState, seat: int, trump: int, suit: int) -> int:
    """Orders the side suits. It holds all that the features say of one, so two that tie look exactly alike."""
    own = hints.ranked(t, t.hands[seat], trump, suit)
    others = hints.ranked(t, elsewhere(t, seat), trump, suit)
    key = count(hints.ranked(t, deck_of(t), trump, suit)) << 1 | (suit == t.led_suit)
    key = key << 4 | count(own)
    key = key << _LONGEST_SIDE_SUIT | extract(own, own | others) << _LONGEST_SIDE_SUIT - count(own | others)
    key = key << _LONGEST_SIDE_SUIT | others
    key = key << _LONGEST_SIDE_SUIT | own
    key = key << 4 | last(hints.ranked(t, hints.named_card(t), trump, suit)) + 1
    key = key << 8 | voids_seen_from(t, seat, suit)
    return key << 2 | suit


@implements(numbering.order_for, TunedState)
def _order_for(t: TunedState, seat: int) -> Order:
    """For trump and three side suits of up to 13 cards, which differ only in length."""
    trump = first_suit(t)
    a = _standing(t, seat, trump, trump ^ 1)
    b = _standing(t, seat, trump, trump ^ 2)
    c = _standing(t, seat, trump, trump ^ 3)
    top = max(a, b, c)
    bottom = min(a, b, c)
    middle = a ^ b ^ c ^ top ^ bottom
    suits = trump | (top & 3) << SUIT_BITS | (middle & 3) << 2 * SUIT_BITS | (bottom & 3) << 3 * SUIT_BITS
    return Order(suits, hints.slots(t).ends)


def _as_it_is_now(kind: type[Rules]) -> str:
    """Tells a class that a program has patched from the one in our file."""
    members = (*vars(kind).values(), *vars(sys.modules[kind.__module__]).values())
    codes = (getattr(member, "__code__", member) for member in members)
    parts = [(code.co_filename, code.co_code) if inspect.iscode(code) else code for code in codes]
    return hashlib.sha256(repr([part for part in parts if isinstance(part, int | str | tuple)]).encode()).hexdigest()


class TunedDefinition(Definition):
    """One layout of such a game."""

    has_checks = False
    game: ClassVar[tuple[str, type[Rules]]]
    record: ClassVar[type[TunedState]]
    layouts: ClassVar[tuple[Layout, Layout]]  # of its observation and its features
    for_agents: ClassVar[Mapping[Any, Any]] = {}  # further generics, and the functions of the rules that become those
    renamed: ClassVar[Mapping[str, str]] = {}  # fields, since 0.3.0

    @classmethod
    def under(cls, options: Mapping[str, Any]) -> Definition:
        return cls.shaped()

    @classmethod
    def cut_for(cls, options: Mapping[str, Any]) -> Cut:
        return Cut()

    @classmethod
    def _shape(cls, options: Mapping[str, Any]) -> Shape:
        values = {option.name: option.default for option in options_of(cls.game[1]).values()} | dict(options)
        return Shape(cls.game[1], values, cls.cut_for(values))

    @classmethod
    @functools.cache
    def _compiled(cls, **options: Any) -> Compiled:
        name, kind = cls.game
        shape = cls._shape(options)
        cases = FLOW | dict(cls.for_agents)
        label = "_".join(map(str, (cls.record.__name__, *options.values())))

        def translate() -> bytes:
            return pickle.dumps(translated(shape, cases.values(), checks=False))

        translation: Translation = pickle.loads(cached(translated, label, None, translate, edition=_as_it_is_now(kind)))
        shape.fix(translation.fixed)
        made = compiled(shape, name, translation, cases, cls.record)
        return made._replace(observation=cls.layouts[0], features=cls.layouts[1])

    @classmethod
    @functools.lru_cache(maxsize=1024)
    def shaped(cls, compiled_apart: tuple[str, ...] = (), **options: Any) -> Definition:
        """Under the options that decide its shape. Its record must hold those that are not compiled apart."""
        made = cls._compiled(**{name: options[name] for name in compiled_apart})
        shape = made.shape
        if len(options) > len(compiled_apart):
            shape = cls._shape(options)
            shape.fix(made.translation.fixed)
        return cls(cls.game[0], shape, made, cls.under)

    def orders(self) -> dict[str, str]:
        return {}

    def all_known(self, t: Any, seat: int) -> list[str]:
        return self.wording(t).headline()

    def upgraded(self, stored: Array, blank: Array) -> Array:
        records = upgraded(stored, blank, self.renamed)
        for row in range(0 if "goes_to" in (stored.dtype.names or ()) else len(records)):
            self.complete(fields(records, row))
        return records

    def complete(self, t: Any) -> None:
        """Work out the fields that a record of 0.3.0 or before lacks. The first call of each game is to pass."""
        old = Snapshot(t)
        history = old.history[: old.moves]
        calls = old.moves - old.gone.bit_count()
        if not 0 <= calls <= len(t.goes_to):  # the row was never written
            return
        t.goes_to[:] = NOBODY
        t.goes_to[:calls] = [PUT_AWAY if HIDDEN <= move < len(self.deck) else NOBODY for move in history[:calls]]
        t.shown_at = len(old.history)
        t.number = old.hands_played - (old.phase == OVER and old.hands_played > 0)
        if old.taker != NOBODY and old.moves:
            t.taken_at = 1 + next(at for at, move in enumerate(history) if move != len(self.deck))
            t.taken_count = 1 if self.turns_up else len(self.deck) - old.seats * old.hand_size
