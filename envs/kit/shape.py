"""A class of rules under some options, read and checked: its seats, cards, questions and fields."""

import functools
import inspect
import re
import types
import typing
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from trickgym.envs.core import options as kinds
from trickgym.envs.core.options import COMMON, Option
from trickgym.envs.core.state import MOST_CARDS_DEALT, MOST_CARDS_IN_A_DECK, MOST_CHOICES, MOST_MOVES, State
from trickgym.envs.jit.record import MARK
from trickgym.envs.kit.cards import Card, Cards, Suit, printed_suits
from trickgym.envs.kit.fields import BOOLS, CARDS, UNSET, BySeat, Domain, Field, Seat, Slot, around
from trickgym.envs.kit.origin import hint_of
from trickgym.envs.kit.ranking import Probe, Ranking, Unread
from trickgym.envs.kit.rules import MOST_HANDS, Rules
from trickgym.envs.support.errors import InputError, RulesError, show, whole_number

MOST_SEATS = 7
MOST_QUESTIONS = 30
MOST_NUMBER = 1_000_000  # in a field or an option
GAME_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_CALL = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*(_\w+[A-Z])?", re.ASCII)
_STATED = (
    *("seats", "deck", "calls", "teams", "name", "card_points", "zero_sum", "most_calls", "most_hands", "suits"),
    *("tokens", "hand_size", "trump", "heuristic", "wording"),
)
_UNUSED = (  # by the kit, so a game may take these names
    *("outstanding", "shown_out_of", "stronger_than", "taken_up", "shown_by", "turn", "play_on", "make_dummy", "look"),
    *("stock", "draw", "turn_up_top", "swap_upcard", "close_stock"),
)
_HOOKS = (
    *("check_options", "hand_sizes", "suit_of", "rank_of", "begin", "playable", "on_play", "on_trick", "score"),
    *("plays_for", "after_hand", "match_over", "explain", "before_card", "beaten_by", "suit_to_follow"),
)
_EVERY_RECORDS = {*(State.dtype.names or ()), "announced"}


class Question(NamedTuple):
    name: str
    wants_card: bool


def _members(rules: type) -> dict[str, Any]:
    """In the order in which they were first defined."""
    return {name: member for kind in reversed(rules.__mro__) for name, member in vars(kind).items()}


def _option(field: Field) -> Option:
    name, default, values = field.outer_name, field.start, field.values
    if field.check:
        return Option(name, field.check(default), field.check, values or (), takes_list=True)
    if isinstance(default, bool):
        return kinds.flag(name, default)
    if isinstance(default, int) and values is None:
        values = range(min(default, 1) if default >= 0 else -MOST_NUMBER, MOST_NUMBER + 1)
    if values is None or default not in values:
        raise RulesError(f"option {name} needs its values, with {show(default)} among them: option(default, '', [...])")
    if isinstance(values, range) and values.step == 1:
        return kinds.number(name, default, values.start, values.stop - 1)
    return kinds.choice(name, tuple(values))._replace(default=default)


def options_of(rules: type[Rules]) -> dict[str, Option]:
    """By the names of their attributes."""
    declared = {name: member for name, member in _members(rules).items() if isinstance(member, Field)}
    options = {name: _option(f)._replace(meaning=f.meaning) for name, f in declared.items() if f.role == "option"}
    for name in {option.name for option in options.values()} & {option.name for option in COMMON}:
        raise RulesError(f"every game has the option {name}, so {rules.__name__} needs another name for its own")
    return options


def name_of(rules: type[Rules]) -> str:
    """The one that it states, or else its own in lower case."""
    name = vars(rules).get("name") or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", rules.__name__).lower().strip("_")
    return str(name)


def _not_inherited(rules: type[Rules], name: str) -> Any:
    """Its own, or that of a mixin which it adds. One that was written for another game's rules does not count."""
    owner = next(kind for kind in rules.__mro__ if name in vars(kind))
    is_inherited = any(issubclass(base, Rules) and issubclass(base, owner) for base in rules.__mro__[1:])
    return None if is_inherited else vars(owner)[name]


