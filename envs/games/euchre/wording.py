"""A position of Euchre in words."""

from collections.abc import Mapping, Sequence

from trickgym.envs.kit.wording import Wording, counted

_LONE_POINTS = 4


class EuchreWording(Wording):
    def _was_turned_down(self) -> bool:
        return bool(self.game.passes >= self.game.seats)

    def _is_forced_alone(self, seat: int) -> bool:
        game = self.game
        return bool(game.forced_alone and not self._was_turned_down() and seat == game.partner_of(game.dealer))

    def headline(self) -> list[str]:
        upcard = f"upcard {self.game.upcard}{' (turned down)' if self._was_turned_down() else ''}"
        return [upcard, f"trump {self.game.trump}"] if self.game.trump else [upcard]

    def roles(self, seat: int) -> list[str]:
        game = self.game
        facts = {"maker": seat == game.maker, "alone": game.alone[seat], "sits out": game.sitting_out[seat]}
        return [role for role, holds in facts.items() if holds]

    def marks(self, seat: int) -> list[str]:
        return ["forced alone"] if seat == self.game.maker and self._is_forced_alone(seat) else []

    def call_notes(self, legal: Sequence[str]) -> Mapping[str, str]:
        is_forced = "order" in legal and self._is_forced_alone(self.game.seat)
        return {"order": "you must then play alone"} if is_forced else {}

    def card_notes(self) -> Mapping[str, tuple[str, str]]:
        left_bower = self.game.trumps - self.game.trump
        return {**super().card_notes(), **dict.fromkeys(left_bower, ("trump", "it is the left bower, which is trump"))}

    def shows_upcard(self) -> bool:
        return bool(self.game.phase == "round_one")

    def forbids(self, action: str) -> str | None:
        game = self.game
        if game.phase == "round_two" and action == "pass":
            return "the dealer is stuck and may not pass"
        if game.phase == "round_two" and action == game.upcard.suit:
            return f"{action} were turned down"
        if game.phase == "discard" and action == game.upcard:
            return "the dealer must keep the upcard"
        return None

    def _outcome(self, tricks: int, points: int) -> str:
        if tricks == self.game.hand_size:
            return "A march alone" if points == _LONE_POINTS else "A march"
        if self.game.makers_margin(tricks) > 0:
            return "Made"
        return "Euchred by a lone defender" if points == _LONE_POINTS else "Euchred"

    def account(self, names: Sequence[str]) -> list[str]:
        game = self.game
        if game.maker is None:
            return ["Everyone passed twice, so nobody scores."]
        tricks, points = game.team_tricks(game.maker), max(game.points)
        scorers = " and ".join(name for name, scored in zip(names, game.points, strict=True) if scored)
        how = ""
        if self._is_forced_alone(game.maker):
            how = " by ordering up the dealer, which means going alone"
        elif game.alone[game.maker]:
            how = " and went alone"
        return [
            f"{names[game.maker]} made {game.trump} trump{how}. The makers needed 3 tricks, and took {tricks}.",
            f"{self._outcome(tricks, points)}: {counted(points, 'point')} to {scorers}.",
        ]
