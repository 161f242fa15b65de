"""Euchre: its rules in words."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from trickgym.envs.core.cards import SUIT_NAMES
from trickgym.envs.core.definition import Definition, Rate
from trickgym.envs.core.display import PLAY_A_CARD, CardNote, Display, Fact
from trickgym.envs.games.euchre import state
from trickgym.envs.games.euchre.features import FEATURES
from trickgym.envs.games.euchre.observation import LAYOUT
from trickgym.envs.games.euchre.rules import HIGHEST_TARGET, LONER_LEADS, TRICKS_TO_MAKE, Euchre
from trickgym.envs.games.euchre.state import EuchreState
from trickgym.envs.kit.shape import options_of
from trickgym.envs.support.errors import InputError

_PROMPTS = {
    state.ROUND_ONE: "Order up the upcard's suit as trump, or pass.",
    state.ROUND_TWO: "Name trump.",
    state.DISCARD: "Discard one card.",
    state.MAKER_ALONE: "Will you play alone, or together with your partner?",
    state.DEFENDER_ALONE: "Will you defend alone, or together with your partner?",
}
_LEFT_BOWER = CardNote("bower", "trump", "the left bower, which is trump")
_LONE_POINTS = 4


def _was_turned_down(t: Any) -> bool:
    return bool(t.passes >= state.SEATS)


def _was_forced_alone(t: Any) -> bool:
    return bool(t.forced_alone and not _was_turned_down(t) and t.maker == t.dealer ^ 2)


def _outcome(tricks: int, points: int) -> str:
    if tricks == state.HAND_SIZE:
        return "A march alone" if points == _LONE_POINTS else "A march"
    if tricks >= TRICKS_TO_MAKE:
        return "Made"
    return "Euchred by a lone defender" if points == _LONE_POINTS else "Euchred"


class EuchreDefinition(Definition):
    name = "euchre"
    deck = state.CARDS
    suits = SUIT_NAMES
    observation = LAYOUT
    features = FEATURES
    turns_up = True
    score_limit = HIGHEST_TARGET
    largest_margin = 4
    teams = Euchre.teams
    restated_by = MappingProxyType({"alone": "forced alone"})
    options = tuple(options_of(Euchre).values())
    rates = (
        Rate("call_rate", state.CALLED_FREELY, state.HANDS),
        Rate("alone_rate", state.WENT_ALONE, state.CALLED),
        Rate("euchred_rate", state.EUCHRED, state.CALLED),
    )

    rules = Euchre
    state = EuchreState

    def configure(self, t: Any, options: Mapping[str, Any]) -> None:
        t.seats = state.SEATS
        t.loner_lead = LONER_LEADS.index(options["loner_lead"])
        for name in ("forced_alone", "stick_the_dealer", "discard_upcard", "defend_alone", "target"):
            t[name] = options[name]

    def calls(self, t: Any) -> Sequence[str]:
        return Euchre.calls

    def hand_sizes(self, t: Any) -> range:
        return range(state.HAND_SIZE, state.HAND_SIZE + 1)

    def most_moves(self, t: Any) -> int:
        return Euchre.most_calls + state.SEATS * state.HAND_SIZE

    def most_hands(self, t: Any) -> int:
        return Euchre.most_hands

    def sort_key(self, t: Any, card: int) -> tuple[int, ...]:
        if t.trump < 0:
            return card % 4, -card
        suit = next(suit for suit in range(4) if state.SUIT_CARDS[t.trump, suit] >> card & 1)
        is_bower = suit == t.trump and self.deck[card][0] == "J"
        return suit != t.trump, suit, not is_bower, is_bower and card % 4 != t.trump, -card

    def facts(self, t: Any) -> list[Fact]:
        upcard = f"upcard {self.deck[t.upcard]}"
        facts = [Fact(f"{upcard} (turned down)" if _was_turned_down(t) else upcard)]
        if t.trump >= 0:
            facts.append(Fact(f"trump {SUIT_NAMES[t.trump]}", "trump"))
        return facts

    def display(self, t: Any, legal: Sequence[str]) -> Display:
        shown = Display(_PROMPTS.get(t.phase, PLAY_A_CARD), upcard_on_table=bool(t.phase == state.ROUND_ONE))
        if "order" in legal and t.forced_alone and t.seat == t.dealer ^ 2:
            shown = shown._replace(call_notes={"order": "you must then play alone"})
        if t.trump < 0:
            return shown
        return shown._replace(trump=SUIT_NAMES[t.trump], card_notes={state.left_bower(t.trump): _LEFT_BOWER})

    def roles(self, t: Any, seat: int) -> list[str]:
        facts = {
            "maker": seat == t.maker,
            "alone": t.alone >> seat & 1,
            "sits out": t.sitting_out >> seat & 1,
        }
        return [role for role, holds in facts.items() if holds]

    def marks(self, t: Any, seat: int) -> list[str]:
        return ["forced alone"] if seat == t.maker and _was_forced_alone(t) else []

    def account(self, t: Any, names: Sequence[str]) -> list[str]:
        if t.maker < 0:
            return ["Everyone passed twice, so nobody scores."]
        makers = [seat for seat in range(state.SEATS) if seat % 2 == t.maker % 2]
        tricks = int(sum(t.won[seat] for seat in makers))
        points = int(max(t.points))
        scorers = " and ".join(names[seat] for seat in range(state.SEATS) if t.points[seat])
        how = ""
        if _was_forced_alone(t):
            how = " by ordering up the dealer, which means going alone"
        elif t.alone >> t.maker & 1:
            how = " and went alone"
        return [
            f"{names[t.maker]} made {SUIT_NAMES[t.trump]} trump{how}. The makers needed 3 tricks, and took {tricks}.",
            f"{_outcome(tricks, points)}: {points} {'point' if points == 1 else 'points'} to {scorers}.",
        ]

    def forbids(self, t: Any, action: str) -> str | None:
        if t.phase == state.ROUND_TWO and action == "pass":
            return "the dealer is stuck and may not pass"
        if t.phase == state.ROUND_TWO and action in SUIT_NAMES:
            return f"{action} were turned down"
        if t.phase == state.DISCARD and action == self.deck[t.upcard]:
            return "the dealer must keep the upcard"
        return None

    def check_scores(self, t: Any, scores: Sequence[int]) -> None:
        if scores[:2] != scores[2:]:
            raise InputError(f"partners share a score, so seats 0 and 2, and 1 and 3, must agree: {scores}")
        if min(scores) < 0 or max(scores) >= t.target:
            raise InputError(f"scores must be from 0 to {t.target - 1}, below the target: {scores}")
