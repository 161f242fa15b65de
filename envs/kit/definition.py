"""A game's wording, from its class alone: facts from its fields, and prompts and reasons from its docstrings."""

import functools
import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from trickgym.envs.core.cards import names as names_of
from trickgym.envs.core.definition import Definition, check_limits
from trickgym.envs.core.display import PLAY_A_CARD, CardNote, Display, Fact
from trickgym.envs.core.state import OVER, PLAYING
from trickgym.envs.jit.bits import positions
from trickgym.envs.jit.compile import Callback
from trickgym.envs.jit.record import Record, fields
from trickgym.envs.kit import hooks
from trickgym.envs.kit.comparing import compare_once
from trickgym.envs.kit.compiler import outside
from trickgym.envs.kit.compiling import Compiled, compiled, compiled_heuristic
from trickgym.envs.kit.explaining import in_words
from trickgym.envs.kit.fields import BOOLS, CARDS, Slot, around
from trickgym.envs.kit.rules import MOST_POINTS, SCORE_LIMIT, Rules, ranks_now
from trickgym.envs.kit.shape import Question, Shape, heuristic_of, options_of
from trickgym.envs.kit.sides import check_sides
from trickgym.envs.kit.trial import Trial
from trickgym.envs.support.errors import InputError, RulesError

_RECEIVED = CardNote("received", "new", "passed to you")
_LATEST: dict[tuple[type[Rules], str], "_Version"] = {}
_Options = tuple[tuple[str, Any], ...]


class _OnFirstUse(Callback):
    """A heuristic is longer than most rules, so a process that never asks it does not even read it."""

    def __init__(self, make: Callable[[], Callback]) -> None:
        self._make = make

    def __missing__(self, record: type[Record]) -> int:
        return self.setdefault(record, self._make()[record])


class _Version:
    """A class, with its helpers and their globals as they were at one time."""

    def __init__(self, rules: type[Rules], name: str) -> None:
        self._rules = rules
        self._name = name
        self._reached = outside.reach_of_class(rules)
        self._definitions: dict[_Options, KitDefinition] = {}
        self.definition = functools.lru_cache(maxsize=4096)(self._definition)

    def is_current(self) -> bool:
        return outside.is_unchanged(self._reached, outside.reach_of_class(self._rules))

    def _check_current(self) -> None:
        if not self.is_current():
            raise RulesError(f"{self._rules.__name__} has changed since this game was made; make a new tg.Game")

    def heuristic(self, made: Compiled, method: Any, start: Trial) -> Callback:
        self._check_current()
        heuristic = compiled_heuristic(made.shape, method)
        compare_once(made, start, self._reached, heuristic)
        return heuristic.callback

    def _definition(self, options: _Options) -> "KitDefinition":
        """Options that differ only in the values of fields share one definition, and so one compiled game."""
        values = {option.name: option.default for option in options_of(self._rules).values()} | dict(options)
        key = tuple(Shape(self._rules, values).constants.items())
        if key not in self._definitions:
            if self._definitions:
                self._check_current()
            made = compiled(self._rules, self._name, values)
            definition = KitDefinition(made, self._name, values, self)
            compare_once(made, Trial(definition, definition.blank(values)), self._reached)
            self._definitions[key] = definition
        return self._definitions[key]


def definition_for(rules: type[Rules], name: str, options: _Options = ()) -> "KitDefinition":
    """As the class is now."""
    if (rules, name) not in _LATEST or not _LATEST[rules, name].is_current():
        _LATEST[rules, name] = _Version(rules, name)
    return _LATEST[rules, name].definition(options)


def _in_words(slot: Slot, value: Any) -> list[str]:
    """A field's phrase, unless it is still as it started."""
    name = slot.field.name.replace("_", " ")
    if slot.domain is CARDS:
        return [f"{name} {' '.join(value)}"] if value else []
    if value is None or value == slot.start:
        return []
    return [name] if slot.domain is BOOLS else [f"{name} {value}"]


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if abs(number) == 1 else f"{number} {noun}s"


def _first_paragraph(text: str) -> str:
    return " ".join(text.split("\n\n")[0].split())