def heuristic_of(rules: type[Rules]) -> Any:
    heuristic = _not_inherited(rules, "heuristic")
    if heuristic is not None and not inspect.isfunction(heuristic):
        raise RulesError(f"{rules.__name__}.heuristic must be a plain method that gives a move, or None")
    return heuristic


def wording_of(rules: type[Rules]) -> Any:
    return _not_inherited(rules, "wording")


def _stored_name(field: Field) -> str:
    """A game's field has its own name in the record, unless that could be another's."""
    if field.role == "core":
        return field.outer_name
    is_taken = field.name in _EVERY_RECORDS or field.name.startswith(("own_", "old_", MARK))
    return f"own_{field.name}" if is_taken else field.name


def _questions(rules: type[Rules]) -> list[Question]:
    members = _members(rules)
    questions = []
    for name, method in members.items():
        if name.startswith("on_") and name not in _HOOKS and inspect.isfunction(method):
            answer = inspect.getargs(inspect.unwrap(method).__code__).args[1:]  # a signature evaluates annotations
            if answer not in (["call"], ["card"]) or name == "on_over":
                raise RulesError(
                    f"{rules.__name__}.{name} answers a question, so it takes (self, call) or (self, card)"
                )
            questions.append(Question(name.removeprefix("on_"), answer == ["card"]))
    for name in members:
        if name.startswith("may_") and name.replace("may_", "on_", 1) not in members.keys() - _HOOKS:
            raise RulesError(f"{rules.__name__}.{name} limits the answers to a question that has no on_{name[4:]}")
    return questions


def check_ranges(game: str, limits: Mapping[str, tuple[int, int, int]]) -> None:
    """`limits` gives what the game has of each thing, then the fewest and the most that kernels allow."""
    for what, (number, fewest, most) in limits.items():
        if not fewest <= number <= most:
            raise InputError(f"{game} has {number} {what}, and trickgym takes {fewest} to {most}")


def _domain_of(values: Any) -> Domain:
    is_run = isinstance(values, range) and values.step == 1
    return Domain(values if is_run else tuple(values))


class Cut(NamedTuple):
    """How a game of ours was first laid out, where that is not as its class says."""

    numbered: Sequence[str] = ()  # the cards that have action numbers, if those are more than its deck
    calls: int | None = None  # so many have action numbers
    questions: int | None = None  # and so many can be put
    without: Collection[str] = ()  # the fields and options that those never change


