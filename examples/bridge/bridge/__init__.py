"""Contract Bridge, with duplicate scoring."""

import trickgym as tg

STRAINS = ["clubs", "diamonds", "hearts", "spades", "no_trumps"]
BIDS = [f"bid{level}_{strain}" for level in range(1, 8) for strain in STRAINS]
BOOK = 6


class BridgeWords(tg.Wording):
    notable = ("contract", "declarer")

    def headline(self) -> list[str]:
        game = self.game
        doubled = ("", " doubled", " redoubled")[game.doubles]
        return [f"contract {game.level} {STRAINS[game.strain].replace('_', ' ')}{doubled}"] if game.contract else []

    def roles(self, seat: int) -> list[str]:
        game = self.game
        roles = ["vulnerable"] * game.is_vulnerable(seat)
        if game.phase == "call" or game.declarer is None:
            return roles
        return roles + ["declarer"] * (seat == game.declarer) + ["dummy"] * (seat == game.partner_of(game.declarer))


class Bridge(tg.Rules):
    """Two teams bid for a contract: to take six tricks and one to seven more, with a trump suit or none.

    - **The auction.** The dealer calls first. A bid must be at a higher level than the last, or at the same level in a
      higher strain: clubs, diamonds, hearts, spades, no trumps. You may double the opponents' bid, and redouble their
      double of yours. Three passes end the auction, and four throw the hand in.
    - **Play.** Of the team that made the last bid, the first to name its strain is the declarer. The player on the
      declarer's left leads. Then the declarer's partner, the dummy, lays its cards face up for the declarer to play.
    - **Scoring** is that of duplicate Bridge. What one team wins, the other loses. A match is four deals.
    """

    seats, teams, hand_size = 4, 2, 13
    deck = tg.deck("23456789TJQKA")
    calls = ("pass", "double", "redouble", *BIDS)
    most_calls = 319
    zero_sum = True
    wording = BridgeWords

    dealer_vulnerable: bool = tg.option(False, "the dealer's team is vulnerable, which raises its stakes")
    others_vulnerable: bool = tg.option(False, "the other team is")

    contract: str = tg.public(BIDS, "the highest bid so far", start=None)
    declarer: tg.Seat = tg.public("it would play that contract")
    doubles: int = tg.public(range(3), "1 if that is doubled, and 2 if it is redoubled")
    passes: int = tg.public(range(5), "since the last other call")
    last_bid: tg.BySeat[str] = tg.public(BIDS, "its highest bid", start=None)
    named: tg.BySeat[int] = tg.public(range(32), "the strains that it named before its partner, a bit for each")

    @property
    def level(self) -> int:
        return BIDS.index(self.contract) // 5 + 1

    @property
    def strain(self) -> int:
        return BIDS.index(self.contract) % 5

    def is_vulnerable(self, seat: tg.Seat) -> bool:
        return self.dealer_vulnerable if self.dealer in self.team_of(seat) else self.others_vulnerable

    def begin(self) -> None:
        self.ask(self.dealer, "call")

    def may_call(self) -> list[str]:
        """A bid must be higher than the last. You may double only the opponents, and redouble only their double."""
        if self.contract is None:
            return tg.rule(["pass", *BIDS], "there is no bid to double")
        higher = BIDS[BIDS.index(self.contract) + 1 :]
        tg.rule(["pass", "double", "redouble", *higher], "a bid must be higher than the last")
        if self.declarer in self.team_of(self.seat):
            calls = ["pass", "redouble", *higher] if self.doubles == 1 else ["pass", *higher]
            return tg.rule(calls, "your own side's bid can only be redoubled, once it is doubled")
        calls = ["pass", "double", *higher] if self.doubles == 0 else ["pass", *higher]
        return tg.rule(calls, "the opponents' bid can only be doubled, and only once")

    def on_call(self, call: str) -> None:
        """What do you call?"""
        self.passes = self.passes + 1 if call == "pass" else 0
        if call in ("double", "redouble"):
            self.doubles += 1
        elif call != "pass":
            self.bid(call)
        if self.passes == 4:
            self.end_hand()
        elif self.passes == 3 and self.contract is not None:
            self.trump = (*tg.SUITS, None)[self.strain]
            self.lead(self.left_of(self.declarer))
        else:
            self.ask(self.left_of(self.seat), "call")

    def bid(self, call: str) -> None:
        self.contract = self.last_bid[self.seat] = call
        self.doubles = 0
        partner, bit = self.partner_of(self.seat), 2**self.strain
        self.declarer = partner if self.named[partner] & bit else self.seat
        self.named[self.declarer] |= bit

    def on_play(self, card: tg.Card) -> None:
        if len(self.gone) == 1:
            self.make_dummy(self.partner_of(self.declarer), self.declarer)

    def for_making(self, overtricks: int, vulnerable: bool) -> int:
        each = (20, 20, 30, 30, 30)[self.strain]
        below = (each * self.level + (10 if self.trump is None else 0)) * 2**self.doubles
        game = 50 if below < 100 else 500 if vulnerable else 300
        slam = {6: (500, 750), 7: (1000, 1500)}.get(self.level, (0, 0))[vulnerable]
        overtrick = self.doubles * (200 if vulnerable else 100) or each
        points = tg.part(below, "the contract") + tg.part(game, "a part score" if below < 100 else "game")
        points += tg.part(slam, "a slam") + tg.part(50 * self.doubles, "making it doubled")
        return points + tg.part(overtricks * overtrick, f"{overtricks} over")

    def for_failing(self, down: int, vulnerable: bool) -> int:
        if not self.doubles:
            return down * (100 if vulnerable else 50)
        if vulnerable:
            return self.doubles * (300 * down - 100)
        return self.doubles * (200 * down - 100 + 100 * max(down - 3, 0))

    def score(self, seat: tg.Seat) -> int:
        """Each trick bid and made is worth 20 in clubs or diamonds and otherwise 30, and no trumps adds 10. With 100
        of those points a contract earns a bonus of 300, or 500 when vulnerable; with fewer, 50. Six adds 500 or 750,
        and seven 1,000 or 1,500. Each trick short costs 50, or 100 when vulnerable. Doubling raises both stakes."""
        if self.contract is None:
            return 0
        over = self.team_tricks(self.declarer) - BOOK - self.level
        vulnerable = self.is_vulnerable(self.declarer)
        if over >= 0:
            points = self.for_making(over, vulnerable)
        else:
            points = tg.part(-self.for_failing(-over, vulnerable), f"the contract going {-over} down")
        return points if seat in self.team_of(self.declarer) else -points
