"""Sheepshead: its rules in words."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from trickgym.envs.core.definition import Definition, Rate
from trickgym.envs.core.display import PLAY_A_CARD, Display, Fact, Kitty
from trickgym.envs.core.state import NO_CARD, NOBODY, OVER, PLAYING, State
from trickgym.envs.games.sheepshead import account, calling, state
from trickgym.envs.games.sheepshead.features import FEATURES, WIDE_FEATURES
from trickgym.envs.games.sheepshead.observation import LAYOUT, WIDE_LAYOUT
from trickgym.envs.games.sheepshead.rules import ALL_PASS, PARTNER_RULES, Sheepshead
from trickgym.envs.games.sheepshead.state import SheepsheadState
from trickgym.envs.kit.shape import options_of

_RULES_OF_CALLING = {
    "call_up": "a picker who had JD may call the next jack up that it did not have, and no other card",
    "called_ace": "call an ace that you lack, of a suit that you hold if there is one; with all three aces, a ten",
}
_PROMPTS = {
    state.PICKING: "Pick up the blind, or pass.",
    state.BURYING: "Bury two cards, one at a time.",
    state.DECLARING: "Will you play alone, or together with whoever holds JD?",
    calling.CALLING: "Call a card: whoever holds it is your partner.",
    calling.LAYING: "Lay a card face down, to stand for the called suit.",
    calling.CRACKING: "Crack to double the stake, or pass.",
    calling.RECRACKING: "You were cracked. Crack to double the stake again, or pass.",
}


def _prompt(t: Any, legal: Sequence[str]) -> str:
    if t.phase == calling.CRACKING and len(legal) == 1:
        return "You are the partner, so you may only pass. Nobody else is told why."
    if t.phase == calling.CALLING and "together" in legal:
        if any(call.startswith("call_") for call in legal):
            return "You had JD yourself. Call the next jack up to get a partner, or keep JD and play without one."
        return "Whoever holds JD is your partner. You are asked so that nobody can tell whether you could call up."
    return _PROMPTS.get(t.phase, PLAY_A_CARD)


def _call_notes(t: Any, legal: Sequence[str]) -> dict[str, str]:
    if t.phase != calling.CALLING:
        return {}
    if t.partner_rule == calling.CALL_UP:
        return {"together": "JD stays the partner's card"}
    suits = {call: state.SUIT_OF[state.CARDS.index(call[-2:])] for call in legal if call.startswith("call_")}
    note = "under: you have none of that suit, and lay a card face down for it"
    return {call: note for call, suit in suits.items() if not t.hands[t.seat] & state.SUIT_CARDS[suit]}


def _under_card(t: Any) -> int:
    """It is the move after the pick and the call. It is NO_CARD until it is laid, and in any other seat's view."""
    is_laid = t.is_under and t.phase != calling.LAYING
    return int(t.history[t.passes + 2]) if is_laid else NO_CARD


class SheepsheadDefinition(Definition):
    name = "sheepshead"
    deck = state.CARDS
    suits = state.SUITS
    observation = LAYOUT
    features = FEATURES
    turns_up = False
    score_limit = 80_000
    largest_margin = 24
    has_secret_sides = True
    kitty = Kitty("blind", call="pick", taker="picker", having_taken="picked")
    carried_over = ("doublers",)
    notable_roles = ("partner", "secret partner")
    restated_by = MappingProxyType({"pick": "picker", "crack": "cracked", "cracked": "cracked "})
    options = tuple(options_of(Sheepshead).values())
    rates = (
        Rate("pick_rate", state.PICKED_FREELY, state.HANDS),
        Rate("picker_win_rate", state.PICKER_WON, state.PICKED),
        Rate("leaster_rate", state.LEASTERS, state.HANDS),
    )

    rules = Sheepshead
    state: type[State] = SheepsheadState

    def configure(self, t: Any, options: Mapping[str, Any]) -> None:
        t.seats = state.SEATS
        t.match_hands = options["hands"]
        t.all_pass = ALL_PASS.index(options["all_pass"])
        for name in ("double_on_bump", "picker_safe_at", "go_alone"):
            t[name] = options[name]

    def for_options(self, options: Mapping[str, Any]) -> Definition:
        return _WIDE if options.get("partner", "jack") != "jack" or options.get("crack") else self

    def layout(self, t: Any) -> str:
        return "the jack of diamonds as partner and no cracking"

    def layouts(self) -> list[dict[str, Any]]:
        return [{}, {"partner": "called_ace"}]

    def partners_card(self, t: Any) -> int:
        return state.PARTNER_CARD

    def calls(self, t: Any) -> Sequence[str]:
        return state.CALLS

    def hand_sizes(self, t: Any) -> range:
        return range(state.HAND_SIZE, state.HAND_SIZE + 1)

    def most_moves(self, t: Any) -> int:
        after_pick = 3  # two cards buried, and whether the picker goes alone
        return state.SEATS + after_pick + state.SEATS * state.HAND_SIZE

    def most_hands(self, t: Any) -> int:
        return int(t.match_hands)

    def sort_key(self, t: Any, card: int) -> tuple[int, ...]:
        return -int(state.SUIT_OF[card]), -card

    def facts(self, t: Any) -> list[Fact]:
        facts = []
        if t.passes == state.SEATS and t.all_pass == state.LEASTER:
            facts.append(Fact("leaster", "notable"))
        if t.doublers:
            facts.append(Fact(f"doublers {t.doublers}"))
        return facts

    def display(self, t: Any, legal: Sequence[str]) -> Display:
        return Display(_prompt(t, legal), trump_sign="Q, J, ♦\ufe0e", call_notes=_call_notes(t, legal))

    def cracks(self, t: Any) -> int:
        return 0

    def shown_facts(self, t: Any) -> list[Fact]:
        facts = [fact for fact in self.facts(t) if fact.text.startswith("called")]
        if t.passes == state.SEATS and t.all_pass == state.LEASTER:
            facts.append(Fact("leaster: take a trick, and the fewest points", "notable"))
        is_doubled = bool(
            t.doublers > 0 and t.phase != OVER
        )  # a finished hand has spent its own, and its account says so
        causes = ["a doubler"] * is_doubled + ["a crack", "a crack back"][: self.cracks(t)]
        if causes and t.phase != OVER:
            facts.append(Fact(f"stake x{1 << len(causes)}, for {' and '.join(causes)}", "notable"))
        if later := t.doublers - is_doubled:
            facts.append(Fact(f"doublers to come: {later}"))
        return facts

    def match_length(self, t: Any) -> int:
        return int(t.match_hands)

    def roles(self, t: Any, seat: int) -> list[str]:
        picker = seat == t.taker
        card = self.partners_card(t)
        showed = card != NO_CARD and t.played[seat] >> card & 1
        facts = {
            "picker": picker,
            "alone": picker and (t.alone or showed),
            "partner": showed and t.taker >= 0 and not picker and not t.alone,
            f"{t.card_points[seat]} points": t.won[seat],
        }
        return [role for role, holds in facts.items() if holds]

    def marks(self, t: Any, seat: int) -> list[str]:
        card = self.partners_card(t)
        if card == NO_CARD or t.taker in (NOBODY, seat) or t.alone:
            return []
        is_settled = t.phase in (PLAYING, calling.CRACKING, calling.RECRACKING)
        return ["secret partner"] if is_settled and t.hands[seat] >> card & 1 else []

    def account(self, t: Any, names: Sequence[str]) -> list[str]:
        return account.unpicked(t, names) if t.taker == NOBODY else self._account_of_pick(t, names)

    def _account_of_pick(self, t: Any, names: Sequence[str]) -> list[str]:
        return account.picked(t, names, state.PARTNER_CARD)

    def forbids(self, t: Any, action: str) -> str | None:
        return "the dealer must pick" if t.phase == state.PICKING and action == "pass" else None