class Shape:
    """Options that decide the seats, the deck, the calls or the sizes of hands are `constants`. The rest are fields."""

    def __init__(self, rules: type[Rules], options: Mapping[str, Any], cut: Cut = Cut()) -> None:  # noqa: B008
        self.rules = rules
        self.cut = cut
        self.no_cards = Cards(0, {})
        self.slots: dict[str, Slot] = {}
        self.constants: dict[str, Any] = {}
        self.draws = self.has_dummy = self.deals_face_down = False  # until `adopt`
        self.asks_in_play = rules.before_card is not Rules.before_card
        self.names_the_winner = rules.beaten_by is not Rules.beaten_by
        self.names_the_suit_led = rules.suit_to_follow is not Rules.suit_to_follow
        self._check_names()
        self._read_options(options)
        self._read_cards()
        self._read_questions()
        self._read_fields()
        given = {name: options[option.name] for name, option in options_of(rules).items()}
        self.constants |= {name: given.get(name, self.slots[name].start) for name in cut.without}

    def fix(self, fields: Iterable[str]) -> None:
        """Make constants of some fields that are never assigned."""
        self.constants |= {name: self.slots[name].start for name in fields}
        vars(self).pop("ranking", None)

    def adopt(self, used: Collection[object]) -> bool:
        """Given the methods of `Rules` that the game calls. Returns whether they change the course of its hands."""
        ways = Rules.draw in used, Rules.make_dummy in used, Rules.look in used
        if ways == (self.draws, self.has_dummy, self.deals_face_down):
            return False
        self.draws, self.has_dummy, self.deals_face_down = ways
        self._read_questions()
        self._read_fields()
        return True

    @property
    def has_turns(self) -> bool:
        """Whether the seat to act in the play can be another than the one whose card is due."""
        return self.asks_in_play or self.has_dummy

    @property
    def most_tricks(self) -> int:
        return len(self.cards) // self.seats if self.draws else max(self.sizes)

    @property
    def stock_size(self) -> int:
        return len(self.cards) - self.seats * max(self.sizes) if self.draws else 0

    def holds(self, name: str) -> bool:
        return name in self.slots and name not in self.constants

    @property
    def own(self) -> list[Slot]:
        """The fields that the game has declared, and those of ours that it may assign."""
        held = (slot for name, slot in self.slots.items() if self.holds(name) and name == slot.field.name)
        return [slot for slot in held if slot.field.role != "core"]

    @property
    def reset(self) -> list[str]:
        return [slot.field.name for slot in self.own if slot.field.role != "option" and not slot.field.kept]

    @property
    def private(self) -> list[str]:
        return [slot.field.name for slot in self.own if slot.field.role == "private"]

    @functools.cached_property
    def ranking(self) -> Ranking:
        return Ranking(self)

    @property
    def suits(self) -> tuple[Suit, ...]:
        return self.ranking.suits

    def read(self, record: Any, name: str) -> Any:
        slot = self.slots.get(name)
        if slot and slot.by_seat:
            record = record if self.holds(name) else types.SimpleNamespace(**{slot.stored: 0})
            return BySeat(slot, record, self.seats, self.no_cards)
        if name in self.constants:
            return self.constants[name]
        if slot is None:
            raise RulesError(f"seats, deck, calls, teams and hand sizes may read only options, and not self.{name}")
        return slot.read(record, 0, self.no_cards)

    def phase_of(self, question: str) -> int:
        if question not in self.phases[2:]:
            raise RulesError(f"there is no question {show(question)}: it needs a method on_{question}")
        return self.phases.index(question)

    def choices_of(self, calls: object) -> int:
        """The word of legal actions for some calls, or for one."""
        listed = [calls] if isinstance(calls, str) or not isinstance(calls, Iterable) else list(calls)
        for call in listed:
            if call not in self.calls:
                raise RulesError(f"{show(call)} is not among the game's calls")
        return sum({1 << self.first_choice + self.calls.index(call) for call in listed})

    def number_of(self, move: object) -> int:
        """Of the action that a heuristic gave."""
        if not isinstance(move, str) or move not in self.names:
            raise RulesError(f"the heuristic gives {show(move)}, which is not one of the game's cards or calls")
        return self.names.index(move)

    def _check_names(self) -> None:
        name = self.rules.__name__
        ours = {member for member in vars(Rules) if not member.startswith("_")} - {*_STATED, *_HOOKS, *_UNUSED}
        for member, value in _members(self.rules).items():
            if member in ours and value is not vars(Rules)[member]:
                raise RulesError(f"every game has self.{member}, so {name} needs another name for its own")
        if not GAME_NAME.fullmatch(name_of(self.rules)):
            raise RulesError(f'{name} needs a name of lower-case letters, digits and underscores, as name = "my_game"')
        for member in ("seats", "deck"):
            if not hasattr(self.rules, member):
                raise RulesError(f"{name} must state its {member}")
        if self.rules.score is Rules.score:
            raise RulesError(f"{name} must define score(self, seat)")
        if self.rules.hand_sizes is Rules.hand_sizes and vars(Rules)["hand_size"] is self.rules.hand_size:
            raise RulesError(f"{name} must state its hand_size, or define hand_sizes(self)")

    def _read_options(self, options: Mapping[str, Any]) -> None:
        values = {name: options[option.name] for name, option in options_of(self.rules).items()}
        for name, option in options_of(self.rules).items():
            field = getattr(self.rules, name)
            if field.check:
                self.constants[name] = values[name]
            else:
                domain = BOOLS if isinstance(option.default, bool) else _domain_of(option.values)
                self.slots[name] = Slot(field, _stored_name(field), domain)
        rules = around(self, Probe())
        while True:
            try:
                self._stated = rules.seats, rules.deck, rules.calls, rules.teams, rules.hand_sizes()
                break
            except Unread as unread:
                name = next(name for name, slot in self.slots.items() if slot.stored == unread.args[0])
                self.constants[name] = values[name]
        shaping = self.constants
        self.constants = values
        try:
            rules.check_options()
        except ValueError as error:
            raise InputError(str(error)) from None
        self.constants = shaping

    def _read_cards(self) -> None:
        name = self.rules.__name__
        seats, deck, calls, teams, sizes = self._stated
        self.seats = whole_number(f"{name}.seats", seats, 2, MOST_SEATS)
        self.teams = whole_number(f"{name}.teams", teams, 0, self.seats)
        if self.teams and self.seats % self.teams:
            raise RulesError(f"{name} cannot seat {self.seats} in {self.teams} teams of one size")
        self.sizes = [whole_number(f"{name}'s hand size", size, 1, MOST_CARDS_DEALT) for size in sizes]
        copies = Counter(map(Card, deck))
        if {*copies.values()} not in (set(), {1}, {2}):
            commonest, times = copies.most_common(1)[0]
            raise RulesError(
                f"{name} has {commonest} {times} times, and a deck has every card once or every card twice"
            )
        self.has_twins = 2 in copies.values()
        self.cards = tuple(copies.elements())  # in use
        self.printed = printed_suits(self.cards)
        self.deck = tuple(map(Card, self.cut.numbered)) or self.cards
        self.calls = tuple(calls)
        for call in self.calls:
            if isinstance(calls, str) or not (isinstance(call, str) and _CALL.fullmatch(call)):
                raise RulesError(
                    f'{name}.calls is a list of lower-case words, as "bid3" or "call_AS"; not {show(call)}'
                )
        self.names = (*self.deck, *self.calls)  # of the numbers in a history
        for call, times in Counter(self.calls).items():
            if times > 1:
                raise RulesError(f"{name} has {call} more than once, and repeated calls are not supported")
        limits = {
            "hands in its schedule": (len(self.sizes), 1, MOST_HANDS),
            "hands in its longest match": (self.rules.most_hands, 1, MOST_HANDS),
            "cards": (len(self.deck), self.seats * max(self.sizes, default=1), MOST_CARDS_IN_A_DECK),
            "calls": (len(self.calls), 0, MOST_CHOICES - 1),
        }
        check_ranges(name, limits)
        is_wide = len(self.names) > MOST_CHOICES
        if self.rules.tokens and (is_wide or not set(self.rules.tokens) <= set(self.calls)):
            raise RulesError(f"{name}.tokens must be among its calls, in a game of at most {MOST_CHOICES} actions")
        self.first_choice = 0 if is_wide else len(self.deck)  # the bit of the first call
        self.numbers = {Card(card): self.names.index(card) for card in (*self.deck, *self.rules.tokens)}
        self.masks = {card: (0b11 if self.has_twins else 1) << number for card, number in self.numbers.items()}
        self.held = Domain(tuple(map(Card, self.names[: max(self.masks.values()).bit_length()])))
        self.no_cards = Cards(0, self.masks)
        self.all_cards = self.no_cards.bits_of(self.cards)
        worth = [(self.no_cards.bits_of(kind), points) for kind, points in self.rules.card_points.items()]
        self.card_points = {card: sum(p for cards, p in worth if cards >> n & 1) for n, card in enumerate(self.deck)}
        self.ranks = {rank: place for place, rank in enumerate(dict.fromkeys(card.rank for card in self.numbers))}

    def _read_questions(self) -> None:
        self.questions = _questions(self.rules)[: self.cut.questions]
        self.phases = ("over", "play", *([question.name for question in self.questions] or ["begin"]))
        first = len(self.deck) - self.first_choice
        self.first_actions = {question.name: first for question in self.questions if not question.wants_card}
        if self.first_actions and not self.calls:
            raise RulesError(f"{self.rules.__name__}.on_{next(iter(self.first_actions))} takes a call: list the calls")
        self.most_calls = self.rules.most_calls if self.questions else 0
        self.most_moves = self.most_calls + self.seats * self.most_tricks
        limits = {
            "questions": (len(self.questions), 0, MOST_QUESTIONS),
            "moves in its longest hand": (self.most_moves, self.seats * self.most_tricks, MOST_MOVES),
        }
        check_ranges(self.rules.__name__, limits)

    def _read_fields(self) -> None:
        self.kept: dict[str, str] = {}  # each such field, and the slot of its value at the deal
        for name, field in _members(self.rules).items():
            if isinstance(field, Field) and field.role != "option":
                try:
                    self.slots[name] = slot = self._slot(field)
                except InputError as error:
                    raise RulesError(f"{self.rules.__name__}.{name}: {error}") from None
                if field.kept:
                    self.kept[name] = f"{name} before"
                    self.slots[f"{name} before"] = slot._replace(stored=f"old_{name}")

    def _slot(self, field: Field) -> Slot:
        hint = hint_of(self.rules, field.name)
        by_seat = typing.get_origin(hint) is BySeat
        hint = typing.get_args(hint)[0] if by_seat else hint
        parts = typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, types.UnionType) else (hint,)
        optional = types.NoneType in parts or field.start is None
        hint = parts[0]
        names: Any = "seat" if hint == Seat else "card or suit" if hint in (Card, Cards, Suit) else ""
        if field.role == "private" and not by_seat:
            raise RulesError("a private field has an entry for each seat, so annotate it as tg.BySeat[...]")
        if hint is bool and not optional:
            domain = BOOLS
        elif hint is Cards and self.has_twins and field.role != "core":
            raise RulesError("with twins, a field cannot hold a set of cards, which would tell the copies apart")
        elif hint is Cards:
            domain = CARDS
        elif names:
            values = range(self.seats) if hint == Seat else self.deck if hint is Card else self.printed
            domain = Domain(values, optional=field.name not in ("seat", "dealer"))
        elif field is vars(Rules)["phase"]:
            domain = Domain(self.phases)
        elif field is vars(Rules)["hand_size"]:
            domain = Domain(range(1, max(self.sizes) + 1))
        elif field.role == "core" and field.name in ("tricks_played", "tricks"):
            domain = Domain(range(self.most_tricks + 1))
        elif hint in (int, str) and field.values and all(isinstance(value, hint) for value in field.values[:99]):
            domain = _domain_of(field.values)._replace(optional=optional)
        else:
            raise RulesError(
                "annotate a field as bool, tg.Seat, tg.Suit, tg.Card or tg.Cards; or as int or str, and give its "
                "values, as in `bid: int = tg.public(range(14))`; or as tg.BySeat[...] of one of those"
            )
        if field.role != "core" and max(-domain.low, domain.high) > MOST_NUMBER:
            raise RulesError(f"its values must be within ±{MOST_NUMBER:,}")
        start = field.start
        if start is UNSET:
            start = None if domain.optional or domain is CARDS else domain.values[0]
            start = 0 if isinstance(domain.values, range) and not domain.optional and 0 in domain.values else start
        elif domain is not CARDS:
            domain.encode(start)
        return Slot(field, _stored_name(field), domain, by_seat, start, names)