class KitDefinition(Definition):
    is_hand_tuned = False
    rates = ()
    score_limit = SCORE_LIMIT
    largest_margin = 2 * MOST_POINTS

    def __init__(self, made: Compiled, name: str, options: Mapping[str, Any], version: _Version) -> None:
        self._version = version
        self._made = made
        self._have_sides: set[_Options] = set()  # the options under which seats have been seen to score apart
        self.name = name
        self.rules = rules = made.shape.rules
        self.shape = shape = made.shape
        self.state = made.state
        self.heuristic: Callback | None = None
        if (method := heuristic_of(rules)) is not None:
            self.heuristic = _OnFirstUse(lambda: version.heuristic(made, method, Trial(self, self.blank(options))))
        self.deck = tuple(map(str, shape.deck))
        self.suits = tuple(map(str, shape.suits))
        self.options = tuple(options_of(rules).values())
        self.observation = made.observation
        self.features = made.features
        self.turns_up = made.upcard != hooks.NO_UPCARD
        self.upcard_is_the_dealers = made.upcard == hooks.THE_DEALERS
        self.teams = shape.teams
        if Rules.give in made.used:
            self.secret_move = "passed {}", "passes {}"
        spare = len(shape.deck) - shape.seats * min(shape.sizes)
        taken = spare if Rules.take_kitty in made.used else int(Rules.take_upcard in made.used)
        received = shape.most_calls if Rules.give in made.used else 0
        self.most_choices = max(min(max(shape.sizes) + taken + received, len(shape.deck) - 1), len(shape.calls))
        check_limits(self, fields(self.blank(options)))

    def for_options(self, options: Mapping[str, Any]) -> Definition:
        own = tuple((option.name, options[option.name]) for option in self.options if option.name in options)
        definition = self._version.definition(own)
        if own not in definition._have_sides:
            check_sides(definition._made, Trial(definition, definition.blank(options)))
            definition._have_sides.add(own)
        return definition

    def configure(self, t: Any, options: Mapping[str, Any]) -> None:
        t.seats = self.shape.seats
        for slot in self.shape.own:
            if slot.field.role == "option":
                slot.write(t, 0, options[slot.field.outer_name], self.shape.no_cards)

    def layout(self, t: Any) -> str:
        sizes = f"{len(self.shape.actions)} actions and {self.observation.size(self.shape.seats)} entries to observe"
        digest = hashlib.sha256(repr((self.deck, self.calls(t), self.orders())).encode()).hexdigest()[:8]
        return f"{self.shape.seats} players, {sizes} (cards, calls and fields {digest})"

    def orders(self) -> dict[str, str]:
        """A network knows a field's value, a question or a suit only by its place among these."""
        values = {f"values of {slot.field.outer_name}": repr(tuple(slot.domain)) for slot in self.shape.own}
        return values | {"questions": repr(self.shape.phases), "suits": repr(self.suits)}

    def calls(self, t: Any) -> Sequence[str]:
        return tuple(map(str, self.shape.calls))

    def idle_action(self, t: Any) -> int:
        return self.shape.first_choice if self.shape.calls else 0

    def hand_sizes(self, t: Any) -> range:
        return range(min(self.shape.sizes), max(self.shape.sizes) + 1)

    def sizes_dealt(self, t: Any) -> Sequence[int]:
        return self.shape.sizes

    def most_moves(self, t: Any) -> int:
        return self.shape.most_moves

    def most_hands(self, t: Any) -> int:
        return int(self.rules.most_hands)

    def cards_held(self, t: Any, seat: int) -> int:
        gives = [move for move in range(min(t.moves, len(t.goes_to))) if t.goes_to[move] >= 0]
        received = sum(bool(t.goes_to[move] == seat and t.arrived[move]) for move in gives)
        return super().cards_held(t, seat) + received - sum(bool(t.actors[move] == seat) for move in gives)

    def check_scores(self, t: Any, scores: Sequence[int]) -> None:
        if self.teams and any(score != scores[seat % self.teams] for seat, score in enumerate(scores)):
            raise InputError(f"partners share a score, so seats that are {self.teams} apart must agree: {scores}")

    def sort_key(self, t: Any, card: int) -> tuple[int, ...]:
        ranks = ranks_now(around(self.shape, t))
        name = self.shape.held.decode(card)
        return not ranks.trumps >> card & 1, ranks.suit[name], -ranks.place[name]

    def _fields(self, role: str, by_seat: bool) -> list[Slot]:
        own = (slot for slot in self.shape.own if slot.field.name not in ("trump", "sitting_out"))
        return [slot for slot in own if (slot.field.role, slot.by_seat) == (role, by_seat)]

    def _value(self, slot: Slot, t: Any, seat: int = 0) -> Any:
        return slot.read(t, seat, self.shape.no_cards)

    def facts(self, t: Any) -> list[Fact]:
        facts = [Fact(f"hand size {t.hand_size}")] if len(set(self.shape.sizes)) > 1 else []
        if self.turns_up:
            facts.append(Fact(f"upcard {self.deck[t.upcard]}"))
        if trump := around(self.shape, t).trump:
            facts.append(Fact(f"trump {trump}", "trump"))
        if t.face_up:
            facts.append(Fact(f"kitty {' '.join(names_of(t.face_up, self.deck))}"))
        slots = [slot for slot in self._fields("public", False) if slot.names != "seat"]
        return facts + [Fact(phrase) for slot in slots for phrase in _in_words(slot, self._value(slot, t))]

    def roles(self, t: Any, seat: int) -> list[str]:
        rules = around(self.shape, t)
        named = [slot for slot in self._fields("public", False) if slot.names == "seat"]
        roles = [slot.field.name.replace("_", " ") for slot in named if self._value(slot, t) == seat]
        for slot in self._fields("public", True):
            roles += _in_words(slot, self._value(slot, t, seat))
        if self.shape.holds("sitting_out") and rules.sitting_out[seat]:
            roles.append("sits out")
        if shown := names_of(t.shown[seat] & ~t.gone, self.shape.actions):
            roles.append(f"showed {' '.join(shown)}")
        if points := rules.points_in(rules.taken[seat]):
            roles.append(_counted(points, "point"))
        return roles

    def marks(self, t: Any, seat: int) -> list[str]:
        return [
            phrase for slot in self._fields("private", True) for phrase in _in_words(slot, self._value(slot, t, seat))
        ]

    def also_known(self, t: Any, seat: int) -> list[str]:
        roles = [f"{other}: {role}" for other in range(self.shape.seats) for role in self.roles(t, other)]
        return [*roles, *self.marks(t, seat), *(f"received {card}" for card in self.received(t, seat))]

    def received(self, t: Any, seat: int) -> list[str]:
        return names_of(t.received[seat], self.deck)

    def match_length(self, t: Any) -> int | None:
        return len(self.shape.sizes) if self.rules.match_over is Rules.match_over else None

    def card_order(self, t: Any) -> list[str]:
        ranks = ranks_now(around(self.shape, t))
        lines = [f"Each player was dealt {t.hand_size} cards. The deck, with each suit from high to low:"]
        for suit, mask in ranks.cards.items():
            if cards := sorted(positions(mask & self.shape.all_cards), key=lambda card: self.sort_key(t, card)):
                lines.append(
                    f"- {suit}{' (trump)' if mask & ranks.trumps else ''}: {' '.join(self.deck[c] for c in cards)}"
                )
        return lines

    def _question(self, t: Any) -> Question | None:
        return next((q for q in self.shape.questions if q.name == self.shape.phases[t.phase]), None)

    def display(self, t: Any, legal: Sequence[str]) -> Display:
        question = self._question(t)
        prompt = PLAY_A_CARD
        if question:
            asked = _first_paragraph(in_words(self.rules, f"on_{question.name}"))
            prompt = asked or f"{question.name.replace('_', ' ').capitalize()}:"
        received = [card for cards in t.received for card in names_of(cards, self.deck)] if t.tricks == 0 else []
        lies_there = self.turns_up and not self.upcard_is_the_dealers and bool(t.phase > PLAYING)
        return Display(
            prompt,
            trump=(trump := around(self.shape, t).trump) and str(trump),
            upcard_on_table=lies_there and t.upcard not in positions(t.taken_up),
            card_notes=dict.fromkeys(received, _RECEIVED),
        )

    def account(self, t: Any, names: Sequence[str]) -> list[str]:
        sides = self.teams or self.shape.seats
        lines = []
        for side in range(sides):
            seats = range(side, self.shape.seats, sides)
            roles = {seat: ", ".join(self.roles(t, seat)) for seat in seats}
            who = " and ".join(f"{names[seat]} ({roles[seat]})" if roles[seat] else names[seat] for seat in seats)
            tricks = _counted(sum(int(t.won[seat]) for seat in seats), "trick")
            lines.append(f"{who} took {tricks}, and scored {t.points[side]}.")
        return lines

    def forbids(self, t: Any, action: str) -> str | None:
        question = self._question(t)
        number = self.shape.actions.index(action)
        if question and question.wants_card == (number < len(self.deck)):
            method = f"may_{question.name}"
        elif t.phase == PLAYING and number in positions(t.hands[t.seat] & t.led or t.hands[t.seat]):
            method = "playable"
        else:
            return None
        rule = _first_paragraph(in_words(self.rules, method)).removesuffix(".")
        return f"{action} is not allowed now. {rule}" if rule and t.phase != OVER else f"{action} is not allowed now"

    def rule_sheet(self) -> str:
        return super().rule_sheet() if self.rules.__module__.startswith("trickgym.envs.") else ""