class _WideDefinition(SheepsheadDefinition):
    state = calling.WideSheepsheadState
    observation = WIDE_LAYOUT
    features = WIDE_FEATURES
    largest_margin = 96

    def configure(self, t: Any, options: Mapping[str, Any]) -> None:
        super().configure(t, options)
        t.partner_rule = PARTNER_RULES.index(options["partner"])
        t.crack = options["crack"]

    def layout(self, t: Any) -> str:
        return "called partners or cracking"

    def partners_card(self, t: Any) -> int:
        return int(t.called)

    def calls(self, t: Any) -> Sequence[str]:
        return calling.CALLS

    def most_moves(self, t: Any) -> int:
        return super().most_moves(t) + 2  # an under card and a second crack; each seat may pick or crack, not both

    def sort_key(self, t: Any, card: int) -> tuple[int, ...]:
        return (-int(state.SUIT_OF[t.called]), 1) if card == calling.UNDER else super().sort_key(t, card)

    def facts(self, t: Any) -> list[Fact]:
        facts = super().facts(t)
        if t.called not in (NO_CARD, state.PARTNER_CARD):
            call = f"called {self.deck[t.called]}"
            facts.append(Fact(f"{call} under" if t.is_under else call, "notable"))
        if t.cracked:
            facts.append(Fact(f"stake x{1 << self.cracks(t)}", "notable"))
        return facts

    def display(self, t: Any, legal: Sequence[str]) -> Display:
        under = _under_card(t)
        return super().display(t, legal)._replace(token_face=None if under == NO_CARD else self.deck[under])

    def roles(self, t: Any, seat: int) -> list[str]:
        roles = super().roles(t, seat)
        return [*roles, "cracked"] if t.cracked >> seat & 1 else roles

    def marks(self, t: Any, seat: int) -> list[str]:
        marks = super().marks(t, seat)
        crack = "cracked back" if seat == t.taker else "cracked the picker"
        return [*marks, crack] if t.cracked >> seat & 1 else marks

    def cracks(self, t: Any) -> int:
        return int(t.cracked).bit_count()

    def _account_of_pick(self, t: Any, names: Sequence[str]) -> list[str]:
        under = 1 << _under_card(t) if t.is_under else 0
        return account.picked(t, names, int(t.called), under, int(t.under_winner), self.cracks(t))

    def forbids(self, t: Any, action: str) -> str | None:
        number = (*self.deck, *calling.CALLS).index(action)
        hand = int(t.hands[t.seat])
        if t.phase == calling.CALLING and action.startswith("call_"):
            return _RULES_OF_CALLING[PARTNER_RULES[t.partner_rule]]
        if t.phase == calling.CRACKING and action == "crack":
            return "the partner may not crack"
        if t.phase == state.BURYING and hand >> number & 1:
            return f"{action} is the hold card, and cannot be buried"
        if t.phase == PLAYING and (hand & t.led or hand) >> number & 1:
            suit = self.suits[state.SUIT_OF[t.called]]
            if t.trick and self.suits[t.led_suit] != suit:
                return f"{action} must be kept until {suit} are led"
            due = self.deck[t.called] if t.seat != t.taker else "A" + suit[0].upper()
            return f"{due} must be played the first time that {suit} are led"
        return super().forbids(t, action)


_WIDE = _WideDefinition()
