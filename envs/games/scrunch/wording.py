"""A position of Scrunch in words."""

from collections.abc import Mapping, Sequence

from trickgym.envs.kit.wording import Wording


class ScrunchWording(Wording):
    def _made_their_bids(self) -> list[int]:
        return [seat for seat in range(self.game.seats) if self.game.bids[seat] == self.game.tricks[seat]]

    def headline(self) -> list[str]:
        return [f"hand size {self.game.hand_size}", f"upcard {self.game.upcard}", f"trump {self.game.trump}"]

    def roles(self, seat: int) -> list[str]:
        return [] if self.game.bids[seat] is None else [f"bid {self.game.bids[seat]}"]

    def bids(self) -> Sequence[str]:
        return self.game.calls[: self.game.hand_size + 1] if self.game.phase == "bid" else ()

    def prompt(self, legal: Sequence[str]) -> str:
        hooked = [tricks for tricks, bid in enumerate(self.bids()) if legal and bid not in legal]
        hooks = (f"As dealer you may not bid {tricks}: the bids would add up to the tricks." for tricks in hooked)
        return " ".join([super().prompt(legal), *hooks])

    def cheers(self) -> Mapping[int, str]:
        return dict.fromkeys(self._made_their_bids(), "I made mine!") if self.game.phase == "over" else {}

    def forbids(self, action: str) -> str | None:
        if self.game.phase != "bid" or not action.startswith("bid"):
            return None
        if action not in self.bids():
            return f"{action} is more than the hand's size of {self.game.hand_size}"
        return f"the hook: the dealer may not make the bids add up to {self.game.hand_size}"

    def account(self, names: Sequence[str]) -> list[str]:
        game = self.game
        made = self._made_their_bids()
        missed = [seat for seat in range(game.seats) if seat not in made]
        lines = {
            "Made, for 10 plus the bid": [f"{names[seat]} scored {game.points[seat]}" for seat in made],
            "Missed": [
                f"{names[s]} bid {game.bids[s]}, took {game.tricks[s]}, scored {game.points[s]}" for s in missed
            ],
        }
        return [f"{heading}: {'; '.join(parts)}." for heading, parts in lines.items() if parts]
