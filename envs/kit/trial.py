"""A game's rules run as Python, on checked values."""

import copy
import random
import types
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from trickgym.envs.core.cards import names
from trickgym.envs.core.state import NO_CARD, OVER, RUNNING
from trickgym.envs.jit.bits import first, mask_of, one_hot, positions
from trickgym.envs.jit.record import Array
from trickgym.envs.kit import flow
from trickgym.envs.kit.fields import around
from trickgym.envs.kit.shape import Shape

if TYPE_CHECKING:
    from trickgym.envs.kit.definition import Definition

Deal = dict[str, Any]


class CardNumbers:
    """Gives the cards of one deal their numbers. Of two twins, the first to be named is the first copy."""

    def __init__(self, shape: Shape) -> None:
        self._masks = shape.masks
        self._taken = 0

    def take(self, name: Any) -> int:
        """A card that has no copy left gets a number that has been given already."""
        number = first(self._masks[name] & ~self._taken or self._masks[name])
        self._taken |= 1 << number
        return number


class Trial:
    """One match, a hand at a time."""

    def __init__(self, definition: "Definition", blank: Array) -> None:
        self.definition = definition
        self.shape = shape = definition.shape
        self.t: Any = types.SimpleNamespace(**{name: blank[name][0].tolist() for name in blank.dtype.names or ()})
        self.t.announced = []
        self.rules = around(shape, self.t)
        self.deal: Deal = {}
        self._hands: list[int] = []  # as they were dealt
        self.history: list[str] = []
        self.status = RUNNING

    def copy(self) -> "Trial":
        twin = copy.copy(self)
        twin.t = types.SimpleNamespace(**{name: v[:] if type(v) is list else v for name, v in vars(self.t).items()})
        twin.rules = around(self.shape, twin.t)
        return twin

    def random_deal(self, chance: random.Random, size: int = 0) -> Deal:
        shape = self.shape
        size = size or shape.sizes[self.t.hands_played % len(shape.sizes)]
        cards = chance.sample(self.definition.cards, len(shape.cards))
        dealer = (self.t.dealer + 1) % shape.seats if self.t.hands_played else chance.randrange(shape.seats)
        deal: Deal = {"dealer": dealer, "hands": [cards[size * seat :][:size] for seat in range(shape.seats)]}
        if self.definition.upcards(size):
            deal["upcard"] = deal["hands"][dealer][0] if self.definition.upcard_is_the_dealers else cards[-1]
        if shape.draws:
            deal["stock"] = cards[size * shape.seats : len(cards) - self.definition.turns_up]
        return deal

    def lay_out(self, deal: Mapping[str, Any]) -> None:
        numbering = CardNumbers(self.shape)
        self.deal = dict(deal)
        self.history = []
        self.t.announced = []
        self.t.dealer = deal["dealer"]
        self.t.hands = [mask_of(map(numbering.take, hand)) for hand in deal["hands"]]
        self.t.upcard = numbering.take(deal["upcard"]) if "upcard" in deal else NO_CARD
        self.t.pile = [*map(numbering.take, deal.get("stock", ())), self.t.upcard][: self.shape.stock_size]
        self._hands = self.t.hands[:]

    def begin(self, deal: Mapping[str, Any]) -> None:
        self.lay_out(deal)
        flow.keep_fields(self.rules)
        flow.begin(self.rules)

    @property
    def is_over(self) -> bool:
        return bool(self.t.phase == OVER)

    def legal_actions(self) -> list[str]:
        return names(flow.legal(self.rules) << flow.first_action(self.rules), [*map(str, self.shape.names)])

    def heuristic(self) -> str:
        lowest = flow.first_action(self.rules)
        return str(self.shape.names[lowest + flow.heuristic(self.copy().rules, flow.legal(self.rules), lowest)])

    def play(self, action: str) -> None:
        self.history = [*self.history, action]
        flow.apply(self.rules, self.shape.names.index(action) - flow.first_action(self.rules))

    def add_points(self) -> None:
        self.t.scores = [score + points for score, points in zip(self.t.scores, self.t.points, strict=True)]
        self.t.hands_played += 1

    def settle(self) -> None:
        self.add_points()
        self.status = flow.match_status(self.rules)

    def cards_seen_by(self, seat: int) -> int:
        t = self.t
        cards: int = t.hands[seat] | t.gone | t.face_up | one_hot(t.upcard) | (t.buried if seat == t.taker else 0)
        for known in (*t.given[seat : seat + 1], *t.shown):
            cards |= known
        return cards

    def renamed(self, swaps: Mapping[int, int]) -> tuple[Deal, list[str]]:
        """The deal and the moves so far, with some cards in the places of others."""

        def named(numbers: Iterable[int]) -> list[str]:
            return [str(self.shape.names[swaps.get(number, number)]) for number in numbers]

        deal = self.deal | {"hands": [named(positions(hand)) for hand in self._hands]}
        if "stock" in deal:
            deal["stock"] = named(self.t.pile[: len(deal["stock"])])
        return deal, named(self.t.history[: self.t.moves])

    def declared(self) -> tuple[Any, ...]:
        """What the rules have chosen to tell everyone about the hidden cards."""
        return self.t.announced, [names(cards, self.shape.names) for cards in (*self.t.shown, self.t.face_up)]

    def known_to(self, seat: int) -> dict[str, Any]:
        """All that a seat is shown, but for cards and moves, under the names that the rules use."""
        known = {
            "who is to act": self.t.seat,
            "which question is asked": self.rules.phase,
            "who takes up cards": self.t.taker,
            "who is given cards": self.t.gave_to,
            "who draws": self.t.drawn_by,
            "the size of the stock": self.t.stock,
            "who plays for whom": self.t.played_by,
            "who has looked at their cards": [bool(cards) for cards in self.t.face_down],
            "the suit to follow": self.t.led_suit,
            "which cards would take the trick": names(self.t.beats, self.shape.names),
            "its legal moves": self.legal_actions() if seat == self.t.seat else None,
        }
        for slot in self.shape.own:
            value = getattr(self.rules, slot.field.name)
            value = value[seat] if slot.field.role == "private" else value
            known[f"self.{slot.field.name}"] = repr(value)
        return known
