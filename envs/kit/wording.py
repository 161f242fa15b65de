"""A position in words, for pictures, prompts, reviews and the browser table, which know no game."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from trickgym.envs.core.cards import is_call
from trickgym.envs.core.cards import names as names_of
from trickgym.envs.core.state import HIDDEN
from trickgym.envs.core.tricks import is_dummy, turn_of
from trickgym.envs.jit.bits import one_hot
from trickgym.envs.kit.explaining import in_words
from trickgym.envs.kit.fields import BOOLS, CARDS, Slot, record_of, shape_of
from trickgym.envs.kit.naming import noting_limits, parts_of
from trickgym.envs.kit.rules import Rules, ranks_now
from trickgym.envs.kit.shape import Question, Shape


def _phrases(slot: Slot, value: Any) -> list[str]:
    """A field's, unless it is still as it started."""
    name = slot.field.name.replace("_", " ")
    if slot.domain is CARDS:
        return [f"{name} {' '.join(value)}"] if value else []
    if value is None or value == slot.start:
        return []
    return [name] if slot.domain is BOOLS else [f"{name} {value}"]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if abs(number) == 1 else f"{number} {noun}s"


def _listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _first_paragraph(text: str) -> str:
    return " ".join(text.split("\n\n")[0].split())


class Wording:
    """Words that follow from a class alone. A game may name a subclass as its `wording`, and override any of them.

    `self.game` is the class of rules at one position. Unless a method says otherwise, that may be a seat's view.
    """

    kitty: ClassVar[str] = "kitty"  # the game's word for it
    trump_sign: ClassVar[str | None] = None  # where trump is more than a suit
    notable: ClassVar[tuple[str, ...]] = ()  # how the facts and roles to point out begin
    penalties: ClassVar[bool] = False  # whether players count points against a seat, so that the lowest total wins
    sweep: ClassVar[str] = "take every card point"  # the game's words for that

    def __init__(self, game: Any) -> None:
        self.game = game
        self._t = record_of(game)
        self._shape: Shape = shape_of(game)

    def headline(self) -> list[str]:
        """What everyone knows about the hand, as short phrases."""
        game = self.game
        facts = [f"hand size {game.hand_size}"] if len(set(self._shape.sizes)) > 1 else []
        facts += [f"upcard {game.upcard}"] if game.upcard and self._t.drawn < max(len(self._t.pile), 1) else []
        facts += [f"trump {game.trump}"] if game.trump else []
        if self._shape.draws:
            facts += self._stock()
        elif self._t.face_up:
            facts.append(f"kitty {' '.join(self._named(self._t.face_up))}")
        slots = [slot for slot in self._fields("public", False) if slot.names != "seat"]
        return facts + [phrase for slot in slots for phrase in _phrases(slot, getattr(game, slot.field.name))]

    def facts(self) -> list[str]:
        """The same for a player, who may want more explaining."""
        has_no_pass = len(self._t.given) and not any(self._t.gave_to) and not self._question()
        return self.headline() + ["no cards are passed in this hand"] * bool(has_no_pass)

    def roles(self, seat: int) -> list[str]:
        """What everyone knows about a seat in this hand."""
        game, t = self.game, self._t
        named = [slot.field.name for slot in self._fields("public", False) if slot.names == "seat"]
        roles = [name.replace("_", " ") for name in named if getattr(game, name) == seat]
        roles += self._phrases_of("public", seat)
        roles += ["sits out"] if game.sitting_out[seat] else []
        shown = t.shown[seat] if t.shown else t.taken_up & one_hot(t.upcard) * (seat == t.taker)
        if is_dummy(t, seat):
            roles.append("dummy")
        elif shown & ~t.gone:
            roles.append(f"showed {' '.join(self._named(shown & ~t.gone))}")
        points = game.points_in(game.taken[seat]) if game.card_points else 0
        return [*roles, counted(points, "point")] if points else roles

    def shared(self, seat: int) -> list[str]:
        """The kept fields in which a seat's whole team is alike."""
        team = self.game.team_of(seat)
        kept = ((slot, getattr(self.game, slot.field.name)) for slot in self._fields("public", True) if slot.field.kept)
        alike = ((slot, of[seat]) for slot, of in kept if team[1:] and all(of[other] == of[seat] for other in team))
        return [phrase for slot, value in alike for phrase in _phrases(slot, value)]

    def tags(self, seat: int) -> list[str]:
        """Its `roles` for a player, without those that are `shared`."""
        shared = self.shared(seat)
        return [role for role in self.roles(seat) if role not in shared]

    def marks(self, seat: int) -> list[str]:
        """What the owner of a view may be told about a seat, beyond its `roles`."""
        return self._phrases_of("private", seat)

    def prompt(self, legal: Sequence[str]) -> str:
        """What the seat to act is asked. `legal` is empty in any other seat's view."""
        if not (question := self._question()):
            return "Play a card from the dummy." if turn_of(self._t) != self._t.seat else "Play a card."
        asked = _first_paragraph(in_words(self._shape.rules, f"on_{question.name}"))
        return asked or f"{question.name.replace('_', ' ').capitalize()}:"

    def call_notes(self, legal: Sequence[str]) -> Mapping[str, str]:
        """What a legal call entails, where its name does not say."""
        return {}

    def card_notes(self) -> Mapping[str, tuple[str, str]]:
        """For a card that is not what its face says, a word to write on it and what that means."""
        game, ranks = self.game, ranks_now(self.game)
        notes: dict[str, tuple[str, str]] = {}
        if game.tricks_played == 0:
            taken = "the upcard" if game.upcard in game.taken_up else f"from the {self.kitty}"
            notes = dict.fromkeys(game.taken_up, ("new", taken))
            notes |= {card: ("new", "passed to you") for seat in range(game.seats) for card in self.received(seat)}
        for card in self._shape.cards:
            if card.suit is not None and (suit := self._shape.suits[ranks.suit[card]]) != card.suit:
                tag = "trump" if ranks.followers[card] & ranks.trumps else str(suit)
                notes[str(card)] = tag, f"it counts as {tag}"
        return notes

    def forbids(self, action: str) -> str | None:
        """The game's own rule against an illegal action, or None if a card does not follow suit."""
        game, question = self.game, self._question()
        is_card = action in self._shape.numbers and (not is_call(action) or action in game.tokens)
        if question and question.wants_card == is_card:
            method = f"may_{question.name}"
        elif game.phase == "play" and is_card:
            method = "playable"
        else:
            return None
        with noting_limits() as limits:
            legal = getattr(game, method, lambda: None)()
        reason = next((reason for moves, reason in limits if not self._allows(moves, action, is_card)), None)
        is_revoke = method == "playable" and action not in game.hand.prefer(game.suit_led)
        if is_revoke and (reason is None or not self._shape.no_cards.bits_of(legal) & ~self._t.led):
            return None
        reason = reason or _first_paragraph(in_words(self._shape.rules, method)).removesuffix(".")
        return (
            f"{action} is not allowed now. {reason[0].upper()}{reason[1:]}"
            if reason
            else f"{action} is not allowed now"
        )

    def account(self, names: Sequence[str]) -> list[str]:
        """How a finished hand was scored, in sentences. Every card can be seen, and `names` are the seats'."""
        scorers: dict[str, list[str]] = {}  # by what is said of them
        for side in range(self._shape.teams or self._shape.seats):
            team, points = self.game.team_of(side), self._t.points[side]
            if parts := self._in_parts(points):
                scorers.setdefault(f"scored {parts}", []).extend(names[seat] for seat in team)
            else:
                said = f"took {counted(self.game.team_tricks(side), 'trick')}, and scored {self.as_counted(points)}"
                scorers.setdefault(said, []).extend(self._with_roles(seat, names[seat]) for seat in team)
        whole = len(self.game.team_of(0))
        return [f"{_listing(who)}{' each' * (len(who) > whole)} {said}." for said, who in scorers.items()]

    def match_length(self) -> int | None:
        """In hands, if that is fixed."""
        return len(self._shape.sizes) if self._shape.rules.match_over is Rules.match_over else None

    def shows_upcard(self) -> bool:
        """Whether it is lying on the table."""
        game = self.game
        is_free = game.upcard and not any(
            one_hot(self._t.upcard) & cards for cards in (self._t.taken_up, *self._t.shown)
        )
        return bool(is_free and self._question() and not self._t.to_play)

    def bids(self) -> Sequence[str]:
        """While a number of tricks is being bid, the call for each number from 0."""
        return ()

    def cheers(self) -> Mapping[int, str]:
        """What seats say once the hand is over."""
        return {}

    def token_face(self) -> str | None:
        """The card that a token stands for, if the owner of the view knows."""
        return None

    def in_order(self, cards: Iterable[str]) -> list[str]:
        """As a player would hold them: trumps first, then the other suits, each from high to low."""
        ranks = ranks_now(self.game)

        def place(card: Any) -> tuple[int, ...]:
            return not ranks.followers[card] & ranks.trumps, ranks.suit[card], ranks.stronger[card].bit_count()

        return sorted(cards, key=place)

    # For the rest of the package.

    def as_counted(self, points: int) -> int:
        """A score, as the game's players say it."""
        return -int(points) if self.penalties else int(points)

    def revoke(self, name: str) -> str:
        """Why a card that does not follow suit is illegal. One that seems to follow gets the reason."""
        led = self._shape.suits[self._t.led_suit]
        seems_to = any(card == name and card.suit == led for card in self._shape.cards)
        note = self.card_notes().get(name)
        return f"{name} does not follow {led}{f', since {note[1]}' if seems_to and note else ''}"

    def received(self, seat: int) -> list[str]:
        return self._named(self._t.received[seat]) if self._t.received else []

    def stock_seen(self) -> list[str]:
        """The cards of the stock whose places in it are known, each after its number from the top."""
        return [f"{place}:{self._shape.names[card]}" for place, card in enumerate(self._t.pile, 1) if card != HIDDEN]

    def _allows(self, moves: Any, action: str, is_card: bool) -> bool:
        if is_card:
            return action in self._shape.no_cards.having(self._shape.no_cards.bits_of(moves))
        return action in ([moves] if isinstance(moves, str) else list(moves))

    def _in_parts(self, points: int) -> str:
        """Nothing, if the rules name none. Those that are zero are left out, unless all are."""
        parts = parts_of(points)
        named = [name for name in parts if name]
        shown = [name for name in (*named, "") if named and parts.get(name)] or named[:1]
        each = [f"{self.as_counted(parts[name])} for {name or 'the rest'}" for name in shown]
        return f"{self.as_counted(points)}: {', '.join(each[:-1])}, and {each[-1]}" if each[1:] else "".join(each)

    def _with_roles(self, seat: int, name: str) -> str:
        return f"{name} ({', '.join(roles)})" if (roles := self.tags(seat)) else name

    def _stock(self) -> list[str]:
        t = self._t
        if not t.stock:
            return ["stock closed"] if t.drawn < len(t.pile) else []
        top = self._named(t.face_up & one_hot(t.pile[t.drawn])) if t.stock > 1 or not self.game.upcard else []
        return [f"stock {t.stock}", *(f"top card {card}" for card in top)]

    def card_order(self) -> list[str]:
        ranks = ranks_now(self.game)
        lines = [f"Each player was dealt {self.game.hand_size} cards. The deck, with each suit from high to low:"]
        for suit, mask in ranks.cards.items():
            if cards := self.in_order(self._named(mask & self._shape.all_cards)):
                lines.append(f"- {suit}{' (trump)' if mask & ranks.trumps else ''}: {' '.join(cards)}")
        return lines

    def _named(self, cards: int) -> list[str]:
        return list(map(str, names_of(cards, self._shape.names)))

    def _question(self) -> Question | None:
        return next((question for question in self._shape.questions if question.name == self.game.phase), None)

    def _fields(self, role: str, by_seat: bool) -> list[Slot]:
        own = (slot for slot in self._shape.own if slot.field.name not in ("trump", "sitting_out"))
        return [slot for slot in own if (slot.field.role, slot.by_seat) == (role, by_seat)]

    def _phrases_of(self, role: str, seat: int) -> list[str]:
        slots = self._fields(role, True)
        return [phrase for slot in slots for phrase in _phrases(slot, getattr(self.game, slot.field.name)[seat])]
