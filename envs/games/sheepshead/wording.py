"""A position of Sheepshead in words."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from trickgym.envs.kit.cards import Card, Cards
from trickgym.envs.kit.wording import Wording

_RULES_OF_CALLING = {
    "call_up": "a picker who had JD may call the next jack up that it did not have, and no other card",
    "called_ace": "call an ace that you lack, of a suit that you hold if there is one; with all three aces, a ten",
}


def _listed(game: Any, cards: Cards) -> str:
    return f"{' '.join(cards)} ({game.points_in(cards)} points)"


def _account_with_no_pick(game: Any, names: Sequence[str]) -> list[str]:
    if game.all_pass == "doubler":
        return ["Everyone passed, so nobody scores, and a later hand will score double."]
    taken = list(game.points_taken)
    taken[game.winner] += game.points_in(game.kitty)
    takes = (f"{points} points" if tricks else "no trick" for points, tricks in zip(taken, game.tricks, strict=True))
    winners = [name for name, points in zip(names, game.points, strict=True) if points > 0]
    return [
        "Everyone passed, so this was a leaster: of those who took a trick, the fewest card points wins.",
        f"The blind, {_listed(game, game.kitty)}, went with the last trick to {names[game.winner]}.",
        "; ".join(f"{name} took {take}" for name, take in zip(names, takes, strict=True)) + ".",
        f"{winners[0]} scored 4, and the others paid 1." if winners else "The fewest was shared, so nobody scores.",
    ]


def _reason(game: Any, tricks: int, points: int) -> tuple[int, str]:
    """The row of the score table."""
    rows = (
        (tricks == game.hand_size, 3, "took every trick"),
        (tricks == 0, 3, "took no trick"),
        (points >= game.points_for_double, 2, f"reached {game.points_for_double}"),
        (points >= game.points_to_win, 1, f"reached {game.points_to_win}"),
        (points >= game.picker_safe_at, 1, f"fell short of {game.points_to_win}"),
        (True, 2, f"fell short of {game.picker_safe_at}"),
    )
    return next((stake, reason) for fits, stake, reason in rows if fits)


def _account_of_a_pick(game: Any, names: Sequence[str]) -> list[str]:
    partner = game.pickers_partner()
    tricks, points = game.pickers_take(partner)
    stake, reason = _reason(game, tricks, points)
    won = game.points[game.taker] > 0
    paid = abs(game.points[game.taker]) // game.share(game.taker, partner)

    doublings = ["for losing"] if game.double_on_bump and not won else []
    doublings += ["for the crack", "for the second crack"][: sum(game.cracked)]
    if paid > stake << len(doublings):
        doublings.append("for a doubler")
    doubled = f", doubled {' and '.join(doublings)} to {paid}" if doublings else ""

    shares = "A lone picker counts it four times."
    if partner is not None:
        company = f"had {names[partner]}, who held {game.called}, as partner"
        shares = "The picker counts it twice, and the partner once."
    else:
        how = "having buried" if game.called in game.buried else "holding"
        company = "played alone" if game.alone else f"had no partner, {how} {game.called}"
    under = game.first_buried if game.is_under else None
    face_down = f"Blind: {' '.join(game.taken_up)}. Bury: {_listed(game, game.buried - under)}."
    if under:
        face_down += f" Under: {_listed(game, under)}, taken by {names[game.under_winner]}."
    return [
        f"{names[game.taker]} picked, and {company}.",
        face_down,
        f"Card points: the picker's side {points}, the others {game.points_in(game.gone | game.buried) - points}.",
        f"The picker's side {reason}, so it {'wins' if won else 'loses'} a stake of {stake}{doubled}. {shares}",
    ]


class SheepsheadWording(Wording):
    kitty = "blind"
    trump_sign = "Q, J, ♦\ufe0e"
    notable = ("partner", "secret partner", "leaster", "called", "stake")

    def _is_a_leaster(self) -> bool:
        return bool(self.game.passes == self.game.seats and self.game.all_pass == "leaster")

    def _call(self) -> list[str]:
        game = self.game
        return [] if game.called in (None, "JD") else [f"called {game.called}{' under' if game.is_under else ''}"]

    def headline(self) -> list[str]:
        game = self.game
        facts = ["leaster"] if self._is_a_leaster() else []
        facts += [f"doublers {game.doublers}"] if game.doublers else []
        return facts + self._call() + ([f"stake x{1 << sum(game.cracked)}"] if any(game.cracked) else [])

    def facts(self) -> list[str]:
        game = self.game
        facts = self._call() + ["leaster: take a trick, and the fewest points"] * self._is_a_leaster()
        is_doubled = game.doublers > 0 and game.phase != "over"  # a finished hand has spent its own
        causes = ["a doubler"] * is_doubled + ["a crack", "a crack back"][: sum(game.cracked)]
        if causes and game.phase != "over":
            facts.append(f"stake x{1 << len(causes)}, for {' and '.join(causes)}")
        if later := game.doublers - is_doubled:
            facts.append(f"doublers to come: {later}")
        return facts

    def roles(self, seat: int) -> list[str]:
        game = self.game
        is_picker, showed = seat == game.taker, game.called in game.played[seat]
        facts = {
            "picker": is_picker,
            "alone": is_picker and (game.alone or showed),
            "partner": showed and game.taker is not None and not is_picker and not game.alone,
            f"{game.points_taken[seat]} points": game.tricks[seat],
            "cracked": game.cracked[seat],
        }
        return [role for role, holds in facts.items() if holds]

    def marks(self, seat: int) -> list[str]:
        game = self.game
        is_settled = game.phase in ("play", "crack", "recrack") and game.taker not in (None, seat) and not game.alone
        marks = ["secret partner"] if is_settled and game.called in game.hands[seat] else []
        return marks + ["cracked back" if seat == game.taker else "cracked the picker"] * game.cracked[seat]

    def prompt(self, legal: Sequence[str]) -> str:
        if self.game.phase == "crack" and len(legal) == 1:
            return "You are the partner, so you may only pass. Nobody else is told why."
        if self.game.phase != "call" or "together" not in legal:
            return super().prompt(legal)
        if any(call.startswith("call_") for call in legal):
            return "You had JD yourself. Call the next jack up to get a partner, or keep JD and play without one."
        return "Whoever holds JD is your partner. You are asked so that nobody can tell whether you could call up."

    def call_notes(self, legal: Sequence[str]) -> Mapping[str, str]:
        game = self.game
        if game.phase == "call" and game.partner_rule == "call_up":
            return {"together": "JD stays the partner's card"}
        suits = {call: game.cards_of(Card(call[-2:]).suit) for call in legal if call.startswith("call_")}
        note = "under: you have none of that suit, and lay a card face down for it"
        return {call: note for call, suit in suits.items() if not game.hand & suit}

    def in_order(self, cards: Iterable[str]) -> list[str]:
        game = self.game
        numbers = {card: number for number, card in enumerate(("under", *game.deck))}
        return sorted(cards, key=lambda card: (game.suits.index(game.suit_of(Card(card))), numbers[card]), reverse=True)

    def token_face(self) -> str | None:
        return next(iter(self.game.first_buried), None) if self.game.is_under else None

    def match_length(self) -> int:
        return int(self.game.match_hands)

    def forbids(self, action: str) -> str | None:
        game = self.game
        is_held = action in list(game.hand)
        if game.phase == "pick" and action == "pass":
            return "the dealer must pick"
        if game.phase == "call" and action.startswith("call_"):
            return _RULES_OF_CALLING[game.partner_rule]
        if game.phase == "crack" and action == "crack":
            return "the partner may not crack"
        if game.phase == "bury" and is_held:
            return f"{action} is the hold card, and cannot be buried"
        if game.phase == "play" and is_held and action in game.hand.prefer(game.suit_led):
            suit = game.called.suit
            if game.trick and not game.suit_led & game.called:
                return f"{action} must be kept until {suit} are led"
            due = game.called if game.seat != game.taker else f"A{game.called[-1]}"
            return f"{due} must be played the first time that {suit} are led"
        return None

    def account(self, names: Sequence[str]) -> list[str]:
        return (_account_with_no_pick if self.game.taker is None else _account_of_a_pick)(self.game, names)
